//! The immediates that A64 instructions can hold. Each type is the proof that a value fits.

/// The operand of `add`, `sub` and `cmp`: 12 bits, optionally shifted left by 12. It may be negative,
/// as the opposite instruction then gives the same result and the same flags.
#[derive(Clone, Copy, Debug)]
pub struct Imm12(pub i32);

impl Imm12 {
    pub fn new(value: u64) -> Option<Self> {
        let magnitude = (value as i64).unsigned_abs();
        (magnitude & !0xfff == 0 || magnitude & !0xff_f000 == 0).then_some(Self(value as i32))
    }

    /// Includes the bit that turns `add` into `sub`, for a negative number.
    pub fn fields(self) -> u32 {
        let magnitude = self.0.unsigned_abs();
        let shifted = if magnitude > 0xfff {
            1 << 12 | magnitude >> 12
        } else {
            magnitude
        };
        u32::from(self.0 < 0) << 30 | shifted << 10
    }
}

/// The operand of a logical instruction: one rotated run of ones, in an element of 2 to 64 bits
/// that repeats across the register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bitmask {
    pub n: bool,
    pub immr: u8,
    pub imms: u8,
    /// The value is zero from this bit up.
    pub width: u8,
}

impl Bitmask {
    /// The encoding of the low `bits` (32 or 64) of `value`.
    pub fn new(value: u64, bits: u32) -> Option<Self> {
        let width = (64 - (value << (64 - bits) >> (64 - bits)).leading_zeros()) as u8;
        let value = if bits == 32 {
            (value & 0xffff_ffff) * 0x1_0000_0001
        } else {
            value
        };
        if value == 0 || value == u64::MAX {
            return None;
        }
        // Bring the start of a run to bit 0. The run and the gap before it then make one element.
        let start = (value & !value.rotate_left(1)).trailing_zeros();
        let aligned = value.rotate_right(start);
        let ones = aligned.trailing_ones();
        let element = ones + aligned.leading_zeros();
        (value.rotate_right(element) == value).then(|| Self {
            n: element == 64,
            immr: (start.wrapping_neg() & (element - 1)) as u8,
            imms: (((element * 2).wrapping_neg() | (ones - 1)) & 0x3f) as u8,
            width,
        })
    }

    pub fn fields(self) -> u32 {
        u32::from(self.n) << 22 | u32::from(self.immr) << 16 | u32::from(self.imms) << 10
    }
}

/// The operand of `fmov`: ±(16 to 31)/16 × 2^(−3 to 4).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatImm(pub u8);

impl FloatImm {
    /// The encoding of the float of `width` (32 or 64) with these bits.
    pub fn new(bits: u64, width: u32) -> Option<Self> {
        let (fraction, bias) = if width == 32 { (23, 127) } else { (52, 1023) };
        let sign = bits >> (width - 1);
        let magnitude = bits & !(1 << (width - 1));
        let exponent = (magnitude >> fraction) as i64 - bias;
        (magnitude.trailing_zeros() >= fraction - 4 && (-3..=4).contains(&exponent))
            .then(|| Self((sign << 7 | magnitude >> (fraction - 4) & 0x7f) as u8))
    }
}

/// The operand of a vector `movi`, `mvni` or `fmov`: a byte, and the way to make 64 bits of it.
#[derive(Clone, Copy, Debug)]
pub struct VectorImm {
    pub op: bool,
    pub cmode: u8,
    pub byte: u8,
}

