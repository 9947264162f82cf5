//! The interface that cranelift-isle gave `multi` terms before 0.103, where a call returns an
//! iterator. Rules still fill a sink, behind these functions.

use isle_sema::{ExternFunction, Term, TermId};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Shared;
use super::print::Item;
use super::spelling::{Spelling, ident, iterator_function};
use crate::names;

fn arguments(count: usize) -> Vec<Ident> {
    (0..count)
        .map(|position| ident(&format!("isle_{position}")))
        .collect()
}

/// The type that a `multi` extern returns.
pub(super) fn associated_type(function: &ExternFunction) -> Ident {
    ident(&format!("{}_iter", function.name))
}

/// What rules call in place of a `multi` extern.
pub(super) fn extern_iterator(
    spelling: &Spelling<'_>,
    function: &ExternFunction,
    params: &[TokenStream],
) -> TokenStream {
    let (name, method) = (iterator_function(&function.name), ident(&function.name));
    let (generics, context) = (spelling.generics(), spelling.context());
    let (args, iterator) = (arguments(params.len()), associated_type(function));
    quote! {
        #[inline]
        fn #name<#generics>(ctx: &mut #context #(, #args: #params)*) -> #context::#iterator {
            #context::#method(ctx #(, #args)*)
        }
    }
}

pub(super) fn has_many_results(term: &Term) -> bool {
    term.flags.multi && !term.rules.is_empty()
}

/// The public function of each `multi` term with rules.
pub(super) fn constructors(shared: &Shared<'_>) -> Vec<Item> {
    let (spelling, program) = (&shared.spelling, shared.spelling.program);
    let (generics, context) = (spelling.generics(), spelling.context());
    let constructor = |(id, term): (TermId, &Term)| {
        let (name, fill) = (
            ident(&names::constructor(program, id)),
            ident(&shared.function_name(id)),
        );
        let (args, result) = (arguments(term.params.len()), spelling.ty(term.result));
        let params = term.params.iter().map(|&param| spelling.param(param));
        let function = quote! {
            pub fn #name<#generics>(ctx: &mut #context #(, #args: #params)*) -> isle_support::Results<#result, #context> {
                let mut returns = isle_support::Vec::new();
                #fill(ctx, #(#args,)* &mut returns);
                isle_support::results(returns)
            }
        };
        Item::public(&name, function)
    };
    let terms = program
        .terms
        .iter()
        .filter(|(_, term)| has_many_results(term));
    let no_cap = quote!(
        const MAX_ISLE_RETURNS: usize = usize::MAX;
    );
    terms
        .map(constructor)
        .chain([Item::private(no_cap)])
        .collect()
}
