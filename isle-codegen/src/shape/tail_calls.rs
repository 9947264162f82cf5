//! Finds the terms whose calls of themselves can be turns of a loop.

use std::collections::BTreeMap;

use isle_sema::clauses::{Action, Clauses, Place, PlaceId, PlaceInfo};
use isle_sema::{Checked, Origin, Program, Table, TermId};

use super::use_counts;

/// The call that a right side ends with, if it does nothing with the result but return it.
pub(crate) fn tail_call<'c>(
    clauses: &'c Clauses,
    action: &Action,
) -> Option<(TermId, &'c [PlaceId])> {
    let call = match clauses.places[action.result].place {
        Place::Output { of, .. } => of,
        _ => action.result,
    };
    let Place::Call {
        term,
        ref args,
        instance,
    } = clauses.places[call].place
    else {
        return None;
    };
    let is_last = match action.effects.last() {
        None => true,
        Some(&last) if instance > 0 => last == call,
        Some(_) => use_counts(clauses, action)[&action.result] == 1,
    };
    (is_last && !action.inputs.contains(&action.result)).then_some((term, args))
}

/// The list that a place cuts in two, if it does.
pub(crate) fn cut_list(program: &Program, clauses: &Clauses, place: PlaceId) -> Option<PlaceId> {
    match clauses.places[place].place {
        Place::Cuts { of, .. } => Some(of),
        Place::Extract { term, input, .. } => program.terms[term].cut().map(|_| input),
        _ => None,
    }
}

/// A term that loops, or a `match` in it that can start the next turn.
#[derive(Clone)]
pub(crate) struct Looping {
    pub owner: TermId,
    /// For each parameter, the owner's parameter that it always is, if any.
    origins: Vec<Option<usize>>,
}

impl Looping {
    /// The owner's parameter that a place always is; or, for a list, is the end of.
    pub fn origin(&self, program: &Program, clauses: &Clauses, place: PlaceId) -> Option<usize> {
        let list = match clauses.places[place].place {
            Place::Arg(position) => return self.origins[position as usize],
            Place::Field {
                of,
                variant,
                index: 1,
            } => program.list_of(variant).map(|_| of),
            Place::Output { of, index: 1 } => cut_list(program, clauses, of),
            _ => None,
        };
        self.origin(program, clauses, list?)
    }

    /// A turn's borrowed arguments must outlive it, so they must be those of the turn before.
    pub fn starts_next_turn(
        &self,
        program: &Program,
        clauses: &Clauses,
        callee: TermId,
        args: &[PlaceId],
    ) -> bool {
        let mut params = program.terms[self.owner]
            .params
            .iter()
            .zip(args)
            .enumerate();
        callee == self.owner
            && params.all(|(position, (param, &arg))| {
                !param.borrowed || self.origin(program, clauses, arg) == Some(position)
            })
    }
}

pub(crate) fn find_loops(checked: &Checked) -> Table<TermId, Option<Looping>> {
    let mut loops = checked.program.terms.map(|_| None);
    for (owner, term) in checked.program.terms.iter() {
        if matches!(term.origin, Origin::Declared) && !term.flags.multi && !term.rules.is_empty() {
            mark(
                checked,
                owner,
                Looping {
                    owner,
                    origins: (0..term.params.len()).map(Some).collect(),
                },
                &mut loops,
            );
        }
    }
    loops
}

fn mark(
    checked: &Checked,
    term: TermId,
    looping: Looping,
    loops: &mut Table<TermId, Option<Looping>>,
) {
    let (program, clauses) = (&checked.program, &checked.matchers[term].clauses);
    let is_match = |term: TermId| matches!(program.terms[term].origin, Origin::Match { .. });
    let may_loop = |info: &PlaceInfo| matches!(info.place, Place::Call { term, .. } if term == looping.owner || is_match(term));
    if !clauses.places.values().any(may_loop) {
        return;
    }
    // Each clause of a rule calls its `match`, perhaps on other places.
    let mut matches: BTreeMap<TermId, Vec<Option<usize>>> = BTreeMap::new();
    let mut turns = false;
    for (callee, args) in clauses
        .clauses
        .iter()
        .filter_map(|clause| tail_call(clauses, &clause.action))
    {
        turns |= looping.starts_next_turn(program, clauses, callee, args);
        if is_match(callee) {
            let origins = args
                .iter()
                .map(|&arg| looping.origin(program, clauses, arg));
            let agreed = matches
                .entry(callee)
                .or_insert_with(|| origins.clone().collect());
            agreed
                .iter_mut()
                .zip(origins)
                .for_each(|(agreed, origin)| *agreed = agreed.filter(|_| *agreed == origin));
        }
    }
    for (callee, origins) in matches {
        mark(
            checked,
            callee,
            Looping {
                owner: looping.owner,
                origins,
            },
            loops,
        );
        turns |= loops[callee].is_some();
    }
    loops[term] = turns.then_some(looping);
}
