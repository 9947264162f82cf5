//! Checksum loops are folded, and then give what the interpreter gives for the loops as written.

mod kernel;

use crate::differential::{Batch, Config, parse};
use crate::x64_levels;
use fastrand::Rng;
use isle_ir::{Interpreter, Module, Opcode, Stop, Type};
use isle_llc::run::{Call, Ending, Runner};
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::list;
use kernel::{Flaw, Kernel, Shape, Spelling, TABLE_PLACE};

const HEAP_SIZE: usize = 0x10000;
const MESSAGE_SIZE: usize = 4500;

const SPELLINGS: [Spelling; 9] = [
    Spelling::Masked,
    Spelling::Branchy,
    Spelling::BitByBit,
    Spelling::Augmented,
    Spelling::Inverted,
    Spelling::ConstantTable(8),
    Spelling::ConstantTable(4),
    Spelling::HeapTable(8),
    Spelling::HeapTable(4),
];

/// `%heap_with(place, length, tables, size)` gives a heap between two guard pages, with so much of
/// the message at that place, and with the tables.
fn heap_text() -> String {
    format!(
        "data %heap writable {{ i64 0, {HEAP_SIZE} }}
        data %message readonly {{ i8 {} }}
        function %heap_with(i64, i64, i64, i64) -> i64 {{
            gv0 = symbol colocated %heap
            gv1 = symbol colocated %message
            fn0 = %mmap(i64, i64, i32, i32, i32, i64) -> i64
            fn1 = %mprotect(i64, i64, i32) -> i32
            fn2 = %memcpy(i64, i64, i64) -> i64
        block0(v0: i64, v1: i64, v2: i64, v3: i64):
            v4 = symbol_value.i64 gv0
            v5 = load.i64 v4
            brif v5, block2(v5), block1
        block1:
            v6 = iconst.i64 {HEAP_SIZE}
            v7 = imul_imm v6, 3
            v8 = iconst.i32 0 ; PROT_NONE
            v9 = iconst.i32 0x22 ; MAP_PRIVATE | MAP_ANONYMOUS
            v10 = iconst.i32 -1
            v11 = call fn0(v5, v7, v8, v9, v10, v5)
            v12 = iadd v11, v6
            v13 = iconst.i32 3 ; PROT_READ | PROT_WRITE
            v14 = call fn1(v12, v6, v13)
            trapnz v14, user9
            store v12, v4
            jump block2(v12)
        block2(v15: i64):
            v16 = iadd v15, v0
            v17 = symbol_value.i64 gv1
            v18 = call fn2(v16, v17, v1)
            v19 = iadd_imm v15, {TABLE_PLACE}
            v20 = call fn2(v19, v2, v3)
            return v4
        }}\n",
        list(message())
    )
}

/// As [`heap_text`], with no library and no guard pages. The message is always at the start.
fn bare_heap_text() -> String {
    format!(
        "data %heap writable {{ address %memory\n i64 {HEAP_SIZE} }}
        data %memory writable {{ i8 {}\n zeros {HEAP_SIZE} }}
        function %heap_with(i64, i64, i64, i64) -> i64 {{
            gv0 = symbol colocated %heap
        block0(v0: i64, v1: i64, v2: i64, v3: i64):
            v4 = symbol_value.i64 gv0
            v5 = load.i64 v4
            jump block1(v3)
        block1(v6: i64):
            v7 = iadd_imm v6, -8
            v8 = iadd v2, v7
            v9 = iadd v5, v7
            v10 = load.i64 v8
            store v10, v9+{TABLE_PLACE}
            brif v7, block1(v7), block2
        block2:
            return v4
        }}\n",
        list(message())
    )
}

fn message() -> Vec<u8> {
    let mut rng = Rng::with_seed(0);
    (0..MESSAGE_SIZE).map(|_| rng.u8(..)).collect()
}

/// The kernel, and then a function of `(place, turns, state)` that runs it on the message.
fn with_caller(kernel: &Kernel, name: &str) -> String {
    let caller = format!(
        "function %call_{name}(i64, i64, i64) -> i64, i64 {{
            gv0 = symbol colocated %{name}_tables
            fn0 = %heap_with(i64, i64, i64, i64) -> i64
            fn1 = %{name}(i64, i64, i64, i64) -> i64, i64
        block0(v0: i64, v1: i64, v2: i64):
            v3 = imul_imm v1, {}
            v4 = symbol_value.i64 gv0
            v5 = iconst.i64 {}
            v6 = call fn0(v0, v3, v4, v5)
            v7, v8 = call fn1(v6, v0, v1, v2)
            return v7, v8
        }}\n",
        kernel.bytes_per_turn(),
        kernel.tables().len()
    );
    kernel.text(name) + &caller
}

