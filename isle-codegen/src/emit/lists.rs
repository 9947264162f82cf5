//! Rust for lists, which it matches as slices and builds as `Vec`s.

use isle_sema::clauses::{Place, PlaceId};
use isle_sema::{ListFunction, TermId};
use proc_macro2::TokenStream;
use quote::quote;

use super::locals::{Hold, Local, Value};
use super::spelling::ident;
use super::term::Emitter;

impl Emitter<'_> {
    pub fn list_call(
        &mut self,
        function: &ListFunction,
        term: TermId,
        args: &[PlaceId],
    ) -> TokenStream {
        let spelling = &self.shared.spelling;
        let ListFunction::Build(spliced) = function else {
            let list = self.lend(args[0]);
            return quote!(<[_]>::len(#list));
        };
        let ty = spelling.ty(spelling.program.terms[term].result);
        let args: Vec<(PlaceId, bool)> =
            args.iter().copied().zip(spliced.iter().copied()).collect();
        let (mut parts, mut lengths) = (Vec::new(), Vec::new());
        for run in args.chunk_by(|a, b| !a.1 && !b.1) {
            if let [(list, true)] = *run {
                let list = self.lend(list);
                lengths.push(quote!(<[_]>::len(#list)));
                parts.push((quote!(with_slice), list));
            } else {
                let (items, count) = (
                    Vec::from_iter(run.iter().map(|&(item, _)| self.give(item))),
                    run.len(),
                );
                lengths.push(quote!(#count));
                parts.push((quote!(with_items), quote!([#(#items),*])));
            }
        }
        let start = if lengths.is_empty() {
            quote!(<#ty>::new())
        } else {
            quote!(<#ty>::with_capacity(#(#lengths)+*))
        };
        parts.into_iter().fold(
            start,
            |list, (add, part)| quote!(isle_support::#add(#list, #part)),
        )
    }

    /// The body of a term made for a `map`: a loop, where its rules would recurse and copy.
    pub fn map_loop(&mut self, mapped: TermId) -> TokenStream {
        let (call, item) = self
            .clauses
            .places
            .iter()
            .find_map(|(id, info)| match &info.place {
                Place::Call { term, args, .. } if *term == mapped => Some((id, args[0])),
                _ => None,
            })
            .expect("its second rule makes that call");
        self.frame.locals.alias(
            Local::Value(item),
            Value::variable(&ident("isle_item"), Hold::Reference),
        );
        let (list, call) = (self.lend(PlaceId(0)), self.call(call, None));
        let (unless_it_fails, result) = match self.term.flags.partial {
            true => (quote!(?), quote!(Some(result))),
            false => (quote!(), quote!(result)),
        };
        quote! {
            let mut result = isle_support::Vec::with_capacity(<[_]>::len(#list));
            for isle_item in #list {
                isle_support::Vec::push(&mut result, #call #unless_it_fails);
            }
            #result
        }
    }
}
