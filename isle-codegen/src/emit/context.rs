//! The `Context` trait, which the host implements.

use isle_sema::{ExternFunction, Term};
use proc_macro2::TokenStream;
use quote::quote;
use rustc_hash::FxHashSet;

use super::print::Item;
use super::spelling::{Spelling, derive, ident, iterator_function};
use super::{Shared, iterator_protocol, regions};

fn argument_name(spelling: &Spelling<'_>, position: usize) -> String {
    let name = format!("arg{position}");
    if spelling.values.contains(&*name) {
        format!("isle_{name}")
    } else {
        name
    }
}

/// The names that parameters of the trait's methods may have.
pub(super) fn argument_names(spelling: &Spelling<'_>) -> FxHashSet<String> {
    let terms = spelling.program.terms.values();
    let externs = terms.filter(|term| term.extern_constructor().is_some());
    let most = externs.map(|term| term.params.len()).fold(1, usize::max);
    (0..most)
        .map(|position| argument_name(spelling, position))
        .collect()
}

fn method(
    shared: &Shared<'_>,
    term: &Term,
    function: &ExternFunction,
    params: Vec<TokenStream>,
    value: TokenStream,
    optional: bool,
) -> TokenStream {
    let (name, names) = (
        ident(&function.name),
        (0..params.len()).map(|position| ident(&argument_name(&shared.spelling, position))),
    );
    if term.flags.multi && shared.options.returns_iterators() {
        let iterator = iterator_protocol::associated_type(function);
        return quote! {
            type #iterator: ContextIter<Context = Self, Output = #value>;
            fn #name(&mut self #(, #names: #params)*) -> Self::#iterator;
        };
    }
    if term.flags.multi {
        let returns = ident(&format!("{}_returns", function.name));
        return quote! {
            type #returns: core::default::Default + IntoContextIter<Context = Self, Output = #value>;
            fn #name(&mut self, #(#names: #params,)* returns: &mut Self::#returns);
        };
    }
    let result = if optional {
        quote!(Option<#value>)
    } else {
        value
    };
    quote!(fn #name(&mut self #(, #names: #params)*) -> #result;)
}

/// Calls a `multi` extern and starts on its results. This is a function because its three
/// generic calls, if repeated in each loop, would take rustc longer to compile than the loop itself.
fn iterator(shared: &Shared<'_>, function: &ExternFunction, params: &[TokenStream]) -> TokenStream {
    let spelling = &shared.spelling;
    if shared.options.returns_iterators() {
        return iterator_protocol::extern_iterator(spelling, function, params);
    }
    let (name, method, returns) = (
        iterator_function(&function.name),
        ident(&function.name),
        ident(&format!("{}_returns", function.name)),
    );
    let (generics, context) = (spelling.generics(), spelling.context());
    let args: Vec<_> = (0..params.len())
        .map(|position| ident(&format!("isle_{position}")))
        .collect();
    quote! {
        #[inline]
        fn #name<#generics>(ctx: &mut #context #(, #args: #params)*) -> <#context::#returns as IntoContextIter>::IntoIter {
            let mut returns = <#context::#returns as core::default::Default>::default();
            #context::#method(ctx, #(#args,)* &mut returns);
            IntoContextIter::into_context_iter(returns)
        }
    }
}

pub(super) fn context_trait(shared: &Shared<'_>) -> Vec<Item> {
    let spelling = &shared.spelling;
    let program = spelling.program;
    let (mut methods, mut declared) = (Vec::new(), FxHashSet::default());
    let mut iterators = Vec::new();
    for term in program.terms.values() {
        if let Some(function) = term
            .extern_constructor()
            .filter(|function| declared.insert(&function.name))
        {
            let params: Vec<_> = term
                .params
                .iter()
                .map(|&param| spelling.param(param))
                .collect();
            iterators.extend(
                term.flags
                    .multi
                    .then(|| iterator(shared, function, &params)),
            );
            methods.push(method(
                shared,
                term,
                function,
                params,
                spelling.ty(term.result),
                term.flags.partial,
            ));
        }
        if let Some(function) = term
            .extern_extractor()
            .filter(|function| declared.insert(&function.name))
        {
            let input = spelling.passed(term.result, spelling.is_lent(term.result));
            iterators.extend(
                term.flags
                    .multi
                    .then(|| iterator(shared, function, std::slice::from_ref(&input))),
            );
            methods.push(method(
                shared,
                term,
                function,
                vec![input],
                spelling.outputs(term),
                !term.extractor_is_total(),
            ));
        }
    }
    methods.extend(super::cheapest::accessor(spelling));
    let mut items = Vec::new();
    if let Some(name) = shared.trace_method.as_deref().map(ident) {
        let derives = derive(["Clone", "Copy", "Debug", "PartialEq", "Eq", "Hash"]);
        methods.push(quote! {
            /// Called when a rule has been chosen, before its right side runs.
            fn #name(&mut self, isle_rule: &'static RuleInfo);
        });
        items.push(Item::public(&ident("RuleInfo"), quote! {
            /// A rule, and where it is written.
            #derives
            pub struct RuleInfo { pub term: &'static str, pub name: Option<&'static str>, pub file: &'static str, pub line: u32 }
        }));
    }
    let with_arenas = program
        .regions
        .ids()
        .filter(|&region| !regions::members(program, region).is_empty());
    let (accessors, arenas): (Vec<_>, Vec<_>) = with_arenas
        .map(|region| {
            (
                ident(&program.regions[region].name),
                regions::arena_reference(spelling, region),
            )
        })
        .unzip();
    let (bounds, applied) = (spelling.region_bounds(), spelling.context_trait());
    let generics = (!program.regions.is_empty()).then(|| quote!(<#bounds>));
    items.push(Item::public(
        &ident("Context"),
        quote! {
            /// What the rules need of their host.
            pub trait Context #generics {
                #(fn #accessors(&self) -> #arenas;)*
                #(#methods)*
            }
        },
    ));
    items.extend(iterators.into_iter().map(Item::private));
    // Rules that need nothing but their arenas can be given just those.
    if methods.is_empty() && !arenas.is_empty() {
        let positions = (0..arenas.len()).map(proc_macro2::Literal::usize_unsuffixed);
        let parts: Vec<_> = positions
            .map(|position| {
                if arenas.len() == 1 {
                    quote!(*self)
                } else {
                    quote!(self.#position)
                }
            })
            .collect();
        let host = super::spelling::tuple(&arenas);
        items.push(Item::private(quote!(impl #generics #applied for #host { #(fn #accessors(&self) -> #arenas { #parts })* })));
    }
    items
}