/// Gives the interpreter a heap with the kernel's tables, and with the message at both ends.
fn allocate_heap(interpreter: &mut Interpreter<'_>, kernel: &Kernel) -> u64 {
    let mut bytes = message();
    bytes.resize(TABLE_PLACE, 0);
    bytes.extend(kernel.tables());
    bytes.resize(HEAP_SIZE - MESSAGE_SIZE, 0);
    bytes.extend(message());
    let fields = [interpreter.allocate(&bytes), HEAP_SIZE as u64];
    interpreter.allocate(fields.map(u64::to_le_bytes).as_flattened())
}

/// The state after each number of turns, from the interpreter. It takes one turn at a time, so that
/// all the lengths together cost no more than the longest.
fn states(kernel: &Kernel, first: u64, length: usize) -> Vec<u64> {
    let module = parse(&kernel.text("f"));
    let mut interpreter = Interpreter::new(&module);
    let heap = allocate_heap(&mut interpreter, kernel);
    let mut states = vec![first];
    for turn in 0..length / kernel.bytes_per_turn() {
        let place = (turn * kernel.bytes_per_turn()) as u64;
        states.push(
            interpreter
                .call(0, &[heap, place, 1, states[turn]])
                .unwrap()[0],
        );
    }
    states
}

/// Every length up to 300 bytes and some longer, against both guard pages; and every misalignment.
fn batch(kernels: &[Kernel], mut text: String) -> Batch {
    let (mut calls, mut expected) = (Vec::new(), Vec::new());
    for (number, kernel) in kernels.iter().enumerate() {
        let (mut rng, stride) = (Rng::with_seed(number as u64), kernel.bytes_per_turn());
        text += &with_caller(kernel, &format!("k{number}"));
        let mask = if number % 4 == 3 {
            kernel.ty.mask()
        } else {
            kernel.state_mask()
        };
        let is_quick = kernel.word != Type::I8 && kernel.tables().len() > 8;
        let states = states(
            kernel,
            rng.u64(..) & mask,
            if is_quick { MESSAGE_SIZE } else { 1100 },
        );
        let mut runs: Vec<(usize, usize)> = (0..64)
            .map(|place| (place, rng.usize(..states.len())))
            .collect();
        let long = [1024, 767, 512, 415].map(|bytes| bytes / stride);
        for turns in (0..=300 / stride).chain(long).chain([states.len() - 1]) {
            runs.extend([(0, turns), (HEAP_SIZE - turns * stride, turns)]);
        }
        for (place, turns) in runs {
            calls.push(Call {
                function: 2 * number + 2,
                args: vec![place as u64, turns as u64, states[0]],
            });
            expected.push(Ending::Returned(vec![
                states[turns],
                (turns * stride) as u64,
            ]));
        }
    }
    let module = parse(&text);
    Batch {
        loose_nan: vec![false; module.functions.len()],
        text,
        module,
        calls,
        expected,
    }
}

/// Runs the kernels on both targets, and on x86-64 with the least that folding needs.
fn check(kernels: &[Kernel]) {
    let (batch, mut runner) = (batch(kernels, heap_text()), Runner::default());
    let least = Cpu::with_features(Arch::X64, &["pclmulqdq", "ssse3"]).unwrap();
    let options = Options {
        check_allocation: true,
        ..Options::default()
    };
    for cpu in Arch::ALL.map(Cpu::of_runner).into_iter().chain([least]) {
        let endings = runner.run(
            &mut Compiler::new(cpu, options),
            &batch.module,
            &batch.calls,
        );
        batch.compare(&format!("{cpu:?} on {kernels:#x?}"), &endings.unwrap());
    }
}

fn optimized(kernel: &Kernel, arch: Arch) -> Module {
    let (mut module, mut compiler) = (
        parse(&kernel.text("f")),
        Compiler::new(Cpu::full(arch), Options::default()),
    );
    compiler.set_data(&module.data);
    module.functions[0] = compiler.optimized(&module.functions[0]);
    module
}

