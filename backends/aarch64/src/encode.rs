//! Instruction words, from the encoders that Arm's machine-readable specification generates.
//!
//! A64 keeps registers in the same bits of nearly every instruction. So an instruction is encoded
//! once, when a rule selects it, with those fields zero, and emission fills them in.

use crate::imm::{Bitmask, Step};
use crate::rules::*;
use aarchmrs_instructions::A64::control::{
    branch_imm::*, branch_reg::*, compbranch::*, condbranch::*, testbranch::*,
};
use aarchmrs_instructions::A64::dpimm::{
    addsub_imm::*, bitfield::*, extract::*, log_imm::*, movewide::*, pcreladdr::*,
};
use aarchmrs_instructions::A64::dpreg::{
    addsub_ext::*, addsub_shift::*, condcmp_imm::*, condcmp_reg::*, condsel::*,
};
use aarchmrs_instructions::A64::dpreg::{dp_1src::*, dp_2src::*, dp_3src::*, log_shift::*};
use aarchmrs_instructions::A64::ldst::{
    ldst_immpost::*, ldst_immpre::*, ldstpair_post::*, ldstpair_pre::*, loadlit::*,
};
use aarchmrs_instructions::A64::ldst::{ldst_pos::*, ldst_regoff::*, ldst_unscaled::*};
use aarchmrs_instructions::A64::reserved::perm_undef::*;
use aarchmrs_instructions::A64::simd_dp::{
    asimdall::*, asimddiff::*, asimdimm::*, asimdmisc::*, asimdsame::*,
};
use aarchmrs_instructions::A64::simd_dp::{
    asimdshf::*, asisdshf::*, float2int::*, floatccmp::*, floatcmp::*,
};
use aarchmrs_instructions::A64::simd_dp::{
    floatdp1::*, floatdp2::*, floatdp3::*, floatimm::*, floatsel::*,
};
use aarchmrs_types::BitValue;

/// Where the register fields start. Loads, stores and branches keep their `Rt` in `RD`.
pub const RD: u32 = 0;
pub const RN: u32 = 5;
pub const RA: u32 = 10;
pub const RM: u32 = 16;

/// A register field that is filled in later.
const R: BitValue<5> = BitValue(0);

/// The word of one encoder, which the library keeps in a module of the same name.
macro_rules! word {
    ($encoder:ident $(, $field:expr)*) => {
        $encoder::$encoder($($field.into()),*).unpack()
    };
}

/// The word of whichever encoder `$key` selects, all of which take the same fields.
macro_rules! choose {
    ($key:expr, $fields:tt, { $($pattern:pat => $encoder:ident),* $(,)? }) => {
        match $key { $($pattern => choose!(@ $encoder $fields)),* }
    };
    (@ $encoder:ident ($($field:expr),*)) => { word!($encoder $(, $field)*) };
}

/// As `choose`, with a 32-bit and a 64-bit encoder for each key.
macro_rules! sized {
    ($key:expr, $size:expr, $fields:tt, { $($pattern:pat => $narrow:ident / $wide:ident),* $(,)? }) => {
        choose!(($key, $size), $fields, { $(($pattern, Size::S32) => $narrow, ($pattern, Size::S64) => $wide),* })
    };
    ($size:expr, $fields:tt, $narrow:ident / $wide:ident) => {
        choose!($size, $fields, { Size::S32 => $narrow, Size::S64 => $wide })
    };
}

