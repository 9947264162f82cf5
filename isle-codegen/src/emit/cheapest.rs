//! The `Selection` type, and the functions that join the rules of `cheapest` terms to the search in
//! `support/selection.rs`. `isle_sema::cheapest::lower` has made the rules that call them.

use isle_sema::cheapest::Helper;
use isle_sema::{Program, RegionId, Term, TermId};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::Shared;
use super::print::Item;
use super::spelling::{Spelling, ident, string};

pub(super) fn helper_name(program: &Program, helper: &Helper) -> String {
    let name = |term: TermId| &program.terms[term].name;
    match *helper {
        Helper::Costs(term) => format!("isle_costs_of_{}", name(term)),
        Helper::Run(term) => format!("isle_run_of_{}", name(term)),
        Helper::Goal(term) => format!("isle_goal_of_{}", name(term)),
        Helper::Operand {
            term,
            is_list,
            is_leading,
        } => {
            let (when, how_many) = (
                if is_leading { "leading" } else { "later" },
                if is_list { "s" } else { "" },
            );
            format!("isle_{when}_operand{how_many}_of_{}", name(term))
        }
        Helper::Sum(ref lists) => {
            let parts = lists.iter().map(|list| {
                list.map_or("_one".into(), |term| {
                    format!("_each{}", number(program, term))
                })
            });
            format!("isle_sum{}", parts.collect::<String>())
        }
        Helper::Offer => "isle_offer".into(),
        Helper::IsWinning => "isle_is_winning".into(),
    }
}

fn terms(program: &Program) -> impl Iterator<Item = (TermId, &Term)> {
    program.terms.iter().filter(|(_, term)| term.flags.cheapest)
}

/// A term's position among the `cheapest` ones.
fn number(program: &Program, id: TermId) -> Literal {
    Literal::usize_unsuffixed(terms(program).take_while(|&(other, _)| other != id).count())
}

/// The lifetimes of `Selection`: those of the values that it holds.
fn lifetimes(spelling: &Spelling<'_>) -> TokenStream {
    let program = spelling.program;
    let types = terms(program).flat_map(|(_, term)| {
        term.params
            .iter()
            .map(|param| param.ty)
            .chain([term.result])
    });
    let mut regions: Vec<RegionId> = types
        .flat_map(|ty| &program.types[ty].lifetimes)
        .copied()
        .collect();
    regions.sort();
    regions.dedup();
    spelling.lifetimes(&regions)
}

/// The method that `Context` needs, if there are `cheapest` terms.
pub(super) fn accessor(spelling: &Spelling<'_>) -> Option<TokenStream> {
    terms(spelling.program).next()?;
    let lifetimes = lifetimes(spelling);
    Some(quote! {
        /// Where `cheapest` terms keep their costs and results.
        fn selection(&mut self) -> &mut Selection #lifetimes;
    })
}

pub(super) fn items(shared: &Shared<'_>) -> Vec<Item> {
    let spelling = &shared.spelling;
    let lifetimes = lifetimes(spelling);
    let writer = Writer {
        shared,
        spelling,
        context: spelling.context(),
        selection: quote!(Selection #lifetimes),
    };
    let mut items = writer.selection(&lifetimes);
    for (id, term) in terms(spelling.program) {
        items.extend([
            writer.constructor(id, term),
            Item::private(writer.cheapest_impl(id, term)),
        ]);
    }
    items.extend(
        shared
            .helpers
            .iter()
            .filter_map(|(id, helper)| writer.helper(*id, helper))
            .map(Item::private),
    );
    items
}

struct Writer<'a> {
    shared: &'a Shared<'a>,
    spelling: &'a Spelling<'a>,
    context: Ident,
    selection: TokenStream,
}

fn arguments(term: &Term) -> Vec<Ident> {
    (0..term.params.len())
        .map(|position| ident(&format!("isle_{position}")))
        .collect()
}

