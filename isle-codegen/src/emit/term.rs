//! The functions of one term: its constructor, and the parts and right sides that it calls.

use isle_sema::clauses::{Case, Clauses, Place, PlaceId, Yield};
use isle_sema::{Id, Literal, Origin, Term, TermId, TypeId, TypeKind};
use proc_macro2::TokenStream;
use quote::quote;
use rustc_hash::{FxHashMap, FxHashSet};

use super::locals::{Hold, Local, Locals, Value};
use super::spelling::{ident, string, tuple};
use super::{Shared, print};
use crate::fingerprint::Fingerprint;
use crate::shape::{self, ActionShape, Stmt};
use crate::{names, trie};

/// In compact output the helpers of all terms are spread over this many modules. rustc compiles a
/// module again as a whole, or not at all.
pub(super) const HELPER_MODULES: u64 = 32;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Role {
    /// Returns the term's result, or for a looping term what to do next.
    #[default]
    Root,
    /// Returns that in an `Option`, which is empty if no rule here fired. For a `multi` term, tells
    /// whether the sink is full.
    Part,
    /// Returns the value of one right side.
    Action,
}

/// The function being written.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub role: Role,
    pub locals: Locals,
    /// The names that the function's rules give to places.
    hints: FxHashMap<PlaceId, &'a str>,
    /// The clause whose right side is being written.
    pub clause: Option<usize>,
    /// The `not`s whose blocks are open.
    pub negations: Vec<PlaceId>,
}

#[derive(Default)]
pub(super) struct TermCode {
    pub items: Vec<String>,
    /// The names of the public items.
    pub exports: Vec<String>,
    /// The names of the variables.
    pub variables: FxHashSet<String>,
    /// The text of each helper function, after the number of its module in compact output.
    pub helpers: Vec<(u64, String)>,
    /// The cases of each `match` on constants. rustc is made to check that their values differ.
    pub distinct: Vec<(TypeId, Vec<Case>)>,
    /// The term's lines of the index at the end of the file: each rule's label and place.
    pub index: String,
}

#[derive(Default)]
pub(super) struct Helper<'a> {
    pub params: &'a [TokenStream],
    pub result: TokenStream,
    pub body: TokenStream,
    /// It seldom runs, so its work must not be hoisted out of the loops around its calls.
    pub cold: bool,
}

pub(super) struct Emitter<'a> {
    pub shared: &'a Shared<'a>,
    pub id: TermId,
    pub term: &'a Term,
    pub clauses: &'a Clauses,
    pub actions: Vec<ActionShape>,
    pub frame: Frame<'a>,
    pub code: TermCode,
    /// The start of the names of this term's helpers.
    pub stem: String,
    helper_names: FxHashSet<String>,
    pub action_functions: FxHashMap<usize, TokenStream>,
}

pub(super) fn emit_term(shared: &Shared<'_>, id: TermId) -> TermCode {
    let (program, matcher) = (shared.spelling.program, &shared.checked.matchers[id]);
    let actions = shape::shared_actions(program, &matcher.clauses, program.terms[id].flags.multi);
    let sizes: Vec<usize> = actions.iter().map(|action| action.size).collect();
    let body = shape::split(
        program,
        id,
        &matcher.clauses,
        &trie::build(program, id, matcher),
        &sizes,
        shared.options.split_size,
    );
    let name = shared.function_name(id);
    let mut emitter = Emitter {
        shared,
        id,
        term: &program.terms[id],
        clauses: &matcher.clauses,
        actions,
        frame: Frame::default(),
        code: TermCode::default(),
        stem: match program.terms[id].origin {
            Origin::Declared => format!("isle_{}", program.terms[id].name),
            _ => name.clone(),
        },
        helper_names: FxHashSet::default(),
        action_functions: FxHashMap::default(),
    };
    emitter.root(&name, &body);
    emitter.leave(Frame::default());
    emitter.code.index = emitter.rule_index();
    emitter.code
}

impl<'a> Emitter<'a> {
    pub fn loop_owner(&self) -> Option<TermId> {
        self.shared.loops[self.id]
            .as_ref()
            .map(|looping| looping.owner)
    }

