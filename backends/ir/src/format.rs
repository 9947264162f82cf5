//! The shapes that operations have: their operands, their immediates, and the types of each.

use crate::Type;

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeClass(u64);

/// The class of the types `$ty` for which `$test` holds.
macro_rules! class {
    ($ty:ident => $test:expr) => {{
        let (mut set, mut index) = (0, 0);
        while index < Type::COUNT {
            let $ty = Type::ALL[index];
            set |= ($test as u64) << index;
            index += 1;
        }
        TypeClass(set)
    }};
}

pub(crate) mod classes {
    use super::TypeClass;
    use crate::Type::{self, *};

    pub const ANY: TypeClass = class!(_ty => true);
    pub const INT: TypeClass = class!(ty => ty.is_int());
    /// The integers that fit one register.
    pub const WORD: TypeClass = word_from(8);
    /// The scalar floats that have arithmetic.
    pub const FLOAT: TypeClass = class!(ty => matches!(ty, F32 | F64));
    pub const VECTOR: TypeClass = class!(ty => ty.is_vector());
    pub const FULL_VECTOR: TypeClass = class!(ty => ty.is_vector() && ty.bits() >= 128);
    pub const INT_VECTOR: TypeClass = class!(ty => ty.is_vector() && ty.lane().is_int());
    pub const FLOAT_VECTOR: TypeClass = class!(ty => ty.is_vector() && ty.lane().is_float());

    // Each of these has scalars, and the vectors of them.
    pub const INT_LANES: TypeClass = class!(ty => ty.lane().is_int());
    pub const WORD_LANES: TypeClass = class!(ty => WORD.contains(ty.lane()));
    pub const FLOAT_LANES: TypeClass = class!(ty => FLOAT.contains(ty.lane()));
    pub const ANY_FLOAT_LANES: TypeClass = class!(ty => ty.lane().is_float());

    /// An `i64x2` is accessed as one `i128`, which is how those reach a target.
    pub const ATOMIC: TypeClass = class!(ty => ty.is_int() || matches!(ty, I64X2));
    pub const SWAPPABLE: TypeClass = class!(ty => ty.is_int() && ty.bits() > 8);
    pub const WIDENABLE: TypeClass =
        class!(ty => INT_VECTOR.contains(ty) && ty.block().lanes() > 2);
    pub const NARROWABLE: TypeClass = class!(ty => INT_VECTOR.contains(ty) && ty.lane().bits() > 8);
    pub const FIXED_POINT: TypeClass =
        class!(ty => matches!(ty.block(), I16X4 | I16X8 | I32X2 | I32X4));
    pub const HALVABLE: TypeClass = class!(ty => ty.halved().is_some());
    pub const DOUBLABLE: TypeClass = class!(ty => ty.is_vector() && ty.doubled().is_some());

    pub const LANES_OF_64: TypeClass = class!(ty => matches!(ty.lane(), I64));
    pub const VECTOR_OF_64: TypeClass = class!(ty => ty.is_vector() && LANES_OF_64.contains(ty));

    /// The class, and `i8x16`.
    pub const fn or_bytes(class: TypeClass) -> TypeClass {
        TypeClass(class.0 | only(I8X16).0)
    }

    pub const fn word_from(bits: u32) -> TypeClass {
        class!(ty => ty.is_int() && ty.is_basic() && ty.bits() >= bits)
    }

    /// A vector of 128 bits, and the long vectors of the same lanes.
    pub const fn blocks_of(block: Type) -> TypeClass {
        class!(ty => ty.block().index() == block.index())
    }

    pub const fn only(ty: Type) -> TypeClass {
        TypeClass(1 << ty.index())
    }
}

impl TypeClass {
    /// Whether the type is in the class.
    #[inline]
    pub const fn contains(self, ty: Type) -> bool {
        self.0 >> ty.index() & 1 != 0
    }

    /// The class's type, if it has exactly one.
    #[inline]
    pub fn single(self) -> Option<Type> {
        let is_single = self.0.is_power_of_two();
        is_single.then(|| Type::ALL[self.0.trailing_zeros() as usize])
    }

    /// The type that the text may leave out: the only one of the class that CLIF has.
    pub fn implied(self) -> Option<Type> {
        Self(self.0 & const { class!(ty => !ty.is_long()).0 }).single()
    }

