//! Checks every row against the GNU assembler. This file draws random operands and spells them.

use super::*;
use crate::imm::{Bitmask, Imm12};
use isle_backend::Emitter;
use isle_rows::{Dice, Gnu, Sample};
use std::fmt;

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

#[test]
fn every_row_is_encoded_as_the_gnu_assembler_does() {
    let gnu = Gnu {
        architecture: "aarch64",
        preamble: ".arch armv8.2-a+aes+dotprod",
        after_each: "",
        folder: env!("OUT_DIR").as_ref(),
        is_equivalent: |_, _| false,
    };
    gnu.check(&samples(&mut Dice::default()), |inst| {
        Emitter::in_isolation(|out| Assembler { out }.instruction(inst))
    });
}

#[test]
fn the_committed_declarations_are_current() {
    isle_rows::check_declarations(env!("CARGO_MANIFEST_DIR"));
}

isle_rows::picks! { dice;
    bool = dice.below(2) == 0;
    u16 = dice.word() as u16;
    u32 = { let limit = dice.pick(&[2, 5, 16, 64]); dice.below(limit) };
    u64 = dice.word();
    i64 = dice.word() as i64 >> dice.pick(&[48, 52, 55, 60]) << dice.below(5);
    Size = dice.pick(&[S32, S64]);
    Element = dice.pick(&[B, H, S, D, Q]);
    Sign = dice.pick(&[Sign::Unsigned, Sign::Signed]);
    Shift = dice.pick(&[Shift::Lsl, Shift::Lsr, Shift::Asr, Shift::Ror]);
    Extend = { use self::Extend::*; dice.pick(&[Uxtb, Uxth, Uxtw, Uxtx, Sxtb, Sxth, Sxtw]) };
    Condition = {
        use Cond::*;
        Condition(dice.pick(&[Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le]))
    };
    Label = Label::default();
    JumpTable = JumpTable::default();
    TrapCode = TrapCode::INT_OVF;
    Reg = x(dice.below(31) as usize);
    Exact = Exact(Pick::pick(dice));
    RegOrZero = RegOrZero(if bool::pick(dice) { ZR } else { Pick::pick(dice) });
    FloatImm = FloatImm(dice.word() as u8);
    VectorImm = VectorImm { op: Pick::pick(dice), cmode: dice.pick(&[0, 2, 4, 6, 8, 10, 14, 15]), byte: dice.word() as u8 };
    Flags = Flags;
    AtomicOp = dice.pick(AtomicOp::ALL);
    Imm12 = {
        let magnitude = i64::from(dice.below(4096)) << dice.pick(&[0, 12]);
        Imm12::new((magnitude * dice.pick(&[1, -1])) as u64).unwrap()
    };
    Bitmask = {
        let element = 2 << dice.below(6);
        let run = (1u64 << (1 + dice.below(element - 1))) - 1;
        let repeated = run * (u64::MAX / (u64::MAX >> (64 - element)));
        Bitmask::new(repeated.rotate_right(dice.below(64)), 64).unwrap()
    };
    ArithSource = match dice.below(3) {
        0 => ArithSource::Imm(Pick::pick(dice)),
        1 => ArithSource::Shifted(Pick::pick(dice), Pick::pick(dice), Pick::pick(dice)),
        _ => ArithSource::Extended(Pick::pick(dice), Pick::pick(dice), Pick::pick(dice)),
    };
    LogicSource = match dice.below(2) {
        0 => LogicSource::Mask(Pick::pick(dice)),
        _ => LogicSource::Shifted(Pick::pick(dice), Pick::pick(dice), Pick::pick(dice)),
    };
    Amode = match dice.below(2) {
        0 => Amode::Offset(Pick::pick(dice), Pick::pick(dice)),
        _ => Amode::Indexed(Pick::pick(dice), Pick::pick(dice), Pick::pick(dice), Pick::pick(dice)),
    };
    Test = match dice.below(3) {
        0 => Test::Flags(Pick::pick(dice)),
        1 => Test::Register { t: Pick::pick(dice), size: Pick::pick(dice), nonzero: Pick::pick(dice) },
        _ => Test::Bit { t: Pick::pick(dice), bit: dice.below(64) as u8, nonzero: Pick::pick(dice) },
    };
}

/// A way to look at a register: as an integer, as one float, or as the lanes that a string names.
trait View {
    fn name(self, number: u8) -> String;
}

impl View for Size {
    fn name(self, number: u8) -> String {
        let letter = ['w', 'x'][self as usize];
        match number {
            31 => format!("{letter}zr"),
            _ => format!("{letter}{number}"),
        }
    }
}

impl View for Element {
    fn name(self, number: u8) -> String {
        format!("{self:?}{number}")
    }
}

impl View for String {
    fn name(self, number: u8) -> String {
        format!("v{number}.{self}")
    }
}

/// An operand that is one register.
trait Text: Field {
    fn text(mut self, view: impl View) -> String {
        let mut number = 0;
        self.each_reg(|reg| number = reg.hw());
        view.name(number)
    }