impl Op {
    #[rustfmt::skip]
    pub fn word(&self) -> u32 {
        use {ArithOp::*, FloatBinaryOp::*, FloatMulOp::*, FloatUnaryOp::*, LogicOp::*, Sign::*, Size::*};
        match *self {
            Op::ArithImm { op, size, imm } => sized!(op, size, (imm.shifted, imm.bits, R, R), {
                Add => ADD_32_addsub_imm / ADD_64_addsub_imm,
                Adds => ADDS_32S_addsub_imm / ADDS_64S_addsub_imm,
                Sub => SUB_32_addsub_imm / SUB_64_addsub_imm,
                Subs => SUBS_32S_addsub_imm / SUBS_64S_addsub_imm,
            }),
            Op::ArithShifted { op, size, shift, amount } => sized!(op, size, (shift as u32, R, amount, R, R), {
                Add => ADD_32_addsub_shift / ADD_64_addsub_shift,
                Adds => ADDS_32_addsub_shift / ADDS_64_addsub_shift,
                Sub => SUB_32_addsub_shift / SUB_64_addsub_shift,
                Subs => SUBS_32_addsub_shift / SUBS_64_addsub_shift,
            }),
            Op::ArithExtended { op, size, extend, amount } => sized!(op, size, (R, extend as u32, amount, R, R), {
                Add => ADD_32_addsub_ext / ADD_64_addsub_ext,
                Adds => ADDS_32S_addsub_ext / ADDS_64S_addsub_ext,
                Sub => SUB_32_addsub_ext / SUB_64_addsub_ext,
                Subs => SUBS_32S_addsub_ext / SUBS_64S_addsub_ext,
            }),
            Op::LogicImm { op, size: S32, mask: Bitmask { immr, imms, .. } } => choose!(op, (immr, imms, R, R), {
                And => AND_32_log_imm, Ands => ANDS_32S_log_imm, Orr => ORR_32_log_imm, Eor => EOR_32_log_imm,
            }),
            Op::LogicImm { op, size: S64, mask: Bitmask { n, immr, imms, .. } } => choose!(op, (n, immr, imms, R, R), {
                And => AND_64_log_imm, Ands => ANDS_64S_log_imm, Orr => ORR_64_log_imm, Eor => EOR_64_log_imm,
            }),
            Op::LogicShifted { op, invert, size, shift, amount } => sized!((op, invert), size, (shift as u32, R, amount, R, R), {
                (And, false) => AND_32_log_shift / AND_64_log_shift,
                (And, true) => BIC_32_log_shift / BIC_64_log_shift,
                (Ands, false) => ANDS_32_log_shift / ANDS_64_log_shift,
                (Ands, true) => BICS_32_log_shift / BICS_64_log_shift,
                (Orr, false) => ORR_32_log_shift / ORR_64_log_shift,
                (Orr, true) => ORN_32_log_shift / ORN_64_log_shift,
                (Eor, false) => EOR_32_log_shift / EOR_64_log_shift,
                (Eor, true) => EON_32_log_shift / EON_64_log_shift,
            }),
            Op::Field { op, size, immr, imms } => sized!(op, size, (immr, imms, R, R), {
                FieldOp::Sbfm => SBFM_32M_bitfield / SBFM_64M_bitfield,
                FieldOp::Ubfm => UBFM_32M_bitfield / UBFM_64M_bitfield,
                FieldOp::Bfm => BFM_32M_bitfield / BFM_64M_bitfield,
            }),
            Op::Extr { size, lsb } => sized!(size, (R, lsb, R, R), EXTR_32_extract / EXTR_64_extract),
            Op::ShiftBy { shift, size } => sized!(shift, size, (R, R, R), {
                Shift::Lsl => LSLV_32_dp_2src / LSLV_64_dp_2src,
                Shift::Lsr => LSRV_32_dp_2src / LSRV_64_dp_2src,
                Shift::Asr => ASRV_32_dp_2src / ASRV_64_dp_2src,
                Shift::Ror => RORV_32_dp_2src / RORV_64_dp_2src,
            }),
            Op::Unary { op, size } => sized!(op, size, (R, R), {
                UnaryOp::Rbit => RBIT_32_dp_1src / RBIT_64_dp_1src,
                UnaryOp::Rev16 => REV16_32_dp_1src / REV16_64_dp_1src,
                UnaryOp::Rev => REV_32_dp_1src / REV_64_dp_1src,
                UnaryOp::Clz => CLZ_32_dp_1src / CLZ_64_dp_1src,
                UnaryOp::Cls => CLS_32_dp_1src / CLS_64_dp_1src,
            }),
            Op::Div { sign, size } => sized!(sign, size, (R, R, R), {
                Unsigned => UDIV_32_dp_2src / UDIV_64_dp_2src,
                Signed => SDIV_32_dp_2src / SDIV_64_dp_2src,
            }),
            Op::Mul { op, size } => sized!(op, size, (R, R, R, R), {
                MulOp::Madd => MADD_32A_dp_3src / MADD_64A_dp_3src,
                MulOp::Msub => MSUB_32A_dp_3src / MSUB_64A_dp_3src,
            }),
            Op::MulLong { op, sign } => choose!((op, sign), (R, R, R, R), {
                (MulOp::Madd, Unsigned) => UMADDL_64WA_dp_3src, (MulOp::Madd, Signed) => SMADDL_64WA_dp_3src,
                (MulOp::Msub, Unsigned) => UMSUBL_64WA_dp_3src, (MulOp::Msub, Signed) => SMSUBL_64WA_dp_3src,
            }),
            Op::MulHigh { sign } => choose!(sign, (R, R, R), { Unsigned => UMULH_64_dp_3src, Signed => SMULH_64_dp_3src }),
            Op::Crc32 { castagnoli, bits } => choose!((castagnoli, bits), (R, R, R), {
                (false, 8) => CRC32B_32C_dp_2src, (true, 8) => CRC32CB_32C_dp_2src,
                (false, 16) => CRC32H_32C_dp_2src, (true, 16) => CRC32CH_32C_dp_2src,
                (false, 32) => CRC32W_32C_dp_2src, (true, 32) => CRC32CW_32C_dp_2src,
                (false, _) => CRC32X_64C_dp_2src, (true, _) => CRC32CX_64C_dp_2src,
            }),
            Op::Select { op, size, cond } => sized!(op, size, (R, cond as u32, R, R), {
                SelectOp::Csel => CSEL_32_condsel / CSEL_64_condsel,
                SelectOp::Csinc => CSINC_32_condsel / CSINC_64_condsel,
                SelectOp::Csinv => CSINV_32_condsel / CSINV_64_condsel,
                SelectOp::Csneg => CSNEG_32_condsel / CSNEG_64_condsel,
            }),
            Op::Ccmp { size, nzcv, cond } => sized!(size, (R, cond as u32, R, nzcv), CCMP_32_condcmp_reg / CCMP_64_condcmp_reg),
            Op::CcmpImm { op, size, imm, nzcv, cond } => sized!(op, size, (imm, cond as u32, R, nzcv), {
                Sub | Subs => CCMP_32_condcmp_imm / CCMP_64_condcmp_imm,
                Add | Adds => CCMN_32_condcmp_imm / CCMN_64_condcmp_imm,
            }),

            Op::FloatUnary { op, size } => sized!(op, size, (R, R), {
                Fmov => FMOV_S_floatdp1 / FMOV_D_floatdp1,
                Fabs => FABS_S_floatdp1 / FABS_D_floatdp1,
                Fneg => FNEG_S_floatdp1 / FNEG_D_floatdp1,
                Fsqrt => FSQRT_S_floatdp1 / FSQRT_D_floatdp1,
                Frintn => FRINTN_S_floatdp1 / FRINTN_D_floatdp1,
                Frintp => FRINTP_S_floatdp1 / FRINTP_D_floatdp1,
                Frintm => FRINTM_S_floatdp1 / FRINTM_D_floatdp1,
                Frintz => FRINTZ_S_floatdp1 / FRINTZ_D_floatdp1,
                Fcvt => FCVT_SD_floatdp1 / FCVT_DS_floatdp1,
            }),
            Op::FloatBinary { op, size } => sized!(op, size, (R, R, R), {
                Fadd => FADD_S_floatdp2 / FADD_D_floatdp2,
                Fsub => FSUB_S_floatdp2 / FSUB_D_floatdp2,
                Fmul => FMUL_S_floatdp2 / FMUL_D_floatdp2,
                Fnmul => FNMUL_S_floatdp2 / FNMUL_D_floatdp2,
                Fdiv => FDIV_S_floatdp2 / FDIV_D_floatdp2,
                Fmin => FMIN_S_floatdp2 / FMIN_D_floatdp2,
                Fmax => FMAX_S_floatdp2 / FMAX_D_floatdp2,
            }),
            Op::FloatMul { op, size } => sized!(op, size, (R, R, R, R), {
                Fmadd => FMADD_S_floatdp3 / FMADD_D_floatdp3,
                Fmsub => FMSUB_S_floatdp3 / FMSUB_D_floatdp3,
                Fnmadd => FNMADD_S_floatdp3 / FNMADD_D_floatdp3,
                Fnmsub => FNMSUB_S_floatdp3 / FNMSUB_D_floatdp3,
            }),
            Op::FloatImm { size, imm } => sized!(size, (imm.0, R), FMOV_S_floatimm / FMOV_D_floatimm),
            Op::FloatZero => word!(MOVI_asimdimm_D_ds, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, R),
            Op::Fcmp { size } => sized!(size, (R, R), FCMP_S_floatcmp / FCMP_D_floatcmp),
            Op::FcmpZero { size } => sized!(size, (R), FCMP_SZ_floatcmp / FCMP_DZ_floatcmp),
            Op::Fccmp { size, nzcv, cond } => sized!(size, (R, cond as u32, R, nzcv), FCCMP_S_floatccmp / FCCMP_D_floatccmp),
            Op::Fcsel { size, cond } => sized!(size, (R, cond as u32, R, R), FCSEL_S_floatsel / FCSEL_D_floatsel),
            Op::FloatToInt { sign, int, float } => sized!((sign, float), int, (R, R), {
                (Unsigned, S32) => FCVTZU_32S_float2int / FCVTZU_64S_float2int,
                (Unsigned, S64) => FCVTZU_32D_float2int / FCVTZU_64D_float2int,
                (Signed, S32) => FCVTZS_32S_float2int / FCVTZS_64S_float2int,
                (Signed, S64) => FCVTZS_32D_float2int / FCVTZS_64D_float2int,
            }),
            Op::IntToFloat { sign, int, float } => sized!((sign, float), int, (R, R), {
                (Unsigned, S32) => UCVTF_S32_float2int / UCVTF_S64_float2int,
                (Unsigned, S64) => UCVTF_D32_float2int / UCVTF_D64_float2int,
                (Signed, S32) => SCVTF_S32_float2int / SCVTF_S64_float2int,
                (Signed, S64) => SCVTF_D32_float2int / SCVTF_D64_float2int,
            }),
            Op::MoveToInt { size } => sized!(size, (R, R), FMOV_32S_float2int / FMOV_64D_float2int),
            Op::MoveHighToInt => word!(FMOV_64VX_float2int, R, R),
            Op::MoveToFloat { size } => sized!(size, (R, R), FMOV_S32_float2int / FMOV_D64_float2int),
            Op::Vector { op } => match op {
                VectorOp::And => word!(AND_asimdsame_only, false, R, R, R),
                VectorOp::Bic => word!(BIC_asimdsame_only, false, R, R, R),
                VectorOp::Orr => word!(ORR_asimdsame_only, false, R, R, R),
                VectorOp::Eor => word!(EOR_asimdsame_only, false, R, R, R),
                VectorOp::Bsl => word!(BSL_asimdsame_only, false, R, R, R),
                VectorOp::Not => word!(NOT_asimdmisc_R, false, R, R),
                VectorOp::Cnt => word!(CNT_asimdmisc_R, false, 0u8, R, R),
                VectorOp::Addv => word!(ADDV_asimdall_only, false, 0u8, R, R),
                VectorOp::Pmull8 => word!(PMULL_asimddiff_L, false, 0u8, R, R, R),
                VectorOp::Pmull64 => word!(PMULL_asimddiff_L, false, 3u8, R, R, R),
            },
            // `immh:immb` is twice the size less a right shift, and the size plus a left shift.
            Op::SignToBottom { size: S32 } => word!(USHR_asimdshf_R, false, 4u8, 1u8, R, R),
            Op::SignToBottom { size: S64 } => word!(USHR_asisdshf_R, 0u8, 1u8, R, R),
            Op::BottomToSign { size: S32 } => word!(SLI_asimdshf_R, false, 7u8, 7u8, R, R),
            Op::BottomToSign { size: S64 } => word!(SLI_asisdshf_R, 7u8, 7u8, R, R),

            Op::MemOffset { access, offset } => access.at_offset(offset).expect("rules check the offset"),
            Op::MemIndexed { access, extend, scaled } => access.indexed(extend, scaled),
        }
    }
}

