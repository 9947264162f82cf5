//! Chooses how wide the lanes of each value are.
//!
//! C and WebAssembly compute on bytes in 32 bits. Narrower lanes do if the users need only the low
//! bits, as a store of a byte does, or if the value's range fits. Lanes of some width promise only
//! the low bits that the users need. If they need more than the width, the range fits, and extension
//! gives the rest.
//!
//! Changing width takes instructions, so a value is never narrower than its operands unless its type
//! is. A *flag*, such as a comparison, is kept as a mask: all ones for 1, at any width.

use super::plan::{Plan, Source};
use super::ranges::shift_count;
use isle_ir::{Node, Opcode, Value};

#[derive(Default)]
pub(super) struct Widths {
    widths: Vec<u32>,
    flags: Vec<bool>,
    /// The narrowest lanes that fill a register.
    pub narrowest: u32,
}

impl Widths {
    pub fn of(plan: &Plan) -> Self {
        let (code, needed) = (&plan.turn.code, needed_bits(plan));
        let mut chosen = Self {
            widths: vec![0; code.nodes.len()],
            flags: vec![false; code.nodes.len()],
            narrowest: plan.results().map(|result| result.1).min().unwrap_or(64),
        };
        for &value in &plan.order {
            let (node, source) = (&code[value], plan.source(value));
            let least = lane_for(needed[value.index()]).min(plan.ranges[value].width());
            chosen.flags[value.index()] =
                source == Source::Operation && chosen.makes_flag(plan, node);
            chosen.widths[value.index()] = match source {
                Source::Load => code.access_type(node).bits(),
                Source::Operation => chosen.for_operation(plan, value, least, &needed),
                Source::Form(index) => plan.forms[index].lane.bits(),
                Source::Delay(index) => {
                    let whole = plan.ranges[plan.undelayed(value)].width();
                    let width = least
                        .max(whole)
                        .max(chosen.width(plan.delays[index].source));
                    width.min(node.ty.bits())
                }
                _ => least,
            };
            if chosen.load_behind(plan, value).is_none() {
                chosen.narrowest = chosen.narrowest.min(chosen.width(value));
            }
        }
        chosen
    }

    /// It is 0 for a uniform value, which is made at whatever width is wanted.
    pub fn width(&self, value: Value) -> u32 {
        self.widths[value.index()]
    }

    pub fn is_flag(&self, value: Value) -> bool {
        self.flags[value.index()]
    }

    /// The load whose lanes are the same as the value's, if there is one.
    pub fn load_behind(&self, plan: &Plan, value: Value) -> Option<Value> {
        let node = &plan.turn.code[value];
        match plan.source(value) {
            Source::Load => Some(value),
            Source::Operation
                if is_resize(node.op) && self.width(node.operand(0)) == self.width(value) =>
            {
                self.load_behind(plan, node.operand(0))
            }
            _ => None,
        }
    }

    fn makes_flag(&self, plan: &Plan, node: &Node) -> bool {
        let is_flag = |&value: &Value| {
            let range = plan.ranges[value];
            self.is_flag(value) || plan.is_uniform(value) && range.low >= 0 && range.high <= 1
        };
        match node.op {
            Opcode::Icmp | Opcode::Fcmp => true,
            Opcode::Band | Opcode::Bor | Opcode::Bxor => node.operands().iter().all(is_flag),
            op => is_resize(op) && self.is_flag(node.operand(0)),
        }
    }

    fn for_operation(&self, plan: &Plan, value: Value, least: u32, needed: &[u32]) -> u32 {
        use Opcode::*;
        let (code, ranges) = (&plan.turn.code, &plan.ranges);
        let (node, x) = (&code[value], code[value].operand(0));
        let widest = node.operands().iter().map(|&operand| self.width(operand));
        let widest = widest.fold(8, u32::max);
        let common = || ranges[x].union(ranges[node.operand(1)]).width();
        let count = || shift_count(code, node);
        let width = match node.op {
            Icmp => return widest.max(common()).min(code[x].ty.bits()),
            Fcmp => return code[x].ty.bits(),
            _ if self.is_flag(value) => return widest,
            _ if !node.ty.is_int() => 64,
            Uextend if matches!(plan.source(x), Source::Form(_)) => 8,
            Uextend | Sextend => return widest.max(least).min(code[x].ty.bits()),
            Iadd | Isub | Ineg | Imul | Band | Bor | Bxor | Bnot | Select | Bmask | Ireduce => 8,
            Umin | Umax | Smin | Smax => common(),
            Iabs => ranges[x].signed_width(),
            Ishl => count().map_or(64, |count| lane_for(count + 1)),
            Ushr | Sshr => count().map_or(64, |count| {
                let is_extension = node.op == Sshr || ranges[x].low >= 0;
                let all = if is_extension { ranges[x].width() } else { 64 };
                let enough = lane_for(needed[value.index()] + count);
                enough.min(all).max(lane_for(count + 1))
            }),
            _ => 64,
        };
        width.max(widest).max(least).min(node.ty.bits())
    }
}

pub(super) fn is_resize(op: Opcode) -> bool {
    matches!(op, Opcode::Uextend | Opcode::Sextend | Opcode::Ireduce)
}

fn lane_for(bits: u32) -> u32 {
    bits.next_power_of_two().clamp(8, 64)
}

/// For each value, how many of its low bits can affect a result.
fn needed_bits(plan: &Plan) -> Vec<u32> {
    use Opcode::*;
    let code = &plan.turn.code;
    let mut needed = vec![0; code.nodes.len()];
    let need = |needed: &mut [u32], value: Value, bits: u32| {
        needed[value.index()] = needed[value.index()].max(bits.min(code[value].ty.bits()));
    };
    (plan.results()).for_each(|(value, bits)| need(&mut needed, value, bits));
    // The old loop goes on with all the bits of a delayed value.
    (plan.delays.iter()).for_each(|delay| need(&mut needed, plan.undelayed(delay.param), 64));
    for &value in plan.order.iter().rev() {
        let (node, bits) = (&code[value], needed[value.index()]);
        if plan.source(value) != Source::Operation {
            let bits = if node.op == Param { bits } else { 64 };
            (plan.inputs(value).iter()).for_each(|&input| need(&mut needed, input, bits));
            continue;
        }
        for (index, &operand) in node.operands().iter().enumerate() {
            let mask = || code[node.operand(1)].as_constant().unwrap_or(u64::MAX);
            let of_operand = match (node.op, index) {
                (Band, 0) => bits.min(64 - mask().leading_zeros()),
                (Iadd | Isub | Ineg | Imul | Band | Bor | Bxor | Bnot, _) | (Select, 1 | 2) => bits,
                (Ishl, 0) | (Uextend | Sextend | Ireduce, _) => bits,
                (Ushr | Sshr, 0) => shift_count(code, node).map_or(64, |count| bits + count),
                _ => 64,
            };
            need(&mut needed, operand, of_operand);
        }
    }
    needed
}