impl Writer<'_> {
    fn field(&self, term: TermId) -> Ident {
        ident(&format!("isle_{}", self.spelling.program.terms[term].name))
    }

    /// The type of a term's arguments as a key.
    fn key_type(&self, term: &Term) -> TokenStream {
        let types = term.params.iter().map(|param| self.spelling.ty(param.ty));
        quote!((#(#types,)*))
    }

    /// The key for the arguments of a function with the term's parameters.
    fn key(&self, term: &Term) -> TokenStream {
        let parts = term
            .params
            .iter()
            .zip(arguments(term))
            .map(|(&param, name)| match self.spelling.param_is_lent(param) {
                true => quote!(isle_support::Clone::clone(#name)),
                false => quote!(#name),
            });
        quote!((#(#parts,)*))
    }

    /// A function of the search, for one term.
    fn search(&self, function: &str, term: TermId) -> TokenStream {
        let Writer {
            context, selection, ..
        } = self;
        let (function, number) = (ident(function), number(self.spelling.program, term));
        quote!(isle_support::#function::<#context, #selection, #number>)
    }

    fn selection(&self, lifetimes: &TokenStream) -> Vec<Item> {
        let Writer {
            spelling,
            context,
            selection,
            ..
        } = self;
        let (generics, all) = (spelling.generics(), || terms(spelling.program));
        let fields: Vec<_> = all().map(|(id, _)| self.field(id)).collect();
        let (keys, results) = (
            all().map(|(_, term)| self.key_type(term)),
            all().map(|(_, term)| spelling.ty(term.result)),
        );
        let (numbers, resumers) = (
            all().map(|(id, _)| number(spelling.program, id)),
            all().map(|(id, _)| self.search("resume", id)),
        );
        let definition = quote! {
            /// The costs and results of `cheapest` terms. Keep one and use it again, to save allocations.
            pub struct #selection { driver: isle_support::Driver, #(#fields: isle_support::Memo<#keys, #results>,)* }
        };
        let impls = vec![
            quote! {
                impl #lifetimes #selection {
                    /// A selection that forgets its results when the host's call of a `cheapest` term ends.
                    pub fn new() -> Self {
                        Self { driver: core::default::Default::default(), #(#fields: isle_support::Memo::new(),)* }
                    }

                    /// A selection that keeps its results until it is cleared, so that a node which several
                    /// calls share is emitted once.
                    pub fn lasting() -> Self {
                        let mut result = Self::new();
                        result.driver.is_lasting = true;
                        result
                    }

                    /// Forgets all costs and results.
                    pub fn clear(&mut self) {
                        isle_support::Driver::clear(&mut self.driver);
                        #(isle_support::Memo::clear(&mut self.#fields);)*
                    }
                }
            },
            quote!(impl #lifetimes core::default::Default for #selection { fn default() -> Self { Self::new() } }),
            quote! {
                impl<#generics> isle_support::Selects<#context> for #selection {
                    fn resume(ctx: &mut #context, isle_task: isle_support::Task) {
                        match isle_task.term { #(#numbers => #resumers(ctx, isle_task),)* _ => {} }
                    }
                    fn clear(ctx: &mut #context) { Selection::clear(#context::selection(ctx)) }
                }
            },
        ];
        Item::public(&ident("Selection"), definition).with_impls(impls)
    }

    fn cheapest_impl(&self, id: TermId, term: &Term) -> TokenStream {
        let Writer {
            spelling,
            context,
            selection,
            ..
        } = self;
        let (generics, number, field) = (
            spelling.generics(),
            number(spelling.program, id),
            self.field(id),
        );
        let (key, result, name) = (
            self.key_type(term),
            spelling.ty(term.result),
            string(&term.name),
        );
        let [costs, run] = [Helper::Costs(id), Helper::Run(id)]
            .map(|helper| ident(&helper_name(spelling.program, &helper)));
        let names = arguments(term);
        let lend = |(&param, name)| {
            spelling
                .param_is_lent(param)
                .then(|| quote!(&))
                .into_iter()
                .chain([quote!(#name)])
                .collect()
        };
        let args: Vec<TokenStream> = term.params.iter().zip(&names).map(lend).collect();
        quote! {
            impl<#generics> isle_support::Cheapest<#context, #number> for #selection {
                type Args = #key;
                type Output = #result;
                const NAME: &'static str = #name;
                #[inline]
                fn state<'isle_loan>(ctx: &'isle_loan mut #context) -> (&'isle_loan mut isle_support::Driver, &'isle_loan mut isle_support::Memo<#key, #result>) where Self: 'isle_loan {
                    let result = #context::selection(ctx);
                    (&mut result.driver, &mut result.#field)
                }
                #[inline]
                fn cost(ctx: &mut #context, isle_goal: u32, (#(#names,)*): #key) { #costs(ctx, isle_goal, #(#args),*); }
                #[inline]
                fn run(ctx: &mut #context, isle_goal: u32, isle_rule: u32, (#(#names,)*): #key) -> Option<#result> {
                    #run(ctx, isle_goal, isle_rule, #(#args),*)
                }
            }
        }
    }

    fn function(&self, id: TermId, body: TokenStream) -> TokenStream {
        let (spelling, context, term) = (
            self.spelling,
            &self.context,
            &self.spelling.program.terms[id],
        );
        let (name, generics, result) = (
            ident(&self.shared.function_name(id)),
            spelling.generics(),
            spelling.result(term),
        );
        let (args, params) = (
            arguments(term),
            term.params.iter().map(|&param| spelling.param(param)),
        );
        quote!(fn #name<#generics>(ctx: &mut #context #(, #args: #params)*) -> #result { #body })
    }

    /// Runs the cheapest cover for a key, which must have one.
    fn select_or_panic(&self, term: TermId, key: TokenStream) -> TokenStream {
        let (select, name) = (
            self.search("select", term),
            string(&self.spelling.program.terms[term].name),
        );
        quote!(match #select(ctx, #key) { Some(result) => result, None => isle_support::no_rule(#name) })
    }

    fn constructor(&self, id: TermId, term: &Term) -> Item {
        let (select, key) = (self.search("select", id), self.key(term));
        let body = match term.flags.partial {
            true => quote!(#select(ctx, #key)),
            false => self.select_or_panic(id, key),
        };
        let function = self.function(id, body);
        Item::public(
            &ident(&self.shared.function_name(id)),
            quote!(pub #function),
        )
    }

    /// None for a helper that has rules.
    fn helper(&self, id: TermId, helper: &Helper) -> Option<TokenStream> {
        let (context, own) = (&self.context, &self.spelling.program.terms[id]);
        let driver = quote!(#context::selection(ctx).driver);
        let item_key = quote!((isle_support::Clone::clone(isle_item),));
        let body = match *helper {
            Helper::Costs(_) | Helper::Run(_) => return None,
            Helper::Goal(term) => {
                let (goal, key) = (self.search("goal", term), self.key(own));
                quote!(#goal(ctx, #key))
            }
            Helper::Operand {
                term,
                is_list,
                is_leading,
            } => {
                let (selection, number) = (&self.selection, number(self.spelling.program, term));
                let (operand, key) = (self.search("operand", term), self.key(own));
                match (is_list, is_leading) {
                    (false, true) => quote!(#operand(ctx, #key)),
                    (false, false) => self.select_or_panic(term, key),
                    (true, true) => {
                        quote!(isle_support::operands::<#context, #selection, #number, _>(ctx, isle_0))
                    }
                    (true, false) => {
                        let one = self.select_or_panic(term, item_key);
                        quote!(core::iter::Iterator::collect(core::iter::Iterator::map(<[_]>::iter(isle_0), |isle_item| #one)))
                    }
                }
            }
            Helper::Sum(ref lists) => {
                let additions = lists.iter().zip(arguments(own).split_off(2)).map(
                    |(list, operand)| match list {
                        None => {
                            quote!(isle_support::Driver::add(&mut #driver, &mut result, #operand);)
                        }
                        Some(term) => {
                            let goal = self.search("goal", *term);
                            quote! {
                                for isle_item in #operand {
                                    let isle_goal = #goal(ctx, #item_key);
                                    isle_support::Driver::add(&mut #driver, &mut result, isle_goal);
                                }
                            }
                        }
                    },
                );
                quote!(let mut result = isle_support::Sum::new(isle_0, isle_1); #(#additions)* result)
            }
            Helper::Offer => {
                quote!(isle_support::Driver::offer(&mut #driver, isle_0, isle_1); None)
            }
            Helper::IsWinning => quote!(isle_support::Driver::is_winning(&#driver, isle_0)),
        };
        let function = self.function(id, body);
        Some(quote!(#[inline(always)] #function))
    }
}
