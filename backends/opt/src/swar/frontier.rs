//! Finds the inputs of an expression that has more than one.

use super::bits::is_word;
use super::fuel::Fuel;
use super::survey::{is_narrow_load, may_be_in_idiom};
use super::tables::Code;
use isle_ir::{Effects, MemFlags, Node, Opcode, Type, Value};
use std::collections::BTreeSet;

/// An expression that needs more values than this at once is no idiom.
const MAX_WIDTH: usize = 80;

/// A walk back from a root, which replaces the latest value that it needs by that value's operands.
struct Frontier<'a> {
    code: Code<'a>,
    open: BTreeSet<Value>,
    /// The values that no analysis looks inside.
    leaves: Vec<Value>,
}

impl<'a> Frontier<'a> {
    fn new(code: Code<'a>, root: Value) -> Self {
        Self {
            code,
            open: BTreeSet::from([root]),
            leaves: Vec::new(),
        }
    }

    /// Fails when the walk is over, or hopeless.
    fn step(&mut self, fuel: &mut Fuel) -> Option<()> {
        (self.open.len() <= MAX_WIDTH).then_some(())?;
        fuel.burn()?;
        let (body, value) = (self.code.body, self.open.pop_last()?);
        if let Some(lookup) = self.code.tables.lookup(value) {
            self.open.insert(lookup.index);
        } else if may_be_in_idiom(body, &body[value]) {
            let operands = body[value].operands().iter();
            (self.open).extend(operands.filter(|&&operand| body[operand].op != Opcode::Iconst));
        } else {
            self.leaves.push(value);
        }
        Some(())
    }
}

/// The pairs of values from which alone `root` is computed, from the nearest.
pub fn pairs(code: Code<'_>, root: Value, fuel: &mut Fuel) -> Vec<[Value; 2]> {
    let (mut frontier, mut pairs) = (Frontier::new(code, root), Vec::new());
    while frontier.step(fuel).is_some() && frontier.leaves.len() <= 2 {
        let mut values = frontier.open.iter().chain(&frontier.leaves).copied();
        if let (Some(x), Some(y), None) = (values.next(), values.next(), values.next())
            && is_word(code.body[x].ty)
            && is_word(code.body[y].ty)
        {
            pairs.push([x.min(y), x.max(y)]);
        }
    }
    pairs.dedup();
    pairs
}

/// Loads of neighbouring bytes that one wider load can replace.
pub struct Pieces {
    /// In the order of their addresses.
    pub loads: Vec<Value>,
    pub whole: Node,
}

/// The loads from which alone `root` is computed, if together they read exactly one word.
///
/// The wide load faults just when one of them would, and with the same code. Nothing between them
/// may have an effect, so the fault also keeps its place among all other effects.
pub fn pieces(code: Code<'_>, root: Value, fuel: &mut Fuel) -> Option<Pieces> {
    let (body, mut frontier) = (code.body, Frontier::new(code, root));
    while !frontier.open.is_empty() {
        frontier.step(fuel)?;
    }
    let mut loads = frontier.leaves;
    let (&last, &first) = (loads.first()?, loads.last()?);
    let like = |load: &Value| {
        let (load, first) = (&body[*load], &body[first]);
        is_narrow_load(load) && load.operand(0) == first.operand(0) && load.flags() == first.flags()
    };
    loads.iter().all(like).then_some(())?;
    for between in (first.0..last.0).map(Value) {
        fuel.burn()?;
        let node = &body[between];
        let is_quiet = node.op.effects().is_pure()
            || node.op.effects() == Effects::READS && !node.is_faulting_load();
        (is_quiet || loads.contains(&between)).then_some(())?;
    }

    loads.sort_by_key(|&load| body[load].offset());
    let lowest = body[loads[0]];
    let mut size = 0;
    for load in loads.iter().map(|&load| &body[load]) {
        (i64::from(load.offset()) == i64::from(lowest.offset()) + i64::from(size)).then_some(())?;
        size += body.access_type(load).bytes();
    }
    let ty = Type::int(8 * size).filter(|&ty| is_word(ty) && loads.len() > 1)?;
    let whole = Node::new(Opcode::Load, ty, &[lowest.operand(0)])
        .with_offset(lowest.offset())
        .with_flags(lowest.flags().without(MemFlags::ALIGNED));
    Some(Pieces { loads, whole })
}
