//! iced's names for each operation at each size.

use crate::context::rules::{
    AluOp, BitOp, CC, FloatOp, FloatUnaryOp, FmaOp, ShiftOp, Size, UnaryOp, VexOp,
};
use iced_x86::Code::{self, *};
use pastey::paste;

/// One code for each `Size`; `INVALID` where the hardware has none.
pub type BySize = [Code; 4];

const fn wide(dword: Code, qword: Code) -> BySize {
    [INVALID, INVALID, dword, qword]
}

pub struct AluCodes {
    pub to_rm: BySize,
    pub from_rm: BySize,
    pub short_imm: BySize,
    pub full_imm: BySize,
    /// With al, ax, eax or rax, the full immediate needs no ModRM byte.
    pub accumulator: BySize,
}

pub fn alu(op: AluOp) -> &'static AluCodes {
    macro_rules! forms {
        ($op:ident) => {
            paste!(forms!($op,
                [[<$op _r8_rm8>], [<$op _r16_rm16>], [<$op _r32_rm32>], [<$op _r64_rm64>]],
                [INVALID, [<$op _rm16_imm8>], [<$op _rm32_imm8>], [<$op _rm64_imm8>]]))
        };
        ($op:ident, $from_rm:expr, $short_imm:expr) => {
            paste!(&AluCodes {
                to_rm: [[<$op _rm8_r8>], [<$op _rm16_r16>], [<$op _rm32_r32>], [<$op _rm64_r64>]],
                from_rm: $from_rm,
                short_imm: $short_imm,
                full_imm: [[<$op _rm8_imm8>], [<$op _rm16_imm16>], [<$op _rm32_imm32>], [<$op _rm64_imm32>]],
                accumulator: [[<$op _AL_imm8>], [<$op _AX_imm16>], [<$op _EAX_imm32>], [<$op _RAX_imm32>]],
            })
        };
    }
    match op {
        AluOp::Add => forms!(Add),
        AluOp::Sub => forms!(Sub),
        AluOp::And => forms!(And),
        AluOp::Or => forms!(Or),
        AluOp::Xor => forms!(Xor),
        AluOp::Cmp => forms!(Cmp),
        AluOp::Test => forms!(Test, [INVALID; 4], [INVALID; 4]),
    }
}

/// The four sizes of an operation on one register or memory operand.
macro_rules! on_rm {
    ($op:ident $($suffix:tt)?) => {
        paste!([[<$op _rm8 $(_ $suffix)?>], [<$op _rm16 $(_ $suffix)?>], [<$op _rm32 $(_ $suffix)?>], [<$op _rm64 $(_ $suffix)?>]])
    };
}

pub const MUL: BySize = on_rm!(Mul);
pub const IMUL_WIDE: BySize = on_rm!(Imul);
pub const DIV: BySize = on_rm!(Div);
pub const IDIV: BySize = on_rm!(Idiv);
pub const IMUL: BySize = [INVALID, Imul_r16_rm16, Imul_r32_rm32, Imul_r64_rm64];
pub const IMUL_SHORT: BySize = wide(Imul_r32_rm32_imm8, Imul_r64_rm64_imm8);
pub const IMUL_FULL: BySize = wide(Imul_r32_rm32_imm32, Imul_r64_rm64_imm32);
pub const SIGN_FILL: BySize = [INVALID, Cwd, Cdq, Cqo];
pub const STORE: BySize = [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64];
pub const STORE_IMM: BySize = [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32];
pub const ZERO_EXTEND: BySize = [Movzx_r32_rm8, Movzx_r32_rm16, Mov_r32_rm32, Mov_r64_rm64];
pub const SIGN_EXTEND_32: BySize = [Movsx_r32_rm8, Movsx_r32_rm16, INVALID, INVALID];
pub const SIGN_EXTEND_64: BySize = [Movsx_r64_rm8, Movsx_r64_rm16, Movsxd_r64_rm32, INVALID];
pub const LEA: BySize = wide(Lea_r32_m, Lea_r64_m);
pub const BT: BySize = wide(Bt_rm32_r32, Bt_rm64_r64);
pub const BT_IMM: BySize = wide(Bt_rm32_imm8, Bt_rm64_imm8);
pub const SBB: BySize = wide(Sbb_r32_rm32, Sbb_r64_rm64);
pub const CRC32C: BySize = [
    Crc32_r32_rm8,
    Crc32_r32_rm16,
    Crc32_r32_rm32,
    Crc32_r64_rm64,
];
pub const RORX: BySize = wide(VEX_Rorx_r32_rm32_imm8, VEX_Rorx_r64_rm64_imm8);

