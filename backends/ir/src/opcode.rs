//! The one table of operations. The parser, printer, verifier and ISLE declarations all read it.

use crate::immediates::spelled_enum;
use crate::{Effects, Type};

/// A set of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    Any,
    Basic,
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
            Self::Basic => ty.is_basic(),
            Self::Int => ty.is_int() && ty.is_basic(),
            Self::Float => ty.is_float() && ty.is_basic(),
            Self::IntFrom(bits) => Self::Int.contains(ty) && ty.bits() >= bits.into(),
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
    /// The address of data.
    Symbol,
    Call,
    CallIndirect,
    Trap,
    CondTrap,
    Jump,
    /// A value chooses among edges.
    Branch,
    Return,
}

struct Row {
    format: Format,
    class: TypeClass,
    effects: Effects,
    commutative: bool,
    arity: u8,
    has_value: bool,
}

const fn arity(format: Format) -> u8 {
    use Format::*;
    match format {
        Param | Const | Nullary | StackAddr | FuncAddr | Symbol | Call | CallIndirect | Trap
        | Jump | Return => 0,
        Result | Unary | Convert(..) | Load(_) | CondTrap | Branch => 1,
        Binary | Shift | Checksum | Overflow | BinaryTrap | IntCompare | FloatCompare
        | Store(_) => 2,
        Ternary | Select => 3,
    }
}

const fn has_value(format: Format) -> bool {
    use Format::*;
    !matches!(
        format,
        Store(_) | Call | CallIndirect | Trap | CondTrap | Jump | Branch | Return
    )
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
                effects: Effects::$effect,
                commutative: opcodes!(@flag $($flag)?),
                arity: arity($format),
                has_value: has_value($format),
            }),*]
        };
    };
}

