//! Statements for a right side.
//!
//! Calls that run in order are written in order. Any other is written just before the first call
//! that needs its value, or not at all.

use isle_sema::clauses::{Action, Place, PlaceId, Yield};
use isle_sema::{Origin, Param, TermId};
use proc_macro2::TokenStream;
use quote::quote;
use rustc_hash::FxHashMap;

use super::locals::{Hold, Local, Value};
use super::term::{Emitter, Helper, Role};
use crate::shape::{self, Source};

/// Variants are written inside the calls that use them, up to this depth.
const MAX_NESTED_VARIANTS: u32 = 3;

/// The calls of one right side, in the order that they run.
struct Schedule<'a> {
    action: &'a Action,
    calls: Vec<PlaceId>,
    uses: FxHashMap<PlaceId, u32>,
    /// How deep the variants written in place go.
    nesting: FxHashMap<PlaceId, u32>,
    /// The first call inside the innermost loop, or 0. Earlier values must not be moved there.
    loop_start: usize,
    tail: bool,
}

/// How a right side ends.
enum Ending<'a> {
    Value,
    /// It returns what its last call returns.
    Forward(PlaceId),
    /// As `Forward`, and that call is a `match` which may start the next turn.
    ForwardTurn(PlaceId),
    NextTurn(PlaceId, TermId, &'a [PlaceId]),
}

