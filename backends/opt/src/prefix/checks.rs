//! Checks, ahead of all the turns that are left, that no index wraps and no access can fault.

use super::Prefix;
use crate::analysis::induction::{Access, Induction, Linear, address_operand};
use crate::analysis::turn::Turn;
use isle_ir::{Function, IntCC, MemFlags, Node, Opcode, Type, Value};

/// The accesses whose addresses differ by constants, such as those to one array.
pub(crate) struct Stream<'a> {
    /// The address of the first.
    pub address: &'a Linear,
    /// Each with its distance from that address.
    pub accesses: Vec<(&'a Access, i64)>,
}

impl<'a> Stream<'a> {
    /// Of the accesses whose addresses are linear.
    pub fn all(induction: &'a Induction) -> Vec<Self> {
        let mut streams: Vec<Self> = Vec::new();
        for access in &induction.accesses {
            let Some(address) = &access.address else {
                continue;
            };
            let known = streams.iter_mut().find_map(|stream| {
                let distance = address.constant.wrapping_sub(stream.address.constant);
                (stream.address.terms == address.terms && i32::try_from(distance).is_ok())
                    .then_some((stream, distance))
            });
            match known {
                Some((stream, distance)) => stream.accesses.push((access, distance)),
                None => streams.push(Self {
                    address,
                    accesses: vec![(access, 0)],
                }),
            }
        }
        streams
    }

    /// The bytes that one turn covers, from the first access's address.
    pub fn reach(&self) -> (i64, i64) {
        let spans = self.accesses.iter();
        spans.fold((0, 0), |(low, high), &(access, distance)| {
            (low.min(distance), high.max(distance + access.bytes))
        })
    }

    /// The base of the heap that it lies in, as a value of the turn, and a load of that heap's length.
    fn heap(&self, function: &Function, turn: &Turn) -> Option<(Value, Node)> {
        let mut bases = self.address.terms.iter().filter(|term| term.1 == 1);
        bases.find_map(|&(base, _)| Some((base, function[turn.origin(base)].heap_length()?)))
    }

    fn faulting(&self, turn: &Turn) -> impl Iterator<Item = &'a Access> {
        let accesses = self.accesses.iter().map(|access| access.0);
        accesses.filter(|access| !turn.code[access.inst].flags().contains(MemFlags::NOTRAP))
    }
}