/// Defines the accesses by their size and their encoders for the three forms of address.
macro_rules! accesses {
    ($($access:ident: $log2:literal, $scaled:ident, $unscaled:ident, $indexed:ident;)*) => {
        impl Access {
            pub fn log2_bytes(self) -> u32 {
                match self { $(Access::$access => $log2),* }
            }

            /// The access at a base register plus `offset`, if an instruction can hold that.
            pub fn at_offset(self, offset: i64) -> Option<u32> {
                let units = offset >> self.log2_bytes();
                if (0..4096).contains(&units) && units << self.log2_bytes() == offset {
                    Some(choose!(self, (units as u32, R, R), { $(Access::$access => $scaled),* }))
                } else if (-256..256).contains(&offset) {
                    Some(choose!(self, (offset as i32, R, R), { $(Access::$access => $unscaled),* }))
                } else {
                    None
                }
            }

            /// The access at a base register plus an index register.
            pub fn indexed(self, extend: Extend, scaled: bool) -> u32 {
                // On a byte, the scale bit only says whether `#0` is spelled out.
                let scaled = scaled && self.log2_bytes() > 0;
                choose!(self, (R, extend as u32, scaled, R, R), { $(Access::$access => $indexed),* })
            }
        }
    };
}

accesses! {
    Ldrb: 0, LDRB_32_ldst_pos, LDURB_32_ldst_unscaled, LDRB_32B_ldst_regoff;
    Ldrh: 1, LDRH_32_ldst_pos, LDURH_32_ldst_unscaled, LDRH_32_ldst_regoff;
    Ldrw: 2, LDR_32_ldst_pos, LDUR_32_ldst_unscaled, LDR_32_ldst_regoff;
    Ldrx: 3, LDR_64_ldst_pos, LDUR_64_ldst_unscaled, LDR_64_ldst_regoff;
    Ldrsb: 0, LDRSB_64_ldst_pos, LDURSB_64_ldst_unscaled, LDRSB_64B_ldst_regoff;
    Ldrsh: 1, LDRSH_64_ldst_pos, LDURSH_64_ldst_unscaled, LDRSH_64_ldst_regoff;
    Ldrsw: 2, LDRSW_64_ldst_pos, LDURSW_64_ldst_unscaled, LDRSW_64_ldst_regoff;
    Ldrs: 2, LDR_S_ldst_pos, LDUR_S_ldst_unscaled, LDR_S_ldst_regoff;
    Ldrd: 3, LDR_D_ldst_pos, LDUR_D_ldst_unscaled, LDR_D_ldst_regoff;
    Strb: 0, STRB_32_ldst_pos, STURB_32_ldst_unscaled, STRB_32B_ldst_regoff;
    Strh: 1, STRH_32_ldst_pos, STURH_32_ldst_unscaled, STRH_32_ldst_regoff;
    Strw: 2, STR_32_ldst_pos, STUR_32_ldst_unscaled, STR_32_ldst_regoff;
    Strx: 3, STR_64_ldst_pos, STUR_64_ldst_unscaled, STR_64_ldst_regoff;
    Strs: 2, STR_S_ldst_pos, STUR_S_ldst_unscaled, STR_S_ldst_regoff;
    Strd: 3, STR_D_ldst_pos, STUR_D_ldst_unscaled, STR_D_ldst_regoff;
}

