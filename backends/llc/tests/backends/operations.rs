//! Each operation alone, at each type, on edge values.

use crate::differential::{Batch, Config};
use crate::x64_levels;
use isle_llc::ir::{Type, words};
use isle_llc::run::{Call, Runner};
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::cranelift::Cranelift;
use isle_testkit::operations::{self, Operand, Operation, edge_values};

/// One function for each operation and each list of operands that `forms` gives for it.
fn batch(operations: Vec<Operation>, forms: impl Fn(&Operation) -> Vec<Vec<Operand>>) -> Batch {
    let (mut text, mut calls, mut loose_nan) = (String::new(), Vec::new(), Vec::new());
    for operation in operations {
        let params: Vec<_> = operation.operands.iter().map(|&ty| ty.into()).collect();
        let inputs = operation.inputs();
        for sources in forms(&operation) {
            let function = loose_nan.len();
            text += &operation.function(&format!("f{function}"), &sources);
            // The parameter of a constant is ignored, so many inputs come to the same.
            let used = |(value, source): (u128, &Operand)| match source {
                Operand::Constant(_) => 0,
                _ => value,
            };
            let without_constants = |args: &Vec<u64>| {
                let blocks = (sources.iter().zip(&operation.operands))
                    .flat_map(|(source, ty)| std::iter::repeat_n(source, ty.blocks()));
                let values = words::unpack(&params, args).into_iter().zip(blocks);
                words::pack(&params, &values.map(used).collect::<Vec<_>>())
            };
            let mut inputs: Vec<_> = inputs.iter().map(without_constants).collect();
            inputs.sort();
            inputs.dedup();
            calls.extend(inputs.into_iter().map(|args| Call { function, args }));
            loose_nan.push(operation.loose_nan);
        }
    }
    Batch {
        loose_nan,
        ..Batch::new(text, |_| calls)
    }
}

fn registers(operation: &Operation) -> Vec<Vec<Operand>> {
    vec![vec![Operand::Parameter; operation.operands.len()]]
}

/// An integer second operand that is one of the first `count` edge values.
fn constants(operation: &Operation, count: usize) -> Vec<Vec<Operand>> {
    match operation.operands[..] {
        [_, ty] if ty.lane().is_int() => edge_values(ty)[..count]
            .iter()
            .map(|&bits| vec![Operand::Parameter, Operand::Constant(bits)])
            .collect(),
        _ => Vec::new(),
    }
}

pub fn on_registers() -> Batch {
    batch(operations::all(), registers)
}

pub fn on_constants() -> Batch {
    batch(operations::all(), |operation| constants(operation, 7))
}

pub fn wide_on_registers() -> Batch {
    batch(operations::wide(), registers)
}

/// Vectors of under 128 bits, lanes and masks are left to [`wide_on_registers`].
pub fn wide_on_constants() -> Batch {
    let mut operations = operations::wide();
    operations.retain(|each| each.immediate.is_empty() && each.operands[0].bits() == 128);
    batch(operations, |operation| constants(operation, 8))
}

pub fn wide_accesses() -> Batch {
    on_edge_values(operations::accesses().concat())
}

fn on_edge_values(text: String) -> Batch {
    Batch::new(text, |module| {
        let mut calls = Vec::new();
        for (function, each) in module.functions.iter().enumerate() {
            let types: Vec<Type> = each.signature.params.iter().map(|param| param.ty).collect();
            let mut inputs = operations::inputs(&types[..types.len().min(3)]);
            // A fourth word repeats each of the others in turn.
            if types.len() == 4 {
                let extended =
                    |args: &Vec<u64>| [0, 1, 2].map(|n| [&args[..], &args[n..=n]].concat());
                inputs = inputs.iter().flat_map(extended).collect();
            }
            calls.extend(inputs.into_iter().map(|args| Call { function, args }));
        }
        calls
    })
}

/// Both targets, optimised with all features and unoptimised with none.
fn extremes() -> impl Iterator<Item = Config> {
    Config::all().filter(|config| config.features == config.optimize)
}

#[test]
fn operations_on_registers() {
    on_registers().check(Config::all(), &mut Runner::default());
}

#[test]
fn operations_on_constants() {
    on_constants().check(extremes(), &mut Runner::default());
}

#[test]
fn wide_operations_on_registers() {
    wide_on_registers().check(Config::all(), &mut Runner::default());
}

#[test]
fn long_operations_on_registers() {
    let mut batch = batch(operations::long(), registers);
    // Splitting does not depend on the target, so each has it at one extreme.
    let is_chosen = |config: &Config| config.optimize == (config.arch == Arch::X64);
    batch.check(extremes().filter(is_chosen), &mut Runner::default());
    x64_levels::keep_what_bochs_can_run(&mut batch);
    x64_levels::check(&batch, &[x64_levels::NEWEST]);
}

#[test]
fn wide_operations_on_constants() {
    wide_on_constants().check(extremes(), &mut Runner::default());
}

#[test]
fn wide_and_atomic_accesses() {
    let is_wide_atomic = |text: &String| {
        text.contains("atomic") && (text.contains("i128") || text.contains("i64x2"))
    };
    let (atomics, others): (Vec<_>, Vec<_>) =
        operations::accesses().into_iter().partition(is_wide_atomic);
    let mut runner = Runner::default();
    on_edge_values(others.concat()).check(Config::all(), &mut runner);
    let has_wide_atomics = |config: &Config| config.arch == Arch::X64 && config.features;
    on_edge_values(atomics.concat()).check(Config::all().filter(has_wide_atomics), &mut runner);
}

/// Operations that aarch64 makes into one instruction together.
#[test]
fn wide_idioms() {
    let read = |topic| {
        let path = crate::tools::test_path(&format!("../../aarch64/tests/idioms/{topic}.clif"));
        std::fs::read_to_string(path).unwrap()
    };
    for topic in ["atomics", "carries", "lanes", "vectors"] {
        let mut batch = on_edge_values(read(topic));
        for (loose, function) in batch.loose_nan.iter_mut().zip(&batch.module.functions) {
            *loose = function
                .nodes
                .iter()
                .any(|node| node.op.has_arbitrary_nan());
        }
        batch.check(Config::all(), &mut Runner::default());
    }
}

/// The interpreter is the reference for our code, so it needs a check of its own.
#[test]
fn the_interpreter_agrees_with_cranelift_on_wide_operations() {
    let mut cranelift = Cranelift::new(Arch::HOST, false, true);
    let mut operations = operations::wide();
    // In the C convention, Cranelift has its own way to return three words.
    operations.retain(|each| each.suits_cranelift() && each.results != [Type::I128, Type::I8]);
    let batch = batch(operations, registers);
    let image = cranelift.image(&batch.text).unwrap();
    let mut trampolines = Compiler::new(Cpu::native(), Options::default());
    let endings = Runner::default().run_image(image, &mut trampolines, &batch.module, &batch.calls);
    batch.compare("Cranelift", &endings.unwrap());
}
