//! Runs loops on a block of memory between guard pages, in the interpreter and as machine code, and
//! compares how they end and what they leave in the block.

use super::loops::{Body, Spelling};
use crate::differential::parse;
use crate::x64_levels::NEWEST;
use isle_llc::ir::{Function, Interpreter, Module, Stop};
use isle_llc::run::{Call, Ending, Runner};
use isle_llc::{Arch, Compiler, Cpu, Options};

pub const SIZE: u64 = 8192;

const SEED: u64 = 0x243f_6a88_85a3_08d3;
const FACTOR: u64 = 0x5851_f42d_4c95_7f2d;

/// `%start` gives the block's address. It maps it when first called, with over 4 GiB of nothing on
/// each side.
fn guarded_block() -> String {
    format!(
        "function %start(i64) -> i64 {{
            fn0 = %mmap(i64, i64, i32, i32, i32, i64) -> i64
            fn1 = %mprotect(i64, i64, i32) -> i32
        block0(v0: i64):
            brif v0, block2(v0), block1
        block1:
            v1 = iconst.i64 0x2_0020_0000
            v2 = iconst.i32 0
            v3 = iconst.i32 0x4022 ; MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
            v4 = iconst.i32 -1
            v5 = call fn0(v0, v1, v2, v3, v4, v0)
            v6 = iadd_imm v5, 0x1_0010_0000
            v7 = iconst.i64 {SIZE}
            v8 = iconst.i32 3 ; PROT_READ | PROT_WRITE
            v9 = call fn1(v6, v7, v8)
            trapnz v9, user9
            jump block2(v6)
        block2(v10: i64):
            return v10
        }}\n"
    )
}

/// The same for Bochs, which has no operating system.
fn plain_block() -> String {
    format!(
        "data %block writable {{ zeros {SIZE} }}
        function %start(i64) -> i64 {{
            gv0 = symbol colocated %block
        block0(v0: i64):
            v1 = symbol_value.i64 gv0
            return v1
        }}\n"
    )
}

/// `%fill` gives the block its contents. These loops carry a product, so that they are never
/// vectorised themselves.
fn helpers() -> String {
    format!(
        "data %heap writable {{ i64 0, {SIZE}, 0 }}
        function %fill() {{
            gv0 = symbol colocated %heap
            fn0 = colocated %start(i64) -> i64
        block0:
            v0 = symbol_value.i64 gv0
            v1 = load.i64 v0
            v2 = call fn0(v1)
            store v2, v0
            store v2, v0+16
            v3 = iconst.i64 0
            v4 = iconst.i64 {SEED:#x}
            jump block2(v2, v3, v4)
        block2(v20: i64, v21: i64, v22: i64):
            v23 = imul_imm v22, {FACTOR:#x}
            v24 = rotl_imm v23, 29
            v25 = iadd v20, v21
            store v24, v25
            v26 = iadd_imm v21, 8
            v27 = icmp_imm ult v26, {SIZE}
            brif v27, block2(v20, v26, v24), block3
        block3:
            return
        }}
        function %digest() -> i64 {{
            gv0 = symbol colocated %heap
        block0:
            v0 = symbol_value.i64 gv0
            v1 = load.i64 v0
            v2 = iconst.i64 0
            jump block1(v2, v2)
        block1(v3: i64, v4: i64):
            v5 = iadd v1, v3
            v6 = load.i64 v5
            v7 = bxor v4, v6
            v8 = imul_imm v7, {FACTOR:#x}
            v9 = rotl_imm v8, 29
            v10 = iadd_imm v3, 8
            v11 = icmp_imm ult v10, {SIZE}
            brif v11, block1(v10, v9), block2
        block2:
            return v9
        }}\n"
    )
}

/// Calls `%loop{number}` on fresh contents.
fn caller(number: usize, results: &str) -> String {
    format!(
        "function %call{number}(i64, i64, i64, i64, i64) -> {results} {{
            gv0 = symbol colocated %heap
            fn0 = colocated %fill()
            fn1 = colocated %loop{number}(i64, i64, i64, i64, i64, i64) -> {results}
        block0(v0: i64, v1: i64, v2: i64, v3: i64, v4: i64):
            call fn0()
            v5 = symbol_value.i64 gv0
            v6, v7 = call fn1(v5, v0, v1, v2, v3, v4)
            return v6, v7
        }}\n"
    )
}

const DIGEST: usize = 1;

fn mix(word: u64) -> u64 {
    word.wrapping_mul(FACTOR).rotate_left(29)
}

/// The offsets of `a`, `b` and `out` in the block, the number of turns, and `k`.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub arrays: [u64; 3],
    pub turns: u64,
    pub k: u64,
}

