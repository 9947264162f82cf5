//! Finds the loads that read a constant table at a computed index.
//!
//! A table is read-only data of the module, or a stack slot that one block fills with constants and
//! whose address goes nowhere else. A load counts only if the known bits of its index keep it inside
//! the table, so it cannot fault.

use super::bits::{Evaluator, is_word};
use super::window::constant;
use crate::Flow;
use crate::data::ConstantData;
use isle_ir::{Format, Function, Node, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// The greatest distance in bytes from a table's first entry to its last.
const MAX_INDEX: u64 = 8 * 255;

/// How many additions may make up an address.
const MAX_DEPTH: u32 = 3;

/// A load from a constant table.
pub struct Lookup {
    /// The variable part of the address.
    pub index: Value,
    /// All that the load can reach.
    bytes: Vec<u8>,
    stored: Type,
    load: Node,
}

/// What an analysis reads: a function, and the constant tables that it loads from.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub body: &'a Function,
    pub tables: &'a Tables,
}

impl Lookup {
    /// What the load gives at this index.
    pub fn entry(&self, index: u64) -> Option<u64> {
        let bytes = self.bytes.get(index as usize..)?;
        let bytes = bytes.get(..self.stored.bytes() as usize)?;
        let bits = (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(extended(&self.load, self.stored, bits))
    }
}

pub fn is_signed_load(load: &Node) -> bool {
    matches!(load.op, Opcode::Sload8 | Opcode::Sload16 | Opcode::Sload32)
}

/// What `load` gives when memory holds `bits`, of type `stored`.
pub fn extended(load: &Node, stored: Type, bits: u64) -> u64 {
    if is_signed_load(load) {
        stored.sign_extend(bits) as u64 & load.ty.mask()
    } else {
        bits
    }
}

#[derive(Default)]
pub struct Tables {
    lookups: FxHashMap<Value, Lookup>,
    /// The stores into slots that nothing can read.
    pub unread_stores: Vec<Value>,
}

/// An address within a stack slot or a symbol.
#[derive(Clone, Copy)]
struct Place {
    base: Node,
    offset: i64,
    index: Option<Value>,
}

/// How a function uses one stack slot.
#[derive(Clone, Default)]
struct SlotUses {
    /// Its address is used for something other than loads, and stores of constants at fixed places.
    escapes: bool,
    is_read: bool,
    /// Each with its offset, in order.
    stores: Vec<(Value, i64)>,
}

impl Tables {
    #[inline]
    pub fn lookup(&self, load: Value) -> Option<&Lookup> {
        // Most functions have none, and should not pay for a hash.
        if self.lookups.is_empty() {
            return None;
        }
        self.lookups.get(&load)
    }

    /// In no particular order.
    pub fn loads(&self) -> impl Iterator<Item = Value> {
        self.lookups.keys().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.lookups.is_empty()
    }

    /// The nodes must lie in the order of `flow`.
    pub fn find(function: &Function, flow: &Flow, data: &ConstantData) -> Self {
        let mut tables = Self::default();
        if function.slots.is_empty() && function.symbols.is_empty() {
            return tables;
        }
        let slots = slot_uses(function);
        let unread = slots.iter().filter(|uses| !uses.escapes && !uses.is_read);
        let stores = unread.flat_map(|uses| uses.stores.iter().map(|store| store.0));
        tables.unread_stores.extend(stores);

        let mut evaluator = Evaluator::new(function, None);
        let mut lookup = |load: Value, node: &Node| {
            let place = place(function, node.operand(0), MAX_DEPTH)?;
            let (index, stored) = (place.index?, function.access_type(node));
            let last = Some(evaluator.get(index).max()).filter(|&last| last <= MAX_INDEX)?;
            let start = usize::try_from(place.offset.checked_add(node.offset().into())?).ok()?;
            let reach = start..start + last as usize + stored.bytes() as usize;
            let bytes = match place.base.op {
                Opcode::StackAddr => {
                    let uses = &slots[place.base.slot().index()];
                    filled(function, flow, uses, load, reach)?
                }
                _ => (data.bytes(function, place.base.symbol())?.get(reach)?).to_vec(),
            };
            Some(Lookup {
                index,
                bytes,
                stored,
                load: *node,
            })
        };
        for (value, node) in (0..).map(Value).zip(&function.nodes) {
            if matches!(node.op.format(), Format::Load(_)) && is_word(node.ty) {
                (tables.lookups).extend(lookup(value, node).map(|found| (value, found)));
            }
        }
        tables
    }
}

fn place(function: &Function, address: Value, depth: u32) -> Option<Place> {
    let node = function[address];
    match node.op {
        Opcode::StackAddr | Opcode::SymbolValue => Some(Place {
            base: node,
            offset: node.offset().into(),
            index: None,
        }),
        Opcode::Iadd if depth > 0 => {
            let (x, y) = (node.operand(0), node.operand(1));
            let (mut sum, addend) = match [x, y].map(|part| place(function, part, depth - 1)) {
                [Some(base), None] => (base, y),
                [None, Some(base)] => (base, x),
                _ => return None,
            };
            match constant(function, addend) {
                Some(bits) => sum.offset = sum.offset.checked_add(bits as i64)?,
                None if sum.index.is_none() => sum.index = Some(addend),
                None => return None,
            }
            Some(sum)
        }
        _ => None,
    }
}

fn slot_uses(function: &Function) -> Vec<SlotUses> {
    let mut slots = vec![SlotUses::default(); function.slots.len()];
    if slots.is_empty() {
        return slots;
    }
    let in_slot = |value| {
        place(function, value, MAX_DEPTH).filter(|place| place.base.op == Opcode::StackAddr)
    };
    for (user, node) in (0..).map(Value).zip(&function.nodes) {
        for address in function.inputs(node) {
            let Some(place) = in_slot(address) else {
                continue;
            };
            let uses = &mut slots[place.base.slot().index()];
            match node.op.format() {
                Format::Load(_) => uses.is_read = true,
                Format::Store(_)
                    if place.index.is_none()
                        && function.access_type(node).bytes() <= 16
                        && function.constant_bits(node.operand(0)).is_some() =>
                {
                    let offset = place.offset.saturating_add(node.offset().into());
                    uses.stores.push((user, offset));
                }
                _ => {
                    let stays = |sum: Place| sum.base == place.base;
                    uses.escapes |= !in_slot(user).is_some_and(stays);
                }
            }
        }
    }
    slots
}

/// These bytes of a slot, if constants have been stored in all of them whenever `load` runs.
fn filled(
    function: &Function,
    flow: &Flow,
    uses: &SlotUses,
    load: Value,
    reach: std::ops::Range<usize>,
) -> Option<Vec<u8>> {
    let (&(first, _), &(last, _)) = (uses.stores.first()?, uses.stores.last()?);
    let [block, last_block, reader] = [first, last, load].map(|at| flow.block_of(function, at));
    let is_ready = block == last_block && last < load && flow.cfg.dominates(block, reader);
    (is_ready && !uses.escapes && uses.stores.len() as u64 <= MAX_INDEX).then_some(())?;
    let mut bytes = vec![None; reach.len()];
    for &(store, offset) in &uses.stores {
        let bits = function.constant_bits(function[store].operand(0))?;
        let size = function.access_type(&function[store]).bytes() as usize;
        let start = usize::try_from(offset).ok()?;
        for (position, &byte) in (start..).zip(&bits.to_le_bytes()[..size]) {
            if reach.contains(&position) {
                bytes[position - reach.start] = Some(byte);
            }
        }
    }
    bytes.into_iter().collect()
}
