//! Multipliers that divide by a constant.

/// `x / d` is `x * multiplier >> (bits + shift)`. Only the multiplier's low 64 bits are kept.
#[derive(Clone, Copy, Debug)]
pub enum Reciprocal {
    Fits {
        multiplier: u64,
        shift: u32,
    },
    /// The multiplier has more bits than the dividend's magnitude.
    Overflows {
        multiplier: u64,
        shift: u32,
    },
}

impl Reciprocal {
    /// For dividends of at most `2^magnitude_bits`, and `2 < divisor < 2^(bits - 1)`.
    ///
    /// With `m = ceil(2^p / d)` and `e = m * d - 2^p`, the product `x * m / 2^p` exceeds `x / d` by
    /// `x * e / (d * 2^p)`. That is below `1 / d`, and so harmless, while `x * e < 2^p`.
    pub fn new(bits: u32, magnitude_bits: u32, divisor: u64) -> Self {
        let divisor = u128::from(divisor);
        let mut shift = 0;
        loop {
            let scale = 1u128 << (bits + shift);
            let exact = scale.div_ceil(divisor);
            if exact * divisor - scale <= scale >> magnitude_bits {
                let multiplier = exact as u64;
                return match exact >> magnitude_bits {
                    0 => Self::Fits { multiplier, shift },
                    _ => Self::Overflows { multiplier, shift },
                };
            }
            shift += 1;
        }
    }
}
