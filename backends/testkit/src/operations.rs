//! Every operation on values, at every type, with the inputs on which backends go wrong.

use crate::list;
use isle_ir::Type::{self, F32, F64, I8, I16, I32, I64};
use isle_ir::{FloatCC, IntCC, Literal};

const INTS: [Type; 4] = [I8, I16, I32, I64];
const FLOATS: [Type; 2] = [F32, F64];

#[derive(Clone)]
pub struct Operation {
    /// The instruction, up to its operands.
    pub opcode: String,
    pub operands: Vec<Type>,
    pub results: Vec<Type>,
    /// If a result is a NaN, its sign and payload are the target's choice.
    pub loose_nan: bool,
}

pub fn all() -> Vec<Operation> {
    let mut all = Vec::new();
    let mut add = |opcodes: &str, operands: &[Type], results: &[Type], loose_nan: bool| {
        all.extend(opcodes.split(", ").map(|opcode| Operation {
            opcode: opcode.replace('T', results[0].name()),
            operands: operands.into(),
            results: results.into(),
            loose_nan,
        }));
    };
    for ty in INTS {
        add(
            "ineg, iabs, bnot, clz, cls, ctz, popcnt, bitrev",
            &[ty],
            &[ty],
            false,
        );
        add(
            "iadd, isub, imul, umulhi, smulhi, clmul, clmulhi, udiv, sdiv, urem, srem",
            &[ty, ty],
            &[ty],
            false,
        );
        add(
            "umin, umax, smin, smax, band, bor, bxor",
            &[ty, ty],
            &[ty],
            false,
        );
        add("bitselect", &[ty; 3], &[ty], false);
        for name in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
            add(&format!("{name}_overflow"), &[ty, ty], &[ty, I8], false);
        }
        for cc in IntCC::ALL {
            add(&format!("icmp {cc}"), &[ty, ty], &[I8], false);
        }
        if ty != I8 {
            add("bswap", &[ty], &[ty], false);
        }
        if ty.bits() >= 32 {
            add("uadd_overflow_trap, pdep, pext", &[ty, ty], &[ty], false);
        }
        if ty == I64 {
            add("bytemap", &[ty, ty], &[ty], false);
        }
        add("crc32, crc32c", &[ty, I32], &[I32], false);
        for other in INTS {
            add("bmask.T", &[other], &[ty], false);
            if other != ty {
                add(
                    if other < ty {
                        "uextend.T, sextend.T"
                    } else {
                        "ireduce.T"
                    },
                    &[other],
                    &[ty],
                    false,
                );
            }
        }
        for other in [ty, if ty == I8 { I64 } else { I8 }] {
            add("ishl, ushr, sshr, rotl, rotr", &[ty, other], &[ty], false);
            add("select", &[other, ty, ty], &[ty], false);
        }
        for float in FLOATS {
            add(
                "fcvt_to_sint.T, fcvt_to_uint.T, fcvt_to_sint_sat.T, fcvt_to_uint_sat.T",
                &[float],
                &[ty],
                false,
            );
            add("fcvt_from_sint.T, fcvt_from_uint.T", &[ty], &[float], false);
            add("select", &[ty, float, float], &[float], false);
        }
    }
    for ty in FLOATS {
        add("sqrt, ceil, floor, trunc, nearest", &[ty], &[ty], true);
        add("fadd, fsub, fmul, fdiv, fmin, fmax", &[ty, ty], &[ty], true);
        add("fma", &[ty; 3], &[ty], true);
        add("fneg, fabs, bnot, bitcast.T", &[ty], &[ty], false);
        add("fcopysign, band, bor, bxor", &[ty, ty], &[ty], false);
        add("bitselect", &[ty; 3], &[ty], false);
        add("bitcast.T", &[ty], &[ty.as_int()], false);
        add("bitcast.T", &[ty.as_int()], &[ty], false);
        for cc in FloatCC::ALL {
            add(&format!("fcmp {cc}"), &[ty, ty], &[I8], false);
        }
    }
    add("fpromote.T", &[F32], &[F64], true);
    add("fdemote.T", &[F64], &[F32], true);
    all
}

