//! The one table of operations. The parser, printer, verifier and ISLE declarations all read it.

use crate::Type;
use crate::immediates::spelled_enum;

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    Any,
    Int,
    Float,
    /// Integers of at least this many bits.
    IntFrom(u8),
    Only(Type),
}

impl TypeClass {
    pub fn contains(self, ty: Type) -> bool {
        match self {
            Self::Any => true,
            Self::Int => !ty.is_float(),
            Self::Float => ty.is_float(),
            Self::IntFrom(bits) => !ty.is_float() && ty.bits() >= bits.into(),
            Self::Only(only) => ty == only,
        }
    }
}

/// How a conversion's result compares with its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Wider,
    Narrower,
    Same,
    Free,
}

/// The operands and immediates of an operation. `T` is its controlling type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A block parameter.
    Param,
    /// A result of the call before it, or the flag of the overflow operation before it.
    Result,
    Const,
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
    /// `T, T, trap code -> T`
    BinaryTrap,
    /// `condition, T, T -> i8`
    IntCompare,
    FloatCompare,
    /// `operand -> T`
    Convert(TypeClass, Width),
    /// `flags, address, offset -> T`; holds the type in memory if that is not `T`.
    Load(Option<Type>),
    /// `flags, T, address, offset`; holds the type in memory if that is not `T`.
    Store(Option<Type>),
    StackAddr,
    FuncAddr,
    Call,
    CallIndirect,
    Trap,
    CondTrap,
    Jump,
    /// A value chooses among edges.
    Branch,
    Return,
}

/// What an operation does besides computing its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    Reads,
    Traps,
    Writes,
    /// Ends its block.
    Ends,
}

struct Row {
    format: Format,
    class: TypeClass,
    effect: Effect,
    commutative: bool,
    arity: u8,
}

const fn arity(format: Format) -> u8 {
    use Format::*;
    match format {
        Param | Const | StackAddr | FuncAddr | Call | CallIndirect | Trap | Jump | Return => 0,
        Result | Unary | Convert(..) | Load(_) | CondTrap | Branch => 1,
        Binary | Shift | Checksum | Overflow | BinaryTrap | IntCompare | FloatCompare
        | Store(_) => 2,
        Ternary | Select => 3,
    }
}

macro_rules! opcodes {
    (@flag) => { false };
    (@flag commutative) => { true };
    ($($variant:ident $text:literal: $format:expr, $class:expr, $effect:ident $(, $flag:ident)?;)*) => {
        spelled_enum! {
            /// An operation.
            Opcode { $($variant $text)* }
        }

        static TABLE: [Row; Opcode::ALL.len()] = {
            use {Format::*, Type::*, TypeClass::*, Width::*};
            [$(Row {
                format: $format,
                class: $class,
                effect: Effect::$effect,
                commutative: opcodes!(@flag $($flag)?),
                arity: arity($format),
            }),*]
        };
    };
}