    pub fn enter(&mut self, role: Role, body: &[Stmt]) -> Frame<'a> {
        let outer = std::mem::replace(
            &mut self.frame,
            Frame {
                role,
                ..Frame::default()
            },
        );
        self.collect_hints(body);
        outer
    }

    /// Goes back to the function `outer`, and gives the one that has been written.
    pub fn leave(&mut self, outer: Frame<'a>) -> Frame<'a> {
        self.code
            .variables
            .extend(self.frame.locals.all_names.drain(..));
        std::mem::replace(&mut self.frame, outer)
    }

    fn collect_hints(&mut self, body: &[Stmt]) {
        for stmt in body {
            if let Stmt::Fire(clause) = *stmt {
                for (place, name) in self.variables(clause) {
                    self.frame.hints.entry(place).or_insert(name);
                }
            }
            stmt.bodies().for_each(|inner| self.collect_hints(inner));
        }
    }

    fn variables(&self, clause: usize) -> impl Iterator<Item = (PlaceId, &'a str)> + use<'a> {
        let clause = &self.clauses.clauses[clause];
        let vars = &self.shared.spelling.program.rules[clause.rule].vars;
        clause
            .bindings
            .iter()
            .filter(|&&(var, _)| vars[var].written)
            .map(|&(var, place)| (place, vars[var].name.as_str()))
    }

    fn hint(&self, place: PlaceId) -> &'a str {
        let program = self.shared.spelling.program;
        let in_clause = self
            .frame
            .clause
            .and_then(|clause| self.variables(clause).find(|&(named, _)| named == place));
        if let Some(name) = in_clause
            .map(|(_, name)| name)
            .or_else(|| self.frame.hints.get(&place).copied())
        {
            return name;
        }
        let info = &self.clauses.places[place];
        let field = |variant: TermId, index: u32| {
            program.terms[variant]
                .variant()?
                .field_names
                .get(index as usize)
        };
        match info.place {
            Place::Field { variant, index, .. } if field(variant, index).is_some() => {
                field(variant, index).map_or("", |(name, _)| name)
            }
            Place::Call { term, .. } | Place::Extract { term, .. } => &program.terms[term].name,
            _ if program.types[info.ty].list().is_some() => "list",
            _ if program.types[info.ty].span.is_none() => "value",
            _ => &program.types[info.ty].name,
        }
    }

    pub fn declare(&mut self, local: Local, hold: Hold) -> Value {
        let avoid = &self.shared.spelling.values;
        match local {
            Local::Value(place) => self
                .frame
                .locals
                .declare(local, self.hint(place), hold, avoid),
            Local::Memo(place) => {
                self.frame
                    .locals
                    .declare(local, &format!("{}_memo", self.hint(place)), hold, avoid)
            }
            Local::Seen => {
                let seen = Value::variable(&ident("seen"), hold);
                self.frame.locals.alias(local, seen.clone());
                seen
            }
        }
    }

    /// Whether a function that only looks at this local takes it by reference.
    fn is_lent(&self, local: Local) -> bool {
        let Local::Value(place) = local else {
            return true;
        };
        let info = &self.clauses.places[place];
        info.yields == Yield::Optional || self.shared.spelling.is_lent(info.ty)
    }

    pub fn declare_param(&mut self, local: Local) -> Value {
        self.frame.locals.params.push(local);
        self.declare(
            local,
            if self.is_lent(local) {
                Hold::Reference
            } else {
                Hold::Owned
            },
        )
    }

    pub fn local(&mut self, local: Local) -> Value {
        self.frame
            .locals
            .get(local)
            .unwrap_or_else(|| self.declare_param(local))
    }

    pub fn value(&mut self, place: PlaceId) -> Value {
        if let Some(value) = self.frame.locals.get(Local::Value(place)) {
            return value;
        }
        let (spelling, info) = (&self.shared.spelling, &self.clauses.places[place]);
        let written_out = |tokens| {
            let is_sequence = spelling.program.types[info.ty].is_sequence();
            Value {
                tokens,
                hold: if is_sequence {
                    Hold::Reference
                } else {
                    Hold::Temporary
                },
            }
        };
        match info.place {
            Place::Literal(ty, literal) => return written_out(spelling.literal(ty, literal)),
            Place::Const(constant) => return written_out(spelling.constant(constant)),
            Place::Field { of, variant, index } if spelling.program.is_struct(variant) => {
                let (whole, field) = (self.value(of), spelling.field(variant, index));
                let whole = match spelling.program.types[self.clauses.places[of].ty].region {
                    Some(_) => whole.interned_data(),
                    None => whole.tokens,
                };
                return Value {
                    tokens: quote!(#whole.#field),
                    hold: Hold::Projection,
                };
            }
            Place::Field { of, index, .. } | Place::Output { of, index } => {
                if let Some(binder) = self.frame.locals.binders.get_mut(&of) {
                    binder.bound.push((index, place));
                    let is_lent = matches!(self.clauses.places[of].place, Place::Extract { term, .. }
                        if spelling.program.terms[term].lent_outputs.contains(&(index as usize)));
                    let hold = match (is_lent, binder.hold) {
                        (true, Hold::Owned) => Hold::Reference,
                        (true, _) => Hold::Indirect,
                        (false, hold) => hold,
                    };
                    self.declare(Local::Value(place), hold);
                    return self.local(Local::Value(place));
                }
            }
            _ => {}
        }
        self.declare_param(Local::Value(place))
    }

    fn is_sequence(&self, place: PlaceId) -> bool {
        self.shared.spelling.program.types[self.clauses.places[place].ty].is_sequence()
    }

    /// A reference to the place's value. A string or a list is lent as a slice, whatever holds it.
    pub fn lend(&mut self, place: PlaceId) -> TokenStream {
        let value = self.value(place);
        match self.clauses.places[place].place {
            Place::Literal(_, Literal::Str(_)) => value.tokens,
            _ if self.is_sequence(place) => {
                let whole = value.tokens;
                quote!(&#whole[..])
            }
            _ => value.borrowed(),
        }
    }

    /// An operand for `==` or a `match` on literals, with which those mean what ISLE's do.
    pub fn comparable(&mut self, place: PlaceId) -> TokenStream {
        let (spelling, ty) = (&self.shared.spelling, self.clauses.places[place].ty);
        match spelling.program.types[ty].kind {
            TypeKind::Float(_) => {
                let (float, value) = (spelling.ty(ty), self.value(place).direct());
                quote!(#float::to_bits(#value))
            }
            TypeKind::List(_) if spelling.is_bitwise(ty) => {
                let list = self.lend(place);
                quote!(isle_support::ByBits(#list))
            }
            TypeKind::Str | TypeKind::List(_) => self.lend(place),
            _ => self.value(place).direct(),
        }
    }

    /// A value of its own, which leaves the place as it is.
    pub fn duplicate(&mut self, place: PlaceId) -> TokenStream {
        let value = self.value(place);
        if self.shared.spelling.is_copy(self.clauses.places[place].ty) {
            value.direct()
        } else if self.is_sequence(place) && value.hold != Hold::Temporary {
            let slice = self.lend(place);
            quote!(isle_support::ToOwned::to_owned(#slice))
        } else {
            value.cloned()
        }
    }

    /// The place's value, to give away. A host's primitive is moved if it can be: one that is not
    /// `Copy` need not be `Clone` either.
    pub fn give(&mut self, place: PlaceId) -> TokenStream {
        let value = self.value(place);
        let ty = &self.shared.spelling.program.types[self.clauses.places[place].ty];
        if value.hold == Hold::Owned && (ty.once || !ty.is_data() && !ty.is_sequence()) {
            value.tokens
        } else {
            self.duplicate(place)
        }
    }

    /// The type of a call's result, before any test of it.
    pub fn raw_type(&self, place: PlaceId) -> TokenStream {
        let (spelling, info) = (&self.shared.spelling, &self.clauses.places[place]);
        let ty = match info.place {
            Place::Extract { term, .. } => spelling.outputs(&spelling.program.terms[term]),
            _ => spelling.ty(info.ty),
        };
        if info.yields == Yield::Optional {
            quote!(Option<#ty>)
        } else {
            ty
        }
    }

    pub fn param_declarations(&self) -> Vec<TokenStream> {
        let declaration = |&local: &Local| {
            let name = self.frame.locals.get(local).map(|value| value.tokens);
            let ty = match local {
                Local::Value(place) if self.clauses.places[place].yields == Yield::One => {
                    let ty = self
                        .shared
                        .spelling
                        .passed(self.clauses.places[place].ty, self.is_lent(local));
                    return quote!(#name: #ty);
                }
                Local::Value(place) => self.raw_type(place),
                Local::Memo(place) => {
                    let raw = self.raw_type(place);
                    quote!(mut Option<#raw>)
                }
                Local::Seen => {
                    let seen = self.seen_type();
                    quote!(mut #seen)
                }
            };
            quote!(#name: &#ty)
        };
        self.frame.locals.params.iter().map(declaration).collect()
    }

    /// Passes a local to a helper, after which this function may still need it.
    pub fn argument(&mut self, local: Local) -> TokenStream {
        match local {
            Local::Value(place) if self.clauses.places[place].yields != Yield::One => {
                self.value(place).borrowed()
            }
            Local::Value(place) if self.is_lent(local) => self.lend(place),
            Local::Value(place) => self.duplicate(place),
            _ => self.local(local).borrowed_mutably(),
        }
    }

    fn sink(&self) -> Option<TokenStream> {
        let ty = self.shared.spelling.ty(self.term.result);
        self.term
            .flags
            .multi
            .then(|| quote!(returns: &mut (impl core::iter::Extend<#ty> + Length)))
    }

    /// What the root function returns.
    fn outcome_type(&self) -> TokenStream {
        let spelling = &self.shared.spelling;
        let result = spelling.result(self.term);
        let Some(owner) = self.loop_owner() else {
            return result;
        };
        let carried = spelling.program.terms[owner]
            .params
            .iter()
            .filter(|param| !param.borrowed)
            .map(|&param| spelling.carried(param));
        quote!(core::ops::ControlFlow<#result, (#(#carried,)*)>)
    }

    /// Adds a private function, and gives the path that calls it.
    pub fn add_helper(
        &mut self,
        topic: &str,
        print: Fingerprint,
        helper: Helper<'_>,
    ) -> TokenStream {
        let Helper {
            params,
            result,
            body,
            cold,
        } = helper;
        let cold = cold.then(|| quote!(#[cold] #[inline(never)]));
        let mut print = print.text(&self.shared.function_name(self.id));
        let name = loop {
            let name = format!(
                "{}_{}_{}",
                self.stem,
                names::snake_case(topic),
                print.short()
            );
            if self.helper_names.insert(name.clone()) {
                break ident(&name);
            }
            print = print.number(0);
        };
        let (generics, context) = (
            self.shared.spelling.generics(),
            self.shared.spelling.context(),
        );
        let module = print.0 % HELPER_MODULES;
        let (prefix, path) = if self.shared.options.compact {
            let module = ident(&format!("isle_helpers_{module}"));
            (Some(quote!(pub(super))), quote!(#module::#name))
        } else {
            (None, quote!(#name))
        };
        let tokens = quote!(#cold #prefix fn #name<#generics>(ctx: &mut #context, #(#params),*) -> #result { #body });

        self.code
            .helpers
            .push((module, print::print(tokens, self.shared.options)));
        path
    }

    /// Writes `body` as a function of its own, and gives a call of it.
    pub fn part(&mut self, body: &[Stmt], topic: &str, path: Fingerprint) -> TokenStream {
        let outer = self.enter(Role::Part, body);
        let mut statements = self.block(body, topic, path, true);
        let (multi, outcome) = (self.term.flags.multi, self.outcome_type());
        if multi || !self.returns_always(body) {
            statements.extend(if multi { quote!(false) } else { quote!(None) });
        }
        let mut params = self.param_declarations();
        params.extend(self.sink());
        let inner = self.leave(outer);
        let result = if multi {
            quote!(bool)
        } else {
            quote!(Option<#outcome>)
        };
        let function = self.add_helper(
            topic,
            path,
            Helper {
                params: &params,
                result,
                body: statements,
                cold: false,
            },
        );
        let mut args: Vec<_> = inner
            .locals
            .params
            .iter()
            .map(|&local| self.argument(local))
            .collect();
        args.extend(multi.then(|| quote!(returns)));
        quote!(#function(ctx, #(#args),*))
    }

    fn returns_always(&self, body: &[Stmt]) -> bool {
        shape::always_fires(body)
            || self.frame.role == Role::Part && matches!(body.last(), Some(Stmt::Part(_)))
    }

    fn root(&mut self, name: &str, body: &[Stmt]) {
        let spelling = &self.shared.spelling;
        self.enter(Role::Root, body);
        let mut params = Vec::new();
        for (position, &param) in self.term.params.iter().enumerate() {
            let hold = if spelling.param_is_lent(param) {
                Hold::Reference
            } else {
                Hold::Owned
            };
            let (name, ty) = (
                self.declare(Local::Value(PlaceId::from_index(position)), hold)
                    .tokens,
                spelling.param(param),
            );
            params.push(quote!(#name: #ty));
        }
        params.extend(self.sink());
        let mut statements = self.declare_seen();
        statements.extend(match self.term.maps {
            Some(mapped) => self.map_loop(mapped),
            None => self.block(body, "rules", Fingerprint::default(), true),
        });
        if !self.term.flags.multi && self.term.maps.is_none() && !shape::always_fires(body) {
            let name = string(&self.term.name);
            statements.extend(if self.term.flags.partial {
                self.outcome(quote!(None))
            } else {
                quote!(isle_support::no_rule(#name))
            });
        }
        let mut result = self.outcome_type();
        if self.loop_owner() == Some(self.id) {
            let turn = self.add_helper(
                "turn",
                Fingerprint::default(),
                Helper {
                    params: &params,
                    result,
                    body: statements,
                    cold: false,
                },
            );
            (statements, result) = (self.turns(turn), spelling.result(self.term));
        }
        let result = (!self.term.flags.multi).then(|| quote!(-> #result));
        let visibility = (!self.shared.private_names.contains_key(&self.id)).then(|| quote!(pub));
        self.code
            .exports
            .extend(visibility.is_some().then(|| name.to_owned()));
        let (name, generics, context) = (ident(name), spelling.generics(), spelling.context());
        let tokens = quote!(#visibility fn #name<#generics>(ctx: &mut #context, #(#params),*) #result { #statements });

        self.code
            .items
            .push(print::print(tokens, self.shared.options));
    }

    /// The loop that stands in for a term's calls of itself. An argument that is passed by
    /// reference needs an owner outside the turn.
    fn turns(&mut self, turn: TokenStream) -> TokenStream {
        let spelling = &self.shared.spelling;
        let (mut setup, mut updates) = (TokenStream::new(), TokenStream::new());
        let (mut args, mut carried) = (Vec::new(), Vec::new());
        for (position, &param) in self.term.params.iter().enumerate() {
            let place = PlaceId::from_index(position);
            let (arg, hint) = (self.value(place).tokens, self.hint(place));
            if !param.borrowed {
                let mut fresh = |suffix: &str| {
                    ident(
                        &self
                            .frame
                            .locals
                            .fresh_name(&format!("{suffix}_{hint}"), &spelling.values),
                    )
                };
                let next = fresh("next");
                setup.extend(quote!(let mut #arg = #arg;));
                if spelling.param_is_lent(param) {
                    let owner = fresh("own");
                    setup.extend(quote!(let mut #owner;));
                    updates.extend(match spelling.program.types[param.ty].is_sequence() {
                        false => quote!(if let Some(isle_new) = #next { #owner = isle_new; #arg = &#owner; }),
                        true => quote!(match #next {
                            isle_support::Next::Last(isle_count) => #arg = &#arg[#arg.len() - isle_count..],
                            isle_support::Next::New(isle_new) => { #owner = isle_new; #arg = &#owner[..]; }
                        }),
                    });
                } else {
                    updates.extend(quote!(#arg = #next;));
                }
                carried.push(next);
            }
            args.push(arg);
        }
        quote! {
            #setup
            loop {
                match #turn(ctx, #(#args),*) {
                    core::ops::ControlFlow::Break(result) => return result,
                    core::ops::ControlFlow::Continue((#(#carried,)*)) => { #updates }
                }
            }
        }
    }

    /// The term's result, as the root function returns it.
    pub fn outcome(&self, result: TokenStream) -> TokenStream {
        if self.loop_owner().is_some() && self.frame.role != Role::Action {
            quote!(core::ops::ControlFlow::Break(#result))
        } else {
            result
        }
    }
}

/// Patterns for the outputs of a call.
pub(super) fn outputs_pattern(bound: &[(u32, TokenStream)], count: usize) -> TokenStream {
    if bound.is_empty() {
        quote!(_)
    } else {
        tuple(&super::spelling::spread(bound, count))
    }
}