    /// The types of the class.
    pub fn types(self) -> impl Iterator<Item = Type> + Clone {
        Type::ALL
            .iter()
            .copied()
            .filter(move |&ty| self.contains(ty))
    }
}

/// How a conversion's result compares with its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// It has more bits.
    Wider,
    /// It has fewer bits.
    Narrower,
    /// It has as many bits.
    Same,
    /// It may have any size.
    Free,
    /// Both are scalars, or both are vectors with as many lanes of the same width.
    Lanewise,
    /// As many lanes, each of them wider.
    WiderLanes,
    /// As many lanes, each of them narrower.
    NarrowerLanes,
}

impl Width {
    /// Whether a conversion between these types is well formed.
    pub fn allows(self, from: Type, to: Type) -> bool {
        match self {
            Self::Wider => to.bits() > from.bits(),
            Self::Narrower => to.bits() < from.bits(),
            Self::Same => to.bits() == from.bits(),
            Self::Free => true,
            Self::Lanewise => to.as_int() == from.as_int() || !(to.is_vector() || from.is_vector()),
            Self::WiderLanes => to.lanes() == from.lanes() && to.bits() > from.bits(),
            Self::NarrowerLanes => Self::WiderLanes.allows(to, from),
        }
    }
}

/// How the type of a result follows from that of the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// An `i8` that is 0 or 1.
    Flag,
    /// Half as many lanes, twice as wide.
    Widened,
    /// Twice as many lanes, half as wide.
    Narrowed,
    /// A scalar twice as wide.
    Doubled,
    /// Half as many lanes of the same type.
    Halved,
    /// Twice as many lanes of the same type.
    Joined,
}

/// The operands and immediates of an operation. `T` is its controlling type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A block parameter.
    Param,
    /// A result of the call before it, or the flag of the overflow operation before it.
    Result,
    /// A constant whose bits are in the node.
    Const,
    /// A constant whose bits are in `Function::constants`.
    WideConst,
    /// `-> T`
    Nullary,
    /// `T -> T`
    Unary,
    /// `T, T -> T`
    Binary,
    /// `T, T, T -> T`
    Ternary,
    /// `T, int -> T`
    Shift,
    /// `int, T -> T`: data of any width, and a running sum.
    Checksum,
    /// `int, T, T -> T`
    Select,
    /// `T, T -> T, i8`
    Overflow,
    /// `T, T, i8 -> T, i8`
    Carry,
    /// `T, T, trap code -> T`
    BinaryTrap,
    /// `condition, T, T -> i8`. For vectors, each lane of the result is all ones or all zeros.
    IntCompare,
    /// As `IntCompare`, with a condition on floats.
    FloatCompare,
    /// `operand -> T`
    Convert(TypeClass, Width),
    /// `T -> shape`
    Derive(Shape),
    /// `T, T -> shape`
    Combine(Shape),
    /// `lane -> T`
    Splat,
    /// `T, index -> lane`
    ExtractLane,
    /// `T, lane, index -> T`
    InsertLane,
    /// `T, T, mask -> T`
    Shuffle,
    /// `flags, address, offset -> T`; holds the type in memory if that is not `T`.
    Load(Option<Type>),
    /// `flags, T, address, offset`; holds the type in memory if that is not `T`.
    Store(Option<Type>),
    /// `flags, address, i64 -> T`: a bit for each lane to read. The other lanes are zero.
    MaskedLoad,
    /// `flags, T, address, i64`: a bit for each lane to write.
    MaskedStore,
    /// `flags, address -> T`
    AtomicLoad,
    /// `flags, T, address`
    AtomicStore,
    /// `flags, operation, address, T -> T`
    AtomicRmw,
    /// `flags, address, expected T, new T -> T`
    AtomicCas,
    /// `slot, offset -> address`
    StackAddr,
    /// `function -> address`
    FuncAddr,
    /// The address of data.
    Symbol,
    /// No operands, and no result.
    Marker,
    /// `T`, and no result.
    Consume,
    /// `function, arguments -> results`
    Call,
    /// `signature, address, arguments -> results`
    CallIndirect,
    /// A call that takes the place of the calling function.
    TailCall,
    /// The same through a pointer.
    TailCallIndirect,
    /// `trap code`
    Trap,
    /// `condition, trap code`
    CondTrap,
    /// One edge.
    Jump,
    /// A value chooses among edges.
    Branch,
    /// The function's results.
    Return,
}