opcodes! {
    Param "param": Param, Any, PURE;
    Result "result": Result, Any, PURE;
    Iconst "iconst": Const, Int, PURE;
    F32const "f32const": Const, Only(F32), PURE;
    F64const "f64const": Const, Only(F64), PURE;

    Iadd "iadd": Binary, Int, PURE, commutative;
    Isub "isub": Binary, Int, PURE;
    Ineg "ineg": Unary, Int, PURE;
    Iabs "iabs": Unary, Int, PURE;
    Imul "imul": Binary, Int, PURE, commutative;
    Umulhi "umulhi": Binary, Int, PURE, commutative;
    Smulhi "smulhi": Binary, Int, PURE, commutative;
    Udiv "udiv": Binary, Int, TRAPS;
    Sdiv "sdiv": Binary, Int, TRAPS;
    Urem "urem": Binary, Int, TRAPS;
    Srem "srem": Binary, Int, TRAPS;
    Umin "umin": Binary, Int, PURE, commutative;
    Umax "umax": Binary, Int, PURE, commutative;
    Smin "smin": Binary, Int, PURE, commutative;
    Smax "smax": Binary, Int, PURE, commutative;
    UaddOverflow "uadd_overflow": Overflow, Int, PURE, commutative;
    SaddOverflow "sadd_overflow": Overflow, Int, PURE, commutative;
    UsubOverflow "usub_overflow": Overflow, Int, PURE;
    SsubOverflow "ssub_overflow": Overflow, Int, PURE;
    UmulOverflow "umul_overflow": Overflow, Int, PURE, commutative;
    SmulOverflow "smul_overflow": Overflow, Int, PURE, commutative;
    UaddOverflowTrap "uadd_overflow_trap": BinaryTrap, Int, TRAPS, commutative;

    Band "band": Binary, Basic, PURE, commutative;
    Bor "bor": Binary, Basic, PURE, commutative;
    Bxor "bxor": Binary, Basic, PURE, commutative;
    Bnot "bnot": Unary, Basic, PURE;
    Bitselect "bitselect": Ternary, Basic, PURE;
    Bmask "bmask": Convert(Int, Free), Int, PURE;
    Ishl "ishl": Shift, Int, PURE;
    Ushr "ushr": Shift, Int, PURE;
    Sshr "sshr": Shift, Int, PURE;
    Rotl "rotl": Shift, Int, PURE;
    Rotr "rotr": Shift, Int, PURE;
    Clz "clz": Unary, Int, PURE;
    Cls "cls": Unary, Int, PURE;
    Ctz "ctz": Unary, Int, PURE;
    Popcnt "popcnt": Unary, Int, PURE;
    Bswap "bswap": Unary, IntFrom(16), PURE;
    Bitrev "bitrev": Unary, Int, PURE;
    // The low and high halves of a carry-less product. CLIF has neither.
    Clmul "clmul": Binary, Int, PURE, commutative;
    Clmulhi "clmulhi": Binary, Int, PURE, commutative;
    // Nor has it these, which `eval` defines.
    Pdep "pdep": Binary, IntFrom(32), PURE;
    Pext "pext": Binary, IntFrom(32), PURE;
    Bytemap "bytemap": Binary, Only(I64), PURE;
    Crc32 "crc32": Checksum, Only(I32), PURE;
    Crc32c "crc32c": Checksum, Only(I32), PURE;

    Icmp "icmp": IntCompare, Int, PURE;
    Select "select": Select, Basic, PURE;
    Uextend "uextend": Convert(Int, Wider), Int, PURE;
    Sextend "sextend": Convert(Int, Wider), Int, PURE;
    Ireduce "ireduce": Convert(Int, Narrower), Int, PURE;
    Bitcast "bitcast": Convert(Basic, Same), Basic, PURE;

    Fadd "fadd": Binary, Float, PURE;
    Fsub "fsub": Binary, Float, PURE;
    Fmul "fmul": Binary, Float, PURE;
    Fdiv "fdiv": Binary, Float, PURE;
    Fma "fma": Ternary, Float, PURE;
    Sqrt "sqrt": Unary, Float, PURE;
    Fneg "fneg": Unary, Float, PURE;
    Fabs "fabs": Unary, Float, PURE;
    Fcopysign "fcopysign": Binary, Float, PURE;
    Fmin "fmin": Binary, Float, PURE;
    Fmax "fmax": Binary, Float, PURE;
    Ceil "ceil": Unary, Float, PURE;
    Floor "floor": Unary, Float, PURE;
    Trunc "trunc": Unary, Float, PURE;
    Nearest "nearest": Unary, Float, PURE;
    Fcmp "fcmp": FloatCompare, Float, PURE;
    Fpromote "fpromote": Convert(Float, Wider), Float, PURE;
    Fdemote "fdemote": Convert(Float, Narrower), Float, PURE;
    FcvtToUint "fcvt_to_uint": Convert(Float, Free), Int, TRAPS;
    FcvtToSint "fcvt_to_sint": Convert(Float, Free), Int, TRAPS;
    FcvtToUintSat "fcvt_to_uint_sat": Convert(Float, Free), Int, PURE;
    FcvtToSintSat "fcvt_to_sint_sat": Convert(Float, Free), Int, PURE;
    FcvtFromUint "fcvt_from_uint": Convert(Int, Free), Float, PURE;
    FcvtFromSint "fcvt_from_sint": Convert(Int, Free), Float, PURE;

    Load "load": Load(None), Any, READS;
    Uload8 "uload8": Load(Some(I8)), IntFrom(16), READS;
    Sload8 "sload8": Load(Some(I8)), IntFrom(16), READS;
    Uload16 "uload16": Load(Some(I16)), IntFrom(32), READS;
    Sload16 "sload16": Load(Some(I16)), IntFrom(32), READS;
    Uload32 "uload32": Load(Some(I32)), Only(I64), READS;
    Sload32 "sload32": Load(Some(I32)), Only(I64), READS;
    Store "store": Store(None), Any, WRITES;
    Istore8 "istore8": Store(Some(I8)), IntFrom(16), WRITES;
    Istore16 "istore16": Store(Some(I16)), IntFrom(32), WRITES;
    Istore32 "istore32": Store(Some(I32)), Only(I64), WRITES;
    StackAddr "stack_addr": StackAddr, Only(I64), PURE;
    FuncAddr "func_addr": FuncAddr, Only(I64), PURE;

    Call "call": Call, Any, CALLS;
    CallIndirect "call_indirect": CallIndirect, Any, CALLS;
    Trapz "trapz": CondTrap, Int, TRAPS;
    Trapnz "trapnz": CondTrap, Int, TRAPS;
    Trap "trap": Trap, Any, ENDS;
    Jump "jump": Jump, Any, ENDS;
    Brif "brif": Branch, Int, ENDS;
    BrTable "br_table": Branch, Only(I32), ENDS;
    Return "return": Return, Any, ENDS;

    // A `select` that no pass may fold or turn into a branch, so that it holds under speculation.
    SelectSpectreGuard "select_spectre_guard": Select, Basic, PURE;
    SymbolValue "symbol_value": Symbol, Only(I64), PURE;
    GetFramePointer "get_frame_pointer": Nullary, Only(I64), PURE;
    GetStackPointer "get_stack_pointer": Nullary, Only(I64), PURE;
    GetReturnAddress "get_return_address": Nullary, Only(I64), PURE;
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
    pub fn effects(self) -> Effects {
        TABLE[self as usize].effects
    }

    /// Whether every target compiles it at the basic types, by rules or by an expansion.
    #[inline]
    pub fn is_basic(self) -> bool {
        self <= Self::Return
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
        TABLE[self as usize].has_value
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