impl Step {
    /// The word for a register of `bits`. `Mask` reads the zero register.
    pub fn word(self, bits: u32) -> u32 {
        let size = if bits == 32 { Size::S32 } else { Size::S64 };
        match self {
            Step::Zeros { half, index } => {
                sized!(size, (index, half, R), MOVZ_32_movewide / MOVZ_64_movewide)
            }
            Step::Ones { half, index } => {
                sized!(size, (index, !half, R), MOVN_32_movewide / MOVN_64_movewide)
            }
            Step::Keep { half, index } => {
                sized!(size, (index, half, R), MOVK_32_movewide / MOVK_64_movewide)
            }
            Step::Mask(mask) => {
                Op::LogicImm {
                    op: LogicOp::Orr,
                    size,
                    mask,
                }
                .word()
                    | 31 << RN
            }
        }
    }
}

impl Access {
    pub fn is_store(self) -> bool {
        use Access::*;
        matches!(self, Strb | Strh | Strw | Strx | Strs | Strd)
    }
}

/// A load or store of two 64-bit registers, the second of which goes in `RA`.
#[derive(Clone, Copy)]
pub enum Pair {
    /// Moves the base, then stores.
    Push,
    /// Loads, then moves the base.
    Pop,
}

impl Pair {
    pub fn word(self, float: bool, offset: i32) -> u32 {
        choose!((self, float), (offset / 8, R, R, R), {
            (Pair::Push, false) => STP_64_ldstpair_pre, (Pair::Push, true) => STP_D_ldstpair_pre,
            (Pair::Pop, false) => LDP_64_ldstpair_post, (Pair::Pop, true) => LDP_D_ldstpair_post,
        })
    }