/// Whether a prefix can make the streams' accesses in any order, and still trap as the loop would.
/// Gives the loads that it must then make even if it does not need their values.
///
/// Accesses that cannot fault are safe, and so are those that [`Prefix::require_no_faults`] shows to lie
/// in a heap. Others are safe only if nobody can tell which of them has faulted, or when: the loop
/// stores nothing, and they all have one trap code and one source location.
pub(crate) fn can_rule_out_faults(
    function: &Function,
    turn: &Turn,
    streams: &[Stream<'_>],
) -> Option<Vec<Value>> {
    let unbounded = (streams.iter()).filter(|stream| stream.heap(function, turn).is_none());
    let faulting = unbounded.flat_map(|stream| stream.faulting(turn));
    let loads: Vec<Value> = faulting.map(|access| access.inst).collect();
    let site = |&load: &Value| {
        let code = function.accesses.trap_code(turn.code[load].flags());
        (code, function.location(turn.origin(load)))
    };
    let stores = || {
        turn.code
            .nodes
            .iter()
            .any(|node| node.op.effects().writes())
    };
    // A `notrap` load may be safe only because an earlier one has not faulted.
    let relies_on_order = || {
        let accesses = streams.iter().flat_map(|stream| &stream.accesses);
        let mut flags = accesses.map(|(access, _)| turn.code[access.inst].flags());
        flags.any(|flags| flags.contains(MemFlags::NOTRAP) && !flags.contains(MemFlags::CAN_MOVE))
    };
    let is_safe = loads.is_empty()
        || !stores()
            && loads.iter().all(|load| site(load) == site(&loads[0]))
            && !relies_on_order();
    is_safe.then_some(loads)
}

impl Prefix<'_> {
    pub(super) fn require_no_wrapping(&mut self) {
        for extension in &self.code.induction.extensions {
            let (step, reach) = (extension.index.step, extension.reach);
            let least = if extension.is_signed { i32::MIN } else { 0 };
            let first = self.code.at(extension.value, 0);
            let above_least = self.code.add(first, -i64::from(least));
            let (low, size) = self.sweep(above_least, reach, step);
            if step < 0 || reach.0 < 0 {
                let is_in_range = self.code.compare(IntCC::Sge, low, 0);
                self.require(is_in_range);
            }
            let high = self.code.binary(Opcode::Iadd, low, size);
            let above = self.code.with_constant(Opcode::Ushr, high, 32);
            let is_in_range = self.code.compare(IntCC::Eq, above, 0);
            self.require(is_in_range);
        }
    }

    /// Requires the streams that lie in a heap to stay inside it.
    pub fn require_no_faults(&mut self, streams: &[Stream<'_>]) {
        let (turn, induction) = (self.code.turn, self.code.induction);
        for stream in streams {
            let heap = stream.heap(self.function, turn);
            let Some((base, length)) = heap.filter(|_| stream.faulting(turn).count() > 0) else {
                continue;
            };
            let (start, size) = self.extent(stream);
            let (base, length) = (self.code.at(base, 0), self.code.push(length));
            let mut last = self.code.binary(Opcode::Isub, start, base);
            let end = self.code.binary(Opcode::Iadd, last, size);
            // An unsigned index that does not wrap, plus a small offset, cannot overflow.
            let is_index = |term: &(Value, i64)| {
                let mut extensions = induction.extensions.iter();
                term.1 == 1 && extensions.any(|known| known.value == term.0 && !known.is_signed)
            };
            let Linear {
                terms, constant, ..
            } = stream.address;
            let is_small = terms.len() == 2
                && terms.iter().any(is_index)
                && (0..1 << 32).contains(&constant.wrapping_add(stream.reach().0));
            last = match is_small {
                true => end,
                false => self.code.binary(Opcode::Umax, last, end),
            };
            let is_inside = self.code.push(Node::icmp(IntCC::Ule, last, length));
            self.require(is_inside);
        }
    }

    /// The address of the stream's first access, in the next turn.
    pub fn address(&mut self, stream: &Stream<'_>) -> Value {
        let access = self.code.turn.code[stream.accesses[0].0.inst];
        let address = self.code.at(address_operand(&access), 0);
        self.code.add(address, access.offset().into())
    }

    /// The lowest address that the stream touches in the turns that are left, and how many bytes
    /// it spans.
    pub fn extent(&mut self, stream: &Stream<'_>) -> (Value, Value) {
        let address = self.address(stream);
        self.sweep(address, stream.reach(), stream.address.step)
    }

    /// Whether two [extents](Self::extent), neither of them empty, have no byte in common.
    pub fn are_apart(&mut self, (x, x_size): (Value, Value), (y, y_size): (Value, Value)) -> Value {
        let code = &mut self.code;
        let (distance, x_last) = (code.binary(Opcode::Isub, x, y), code.add(x_size, -1));
        let beyond = code.binary(Opcode::Iadd, distance, x_last);
        let size = code.binary(Opcode::Iadd, x_last, y_size);
        code.push(Node::icmp(IntCC::Uge, beyond, size))
    }

    /// The start and the length of all that `first + reach` covers while `first` steps.
    fn sweep(&mut self, first: Value, (low, high): (i64, i64), step: i64) -> (Value, Value) {
        debug_assert_eq!(self.code.type_of(first), Type::I64);
        self.require_countable();
        let travel = (self.code).with_constant(Opcode::Imul, self.left, step.abs());
        let size = self.code.add(travel, high - low - step.abs());
        if step >= 0 {
            return (self.code.add(first, low), size);
        }
        let end = self.code.add(first, high);
        (self.code.binary(Opcode::Isub, end, size), size)
    }
}
