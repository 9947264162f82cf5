//! The one table of operations. The parser, printer, verifier and ISLE declarations all read it.

use crate::immediates::spelled_enum;
use crate::{Effects, Format, Shape, Type, TypeClass, Width};

struct Row {
    format: Format,
    class: TypeClass,
    effects: Effects,
    commutative: bool,
    arity: u8,
    has_value: bool,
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
            use {Format::*, Shape::*, Type::*, Width::*, crate::format::classes::*};
            [$(Row {
                format: $format,
                class: $class,
                effects: Effects::$effect,
                commutative: opcodes!(@flag $($flag)?),
                arity: $format.arity(),
                has_value: $format.has_value(),
            }),*]
        };
    };
}

opcodes! {
    Param "param": Param, ANY, PURE;
    Result "result": Result, ANY, PURE;
    Iconst "iconst": Const, WORD, PURE;
    F32const "f32const": Const, only(F32), PURE;
    F64const "f64const": Const, only(F64), PURE;

    Iadd "iadd": Binary, INT_LANES, PURE, commutative;
    Isub "isub": Binary, INT_LANES, PURE;
    Ineg "ineg": Unary, INT_LANES, PURE;
    Iabs "iabs": Unary, INT_LANES, PURE;
    Imul "imul": Binary, INT_LANES, PURE, commutative;
    Umulhi "umulhi": Binary, WORD_LANES, PURE, commutative;
    Smulhi "smulhi": Binary, WORD_LANES, PURE, commutative;
    Udiv "udiv": Binary, WORD, TRAPS;
    Sdiv "sdiv": Binary, WORD, TRAPS;
    Urem "urem": Binary, WORD, TRAPS;
    Srem "srem": Binary, WORD, TRAPS;
    Umin "umin": Binary, INT_LANES, PURE, commutative;
    Umax "umax": Binary, INT_LANES, PURE, commutative;
    Smin "smin": Binary, INT_LANES, PURE, commutative;
    Smax "smax": Binary, INT_LANES, PURE, commutative;
    UaddOverflow "uadd_overflow": Overflow, INT, PURE, commutative;
    SaddOverflow "sadd_overflow": Overflow, INT, PURE, commutative;
    UsubOverflow "usub_overflow": Overflow, INT, PURE;
    SsubOverflow "ssub_overflow": Overflow, INT, PURE;
    UmulOverflow "umul_overflow": Overflow, WORD, PURE, commutative;
    SmulOverflow "smul_overflow": Overflow, WORD, PURE, commutative;
    UaddOverflowTrap "uadd_overflow_trap": BinaryTrap, WORD, TRAPS, commutative;

    Band "band": Binary, ANY, PURE, commutative;
    Bor "bor": Binary, ANY, PURE, commutative;
    Bxor "bxor": Binary, ANY, PURE, commutative;
    Bnot "bnot": Unary, ANY, PURE;
    Bitselect "bitselect": Ternary, ANY, PURE;
    Bmask "bmask": Convert(INT, Free), INT, PURE;
    Ishl "ishl": Shift, INT_LANES, PURE;
    Ushr "ushr": Shift, INT_LANES, PURE;
    Sshr "sshr": Shift, INT_LANES, PURE;
    Rotl "rotl": Shift, INT_LANES, PURE;
    Rotr "rotr": Shift, INT_LANES, PURE;
    Clz "clz": Unary, INT, PURE;
    Cls "cls": Unary, INT, PURE;
    Ctz "ctz": Unary, INT, PURE;
    Popcnt "popcnt": Unary, INT_LANES, PURE;
    Bswap "bswap": Unary, SWAPPABLE, PURE;
    Bitrev "bitrev": Unary, or_bytes(INT), PURE;
    // The low and high halves of a carry-less product. CLIF has neither.
    Clmul "clmul": Binary, or_bytes(WORD), PURE, commutative;
    Clmulhi "clmulhi": Binary, WORD, PURE, commutative;
    // Nor has it these, which `eval` defines.
    Pdep "pdep": Binary, word_from(32), PURE;
    Pext "pext": Binary, word_from(32), PURE;
    Bytemap "bytemap": Binary, LANES_OF_64, PURE;
    Crc32 "crc32": Checksum, only(I32), PURE;
    Crc32c "crc32c": Checksum, only(I32), PURE;

    Icmp "icmp": IntCompare, INT_LANES, PURE;
    Select "select": Select, ANY, PURE;
    Uextend "uextend": Convert(INT, Wider), INT, PURE;
    Sextend "sextend": Convert(INT, Wider), INT, PURE;
    Ireduce "ireduce": Convert(INT, Narrower), INT, PURE;
    Bitcast "bitcast": Convert(ANY, Same), ANY, PURE;

    Fadd "fadd": Binary, FLOAT_LANES, PURE;
    Fsub "fsub": Binary, FLOAT_LANES, PURE;
    Fmul "fmul": Binary, FLOAT_LANES, PURE;
    Fdiv "fdiv": Binary, FLOAT_LANES, PURE;
    Fma "fma": Ternary, FLOAT_LANES, PURE;
    Sqrt "sqrt": Unary, FLOAT_LANES, PURE;
    Fneg "fneg": Unary, ANY_FLOAT_LANES, PURE;
    Fabs "fabs": Unary, ANY_FLOAT_LANES, PURE;
    Fcopysign "fcopysign": Binary, ANY_FLOAT_LANES, PURE;
    Fmin "fmin": Binary, FLOAT_LANES, PURE;
    Fmax "fmax": Binary, FLOAT_LANES, PURE;
    Ceil "ceil": Unary, FLOAT_LANES, PURE;
    Floor "floor": Unary, FLOAT_LANES, PURE;
    Trunc "trunc": Unary, FLOAT_LANES, PURE;
    Nearest "nearest": Unary, FLOAT_LANES, PURE;
    Fcmp "fcmp": FloatCompare, FLOAT_LANES, PURE;
    Fpromote "fpromote": Convert(FLOAT, Wider), FLOAT, PURE;
    Fdemote "fdemote": Convert(FLOAT, Narrower), FLOAT, PURE;
    FcvtToUint "fcvt_to_uint": Convert(FLOAT, Free), WORD, TRAPS;
    FcvtToSint "fcvt_to_sint": Convert(FLOAT, Free), WORD, TRAPS;
    FcvtToUintSat "fcvt_to_uint_sat": Convert(FLOAT_LANES, Lanewise), WORD_LANES, PURE;
    FcvtToSintSat "fcvt_to_sint_sat": Convert(FLOAT_LANES, Lanewise), WORD_LANES, PURE;
    FcvtFromUint "fcvt_from_uint": Convert(WORD_LANES, Lanewise), FLOAT_LANES, PURE;
    FcvtFromSint "fcvt_from_sint": Convert(WORD_LANES, Lanewise), FLOAT_LANES, PURE;

    Load "load": Load(None), ANY, READS;
    Uload8 "uload8": Load(Some(I8)), word_from(16), READS;
    Sload8 "sload8": Load(Some(I8)), word_from(16), READS;
    Uload16 "uload16": Load(Some(I16)), word_from(32), READS;
    Sload16 "sload16": Load(Some(I16)), word_from(32), READS;
    Uload32 "uload32": Load(Some(I32)), only(I64), READS;
    Sload32 "sload32": Load(Some(I32)), only(I64), READS;
    Store "store": Store(None), ANY, WRITES;
    Istore8 "istore8": Store(Some(I8)), word_from(16), WRITES;
    Istore16 "istore16": Store(Some(I16)), word_from(32), WRITES;
    Istore32 "istore32": Store(Some(I32)), only(I64), WRITES;
    StackAddr "stack_addr": StackAddr, only(I64), PURE;
    FuncAddr "func_addr": FuncAddr, only(I64), PURE;

    Call "call": Call, ANY, CALLS;
    CallIndirect "call_indirect": CallIndirect, ANY, CALLS;
    Trapz "trapz": CondTrap, INT, TRAPS;
    Trapnz "trapnz": CondTrap, INT, TRAPS;
    Trap "trap": Trap, ANY, ENDS;
    Jump "jump": Jump, ANY, ENDS;
    Brif "brif": Branch, INT, ENDS;
    BrTable "br_table": Branch, only(I32), ENDS;
    Return "return": Return, ANY, ENDS;

    // A `select` that no pass may fold or turn into a branch, so that it holds under speculation.
    SelectSpectreGuard "select_spectre_guard": Select, ANY, PURE;
    SymbolValue "symbol_value": Symbol, only(I64), PURE;
    GetFramePointer "get_frame_pointer": Nullary, only(I64), PURE;
    GetStackPointer "get_stack_pointer": Nullary, only(I64), PURE;
    GetReturnAddress "get_return_address": Nullary, only(I64), PURE;
    TlsValue "tls_value": Symbol, only(I64), PURE;
    GetPinnedReg "get_pinned_reg": Nullary, only(I64), ORDERED;
    SetPinnedReg "set_pinned_reg": Consume, only(I64), ORDERED;
    Debugtrap "debugtrap": Marker, ANY, BARRIER;
    ReturnCall "return_call": TailCall, ANY, TAIL_CALLS;
    ReturnCallIndirect "return_call_indirect": TailCallIndirect, ANY, TAIL_CALLS;

    F16const "f16const": Const, only(F16), PURE;
    F128const "f128const": WideConst, only(F128), PURE;
    Iconcat "iconcat": Combine(Doubled), WORD, PURE;
    // The third operand is a carry or a borrow if it is not zero.
    UaddOverflowCin "uadd_overflow_cin": Carry, INT, PURE;
    SaddOverflowCin "sadd_overflow_cin": Carry, INT, PURE;
    UsubOverflowBin "usub_overflow_bin": Carry, INT, PURE;
    SsubOverflowBin "ssub_overflow_bin": Carry, INT, PURE;

    // All of these are sequentially consistent.
    AtomicLoad "atomic_load": AtomicLoad, ATOMIC, BARRIER;
    AtomicStore "atomic_store": AtomicStore, ATOMIC, BARRIER;
    AtomicRmw "atomic_rmw": AtomicRmw, ATOMIC, BARRIER;
    AtomicCas "atomic_cas": AtomicCas, ATOMIC, BARRIER;
    Fence "fence": Marker, ANY, BARRIER;

    Vconst "vconst": WideConst, VECTOR, PURE;
    Splat "splat": Splat, VECTOR, PURE;
    ScalarToVector "scalar_to_vector": Splat, VECTOR, PURE;
    Extractlane "extractlane": ExtractLane, VECTOR, PURE;
    Insertlane "insertlane": InsertLane, VECTOR, PURE;
    Shuffle "shuffle": Shuffle, blocks_of(I8X16), PURE;
    Swizzle "swizzle": Binary, blocks_of(I8X16), PURE;
    VanyTrue "vany_true": Derive(Flag), VECTOR, PURE;
    VallTrue "vall_true": Derive(Flag), VECTOR, PURE;
    VhighBits "vhigh_bits": Convert(VECTOR, Free), WORD, PURE;
    AvgRound "avg_round": Binary, INT_VECTOR, PURE, commutative;
    UaddSat "uadd_sat": Binary, INT_VECTOR, PURE, commutative;
    SaddSat "sadd_sat": Binary, INT_VECTOR, PURE, commutative;
    UsubSat "usub_sat": Binary, INT_VECTOR, PURE;
    SsubSat "ssub_sat": Binary, INT_VECTOR, PURE;
    SqmulRoundSat "sqmul_round_sat": Binary, FIXED_POINT, PURE, commutative;
    IaddPairwise "iadd_pairwise": Binary, INT_VECTOR, PURE;
    // Each 128 bits are the whole carry-less product of their even, or odd, lanes. CLIF has neither.
    ClmulEven "clmul_even": Binary, VECTOR_OF_64, PURE, commutative;
    ClmulOdd "clmul_odd": Binary, VECTOR_OF_64, PURE, commutative;
    Snarrow "snarrow": Combine(Narrowed), NARROWABLE, PURE;
    Unarrow "unarrow": Combine(Narrowed), NARROWABLE, PURE;
    Uunarrow "uunarrow": Combine(Narrowed), NARROWABLE, PURE;
    SwidenLow "swiden_low": Derive(Widened), WIDENABLE, PURE;
    SwidenHigh "swiden_high": Derive(Widened), WIDENABLE, PURE;
    UwidenLow "uwiden_low": Derive(Widened), WIDENABLE, PURE;
    UwidenHigh "uwiden_high": Derive(Widened), WIDENABLE, PURE;
    Fvdemote "fvdemote": Convert(only(F64X2), Free), only(F32X4), PURE;
    FvpromoteLow "fvpromote_low": Convert(only(F32X4), Free), only(F64X2), PURE;
    Uload8x8 "uload8x8": Load(Some(I8X8)), only(I16X8), READS;
    Sload8x8 "sload8x8": Load(Some(I8X8)), only(I16X8), READS;
    Uload16x4 "uload16x4": Load(Some(I16X4)), only(I32X4), READS;
    Sload16x4 "sload16x4": Load(Some(I16X4)), only(I32X4), READS;
    Uload32x2 "uload32x2": Load(Some(I32X2)), only(I64X2), READS;
    Sload32x2 "sload32x2": Load(Some(I32X2)), only(I64X2), READS;

    // CLIF has none of these. The first six keep the lanes in order, even across blocks.
    Vconcat "vconcat": Combine(Joined), DOUBLABLE, PURE;
    Vlow "vlow": Derive(Halved), HALVABLE, PURE;
    Vhigh "vhigh": Derive(Halved), HALVABLE, PURE;
    Vuextend "vuextend": Convert(INT_VECTOR, WiderLanes), INT_VECTOR, PURE;
    Vsextend "vsextend": Convert(INT_VECTOR, WiderLanes), INT_VECTOR, PURE;
    Vireduce "vireduce": Convert(INT_VECTOR, NarrowerLanes), INT_VECTOR, PURE;
    // Each lane is shifted by the same lane of the second operand, modulo its width.
    Vishl "vishl": Binary, INT_VECTOR, PURE;
    Vushr "vushr": Binary, INT_VECTOR, PURE;
    Vsshr "vsshr": Binary, INT_VECTOR, PURE;
    // These touch only the lanes whose bits are set in a mask. No pass moves or removes them.
    MaskedLoad "masked_load": MaskedLoad, FULL_VECTOR, BARRIER;
    MaskedStore "masked_store": MaskedStore, FULL_VECTOR, BARRIER;

    // What x86's instructions of these names do. WebAssembly's relaxed SIMD is made of them.
    Blendv "blendv": Ternary, VECTOR, PURE;
    X86Pshufb "x86_pshufb": Binary, blocks_of(I8X16), PURE;
    X86Pmulhrsw "x86_pmulhrsw": Binary, blocks_of(I16X8), PURE, commutative;
    X86Pmaddubsw "x86_pmaddubsw": Combine(Widened), blocks_of(I8X16), PURE;
    // Each lane is the sum of the distances between the operands' bytes in it. CLIF lacks it.
    X86Psadbw "x86_psadbw": Binary, VECTOR_OF_64, PURE, commutative;
    X86Cvtt2dq "x86_cvtt2dq": Convert(FLOAT_VECTOR, Lanewise), INT_VECTOR, PURE;
}

