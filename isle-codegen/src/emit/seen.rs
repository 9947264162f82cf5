//! Keeps a `multi` term from giving one result twice, where a rule can match in two ways.

use isle_sema::TypeId;
use proc_macro2::TokenStream;
use quote::quote;

use super::locals::{Hold, Local};
use super::print::print;
use super::spelling::ident;
use super::term::Emitter;

impl Emitter<'_> {
    /// The variables whose values tell apart the results of each rule that can match in two ways.
    fn seen_variants(&self) -> impl Iterator<Item = (usize, Vec<TypeId>)> {
        let program = self.shared.spelling.program;
        let rules = self
            .term
            .rules
            .iter()
            .map(|&rule| &program.rules[rule])
            .enumerate();
        rules.filter_map(|(position, rule)| {
            Some((
                position,
                rule.distinct_by
                    .as_ref()?
                    .iter()
                    .map(|&var| rule.vars[var].ty)
                    .collect(),
            ))
        })
    }

    fn seen_name(&self) -> proc_macro2::Ident {
        ident(&format!("isle_seen_by_{}", self.term.name))
    }

    fn seen_lifetimes(&self) -> TokenStream {
        let spelling = &self.shared.spelling;
        spelling
            .lifetimes(&spelling.lifetimes_of(self.seen_variants().flat_map(|(_, types)| types)))
    }

    pub fn seen_type(&self) -> TokenStream {
        let (name, lifetimes) = (self.seen_name(), self.seen_lifetimes());
        quote!(isle_support::Vec<#name #lifetimes>)
    }

    pub fn declare_seen(&mut self) -> TokenStream {
        if !self.term.flags.multi || self.seen_variants().next().is_none() {
            return TokenStream::new();
        }
        let variants = self.seen_variants().map(|(position, types)| {
            let (name, types) = (
                ident(&format!("Rule{position}")),
                types.into_iter().map(|id| {
                    let ty = self.shared.spelling.ty(id);
                    if self.shared.spelling.is_bitwise(id) {
                        quote!(isle_support::ByBits<#ty>)
                    } else {
                        ty
                    }
                }),
            );
            quote!(#name(#(#types),*))
        });
        let (name, lifetimes) = (self.seen_name(), self.seen_lifetimes());
        let tokens =
            quote!(#[derive(isle_support::PartialEq)] enum #name #lifetimes { #(#variants),* });
        self.code.items.push(print(tokens, self.shared.options));
        self.declare(Local::Seen, Hold::Owned);
        quote!(let mut seen = isle_support::Vec::new();)
    }

    /// Runs `statements` unless the clause's rule has fired with these bindings.
    pub fn unless_seen(
        &mut self,
        clause: usize,
        statements: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let clause = &self.clauses.clauses[clause];
        let Some(vars) = self.shared.spelling.program.rules[clause.rule]
            .distinct_by
            .as_ref()
            .filter(|_| self.term.flags.multi)
        else {
            return statements(self);
        };
        let places = clause.bindings.iter().filter(|(var, _)| vars.contains(var));
        let values: Vec<_> = places
            .map(|&(_, place)| {
                let value = self.duplicate(place);
                let is_bitwise = self
                    .shared
                    .spelling
                    .is_bitwise(self.clauses.places[place].ty);
                if is_bitwise {
                    quote!(isle_support::ByBits(#value))
                } else {
                    value
                }
            })
            .collect();
        let position = self.term.rules.partition_point(|&rule| rule < clause.rule);
        let (name, variant) = (self.seen_name(), ident(&format!("Rule{position}")));
        let (seen, statements) = (self.local(Local::Seen).borrowed_mutably(), statements(self));
        quote!(if isle_support::is_new(#seen, #name::#variant(#(#values),*)) { #statements })
    }
}
