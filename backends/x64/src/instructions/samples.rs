//! Checks every row against the GNU assembler. This file draws random operands and spells them.

use super::*;
use crate::X64;
use crate::encode::Update;
use isle_backend::{Emitter, PReg, RegClass, Target};
use isle_rows::{Dice, Gnu, Sample};

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

#[test]
fn every_row_is_encoded_as_the_gnu_assembler_does() {
    let gnu = Gnu {
        architecture: "x86_64",
        preamble: ".intel_syntax noprefix",
        // Where a jump table or a constant would start.
        after_each: ".balign 4; 4: .balign 8; 8: .balign 16; 16: .balign 32; 32: .balign 64; 64:",
        folder: env!("OUT_DIR").as_ref(),
        // Some instructions have two encodings.
        is_equivalent: |ours, theirs| {
            ours.len() <= theirs.len() && listing(ours) == listing(theirs)
        },
    };
    gnu.check(&samples(&mut Dice::default()), |inst| {
        Emitter::in_isolation(|out| Assembler { out }.instruction(inst))
    });
}

fn listing(code: &[u8]) -> Vec<String> {
    let (mut lines, mut offset) = (Vec::new(), 0);
    while offset < code.len() {
        let (len, line) = X64::disassemble(code, offset as u32);
        lines.push(line);
        offset += len;
    }
    lines
}

#[test]
fn the_committed_declarations_are_current() {
    isle_rows::check_declarations(env!("CARGO_MANIFEST_DIR"));
}

const SIZES: [Size; 4] = [S8, S16, S32, S64];

isle_rows::picks! { dice;
    bool = dice.below(2) == 0;
    u16 = dice.word() as u16;
    u8 = dice.word() as u8;
    i32 = {
        let any = dice.word() as i32;
        dice.pick(&[0, 1, -1, 127, 128, -128, -129, 2032, 2048, i32::MIN, any >> 24, any >> 16, any])
    };
    u64 = {
        let any = dice.word();
        dice.pick(&[1, u64::MAX, 1 << 31, 1 << 32, any >> 32, any as i32 as u64, any])
    };
    Size = dice.pick(&SIZES);
    VecLen = dice.pick(&[Xmm, Ymm, Zmm]);
    IntCC = dice.pick(IntCC::ALL);
    CC = dice.pick(&CC::ALL);
    Rounding = dice.pick(&[Rounding::Nearest, Rounding::Floor, Rounding::Ceil, Rounding::Trunc]);
    AtomicOp = dice.pick(AtomicOp::ALL);
    Label = Label::default();
    JumpTable = JumpTable::default();
    TrapCode = TrapCode::INT_OVF;
    Reg = Reg::physical(PReg::new(dice.below(16) as usize, RegClass::Int));
    FrameAddress = FrameAddress { base: PReg::new(dice.below(16) as usize, RegClass::Int), offset: Pick::pick(dice) };
    Amode = {
        let (base, offset) = (Base::Reg { reg: Pick::pick(dice) }, Pick::pick(dice));
        let index = Index::Scaled { reg: index_register(dice), shift: dice.below(4) as u8 };
        match dice.below(8) {
            0 => Amode::Pool { size: S64, low: 0, high: 0 },
            1 => Amode::Sum { base: Base::None, index, offset },
            2 => Amode::VectorPool { bytes: [0; 16] },
            3..5 => Amode::Sum { base, index, offset },
            _ => Amode::Sum { base, index: Index::None, offset },
        }
    };
    RegMem = if bool::pick(dice) { Reg::pick(dice).into() } else { Amode::pick(dice).into() };
    RegImm = if bool::pick(dice) { Reg::pick(dice).into() } else { RegImm::Imm { imm: Pick::pick(dice) } };
    RegMemImm = match dice.below(3) {
        0 => RegMemImm::Mem { address: Pick::pick(dice) },
        _ => RegImm::pick(dice).into(),
    };
}

fn register_where(dice: &mut Dice, is_fit: impl Fn(Reg) -> bool) -> Reg {
    std::iter::repeat_with(|| Reg::pick(dice))
        .find(|&reg| is_fit(reg))
        .unwrap()
}

