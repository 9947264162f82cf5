//! Division by a constant, simplified, against the interpreter's division.

use isle_backend::{Compiler, Options};
use isle_ir::{Builder, Interpreter, Module, Opcode, Signature, Type};
use isle_x64::{Features, X64};

const OPERATIONS: [Opcode; 4] = [Opcode::Udiv, Opcode::Urem, Opcode::Sdiv, Opcode::Srem];

fn check(compiler: &mut Compiler<X64>, ty: Type, divisor: u64, dividends: &[u64]) {
    let mut builder = Builder::new("divide", Signature::new(&[ty], &[ty; 4]));
    let (x, constant) = (
        builder.param(Builder::ENTRY, 0),
        builder.constant(ty, divisor),
    );
    let results = OPERATIONS.map(|op| builder.binary(op, x, constant));
    builder.ret(&results);
    let plain = builder.finish().unwrap();
    let simplified = compiler.optimized(&plain);
    let can_trap = matches!(ty.sign_extend(divisor), 0 | -1);
    assert_eq!(
        simplified
            .nodes
            .iter()
            .any(|node| OPERATIONS.contains(&node.op)),
        can_trap
    );

    let module = Module::from(vec![plain, simplified]);
    let mut interpreter = Interpreter::new(&module);
    for &x in dividends {
        assert_eq!(
            interpreter.call(1, &[x]),
            interpreter.call(0, &[x]),
            "{x:#x} / {divisor:#x} as {ty}"
        );
    }
}

#[test]
fn every_pair_of_bytes() {
    let mut compiler = Compiler::new(X64::new(Features::baseline()), Options::default());
    let bytes: Vec<u64> = (0..256).collect();
    bytes
        .iter()
        .for_each(|&divisor| check(&mut compiler, Type::I8, divisor, &bytes));
}

/// A reciprocal that is slightly off fails first beside the largest multiples of the divisor.
#[test]
fn wider_types_at_their_largest_multiples() {
    let mut compiler = Compiler::new(X64::new(Features::baseline()), Options::default());
    let beside = |x: u64| [x.wrapping_sub(1), x, x.wrapping_add(1)];
    for ty in [Type::I16, Type::I32, Type::I64] {
        let powers = (0..ty.bits()).flat_map(|bit| beside(1 << bit));
        let scattered = (1..300u64).map(|n| {
            (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) & ty.mask()) >> (n % u64::from(ty.bits()))
        });
        for size in (1..200)
            .chain(powers)
            .chain(scattered)
            .filter(|&size| size != 0)
        {
            let limits = [
                0,
                size,
                ty.sign_bit(),
                ty.sign_bit() / size * size,
                ty.mask() / size * size,
            ];
            let dividends: Vec<u64> = limits
                .into_iter()
                .flat_map(beside)
                .flat_map(|x| [x, x.wrapping_neg()])
                .collect();
            check(&mut compiler, ty, size, &dividends);
            check(&mut compiler, ty, size.wrapping_neg(), &dividends);
        }
    }
}
