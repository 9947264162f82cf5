//! Decides whether a loop has a shape that can be vectorised, and makes its plan.

use super::plan::{Delay, Plan, Source};
use super::ranges::Ranges;
use super::reductions::Reduction;
use super::widths::Widths;
use super::{cost, idioms, overlap, reroll};
use crate::Support;
use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::bitforms::{self, Form};
use crate::prefix::{Stream, can_rule_out_faults};
use isle_ir::{Format, Function, Opcode, Type, Value};

/// Writing a trip recurses so deep.
const MAX_DEPTH: u32 = 200;

/// The offsets of a trip's accesses must fit 32 bits.
const MAX_OFFSET: u32 = 1 << 30;

/// No more than a trip has narrow lanes, so that one trip replaces all that the parameters held.
const MAX_DELAYS: usize = 4;

const LARGE_FUNCTION: usize = 2000;

impl Plan {
    pub fn new(function: &Function, mut turn: Turn, support: &Support) -> Option<Self> {
        let induction = Induction::of(&turn)?;
        let copies = elements_per_turn(&turn, &induction)?;
        let (mut reductions, mut delays) = (Vec::new(), Vec::new());
        for param in turn
            .values()
            .take(turn.next.len())
            .filter(|&param| induction.step(param).is_none())
        {
            let source = turn.next[param.index()];
            match Reduction::of(&mut turn, &induction, param.index()) {
                Some(reduction) => reductions.push(reduction),
                // If the source depends on the parameter after all, sorting fails.
                None => delays.push(Delay { param, source }),
            }
        }
        let stores = induction.accesses.iter().filter(|access| access.is_store);
        let stores: Vec<Value> = stores.map(|access| access.inst).collect();
        if reductions.is_empty()
            && (stores.is_empty() || is_short_copy(function, &turn, &stores, copies))
        {
            return None;
        }
        let streams = Stream::all(&induction);
        let needed_loads = can_rule_out_faults(function, &turn, &streams)?;
        let (safe_turns, overlaps) = overlap::survey(function, &turn, &streams)?;
        let likely_turns = induction.most_turns(function, &turn).unwrap_or(i64::MAX);
        let mut steps = streams.iter().map(|stream| stream.address.step);
        let mut plan = Self {
            copies,
            stores,
            reductions,
            delays,
            needed_loads,
            is_forward: steps.find(|&step| step != 0).is_none_or(|step| step > 0),
            order: Vec::new(),
            forms: Vec::new(),
            scalar_work: 0,
            has_byte_distances: support.has(Opcode::X86Psadbw, Type::I64X2),
            ranges: Ranges::default(),
            widths: Widths::default(),
            likely_turns,
            longest_trip: safe_turns.min(likely_turns),
            checks: overlaps + 2 * induction.extensions.len(),
            uniform: uniform_values(&turn, &induction),
            turn,
            induction,
        };
        (plan.needed_loads).retain(|load| !plan.uniform[load.index()]);
        (plan.delays.len() <= if plan.is_forward { MAX_DELAYS } else { 0 }).then_some(())?;
        idioms::find_absolute_values(&mut plan);
        if copies > 1 {
            reroll::keep_first_copy(&mut plan)?;
        }
        plan.sort()?;
        plan.scalar_work = cost::element_work(&plan, support);
        plan.ranges.update(function, &plan.turn, &plan.induction);
        let is_sound = |reduction: &Reduction| reduction.is_sound(&plan.ranges);
        // A loop in which nothing varies raises a number to some power, most likely a small one.
        let is_power = plan.stores.is_empty() && plan.order.is_empty();
        if is_power || !plan.reductions.iter().all(is_sound) {
            return None;
        }
        if idioms::replace(&mut plan) {
            plan.sort()?;
            plan.ranges.update(function, &plan.turn, &plan.induction);
        }
        plan.widths = Widths::of(&plan);
        Some(plan)
    }

    /// The special code that there is for bit tricks among the operations.
    pub fn find_forms(&self, support: &Support) -> Vec<Form> {
        let mut operations = self.order.clone();
        operations.retain(|&value| self.source(value) == Source::Operation);
        bitforms::find(&self.turn.code, &operations, support, support.vector_bits())
    }

    pub fn use_forms(&mut self, forms: Vec<Form>) -> Option<()> {
        self.forms = forms;
        self.sort()?;
        self.widths = Widths::of(self);
        Some(())
    }

    /// Sets `order`. It fails if a result depends on a total, which a trip has only in pieces, or if a
    /// value depends on itself.
    fn sort(&mut self) -> Option<()> {
        let mut heights = vec![0; self.turn.code.nodes.len()];
        let mut order = Vec::new();
        let delayed = self.delays.iter().map(|delay| delay.param);
        for value in self.results().map(|result| result.0).chain(delayed) {
            self.visit(value, 0, &mut heights, &mut order)?;
        }
        self.order = order;
        Some(())
    }

    fn visit(
        &self,
        value: Value,
        depth: u32,
        heights: &mut [u32],
        order: &mut Vec<Value>,
    ) -> Option<u32> {
        if heights[value.index()] == 0 && self.source(value) != Source::Uniform {
            let is_total = self.turn.code[value].op == Opcode::Param
                && self.source(value) == Source::Operation;
            (!is_total && depth < MAX_DEPTH).then_some(())?;
            let mut height = 0;
            for &input in self.inputs(value) {
                height = height.max(self.visit(input, depth + 1, heights, order)?);
            }
            heights[value.index()] = height + 1;
            order.push(value);
        }
        Some(heights[value.index()]).filter(|&height| height < MAX_DEPTH)
    }
}

/// Whether the loop is a copy of a kind that nearly always has few turns. One that moves several whole
/// words in each is a `memcpy` written by hand for short runs. Any that a compiler has left in a large
/// function is much the same, and would have all that function simplified again.
fn is_short_copy(function: &Function, turn: &Turn, stores: &[Value], copies: i64) -> bool {
    stores.iter().all(|&store| {
        let store = &turn.code[store];
        let moves_words = copies > 1 && turn.code.access_type(store).bits() == 64;
        turn.code[store.operand(0)].op.effects().reads()
            && (moves_words || function.nodes.len() > LARGE_FUNCTION)
    })
}

/// Every access must step by this many times its size, except for loads from one place.
fn elements_per_turn(turn: &Turn, induction: &Induction) -> Option<i64> {
    let mut elements = None;
    for access in &induction.accesses {
        let step = access.address.as_ref()?.step.abs();
        if step == 0 && !access.is_store {
            continue;
        }
        let count = step / access.bytes;
        let fits = step % access.bytes == 0
            && (1..=induction.accesses.len() as i64).contains(&count)
            && *elements.get_or_insert(count) == count
            && turn.code[access.inst].offset().unsigned_abs() < MAX_OFFSET;
        fits.then_some(())?;
    }
    elements.or(Some(1))
}

/// The values that no turn changes, provided that no store reaches the loads among them.
fn uniform_values(turn: &Turn, induction: &Induction) -> Vec<bool> {
    let mut uniform: Vec<bool> = Vec::with_capacity(turn.code.nodes.len());
    for value in turn.values() {
        let node = &turn.code[value];
        uniform.push(match induction.step(value) {
            Some(step) => step == 0,
            None if matches!(node.op.format(), Format::Param | Format::Store(_)) => false,
            None => node
                .operands()
                .iter()
                .all(|operand| uniform[operand.index()]),
        });
    }
    uniform
}
