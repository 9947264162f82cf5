//! The functions that rewrite whole trees: one for each recursive type of a region, to which the
//! host gives a step, and one for each different `(rewrite ...)` of the rules.
//!
//! The algorithm is in `support/arena.rs`. What is written here lets it walk the program's types:
//! an enum of the kinds of node, and for each type a function that maps its children.

use isle_sema::{Checked, MAX_NESTED_CHANGES, Origin, Program, Rewrite, Table, TypeId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::print::Item;
use super::regions::data_type;
use super::spelling::{Spelling, ident, string};
use crate::derives::{field_types, reachable, standard_traits};
use crate::names;

/// The different `rewrite` forms of the rules. Those of tests get no code.
pub(super) fn rewrites(program: &Program) -> Vec<&Rewrite> {
    let mut found = Vec::new();
    for term in program.terms.values() {
        if let (Origin::Rewrite { owner: Some(_) }, Some(rewrite)) = (&term.origin, term.rewrite())
            && !found.contains(&rewrite)
        {
            found.push(rewrite);
        }
    }
    found
}

/// What rules call: it panics where the host's function gives an error.
pub(super) fn inner_name(program: &Program, rewrite: &Rewrite) -> String {
    format!("isle_{}", public_name(program, rewrite))
}

fn public_name(program: &Program, rewrite: &Rewrite) -> String {
    let steps: Vec<&str> = rewrite
        .steps
        .iter()
        .map(|&step| &*program.terms[step].name)
        .collect();
    format!(
        "rewrite_{}_by_{}",
        program.types[rewrite.root].name,
        steps.join("_and_")
    )
}

/// The cell in which the rules of a step for this type leave their names.
pub(super) fn last_rule(spelling: &Spelling<'_>, ty: TypeId) -> TokenStream {
    let (arena, pool) = (
        arena_of(spelling, ty),
        ident(&spelling.program.types[ty].name),
    );
    quote!(#arena.#pool.last_rule)
}

fn arena_of(spelling: &Spelling<'_>, ty: TypeId) -> TokenStream {
    let region = spelling.program.types[ty]
        .region
        .expect("a node is in a region");
    let (context, method) = (
        spelling.context(),
        ident(&spelling.program.regions[region].name),
    );
    quote!(#context::#method(ctx))
}

pub(super) fn drivers(
    checked: &Checked,
    spelling: &Spelling<'_>,
    rewrites: &[&Rewrite],
) -> Vec<Item> {
    let (program, mut items) = (spelling.program, Vec::new());
    for types in cycles(program) {
        let name = program.types[types[0]].name.clone();
        let walk = Walk {
            spelling,
            types: &types,
            name,
        };
        items.extend(walk.tree_items());
        items.extend(walk.nodes().map(|ty| walk.open_driver(ty)));
    }
    for rewrite in rewrites {
        let name = public_name(program, rewrite);
        let walk = Walk {
            spelling,
            types: &rewrite.types,
            name,
        };
        items.extend(walk.tree_items());
        items.extend(walk.fixed_drivers(rewrite, &standard_traits(checked)));
    }
    items
}

/// The groups of types that can all contain each other, and of which some are in a region.
fn cycles(program: &Program) -> Vec<Vec<TypeId>> {
    let fields = |ty| field_types(program, ty).filter(|&held| !program.types[held].external);
    let mut holders: Table<TypeId, Vec<TypeId>> = program.types.map(|_| Vec::new());
    for holder in program.types.ids() {
        fields(holder).for_each(|held| holders[held].push(holder));
    }
    let (mut done, mut cycles) = (program.types.map(|_| false), Vec::new());
    for root in program.types.ids().filter(|&ty| program.is_tree(ty)) {
        if done[root] || holders[root].is_empty() {
            continue;
        }
        let below = reachable(program, fields(root).collect(), fields);
        let above = reachable(program, vec![root], |ty| holders[ty].iter().copied());
        let cycle: Vec<TypeId> = program
            .types
            .ids()
            .filter(|&ty| below[ty] && above[ty])
            .collect();
        cycle.iter().for_each(|&ty| done[ty] = true);
        cycles.extend((!cycle.is_empty()).then_some(cycle));
    }
    cycles
}

/// The types that a driver looks into. Those in a region are its nodes; others only hold nodes.
struct Walk<'a> {
    spelling: &'a Spelling<'a>,
    types: &'a [TypeId],
    /// Sets its items apart from those of other walks.
    name: String,
}

impl Walk<'_> {
    fn is_node(&self, ty: TypeId) -> bool {
        self.spelling.program.is_tree(ty)
    }

    fn nodes(&self) -> impl Iterator<Item = TypeId> {
        self.types.iter().copied().filter(|&ty| self.is_node(ty))
    }

    fn lifetimes(&self) -> TokenStream {
        let regions = self.spelling.lifetimes_of(self.types.iter().copied());
        self.spelling.lifetimes(&regions)
    }

    /// The enum with a variant for each type of node.
    fn tree(&self) -> Ident {
        ident(&format!("isle_tree_{}", self.name))
    }

    fn tree_variant(&self, ty: TypeId) -> TokenStream {
        let (tree, name) = (self.tree(), ident(&self.spelling.program.types[ty].name));
        quote!(#tree::#name)
    }

    /// Takes a node that is known to be of this type out of the tree's enum.
    fn unwrapped(&self, ty: TypeId, node: TokenStream) -> TokenStream {
        let variant = self.tree_variant(ty);
        quote!(match #node { #variant(node) => node, _ => isle_support::unreachable() })
    }

    fn mapper(&self, ty: TypeId) -> Ident {
        let position = self.types.partition_point(|&other| other < ty);
        ident(&format!("isle_map_{position}_{}", self.name))
    }

    /// A copy of the value that `field` refers to, with `map` applied to the nodes in it.
    fn mapped(&self, ty: TypeId, field: &TokenStream) -> TokenStream {
        if self.types.binary_search(&ty).is_err() {
            quote!(isle_support::Clone::clone(#field))
        } else if self.is_node(ty) {
            let variant = self.tree_variant(ty);
            self.unwrapped(ty, quote!(map(#variant(*#field))))
        } else {
            let mapper = self.mapper(ty);
            quote!(#mapper(#field, map))
        }
    }

    /// A function that rebuilds data with each child mapped.
    fn map_function(&self, ty: TypeId) -> TokenStream {
        let (spelling, program) = (self.spelling, self.spelling.program);
        let arms = program.types[ty].variants().iter().map(|&variant| {
            let params = &program.terms[variant].params;
            let name = |index| (index, format!("isle_{index}").parse().expect("a name"));
            let bound: Vec<(u32, TokenStream)> = (0..params.len() as u32).map(name).collect();
            let fields = params.iter().zip(&bound);
            let mapped: Vec<_> = fields
                .map(|(param, (_, field))| self.mapped(param.ty, field))
                .collect();
            let pattern = spelling.variant_pattern(variant, &bound);
            let value = spelling.variant_value(variant, &mapped);
            quote!(#pattern => #value)
        });
        let data = match self.is_node(ty) {
            true => data_type(spelling, ty),
            false => spelling.ty(ty),
        };
        let (input, body) = match program.types[ty].list() {
            None => (quote!(&#data), quote!(match data { #(#arms),* })),
            Some(list) => {
                let item = self.mapped(list.element, &quote!(isle_item));
                let items = quote!(core::iter::Iterator::map(<[_]>::iter(data), |isle_item| #item));
                (
                    spelling.passed(ty, true),
                    quote!(core::iter::Iterator::collect(#items)),
                )
            }
        };
        let (tree, lifetimes, mapper) = (self.tree(), self.lifetimes(), self.mapper(ty));
        let regions = spelling.region_bounds();
        quote! {
            #[inline]
            fn #mapper<#regions>(data: #input, map: &mut impl core::ops::FnMut(#tree #lifetimes) -> #tree #lifetimes) -> #data {
                #body
            }
        }
    }

    /// The tree's enum, and all that makes it an `isle_support::Tree`.
    fn tree_items(&self) -> Vec<Item> {
        let spelling = self.spelling;
        let (tree, lifetimes) = (self.tree(), self.lifetimes());
        let (generics, context) = (spelling.generics(), spelling.context());
        let names = self
            .nodes()
            .map(|ty| ident(&spelling.program.types[ty].name));
        let handles = self.nodes().map(|ty| spelling.ty(ty));
        let variants: Vec<_> = self.nodes().map(|ty| self.tree_variant(ty)).collect();
        let mappers = self.nodes().map(|ty| self.mapper(ty));
        let arenas = self.nodes().map(|ty| arena_of(spelling, ty));
        let (count, offsets) = (variants.len(), 0..variants.len());
        let mut items = vec![
            quote!(#[derive(isle_support::Clone, isle_support::Copy, isle_support::PartialEq)] enum #tree #lifetimes { #(#names(#handles)),* }),
            quote! {
                impl<#generics> isle_support::Tree<#context> for #tree #lifetimes {
                    #[inline]
                    fn key(self) -> usize {
                        match self { #(#variants(node) => node.0.index as usize * #count + #offsets),* }
                    }

                    #[inline]
                    fn map_children(self, ctx: &mut #context, map: &mut impl core::ops::FnMut(Self) -> Self) -> Self {
                        match self {
                            #(#variants(node) => {
                                let data = #mappers(node.data(), map);
                                if data == *node.data() { self } else { #variants(#arenas.intern(data)) }
                            })*
                        }
                    }
                }
            },
        ];
        items.extend(self.types.iter().map(|&ty| self.map_function(ty)));
        items.into_iter().map(Item::private).collect()
    }

    /// The driver to which the host gives a step for one type.
    fn open_driver(&self, ty: TypeId) -> Item {
        let spelling = self.spelling;
        let (variant, handle) = (self.tree_variant(ty), spelling.ty(ty));
        let function = ident(&format!("rewrite_{}", spelling.program.types[ty].name));
        let (generics, context) = (spelling.generics(), spelling.context());
        let result = self.unwrapped(ty, quote!(result));
        let driver = quote! {
            /// Rewrites each node with `step`, children first, until it fails or gives the node back.
            /// A shared node is rewritten once. Each change costs one unit of `fuel`.
            pub fn #function<#generics, IsleStep: core::convert::Into<Option<#handle>>>(
                ctx: &mut #context,
                root: #handle,
                fuel: usize,
                mut step: impl core::ops::FnMut(&mut #context, #handle) -> IsleStep,
            ) -> core::result::Result<#handle, OutOfFuel> {
                let result = isle_support::rewrite_with_fuel(ctx, #variant(root), fuel, |ctx, node| match node {
                    #variant(node) => step(ctx, node).into().map(#variant),
                    _ => None,
                })?;
                core::result::Result::Ok(#result)
            }
        };
        Item::public(&function, driver)
    }

    /// The host's function for a `rewrite` form, and the one that rules call.
    fn fixed_drivers(&self, rewrite: &Rewrite, traits: &Table<TypeId, Vec<&str>>) -> [Item; 2] {
        let (spelling, program) = (self.spelling, self.spelling.program);
        let (mut steps, mut shows) = (Vec::new(), Vec::new());
        for &step in &rewrite.steps {
            let term = &program.terms[step];
            let (variant, last_rule) = (
                self.tree_variant(term.result),
                last_rule(spelling, term.result),
            );
            let function = ident(&names::constructor(program, step));
            let unless_it_fails = term.flags.partial.then(|| quote!(?));
            steps.push(quote!(#variant(node) => Some((#variant(#function(ctx, node) #unless_it_fails), #last_rule.get()))));
            let name = string(&format!(
                "a value of type {}",
                program.types[term.result].name
            ));
            shows.push(match !traits[term.result].contains(&"Debug") {
                true => quote!(#variant(_) => <isle_support::String as core::convert::From<&str>>::from(#name)),
                false => quote!(#variant(node) => isle_support::excerpt(&node)),
            });
        }
        let (public, inner) = (ident(&self.name), ident(&inner_name(program, rewrite)));
        let (variant, handle) = (self.tree_variant(rewrite.root), spelling.ty(rewrite.root));
        let (generics, context) = (spelling.generics(), spelling.context());
        let result = self.unwrapped(rewrite.root, quote!(result));
        [
            Item::public(
                &public,
                quote! {
                    /// Rewrites each node with its type's step, children first, until none changes anything.
                    pub fn #public<#generics>(ctx: &mut #context, root: #handle) -> core::result::Result<#handle, isle_support::EndlessRewrite> {
                        let result = isle_support::rewrite_to_the_end(
                            ctx,
                            #variant(root),
                            #MAX_NESTED_CHANGES,
                            |ctx, node| match node { #(#steps,)* _ => None },
                            |node| match node { #(#shows,)* _ => isle_support::unreachable() },
                        )?;
                        core::result::Result::Ok(#result)
                    }
                },
            ),
            Item::private(quote! {
                fn #inner<#generics>(ctx: &mut #context, root: #handle) -> #handle {
                    isle_support::rewritten(#public(ctx, root))
                }
            }),
        ]
    }
}
