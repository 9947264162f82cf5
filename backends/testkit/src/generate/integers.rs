//! Integer expressions and conditions.

use super::{Body, FLOATS, I8, I32, I64, INTS, Type, Val};
use fastrand::Rng;

const CONDITIONS: [&str; 10] = [
    "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge",
];
const OVERFLOWING: [&str; 6] = ["uadd", "sadd", "usub", "ssub", "umul", "smul"];

/// A bit pattern at or beside the limit of some type or immediate field.
pub(super) fn edge_value(rng: &mut Rng) -> u64 {
    let value = match rng.u8(..12) {
        0 => rng.u64(..3),
        1 | 2 => rng.u64(..70),
        3 => 1 << rng.u32(..64),
        4 => (1u64 << [7, 8, 12, 15, 16, 24, 31, 32, 63][rng.usize(..9)]) - 1 + rng.u64(..3),
        5 => (u64::MAX >> rng.u32(..64)) << (rng.u32(..64) * rng.u32(..2)),
        6 => rng.u64(..0x1000) << (12 * rng.u32(..2)),
        7 => (0..4).fold(0, |bits, _| {
            bits << 16 | [0, 0xffff, rng.u64(..0x1_0000)][rng.usize(..3)]
        }),
        8 => rng.u64(..256) * 0x0101_0101_0101_0101,
        9 => rng.u32(..).into(),
        _ => rng.u64(..),
    };
    match rng.u8(..8) {
        0 => !value,
        1 => value.wrapping_neg(),
        _ => value,
    }
}

