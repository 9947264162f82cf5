//! Statements for the tests of a trie.

use isle_sema::clauses::{Case, Place, PlaceId, Yield};
use isle_sema::{Constructor, Cut, Extractor, Literal, TermId};
use proc_macro2::TokenStream;
use quote::quote;

use super::library;
use super::locals::{Hold, Local, Value};
use super::spelling::{ident, iterator_function};
use super::term::{Emitter, Role, outputs_pattern};
use crate::MultiProtocol;
use crate::fingerprint::Fingerprint;
use crate::shape::{Body, Source, Stmt};

/// Whether a test is one comparison, which binds nothing.
fn is_condition(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Switch { arms, .. } => {
            matches!(&arms[..], [(cases, _)] if matches!(cases[..], [Case::Literal(_) | Case::Const(_)]))
        }
        other => matches!(other, Stmt::Equal { .. }),
    }
}

impl Emitter<'_> {
    /// `topic` and `path` tell of the tests that lead here, and name the parts that are cut off. In
    /// `tail` position nothing follows in this function.
    pub fn block(
        &mut self,
        body: &[Stmt],
        topic: &str,
        path: Fingerprint,
        tail: bool,
    ) -> TokenStream {
        let mut statements = Vec::with_capacity(body.len());
        for (position, stmt) in body.iter().enumerate() {
            let tail = tail && position + 1 == body.len();
            statements.push(match stmt {
                Stmt::Memo(place) => {
                    let slot = self.declare(Local::Memo(*place), Hold::Owned).tokens;
                    quote!(let mut #slot = None;)
                }
                Stmt::Compute { place, memo } => self.compute(*place, *memo),
                Stmt::Equal { .. } => self.conditions(stmt, topic, path),
                Stmt::Switch { .. } if is_condition(stmt) => self.conditions(stmt, topic, path),
                Stmt::Switch {
                    place,
                    arms,
                    exhaustive,
                } => self.switch(*place, arms, *exhaustive, topic, path),
                Stmt::Below {
                    place,
                    bound,
                    lower,
                    upper,
                } => {
                    let spelling = &self.shared.spelling;
                    let (value, limit) = (
                        self.comparable(*place),
                        spelling.case(self.clauses.places[*place].ty, *bound),
                    );
                    let path = path.case(spelling.program, *bound);
                    let (lower, upper) = (
                        self.block(lower, topic, path, false),
                        self.block(upper, topic, path.number(1), false),
                    );
                    quote!(if #value < #limit { #lower } else { #upper })
                }
                Stmt::Yields {
                    place,
                    source,
                    body,
                } => {
                    let path = self.extend_path(path, *place);
                    self.yields(*place, *source, |this| this.block(body, topic, path, false))
                }
                Stmt::Choose {
                    place,
                    alternatives,
                    body,
                } => {
                    let path = self.extend_path(path, *place);
                    self.choose(*place, alternatives, path, |this| {
                        this.block(body, topic, path, false)
                    })
                }
                Stmt::Pick(choice, index) => self.pick(*choice, *index),
                Stmt::Fire(clause) => self.fire(*clause, tail),
                Stmt::Part(body) => {
                    let call = self.part(body, topic, self.opening_path(path, body));
                    match (self.term.flags.multi, self.frame.role) {
                        (true, _) => self.stop_if(call),
                        (false, Role::Part) if tail => call,
                        (false, Role::Part) => {
                            quote!(if let result @ Some(_) = #call { return result; })
                        }
                        (false, _) => quote!(if let Some(result) = #call { return result; }),
                    }
                }
            });
        }
        // Only now is it known which outputs of each call the rest of the block uses.
        for (stmt, tokens) in body.iter().zip(&mut statements) {
            match *stmt {
                Stmt::Memo(place) => drop(self.frame.locals.end(Local::Memo(place))),
                Stmt::Compute { place, .. } => {
                    let pattern = match self.frame.locals.end(Local::Value(place)) {
                        Some(whole) => whole.tokens,
                        None => self.close_outputs(place),
                    };
                    *tokens = quote!(let #pattern = #tokens;);
                }
                _ => {}
            }
        }
        statements.into_iter().collect()
    }

    /// One `if` for a comparison and those that directly follow inside it.
    fn conditions(&mut self, mut stmt: &Stmt, topic: &str, mut path: Fingerprint) -> TokenStream {
        let spelling = &self.shared.spelling;
        let mut conditions = Vec::new();
        loop {
            let body = match stmt {
                Stmt::Equal { a, b, body } => {
                    path = self.extend_path(self.extend_path(path, *a), *b);
                    let (a, b) = (self.comparable(*a), self.comparable(*b));
                    conditions.push(quote!(#a == #b));
                    body
                }
                Stmt::Switch { place, arms, .. } => {
                    let (value, case) = (self.comparable(*place), arms[0].0[0]);
                    path = self.extend_path(path, *place).case(spelling.program, case);
                    let wanted = spelling.case(self.clauses.places[*place].ty, case);
                    conditions.push(match case {
                        Case::Literal(Literal::Bool(true)) => value,
                        Case::Literal(Literal::Bool(false)) => quote!(!#value),
                        Case::Literal(float @ Literal::Float(_)) => {
                            let ty = self.clauses.places[*place].ty;
                            let (name, float) = (spelling.ty(ty), spelling.literal(ty, float));
                            quote!(#value == #name::to_bits(#float))
                        }
                        _ => quote!(#value == #wanted),
                    });
                    &arms[0].1
                }
                _ => unreachable!("not a condition"),
            };
            match &body[..] {
                [inner] if is_condition(inner) => stmt = inner,
                _ => {
                    let body = self.block(body, topic, path, false);
                    return quote!(if #(#conditions)&&* { #body });
                }
            }
        }
    }

    /// Leaves a `multi` term if its sink is `full`.
    pub fn stop_if(&self, full: TokenStream) -> TokenStream {
        if self.frame.role == Role::Part {
            quote!(if #full { return true; })
        } else {
            quote!(if #full { return; })
        }
    }

    fn extend_path(&self, path: Fingerprint, place: PlaceId) -> Fingerprint {
        // Three levels of inputs tell places apart well enough; a clash only costs a longer search.
        let levels = std::iter::successors(Some(place), |&place| {
            self.clauses.places[place].place.inputs().next()
        })
        .take(3);
        levels.fold(path, |path, place| {
            path.place(
                self.shared.spelling.program,
                &self.clauses.places[place].place,
            )
        })
    }

    fn opening_path(&self, path: Fingerprint, body: &[Stmt]) -> Fingerprint {
        match body.first() {
            Some(Stmt::Switch { place, arms, .. }) if body.len() > 1 || arms.len() == 1 => self
                .extend_path(path, *place)
                .case(self.shared.spelling.program, arms[0].0[0]),
            Some(
                Stmt::Switch { place, .. }
                | Stmt::Equal { b: place, .. }
                | Stmt::Yields { place, .. },
            ) => self.extend_path(path, *place),
            Some(Stmt::Part(inner)) => self.opening_path(path.number(2), inner),
            _ => path,
        }
    }

    fn close_outputs(&mut self, call: PlaceId) -> TokenStream {
        let count = match self.clauses.places[call].place {
            Place::Extract { term, .. } => self.shared.spelling.program.terms[term].params.len(),
            Place::Orders { .. } | Place::Cuts { .. } => 2,
            _ => 1,
        };
        outputs_pattern(&self.frame.locals.close(call), count)
    }

    /// The right side of a `let`, whose pattern comes later.
    fn compute(&mut self, place: PlaceId, memo: bool) -> TokenStream {
        let (call, hold) = self.call_once(place, memo);
        let info = &self.clauses.places[place];
        if info.yields == Yield::One && matches!(info.place, Place::Extract { .. }) {
            self.frame.locals.open(place, hold);
        } else {
            self.declare(Local::Value(place), hold);
        }
        call
    }

    fn call_once(&mut self, place: PlaceId, memo: bool) -> (TokenStream, Hold) {
        let call = self.call(place, None);
        if !memo {
            return (call, Hold::Owned);
        }
        let slot = self.local(Local::Memo(place));
        let (empty, filled) = (slot.clone().borrowed_mutably(), slot.direct());
        (
            quote!(match &#filled { Some(result) => result, None => &*Option::insert(#empty, #call) }),
            Hold::Reference,
        )
    }

    /// The arguments of a constructor, or the fields of a variant.
    pub fn arguments(&mut self, term: TermId, args: &[PlaceId]) -> Vec<TokenStream> {
        let spelling = &self.shared.spelling;
        let term = &spelling.program.terms[term];
        let pass = |(&arg, &param)| {
            if term.variant().is_none() && spelling.param_is_lent(param) {
                self.lend(arg)
            } else {
                self.give(arg)
            }
        };
        args.iter().zip(&term.params).map(pass).collect()
    }

    /// The expression that makes a call. A `multi` term with rules is given `sink` as well.
    pub fn call(&mut self, place: PlaceId, sink: Option<TokenStream>) -> TokenStream {
        let spelling = &self.shared.spelling;
        let (terms, context) = (&spelling.program.terms, spelling.context());
        let many = self.clauses.places[place].yields == Yield::Many;
        let host = |name: &str| {
            if many {
                return Value::variable(&iterator_function(name), Hold::Owned).tokens;
            }
            let method = ident(name);
            quote!(#context::#method)
        };
        let (function, mut args) = match &self.clauses.places[place].place {
            Place::Extract { term, input, .. } => {
                let input = if spelling.is_lent(terms[*term].result) {
                    self.lend(*input)
                } else {
                    self.give(*input)
                };
                match &terms[*term].extractor {
                    Some(Extractor::Extern { function, .. }) => (host(&function.name), vec![input]),
                    Some(Extractor::Std(function)) => return library::call(*function, &[input]),
                    Some(Extractor::Cut(Cut::BeforeLast(count))) => {
                        return quote!(isle_support::cut_before_last(#input, #count));
                    }
                    _ => unreachable!("macros are expanded"),
                }
            }
            Place::Call { term, args, .. } => {
                let constructor = &terms[*term].constructor;
                if let Some(Constructor::List(function)) = constructor {
                    return self.list_call(function, *term, args);
                }
                let args = self.arguments(*term, args);
                match constructor {
                    None | Some(Constructor::List(_)) => return spelling.build(*term, &args),
                    Some(Constructor::Std(function)) => return library::call(*function, &args),
                    Some(Constructor::Extern(function)) => (host(&function.name), args),
                    Some(Constructor::Rules | Constructor::Rewrite(_)) => (
                        Value::variable(&ident(&self.shared.function_name(*term)), Hold::Owned)
                            .tokens,
                        args,
                    ),
                }
            }
            _ => unreachable!("only calls are computed"),
        };
        args.extend(sink);
        quote!(#function(ctx, #(#args),*))
    }

    /// Runs `body` for each result of a call.
    pub fn yields(
        &mut self,
        place: PlaceId,
        source: Source,
        body: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let (spelling, info) = (&self.shared.spelling, &self.clauses.places[place]);
        let with_outputs = |this: &mut Self, hold: Hold| {
            this.frame.locals.open(place, hold);
            let body = body(this);
            (this.close_outputs(place), body)
        };
        if let Place::Cuts { of, .. } = info.place {
            let (list, (pattern, body)) = (self.lend(of), with_outputs(self, Hold::Reference));
            return quote!(for #pattern in isle_support::cuts(#list) { #body });
        }
        if let Place::Orders { a, b, .. } = info.place {
            let (a, b, hold) = match spelling.is_copy(info.ty) {
                true => (self.value(a).direct(), self.value(b).direct(), Hold::Owned),
                false => (self.lend(a), self.lend(b), Hold::Reference),
            };
            let (pattern, body) = with_outputs(self, hold);
            return quote!(for &#pattern in &[(#a, #b), (#b, #a)] { #body });
        }
        if let (Source::Call, &Place::Extract { term, input, .. }) = (source, &info.place)
            && let Some(Extractor::Std(function)) = spelling.program.terms[term].extractor
            && let Some(pattern) = library::pattern(function)
        {
            let (value, (_, body)) = (self.value(input).direct(), with_outputs(self, Hold::Owned));
            return quote!(if let #pattern = #value { #body });
        }
        if info.yields == Yield::Optional {
            let (result, hold) = match source {
                Source::Computed => (self.value(place).borrowed(), Hold::Reference),
                _ => self.call_once(place, source == Source::Memo),
            };
            let (pattern, body) = with_outputs(self, hold);
            return quote!(if let Some(#pattern) = #result { #body });
        }
        let name = self.frame.locals.fresh_name("items", &spelling.values);
        let items = ident(&name);
        let terms = &spelling.program.terms;
        let is_extern = !matches!(info.place, Place::Call { term, .. } if terms[term].extern_constructor().is_none());
        let call = self.call(place, (!is_extern).then(|| quote!(&mut #items)));
        let (pattern, body) = with_outputs(self, Hold::Owned);
        self.frame.locals.release_name(&name);
        if is_extern {
            return quote! {
                let mut #items = #call;
                while let Some(#pattern) = ContextIter::next(&mut #items, ctx) { #body }
            };
        }
        let ty = spelling.ty(info.ty);
        let empty = quote!(<ConstructorVec<#ty> as core::default::Default>::default());
        let (sink, results) = match self.shared.options.multi_protocol {
            MultiProtocol::CapHostCall | MultiProtocol::Iterators => {
                (quote!(isle_support::Uncapped(#empty)), quote!(#items.0))
            }
            MultiProtocol::CapEveryCall => (empty, quote!(#items)),
        };
        quote! {
            let mut #items = #sink;
            #call;
            for #pattern in #results { #body }
        }
    }

    fn switch(
        &mut self,
        place: PlaceId,
        arms: &[(Vec<Case>, Body)],
        exhaustive: bool,
        topic: &str,
        path: Fingerprint,
    ) -> TokenStream {
        let spelling = &self.shared.spelling;
        let (program, ty) = (spelling.program, self.clauses.places[place].ty);
        let value = self.value(place);
        let subject = if program.types[ty].is_data() && program.types[ty].region.is_some() {
            value.interned_data()
        } else if program.types[ty].is_data() || program.types[ty].is_sequence() {
            self.lend(place)
        } else {
            self.comparable(place)
        };
        let path = self.extend_path(path, place);
        let mut written = Vec::with_capacity(arms.len());
        for (cases, body) in arms {
            let topic = match cases[0] {
                Case::Variant(variant) => program.terms[variant]
                    .variant()
                    .map_or(topic, |variant| &variant.name),
                _ => topic,
            };

            self.frame.locals.open(place, Hold::Reference);
            let body = self.block(body, topic, path.case(program, cases[0]), false);
            let fields = self.frame.locals.close(place);
            let patterns = cases.iter().map(|&case| match case {
                Case::Variant(variant) => spelling.variant_pattern(variant, &fields),
                _ => spelling.case(ty, case),
            });
            written.push((quote!(#(#patterns)|*), body));
        }
        self.require_constants(ty, arms);
        if let ([(pattern, body)], false) = (&written[..], exhaustive) {
            return quote!(if let #pattern = #subject { #body });
        }
        let arms = written
            .iter()
            .map(|(pattern, body)| quote!(#pattern => { #body }));
        let otherwise = (!exhaustive).then(|| quote!(_ => {}));
        quote!(match #subject { #(#arms)* #otherwise })
    }

    /// A name in a pattern must be a constant, and no two may be equal.
    fn require_constants(&mut self, ty: isle_sema::TypeId, arms: &[(Vec<Case>, Body)]) {
        let cases = || arms.iter().flat_map(|(cases, _)| cases.iter().copied());
        if cases().any(|case| matches!(case, Case::Const(_))) {
            let mut cases: Vec<Case> = cases().collect();
            cases.sort();
            self.code.distinct.push((ty, cases));
        }
    }
}