    fn word_text(self, float: bool) -> String {
        if float { self.text(D) } else { self.text(S64) }
    }
}

impl Text for Reg {}
impl Text for Exact {}
impl Text for RegOrZero {}

impl Size {
    fn float(self) -> Element {
        [S, D][self as usize]
    }

    fn lanes(self) -> String {
        self.float().lanes()
    }
}

impl Element {
    /// The lanes of a whole register, or of its low half.
    fn half(self, whole: bool) -> String {
        format!("{}{self:?}", (64 << u32::from(whole)) / self.bits())
    }

    fn lanes(self) -> String {
        self.half(true)
    }

    /// The lanes that are twice as wide.
    fn doubled(self) -> String {
        [H, S, D][self as usize].lanes()
    }

    fn letter(self) -> String {
        format!("{self:?}")
    }

    fn at(self, index: u32) -> String {
        format!("{self:?}[{index}]")
    }

    /// Of the mnemonic of an integer load or store.
    fn suffix(self) -> &'static str {
        ["b", "h", "", ""][self as usize]
    }
}

/// Ends the mnemonic of an instruction that works on an upper half.
fn two(high: bool) -> &'static str {
    if high { "2" } else { "" }
}

impl VectorImm {
    /// The whole instruction.
    fn text(self, d: Reg) -> String {
        let Self { op, cmode, byte } = self;
        let mnemonic = if op { "mvni" } else { "movi" };
        let to = |lane: Element| d.text(lane.lanes());
        match (cmode, op) {
            (0..8, _) => format!("{mnemonic} {}, {byte}, lsl {}", to(S), 4 * cmode),
            (8..12, _) => format!("{mnemonic} {}, {byte}, lsl {}", to(H), 4 * (cmode - 8)),
            (14, false) => format!("movi {}, {byte}", to(B)),
            (14, true) => {
                let bytes = std::array::from_fn(|bit| (byte >> bit & 1) * 0xff);
                format!("movi {}, {}", to(D), u64::from_le_bytes(bytes))
            }
            _ => format!("fmov {}, {}", to(if op { D } else { S }), FloatImm(byte)),
        }
    }
}

impl ArithSource {
    fn text(self, size: Size) -> String {
        match self {
            Self::Imm(imm) => imm.0.to_string(),
            Self::Shifted(m, shift, amount) => format!("{}, {shift} {amount}", m.text(size)),
            Self::Extended(m, extend, amount) => {
                let size = if extend == Extend::Uxtx { size } else { S32 };
                format!("{}, {extend} {amount}", m.text(size))
            }
        }
    }
}

impl LogicSource {
    fn text(self, size: Size) -> String {
        match self {
            Self::Mask(mask) => {
                let prefix = u32::from(mask.n) << 6 | u32::from(!mask.imms & 0x3f);
                let element = 1 << prefix.ilog2();
                let ones = u32::from(mask.imms) % element + 1;
                let set =
                    (0..size.bits()).filter(|bit| (bit + u32::from(mask.immr)) % element < ones);
                set.map(|bit| 1u64 << bit).sum::<u64>().to_string()
            }
            Self::Shifted(m, shift, amount) => format!("{}, {shift} {amount}", m.text(size)),
        }
    }
}

impl Amode {
    /// Without its brackets.
    fn text(self, element: Element) -> String {
        match self {
            Self::Offset(base, offset) => format!("{}, {offset}", base.text(S64)),
            Self::Indexed(base, index, extend, scaled) => {
                let index = match extend {
                    Extend::Uxtx => index.text(S64),
                    _ => format!("{}, {extend}", index.text(S32)),
                };
                let scale = match (extend, element.log2() * u32::from(scaled)) {
                    (_, 0) => String::new(),
                    (Extend::Uxtx, amount) => format!(", lsl {amount}"),
                    (_, amount) => format!(" {amount}"),
                };
                format!("{}, {index}{scale}", base.text(S64))
            }
            Self::Slot(..) => unreachable!("samples have no frame"),
        }
    }
}

macro_rules! spellings {
    ($this:ident; $($ty:ty = $text:expr;)*) => {
        $(impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $this = *self;
                f.write_str(&$text.to_lowercase())
            }
        })*
    };
}

spellings! { this;
    Sign = ["u", "s"][this as usize];
    Shift = format!("{this:?}");
    Extend = format!("{this:?}");
    Condition = format!("{:?}", this.0);
    FloatImm = {
        let exponent = i32::from((this.0 >> 4 & 7) ^ 4) - 3;
        let magnitude = f64::from(16 + (this.0 & 15)) / 16.0 * 2f64.powi(exponent);
        format!("{:?}", if this.0 < 128 { magnitude } else { -magnitude })
    };
    Test = match this {
        Test::Flags(condition) => format!("b.{condition}"),
        Test::Register { t, size, nonzero } => {
            format!("cb{}z {},", "n".repeat(nonzero.into()), t.text(size))
        }
        Test::Bit { t, bit, nonzero } => {
            format!("tb{}z {}, {bit},", "n".repeat(nonzero.into()), t.text(S64))
        }
    };
}
