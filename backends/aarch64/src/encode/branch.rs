//! Instructions that refer to a label. Each has a short form of one word, and longer ones that
//! reach any distance.

use crate::encode::{BR, FLOAT, IP0, IP1, UNUSED, with_registers};
use isle_backend::Reg;

#[derive(Clone, Copy, Debug)]
pub enum Branch {
    Jump,
    /// A `b.cond`, `cbz` or `tbz`, whole but for its distance.
    Conditional(u32),
    /// `adr` into this register.
    Address(Reg),
    /// An `ldr` of 8 or 16 bytes, whole but for its distance.
    Literal(u32),
}

const B: u32 = 0x1400_0000;
const ADR: u32 = 0x1000_0000;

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
    let is_tbz = conditional & 0x7e00_0000 == 0x3600_0000;
    if is_tbz { 14 } else { 19 }
}

fn put<const N: usize>(code: u32, registers: [Reg; N], out: &mut Vec<u8>) {
    out.extend_from_slice(&with_registers(code, registers).to_le_bytes());
}

/// Puts in `d` the address that is `distance` from the start of this sequence.
fn far_address(d: Reg, distance: i64, out: &mut Vec<u8>) {
    let (movz, movk_upper, add_sxtw) = (0x5280_0000, 0x72a0_0000, 0x8b20_c000);
    let distance = i32::try_from(distance).expect("a function is smaller than 2 GiB") as u32;
    put(ADR, [d], out);
    put(movz | (distance & 0xffff) << 5, [IP1], out);
    put(movk_upper | distance >> 16 << 5, [IP1], out);
    put(add_sxtw, [d, d, IP1], out);
}

impl isle_backend::Branch for Branch {
    const JUMP: Self = Self::Jump;
    const PADDING: u8 = 0;

    fn inverted(self) -> Self {
        match self {
            Self::Conditional(b_cond) if b_cond >> 24 == 0x54 => Self::Conditional(b_cond ^ 1),
            Self::Conditional(word) => Self::Conditional(word ^ 1 << 24),
            _ => unreachable!("only a conditional branch has an inverse"),
        }
    }

    fn size(self, distance: i64) -> u8 {
        match self {
            Self::Jump if reaches(26, distance) => 4,
            Self::Conditional(word) if reaches(distance_bits(word), distance) => 4,
            Self::Address(_) | Self::Literal(_) if reaches(19, distance) => 4,
            Self::Conditional(_) => 4 + Self::Jump.size(distance - 4),
            Self::Address(_) => FAR_ADDRESS,
            Self::Jump | Self::Literal(_) => FAR_ADDRESS + 4,
        }
    }

    fn encode(self, size: u8, distance: i64, out: &mut Vec<u8>) {
        match (self, size) {
            (Self::Jump, 4) => put(B | field(26, distance), [], out),
            (Self::Conditional(word), 4) => {
                put(word | field(distance_bits(word), distance) << 5, [], out)
            }
            (Self::Address(d), 4) => put(ADR | field(19, distance) << 5, [d], out),
            (Self::Literal(word), 4) => put(word | field(19, distance) << 5, [], out),
            (Self::Jump, _) => {
                far_address(IP0, distance, out);
                put(BR, [UNUSED, IP0], out);
            }
            (Self::Conditional(_), _) => {
                self.inverted().encode(4, size.into(), out);
                Self::Jump.encode(size - 4, distance - 4, out);
            }
            (Self::Address(d), _) => far_address(d, distance, out),
            (Self::Literal(word), _) => {
                let (ldr_x, ldr_q, is_q) = (0xf940_0000, 0x3dc0_0000, word >> 31 == 1);
                let class_and_register = word & (FLOAT | 0x1f);
                far_address(IP0, distance, out);
                put(
                    if is_q { ldr_q } else { ldr_x } | class_and_register,
                    [UNUSED, IP0],
                    out,
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encode::x;
    use crate::listing::disassemble;
    use crate::operands::{Condition, Test};
    use crate::rules::{Cond, Size};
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
        let tbz = Branch::Conditional(
            Test::Bit {
                t: x(3),
                bit: 40,
                nonzero: false,
            }
            .word(),
        );
        assert_eq!(text(tbz, 0x7ffc), "tbz x3, #0x28, 0x7ffc");
        assert_eq!(text(tbz, -0x8000), "tbz x3, #0x28, -0x8000");
        assert_eq!(text(tbz, 0x8000), "tbnz x3, #0x28, 0x8; b 0x8000");
        let b_hi = Branch::Conditional(Test::Flags(Condition(Cond::Hi)).word());
        assert_eq!(text(b_hi, 0xf_fffc), "b.hi 0xffffc");
        assert_eq!(text(b_hi, -0x10_0004), "b.ls 0x8; b -0x100004");
        assert_eq!(text(Branch::Jump, 0x7ff_fffc), "b 0x7fffffc");
        assert_eq!(text(Branch::Address(x(1)), 0xf_fffc), "adr x1, 0xffffc");
        assert_eq!(
            text(Branch::Literal(0x5c00_0002), 0xf_fffc),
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
            text(Branch::Literal(0x5c00_0002), 0x800_0010),
            address(0) + "; ldr d2, [x16]"
        );
        for (literal, load) in [
            (0x5800_0002, "; ldr x2, [x16]"),
            (0x9c00_0002, "; ldr q2, [x16]"),
        ] {
            assert_eq!(
                text(Branch::Literal(literal), 0x800_0010),
                address(0) + load
            );
        }
        let cbz = Branch::Conditional(
            Test::Register {
                t: x(0),
                size: Size::S32,
                nonzero: false,
            }
            .word(),
        );
        assert_eq!(
            text(cbz, 0x800_0014),
            format!("cbnz w0, 0x18; {}; br x16", address(4))
        );
    }
}