fn is_folded(module: &Module) -> bool {
    (module.functions[0].nodes.iter()).any(|node| node.op == Opcode::ClmulOdd)
}

/// So many of each spelling, unless `CHECKSUM_SEEDS` asks for more.
fn random_kernels(count: u64) -> Vec<Kernel> {
    let count = std::env::var("CHECKSUM_SEEDS").map_or(count, |count| count.parse().unwrap());
    let of_seed = |seed| {
        let mut rng = Rng::with_seed(seed);
        SPELLINGS.map(|spelling| Kernel::random(spelling, &mut rng))
    };
    (0..count).flat_map(of_seed).collect()
}

#[test]
fn folded_loops_agree_with_the_interpreter() {
    random_kernels(4).chunks(36).for_each(check);
}

#[test]
fn other_levels_of_x86_agree_with_the_interpreter() {
    let mut kernels = random_kernels(2);
    kernels.retain(|kernel| matches!(kernel.spelling, Spelling::Masked | Spelling::HeapTable(_)));
    let mut batch = batch(&kernels, bare_heap_text());
    let runs = batch.calls.into_iter().zip(batch.expected);
    (batch.calls, batch.expected) = runs.filter(|(call, _)| call.args[0] == 0).unzip();
    let nodes = &optimized(&kernels[0], Arch::X64).functions[0].nodes;
    assert!(nodes.iter().any(|node| node.ty == Type::I64X8));
    x64_levels::check(&batch, &[x64_levels::NEWEST, &["avx2", "pclmulqdq"]]);
}

#[test]
fn every_spelling_is_folded() {
    let mut missed = random_kernels(8);
    missed.retain(|kernel| {
        let on = |arch| is_folded(&optimized(kernel, arch));
        !Arch::ALL.into_iter().all(on)
    });
    assert!(
        missed.is_empty(),
        "{}",
        list(missed.iter().map(|kernel| format!("{kernel:x?}\n")))
    );
}

/// One turn of these is a single instruction by the time that folding sees it.
#[test]
fn steps_that_became_instructions_are_folded() {
    let castagnoli = |word| Kernel {
        polynomial: 0x1edc_6f41,
        word,
        ..Kernel::crc32(Spelling::Masked, Shape::Pointer)
    };
    let kernels = [Type::I8, Type::I32].map(castagnoli);
    for kernel in &kernels {
        let module = optimized(kernel, Arch::X64);
        let mut nodes = module.functions[0].nodes.iter();
        assert!(is_folded(&module) && nodes.any(|node| node.op == Opcode::Crc32c));
    }
    check(&kernels);
}

#[test]
fn unusual_loops_are_folded_and_agree_with_the_interpreter() {
    let data = format!("data %message readonly {{ i8 {} }}\n", list(message()));
    let batch = Batch::new(data + include_str!("unusual.clif"), |module| {
        let lengths = (1..50).chain([69, 70, 71, 300]);
        let inputs = lengths.flat_map(|length| [[length, 0xbeef], [length, 0x8001_0002]]);
        let calls = inputs.flat_map(|args| {
            (0..module.functions.len()).map(move |function| Call {
                function,
                args: args.into(),
            })
        });
        calls.collect()
    });
    let mut compiler = Compiler::new(Cpu::full(Arch::Aarch64), Options::default());
    for function in &batch.module.functions {
        let is_folded = is_folded(&vec![compiler.optimized(function)].into());
        assert_eq!(
            is_folded,
            !function.name.starts_with("unfolded"),
            "{}",
            function.name
        );
    }
    let configs = Config::all().filter(|config| config.optimize && config.features);
    batch.check(configs, &mut Runner::default());
}

#[test]
fn near_misses_are_left_alone() {
    use {Flaw::*, Spelling::*};
    let flawed = |(spelling, flaw)| Kernel {
        flaw: Some(flaw),
        ..Kernel::crc32(spelling, Shape::Countdown32)
    };
    let kernels = [
        (Masked, AddsData),
        (Masked, TwoPolynomials),
        (Masked, SkipsBytes),
        (ConstantTable(8), WrongEntry(32 * 201 + 7)),
        (HeapTable(8), AddsData),
        (HeapTable(8), SkipsBytes),
    ];
    let kernels = kernels.map(flawed);
    for kernel in &kernels {
        let module = optimized(kernel, Arch::X64);
        assert!(!is_folded(&module), "{kernel:?}");
    }
    check(&kernels);
}

