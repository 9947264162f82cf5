//! Types in regions: their handles and their arenas.

use isle_sema::{Program, RegionId, TypeId};
use proc_macro2::TokenStream;
use quote::quote;

use super::print::Item;
use super::spelling::{Spelling, ident};
use crate::derives::field_types;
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

pub(super) fn data_type(spelling: &Spelling<'_>, ty: TypeId) -> TokenStream {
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
pub(super) fn handle(spelling: &Spelling<'_>, id: TypeId, debug: bool) -> Vec<Item> {
    let ty = &spelling.program.types[id];
    let (handle, data) = (spelling.ty(id), data_type(spelling, id));
    let (own, lifetimes) = (
        ty.region.map(|region| spelling.lifetime(region)),
        spelling.lifetimes(&ty.lifetimes),
    );
    let definition = quote!(#[derive(isle_support::Clone, isle_support::Copy)] pub struct #handle(&#own isle_support::Node<#data>););
    let mut impls = vec![
        quote!(impl #lifetimes #handle { pub fn data(self) -> &#own #data { &self.0.data } }),
        quote!(impl #lifetimes core::cmp::PartialEq for #handle { fn eq(&self, other: &Self) -> bool { core::ptr::eq(self.0, other.0) } }),
        quote!(impl #lifetimes core::cmp::Eq for #handle {}),
        quote! {
            impl #lifetimes core::hash::Hash for #handle {
                fn hash<IsleHasher: core::hash::Hasher>(&self, state: &mut IsleHasher) { state.write_u32(self.0.index); }
            }
        },
    ];
    impls.extend(debug.then(|| {
        quote! {
            impl #lifetimes core::fmt::Debug for #handle {
                fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result { core::fmt::Debug::fmt(&self.0.data, out) }
            }
        }
    }));
    Item::public(&ident(&ty.name), definition).with_impls(impls)
}

pub(super) fn arena(spelling: &Spelling<'_>, region: RegionId) -> Vec<Item> {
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
    let definition = quote! {
        /// Owns the values of a region. Values from two arenas never compare equal.
        pub struct #name #lifetimes { #(#pools: isle_support::Pool<#own, #data>),* }
    };
    let mut impls = vec![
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
        impls.push(quote! {
            impl #lifetimes isle_support::Intern<#data> for &#own #name #lifetimes {
                type Value = #handle;
                #[inline]
                fn add(self, data: #data) -> #handle { #pool(isle_support::Pool::intern(&self.#pool, data)) }
            }
        });
    }
    Item::public(&name, definition).with_impls(impls)
}
