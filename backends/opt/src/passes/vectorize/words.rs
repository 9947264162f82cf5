//! Words for writing vector code.

use crate::prefix::Scalars;
use isle_ir::eval::from_lanes;
use isle_ir::{Node, Opcode, Type, Value};

impl Scalars<'_> {
    /// The operands are cast to the type of the result.
    pub(super) fn vector(&mut self, op: Opcode, ty: Type, operands: &[Value]) -> Value {
        let operands: Vec<Value> = operands.iter().map(|&x| self.cast(x, ty)).collect();
        self.push(Node::new(op, ty, &operands))
    }

    pub(super) fn cast(&mut self, x: Value, ty: Type) -> Value {
        match self.type_of(x) == ty {
            true => x,
            false => self.push(Node::new(Opcode::Bitcast, ty, &[x])),
        }
    }

    /// A float keeps its type, and an integer is resized to the lanes of `ints`.
    pub(super) fn splat(&mut self, scalar: Value, ints: Type) -> Value {
        let lane = match self.type_of(scalar).is_float() {
            true => scalar,
            false => self.resize(scalar, ints.lane()),
        };
        let ty = ints.with_lane(self.type_of(lane)).unwrap_or(ints);
        self.push(Node::new(Opcode::Splat, ty, &[lane]))
    }

    pub(super) fn repeated(&mut self, ty: Type, bits: u64) -> Value {
        let node = self
            .editor
            .function
            .constant(ty, from_lanes(ty.block(), |_| bits));
        self.push(node)
    }

    /// The constant whose lanes are `first`, `first + stride`, and so on.
    pub(super) fn ramp(&mut self, ty: Type, first: i64, stride: i64) -> Value {
        let at = |lane: u32| first.wrapping_add(stride.wrapping_mul(lane.into()));
        let node = match ty.halved().filter(|_| ty.is_long()) {
            Some(half) => {
                let starts = [first, at(half.lanes())];
                Node::new(
                    Opcode::Vconcat,
                    ty,
                    &starts.map(|first| self.ramp(half, first, stride)),
                )
            }
            None => {
                let bits = from_lanes(ty, |lane| at(lane) as u64);
                self.editor.function.constant(ty, bits)
            }
        };
        self.push(node)
    }

    pub(super) fn half(&mut self, x: Value, is_high: bool) -> Value {
        let op = if is_high { Opcode::Vhigh } else { Opcode::Vlow };
        let ty = self.type_of(x).halved().expect("it has four lanes or more");
        self.push(Node::new(op, ty, &[x]))
    }

    /// Takes each byte of each block from the position that `source` gives.
    pub(super) fn shuffled(&mut self, x: Value, source: impl Fn(u32) -> u32) -> Value {
        self.shuffled_pair([x, x], source)
    }

    /// The bytes of the second vector have the positions from 16.
    pub(super) fn shuffled_pair(&mut self, pair: [Value; 2], source: impl Fn(u32) -> u32) -> Value {
        let ty = self.type_of(pair[0]);
        let bytes = Type::vector(Type::I8, ty.bytes()).expect("it fills a register");
        let mask = from_lanes(Type::I8X16, |byte| source(byte).into());
        let (mask, pair) = (
            self.editor.function.constants.intern(mask),
            pair.map(|x| self.cast(x, bytes)),
        );
        let shuffled = self.push(Node::new(Opcode::Shuffle, bytes, &pair).with_constant(mask));
        self.cast(shuffled, ty)
    }

    pub(super) fn reversed(&mut self, x: Value) -> Value {
        let size = self.type_of(x).lane().bytes();
        let within_blocks = self.shuffled(x, |byte| byte ^ (16 - size));
        let mut blocks = self.blocks(within_blocks);
        blocks.reverse();
        self.joined(&blocks)
    }

    /// Its parts of 128 bits.
    pub(super) fn blocks(&mut self, x: Value) -> Vec<Value> {
        if !self.type_of(x).is_long() {
            return vec![x];
        }
        let halves = [false, true].map(|is_high| self.half(x, is_high));
        halves.map(|half| self.blocks(half)).concat()
    }

    pub(super) fn joined(&mut self, blocks: &[Value]) -> Value {
        if let [block] = *blocks {
            return block;
        }
        let (low, high) = blocks.split_at(blocks.len() / 2);
        let halves = [low, high].map(|half| self.joined(half));
        let ty = self
            .type_of(halves[0])
            .doubled()
            .expect("it fits a register");
        self.push(Node::new(Opcode::Vconcat, ty, &halves))
    }
}