/// SSE2, SSE4.2, AVX2 and all that this machine has, if it is an x86-64; and aarch64.
pub fn cpus() -> Vec<Cpu> {
    let levels: [&[&str]; 3] = [&[], &["sse4.2"], &["avx2"]];
    let levels = levels.map(|features| Cpu::with_features(Arch::X64, features).unwrap());
    let can_run = |cpu: &Cpu| match cpu {
        Cpu::X64(features) => Arch::HOST != Arch::X64 || features.missing_on_host().is_empty(),
        Cpu::Aarch64(_) => true,
    };
    (levels.into_iter().filter(can_run))
        .chain(Arch::ALL.map(Cpu::of_runner))
        .collect()
}

pub fn has_vectors(function: &Function) -> bool {
    function.nodes.iter().any(|node| node.ty.is_vector())
}

pub fn is_vectorized(cpu: Cpu, body: &Body, spelling: Spelling) -> bool {
    let module = parse(&spelling.function("f", body));
    has_vectors(&Compiler::new(cpu, Options::default()).optimized(&module.functions[0]))
}

#[derive(Default)]
pub struct Suite {
    loops: Vec<(Body, Spelling)>,
    cases: Vec<(usize, Case)>,
}

impl Suite {
    pub fn add(&mut self, body: &Body, spelling: Spelling, cases: impl IntoIterator<Item = Case>) {
        (self.cases).extend(cases.into_iter().map(|case| (self.loops.len(), case)));
        self.loops.push((body.clone(), spelling));
    }

    fn module(&self, block: &str) -> Module {
        let mut text = helpers();
        for (number, (body, spelling)) in self.loops.iter().enumerate() {
            let total = body.total.map_or("i64", |ty| ty.name());
            text += &spelling.function(&format!("loop{number}"), body);
            text += &caller(number, &format!("{total}, {}", spelling.counter.0));
        }
        parse(&(text + block))
    }

    /// For each case, how it ends, and then the digest of the block.
    fn expected(&self, module: &Module) -> Vec<Ending> {
        let words = std::iter::successors(Some(mix(SEED)), |&word| Some(mix(word)));
        let contents: Vec<u8> = words
            .flat_map(u64::to_le_bytes)
            .take(SIZE as usize)
            .collect();
        let mut interpreter = Interpreter::new(module);
        let block = interpreter.allocate(&contents);
        let heap = interpreter.allocate([block, SIZE, block].map(u64::to_le_bytes).as_flattened());
        let mut endings = Vec::new();
        for (number, case) in &self.cases {
            (interpreter.memory(block, contents.len()).unwrap()).copy_from_slice(&contents);
            let args = [&[heap], &case.arrays[..], &[case.turns, case.k]].concat();
            endings.push(match interpreter.call(2 + 2 * number, &args) {
                Ok(results) => Ending::Returned(results),
                Err(Stop::Trap(code)) => Ending::Trapped(code),
                Err(Stop::BadAddress(_)) => Ending::Failed("a memory fault".into()),
                Err(stop) => panic!("{stop}: {:?} {case:?}", self.loops[*number]),
            });
            let (words, _) = interpreter
                .memory(block, contents.len())
                .unwrap()
                .as_chunks();
            let digest =
                (words.iter()).fold(0, |digest, &word| mix(digest ^ u64::from_le_bytes(word)));
            endings.push(Ending::Returned(vec![digest]));
        }
        endings
    }

    /// Gives how many of the cases end in a trap or a fault.
    pub fn check(&self, cpus: &[Cpu]) -> usize {
        self.check_with(cpus, self.module(&guarded_block()), Runner::default())
    }

    /// There are no guard pages, so no case may fault.
    pub fn check_with_avx512(&self) {
        let cpu = Cpu::with_features(Arch::X64, NEWEST).unwrap();
        self.check_with(&[cpu], self.module(&plain_block()), Runner::with_bochs());
    }

    fn check_with(&self, cpus: &[Cpu], module: Module, mut runner: Runner) -> usize {
        let expected = self.expected(&module);
        let calls = self.cases.iter().flat_map(|(number, case)| {
            let args = [&case.arrays[..], &[case.turns, case.k]].concat();
            [(3 + 2 * number, args), (DIGEST, Vec::new())]
                .map(|(function, args)| Call { function, args })
        });
        let calls: Vec<Call> = calls.collect();
        for &cpu in cpus {
            let options = Options {
                check_allocation: cpu.arch() != Arch::HOST,
                ..Options::default()
            };
            let endings = runner.run(&mut Compiler::new(cpu, options), &module, &calls);
            let endings = endings.unwrap_or_else(|error| panic!("{cpu:?}: {error}"));
            for (index, (expected, actual)) in expected.iter().zip(&endings).enumerate() {
                let agrees = match (expected, actual) {
                    (Ending::Failed(what), Ending::Failed(actual)) => actual.starts_with(what),
                    _ => expected == actual,
                };
                let (number, case) = self.cases[index / 2];
                assert!(
                    agrees,
                    "{cpu:?}: expected {expected:x?}, got {actual:x?}\n{case:?} {:?}\n{}",
                    self.loops[number],
                    module.functions[2 + 2 * number]
                );
            }
        }
        (expected
            .iter()
            .filter(|ending| !matches!(ending, Ending::Returned(_))))
        .count()
    }
}
