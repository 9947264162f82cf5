//! Loops that we vectorise or fold leave the same memory, result and trap as on Cranelift, even if
//! they run off the end of the memory part of the way through.

use crate::engine;
use isle_wasm_tests::Setup;
use isle_wasmtime::Choice;
use wasmtime::{Instance, Memory, MemoryType, Module, Store, Trap, WasmBacktrace};

const PAGE: u32 = 1 << 16;

/// Where the table of CRC-32 lies, unless a case moves it.
const TABLE: u32 = 0x8000;

/// The bytes by which `$a`, `$b` and `$out` advance, and one turn of the loop.
const LOOPS: &[([u32; 3], &str)] = &[
    (
        [4, 4, 4],
        "(i32.store $out (i32.add (i32.load $a) (i32.load $b)))",
    ),
    (
        [1, 0, 0],
        "(i32.store8 $a (i32.xor (i32.load8_u $a) (i32.const 0x5a)))",
    ),
    (
        [8, 8, 8],
        "(i64.store offset=24 $out (i64.xor (i64.load offset=8 $a) (i64.load $b)))",
    ),
    (
        [1, 1, 2],
        "(i32.store16 $out (i32.mul (i32.load8_u $a) (i32.load8_s $b)))",
    ),
    (
        [4, 4, 4],
        "(i32.store $out (i32.load $a)) (i32.store $b (i32.const 7))",
    ),
    // Unrolled, as LLVM leaves it.
    (
        [8, 8, 8],
        "(i32.store $out (i32.sub (i32.load $a) (i32.load $b)))
         (i32.store (i32.add $out (i32.const 4))
           (i32.sub (i32.load (i32.add $a (i32.const 4))) (i32.load (i32.add $b (i32.const 4)))))",
    ),
    ([4, 0, 0], "(local.set 4 (i32.add $state (i32.load $a)))"),
    (
        [4, 4, 0],
        "(local.set 4 (i32.add $state (i32.xor (i32.load $a) (i32.load $b))))",
    ),
    // CRC-32, bit by bit and then by a table at `$b`.
    (
        [1, 0, 0],
        "(local.set 4 (i32.xor $state (i32.load8_u $a))) $step $step $step $step $step $step $step $step",
    ),
    (
        [1, 0, 0],
        "(local.set 4 (i32.xor (i32.shr_u $state (i32.const 8)) (i32.load (i32.add $b
           (i32.shl (i32.and (i32.xor $state (i32.load8_u $a)) (i32.const 255)) (i32.const 2))))))",
    ),
];

const CRC_STEP: &str = "(local.set 4 (i32.xor (i32.shr_u $state (i32.const 1))
    (i32.and (i32.sub (i32.const 0) (i32.and $state (i32.const 1))) (i32.const 0xedb88320))))";

/// The function `run(a, b, out, turns)`, which gives its last state. It first grows the memory by
/// a page if `turns` is odd, so that a length from before that would be stale.
fn module((strides, turn): ([u32; 3], &str)) -> String {
    let advance = |(local, stride)| {
        format!("(local.set {local} (i32.add (local.get {local}) (i32.const {stride})))")
    };
    let advance: String = (0..).zip(strides).map(advance).collect();
    let text = format!(
        r#"(module (import "" "" (memory 1))
          (func (export "run") (param i32 i32 i32 i32) (result i32) (local i32)
            (if (i32.and (local.get 3) (i32.const 1)) (then (drop (memory.grow (i32.const 1)))))
            (loop {turn} {advance} (br_if 0 (local.tee 3 (i32.sub (local.get 3) (i32.const 1)))))
            $state))"#
    );
    let locals = [("$a", 0), ("$b", 1), ("$out", 2), ("$state", 4)];
    let text = text.replace("$step", CRC_STEP);
    locals.iter().fold(text, |text, (name, local)| {
        text.replace(name, &format!("(local.get {local})"))
    })
}

type Arguments = (u32, u32, u32, u32);

#[derive(PartialEq)]
struct Outcome {
    /// A trap comes with the offset of its instruction.
    result: Result<u32, (Trap, Option<usize>)>,
    first_and_last_pages: Vec<u8>,
}

