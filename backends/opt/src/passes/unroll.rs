//! Unrolls loops that the recogniser has shrunk so far that the counter and the branch now take much
//! of the time. Other loops are as their author wanted them, and would only grow.
//!
//! The loop gets a [prefix](crate::prefix) that takes several turns for each test.

use crate::Support;
use crate::analysis::cost::work;
use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::job::Job;
use crate::prefix::Prefixes;
use isle_ir::{Block, Opcode, Value};
use rustc_hash::FxHashSet;

const TURNS: i64 = 4;
const MAX_NODES: usize = 16;

/// Unrolling saves the counting and the branch, which must be at least one part in so many of a
/// turn's work.
const MAX_WORK_PER_SAVING: u32 = 16;

pub fn run(job: &mut Job<'_>) {
    if job.body.shrunk_blocks().is_empty() {
        return;
    }
    let (function, flow) = (job.body.function(), job.body.flow());
    let shrunk = job.body.shrunk_blocks().iter();
    let headers: FxHashSet<Block> = shrunk.filter_map(|&block| flow.header(block)).collect();
    let order = flow.order();
    let streams: Vec<(Turn, Induction)> = (0..order.len())
        .filter(|&start| headers.contains(&order[start]))
        .filter_map(|start| {
            let (blocks, entry) = flow.innermost_loop(&order[start..])?;
            let turn = Turn::of(function, flow, blocks, entry)?;
            Induction::of(&turn).map(|induction| (turn, induction))
        })
        .filter(|(turn, induction)| is_worth_unrolling(turn, induction, job.support))
        .collect();
    if streams.is_empty() {
        return;
    }
    let mut prefixes = Prefixes::new(function, job.editor);
    for (turn, induction) in &streams {
        let mut prefix = prefixes.begin(turn, induction, TURNS);
        prefix.repeat(TURNS, &[], |code, _| {
            for ahead in 0..TURNS {
                for access in &induction.accesses {
                    code.at(access.inst, ahead);
                }
            }
            Vec::new()
        });
        prefix.resume();
    }
    prefixes.finish();
    job.commit();
    job.simplify();
}

fn is_worth_unrolling(turn: &Turn, induction: &Induction, support: &Support) -> bool {
    let counters = turn.next.len() as u32;
    let own =
        || (turn.values().skip(turn.next.len())).filter(|&value| !turn.is_from_outside(value));
    let work_of = |op| (support.cost)(op).work;
    let saving = counters * work_of(Opcode::Iadd) + work_of(Opcode::Icmp);
    // A loop that carries more than counters waits for its own results, whatever we do.
    (0..counters).all(|param| induction.step(Value(param)).is_some())
        && own().count() <= MAX_NODES
        && work(&turn.code, support, own()) <= saving * MAX_WORK_PER_SAVING
}