    /// The same for one register.
    pub fn single_word(self, float: bool, offset: i32) -> u32 {
        choose!((self, float), (offset, R, R), {
            (Pair::Push, false) => STR_64_ldst_immpre, (Pair::Push, true) => STR_D_ldst_immpre,
            (Pair::Pop, false) => LDR_64_ldst_immpost, (Pair::Pop, true) => LDR_D_ldst_immpost,
        })
    }
}

impl Cond {
    pub fn opposite(self) -> Cond {
        use Cond::*;
        [Ne, Eq, Lo, Hs, Pl, Mi, Vc, Vs, Ls, Hi, Lt, Ge, Le, Gt][self as usize]
    }
}

// Control transfers and addresses, with their distances zero as well as their registers.

pub fn b() -> u32 {
    word!(B_only_branch_imm, 0u8)
}

pub fn bl() -> u32 {
    word!(BL_only_branch_imm, 0u8)
}

pub fn br() -> u32 {
    word!(BR_64_branch_reg, R)
}

pub fn blr() -> u32 {
    word!(BLR_64_branch_reg, R)
}

pub fn ret() -> u32 {
    word!(RET_64R_branch_reg, 30u8)
}

pub fn udf() -> u32 {
    word!(UDF_only_perm_undef, 0u8)
}