opcodes! {
    Param "param": Param, Any, Pure;
    Result "result": Result, Any, Pure;
    Iconst "iconst": Const, Int, Pure;
    F32const "f32const": Const, Only(F32), Pure;
    F64const "f64const": Const, Only(F64), Pure;

    Iadd "iadd": Binary, Int, Pure, commutative;
    Isub "isub": Binary, Int, Pure;
    Ineg "ineg": Unary, Int, Pure;
    Iabs "iabs": Unary, Int, Pure;
    Imul "imul": Binary, Int, Pure, commutative;
    Umulhi "umulhi": Binary, Int, Pure, commutative;
    Smulhi "smulhi": Binary, Int, Pure, commutative;
    Udiv "udiv": Binary, Int, Traps;
    Sdiv "sdiv": Binary, Int, Traps;
    Urem "urem": Binary, Int, Traps;
    Srem "srem": Binary, Int, Traps;
    Umin "umin": Binary, Int, Pure, commutative;
    Umax "umax": Binary, Int, Pure, commutative;
    Smin "smin": Binary, Int, Pure, commutative;
    Smax "smax": Binary, Int, Pure, commutative;
    UaddOverflow "uadd_overflow": Overflow, Int, Pure, commutative;
    SaddOverflow "sadd_overflow": Overflow, Int, Pure, commutative;
    UsubOverflow "usub_overflow": Overflow, Int, Pure;
    SsubOverflow "ssub_overflow": Overflow, Int, Pure;
    UmulOverflow "umul_overflow": Overflow, Int, Pure, commutative;
    SmulOverflow "smul_overflow": Overflow, Int, Pure, commutative;
    UaddOverflowTrap "uadd_overflow_trap": BinaryTrap, Int, Traps, commutative;

    Band "band": Binary, Any, Pure, commutative;
    Bor "bor": Binary, Any, Pure, commutative;
    Bxor "bxor": Binary, Any, Pure, commutative;
    Bnot "bnot": Unary, Any, Pure;
    Bitselect "bitselect": Ternary, Any, Pure;
    Bmask "bmask": Convert(Int, Free), Int, Pure;
    Ishl "ishl": Shift, Int, Pure;
    Ushr "ushr": Shift, Int, Pure;
    Sshr "sshr": Shift, Int, Pure;
    Rotl "rotl": Shift, Int, Pure;
    Rotr "rotr": Shift, Int, Pure;
    Clz "clz": Unary, Int, Pure;
    Cls "cls": Unary, Int, Pure;
    Ctz "ctz": Unary, Int, Pure;
    Popcnt "popcnt": Unary, Int, Pure;
    Bswap "bswap": Unary, IntFrom(16), Pure;
    Bitrev "bitrev": Unary, Int, Pure;
    // The low and high halves of a carry-less product. CLIF has neither.
    Clmul "clmul": Binary, Int, Pure, commutative;
    Clmulhi "clmulhi": Binary, Int, Pure, commutative;
    // Nor has it these, which `eval` defines.
    Pdep "pdep": Binary, IntFrom(32), Pure;
    Pext "pext": Binary, IntFrom(32), Pure;
    Bytemap "bytemap": Binary, Only(I64), Pure;
    Crc32 "crc32": Checksum, Only(I32), Pure;
    Crc32c "crc32c": Checksum, Only(I32), Pure;

    Icmp "icmp": IntCompare, Int, Pure;
    Select "select": Select, Any, Pure;
    Uextend "uextend": Convert(Int, Wider), Int, Pure;
    Sextend "sextend": Convert(Int, Wider), Int, Pure;
    Ireduce "ireduce": Convert(Int, Narrower), Int, Pure;
    Bitcast "bitcast": Convert(Any, Same), Any, Pure;

    Fadd "fadd": Binary, Float, Pure;
    Fsub "fsub": Binary, Float, Pure;
    Fmul "fmul": Binary, Float, Pure;
    Fdiv "fdiv": Binary, Float, Pure;
    Fma "fma": Ternary, Float, Pure;
    Sqrt "sqrt": Unary, Float, Pure;
    Fneg "fneg": Unary, Float, Pure;
    Fabs "fabs": Unary, Float, Pure;
    Fcopysign "fcopysign": Binary, Float, Pure;
    Fmin "fmin": Binary, Float, Pure;
    Fmax "fmax": Binary, Float, Pure;
    Ceil "ceil": Unary, Float, Pure;
    Floor "floor": Unary, Float, Pure;
    Trunc "trunc": Unary, Float, Pure;
    Nearest "nearest": Unary, Float, Pure;
    Fcmp "fcmp": FloatCompare, Float, Pure;
    Fpromote "fpromote": Convert(Float, Wider), Float, Pure;
    Fdemote "fdemote": Convert(Float, Narrower), Float, Pure;
    FcvtToUint "fcvt_to_uint": Convert(Float, Free), Int, Traps;
    FcvtToSint "fcvt_to_sint": Convert(Float, Free), Int, Traps;
    FcvtToUintSat "fcvt_to_uint_sat": Convert(Float, Free), Int, Pure;
    FcvtToSintSat "fcvt_to_sint_sat": Convert(Float, Free), Int, Pure;
    FcvtFromUint "fcvt_from_uint": Convert(Int, Free), Float, Pure;
    FcvtFromSint "fcvt_from_sint": Convert(Int, Free), Float, Pure;

    Load "load": Load(None), Any, Reads;
    Uload8 "uload8": Load(Some(I8)), IntFrom(16), Reads;
    Sload8 "sload8": Load(Some(I8)), IntFrom(16), Reads;
    Uload16 "uload16": Load(Some(I16)), IntFrom(32), Reads;
    Sload16 "sload16": Load(Some(I16)), IntFrom(32), Reads;
    Uload32 "uload32": Load(Some(I32)), Only(I64), Reads;
    Sload32 "sload32": Load(Some(I32)), Only(I64), Reads;
    Store "store": Store(None), Any, Writes;
    Istore8 "istore8": Store(Some(I8)), IntFrom(16), Writes;
    Istore16 "istore16": Store(Some(I16)), IntFrom(32), Writes;
    Istore32 "istore32": Store(Some(I32)), Only(I64), Writes;
    StackAddr "stack_addr": StackAddr, Only(I64), Pure;
    FuncAddr "func_addr": FuncAddr, Only(I64), Pure;

    Call "call": Call, Any, Writes;
    CallIndirect "call_indirect": CallIndirect, Any, Writes;
    Trapz "trapz": CondTrap, Int, Traps;
    Trapnz "trapnz": CondTrap, Int, Traps;
    Trap "trap": Trap, Any, Ends;
    Jump "jump": Jump, Any, Ends;
    Brif "brif": Branch, Int, Ends;
    BrTable "br_table": Branch, Only(I32), Ends;
    Return "return": Return, Any, Ends;
}

impl Opcode {
    #[inline]
    pub fn format(self) -> Format {
        TABLE[self as usize].format
    }

    /// The types that may control this operation.
    #[inline]
    pub fn type_class(self) -> TypeClass {
        TABLE[self as usize].class
    }

    #[inline]
    pub fn effect(self) -> Effect {
        TABLE[self as usize].effect
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        TABLE[self as usize].commutative
    }

    /// How many operands the node itself holds. Lists and edges hold others.
    #[inline]
    pub fn arity(self) -> usize {
        TABLE[self as usize].arity.into()
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Iconst | Self::F32const | Self::F64const)
    }

    /// Whether the node can be an operand.
    #[inline]
    pub fn has_value(self) -> bool {
        !matches!(self.effect(), Effect::Writes | Effect::Ends) && self.format() != Format::CondTrap
    }

    /// The operand whose type is the controlling type, if there is one.
    #[inline]
    pub fn controlling_operand(self) -> Option<usize> {
        use Format::*;
        match self.format() {
            Select => Some(1),
            Unary | Binary | Ternary | Shift | Overflow | BinaryTrap | IntCompare
            | FloatCompare | Store(_) | CondTrap | Branch => Some(0),
            _ => None,
        }
    }
}
