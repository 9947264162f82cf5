//! Finds a carry-less product of two variables, written bit by bit.
//!
//! The value is taken apart into an xor of terms. Each is some bits of `x`, shifted, and switched
//! on by one bit of `y`. It is a product if each shift exceeds its bit's number by the same amount.

use super::affine::{meaning, tests_sign};
use super::fuel::Fuel;
use super::kinds::shifted;
use super::survey::is_followed;
use super::window::{Window, constant};
use isle_ir::{Function, Opcode, Value};

const MAX_GATE_DEPTH: u32 = 6;

/// `((x & x_mask) * (y & y_mask) >> drop) & keep ^ rest`, with a carry-less product of 127 bits.
pub struct Product {
    pub x: (Value, u64),
    pub y: (Value, u64),
    pub drop: u32,
    pub keep: u64,
    pub rest: Option<Value>,
}

/// A value that depends on one bit of `source`: `values[0]` if it is clear, and else `values[1]`.
#[derive(Clone, Copy)]
struct Gate {
    source: Value,
    bit: u32,
    values: [u64; 2],
}

#[derive(Clone, Copy)]
struct Term {
    bits: Window,
    gate: Gate,
}

impl Term {
    fn factors(&self) -> (Value, Value) {
        (self.bits.value, self.gate.source)
    }
}

struct Collector<'a> {
    body: &'a Function,
    fuel: &'a mut Fuel,
    pending: Vec<Window>,
    /// The ways to read each term. Where `x` is down to one bit, either factor may be the gate.
    terms: Vec<[Option<Term>; 2]>,
}

pub fn product(body: &Function, root: Value, fuel: &mut Fuel) -> Option<Product> {
    let whole = Window::whole(body, root);
    let mut collector = Collector {
        body,
        fuel,
        pending: vec![whole],
        terms: Vec::new(),
    };
    let mut rest = None;
    while let Some(part) = collector.pending.pop() {
        collector.fuel.burn()?;
        if collector.take_apart(part).is_none() {
            let is_addend =
                part == Window {
                    value: part.value,
                    ..whole
                } && body[part.value].ty == body[root].ty;
            if !is_addend || rest.replace(part.value).is_some() {
                return None;
            }
        }
    }
    let plain = collector
        .terms
        .iter()
        .find_map(|[first, second]| first.xor(*second))?;
    let reading = |ways: &[Option<Term>; 2]| {
        ways.iter()
            .flatten()
            .copied()
            .find(|term| term.factors() == plain.factors())
    };
    let terms: Vec<Term> = collector.terms.iter().map(reading).collect::<Option<_>>()?;
    Some(Product {
        rest,
        ..as_product(body, whole.keep, &terms)?
    })
}