pub fn b_cond(cond: Cond) -> u32 {
    word!(B_only_condbranch, 0u8, cond as u32)
}

pub fn cbz(size: Size, nonzero: bool) -> u32 {
    sized!(nonzero, size, (0u8, R), {
        false => CBZ_32_compbranch / CBZ_64_compbranch,
        true => CBNZ_32_compbranch / CBNZ_64_compbranch,
    })
}

pub fn tbz(bit: u32, nonzero: bool) -> u32 {
    choose!(nonzero, (bit >> 5, bit & 31, 0u8, R), { false => TBZ_only_testbranch, true => TBNZ_only_testbranch })
}

pub fn is_tbz(conditional: u32) -> bool {
    conditional & 0x7e00_0000 == tbz(0, false)
}

/// The `b.cond`, `cbz` or `tbz` that branches when this one does not.
pub fn inverted(conditional: u32) -> u32 {
    let is_b_cond = conditional & 0xff00_0000 == b_cond(Cond::Eq);
    conditional ^ if is_b_cond { 1 } else { 1 << 24 }
}

pub fn ldr_literal(access: Access, words: u32) -> u32 {
    choose!(access, (words, R), { Access::Ldrx => LDR_64_loadlit, _ => LDR_D_loadlit })
}

pub fn adr(bytes: u32) -> u32 {
    word!(ADR_only_pcreladdr, bytes & 3, bytes >> 2, R)
}

pub fn adrp() -> u32 {
    word!(ADRP_only_pcreladdr, 0u8, 0u8, R)
}