impl Format {
    pub(crate) const fn arity(self) -> u8 {
        use Format::*;
        match self {
            Param | Const | WideConst | Nullary | StackAddr | FuncAddr | Symbol | Marker | Call
            | CallIndirect | TailCall | TailCallIndirect | Trap | Jump | Return => 0,
            Result | Unary | Convert(..) | Derive(_) | Splat | ExtractLane | Load(_)
            | AtomicLoad | Consume | CondTrap | Branch => 1,
            Binary | Shift | Checksum | Overflow | BinaryTrap | IntCompare | FloatCompare
            | Combine(_) | InsertLane | Shuffle | Store(_) | MaskedLoad | AtomicStore
            | AtomicRmw => 2,
            Ternary | Select | Carry | MaskedStore | AtomicCas => 3,
        }
    }

    pub(crate) const fn has_value(self) -> bool {
        use Format::*;
        let is_statement = matches!(
            self,
            Store(_) | MaskedStore | AtomicStore | Marker | Consume | CondTrap
        );
        !(is_statement || self.is_call() || matches!(self, Trap | Jump | Branch | Return))
    }

    /// Whether it is any of the four kinds of call.
    #[inline]
    pub const fn is_call(self) -> bool {
        use Format::*;
        matches!(self, Call | CallIndirect | TailCall | TailCallIndirect)
    }

    /// The operand that is the address, if the operation accesses memory and so has flags.
    #[inline]
    pub const fn address_operand(self) -> Option<usize> {
        use Format::*;
        match self {
            Load(_) | MaskedLoad | AtomicLoad | AtomicRmw | AtomicCas => Some(0),
            Store(_) | MaskedStore | AtomicStore => Some(1),
            _ => None,
        }
    }

    /// The operand whose type is the controlling type, if there is one.
    #[inline]
    pub const fn controlling_operand(self) -> Option<usize> {
        use Format::*;
        match self {
            Select | AtomicRmw => Some(1),
            AtomicCas => Some(2),
            Unary | Binary | Ternary | Shift | Overflow | Carry | BinaryTrap | IntCompare
            | FloatCompare | Derive(_) | Combine(_) | ExtractLane | InsertLane | Shuffle
            | Store(_) | MaskedStore | AtomicStore | Consume | CondTrap | Branch => Some(0),
            _ => None,
        }
    }

    /// Whether a node's own type may differ from its controlling type.
    #[inline]
    pub const fn derives_type(self) -> bool {
        use Format::*;
        matches!(
            self,
            IntCompare | FloatCompare | Derive(_) | Combine(_) | ExtractLane
        )
    }

    /// The type of a node with this controlling type. It is arbitrary if the operation is not
    /// defined for that type.
    #[inline]
    pub fn node_type(self, ty: Type) -> Type {
        let shape = match self {
            Self::IntCompare | Self::FloatCompare if ty.is_vector() => return ty.as_int(),
            Self::IntCompare | Self::FloatCompare => return Type::I8,
            Self::ExtractLane => return ty.lane(),
            Self::Derive(shape) | Self::Combine(shape) => shape,
            _ => return ty,
        };
        let (bits, lanes) = match shape {
            Shape::Halved => return ty.halved().unwrap_or(ty),
            Shape::Joined => return ty.doubled().unwrap_or(ty),
            Shape::Flag => (8, 1),
            Shape::Widened => (ty.lane().bits() * 2, ty.lanes() / 2),
            Shape::Narrowed => (ty.lane().bits() / 2, ty.lanes() * 2),
            Shape::Doubled => (ty.bits() * 2, 1),
        };
        let derived = Type::int(bits).and_then(|lane| Type::vector(lane, lanes));
        derived.unwrap_or(ty)
    }

    /// The types that operand `index` may have, given the controlling type.
    #[inline]
    pub fn operand_class(self, index: usize, ty: Type) -> TypeClass {
        use {Format::*, classes::*};
        match (self, index) {
            (Shift, 1) | (Select, 0) => INT,
            (Checksum, 0) => WORD,
            (Carry, 2) => only(Type::I8),
            (MaskedLoad, 1) | (MaskedStore, 2) => only(Type::I64),
            (Convert(class, _), _) => class,
            (Splat, _) | (InsertLane, 1) => only(ty.lane()),
            _ if self.address_operand() == Some(index) => only(Type::I64),
            _ => only(ty),
        }
    }
}