impl Opcode {
    /// Its operands and immediates.
    #[inline]
    pub const fn format(self) -> Format {
        TABLE[self as usize].format
    }

    /// The types that may control this operation.
    #[inline]
    pub fn type_class(self) -> TypeClass {
        TABLE[self as usize].class
    }

    /// What it does besides computing its result.
    #[inline]
    pub const fn effects(self) -> Effects {
        TABLE[self as usize].effects
    }

    /// Whether every target compiles it at the basic types, by rules or by an expansion.
    #[inline]
    pub fn is_basic(self) -> bool {
        self <= Self::Return
    }

    /// Whether it treats a long vector as a whole. Any other arithmetic works on each block by itself.
    #[inline]
    pub fn crosses_blocks(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            Vconcat | Vlow | Vhigh | Vuextend | Vsextend | Vireduce
        ) || matches!(self, ScalarToVector | Extractlane | Insertlane)
            || matches!(self, VanyTrue | VallTrue | VhighBits)
    }

    /// Whether its first two operands can be exchanged.
    #[inline]
    pub fn is_commutative(self) -> bool {
        TABLE[self as usize].commutative
    }

    /// How many operands the node itself holds. Lists and edges hold others.
    #[inline]
    pub fn arity(self) -> usize {
        TABLE[self as usize].arity.into()
    }

    /// Whether it is a constant whose node holds its bits.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(
            self,
            Self::Iconst | Self::F32const | Self::F64const | Self::F16const
        )
    }

    /// Whether the node can be an operand.
    #[inline]
    pub fn has_value(self) -> bool {
        TABLE[self as usize].has_value
    }

    /// The operand whose type is the controlling type, if there is one.
    #[inline]
    pub fn controlling_operand(self) -> Option<usize> {
        self.format().controlling_operand()
    }
}
