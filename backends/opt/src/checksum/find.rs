//! Decides whether a loop is a CRC, and from what length folding it pays.

use super::inputs::Inputs;
use super::meaning::Checksum;
use super::products::BLOCK;
use super::reads::Reads;
use super::run::{self, Outcome};
use super::{solve, tables};
use crate::Support;
use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::job::Job;
use isle_ir::{Block, Format, Function, Opcode, Type, Value};

/// Roughly how many cycles it takes to fold one vector.
const VECTOR_CYCLES: i64 = 4;

/// A loop that is worth folding.
pub(crate) struct ChecksumLoop {
    pub(super) turn: Turn,
    pub(super) induction: Induction,
    pub(super) reads: Reads,
    pub(super) inputs: Inputs,
    /// The CRCs that the loop may be. There are several if only the contents of its table can tell,
    /// as with the direction of an 8-bit CRC. The prefix tries each in turn.
    pub(super) readings: Vec<Checksum>,
    /// The longest vector whose blocks the target can multiply.
    pub(super) vector: Type,
    /// Folding pays from so many turns on.
    pub(super) least_turns: i64,
    /// The old loop must take so many turns after the prefix.
    pub(super) spare_turns: i64,
}

/// Whether the loop loads, xors, and stores only to fixed addresses. This is a quick filter, which
/// nearly all other loops fail at once.
pub(crate) fn may_be_checksum(function: &Function, blocks: &[Block]) -> bool {
    let (start, end) = (
        function[blocks[0]].params.start,
        function[blocks[blocks.len() - 1]].body.end,
    );
    let (mut loads, mut xors) = (false, false);
    for node in function.nodes[start as usize..end as usize]
        .iter()
        .take(Turn::MAX_NODES)
    {
        let is_fixed = || matches!(node.op.format(), Format::Store(_)) && node.operand(1).0 < start;
        if node.op.effects().writes() && !is_fixed() {
            return false;
        }
        loads |= node.op.effects().reads();
        xors |= matches!(node.op, Opcode::Bxor | Opcode::Crc32 | Opcode::Crc32c);
    }
    loads && xors
}

impl ChecksumLoop {
    pub fn of(job: &Job<'_>, turn: Turn, induction: Induction) -> Option<Self> {
        let function = job.body.function();
        let reads = Reads::of(function, &turn, &induction)?;
        let mut inputs = Inputs::of(&turn, &induction, &reads)?;
        let mut outcome = run::run(job, &turn, &reads, &inputs)?;
        if !outcome.is_affine() && inputs.assume_variable(function, &turn, &reads) {
            outcome = run::run(job, &turn, &reads, &inputs)?;
        }
        // A front end may know that the top of the state is zero, and leave out a mask.
        if !outcome.is_affine() && inputs.assume_only(outcome.next.possible_bits()) {
            outcome = run::run(job, &turn, &reads, &inputs)?;
        }
        let (readings, turn_cycles) = (solve(&outcome, &reads, &inputs)?, outcome.cycles);

        let vector = longest_vector(job.support);
        let overhead = readings.iter().map(Checksum::overhead_cycles).max()?;
        let vector_bytes = i64::from(vector.bytes());
        let saving = i64::from(turn_cycles) * vector_bytes - VECTOR_CYCLES * reads.bytes;
        (saving > 0).then_some(())?;
        let paying = (overhead * vector_bytes / saving).max((BLOCK - 1) / reads.bytes + 1);
        let spare_turns = i64::from(readings[0].spare_turns) + i64::from(reads.has_stores);
        let least_turns = paying + spare_turns;
        let is_short = |most: i64| most < least_turns;
        (!induction.most_turns(function, &turn).is_some_and(is_short)).then_some(Self {
            turn,
            induction,
            reads,
            inputs,
            readings,
            vector,
            least_turns,
            spare_turns,
        })
    }

    /// The header's parameters that make up the state, each with the place of its lowest bit there.
    pub(super) fn state_params(&self) -> impl Iterator<Item = (Value, i64)> {
        (self.inputs.state.iter()).map(|&(param, first)| (param, first as i64))
    }
}

fn solve(outcome: &Outcome, reads: &Reads, inputs: &Inputs) -> Option<Vec<Checksum>> {
    outcome.is_affine().then_some(())?;
    if reads.heap.is_some() || inputs.variable.is_some() {
        return Some(tables::solve(&outcome.with_lookups(reads, inputs)?));
    }
    let (state, data) = outcome.next.columns().split_at(inputs.state_bits);
    // A plain xor of words is a CRC too, but the vectoriser does it faster.
    let keeps_state = (0..)
        .zip(state)
        .all(|(bit, column)| column & !(1 << bit) == 0);
    if keeps_state && outcome.cycles as usize <= 2 * reads.data.len() {
        return None;
    }
    let step = solve::Step {
        state: state.to_vec(),
        data: data.to_vec(),
        constant: outcome.next.constant,
    };
    solve::solve(step).map(|checksum| vec![checksum])
}

fn longest_vector(support: &Support) -> Type {
    let is_native =
        |ty: &Type| ty.bits() <= support.vector_bits() && support.has(Opcode::ClmulEven, *ty);
    let longer = [Type::I64X8, Type::I64X4].into_iter().find(is_native);
    longer.unwrap_or(Type::I64X2)
}
