//! Definitions of the program's own enums and structs.

use isle_sema::{Checked, TermId, TypeKind};
use proc_macro2::TokenStream;
use quote::quote;

use super::print::Item;
use super::spelling::{Spelling, ident, path};
use super::{bitwise, regions};
use crate::{derives, names};

pub(super) fn definitions(
    checked: &Checked,
    spelling: &Spelling<'_>,
    plain_derives: bool,
) -> Vec<Item> {
    let program = spelling.program;
    let mut traits = derives::standard_traits(checked);
    let mut items = Vec::new();
    for (id, ty) in program
        .types
        .iter()
        .filter(|(_, ty)| ty.is_data() && !ty.external)
    {
        let by_hand = bitwise::impls(spelling, id, &mut traits[id]);
        let standard = traits[id].iter().map(|&name| {
            let module = match name {
                _ if plain_derives => quote!(),
                "PartialOrd" | "Ord" => quote!(isle_support::core::cmp::),
                "Default" => quote!(isle_support::core::default::),
                _ => quote!(isle_support::),
            };
            let name = ident(name);
            quote!(#module #name)
        });
        let others = ty
            .derives
            .iter()
            .filter(|(name, _)| !derives::is_standard(name));
        let derived = standard.chain(others.map(|(name, _)| path(name)));
        let derives = quote!(#[derive(#(#derived),*)]);
        let (name, lifetimes) = (
            ident(names::data_name(program, id).trim_start_matches("r#")),
            regions::data_lifetimes(spelling, id),
        );
        let definition = match &ty.kind {
            TypeKind::Struct(term) => {
                let (fields, end) = (
                    fields(spelling, *term, quote!(pub)),
                    program.terms[*term]
                        .variant()
                        .filter(|variant| variant.field_names.is_empty())
                        .map(|_| quote!(;)),
                );
                quote!(struct #name #lifetimes #fields #end)
            }
            _ => {
                let variants = ty.variants().iter().map(|&term| {
                    let (name, fields) = (
                        program.terms[term]
                            .variant()
                            .map(|variant| ident(&variant.name)),
                        fields(spelling, term, quote!()),
                    );
                    quote!(#name #fields)
                });
                quote!(enum #name #lifetimes { #(#variants),* })
            }
        };
        items.push(Item::public(&name, quote!(#derives pub #definition)));
        items.extend(by_hand.into_iter().map(Item::private));
        if ty.region.is_some() {
            items.extend(regions::handle(spelling, id, traits[id].contains(&"Debug")));
        }
    }
    items
}

fn fields(spelling: &Spelling<'_>, variant: TermId, visibility: TokenStream) -> TokenStream {
    let term = &spelling.program.terms[variant];
    let types = term.params.iter().map(|field| spelling.ty(field.ty));
    let names = term
        .variant()
        .map_or(&[][..], |variant| &variant.field_names);
    match (term.params.len(), names.len()) {
        (0, _) => TokenStream::new(),
        (_, 0) => quote!((#(#visibility #types),*)),
        _ => {
            let names = names.iter().map(|(name, _)| ident(name));
            quote!({ #(#visibility #names: #types),* })
        }
    }
}
