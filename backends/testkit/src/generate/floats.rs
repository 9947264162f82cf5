//! Floating-point expressions.

use super::{Body, F32, F64, FLOATS, I8, I32, I64, Type, Val};

const CONDITIONS: [&str; 14] = [
    "eq", "ne", "lt", "le", "gt", "ge", "ord", "uno", "one", "ueq", "ult", "ule", "ugt", "uge",
];

/// Small numbers, ties, and the neighbours of the integer types' limits. All are exact as `f32`.
#[rustfmt::skip]
const MAGNITUDES: [&str; 20] = [
    "0.0", "0.0", "0x1.0p0", "0x1.0p-1", "0x1.8p0", "0x1.4p1", "0x1.fp4", "0x1.99999ap-4",
    "0x1.fcp6", "0x1.0p7", "0x1.02p7", "0x1.0p8", "0x1.0p16", "0x1.fffffep30", "0x1.0p31",
    "0x1.0p32", "0x1.0p63", "0x1.0p64", "Inf", "NaN",
];

impl Body<'_> {
    pub(super) fn float_constant(&mut self, ty: Type) -> Val {
        let (sign, magnitude) = (self.pick(&["", "", "-"]), self.pick(&MAGNITUDES));
        self.define(ty, format_args!("{ty}const {sign}{magnitude}"))
    }

    /// Replaces a NaN whose bits are open with a fixed one.
    pub(super) fn canonical(&mut self, x: Val) -> Val {
        if !x.loose_nan {
            return x;
        }
        if x.ty.is_vector() {
            return self.canonical_lanes(x);
        }
        let is_nan = self.define(I8, format_args!("fcmp uno {x}, {x}"));
        let nan = self.define(x.ty, format_args!("{}const NaN", x.ty));
        self.define(x.ty, format_args!("select {is_nan}, {nan}, {x}"))
    }

    pub(super) fn float(&mut self, ty: Type, depth: u32) -> Val {
        let value = match self.rng.u8(..16) {
            0..4 => {
                let opcode = self.pick(&["fadd", "fsub", "fmul", "fdiv", "fmin", "fmax"]);
                let operands = [(); 2].map(|()| self.expression(ty, depth));
                self.op(opcode, &operands)
            }
            4 | 5 => {
                let opcode =
                    self.pick(&["fneg", "fabs", "sqrt", "ceil", "floor", "trunc", "nearest"]);
                let x = self.expression(ty, depth);
                self.op(opcode, &[x])
            }
            6 => {
                let operands = [(); 3].map(|()| {
                    let x = self.expression(ty, depth);
                    if self.one_in(3) {
                        self.op("fneg", &[x])
                    } else {
                        x
                    }
                });
                self.op("fma", &operands)
            }
            7 => {
                let (opcode, from) = if ty == F32 {
                    ("fdemote", F64)
                } else {
                    ("fpromote", F32)
                };
                let x = self.expression(from, depth);
                self.convert(opcode, ty, x)
            }
            8 | 9 => return self.select(ty, depth),
            10 => {
                let opcode = self.pick(&[
                    "fcopysign",
                    "band",
                    "bor",
                    "bxor",
                    "bitselect",
                    "bnot",
                    "fneg",
                    "fabs",
                ]);
                let count = match opcode {
                    "bitselect" => 3,
                    "bnot" | "fneg" | "fabs" => 1,
                    _ => 2,
                };
                let operands: Vec<Val> = (0..count).map(|_| self.exact(ty, depth)).collect();
                return self.op(opcode, &operands);
            }
            11 => {
                let bits = self.expression(ty.as_int(), depth);
                return self.convert("bitcast", ty, bits);
            }
            _ => {
                let (opcode, x) = (
                    self.pick(&["fcvt_from_sint", "fcvt_from_uint"]),
                    self.any_integer(depth),
                );
                return self.convert(opcode, ty, x);
            }
        };
        Val {
            loose_nan: true,
            ..value
        }
    }

    pub(super) fn float_compare(&mut self, ty: Type, depth: u32) -> Val {
        let (condition, x) = (self.pick(&CONDITIONS), self.expression(ty, depth));
        let y = if self.one_in(3) {
            self.float_constant(ty)
        } else {
            self.expression(ty, depth)
        };
        self.define(I8, format_args!("fcmp {condition} {x}, {y}"))
    }

    pub(super) fn integer_from_float(&mut self, ty: Type, depth: u32) -> Val {
        if ty.bits() >= 32 && self.one_in(4) {
            let x = self.exact(if ty == I32 { F32 } else { F64 }, depth);
            return self.convert("bitcast", ty, x);
        }
        let from = self.pick(&FLOATS);
        let x = self.expression(from, depth);
        let opcodes = [
            "fcvt_to_sint_sat",
            "fcvt_to_uint_sat",
            "fcvt_to_sint",
            "fcvt_to_uint",
        ];
        let opcode = self.pick(&opcodes[..if self.may_trap { 4 } else { 2 }]);
        // Cranelift's x86-64 backend converts to 32 and 64 bits only.
        let converted = self.convert(opcode, if ty == I64 { I64 } else { I32 }, x);
        self.resize(converted, ty, false)
    }
}
