//! Makes loads and stores: a load may be answered by an earlier access, or leave its loop.

use super::Rewriter;
use super::context::rules;
use super::table::Key;
use crate::analysis::memory::Version;
use isle_ir::{Format, Node, Opcode, Type, Value};
use std::ops::Range;

/// The offsets that an address gives up to its access. Every target's accesses can hold most of them.
const SMALL_OFFSETS: Range<i64> = -256..4096;

#[inline(always)]
fn load_key(op: Opcode, ty: Type, address: Value, offset: i32, version: Version) -> Key {
    let node = Node::new(op, ty, &[address, Value(version)]);
    node.with_offset(offset).key()
}

impl Rewriter<'_> {
    /// The address and offset of an access. A constant moves from the first to the second, so that
    /// the same bytes are named in one way, and the sum is seldom needed.
    #[inline(always)]
    fn address_and_offset(&self, address: Value, offset: i32) -> (Value, i32) {
        let sum = self.node(address);
        if sum.op == Opcode::Iadd
            && let Some(bits) = self.constant_bits(sum.operand(1))
            && let offset = (bits as i64).wrapping_add(offset.into())
            && SMALL_OFFSETS.contains(&offset)
        {
            return (sum.operand(0), offset as i32);
        }
        (address, offset)
    }

    #[inline(always)]
    pub(super) fn make_load(&mut self, like: &Node, address: Value) -> Value {
        let (address, offset) = self.address_and_offset(address, like.offset());
        let version = self.tables.memory.seen_by(self.source, like);
        let (entry, found) =
            (self.tables.numbers).entry(load_key(like.op, like.ty, address, offset, version));
        if let Some(value) = found.filter(|&value| self.is_ready_in(value, self.block)) {
            return value;
        }
        let mut value = self.push_access(like, [address], offset);
        if !self.support.has(like.op, like.ty) {
            value = self.expand_load(value);
        } else if like.is_faulting_load() {
            self.draft.effects.push(value);
        } else if self.is_in_loop {
            self.draft.places[value.index()].block = self.place_for_load(self.node(value));
        }
        self.tables.numbers.set(entry, value);
        value
    }

    #[inline(always)]
    fn push_access<const N: usize>(
        &mut self,
        like: &Node,
        operands: [Value; N],
        offset: i32,
    ) -> Value {
        let value = self.draft.push_like(like, operands, self.block);
        self.draft.function.nodes[value.index()].set_offset(offset);
        value
    }

    /// A load that widens each lane reads the same 64 bits as an integer.
    #[cold]
    fn expand_load(&mut self, load: Value) -> Value {
        let mut plain = self.node(load).with_type(Type::I64);
        if !matches!(plain.op.format(), Format::Load(Some(ty)) if ty.is_vector()) {
            // It stays, and is refused.
            self.draft.effects.push(load);
            return load;
        }
        plain.op = Opcode::Load;
        let bits = self.make_load(&plain, plain.operand(0));
        rules::constructor_widen_loaded(self, load, bits).expect("each such load has a rule")
    }

    /// Loads from the version of memory that the store begins can use the stored value.
    #[inline(always)]
    pub(super) fn make_store(&mut self, like: &Node, [value, address]: [Value; 2]) {
        let (address, offset) = self.address_and_offset(address, like.offset());
        let store = self.push_access(like, [value, address], offset);
        self.draft.effects.push(store);
        let version = self.tables.memory.store(self.source, like);
        if like.op == Opcode::Store {
            let (entry, _) = (self.tables.numbers).entry(load_key(
                Opcode::Load,
                like.ty,
                address,
                offset,
                version,
            ));
            self.tables.numbers.set(entry, value);
        }
    }
}
