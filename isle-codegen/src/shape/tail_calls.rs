//! Finds the terms whose calls of themselves can be turns of a loop.

use isle_sema::clauses::{Action, Clauses, Place, PlaceId};
use isle_sema::{Checked, Origin, Table, TermId};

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

/// For a term that loops, and for each `match` in it that can start the next turn: that term.
pub(crate) fn loop_owners(checked: &Checked) -> Table<TermId, Option<TermId>> {
    let mut owners = checked.program.terms.map(|_| None);
    for (id, term) in checked.program.terms.iter() {
        if matches!(term.origin, Origin::Declared) && !term.flags.multi {
            mark(checked, id, id, &mut owners);
        }
    }
    owners
}

fn mark(
    checked: &Checked,
    term: TermId,
    owner: TermId,
    owners: &mut Table<TermId, Option<TermId>>,
) {
    let clauses = &checked.matchers[term].clauses;
    let is_match =
        |term: TermId| matches!(checked.program.terms[term].origin, Origin::Match { .. });
    let may_loop = |info: &isle_sema::clauses::PlaceInfo| matches!(info.place, Place::Call { term, .. } if term == owner || is_match(term));
    if !clauses.places.values().any(may_loop) {
        return;
    }
    for (callee, args) in clauses
        .clauses
        .iter()
        .filter_map(|clause| tail_call(clauses, &clause.action))
    {
        if is_match(callee) && owners[callee].is_none() {
            mark(checked, callee, owner, owners);
        }
        if starts_next_turn(checked, term, owner, callee, args)
            || is_match(callee) && owners[callee].is_some()
        {
            owners[term] = Some(owner);
        }
    }
}

/// A turn's borrowed arguments must outlive it, so they must be those of the turn before.
pub(crate) fn starts_next_turn(
    checked: &Checked,
    caller: TermId,
    owner: TermId,
    callee: TermId,
    args: &[PlaceId],
) -> bool {
    let places = &checked.matchers[caller].clauses.places;
    let params = checked.program.terms[owner]
        .params
        .iter()
        .zip(args)
        .enumerate();
    callee == owner
        && params
            .filter(|(_, (param, _))| param.borrowed)
            .all(|(position, (_, &arg))| {
                caller == owner && places[arg].place == Place::Arg(position as u32)
            })
}