impl Body<'_> {
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> Val {
        let unused = 64 - ty.bits();
        let signed = (bits << unused) as i64 >> unused;
        self.define(ty, format_args!("iconst.{ty} {signed}"))
    }

    pub(super) fn edge_constant(&mut self, ty: Type) -> Val {
        if !ty.is_basic() {
            return self.wide_constant(ty);
        }
        if ty.is_float() {
            return self.float_constant(ty);
        }
        let bits = edge_value(&mut self.rng);
        self.constant(ty, bits)
    }

    pub(super) fn resize(&mut self, x: Val, ty: Type, signed: bool) -> Val {
        match x.ty.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Greater => self.convert("ireduce", ty, x),
            std::cmp::Ordering::Less => {
                self.convert(if signed { "sextend" } else { "uextend" }, ty, x)
            }
        }
    }

    pub(super) fn any_integer(&mut self, depth: u32) -> Val {
        let ty = self.pick(&INTS);
        self.expression(ty, depth)
    }

    /// An operand of a kind that instructions often take directly.
    fn operand(&mut self, ty: Type, depth: u32) -> Val {
        match self.rng.u8(..10) {
            0..3 => self.edge_constant(ty),
            3 => self.shift(ty, depth.saturating_sub(1)),
            4 => self.resized(ty, depth.saturating_sub(1)),
            _ => self.expression(ty, depth),
        }
    }

    fn operands(&mut self, ty: Type, depth: u32) -> [Val; 2] {
        let (x, y) = (self.expression(ty, depth), self.operand(ty, depth));
        if self.one_in(4) { [y, x] } else { [x, y] }
    }

    pub(super) fn integer(&mut self, ty: Type, depth: u32) -> Val {
        let binary = |body: &mut Self, opcodes: &[&str]| {
            let (opcode, operands) = (body.pick(opcodes), body.operands(ty, depth));
            body.op(opcode, &operands)
        };
        match self.rng.u8(..32) {
            0..7 => binary(
                self,
                &["iadd", "iadd", "isub", "imul", "band", "bor", "bxor"],
            ),
            7 | 8 => binary(self, &["umin", "umax", "smin", "smax", "umulhi", "smulhi"]),
            9..12 => self.shift(ty, depth),
            12..14 => self.resized(ty, depth),
            14..17 => {
                let unary = [
                    "bnot", "bnot", "ineg", "ineg", "iabs", "clz", "cls", "ctz", "popcnt",
                    "bitrev", "bswap",
                ];
                let opcode = self.pick(&unary[..unary.len() - usize::from(ty == I8)]);
                let x = self.expression(ty, depth);
                self.op(opcode, &[x])
            }
            17 | 18 => self.division(ty, depth),
            19 | 20 => self.select(ty, depth),
            21 => {
                let (condition, signed) = (self.condition(depth), self.rng.bool());
                if self.one_in(3) {
                    self.convert("bmask", ty, condition)
                } else {
                    self.resize(condition, ty, signed)
                }
            }
            22 => {
                let operands = [(); 3].map(|()| self.expression(ty, depth));
                self.op("bitselect", &operands)
            }
            23 => {
                let (result, flag) = self.overflowing(ty, depth);
                if self.rng.bool() {
                    self.observe(flag);
                }
                result
            }
            24 => self.integer_from_float(ty, depth),
            25 if self.may_trap && ty.bits() >= 32 => {
                let [x, y] = self.operands(ty, depth);
                self.define(ty, format_args!("uadd_overflow_trap {x}, {y}, user3"))
            }
            25 if self.window.is_some() => self.load(ty),
            _ => self.idiom(ty, depth),
        }
    }

    fn resized(&mut self, ty: Type, depth: u32) -> Val {
        let (x, signed) = (self.any_integer(depth), self.rng.bool());
        self.resize(x, ty, signed)
    }

    fn shift(&mut self, ty: Type, depth: u32) -> Val {
        let opcode = self.pick(&["ishl", "ishl", "ushr", "ushr", "sshr", "rotl", "rotr"]);
        let x = self.operand(ty, depth);
        let count_ty = self.pick(&INTS);
        let count = match self.rng.u8(..8) {
            0 => self.expression(count_ty, depth),
            1 => {
                let (count, mask) = (
                    self.variable(count_ty),
                    self.pick(&[7, 15, 31, 63, ty.bits() - 1]),
                );
                self.op_constant("band", count, mask.into())
            }
            2 => self.edge_constant(count_ty),
            _ => {
                let limit = self.pick(&[5, ty.bits() + 1]);
                let count = self.rng.u32(..limit);
                self.constant(count_ty, count.into())
            }
        };
        self.op(opcode, &[x, count])
    }

    fn division(&mut self, ty: Type, depth: u32) -> Val {
        let opcode = self.pick(&["udiv", "sdiv", "urem", "srem"]);
        let mut x = self.expression(ty, depth);
        let mask = u64::MAX >> (64 - ty.bits());
        let divisor = if self.may_trap {
            self.operand(ty, depth)
        } else if self.one_in(3) {
            if opcode == "sdiv" {
                x = self.op_constant("bor", x, 1);
            }
            let divisor = self.expression(ty, depth);
            let bit = 1 << self.rng.u32(..ty.bits());
            self.op_constant("bor", divisor, bit)
        } else {
            let bits = edge_value(&mut self.rng) & mask;
            let traps = bits == 0 || (bits == mask && opcode == "sdiv");
            self.constant(ty, if traps { 7 } else { bits })
        };
        self.op(opcode, &[x, divisor])
    }

    fn overflowing(&mut self, ty: Type, depth: u32) -> (Val, Val) {
        let (opcode, [x, y]) = (self.pick(&OVERFLOWING), self.operands(ty, depth));
        let (result, flag) = (self.fresh(ty), self.fresh(I8));
        self.line(format_args!(
            "{result}, {flag} = {opcode}_overflow {x}, {y}"
        ));
        (result, flag)
    }

    pub(super) fn select(&mut self, ty: Type, depth: u32) -> Val {
        let condition = self.condition(depth);
        let (x, y) = (self.expression(ty, depth), self.expression(ty, depth));
        let chosen = self.define(ty, format_args!("select {condition}, {x}, {y}"));
        Val {
            loose_nan: x.loose_nan || y.loose_nan,
            ..chosen
        }
    }

    pub(super) fn compare(&mut self, x: Val, y: Val) -> Val {
        let condition = self.pick(&CONDITIONS);
        self.define(I8, format_args!("icmp {condition} {x}, {y}"))
    }

    /// An integer of any width, to be tested against zero.
    pub(super) fn condition(&mut self, depth: u32) -> Val {
        let ty = self.pick(&INTS);
        match self.rng.u8(..16) {
            0 => self.expression(ty, depth),
            1 | 2 => {
                let x = self.expression(ty, depth);
                let bit = 1 << self.rng.u32(..ty.bits());
                let mask = if self.rng.bool() {
                    self.constant(ty, bit)
                } else {
                    self.operand(ty, 0)
                };
                let masked = self.op("band", &[x, mask]);
                let zero = self.constant(ty, 0);
                if self.rng.bool() {
                    masked
                } else {
                    self.compare(masked, zero)
                }
            }
            3..6 => {
                let ty = self.pick(&FLOATS);
                self.float_compare(ty, depth)
            }
            6 => self.overflowing(ty, depth).1,
            7 | 8 if depth > 0 => {
                let [x, y] = [(); 2].map(|()| {
                    let inner = self.condition(depth - 1);
                    self.resize(inner, I8, false)
                });
                let opcode = self.pick(&["band", "bor", "bxor"]);
                self.op(opcode, &[x, y])
            }
            9 if depth > 0 => {
                let (inner, wide) = (self.condition(depth - 1), self.pick(&[I8, I32, I64]));
                let (inner, other) = (self.resize(inner, wide, false), self.rng.u64(..2));
                let other = self.constant(wide, other);
                if self.rng.bool() {
                    inner
                } else {
                    self.compare(inner, other)
                }
            }
            10 | 11 => {
                let (x, limit) = (
                    self.expression(ty, depth),
                    self.pick(&[0, 0, 0, 1, u64::MAX]),
                );
                let limit = self.constant(ty, limit);
                self.compare(x, limit)
            }
            _ => {
                let [x, y] = self.operands(ty, depth);
                self.compare(x, y)
            }
        }
    }
}