impl<'a> Emitter<'a> {
    pub fn fire(&mut self, clause: usize, tail: bool) -> TokenStream {
        self.frame.clause = Some(clause);
        let statements = self.unless_seen(clause, |this| {
            let mut statements = this.announce(clause);
            let action = &this.clauses.clauses[clause].action;
            let shared = this.actions[clause]
                .shared
                .filter(|_| matches!(this.ending(action), Ending::Value | Ending::Forward(_)));
            statements.extend(match shared {
                Some((first, print)) => {
                    let function = this.action_function(first, print);
                    let args: Vec<_> = action
                        .inputs
                        .iter()
                        .map(|&input| this.hand_over(input))
                        .collect();
                    this.finish(this.outcome(quote!(#function(ctx, #(#args),*))), tail)
                }
                None => this.action(action, tail),
            });
            statements
        });
        self.frame.clause = None;
        statements
    }

    fn hand_over(&mut self, input: PlaceId) -> TokenStream {
        if self.shared.spelling.is_lent(self.clauses.places[input].ty) {
            self.lend(input)
        } else {
            self.give(input)
        }
    }

    fn action_function(
        &mut self,
        clause: usize,
        print: crate::fingerprint::Fingerprint,
    ) -> TokenStream {
        if let Some(function) = self.action_functions.get(&clause) {
            return function.clone();
        }
        let action = &self.clauses.clauses[clause].action;
        let outer = self.enter(Role::Action, &[]);
        self.frame.clause = Some(clause);
        for &input in &action.inputs {
            self.declare_param(Local::Value(input));
        }
        let (params, body) = (self.param_declarations(), self.action(action, true));
        self.leave(outer);
        let function = self.add_helper(
            "result",
            print,
            Helper {
                params: &params,
                result: self.shared.spelling.result(self.term),
                body,
                cold: self.term.flags.multi,
            },
        );
        self.action_functions.insert(clause, function.clone());
        function
    }

    /// Hands the root function's outcome, or one result of a `multi` term, to the caller.
    fn finish(&self, outcome: TokenStream, tail: bool) -> TokenStream {
        let outcome = match self.frame.role {
            Role::Action => outcome,
            _ if self.term.flags.multi => {
                return self
                    .stop_if(quote!(isle_support::give(returns, #outcome, MAX_ISLE_RETURNS)));
            }
            Role::Part => quote!(Some(#outcome)),
            Role::Root => outcome,
        };
        if tail {
            outcome
        } else {
            quote!(return #outcome;)
        }
    }

    fn ending(&self, action: &'a Action) -> Ending<'a> {
        let Some((callee, args)) = shape::tail_call(self.clauses, action) else {
            return Ending::Value;
        };
        let call = match self.clauses.places[action.result].place {
            Place::Output { of, .. } => of,
            _ => action.result,
        };
        let called = &self.shared.spelling.program.terms[callee];
        match &self.shared.loops[self.id] {
            Some(looping)
                if looping.starts_next_turn(
                    self.shared.spelling.program,
                    self.clauses,
                    callee,
                    args,
                ) =>
            {
                Ending::NextTurn(call, looping.owner, args)
            }
            Some(_)
                if matches!(called.origin, Origin::Match { .. })
                    && self.shared.loops[callee].is_some() =>
            {
                Ending::ForwardTurn(call)
            }
            _ if called.flags.partial && self.term.flags.partial => Ending::Forward(call),
            _ => Ending::Value,
        }
    }

    fn action(&mut self, action: &'a Action, tail: bool) -> TokenStream {
        let calls = self.clauses.schedule(action);
        let uses = shape::use_counts(self.clauses, action);
        // Another rule's test may have made one of these calls, but this rule does not rely on it.
        let mut own: Vec<PlaceId> = uses
            .keys()
            .copied()
            .filter(|place| !action.inputs.contains(place))
            .collect();
        own.retain(|&place| {
            matches!(
                self.clauses.places[place].place,
                Place::Call { .. } | Place::Output { .. }
            )
        });
        let mut statements = TokenStream::new();
        let detached = self.detach_fields(action, &mut statements);
        let hidden: Vec<_> = own
            .iter()
            .map(|&place| {
                (
                    self.frame.locals.hide(Local::Value(place)),
                    self.frame.locals.binders.remove(&place),
                )
            })
            .collect();
        statements.extend(self.run(
            &mut Schedule {
                action,
                calls,
                uses,
                nesting: FxHashMap::default(),
                loop_start: 0,
                tail,
            },
            0,
        ));
        for (&place, (value, binder)) in own.iter().zip(hidden) {
            self.frame.locals.restore(Local::Value(place), value);
            self.frame
                .locals
                .binders
                .extend(binder.map(|binder| (place, binder)));
        }
        for (place, value) in detached {
            self.frame.locals.restore(Local::Value(place), value);
        }
        statements
    }

    /// The calls from `start` on, and the ending.
    fn run(&mut self, schedule: &mut Schedule<'a>, start: usize) -> TokenStream {
        let ending = self.ending(schedule.action);
        let mut statements = TokenStream::new();
        for position in start..schedule.calls.len() {
            let place = schedule.calls[position];
            let info = &self.clauses.places[place];
            self.prepare_inputs(schedule, info.place.inputs(), &mut statements);
            let outcome = match ending {
                Ending::Forward(call) if call == place => {
                    let call = self.call(place, None);
                    self.outcome(call)
                }
                Ending::ForwardTurn(call) if call == place => self.call(place, None),
                Ending::NextTurn(call, owner, args) if call == place => {
                    let params = &self.shared.spelling.program.terms[owner].params;
                    let positions =
                        (0..params.len()).filter(|&position| !params[position].borrowed);
                    let carried =
                        positions.map(|position| self.carry(params[position], args, position));
                    quote!(core::ops::ControlFlow::Continue((#(#carried,)*)))
                }
                _ if info.yields == Yield::Many => {
                    schedule.loop_start = position + 1;
                    statements.extend(
                        self.yields(place, Source::Call, |this| this.run(schedule, position + 1)),
                    );
                    return statements;
                }
                _ => {
                    statements.extend(self.bind_call(schedule, position));
                    continue;
                }
            };
            statements.extend(self.finish(outcome, schedule.tail));
            return statements;
        }
        let result = schedule.action.result;
        self.prepare_inputs(schedule, [result].into_iter(), &mut statements);
        let value = self.give(result);
        let value = if self.term.flags.partial {
            quote!(Some(#value))
        } else {
            value
        };
        statements.extend(self.finish(self.outcome(value), schedule.tail));
        statements
    }

    /// The argument at this position for the next turn.
    fn carry(&mut self, param: Param, args: &[PlaceId], position: usize) -> TokenStream {
        let (spelling, arg) = (&self.shared.spelling, args[position]);
        if !spelling.param_is_lent(param) {
            return self.give(arg);
        }
        let looping = self.shared.loops[self.id].as_ref();
        let is_sequence = spelling.program.types[param.ty].is_sequence();
        if looping.and_then(|looping| looping.origin(spelling.program, self.clauses, arg))
            == Some(position)
        {
            if is_sequence {
                let end = self.lend(arg);
                return quote!(isle_support::Next::Last((#end).len()));
            }
            return quote!(None);
        }
        // The turn ends here, so a value that it owns can be moved, unless another argument needs it.
        let is_needed =
            |(other, &place): (usize, &PlaceId)| other != position && self.is_made_from(place, arg);
        let is_last_use = !args.iter().enumerate().any(is_needed);
        let value = match self.value(arg) {
            owned if owned.hold == Hold::Owned && is_last_use => owned.tokens,
            _ => self.give(arg),
        };
        if is_sequence {
            quote!(isle_support::Next::New(#value))
        } else {
            quote!(Some(#value))
        }
    }

    /// Whether the expression for a place may still read `source`: it is that, a part of it, or a
    /// variant that is built in place from it.
    fn is_made_from(&self, place: PlaceId, source: PlaceId) -> bool {
        let is_own = self
            .frame
            .locals
            .get(Local::Value(place))
            .is_some_and(|value| value.hold == Hold::Owned);
        let mut inputs = self.clauses.places[place].place.inputs();
        place == source || !is_own && inputs.any(|input| self.is_made_from(input, source))
    }

    fn bind_call(&mut self, schedule: &mut Schedule<'a>, position: usize) -> TokenStream {
        let place = schedule.calls[position];
        let (program, info) = (self.shared.spelling.program, &self.clauses.places[place]);
        let call = self.call(place, None);
        if info.yields == Yield::Optional {
            let is_value = |other: &PlaceId| {
                self.clauses.places[*other].place
                    == Place::Output {
                        of: place,
                        index: 0,
                    }
            };
            let value = schedule.uses.keys().find(|other| is_value(other)).copied();
            let pattern = value.map_or(quote!(_), |value| {
                self.declare(Local::Value(value), Hold::Owned).tokens
            });
            if self.frame.role == Role::Action
                || self.frame.role == Role::Root && self.loop_owner().is_none()
            {
                return quote!(let #pattern = #call?;);
            }
            let fail = self.finish(self.outcome(quote!(None)), false);
            return quote!(let Some(#pattern) = #call else { #fail };);
        }
        let is_plain_variant = matches!(info.place, Place::Call { term, instance: 0, .. } if program.terms[term].variant().is_some())
            && program.types[info.ty].region.is_none();
        let nesting = 1 + info
            .place
            .inputs()
            .filter_map(|input| schedule.nesting.get(&input))
            .max()
            .unwrap_or(&0);
        let loops_later = || {
            self.term.flags.multi
                && schedule.calls[position..]
                    .iter()
                    .any(|&later| self.clauses.places[later].yields == Yield::Many)
        };
        let is_result = place == schedule.action.result && position + 1 == schedule.calls.len();
        match schedule.uses[&place] {
            0 => quote!(let _ = #call;),
            1 if is_result
                || is_plain_variant
                    && nesting <= MAX_NESTED_VARIANTS
                    && schedule.action.consumed.is_empty()
                    && !loops_later() =>
            {
                schedule.nesting.insert(place, nesting);
                self.frame.locals.alias(
                    Local::Value(place),
                    Value {
                        tokens: call,
                        hold: Hold::Temporary,
                    },
                );
                TokenStream::new()
            }
            _ => {
                let name = self.declare(Local::Value(place), Hold::Owned).tokens;
                quote!(let #name = #call;)
            }
        }
    }

    /// Lets values that are used just once be moved, and takes `once` fields out of their wholes.
    fn prepare_inputs(
        &mut self,
        schedule: &Schedule<'a>,
        inputs: impl Iterator<Item = PlaceId>,
        statements: &mut TokenStream,
    ) {
        for input in inputs {
            let info = &self.clauses.places[input];
            if schedule.action.consumed.contains(&input)
                && matches!(info.place, Place::Field { .. })
            {
                if self
                    .frame
                    .locals
                    .get(Local::Value(input))
                    .is_none_or(|value| value.hold != Hold::Owned)
                {
                    statements.extend(self.take_apart(schedule.action, self.whole_of(input)));
                }
                continue;
            }
            let call = if let Place::Output { of, .. } = info.place {
                of
            } else {
                input
            };
            let is_local = || match schedule.loop_start {
                0 => !schedule.action.inputs.contains(&input),
                start => schedule.calls[start - 1..].contains(&call),
            };
            let ty = &self.shared.spelling.program.types[info.ty];
            if (ty.is_data() || ty.is_sequence()) && schedule.uses[&input] == 1 && is_local() {
                self.frame.locals.allow_move(Local::Value(input));
            }
        }
    }

    /// The value that a place is borrowed from, or else the place itself.
    fn whole_of(&self, place: PlaceId) -> PlaceId {
        match self.clauses.places[place].place {
            Place::Field { of, .. } => self.whole_of(of),
            Place::Output { of, .. } => {
                shape::cut_list(self.shared.spelling.program, self.clauses, of)
                    .map_or(place, |list| self.whole_of(list))
            }
            _ => place,
        }
    }

    /// Copies out the plain fields of the values that will be moved. Hides the `once` fields that
    /// will be, so that they can be bound again as owners.
    fn detach_fields(
        &mut self,
        action: &Action,
        statements: &mut TokenStream,
    ) -> Vec<(PlaceId, super::locals::Hidden)> {
        let mut detached = Vec::new();
        for &input in action.inputs.iter().filter(|_| !action.consumed.is_empty()) {
            let (whole, ty) = (self.whole_of(input), self.clauses.places[input].ty);
            if whole == input
                || !action
                    .consumed
                    .iter()
                    .any(|&moved| self.whole_of(moved) == whole)
            {
                continue;
            }
            let local = Local::Value(input);
            if self.shared.spelling.program.types[ty].once {
                let lent = self.value(input);
                detached.push((input, self.frame.locals.hide(local)));
                self.frame.locals.alias(local, lent);
            } else {
                let copy = self.duplicate(input);
                detached.push((input, self.frame.locals.hide(local)));
                let name = self.declare(local, Hold::Owned).tokens;
                statements.extend(quote!(let #name = #copy;));
            }
        }
        detached
    }

    /// Moves out of `whole` all the fields that the right side consumes.
    fn take_apart(&mut self, action: &Action, whole: PlaceId) -> TokenStream {
        let (value, pattern) = (self.value(whole).tokens, self.moving_pattern(action, whole));
        quote!(let #pattern = #value else { isle_support::unreachable() };)
    }

    fn moving_pattern(&mut self, action: &Action, place: PlaceId) -> TokenStream {
        if action.consumed.contains(&place) || action.pieces.contains(&place) {
            return self.declare(Local::Value(place), Hold::Owned).tokens;
        }
        let mut fields = Vec::new();
        for mut inner in action.consumed.iter().chain(&action.pieces).copied() {
            while let Place::Field { of, variant, index } = self.clauses.places[inner].place {
                if of == place {
                    fields.push((index, inner, variant));
                }
                inner = of;
            }
        }
        fields.sort_unstable();
        fields.dedup();
        let patterns: Vec<_> = fields
            .iter()
            .map(|&(index, field, _)| (index, self.moving_pattern(action, field)))
            .collect();
        self.shared.spelling.variant_pattern(fields[0].2, &patterns)
    }
}