pub fn unary(op: UnaryOp) -> BySize {
    match op {
        UnaryOp::Neg => on_rm!(Neg),
        UnaryOp::Not => on_rm!(Not),
        UnaryOp::Bswap => wide(Bswap_r32, Bswap_r64),
    }
}

/// By cl, by 1, and by an immediate.
pub fn shift(op: ShiftOp) -> &'static [BySize; 3] {
    macro_rules! forms {
        ($op:ident) => { &[on_rm!($op CL), on_rm!($op 1), on_rm!($op imm8)] };
    }
    match op {
        ShiftOp::Shl => forms!(Shl),
        ShiftOp::Shr => forms!(Shr),
        ShiftOp::Sar => forms!(Sar),
        ShiftOp::Rol => forms!(Rol),
        ShiftOp::Ror => forms!(Ror),
    }
}

macro_rules! from_rm {
    ($op:ident) => { paste!(wide([<$op _r32_rm32>], [<$op _r64_rm64>])) };
}

pub fn bits(op: BitOp) -> BySize {
    match op {
        BitOp::Bsf => from_rm!(Bsf),
        BitOp::Bsr => from_rm!(Bsr),
        BitOp::Tzcnt => from_rm!(Tzcnt),
        BitOp::Lzcnt => from_rm!(Lzcnt),
        BitOp::Popcnt => from_rm!(Popcnt),
        BitOp::Blsi => from_rm!(VEX_Blsi),
        BitOp::Blsr => from_rm!(VEX_Blsr),
        BitOp::Blsmsk => from_rm!(VEX_Blsmsk),
    }
}

/// The codes, and whether the register operand comes before the register or memory one.
pub fn vex(op: VexOp) -> (BySize, bool) {
    macro_rules! register_last {
        ($op:ident) => { (paste!(wide([<$op _r32_rm32_r32>], [<$op _r64_rm64_r64>])), false) };
    }
    match op {
        VexOp::Andn => (wide(VEX_Andn_r32_r32_rm32, VEX_Andn_r64_r64_rm64), true),
        VexOp::Pdep => (wide(VEX_Pdep_r32_r32_rm32, VEX_Pdep_r64_r64_rm64), true),
        VexOp::Pext => (wide(VEX_Pext_r32_r32_rm32, VEX_Pext_r64_r64_rm64), true),
        VexOp::Shlx => register_last!(VEX_Shlx),
        VexOp::Shrx => register_last!(VEX_Shrx),
        VexOp::Sarx => register_last!(VEX_Sarx),
        VexOp::Bzhi => register_last!(VEX_Bzhi),
    }
}

macro_rules! by_condition {
    ($op:ident $operands:ident) => { by_condition!($op $operands: o no b ae e ne be a s ns p np l ge le g) };
    ($op:ident $operands:ident: $($cc:ident)*) => { paste!([$([<$op $cc _ $operands>]),*]) };
}

pub fn set(cc: CC) -> Code {
    by_condition!(Set rm8)[cc as usize]
}

pub fn cmov(cc: CC, size: Size) -> Code {
    const CODES: [[Code; 16]; 2] = [by_condition!(Cmov r32_rm32), by_condition!(Cmov r64_rm64)];
    CODES[usize::from(size == Size::S64)][cc as usize]
}