impl VectorImm {
    pub fn new(bits: u64) -> Option<Self> {
        let imm = |op, cmode, byte: u64| Self {
            op,
            cmode,
            byte: byte as u8,
        };
        let bytes = bits.to_le_bytes();
        if bytes.iter().all(|byte| matches!(byte, 0 | 0xff)) {
            let mask = bytes
                .iter()
                .rev()
                .fold(0, |mask, byte| mask << 1 | u64::from(byte & 1));
            return Some(imm(true, 0b1110, mask));
        }
        if bits != bits.rotate_left(32) {
            return FloatImm::new(bits, 64).map(|float| imm(true, 0b1111, float.0.into()));
        }
        if bits == bits.rotate_left(8) {
            return Some(imm(false, 0b1110, bits));
        }
        // One byte of a lane of 16 or 32 bits, among zeros, or among ones for `mvni`.
        let (lane, modes) = if bits == bits.rotate_left(16) {
            (0xffff, 0b1000)
        } else {
            (0xffff_ffff, 0)
        };
        let shifted = [(false, bits & lane), (true, !bits & lane)]
            .into_iter()
            .find_map(|(op, value)| {
                let position = value.trailing_zeros() / 8;
                let byte = value >> (8 * position);
                (byte <= 0xff).then(|| imm(op, modes | (2 * position) as u8, byte))
            });
        let float =
            || FloatImm::new(bits >> 32, 32).map(|float| imm(false, 0b1111, float.0.into()));
        shifted.or_else(float)
    }

    pub fn fields(self) -> u32 {
        let byte = u32::from(self.byte);
        u32::from(self.op) << 29 | byte >> 5 << 16 | u32::from(self.cmode) << 12 | (byte & 31) << 5
    }
}

/// One instruction of the sequence that builds a constant.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// `movz`: this halfword, and zeros elsewhere.
    Zeros { half: u16, index: u32 },
    /// `movn`: this halfword, and ones elsewhere.
    Ones { half: u16, index: u32 },
    /// `orr` with the zero register.
    Mask(Bitmask),
    /// `movk`: replaces one halfword.
    Keep { half: u16, index: u32 },
}