/// How many nodes of an optimised kernel run at most if it folds the whole message.
const FUEL_TO_FOLD: u64 = 5 * MESSAGE_SIZE as u64;

/// Interprets an optimised kernel on the whole message. Gives whether it took the quick way.
fn takes_the_quick_way(module: &Module, kernel: &Kernel) -> bool {
    let mut interpreter = Interpreter::new(module);
    let heap = allocate_heap(&mut interpreter, kernel);
    interpreter.fuel = FUEL_TO_FOLD;
    match interpreter.call(
        0,
        &[heap, 0, (MESSAGE_SIZE / kernel.bytes_per_turn()) as u64, 1],
    ) {
        Err(Stop::OutOfFuel) => false,
        other => other.map(|_| true).unwrap(),
    }
}

/// The results would be right even if a check always failed, so this counts steps.
#[test]
fn long_inputs_take_the_quick_way() {
    for kernel in random_kernels(4) {
        let module = optimized(&kernel, Arch::X64);
        assert!(takes_the_quick_way(&module, &kernel), "{kernel:x?}");
    }
}

#[test]
fn a_wrong_entry_of_a_table_in_the_heap_is_noticed() {
    for (word, shifts_left, bits) in [
        (Type::I8, false, 8),
        (Type::I8, true, 4),
        (Type::I16, true, 8),
    ] {
        let mut kernel = Kernel {
            word,
            shifts_left,
            swaps_bytes: word != Type::I8,
            width: 24,
            polynomial: 0x86_4cfb,
            ..Kernel::crc32(Spelling::HeapTable(bits), Shape::Index32)
        };
        let module = optimized(&kernel, Arch::X64);
        assert!(takes_the_quick_way(&module, &kernel));
        let entries = kernel.tables().len() / 4;
        for entry in (0..entries).filter(|entry| entry % 256 < 18 || entry % 17 == 0) {
            kernel.flaw = Some(Flaw::WrongEntry(32 * entry + entry % 32));
            assert!(!takes_the_quick_way(&module, &kernel), "{kernel:x?}");
        }
    }
}

#[test]
fn a_loop_that_copies_its_data_is_left_alone() {
    let kernel = Kernel {
        flaw: Some(Flaw::Stores),
        ..Kernel::crc32(Spelling::Masked, Shape::Index32)
    };
    assert!(!is_folded(&optimized(&kernel, Arch::X64)));
}

#[test]
fn a_state_that_is_stored_over_what_the_loop_reads_is_noticed() {
    const START: usize = 16;
    const LENGTH: usize = 300;
    let edges = [START, START + LENGTH, TABLE_PLACE, TABLE_PLACE + 1024];
    for place in edges
        .into_iter()
        .flat_map(|edge| [edge - 4, edge - 3, edge - 1, edge])
    {
        let kernel = Kernel {
            state_place: Some(place),
            ..Kernel::crc32(Spelling::HeapTable(8), Shape::Countdown32)
        };
        let is_in_table = (TABLE_PLACE - 3..TABLE_PLACE + 1024).contains(&place);
        assert!(is_in_table || is_folded(&optimized(&kernel, Arch::X64)));
        let [written, folded] = before_and_after_folding(&kernel, START, LENGTH);
        assert!(written.is_ok() && written == folded, "{place}");
    }
}

/// What the interpreter makes of so many turns.
fn before_and_after_folding(
    kernel: &Kernel,
    place: usize,
    turns: usize,
) -> [Result<Vec<u64>, Stop>; 2] {
    let folded = optimized(kernel, Arch::X64);

    [parse(&kernel.text("f")), folded].map(|module| {
        let mut interpreter = Interpreter::new(&module);
        let heap = allocate_heap(&mut interpreter, kernel);
        interpreter.call(0, &[heap, place as u64, turns as u64, 0])
    })
}

/// The fault is that of the very load which the loop as written would fault on.
#[test]
fn an_overrun_of_the_heap_is_left_to_the_loop() {
    let kernel = Kernel {
        words_per_turn: 4,
        ..Kernel::crc32(Spelling::Masked, Shape::Countdown32)
    };
    assert!(is_folded(&optimized(&kernel, Arch::X64)));
    for room in 200..204 {
        let [written, folded] = before_and_after_folding(&kernel, HEAP_SIZE - room, 100);
        assert!(matches!(written, Err(Stop::BadAddress(_))));
        assert_eq!(written, folded);
    }
}