impl Collector<'_> {
    /// Changes nothing unless it succeeds.
    fn take_apart(&mut self, part: Window) -> Option<()> {
        let body = self.body;
        let part = part.traced(body, self.fuel)?;
        let node = &body[part.value];
        let onto = |operand| part.onto(body, operand, 0);
        match (node.op, node.operands()) {
            _ if part.keep == 0 => {}
            (Opcode::Bxor, &[x, y]) => self.pending.extend([onto(x), onto(y)]),
            (Opcode::Band | Opcode::Imul, &[x, y]) => {
                let ways = [(x, y), (y, x)].map(|(bits, gate)| {
                    let gate = self.gate(gate, 0)?;
                    let bits = match (node.op, gate.values) {
                        (Opcode::Band, [0, mask]) => onto(bits).masked(mask),
                        (_, [0, factor]) if factor.is_power_of_two() => {
                            part.onto(body, bits, factor.ilog2() as i32)
                        }
                        _ => return None,
                    };
                    self.term(bits, gate)
                });
                ways[0].or(ways[1])?;
                self.terms.push(ways);
            }
            (Opcode::Select, &[condition, x, y]) => {
                let gate = self.gate(condition, 0)?;
                let (if_set, if_clear) = match gate.values.map(|value| value != 0) {
                    [false, true] => (x, y),
                    [true, false] => (y, x),
                    _ => return None,
                };
                let is_alone = constant(body, if_clear) == Some(0);
                let added = if is_alone {
                    if_set
                } else {
                    other_xor_operand(body, if_set, if_clear)?
                };
                let term = self.term(onto(added), gate)?;
                self.terms.push([Some(term), None]);
                self.pending.extend((!is_alone).then(|| onto(if_clear)));
            }
            _ => return None,
        }
        Some(())
    }

    fn term(&mut self, bits: Window, gate: Gate) -> Option<Term> {
        let bits = bits.traced(self.body, self.fuel)?;
        (bits.keep != 0).then_some(Term { bits, gate })
    }

    fn single_bit(&mut self, window: Window) -> Option<Gate> {
        let traced @ Window {
            value: source,
            keep,
            ..
        } = window.traced(self.body, self.fuel)?;
        keep.is_power_of_two().then(|| Gate {
            source,
            bit: traced.source_bits().ilog2(),
            values: [0, keep],
        })
    }

    fn gate(&mut self, value: Value, depth: u32) -> Option<Gate> {
        let body = self.body;
        let node = &body[value];
        if depth > MAX_GATE_DEPTH || !is_followed(node) {
            return None;
        }
        if let Some(gate) = self.single_bit(Window::whole(body, value)) {
            return Some(gate);
        }
        let mut variables = node
            .operands()
            .iter()
            .filter(|&&operand| constant(body, operand).is_none());
        let (&variable, None) = (variables.next()?, variables.next()) else {
            return None;
        };
        let from = body[node.operand(0)].ty;
        let reads_sign = match (
            node.op,
            node.operands().get(1).and_then(|&k| constant(body, k)),
        ) {
            (Opcode::Sshr, Some(count)) => !count & u64::from(from.bits() - 1) == 0,
            (Opcode::Icmp, Some(k)) => tests_sign(node.int_cc(), from, k),
            _ => false,
        };
        let inner = if reads_sign {
            self.single_bit(Window::whole(body, variable).masked(from.sign_bit()))?
        } else {
            self.gate(variable, depth + 1)?
        };
        let outer = |input: u64| {
            let operand = |index: usize| {
                node.operands()
                    .get(index)
                    .map_or(0, |&operand| constant(body, operand).unwrap_or(input))
            };
            meaning(node, from, [0, 1, 2].map(operand))
        };
        Some(Gate {
            values: inner.values.map(outer),
            ..inner
        })
    }
}

/// `y`, if `sum` is `x ^ y` or `y ^ x`.
fn other_xor_operand(body: &Function, sum: Value, x: Value) -> Option<Value> {
    match (body[sum].op, body[sum].operands()) {
        (Opcode::Bxor, &[first, y] | &[y, first]) if first == x => Some(y),
        _ => None,
    }
}

/// The terms have the same two factors. `all` is the mask of the result's type.
fn as_product(body: &Function, all: u64, terms: &[Term]) -> Option<Product> {
    let first = terms.first()?;
    let (x, y) = first.factors();
    let offset = first.bits.shift - first.gate.bit as i32;
    // What each bit of `y` switches on, in the result's places.
    let mut rows = [0; 64];
    let (mut x_mask, mut y_mask, mut keep) = (0, 0, 0);
    for Term { bits, gate } in terms {
        if bits.shift - gate.bit as i32 != offset {
            return None;
        }
        rows[gate.bit as usize] ^= bits.keep;
        x_mask |= bits.source_bits();
        y_mask |= 1 << gate.bit;
        keep |= bits.keep;
    }
    let holds = |[x_mask, y_mask, keep]: [u64; 3]| {
        (0..).zip(rows).all(|(bit, row): (i32, u64)| {
            row == (shifted(x_mask, bit + offset) & keep) * (y_mask >> bit & 1)
        })
    };
    let mut masks = Some([x_mask, y_mask, keep]).filter(|&masks| holds(masks))?;
    for (index, widest) in [body[x].ty.mask(), body[y].ty.mask(), all]
        .into_iter()
        .enumerate()
    {
        let mut wider = masks;
        wider[index] = widest;
        masks = if holds(wider) { wider } else { masks };
    }
    let [x_mask, y_mask, keep] = masks;
    Some(Product {
        x: (x, x_mask),
        y: (y, y_mask),
        drop: u32::try_from(-offset).ok()?,
        keep,
        rest: None,
    })
}
