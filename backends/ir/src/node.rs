//! Ids, and the 16-byte node that is both an instruction and its value.

use crate::{AtomicOp, Effects, FloatCC, Format, IntCC, MemFlags, Opcode, Span, TrapCode, Type};
use std::fmt;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// Its position in the array that it indexes.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

id!(
    /// A node of a function: an instruction, and the value that it computes.
    Value "v"
);
id!(
    /// A basic block. The entry is `Block(0)`.
    Block "block"
);
id!(
    /// A stack slot of a function.
    StackSlot "ss"
);
id!(
    /// A function that another declares.
    FuncRef "fn"
);
id!(
    /// A signature that a function declares.
    SigRef "sig"
);
id!(
    /// Data that a function declares.
    SymbolRef "gv"
);
id!(
    /// A constant that is too wide for a node.
    ConstRef "const"
);
id!(
    /// An alias region: memory that no access in another region touches.
    Region "region"
);

impl Value {
    /// The node `count` places after this one.
    #[inline]
    pub const fn offset(self, count: u32) -> Self {
        Self(self.0 + count)
    }
}

/// An operation with its operands. Unused fields are zero, so equal nodes compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// With this layout, `key` is two loads.
#[repr(C, align(8))]
pub struct Node {
    /// The operation.
    pub op: Opcode,
    /// The type of the value. Meaningless if the node has none.
    pub ty: Type,
    /// A condition, a trap code, memory flags, a lane, or a call's number of results.
    small: u16,
    /// Operands first. The rest holds an id (word 0); an offset, an atomic operation or the id of a
    /// wide constant (word 2); or a constant or span (words 1 and 2).
    words: [Value; 3],
}

impl Node {
    /// A node with at most three operands and no immediates.
    #[inline]
    pub fn new(op: Opcode, ty: Type, operands: &[Value]) -> Self {
        let word = |index: usize| operands.get(index).copied().unwrap_or_default();
        let words = [word(0), word(1), word(2)];
        Self {
            op,
            ty,
            small: 0,
            words,
        }
    }

    /// A scalar constant of at most 64 bits, from the low bits of `bits`.
    #[inline]
    pub fn constant(ty: Type, bits: u64) -> Self {
        let op = match ty {
            Type::F16 => Opcode::F16const,
            Type::F32 => Opcode::F32const,
            Type::F64 => Opcode::F64const,
            _ => Opcode::Iconst,
        };
        let bits = bits & ty.mask();
        Self::new(
            op,
            ty,
            &[Value(0), Value(bits as u32), Value((bits >> 32) as u32)],
        )
    }

    /// A comparison of integers, with a scalar result.
    #[inline]
    pub fn icmp(cc: IntCC, x: Value, y: Value) -> Self {
        Self::new(Opcode::Icmp, Type::I8, &[x, y]).with_small(cc as u16)
    }

    /// A comparison of floats, with a scalar result.
    #[inline]
    pub fn fcmp(cc: FloatCC, x: Value, y: Value) -> Self {
        Self::new(Opcode::Fcmp, Type::I8, &[x, y]).with_small(cc as u16)
    }

    #[inline]
    fn with_small(self, small: u16) -> Self {
        Self { small, ..self }
    }

    /// Sets the controlling type.
    #[inline]
    pub fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// Sets the lane of an `extractlane` or `insertlane`.
    #[inline]
    pub fn with_lane(self, lane: u8) -> Self {
        self.with_small(lane.into())
    }

    /// Sets the bits of a `vconst` or `f128const`, or the mask of a `shuffle`.
    #[inline]
    pub fn with_constant(mut self, constant: ConstRef) -> Self {
        self.words[2] = Value(constant.0);
        self
    }

    /// Sets the operation of an `atomic_rmw`.
    #[inline]
    pub fn with_atomic_op(mut self, op: AtomicOp) -> Self {
        self.words[2] = Value(op as u32);
        self
    }

    /// Sets the code of an instruction that traps.
    #[inline]
    pub fn with_trap_code(self, code: TrapCode) -> Self {
        self.with_small(code.0.into())
    }

    /// Sets the flags of a load or store.
    #[inline]
    pub fn with_flags(self, flags: MemFlags) -> Self {
        self.with_small(flags.0)
    }

    /// Sets how many results a call has.
    #[inline]
    pub fn with_result_count(self, count: u16) -> Self {
        self.with_small(count)
    }

    /// Sets the offset of a load, a store or a `stack_addr`.
    #[inline]
    pub fn with_offset(mut self, offset: i32) -> Self {
        self.set_offset(offset);
        self
    }

    /// As [`Self::with_offset`], in place.
    #[inline]
    pub fn set_offset(&mut self, offset: i32) {
        self.words[2] = Value(offset as u32);
    }

    /// Sets the slot, function, signature, symbol or block that the node names.
    #[inline]
    pub fn with_id(mut self, id: u32) -> Self {
        self.words[0] = Value(id);
        self
    }

    /// Sets the arguments of a call or return, or the edges of a branch.
    #[inline]
    pub fn with_span(mut self, span: Span) -> Self {
        self.words[1] = Value(span.start);
        self.words[2] = Value(span.end);
        self
    }