fn run(module: &Module, pages: u32, contents: &[u8], arguments: Arguments) -> Outcome {
    let mut store = Store::new(module.engine(), ());
    let memory = Memory::new(&mut store, MemoryType::new(pages, None)).unwrap();
    let last_page = ((pages - 1) * PAGE) as usize;
    for start in [0, last_page] {
        memory.write(&mut store, start, contents).unwrap();
    }
    let instance = Instance::new(&mut store, module, &[memory.into()]).unwrap();
    let function = instance.get_typed_func(&mut store, "run").unwrap();
    let result = function.call(&mut store, arguments).map_err(|error| {
        let frames = error.downcast_ref::<WasmBacktrace>().unwrap().frames();
        (*error.downcast_ref().unwrap(), frames[0].module_offset())
    });
    let bytes = memory.data(&store);
    Outcome {
        result,
        first_and_last_pages: [
            &bytes[..PAGE as usize],
            &bytes[bytes.len() - PAGE as usize..],
        ]
        .concat(),
    }
}

/// The pages of memory, and the arguments. One array in turn ends just short of the memory's end,
/// or past it. In a memory of 4 GiB it does not trap there, but goes on at address zero.
fn cases(strides: [u32; 3]) -> Vec<(u32, Arguments)> {
    let mut cases = Vec::new();
    for (pages, turns) in [
        (1, 6),
        (1, 300),
        (1, 301),
        (1, 6000),
        (PAGE, 300),
        (PAGE, 6000),
    ] {
        let end = (pages + turns % 2).wrapping_mul(PAGE);
        for array in 0..3 {
            // An array that does not advance may be the table.
            let size = if strides[array] == 0 {
                1024
            } else {
                strides[array] * turns
            };
            for past in [-33, -1, 0, 1, 5, 32, 100, size as i32 / 2, size as i32] {
                let mut starts = [16, TABLE, 0x1001];
                starts[array] = end.wrapping_sub(size).wrapping_add_signed(past);
                cases.push((pages, (starts[0], starts[1], starts[2], turns)));
            }
        }
    }
    // Counts that would wrap a 32-bit size in bytes. Zero means 2^32.
    cases
        .extend([0, 1 << 29, (1 << 30) + 64, 1 << 31].map(|turns| (1, (16, TABLE, 0xc000, turns))));
    cases
}

#[test]
fn a_loop_stops_where_it_would_on_cranelift() {
    let mut contents = vec![0; PAGE as usize];
    fastrand::Rng::with_seed(1).fill(&mut contents);
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let table: Vec<u8> = (0..256)
        .flat_map(|byte| (0..8).fold(byte, step).to_le_bytes())
        .collect();
    contents[TABLE as usize..][..1024].copy_from_slice(&table);
    let engines = [
        (Choice::Cranelift, Setup::Guarded),
        (Choice::Isle, Setup::Unoptimized),
        (Choice::Isle, Setup::Guarded),
        (Choice::IsleNative, Setup::Guarded),
        (Choice::Isle, Setup::Baseline),
        (Choice::Isle, Setup::SmallGuard),
    ]
    .map(|(choice, setup)| engine(choice, &setup.config()).0);
    for &(strides, turn) in LOOPS {
        let text = module((strides, turn));
        let modules = engines
            .each_ref()
            .map(|engine| Module::new(engine, &text).unwrap());
        // Optimised code is the smaller, unless a vector loop stands beside the original.
        let [_, scalar, _, native, ..] = modules
            .each_ref()
            .map(|it| it.functions().map(|function| function.len).sum::<usize>());
        assert!(
            native > scalar,
            "{turn} is left scalar: {native} bytes, beside {scalar}"
        );
        let mut traps = 0;
        for (pages, arguments) in cases(strides) {
            let [cranelift, unoptimized, optimized @ ..] = modules
                .each_ref()
                .map(|module| run(module, pages, &contents, arguments));
            // Cranelift may blame the user of a load for its fault, so its offsets are ignored.
            let without_offset = |it: &Outcome| it.result.map_err(|trap| trap.0);
            let agree = without_offset(&cranelift) == without_offset(&unoptimized)
                && cranelift.first_and_last_pages == unoptimized.first_and_last_pages
                && optimized.iter().all(|outcome| *outcome == unoptimized);
            assert!(agree, "{turn}: {pages} pages, {arguments:?}");
            traps += usize::from(cranelift.result.is_err());
        }
        assert!(traps > 20, "{turn}: only {traps} cases trap");
    }
}