/// Any but rsp.
fn index_register(dice: &mut Dice) -> Reg {
    register_where(dice, |reg| reg.hw() != 4)
}

fn unused_by(mut address: Amode, dice: &mut Dice) -> Reg {
    let mut used = Vec::new();
    address.each_reg(|reg| used.push(*reg));
    register_where(dice, |reg| !used.contains(&reg))
}

/// How to spell an operand: as a vector register or a general one, or as so many bits of memory.
#[derive(Clone, Copy)]
struct Width {
    is_vector: bool,
    bits: u32,
}

const XMM: Width = Width {
    is_vector: true,
    bits: 128,
};

/// A vector register, or `size` bits of memory.
fn xmm(size: Size) -> Width {
    Width {
        bits: size.bits(),
        ..XMM
    }
}

/// So many bytes of memory, or the least vector register that holds them.
fn part(bytes: u32) -> Width {
    Width {
        bits: 8 * bytes,
        ..XMM
    }
}

impl From<VecLen> for Width {
    fn from(length: VecLen) -> Self {
        part(length.bytes())
    }
}

impl From<Size> for Width {
    fn from(size: Size) -> Self {
        Self {
            is_vector: false,
            bits: size.bits(),
        }
    }
}

trait Text: Sized {
    fn spelled(self, width: Width) -> String;

    fn text(self, width: impl Into<Width>) -> String {
        self.spelled(width.into())
    }
}

impl Text for Reg {
    fn spelled(self, width: Width) -> String {
        let number = usize::from(self.hw());
        let old_name = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(number);
        match (old_name, width.bits) {
            (_, 256) => format!("ymm{number}"),
            (_, 512) => format!("zmm{number}"),
            _ if width.is_vector => format!("xmm{number}"),
            (Some(name), 8) => format!("{}l", name.trim_end_matches('x')),
            (Some(name), 16) => name.to_string(),
            (Some(name), 32) => format!("e{name}"),
            (Some(name), _) => format!("r{name}"),
            (None, bits) => format!(
                "r{number}{}",
                ["b", "w", "d", ""][bits.ilog2() as usize - 3]
            ),
        }
    }
}

impl Text for Amode {
    fn spelled(self, width: Width) -> String {
        let size = [
            "byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword",
        ][width.bits.ilog2() as usize - 3];
        let Self::Sum {
            base,
            index,
            offset,
        } = self
        else {
            let label = if matches!(self, Self::Pool { .. }) {
                8
            } else {
                (width.bits / 8).max(16)
            };
            return format!("{size} ptr [rip + {label}f]");
        };
        let mut terms = String::new();
        if let Base::Reg { reg } = base {
            terms += &format!("{} + ", reg.text(S64));
        }
        if let Index::Scaled { reg, shift } = index {
            terms += &format!("{} * {} + ", reg.text(S64), 1 << shift);
        }
        format!("{size} ptr [{terms}{offset}]")
    }
}

impl Text for FrameAddress {
    fn spelled(self, width: Width) -> String {
        let base = Base::Reg {
            reg: Reg::physical(self.base),
        };
        Amode::Sum {
            base,
            index: Index::None,
            offset: self.offset,
        }
        .spelled(width)
    }
}

impl Text for RegMem {
    fn spelled(self, width: Width) -> String {
        match self {
            Self::Reg { reg } => reg.spelled(width),
            Self::Mem { address } => address.spelled(width),
        }
    }
}

impl Text for RegMemImm {
    fn spelled(self, width: Width) -> String {
        let unused = 32 - width.bits.min(32);
        match self {
            Self::Reg { reg } => reg.spelled(width),
            Self::Mem { address } => address.spelled(width),
            Self::Imm { imm } => (imm << unused >> unused).to_string(),
        }
    }
}

impl Text for RegImm {
    fn spelled(self, width: Width) -> String {
        RegMemImm::from(self).spelled(width)
    }
}

impl RegImm {
    /// With an immediate of one unsigned byte.
    fn as_count(self) -> Self {
        match self {
            Self::Imm { imm } => Self::Imm { imm: imm & 0xff },
            register => register,
        }
    }
}

