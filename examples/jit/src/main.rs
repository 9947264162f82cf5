//! Compiles a polynomial to machine code, and calls it.
//!
//! ```text
//! cargo run -p isle-example-jit -- 3 0 -2 5        # 3x³ - 2x + 5
//! ```

use isle_llc::ir::{Builder, Function, Opcode, Signature, Type, VerifyError};
use isle_llc::{Compiler, Cpu, Image, Jit, Options};
use std::error::Error;

/// Horner's rule, term by term. The compiler removes the work that zeros and ones make needless.
fn polynomial(coefficients: &[i64]) -> Result<Function, VerifyError> {
    let mut b = Builder::new("polynomial", Signature::new(&[Type::I64], &[Type::I64]));
    let x = b.param(Builder::ENTRY, 0);
    let mut sum = b.iconst(Type::I64, 0);
    for &coefficient in coefficients {
        let product = b.binary(Opcode::Imul, sum, x);
        let coefficient = b.iconst(Type::I64, coefficient);
        sum = b.binary(Opcode::Iadd, product, coefficient);
    }
    b.ret(&[sum]);
    b.finish()
}

fn evaluate(function: &Function, points: &[i64]) -> Result<Vec<i64>, Box<dyn Error>> {
    let mut compiler = Compiler::new(Cpu::native(), Options::default());
    println!("{}", compiler.listing(function)?);

    let mut image = Image::new(compiler.cpu());
    image.add(&function.name, compiler.compile(function)?)?;
    let jit = Jit::new(&image)?;
    let address = jit.address(&function.name).expect("it was just added");
    // SAFETY: this is the function's signature, and `jit` outlives the calls.
    let compiled: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(address) };
    Ok(points.iter().map(|&x| compiled(x)).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut coefficients = std::env::args()
        .skip(1)
        .map(|arg| arg.parse())
        .collect::<Result<Vec<i64>, _>>()?;
    if coefficients.is_empty() {
        coefficients = vec![3, 0, -2, 5];
    }
    let points = [-2, -1, 0, 1, 2];
    println!(
        "p({points:?}) = {:?}",
        evaluate(&polynomial(&coefficients)?, &points)?
    );
    Ok(())
}

#[test]
fn a_cubic() {
    assert_eq!(
        evaluate(&polynomial(&[3, 0, -2, 5]).unwrap(), &[-2, 0, 10]).unwrap(),
        [-15, 5, 2985]
    );
}
