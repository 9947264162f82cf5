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
//! A pass through a vector loop is a *trip*. It makes all its loads before any of its stores.
//!
//! | Module | Decides |
//! |---|---|
//! | `plan`, `planning` | What a trip must compute, and whether the loop has a shape that allows it |
//! | `reductions`, `reroll`, `idioms` | Parts of that: sums, unrolled loops, and saturating arithmetic |
//! | `overlap` | When stores may be delayed |
//! | `ranges`, `widths` | How narrow the lanes of each value can be |
//! | `trip`, `lanes`, `delays`, `words` | The code of a trip |
//! | `cost` | The length of the vectors, how many a trip takes, and whether that pays |

mod cost;
mod delays;
mod idioms;
mod lanes;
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
use cost::{Judge, Schedule};
use isle_ir::Function;
use plan::{Plan, Shape};

const LONG_TAIL: i64 = 16;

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
    for shape in [schedule.main].into_iter().chain(schedule.rest) {
        let turns = plan.turns(shape);
        match turns <= schedule.least_turns && shape == schedule.main {
            true => write_loop(&mut prefix, plan, shape),
            false => prefix.if_left(turns, |prefix| write_loop(prefix, plan, shape)),
        }
    }
    prefix.resume();
}

fn write_loop(prefix: &mut Prefix<'_>, plan: &Plan, shape: Shape) {
    let carried = trip::start(&mut prefix.code, plan, shape);
    let carried = prefix.repeat(plan.turns(shape), &carried, |code, carried| {
        trip::write(code, plan, shape, carried).expect("the cost model has written such a trip")
    });
    trip::finish(&mut prefix.code, plan, &carried);
}
