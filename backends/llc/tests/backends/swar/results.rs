//! The rewritten code gives the results that the interpreter gives for the original.

use super::eager;
use crate::differential::{Batch, Config, parse};
use fastrand::Rng;
use isle_ir::{Function, Interpreter, Module, Type};
use isle_llc::run::{Call, Ending, Runner, interpret};
use isle_testkit::tricks::{self, Trick, near_miss};

/// More seeds, for a long run: `SWAR_SEEDS=100 cargo test --release swar`.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SWAR_SEEDS").map_or(2, |count| count.parse().unwrap())
}

/// Zero and each basis vector, which fix an affine map and meet each class of a scan, and then words
/// that are sparse, dense, or full of equal bytes.
fn inputs(ty: Type, rng: &mut Rng) -> Vec<[u64; 2]> {
    let mut inputs = vec![[0, 0], [u64::MAX; 2]];
    inputs.extend((0..ty.bits()).map(|bit| [1 << bit, rng.u64(..) >> bit]));
    for _ in 0..8 {
        let [a, b, c] = [(); 3].map(|()| rng.u64(..));
        let bytes = [0, 1, 0x22, 0x7f, 0x80, 0xff, b as u8, a as u8];
        let bytes = u64::from_le_bytes([(); 8].map(|()| bytes[rng.usize(..8)]));
        inputs.extend([[a, b], [a & b & c, a | c], [bytes, b]]);
    }
    inputs
        .into_iter()
        .map(|pair| pair.map(|bits| bits & ty.mask()))
        .collect()
}

fn optimizing() -> impl Iterator<Item = Config> {
    Config::all().filter(|config| config.optimize)
}

/// Executes the functions, and what the eager target makes of them, on both targets.
/// A fault can make a loop endless or an index too large, so calls that do not return are left out.
fn check(functions: Vec<Function>, runner: &mut Runner) {
    let (module, mut rng) = (Module::from(functions), Rng::with_seed(1));
    let (functions, mut calls) = (&module.functions, Vec::new());
    for (function, data) in functions.iter().enumerate() {
        let inputs = inputs(data.signature.params[0].ty, &mut rng);
        calls.extend(inputs.into_iter().map(|args| Call {
            function,
            args: args.into(),
        }));
    }
    let mut interpreter = Interpreter::new(&module);
    let returns = |call: Call| {
        interpreter.fuel = 4_000;
        let results = interpreter.call(call.function, &call.args).ok()?;
        Some((call, Ending::Returned(results)))
    };
    let (calls, expected) = calls.into_iter().filter_map(returns).unzip();
    let mut batch = Batch {
        text: String::new(),
        module: module.clone(),
        calls,
        expected,
        loose_nan: vec![false; functions.len()],
    };
    batch.check(optimizing(), runner);
    for forced in eager::rewritten(functions) {
        batch.module = Module::from(forced);
        batch.check(optimizing().filter(|config| config.features), runner);
    }
}

#[test]
fn every_spelling_gives_the_same_results() {
    let mut runner = Runner::default();
    for seed in seeds().map(Some).chain([None]) {
        check(
            tricks::all()
                .iter()
                .map(|trick| trick.spelled(seed))
                .collect(),
            &mut runner,
        );
    }
}

#[test]
fn near_misses_keep_their_own_results() {
    let mut runner = Runner::default();
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let mut miss = |trick: &Trick, spelling| near_miss(&trick.spelled(spelling), &mut rng);
        let misses = tricks::all()
            .into_iter()
            .flat_map(|trick| [None, Some(seed + 1000)].map(|spelling| miss(&trick, spelling)));
        check(misses.collect(), &mut runner);
    }
}

/// The function, and a digest of its results on all 65,536 pairs of bytes or single 16-bit values.
fn with_digest(function: &Function) -> String {
    let (name, ty) = (&function.name, function.signature.params[0].ty);
    format!(
        "{function}
        function %all_{name}(i64) -> i64 {{
            fn0 = %{name}({ty}, {ty}) -> i64
        block0(v0: i64):
            jump block1(v0, v0)
        block1(v1: i64, v2: i64):
            v3 = imul_imm v1, {second}
            v4 = ushr_imm v3, 8
            v5 = ireduce.{ty} v1
            v6 = ireduce.{ty} v4
            v7 = call fn0(v5, v6)
            v8 = imul_imm v2, 0x2545_f491_4f6c_dd1d
            v9 = rotl_imm v8, 29
            v10 = iadd v9, v7
            v11 = iadd_imm v1, -1
            brif v1, block1(v11, v10), block2
        block2:
            return v10
        }}\n",
        second = if ty == Type::I8 { 1 } else { 0x9e_3779 },
    )
}

#[test]
fn every_8_and_16_bit_input() {
    let narrow: Vec<Trick> = tricks::all()
        .into_iter()
        .filter(|trick| trick.ty.bits() <= 16)
        .collect();
    let functions: Vec<Function> = narrow.iter().map(|trick| trick.spelled(None)).collect();
    let module = |functions: &mut dyn Iterator<Item = &Function>| {
        parse(&functions.map(with_digest).collect::<String>())
    };
    let calls = |last: u64| {
        (0..functions.len())
            .map(|index| Call {
                function: 2 * index + 1,
                args: vec![last],
            })
            .collect::<Vec<_>>()
    };
    let original = module(&mut functions.iter());
    let mut runner = Runner::default();

    // Interpreting so many calls would take minutes. Unoptimised code stands in for it, once it has
    // agreed on the first 256.
    let plain = Config::all()
        .find(|config| !config.optimize && !config.features)
        .unwrap();
    let mut unoptimized =
        |calls: &[Call]| runner.run(&mut plain.compiler(), &original, calls).unwrap();
    assert_eq!(
        unoptimized(&calls(0xff)),
        interpret(&original, &calls(0xff))
    );
    let expected = unoptimized(&calls(0xffff));
    assert!(
        expected
            .iter()
            .all(|ending| matches!(ending, Ending::Returned(_)))
    );

    let forced = eager::rewritten(&functions).map(|forced| module(&mut forced.iter()));
    for module in forced.into_iter().chain([original.clone()]) {
        for config in optimizing().filter(|config| config.features) {
            let endings = runner
                .run(&mut config.compiler(), &module, &calls(0xffff))
                .unwrap();
            for ((ending, expected), function) in endings.iter().zip(&expected).zip(&functions) {
                assert_eq!(ending, expected, "%{} with {config:?}", function.name);
            }
        }
    }
}