impl std::fmt::Display for CC {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

impl Size {
    fn packed(self) -> &'static str {
        if self == S64 { "pd" } else { "ps" }
    }

    fn letter(self) -> char {
        ['b', 'w', 'd', 'q'][self as usize]
    }

    fn scalar(self) -> &'static str {
        if self == S64 { "sd" } else { "ss" }
    }
}

fn size_holding(imm: u64) -> Size {
    if imm >> 32 == 0 { S32 } else { S64 }
}

/// The prefix of an AVX mnemonic.
fn v(avx: bool) -> &'static str {
    if avx { "v" } else { "" }
}

/// The result and the first operand, which are one without AVX.
fn two(avx: bool, dst: Reg, lhs: Reg) -> String {
    Xmm.two(avx, dst, lhs)
}

impl VecLen {
    fn two(self, avx: bool, dst: Reg, lhs: Reg) -> String {
        [dst, lhs].map(|reg| reg.text(self))[..1 + usize::from(avx)].join(", ")
    }

    /// At 512 bits, logic names a size of lanes, and a comparison goes through a mask register.
    fn binary(self, avx: bool, op: impl ToString, dst: Reg, lhs: Reg, rest: String) -> String {
        let mut name = op.to_string();
        if self == Zmm && name.contains("cmp") {
            let lane = match &*name {
                "cmpps" => "d",
                "cmppd" => "q",
                _ => &name[name.len() - 1..],
            };
            let [dst, lhs] = [dst, lhs].map(|reg| reg.text(self));
            return format!("v{name} k1, {lhs}, {rest}; vpmovm2{lane} {dst}, k1");
        } else if self == Zmm && ["pand", "pandn", "por", "pxor"].contains(&&*name) {
            name.push('d');
        }
        format!("{}{name} {}, {rest}", v(avx), self.two(avx, dst, lhs))
    }
}

const UNDER_K1: &str = "{k1}";
const ZEROING: &str = "{z}";

/// The part of an AVX-512 comparison's mnemonic that says the condition.
fn predicate(cc: IntCC) -> &'static str {
    match cc {
        IntCC::Eq => "equ",
        IntCC::Ne => "nequ",
        IntCC::Slt => "lt",
        IntCC::Sle => "le",
        IntCC::Sgt => "nle",
        IntCC::Sge => "nlt",
        IntCC::Ult => "ltu",
        IntCC::Ule => "leu",
        IntCC::Ugt => "nleu",
        IntCC::Uge => "nltu",
    }
}

/// A lane in memory has its own size, and one in a register at least 32 bits.
fn lane_operand(size_index: usize, operand: RegMem) -> Size {
    let size = SIZES[size_index];
    operand.register().map_or(size, |_| size.word())
}

fn update_step(op: AtomicOp, size: Size, new: Reg, operand: Reg) -> String {
    let [new, operand, whole_new, whole_operand] = [
        new.text(size),
        operand.text(size),
        new.text(S64),
        operand.text(S64),
    ];
    match op.into() {
        Update::Alu(op) => format!("{op} {new}, {operand}"),
        Update::Nand => format!("and {new}, {operand}; not {new}"),
        Update::Replace => format!("mov {whole_new}, {whole_operand}"),
        Update::ReplaceIf(cc) => format!("cmov{cc} {new}, {operand}"),
    }
}

fn update_text(op: AtomicOp, size: Size, new: Reg, operand: Reg) -> String {
    let step = update_step(op, size.word(), new, operand);
    match op.into() {
        Update::ReplaceIf(_) => format!("cmp {}, {}; {step}", new.text(size), operand.text(size)),
        _ => step,
    }
}

fn wide_update_text(op: AtomicOp, [low, high]: [Reg; 2]) -> String {
    let first = update_step(op, S64, Reg::physical(RBX), low);
    let second = update_step(op, S64, Reg::physical(RCX), high);
    let second = second.replace("add", "adc").replace("sub", "sbb");
    let (low, high) = (low.text(S64), high.text(S64));
    match op.into() {
        Update::ReplaceIf(_) => {
            format!("cmp rbx, {low}; sbb rcx, {high}; mov rcx, rdx; {first}; {second}")
        }
        _ => format!("{first}; {second}"),
    }
}