/// Where an operation's operand comes from.
#[derive(Clone, Copy)]
pub enum Operand {
    Parameter,
    /// Memory, whose address is a parameter.
    Loaded,
    /// The parameter is ignored.
    Constant(u64),
}

impl Operation {
    /// A function with a parameter for each operand, which returns the results.
    pub fn function(&self, name: &str, sources: &[Operand]) -> String {
        let (mut types, mut body) = (Vec::new(), String::new());
        for (index, (&ty, source)) in self.operands.iter().zip(sources).enumerate() {
            types.push(if matches!(source, Operand::Loaded) {
                I64
            } else {
                ty
            });
            body += &match *source {
                Operand::Parameter => format!("    v1{index} -> v{index}\n"),
                Operand::Loaded => format!("    v1{index} = load.{ty} v{index}\n"),
                Operand::Constant(bits) if ty.is_float() => {
                    format!("    v1{index} = {ty}const {}\n", Literal(ty, bits.into()))
                }
                Operand::Constant(bits) => {
                    format!("    v1{index} = iconst.{ty} {}\n", Literal(ty, bits.into()))
                }
            };
        }
        let params = list(
            types
                .iter()
                .enumerate()
                .map(|(index, ty)| format!("v{index}: {ty}")),
        );
        let operands = list((0..types.len()).map(|index| format!("v1{index}")));
        let results = list((0..self.results.len()).map(|index| format!("v2{index}")));
        let code = if self.opcode.ends_with("_trap") {
            ", user1"
        } else {
            ""
        };
        format!(
            "function %{name}({}) -> {} {{\nblock0({params}):\n{body}    {results} = {} {operands}{code}\n    \
             return {results}\n}}\n",
            list(&types),
            list(&self.results),
            self.opcode,
        )
    }

    /// Every combination of edge values; for three operands, of fewer values.
    pub fn inputs(&self) -> Vec<Vec<u64>> {
        self.operands.iter().fold(vec![Vec::new()], |inputs, &ty| {
            let mut values = edge_values(ty);
            values.truncate([usize::MAX, 12, 5][self.operands.len() - 1]);
            inputs
                .iter()
                .flat_map(|start| {
                    values
                        .iter()
                        .map(move |&value| [&start[..], &[value]].concat())
                })
                .collect()
        })
    }
}

/// The most telling come first.
pub fn edge_values(ty: Type) -> Vec<u64> {
    let (sign, bits) = (ty.sign_bit(), u64::from(ty.bits()));
    if !ty.is_float() {
        let irregular = [0x9e37_79b9_7f4a_7c15, 0x0123_4567_89ab_cd10];
        let values = [
            0,
            1,
            u64::MAX,
            sign,
            irregular[0],
            sign - 1,
            7,
            bits,
            bits - 1,
            !2,
            irregular[1],
            1 << (bits / 2),
        ];
        // Converting the last two to a float rounds the wrong way if it rounds twice.
        let more = [2, sign + 1, 0x8000_0080_0000_0001, 0x8000_0000_0000_0401];
        return values
            .into_iter()
            .chain(more)
            .map(|value| value & ty.mask())
            .collect();
    }
    let encode = |value: f64| {
        if ty == F32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        }
    };
    let common = [
        -0.0,
        1.0,
        f64::NAN,
        -2.5,
        0.1,
        0.0,
        f64::INFINITY,
        f64::NEG_INFINITY,
        1.5,
        -0.5,
        1e30,
    ];
    let mut values: Vec<u64> = common.map(encode).into();
    // A signalling NaN, and the least subnormal.
    values.extend([encode(f64::INFINITY) + 1, 1]);
    // Each side of the limits of the integer types, and of where floats stop having fractions.
    for exponent in [-1, 0, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64] {
        for limit in [2f64.powi(exponent), 2f64.powi(exponent) + 1.0].map(encode) {
            values.extend(
                [limit - 1, limit, limit + 1]
                    .into_iter()
                    .flat_map(|value| [value, value | sign]),
            );
        }
    }
    values
}
