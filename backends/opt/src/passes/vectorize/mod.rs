//! The loop vectoriser. It gives a counted loop a [prefix](crate::prefix) of vector loops:
//!
//! ```text
//! if enough turns are left, no access can fault, and no store is too near another access {
//!     while 32 turns are left { four long vectors of each array }
//!     while 4 turns are left { one short vector of each }
//! }
//! the loop as it was
//! ```
//!
//! A pass through a vector loop is a *trip*. It makes all its loads before any of its stores. Where
//! accesses can be masked, the second loop takes one long vector, and a masked trip takes the rest.
//!
//! | Module | Decides |
//! |---|---|
//! | `plan`, `planning` | What a trip must compute, and whether the loop has a shape that allows it |
//! | `reductions`, `reroll`, `idioms` | Parts of that: sums, unrolled loops, and saturating arithmetic |
//! | `overlap` | When stores may be delayed |
//! | `ranges`, `widths` | How narrow the lanes of each value can be |
//! | `trip`, `lanes`, `delays`, `words` | The code of a trip |
//! | `masks` | Whether a trip can take fewer turns than it has room for, and its accesses if so |
//! | `cost` | The length of the vectors, how many a trip takes, and whether that pays |

mod cost;
mod delays;
mod idioms;
mod lanes;
mod masks;
mod overlap;
mod plan;
mod planning;
mod ranges;
mod reductions;
mod reroll;
mod trip;
mod widths;
mod words;

use crate::analysis::turn::Turn;
use crate::job::Job;
use crate::prefix::{Prefix, Prefixes, Stream};
use cost::{Judge, Rest, Schedule};
use isle_ir::{Function, Value};
use plan::{Plan, Shape};

const LONG_TAIL: i64 = 16;

const IS_WRITABLE: &str = "the cost model has written such a trip";

pub fn run(job: &mut Job<'_>) {
    let (function, flow) = (job.body.function(), job.body.flow());
    let mut judge = Judge {
        support: job.support,
        options: job.options,
        trial: job.trial,
    };
    let plans = Turn::all(function, flow).filter_map(|turn| Plan::new(function, turn, job.support));
    let loops: Vec<_> = plans
        .filter_map(|mut plan| {
            judge
                .best_schedule(&mut plan)
                .map(|schedule| (plan, schedule))
        })
        .collect();
    if loops.is_empty() {
        return;
    }
    let mut prefixes = Prefixes::new(function, job.editor);
    for (plan, schedule) in &loops {
        let prefix = prefixes.begin(&plan.turn, &plan.induction, schedule.least_turns);
        write_prefix(prefix, function, plan, schedule);
    }
    prefixes.finish();
    // Unrolling would only slow a loop that is left so few turns.
    let short = loops
        .iter()
        .filter(|(_, schedule)| schedule.least_turns < LONG_TAIL);
    let headers = short.map(|(plan, _)| plan.turn.header).collect();
    job.body.forget_shrunk_loops(&headers);
    job.commit();
    job.simplify();
}

fn write_prefix(mut prefix: Prefix<'_>, function: &Function, plan: &Plan, schedule: &Schedule) {
    let streams = Stream::all(&plan.induction);
    prefix.require_no_faults(&streams);
    let longest = plan.turns(schedule.main);
    overlap::require_apart(&mut prefix, function, &streams, longest);
    for access in &plan.induction.accesses {
        if plan.is_uniform(access.inst) {
            prefix.code.hoist(access.inst);
        }
    }
    // The prefix has required so many turns already.
    let sure = schedule.least_turns;
    match schedule.rest {
        Rest::Scalar => write_stage(&mut prefix, plan, schedule.main, sure),
        Rest::Shorter(shape) => {
            write_stage(&mut prefix, plan, schedule.main, sure);
            write_stage(&mut prefix, plan, shape, 0);
        }
        Rest::Masked(single) => write_masked_stages(&mut prefix, plan, schedule.main, single, sure),
    }
    prefix.resume();
}

/// Runs what `write` writes if enough turns are left for a trip. At least `sure` turns are.
fn if_room(
    prefix: &mut Prefix<'_>,
    [turns, sure]: [i64; 2],
    carried: &[Value],
    write: impl FnOnce(&mut Prefix<'_>) -> Vec<Value>,
) -> Vec<Value> {
    match turns <= sure {
        true => write(prefix),
        false => prefix.if_left(turns, carried, |prefix| write(prefix)),
    }
}

/// A loop with totals of its own.
fn write_stage(prefix: &mut Prefix<'_>, plan: &Plan, shape: Shape, sure: i64) {
    if_room(prefix, [plan.turns(shape), sure], &[], |prefix| {
        let carried = trip::start(&mut prefix.code, plan, shape);
        let carried = write_loop(prefix, plan, shape, &carried);
        trip::finish(&mut prefix.code, plan, &carried);
        Vec::new()
    });
}

/// Takes all the turns. The shapes have vectors of one length, and so share their totals.
fn write_masked_stages(
    prefix: &mut Prefix<'_>,
    plan: &Plan,
    main: Shape,
    single: Shape,
    sure: i64,
) {
    let first = trip::start(&mut prefix.code, plan, single);
    // The shortest arrays go past both loops with one branch.
    let carried = if_room(prefix, [plan.turns(single), sure], &first, |prefix| {
        if main == single {
            return write_loop(prefix, plan, single, &first);
        }
        [main, single]
            .into_iter()
            .fold(first.clone(), |carried, shape| {
                prefix.if_left(plan.turns(shape), &carried, |prefix| {
                    write_loop(prefix, plan, shape, &carried)
                })
            })
    });
    let carried = prefix.if_left(1, &carried, |prefix| {
        let active = masks::active_lanes(&mut prefix.code, plan, prefix.left);
        trip::write(&mut prefix.code, plan, single, &carried, Some(active)).expect(IS_WRITABLE)
    });
    prefix.skip_turns_left();
    trip::finish(&mut prefix.code, plan, &carried);
}

fn write_loop(prefix: &mut Prefix<'_>, plan: &Plan, shape: Shape, carried: &[Value]) -> Vec<Value> {
    prefix.repeat(plan.turns(shape), carried, |code, carried| {
        trip::write(code, plan, shape, carried, None).expect(IS_WRITABLE)
    })
}
