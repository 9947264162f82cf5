//! Definitions of the program's own enums and structs.

use isle_sema::clauses::Condition;
use isle_sema::{Checked, Program, Table, TermId, TypeId, TypeKind};
use proc_macro2::TokenStream;
use quote::quote;

use super::regions;
use super::spelling::{Spelling, derive, ident};
use crate::names;

pub(super) fn field_types(program: &Program, ty: TypeId) -> impl Iterator<Item = TypeId> {
    program.types[ty]
        .variants()
        .iter()
        .flat_map(|&variant| program.terms[variant].params.iter().map(|field| field.ty))
}

/// Marks the types that can be reached from `start`.
pub(super) fn reachable<Next: IntoIterator<Item = TypeId>>(
    program: &Program,
    mut pending: Vec<TypeId>,
    next: impl Fn(TypeId) -> Next,
) -> Table<TypeId, bool> {
    let mut reached = program.types.map(|_| false);
    while let Some(ty) = pending.pop() {
        if !std::mem::replace(&mut reached[ty], true) {
            pending.extend(next(ty));
        }
    }
    reached
}

/// The types whose values the generated code compares.
fn compared(checked: &Checked) -> Vec<TypeId> {
    let program = &checked.program;
    let mut types = Vec::new();
    for matcher in checked.matchers.values() {
        let steps = matcher.clauses.all_steps();
        types.extend(
            steps
                .filter(|step| matches!(step.condition, Condition::Equals(_)))
                .map(|step| matcher.clauses.places[step.place].ty),
        );
    }
    for rule in program
        .rules
        .values()
        .filter(|rule| program.terms[rule.term].flags.multi)
    {
        types.extend(
            rule.distinct_by
                .iter()
                .flatten()
                .map(|&var| rule.vars[var].ty),
        );
    }
    types
}

pub(super) fn definitions(
    checked: &Checked,
    spelling: &Spelling<'_>,
    plain_derives: bool,
) -> Vec<TokenStream> {
    let program = spelling.program;
    let mut holders: Table<TypeId, Vec<TypeId>> = program.types.map(|_| Vec::new());
    for holder in program
        .types
        .ids()
        .filter(|&ty| !program.types[ty].external)
    {
        field_types(program, holder).for_each(|held| holders[held].push(holder));
    }
    let those = |wanted: fn(&isle_sema::Type) -> bool| {
        program
            .types
            .iter()
            .filter(|(_, ty)| wanted(ty))
            .map(|(id, _)| id)
            .collect()
    };
    let hashed = reachable(program, those(|ty| ty.region.is_some()), |ty| {
        field_types(program, ty)
    });
    let compared = reachable(program, compared(checked), |ty| field_types(program, ty));
    let without_debug = reachable(program, those(|ty| ty.nodebug), |ty| {
        holders[ty].iter().copied()
    });

    let mut items = Vec::new();
    for (id, ty) in program
        .types
        .iter()
        .filter(|(_, ty)| ty.is_data() && !ty.external)
    {
        let fieldless = field_types(program, id).next().is_none();
        let derives = [
            ("Copy", fieldless && !ty.once),
            ("Clone", !ty.once),
            ("PartialEq", fieldless || hashed[id] || compared[id]),
            ("Eq", fieldless || hashed[id]),
            ("Debug", !without_debug[id]),
            ("Hash", hashed[id]),
        ];
        let traits = derives
            .into_iter()
            .filter_map(|(name, wanted)| wanted.then_some(name));
        let derives = if plain_derives {
            let traits = traits.map(ident);
            quote!(#[derive(#(#traits),*)])
        } else {
            derive(traits)
        };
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
        items.push(quote!(#derives pub #definition));
        if ty.region.is_some() {
            items.extend(regions::handle(spelling, id, !without_debug[id]));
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
