//! A load or store that ends at a guard page touches nothing beyond it, whatever it is folded into.

use crate::differential::{Batch, Config, parse};
use isle_llc::Arch;
use isle_llc::ir::Type;
use isle_llc::run::{Call, Ending, Runner, interpret};
use isle_testkit::list;
use isle_testkit::operations::{self, Operand, Operation};

/// `%guard` maps 128 KiB, forbids the second half, and returns the address of that half.
const GUARD: &str = "
function %guard() -> i64 {
    fn0 = %mmap(i64, i64, i32, i32, i32, i64) -> i64
    fn1 = %mprotect(i64, i64, i32) -> i32
block0:
    v0 = iconst.i64 0
    v1 = iconst.i64 0x20000
    v2 = iconst.i32 3 ; PROT_READ | PROT_WRITE
    v3 = iconst.i32 0x22 ; MAP_PRIVATE | MAP_ANONYMOUS
    v4 = iconst.i32 -1
    v5 = call fn0(v0, v1, v2, v3, v4, v0)
    v6 = iconst.i64 0x10000
    v7 = iadd v5, v6
    v8 = iconst.i32 0
    v9 = call fn1(v7, v6, v8)
    trapnz v9, user9
    return v7
}
";

/// `%{name}` takes the operands of `%{name}_kernel`, and passes the loaded ones beside a guard.
fn wrapper(name: &str, operands: &[Type], sources: &[Operand], results: &[Type]) -> String {
    let (mut body, mut passed, mut args) = (String::new(), Vec::new(), Vec::new());
    for (index, (&ty, source)) in operands.iter().zip(sources).enumerate() {
        if let Operand::Loaded = source {
            body += &format!(
                "v1{index} = call fn0()\nv2{index} = iconst.i64 {}\nv3{index} = isub v1{index}, v2{index}\n\
                 store v{index}, v3{index}\n",
                ty.bytes()
            );
        }
        let (ty, arg) = if let Operand::Loaded = source {
            (Type::I64, 30 + index)
        } else {
            (ty, index)
        };
        passed.push(ty);
        args.push(format!("v{arg}"));
    }
    let params = list(
        operands
            .iter()
            .enumerate()
            .map(|(index, ty)| format!("v{index}: {ty}")),
    );
    let values = list((0..results.len()).map(|index| format!("v4{index}")));
    let [operands, passed, results] = [operands, &passed, results].map(list);
    format!(
        "function %{name}({operands}) -> {results} {{\nfn0 = %guard() -> i64\n\
         fn1 = %{name}_kernel({passed}) -> {results}\n\
         block0({params}):\n{body}{values} = call fn1({})\nreturn {values}\n}}\n",
        list(args)
    )
}

/// The operation on its first operand in memory, stored back there and read again.
fn in_place(operation: &Operation, name: &str, sources: &[Operand]) -> String {
    let reload = format!(
        "store v20, v0\n    v30 = load.{} v0\n    return v30",
        operation.results[0]
    );
    operation
        .function(name, sources)
        .replace("return v20", &reload)
}

/// Each operation with each operand in turn beside a guard. The expected results are those of the
/// interpreter on the same operation without memory.
fn beside_a_guard(operations: Vec<Operation>) -> Batch {
    let (mut text, mut calls, mut expected, mut loose_nan) =
        (GUARD.to_owned(), Vec::new(), Vec::new(), vec![false]);
    for operation in operations {
        let plain = vec![Operand::Parameter; operation.operands.len()];
        let reference = parse(&operation.function("reference", &plain));
        let inputs = operation.inputs();
        let can_update =
            operation.results == operation.operands[..1] && operation.operands.len() < 3;
        for (loaded, update) in (0..plain.len())
            .map(|loaded| (loaded, false))
            .chain(can_update.then_some((0, true)))
        {
            let mut sources = plain.clone();
            sources[loaded] = Operand::Loaded;
            let (function, name) = (loose_nan.len(), format!("f{}", loose_nan.len()));
            text += &wrapper(&name, &operation.operands, &sources, &operation.results);
            let kernel = if update {
                in_place
            } else {
                Operation::function
            };
            text += &kernel(&operation, &format!("{name}_kernel"), &sources);
            loose_nan.extend([operation.loose_nan; 2]);
            for args in [&inputs[inputs.len() / 3 + 1], &inputs[inputs.len() - 2]] {
                expected.extend(interpret(
                    &reference,
                    &[Call {
                        function: 0,
                        args: args.clone(),
                    }],
                ));
                calls.push(Call {
                    function,
                    args: args.clone(),
                });
            }
        }
    }
    Batch {
        module: parse(&text),
        text,
        calls,
        expected,
        loose_nan,
    }
}

pub fn loaded_operands() -> Batch {
    beside_a_guard(operations::all())
}

#[test]
fn wide_operands_beside_a_guard() {
    let configs = Config::all().filter(|config| config.optimize);
    beside_a_guard(operations::wide()).check(configs, &mut Runner::default());
}

/// Only x86-64 has instructions that read more than 16 bytes.
#[test]
fn long_operands_beside_a_guard() {
    let mut operations = operations::long();
    operations
        .dedup_by(|a, b| a.op == b.op && a.operands[0] == b.operands[0] && a.results == b.results);
    let is_chosen =
        |config: &Config| config.arch == Arch::X64 && config.optimize && config.features;
    beside_a_guard(operations).check(Config::all().filter(is_chosen), &mut Runner::default());
}

#[test]
fn operands_beside_a_guard() {
    loaded_operands().check(
        Config::all().filter(|config| config.optimize),
        &mut Runner::default(),
    );
}

#[test]
fn accesses_fault_exactly_when_they_cross_the_guard() {
    let accesses = [
        ("v3 = uload8.i64 v2", 1),
        ("v3 = sload8.i32 v2", 1),
        ("v3 = uload16.i32 v2", 2),
        ("v3 = sload16.i64 v2", 2),
        ("v3 = uload32 v2", 4),
        ("v3 = sload32 v2", 4),
        ("v3 = load.f32 v2", 4),
        ("istore8 v0, v2", 1),
        ("istore16 v0, v2", 2),
        ("istore32 v0, v2", 4),
        (
            "v3 = load.i8 v2\nbrif v3, block1, block2\nblock1:\ntrap user1\nblock2:",
            1,
        ),
        ("v3 = load.i16 v2\ntrapnz v3, user1", 2),
        (
            "v3 = load.i32 v2\nbr_table v3, block1, [block2]\nblock1:\ntrap user1\nblock2:",
            4,
        ),
    ];
    let (mut text, mut calls) = (GUARD.to_owned(), Vec::new());
    for (index, (access, width)) in accesses.into_iter().enumerate() {
        text += &format!(
            "function %f{index}(i64) {{\nfn0 = %guard() -> i64\nblock0(v0: i64):\n\
             v1 = call fn0()\nv2 = isub v1, v0\n{access}\nreturn\n}}\n"
        );
        calls.extend([width, width - 1].map(|room| Call {
            function: index + 1,
            args: vec![room],
        }));
    }
    let (module, mut runner) = (parse(&text), Runner::default());
    for config in Config::all() {
        let endings = runner.run(&mut config.compiler(), &module, &calls).unwrap();
        for (pair, (access, _)) in endings.chunks(2).zip(accesses) {
            assert_eq!(
                pair[0],
                Ending::Returned(Vec::new()),
                "{config:?}: {access}"
            );
            let faulted =
                matches!(&pair[1], Ending::Failed(what) if what.starts_with("a memory fault"));
            assert!(faulted, "{config:?}: {access}: {:?}", pair[1]);
        }
    }
}
