//! An `or` as one step: a function that tries an alternative, and a loop over them. A `not` is a
//! block that is left if an alternative matches.

use isle_sema::clauses::PlaceId;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::locals::Hold;
use super::spelling::tuple;
use super::term::{Emitter, Helper, Role, outputs_pattern};
use crate::fingerprint::Fingerprint;
use crate::shape::Body;

fn label(depth: usize) -> TokenStream {
    format!("'not_{depth}").parse().expect("it is a label")
}

impl Emitter<'_> {
    pub fn pick(&mut self, choice: PlaceId, alternative: usize) -> TokenStream {
        if let Some(depth) = self.frame.negations.iter().position(|&not| not == choice) {
            let label = label(depth);
            return quote!(break #label;);
        }
        let outputs = &self.clauses.choices[&choice].alternatives[alternative].outputs;
        let values = tuple(
            &outputs
                .iter()
                .map(|&output| self.duplicate(output))
                .collect::<Vec<_>>(),
        );
        quote!(return Some(#values);)
    }

    pub fn choose(
        &mut self,
        place: PlaceId,
        alternatives: &[Body],
        path: Fingerprint,
        body: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        if self.clauses.choices[&place].negated {
            let label = label(self.frame.negations.len());
            self.frame.negations.push(place);
            let tries: Vec<_> = alternatives
                .iter()
                .map(|alternative| {
                    let tests = self.block(alternative, "not", path, false);
                    if alternative.len() > 1 {
                        quote!({ #tests })
                    } else {
                        tests
                    }
                })
                .collect();
            let body = body(self);
            self.frame.negations.pop();
            return quote!(#label: { #(#tries)* #body });
        }
        let outputs = &self.clauses.choices[&place].alternatives[0].outputs;
        let types = tuple(
            &outputs
                .iter()
                .map(|&output| self.raw_type(output))
                .collect::<Vec<_>>(),
        );
        let outer = self.enter(Role::Part, &[]);
        let tries: Vec<_> = alternatives
            .iter()
            .map(|alternative| self.block(alternative, "or", path, false))
            .collect();
        let mut params = self.param_declarations();
        let inner = self.leave(outer);
        let mut args: Vec<_> = inner
            .locals
            .params
            .iter()
            .map(|&local| self.argument(local))
            .collect();
        // With nothing bound, a second match could change nothing.
        let statements = if outputs.is_empty() {
            quote!(#({ #tries })* None)
        } else {
            params.push(quote!(isle_alternative: usize));
            args.push(quote!(isle_alternative));
            let numbers = (0..tries.len()).map(Literal::usize_unsuffixed);
            quote!(match isle_alternative { #(#numbers => { #tries })* _ => {} } None)
        };
        let function = self.add_helper(
            "or",
            path,
            Helper {
                params: &params,
                result: quote!(Option<#types>),
                body: statements,
                ..Helper::default()
            },
        );

        self.frame.locals.open(place, Hold::Owned);
        let body = body(self);
        let pattern = outputs_pattern(&self.frame.locals.close(place), outputs.len());
        let attempt = quote!(if let Some(#pattern) = #function(ctx, #(#args),*) { #body });
        let count = Literal::usize_unsuffixed(alternatives.len());
        if outputs.is_empty() {
            attempt
        } else {
            quote!(for isle_alternative in 0..#count { #attempt })
        }
    }
}
