//! Sorts a loop's loads into those of its data, which must be one run of bytes, and those of tables.
//!
//! The loop may also store to fixed places, as C's `context->crc = ...` must in each turn. If it reads
//! none of those, then only its last stores matter.

use crate::analysis::induction::{Access, Induction};
use crate::analysis::turn::Turn;
use crate::prefix::{Stream, can_rule_out_faults};
use isle_ir::{Function, MemFlags, Opcode, Type, Value};

/// The most bytes that a turn may take.
const MAX_BYTES: i64 = 64;

/// A table's constant address is below this, so that no sum of a few can wrap.
const MAX_OFFSET: i64 = 1 << 31;

/// All values here are those of a [`Turn`].
pub struct Reads {
    /// How many bytes of data a turn takes.
    pub bytes: i64,
    /// The loads of those bytes, each with the position of its first.
    pub data: Vec<(Value, usize)>,
    /// The flags for a longer load of those bytes.
    pub flags: MemFlags,
    pub lookups: Vec<Lookup>,
    pub has_stores: bool,
    /// Where all the tables lie, unless they are constant data.
    pub heap: Option<Origin>,
}

/// A load from `origin + offset + index`.
pub struct Lookup {
    pub load: Value,
    pub origin: Origin,
    pub offset: i64,
    pub index: Value,
}

/// `base + uextend(pointer)`, where the pointer is a sum of multiples of `i32`s that never change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub base: Value,
    pub pointer: Vec<(Value, i64)>,
}

impl Reads {
    pub fn of(function: &Function, turn: &Turn, induction: &Induction) -> Option<Self> {
        let streams = Stream::all(induction);
        let (stream, _) = data_and_stores(&streams)?;
        // Every store must have a fixed address, and no load may.
        let stays_or_loads = |access: &Access| {
            access.is_store
                == access
                    .address
                    .as_ref()
                    .is_some_and(|address| address.step == 0)
        };
        induction
            .accesses
            .iter()
            .all(stays_or_loads)
            .then_some(())?;
        can_rule_out_faults(function, turn, &streams)?;
        let (bytes, (low, high)) = (stream.address.step, stream.reach());
        (bytes == high - low && bytes <= MAX_BYTES).then_some(())?;
        let accesses = stream.accesses.iter();
        let data: Vec<_> = (accesses
            .clone()
            .map(|(access, at)| (access.inst, (at - low) as usize)))
        .collect();
        let covered = accesses.fold(0, |covered, (access, at)| {
            covered | ((1u128 << access.bytes) - 1) << (at - low)
        });
        (covered == (1 << bytes) - 1).then_some(())?;

        let others = induction
            .accesses
            .iter()
            .filter(|access| access.address.is_none());
        let lookups = others.map(|access| Lookup::of(turn, induction, access));
        let lookups: Vec<Lookup> = lookups.collect::<Option<_>>()?;
        let is_in_heap =
            |origin: &&Origin| function[turn.origin(origin.base)].heap_length().is_some();
        let heap = lookups
            .iter()
            .map(|lookup| &lookup.origin)
            .find(is_in_heap)
            .cloned();
        if let Some(heap) = &heap {
            shared_flags(turn, lookups.iter().map(|lookup| lookup.load))?;
            lookups
                .iter()
                .all(|lookup| lookup.origin == *heap)
                .then_some(())?;
        }
        Some(Self {
            bytes,
            flags: shared_flags(turn, data.iter().map(|load| load.0))?,
            data,
            lookups,
            has_stores: streams.len() > 1,
            heap,
        })
    }
}

/// The one stream whose address moves, which is the data, and the stores to fixed addresses.
pub fn data_and_stores<'a, 'b>(
    streams: &'a [Stream<'b>],
) -> Option<(&'a Stream<'b>, Vec<&'a Stream<'b>>)> {
    let (moving, fixed): (Vec<_>, _) = streams.iter().partition(|stream| stream.address.step != 0);
    (moving.len() == 1).then(|| (moving[0], fixed))
}

/// A load's flags, less the promises that a longer load cannot keep.
pub fn lasting_flags(turn: &Turn, load: Value) -> MemFlags {
    let own = MemFlags::ALIGNED | MemFlags::CAN_MOVE | MemFlags::HEAP_BASE;
    turn.code[load].flags().without(own)
}

fn shared_flags(turn: &Turn, mut loads: impl Iterator<Item = Value>) -> Option<MemFlags> {
    let first = lasting_flags(turn, loads.next()?);
    loads
        .all(|load| lasting_flags(turn, load) == first)
        .then_some(first)
}

impl Lookup {
    fn of(turn: &Turn, induction: &Induction, access: &Access) -> Option<Self> {
        let load = &turn.code[access.inst];
        let (mut index, mut offset) = (load.operand(0), i64::from(load.offset()));
        let (mut bases, mut pointer) = (Vec::new(), Vec::new());
        let fixed = |value: Value| induction.linear(value).filter(|sum| sum.step == 0);
        loop {
            let node = &turn.code[index];
            let (sum, rest) = match (node.op, node.operands()) {
                (Opcode::Uextend, &[inner]) if turn.code[inner].ty == Type::I32 => {
                    index = inner;
                    continue;
                }
                (Opcode::Iadd, &[x, y]) => match (fixed(x), fixed(y)) {
                    (Some(sum), _) => (sum, y),
                    (_, Some(sum)) => (sum, x),
                    _ => break,
                },
                _ => break,
            };
            // With no negative part, the sum in 32 bits wraps only if the whole address is too great.
            (offset >= 0 && (0..MAX_OFFSET).contains(&sum.constant)).then_some(())?;
            let terms = if node.ty == Type::I64 {
                &mut bases
            } else {
                &mut pointer
            };
            terms.extend(&sum.terms);
            (index, offset) = (rest, offset + sum.constant);
        }
        let [(base, 1)] = bases[..] else {
            return None;
        };
        Some(Self {
            load: access.inst,
            origin: Origin { base, pointer },
            offset,
            index,
        })
    }
}
