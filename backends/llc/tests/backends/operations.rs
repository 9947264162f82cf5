//! Each operation alone, at each type, on edge values.

use crate::differential::{Batch, Config};
use isle_llc::run::{Call, Runner};
use isle_testkit::operations::{self, Operand, Operation, edge_values};

/// One function for each operation and each list of operands that `forms` gives for it.
fn batch(forms: impl Fn(&Operation) -> Vec<Vec<Operand>>) -> Batch {
    let (mut text, mut calls, mut loose_nan) = (String::new(), Vec::new(), Vec::new());
    for operation in operations::all() {
        for sources in forms(&operation) {
            let function = loose_nan.len();
            text += &operation.function(&format!("f{function}"), &sources);
            let mut inputs = operation.inputs();
            let is_needed = |(arg, source): (&u64, &Operand)| {
                !matches!(source, Operand::Constant(_)) || *arg == 0
            };
            inputs.retain(|args| args.iter().zip(&sources).all(is_needed));
            calls.extend(inputs.into_iter().map(|args| Call { function, args }));
            loose_nan.push(operation.loose_nan);
        }
    }
    Batch {
        loose_nan,
        ..Batch::new(text, |_| calls)
    }
}

pub fn on_registers() -> Batch {
    batch(|operation| vec![vec![Operand::Parameter; operation.operands.len()]])
}

/// Integer operations with a constant second operand.
pub fn on_constants() -> Batch {
    batch(|operation| match operation.operands[..] {
        [_, ty] if !ty.is_float() => edge_values(ty)[..7]
            .iter()
            .map(|&bits| vec![Operand::Parameter, Operand::Constant(bits)])
            .collect(),
        _ => Vec::new(),
    })
}

#[test]
fn operations_on_registers() {
    on_registers().check(Config::all(), &mut Runner::default());
}

#[test]
fn operations_on_constants() {
    on_constants().check(
        Config::all().filter(|config| config.features == config.optimize),
        &mut Runner::default(),
    );
}
