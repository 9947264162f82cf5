//! The meaning of the IR.

use crate::ir::{Function, NodeId, Op};

/// The globals, memory and other functions of a program.
pub trait World {
    fn address(&self, symbol: &str) -> i64;
    fn load(&self, address: i64) -> i64;
    fn call(&self, callee: &str, args: &[i64]) -> i64;
}

fn bits(value: f64) -> i64 {
    const CANONICAL_NAN: i64 = 0x7ff8 << 48;
    if value.is_nan() {
        CANONICAL_NAN
    } else {
        value.to_bits() as i64
    }
}

pub fn evaluate(function: &Function, params: &[i64], world: &impl World) -> i64 {
    let mut values: Vec<i64> = Vec::new();
    for op in &function.nodes {
        let int = |node: &NodeId| values[node.0 as usize];
        let float = |node: &NodeId| f64::from_bits(int(node) as u64);
        values.push(match op {
            Op::Param(index) => params[*index as usize],
            Op::Const(value) => *value,
            Op::Float(value) => value.to_bits() as i64,
            Op::Symbol(name) => world.address(name),
            Op::Add(a, b) => int(a).wrapping_add(int(b)),
            Op::Sub(a, b) => int(a).wrapping_sub(int(b)),
            Op::Mul(a, b) => int(a).wrapping_mul(int(b)),
            Op::And(a, b) => int(a) & int(b),
            Op::Or(a, b) => int(a) | int(b),
            Op::Xor(a, b) => int(a) ^ int(b),
            Op::Shl(a, b) => int(a).wrapping_shl(int(b) as u32),
            Op::Shr(a, b) => (int(a) as u64).wrapping_shr(int(b) as u32) as i64,
            Op::Less(a, b) => (int(a) < int(b)).into(),
            Op::Equal(a, b) => (int(a) == int(b)).into(),
            Op::Load(address) => world.load(int(address)),
            Op::FAdd(a, b) => bits(float(a) + float(b)),
            Op::FMul(a, b) => bits(float(a) * float(b)),
            Op::ToFloat(a) => bits(int(a) as f64),
            Op::Call { callee, args } if callee == "sqrt" && args.len() == 1 => {
                bits(float(&args[0]).sqrt())
            }
            Op::Call { callee, args } => world.call(callee, &Vec::from_iter(args.iter().map(int))),
        });
    }
    values[function.result().0 as usize]
}
