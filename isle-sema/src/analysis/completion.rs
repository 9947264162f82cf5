//! The last step of a search: making sure that some real input fits all that was supposed.
//!
//! Three `bool`s cannot all differ, and a function of a `bool` cannot give three results. But a
//! value with more possibilities than there are pairs to keep apart is free to differ from all its
//! partners, since each pair rules out at most one possibility. Only scarcer values are split.

use super::witness;
use super::world::{Answer, Call, Question, Shape, Value, World};

/// A value whose smallest form is larger than this is shown as `_`.
const LARGEST_SHOWN: u32 = 64;

pub enum Completion {
    Complete,
    Contradictory,
    Needs(Question),
}

pub fn equates_unequals(world: &World) -> bool {
    world
        .unequal()
        .any(|[a, b]| world.budget.spend(1) && matches!(world.equal_in_shape(a, b), Answer::Yes))
}

/// With `spell_out`, an input that owes nothing to the host also gets values that can be written.
pub fn complete(world: &mut World, spell_out: bool) -> Completion {
    if !reconcile_calls(world) || equates_unequals(world) {
        return Completion::Contradictory;
    }
    let to_keep_apart = undecided_pairs(world);
    let is_scarce = |&value: &Value| {
        world
            .possibilities(value)
            .is_some_and(|count| count <= to_keep_apart.len())
    };
    let mut question = to_keep_apart
        .iter()
        .copied()
        .filter(is_scarce)
        .find_map(|value| smallest_case(world, value, u32::MAX));
    if question.is_none() && spell_out && witness::host_facts(world).is_empty() {
        question = next_to_spell_out(world);
    }
    question.map_or(Completion::Complete, Completion::Needs)
}

/// Each pair of calls of one function, with whether their inputs are equal.
fn pairs_of_calls<'w>(world: &'w World) -> impl Iterator<Item = (&'w Call, &'w Call, Answer)> {
    let mut rest = world.calls();
    std::iter::from_fn(move || {
        let call = rest.next()?;
        let others = rest.clone().take_while(|_| world.budget.spend(1));
        Some(
            others
                .filter(|other| other.callee == call.callee)
                .map(move |other| {
                    let mut pairs = call.inputs.iter().zip(&other.inputs);
                    let answer = pairs.try_fold(Answer::Yes, |answer, (&a, &b)| {
                        match (world.equal_in_shape(a, b), answer) {
                            (Answer::No, _) => None,
                            (first, Answer::Yes) | (_, first) => Some(first),
                        }
                    });
                    (call, other, answer.unwrap_or(Answer::No))
                }),
        )
    })
    .flatten()
}

/// Gives equal results to the calls whose inputs have turned out equal, if they can have them.
fn reconcile_calls(world: &mut World) -> bool {
    loop {
        let results = |call: &Call| call.outputs.iter().chain([call.succeeds]);
        let unmerged: Vec<(Value, Value)> = pairs_of_calls(world)
            .filter(|(.., inputs_equal)| matches!(inputs_equal, Answer::Yes))
            .flat_map(|(a, b, _)| results(a).zip(results(b)))
            .filter(|&(a, b)| !matches!(world.equal_in_shape(a, b), Answer::Yes))
            .collect();
        if unmerged.is_empty() {
            return true;
        }
        if !unmerged.into_iter().all(|(a, b)| world.unify(a, b)) {
            return false;
        }
    }
}

/// For each pair that should differ and may not, an unknown value that can make it differ.
fn undecided_pairs(world: &World) -> Vec<Value> {
    let unequal = world.unequal().map(|[a, b]| world.equal_in_shape(a, b));
    let inputs = pairs_of_calls(world).map(|(.., answer)| answer);
    unequal
        .chain(inputs)
        .filter_map(|answer| match answer {
            Answer::Depends(question) => Some(question.subject()),
            Answer::Yes | Answer::No => None,
        })
        .collect()
}

fn smallest_case(world: &World, value: Value, largest: u32) -> Option<Question> {
    let Shape::Unknown {
        ty,
        excluded,
        bounds,
    } = world.shape(value)
    else {
        return None;
    };
    world.budget.spend(excluded.len());
    let (case, size) = match bounds {
        Some(bounds) => (
            bounds
                .cases()
                .find(|case| excluded.binary_search(case).is_err())?,
            1,
        ),
        None => world.domains.smallest_case(ty, excluded)?,
    };
    (size <= largest).then(|| Question::Is(world.root(value), case))
}

/// Values that do not matter are filled in only if that gives a call that can be run as it stands.
fn next_to_spell_out(world: &World) -> Option<Question> {
    let mut unknowns = Vec::new();
    world
        .args
        .iter()
        .for_each(|arg| collect_unknowns(world, arg, &mut unknowns));
    let choice = |&value: &Value| smallest_case(world, value, LARGEST_SHOWN);
    let matters = |&&value: &&Value| !world.shape(value).is_free();
    unknowns
        .iter()
        .filter(matters)
        .find_map(choice)
        .or_else(|| {
            let choices: Vec<Question> = unknowns.iter().map(choice).collect::<Option<_>>()?;
            choices.first().copied()
        })
}

fn collect_unknowns(world: &World, value: Value, found: &mut Vec<Value>) {
    match world.shape(value) {
        _ if !world.budget.spend(1) => {}
        Shape::Unknown { .. } => found.push(value),
        Shape::Known { fields, .. } => fields
            .iter()
            .for_each(|field| collect_unknowns(world, field, found)),
    }
}