/// Gives `step` the instructions that put `value` in a register, each with the register width it
/// must use. There are at most four.
pub fn steps_to_build(value: u64, mut step: impl FnMut(u32, Step)) {
    // Writing a 32-bit register clears the upper half.
    let bits = if value >> 32 == 0 { 32 } else { 64 };
    let half = |of: u64, index: u32| (of >> (16 * index)) as u16;
    let differing =
        |start: u64| (0..bits / 16).filter(move |&index| half(value, index) != half(start, index));
    let (from_zeros, from_ones) = (differing(0).count(), differing(u64::MAX).count());
    let moves = from_zeros.min(from_ones);

    // The value itself may be a bitmask, or one of its words repeated may be nearly the value.
    let mask = [
        value,
        (value & 0xffff_ffff) * 0x1_0000_0001,
        (value >> 32) * 0x1_0000_0001,
    ]
    .into_iter()
    .filter(|&start| moves > 1 && differing(start).count() + 1 < moves)
    .find_map(|start| Some((start, Bitmask::new(start, bits)?)));
    let start = mask.map_or(
        if from_ones < from_zeros { u64::MAX } else { 0 },
        |(start, _)| start,
    );
    let mut rest = differing(start);
    if let Some((_, mask)) = mask {
        step(bits, Step::Mask(mask));
    } else {
        let index = rest.next().unwrap_or(0);
        let half = half(value, index);
        step(
            bits,
            if start == 0 {
                Step::Zeros { half, index }
            } else {
                Step::Ones { half, index }
            },
        );
    }
    rest.for_each(|index| {
        step(
            bits,
            Step::Keep {
                half: half(value, index),
                index,
            },
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    /// Every bitmask by its value, from the definition.
    fn all_bitmasks() -> HashMap<u64, Bitmask> {
        let mut all = HashMap::new();
        for (element, prefix) in [
            (2, 0x3c),
            (4, 0x38),
            (8, 0x30),
            (16, 0x20),
            (32, 0),
            (64, 0),
        ] {
            for ones in 1..element {
                for immr in 0..element {
                    let value: u64 = (0..64)
                        .filter(|bit| (bit + immr) % element < ones)
                        .map(|bit| 1u64 << bit)
                        .sum();
                    all.insert(
                        value,
                        Bitmask {
                            n: element == 64,
                            immr,
                            imms: prefix | (ones - 1),
                            width: value.ilog2() as u8 + 1,
                        },
                    );
                }
            }
        }
        all
    }

    #[test]
    fn bitmasks_and_their_neighbours_agree_with_the_definition() {
        let all = all_bitmasks();
        assert_eq!(all.len(), 5334);
        for &mask in all.keys() {
            for value in (0..64).map(|bit| mask ^ 1 << bit).chain([mask]) {
                assert_eq!(
                    Bitmask::new(value, 64),
                    all.get(&value).copied(),
                    "{value:#x}"
                );
            }
        }
    }

    #[test]
    fn float_immediates_agree_with_the_definition() {
        for imm in 0..=255u8 {
            let exponent = i32::from((imm >> 4 & 7) ^ 4) - 3;
            let sign = if imm < 128 { 1.0 } else { -1.0 };
            let value = sign * f64::from(16 + (imm & 15)) / 16.0 * 2f64.powi(exponent);
            assert_eq!(FloatImm::new(value.to_bits(), 64), Some(FloatImm(imm)));
            assert_eq!(
                FloatImm::new((value as f32).to_bits().into(), 32),
                Some(FloatImm(imm))
            );
        }
        for value in [0.0, 0.0625, 32.0, 1.03125, f64::INFINITY, f64::NAN] {
            assert_eq!(FloatImm::new(value.to_bits(), 64), None);
        }
    }

    /// Every way to widen a byte that `VectorImm::new` knows.
    #[test]
    fn vector_immediates_agree_with_the_definition() {
        let expand = |VectorImm { op, cmode, byte }| {
            let exponent = i32::from((byte >> 4 & 7) ^ 4) - 3;
            let sign = if byte < 128 { 1.0 } else { -1.0 };
            let float = sign * f64::from(16 + (byte & 15)) / 16.0 * 2f64.powi(exponent);
            let (byte, flip) = (u64::from(byte), u64::from(op).wrapping_neg());
            match (cmode, op) {
                (0 | 2 | 4 | 6, _) => ((byte << (4 * cmode)) * 0x1_0000_0001) ^ flip,
                (8 | 10, _) => ((byte << (4 * (cmode - 8))) * 0x1_0001_0001_0001) ^ flip,
                (14, false) => byte * 0x0101_0101_0101_0101,
                (14, true) => (0..8)
                    .map(|bit| ((byte >> bit & 1) * 0xff) << (8 * bit))
                    .sum(),
                (_, false) => u64::from((float as f32).to_bits()) * 0x1_0000_0001,
                (_, true) => float.to_bits(),
            }
        };
        for cmode in [0, 2, 4, 6, 8, 10, 14, 15] {
            for (op, byte) in (0..=255).flat_map(|byte| [(false, byte), (true, byte)]) {
                let bits = expand(VectorImm { op, cmode, byte });
                assert_eq!(VectorImm::new(bits).map(expand), Some(bits));
                for near in (0..32)
                    .map(|bit| bits ^ 0x1_0000_0001 << bit)
                    .chain([bits ^ 1])
                {
                    assert!(VectorImm::new(near).is_none_or(|imm| expand(imm) == near));
                }
            }
        }
    }

    #[test]
    fn constants_are_built_exactly() {
        let masks: Vec<(u64, Bitmask)> = all_bitmasks().into_iter().collect();
        let halves = [0u64, 0xffff, 0x5555, 0x00ff, 0x1234];
        for digits in 0..625usize {
            let value = (0..4)
                .map(|index| halves[digits / 5usize.pow(index) % 5] << (16 * index))
                .sum();
            let mut register = 0xdead_beef_dead_beef_u64;
            steps_to_build(value, |bits, step| {
                register = match step {
                    Step::Zeros { half, index } => u64::from(half) << (16 * index),
                    Step::Ones { half, index } => !(u64::from(!half) << (16 * index)),
                    Step::Mask(mask) => {
                        masks
                            .iter()
                            .find(|known| {
                                (known.1.n, known.1.immr, known.1.imms)
                                    == (mask.n, mask.immr, mask.imms)
                            })
                            .unwrap()
                            .0
                    }
                    Step::Keep { half, index } => {
                        register & !(0xffff << (16 * index)) | u64::from(half) << (16 * index)
                    }
                } & u64::MAX >> (64 - bits);
            });
            assert_eq!(register, value);
        }
    }
}
