//! Types in regions: their handles, their arenas, and the drivers that rewrite them.

use isle_sema::{Program, RegionId, Table, TypeId};
use proc_macro2::TokenStream;
use quote::quote;

use super::spelling::{Spelling, ident};
use crate::derives::{field_types, reachable};
use crate::names;

/// The generated types of a region. One with only primitives needs no arena.
pub(super) fn members(program: &Program, region: RegionId) -> Vec<TypeId> {
    program
        .types
        .iter()
        .filter(|(_, ty)| ty.region == Some(region) && ty.is_data())
        .map(|(id, _)| id)
        .collect()
}

pub(super) fn data_lifetimes(spelling: &Spelling<'_>, ty: TypeId) -> TokenStream {
    spelling.lifetimes(&spelling.lifetimes_of(field_types(spelling.program, ty)))
}

fn data_type(spelling: &Spelling<'_>, ty: TypeId) -> TokenStream {
    let (name, lifetimes) = (
        ident(&names::data_name(spelling.program, ty)),
        data_lifetimes(spelling, ty),
    );
    quote!(#name #lifetimes)
}

/// A reference to the arena of a region.
pub(super) fn arena_reference(spelling: &Spelling<'_>, region: RegionId) -> TokenStream {
    let (own, name) = (
        spelling.lifetime(region),
        ident(&names::arena(spelling.program, region)),
    );
    let lifetimes = spelling.lifetimes(&spelling.lifetimes_of(members(spelling.program, region)));
    quote!(&#own #name #lifetimes)
}

/// The `Copy` type whose values point to interned data, and compare by address.
pub(super) fn handle(spelling: &Spelling<'_>, id: TypeId, debug: bool) -> Vec<TokenStream> {
    let ty = &spelling.program.types[id];
    let (handle, data) = (spelling.ty(id), data_type(spelling, id));
    let (own, lifetimes) = (
        ty.region.map(|region| spelling.lifetime(region)),
        spelling.lifetimes(&ty.lifetimes),
    );
    let mut items = vec![
        quote!(#[derive(isle_support::Clone, isle_support::Copy)] pub struct #handle(&#own isle_support::Node<#data>);),
        quote!(impl #lifetimes #handle { pub fn data(self) -> &#own #data { &self.0.data } }),
        quote!(impl #lifetimes core::cmp::PartialEq for #handle { fn eq(&self, other: &Self) -> bool { core::ptr::eq(self.0, other.0) } }),
        quote!(impl #lifetimes core::cmp::Eq for #handle {}),
        quote! {
            impl #lifetimes core::hash::Hash for #handle {
                fn hash<IsleHasher: core::hash::Hasher>(&self, state: &mut IsleHasher) { state.write_u32(self.0.index); }
            }
        },
    ];
    items.extend(debug.then(|| {
        quote! {
            impl #lifetimes core::fmt::Debug for #handle {
                fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result { core::fmt::Debug::fmt(&self.0.data, out) }
            }
        }
    }));
    items
}

pub(super) fn arena(spelling: &Spelling<'_>, region: RegionId) -> Vec<TokenStream> {
    let members = members(spelling.program, region);
    if members.is_empty() {
        return Vec::new();
    }
    let (own, name) = (
        spelling.lifetime(region),
        ident(&names::arena(spelling.program, region)),
    );
    let lifetimes = spelling.lifetimes(&spelling.lifetimes_of(members.iter().copied()));
    let pools: Vec<_> = members
        .iter()
        .map(|&ty| ident(&spelling.program.types[ty].name))
        .collect();
    let data: Vec<_> = members.iter().map(|&ty| data_type(spelling, ty)).collect();
    let mut items = vec![
        quote! {
            /// Owns the values of a region. Values from two arenas never compare equal.
            pub struct #name #lifetimes { #(#pools: isle_support::Pool<#own, #data>),* }
        },
        quote! {
            impl #lifetimes #name #lifetimes {
                pub fn new() -> Self { #name { #(#pools: isle_support::Pool::new()),* } }

                /// The one value in this arena that has this data.
                #[inline]
                pub fn intern<IsleData>(&#own self, data: IsleData) -> <&#own Self as isle_support::Intern<IsleData>>::Value
                where
                    &#own Self: isle_support::Intern<IsleData>,
                {
                    isle_support::Intern::add(self, data)
                }

                /// The number of distinct values.
                pub fn len(&self) -> usize { #(isle_support::Pool::len(&self.#pools))+* }
            }
        },
        quote!(impl #lifetimes core::default::Default for #name #lifetimes { fn default() -> Self { Self::new() } }),
    ];
    for ((&ty, pool), data) in members.iter().zip(&pools).zip(&data) {
        let handle = spelling.ty(ty);
        items.push(quote! {
            impl #lifetimes isle_support::Intern<#data> for &#own #name #lifetimes {
                type Value = #handle;
                #[inline]
                fn add(self, data: #data) -> #handle { #pool(isle_support::Pool::intern(&self.#pool, data)) }
            }
        });
    }
    items
}

/// A driver for each type in a region that can contain itself.
pub(super) fn drivers(spelling: &Spelling<'_>) -> Vec<TokenStream> {
    let program = spelling.program;
    let fields =
        |ty: TypeId| field_types(program, ty).filter(|&held| !program.types[held].external);
    let mut holders: Table<TypeId, Vec<TypeId>> = program.types.map(|_| Vec::new());
    program
        .types
        .ids()
        .for_each(|holder| fields(holder).for_each(|held| holders[held].push(holder)));
    let (mut done, mut items) = (program.types.map(|_| false), Vec::new());
    for root in program
        .types
        .ids()
        .filter(|&ty| program.types[ty].region.is_some())
    {
        if done[root] || holders[root].is_empty() {
            continue;
        }
        let (below, above) = (
            reachable(program, fields(root).collect(), fields),
            reachable(program, vec![root], |ty| holders[ty].iter().copied()),
        );
        let cycle: Vec<TypeId> = program
            .types
            .ids()
            .filter(|&ty| below[ty] && above[ty])
            .collect();
        cycle.iter().for_each(|&ty| done[ty] = true);
        if !cycle.is_empty() {
            items.extend(
                Cycle {
                    spelling,
                    types: &cycle,
                }
                .items(),
            );
        }
    }
    items
}

/// Types that can all contain each other. Some may be plain ones between those in the region.
struct Cycle<'a> {
    spelling: &'a Spelling<'a>,
    types: &'a [TypeId],
}

impl Cycle<'_> {
    fn name(&self, ty: TypeId) -> &str {
        &self.spelling.program.types[ty].name
    }

    fn in_region(&self, ty: TypeId) -> bool {
        self.spelling.program.types[ty].region.is_some()
    }

    fn tree(&self) -> proc_macro2::Ident {
        ident(&format!("isle_tree_{}", self.name(self.types[0])))
    }

    fn tree_type(&self) -> TokenStream {
        let (tree, lifetimes) = (
            self.tree(),
            self.spelling
                .lifetimes(&self.spelling.program.types[self.types[0]].lifetimes),
        );
        quote!(#tree #lifetimes)
    }

    fn mapper(&self, ty: TypeId) -> proc_macro2::Ident {
        ident(&format!("isle_map_{}", self.name(ty)))
    }

    /// Takes a node that is known to be of this type out of the tree's enum.
    fn unwrapped(&self, ty: TypeId, node: TokenStream) -> TokenStream {
        let (tree, name) = (self.tree(), ident(self.name(ty)));
        quote!(match #node { #tree::#name(node) => node, _ => isle_support::unreachable() })
    }

    /// A function that rebuilds data with each child mapped.
    fn map_function(&self, ty: TypeId) -> TokenStream {
        let spelling = self.spelling;
        let (tree, tree_type, mapper) = (self.tree(), self.tree_type(), self.mapper(ty));
        let data = if self.in_region(ty) {
            data_type(spelling, ty)
        } else {
            spelling.ty(ty)
        };
        let arms = spelling.program.types[ty]
            .variants()
            .iter()
            .map(|&variant| {
                let params = &spelling.program.terms[variant].params;
                let bound: Vec<(u32, TokenStream)> = (0..params.len() as u32)
                    .map(|index| (index, format!("isle_{index}").parse().expect("a name")))
                    .collect();
                let mapped: Vec<_> = params
                    .iter()
                    .zip(&bound)
                    .map(|(param, (_, field))| {
                        let (name, mapper) =
                            (|| ident(self.name(param.ty)), || self.mapper(param.ty));
                        match (
                            self.types.contains(&param.ty).then(|| (name(), mapper())),
                            self.in_region(param.ty),
                        ) {
                            (Some((name, _)), true) => {
                                self.unwrapped(param.ty, quote!(map(#tree::#name(*#field))))
                            }
                            (Some((_, mapper)), false) => quote!(#mapper(#field, map)),
                            (None, _) => quote!(isle_support::Clone::clone(#field)),
                        }
                    })
                    .collect();
                let (pattern, value) = (
                    spelling.variant_pattern(variant, &bound),
                    spelling.variant_value(variant, &mapped),
                );
                quote!(#pattern => #value)
            });
        let lifetimes = spelling.lifetimes(&spelling.program.types[ty].lifetimes);
        quote!(#[inline] fn #mapper #lifetimes(data: &#data, map: &mut impl core::ops::FnMut(#tree_type) -> #tree_type) -> #data { match data { #(#arms),* } })
    }

    fn driver(&self, ty: TypeId) -> TokenStream {
        let spelling = self.spelling;
        let (tree, name, handle) = (self.tree(), ident(self.name(ty)), spelling.ty(ty));
        let (function, generics, context) = (
            ident(&format!("rewrite_{}", self.name(ty))),
            spelling.generics(),
            spelling.context(),
        );
        let result = self.unwrapped(ty, quote!(result));
        quote! {
            /// Rewrites each node with `step`, children first, until it fails or gives the node back.
            /// A shared node is rewritten once. Each change costs one unit of `fuel`.
            pub fn #function<#generics, IsleStep: core::convert::Into<Option<#handle>>>(
                ctx: &mut #context,
                root: #handle,
                fuel: usize,
                mut step: impl core::ops::FnMut(&mut #context, #handle) -> IsleStep,
            ) -> core::result::Result<#handle, OutOfFuel> {
                let result = isle_support::rewrite(ctx, #tree::#name(root), fuel, |ctx, node| match node {
                    #tree::#name(node) => step(ctx, node).into().map(#tree::#name),
                    _ => None,
                })?;
                core::result::Result::Ok(#result)
            }
        }
    }

    fn items(&self) -> Vec<TokenStream> {
        let spelling = self.spelling;
        let nodes: Vec<TypeId> = self
            .types
            .iter()
            .copied()
            .filter(|&ty| self.in_region(ty))
            .collect();
        let (tree, tree_type, generics, context) = (
            self.tree(),
            self.tree_type(),
            spelling.generics(),
            spelling.context(),
        );
        let names: Vec<_> = nodes.iter().map(|&ty| ident(self.name(ty))).collect();
        let (handles, mappers) = (
            nodes.iter().map(|&ty| spelling.ty(ty)),
            nodes.iter().map(|&ty| self.mapper(ty)),
        );
        let arenas = nodes
            .iter()
            .filter_map(|&ty| spelling.program.types[ty].region)
            .map(|region| ident(&spelling.program.regions[region].name));
        let (count, offsets) = (nodes.len(), 0..nodes.len());
        let mut items = vec![
            quote!(#[derive(isle_support::Clone, isle_support::Copy, isle_support::PartialEq)] enum #tree_type { #(#names(#handles)),* }),
            quote! {
                impl<#generics> isle_support::Tree<#context> for #tree_type {
                    #[inline]
                    fn key(self) -> usize {
                        match self { #(#tree::#names(node) => node.0.index as usize * #count + #offsets),* }
                    }

                    #[inline]
                    fn map_children(self, ctx: &mut #context, map: &mut impl core::ops::FnMut(Self) -> Self) -> Self {
                        match self {
                            #(#tree::#names(node) => {
                                let data = #mappers(node.data(), map);
                                if data == *node.data() { self } else { #tree::#names(#context::#arenas(ctx).intern(data)) }
                            })*
                        }
                    }
                }
            },
        ];
        items.extend(self.types.iter().map(|&ty| self.map_function(ty)));
        items.extend(nodes.iter().map(|&ty| self.driver(ty)));
        items
    }
}