    /// The operands that the node itself holds, which leaves out those in lists.
    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.words[..self.op.arity()]
    }

    /// As [`Self::operands`], to change them.
    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Value] {
        &mut self.words[..self.op.arity()]
    }

    /// Sets operand `index`, without a check that the operation has so many.
    #[inline]
    pub fn set_operand(&mut self, index: usize, value: Value) {
        self.words[index] = value;
    }

    /// Operand `index`, without a check that the operation has so many.
    #[inline]
    pub fn operand(&self, index: usize) -> Value {
        self.words[index]
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub fn bits(&self) -> u64 {
        u64::from(self.words[1].0) | u64::from(self.words[2].0) << 32
    }

    /// The bits, if the node is a constant that holds them itself.
    #[inline]
    pub fn as_constant(&self) -> Option<u64> {
        self.op.is_constant().then(|| self.bits())
    }

    /// The condition of an `icmp`. Like the other accessors, it is arbitrary on other nodes.
    #[inline]
    pub fn int_cc(&self) -> IntCC {
        *IntCC::ALL
            .get(usize::from(self.small))
            .unwrap_or(&IntCC::Eq)
    }

    /// The condition of an `fcmp`.
    #[inline]
    pub fn float_cc(&self) -> FloatCC {
        *FloatCC::ALL
            .get(usize::from(self.small))
            .unwrap_or(&FloatCC::Eq)
    }

    /// The operation of an `atomic_rmw`.
    #[inline]
    pub fn atomic_op(&self) -> AtomicOp {
        *AtomicOp::ALL
            .get(self.words[2].index())
            .unwrap_or(&AtomicOp::Add)
    }

    /// The lane of an `extractlane` or `insertlane`.
    #[inline]
    pub fn lane(&self) -> u8 {
        self.small as u8
    }

    /// The wide constant, or the mask of a `shuffle`.
    #[inline]
    pub fn constant_ref(&self) -> ConstRef {
        ConstRef(self.words[2].0)
    }

    /// The code of an instruction that traps.
    #[inline]
    pub fn trap_code(&self) -> TrapCode {
        TrapCode(self.small as u8)
    }

    /// The flags of a load or store.
    #[inline]
    pub fn flags(&self) -> MemFlags {
        MemFlags(self.small)
    }

    /// Whether the node is a load without `notrap`, whose fault is an effect like any other.
    #[inline]
    pub fn is_faulting_load(&self) -> bool {
        self.op.effects() == Effects::READS && !self.flags().contains(MemFlags::NOTRAP)
    }

    /// The offset of a load, a store or a `stack_addr`.
    #[inline]
    pub fn offset(&self) -> i32 {
        self.words[2].0 as i32
    }

    /// The offset of an access of any kind. That of an atomic or a masked one is zero.
    #[inline]
    pub fn access_offset(&self) -> i32 {
        if self.op.effects().is_ordered() {
            0
        } else {
            self.offset()
        }
    }

    /// The slot of a `stack_addr`.
    #[inline]
    pub fn slot(&self) -> StackSlot {
        StackSlot(self.words[0].0)
    }

    /// The function of a direct call or a `func_addr`.
    #[inline]
    pub fn func_ref(&self) -> FuncRef {
        FuncRef(self.words[0].0)
    }

    /// The signature of an indirect call.
    #[inline]
    pub fn sig_ref(&self) -> SigRef {
        SigRef(self.words[0].0)
    }

    /// The data whose address is taken.
    #[inline]
    pub fn symbol(&self) -> SymbolRef {
        SymbolRef(self.words[0].0)
    }

    /// The block of a parameter.
    #[inline]
    pub fn block(&self) -> Block {
        Block(self.words[0].0)
    }

    #[inline]
    fn span_if(&self, present: bool) -> Span {
        let (start, end) = if present {
            (self.words[1].0, self.words[2].0)
        } else {
            (0, 0)
        };
        Span { start, end }
    }

    /// The arguments of a call or return, in `Function::lists`. An indirect callee comes first.
    #[inline]
    pub fn list(&self) -> Span {
        self.span_if(matches!(
            self.op,
            Opcode::Call
                | Opcode::CallIndirect
                | Opcode::Return
                | Opcode::ReturnCall
                | Opcode::ReturnCallIndirect
        ))
    }

    /// The edges of a branch, in `Function::edges`: taken then not taken, or default then table.
    #[inline]
    pub fn edges(&self) -> Span {
        self.span_if(matches!(
            self.op,
            Opcode::Jump | Opcode::Brif | Opcode::BrTable
        ))
    }

    /// How many `Opcode::Result` nodes follow this one.
    #[inline]
    pub fn result_nodes(&self) -> u32 {
        match self.op.format() {
            Format::Call | Format::CallIndirect => self.small.into(),
            Format::Overflow | Format::Carry => 1,
            _ => 0,
        }
    }

    /// The node as two words, for hashing.
    #[inline]
    pub fn key(&self) -> (u64, u64) {
        let head = self.op as u64 | (self.ty as u64) << 8 | u64::from(self.small) << 16;
        (head | u64::from(self.words[0].0) << 32, self.bits())
    }
}