macro_rules! scalar {
    ($op:ident $($operands:ident)? $(, $suffix:ident)?) => {
        paste!(wide([<$op ss_ $($operands _)? xmm_xmmm32 $(_ $suffix)?>], [<$op sd_ $($operands _)? xmm_xmmm64 $(_ $suffix)?>]))
    };
}

pub const FLOAT_LOAD: BySize = scalar!(Mov);
pub const FLOAT_STORE: BySize = wide(Movss_xmmm32_xmm, Movsd_xmmm64_xmm);
pub const FLOAT_COMPARE: BySize = scalar!(Ucomi);

pub const TO_FLOAT_REG: BySize = wide(Movd_xmm_rm32, Movq_xmm_rm64);
pub const TO_INT_REG: BySize = wide(Movd_rm32_xmm, Movq_rm64_xmm);

pub fn fma(op: FmaOp) -> BySize {
    match op {
        FmaOp::Madd => scalar!(VEX_Vfmadd213 xmm),
        FmaOp::Msub => scalar!(VEX_Vfmsub213 xmm),
        FmaOp::Nmadd => scalar!(VEX_Vfnmadd213 xmm),
        FmaOp::Nmsub => scalar!(VEX_Vfnmsub213 xmm),
    }
}

/// The SSE codes and the AVX ones.
pub fn float(op: FloatOp) -> (BySize, BySize) {
    macro_rules! bitwise {
        ($op:ident $vex:ident) => { paste!(([[<$op ps_xmm_xmmm128>]; 4], [[<$vex ps_xmm_xmm_xmmm128>]; 4])) };
    }
    match op {
        FloatOp::Add => (scalar!(Add), scalar!(VEX_Vadd xmm)),
        FloatOp::Sub => (scalar!(Sub), scalar!(VEX_Vsub xmm)),
        FloatOp::Mul => (scalar!(Mul), scalar!(VEX_Vmul xmm)),
        FloatOp::Div => (scalar!(Div), scalar!(VEX_Vdiv xmm)),
        FloatOp::Min => (scalar!(Min), scalar!(VEX_Vmin xmm)),
        FloatOp::Max => (scalar!(Max), scalar!(VEX_Vmax xmm)),
        FloatOp::And => bitwise!(And VEX_Vand),
        FloatOp::AndNot => bitwise!(Andn VEX_Vandn),
        FloatOp::Or => bitwise!(Or VEX_Vor),
        FloatOp::Xor => bitwise!(Xor VEX_Vxor),
    }
}

/// The codes, and the rounding mode if they take one.
pub fn float_unary(op: FloatUnaryOp) -> (BySize, Option<u8>) {
    let round = |mode| (scalar!(Round, imm8), Some(mode));
    match op {
        FloatUnaryOp::Sqrt => (scalar!(Sqrt), None),
        FloatUnaryOp::Convert => (wide(Cvtss2sd_xmm_xmmm32, Cvtsd2ss_xmm_xmmm64), None),
        FloatUnaryOp::Nearest => round(0),
        FloatUnaryOp::Floor => round(1),
        FloatUnaryOp::Ceil => round(2),
        FloatUnaryOp::Trunc => round(3),
    }
}

/// By the integer's size.
pub fn int_to_float(float: Size) -> BySize {
    match float {
        Size::S32 => wide(Cvtsi2ss_xmm_rm32, Cvtsi2ss_xmm_rm64),
        _ => wide(Cvtsi2sd_xmm_rm32, Cvtsi2sd_xmm_rm64),
    }
}

/// By the integer's size.
pub fn float_to_int(float: Size) -> BySize {
    match float {
        Size::S32 => wide(Cvttss2si_r32_xmmm32, Cvttss2si_r64_xmmm32),
        _ => wide(Cvttsd2si_r32_xmmm64, Cvttsd2si_r64_xmmm64),
    }
}
