//! Instructions that refer to a label. Each has a short form of one word, and longer ones that
//! reach any distance.

use crate::assemble::{Assemble, IP0, IP1};
use crate::encode;
use crate::imm::Step;
use crate::rules::{Access, ArithOp, Extend, Op, Size};

#[derive(Clone, Copy, Debug)]
pub enum Branch {
    Jump,
    /// A `b.cond`, `cbz` or `tbz`, whole but for its distance.
    Conditional(u32),
    /// `adr` into this register.
    Address(u32),
    /// `ldr` into this register.
    Literal(Access, u32),
}

/// The size of what `far_address` writes.
const FAR_ADDRESS: u8 = 16;

/// Whether a distance fits a signed field of `bits` that counts words.
fn reaches(bits: u32, distance: i64) -> bool {
    (-(2 << bits)..2 << bits).contains(&distance)
}

fn field(bits: u32, distance: i64) -> u32 {
    (distance >> 2) as u32 & ((1 << bits) - 1)
}

fn distance_bits(conditional: u32) -> u32 {
    if encode::is_tbz(conditional) { 14 } else { 19 }
}

/// Puts in `d` the address that is `distance` from the start of this sequence.
fn far_address(d: u32, distance: i64, out: &mut Vec<u8>) {
    let distance = i32::try_from(distance).expect("a function is smaller than 2 GiB");
    out.inst(encode::adr(0), [d]);
    out.inst(
        Step::Zeros {
            half: distance as u16,
            index: 0,
        }
        .word(32),
        [IP1],
    );
    out.inst(
        Step::Keep {
            half: (distance >> 16) as u16,
            index: 1,
        }
        .word(32),
        [IP1],
    );
    let add = Op::ArithExtended {
        op: ArithOp::Add,
        size: Size::S64,
        extend: Extend::Sxtw,
        amount: 0,
    };
    out.inst(add.word(), [d, d, IP1]);
}

impl isle_backend::Branch for Branch {
    const JUMP: Self = Self::Jump;
    const PADDING: u8 = 0;

    fn inverted(self) -> Self {
        match self {
            Self::Conditional(word) => Self::Conditional(encode::inverted(word)),
            _ => unreachable!("only a conditional branch has an inverse"),
        }
    }

    fn size(self, distance: i64) -> u8 {
        match self {
            Self::Jump if reaches(26, distance) => 4,
            Self::Conditional(word) if reaches(distance_bits(word), distance) => 4,
            Self::Address(_) | Self::Literal(..) if reaches(19, distance) => 4,
            Self::Conditional(_) => 4 + Self::Jump.size(distance - 4),
            Self::Address(_) => FAR_ADDRESS,
            Self::Jump | Self::Literal(..) => FAR_ADDRESS + 4,
        }
    }

    fn encode(self, size: u8, distance: i64, out: &mut Vec<u8>) {
        match (self, size) {
            (Self::Jump, 4) => out.word(encode::b() | field(26, distance)),
            (Self::Conditional(word), 4) => {
                out.word(word | field(distance_bits(word), distance) << 5)
            }
            (Self::Address(d), 4) => out.inst(encode::adr(field(19, distance) << 2), [d]),
            (Self::Literal(access, t), 4) => {
                out.inst(encode::ldr_literal(access, field(19, distance)), [t])
            }
            (Self::Jump, _) => {
                far_address(IP0, distance, out);
                out.inst(encode::br(), [0, IP0]);
            }
            (Self::Conditional(_), _) => {
                self.inverted().encode(4, size.into(), out);
                Self::Jump.encode(size - 4, distance - 4, out);
            }
            (Self::Address(d), _) => far_address(d, distance, out),
            (Self::Literal(access, t), _) => {
                far_address(IP0, distance, out);
                out.inst(Op::MemOffset { access, offset: 0 }.word(), [t, IP0]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::listing::disassemble;
    use crate::rules::Cond;
    use isle_backend::Branch as _;

    fn text(branch: Branch, distance: i64) -> String {
        let (size, mut bytes) = (branch.size(distance), Vec::new());
        branch.encode(size, distance, &mut bytes);
        assert_eq!(bytes.len(), usize::from(size));
        (0..size)
            .step_by(4)
            .map(|offset| disassemble(&bytes, offset.into()))
            .collect::<Vec<_>>()
            .join("; ")
    }

    #[test]
    fn each_form_grows_just_past_its_reach() {
        let tbz = Branch::Conditional(encode::tbz(40, false) | 3);
        assert_eq!(text(tbz, 0x7ffc), "tbz x3, #0x28, 0x7ffc");
        assert_eq!(text(tbz, -0x8000), "tbz x3, #0x28, -0x8000");
        assert_eq!(text(tbz, 0x8000), "tbnz x3, #0x28, 0x8; b 0x8000");
        let b_hi = Branch::Conditional(encode::b_cond(Cond::Hi));
        assert_eq!(text(b_hi, 0xf_fffc), "b.hi 0xffffc");
        assert_eq!(text(b_hi, -0x10_0004), "b.ls 0x8; b -0x100004");
        assert_eq!(text(Branch::Jump, 0x7ff_fffc), "b 0x7fffffc");
        assert_eq!(text(Branch::Address(1), 0xf_fffc), "adr x1, 0xffffc");
        assert_eq!(
            text(Branch::Literal(Access::Ldrd, 2), 0xf_fffc),
            "ldr d2, 0xffffc"
        );
    }

    #[test]
    fn far_forms_add_the_distance_to_their_own_address() {
        let address = |start: u8| {
            format!(
                "adr x16, {start:#x}; mov w17, #0x10; movk w17, #0x800, lsl #16; add x16, x16, w17, sxtw"
            )
        };
        assert_eq!(text(Branch::Address(IP0), 0x800_0010), address(0));
        assert_eq!(text(Branch::Jump, 0x800_0010), address(0) + "; br x16");
        assert_eq!(
            text(Branch::Literal(Access::Ldrd, 2), 0x800_0010),
            address(0) + "; ldr d2, [x16]"
        );
        let cbz = Branch::Conditional(encode::cbz(Size::S32, false));
        assert_eq!(
            text(cbz, 0x800_0014),
            format!("cbnz w0, 0x18; {}; br x16", address(4))
        );
    }
}
