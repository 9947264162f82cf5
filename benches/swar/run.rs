//! Times every loop through every compiler, on this machine.

use crate::kernels;
use crate::tools::{command, compile_c, output, scratch, source};
use criterion::{Criterion, SamplingMode};
use isle_llc::ir::{Function, Module};
use isle_llc::{Arch, Compiler, Cpu, Jit, Options};
use isle_testkit::cranelift::Cranelift;
use libloading::Library;
use std::time::{Duration, Instant};

/// Three arrays of so many words stay in the first-level cache.
const KERNEL_WORDS: usize = 1024;

/// Calls in one sample, after one to warm up.
const CALLS: u32 = 4;

type Loop = unsafe extern "C" fn(*const u64, *const u64, *mut u64, usize) -> u64;

/// Nanoseconds for each 8 bytes of input.
pub struct Row {
    pub name: String,
    pub ours: f64,
    pub no_swar: f64,
    pub cranelift: f64,
    /// gcc, clang and rustc.
    pub rivals: [f64; 3],
    /// The best of them with their vectorisers off.
    pub scalar: f64,
    pub intrinsics: f64,
}

pub fn least(times: &[f64]) -> f64 {
    times.iter().copied().fold(f64::INFINITY, f64::min)
}

enum Code {
    Jit(Jit),
    Library(Library),
}

impl Code {
    fn find(&self, name: &str) -> Loop {
        // SAFETY: every loop has this signature.
        unsafe {
            match self {
                Self::Jit(jit) => {
                    std::mem::transmute::<*const u8, Loop>(jit.address(name).unwrap())
                }
                Self::Library(library) => *library.get(name.as_bytes()).unwrap(),
            }
        }
    }
}

fn contestants(loops: &[Function]) -> Vec<Code> {
    let module = Module::from(loops.to_vec());
    let ours = |swar| {
        Compiler::new(
            Cpu::native(),
            Options {
                swar,
                ..Options::default()
            },
        )
        .compile_module(&module)
        .unwrap()
    };
    let text: String = loops.iter().map(Function::to_string).collect();
    let images = [
        ours(true),
        ours(false),
        Cranelift::new(Arch::HOST, true, true).image(&text).unwrap(),
    ];
    let mut all: Vec<Code> = images
        .iter()
        .map(|image| Code::Jit(Jit::new(image).unwrap()))
        .collect();

    const C: &str = "-O3 -march=native -shared -fPIC";
    const RUST: &str =
        "rustc --edition 2024 --crate-type cdylib -C opt-level=3 -C target-cpu=native";
    const SCALAR_C: &str = "-fno-tree-vectorize -fno-tree-slp-vectorize";
    const SCALAR_RUST: &str = "-C no-vectorize-loops -C no-vectorize-slp";
    let builds = [
        (format!("gcc {C}"), "portable.h"),
        (format!("clang {C}"), "portable.h"),
        (RUST.into(), "portable.rs"),
        (format!("gcc {C} {SCALAR_C}"), "portable.h"),
        (format!("clang {C} {SCALAR_C}"), "portable.h"),
        (format!("{RUST} {SCALAR_RUST}"), "portable.rs"),
        (format!("gcc {C} {SCALAR_C}"), "intrinsics.h"),
        (format!("clang {C} {SCALAR_C}"), "intrinsics.h"),
    ];
    for (index, (line, file)) in builds.iter().enumerate() {
        let library = scratch(&format!("{index}.so"));
        if file.ends_with(".rs") {
            output(command(line).arg(source(file)).arg("-o").arg(&library));
        } else {
            compile_c(line, file, &library);
        }
        // SAFETY: the library has no initialisers of its own.
        all.push(Code::Library(unsafe { Library::new(library) }.unwrap()));
    }
    all
}

/// The file that `SWAR_JSON` names, or else what `cargo metadata` says of this workspace.
fn json() -> Vec<u64> {
    let mut text = match std::env::var_os("SWAR_JSON") {
        Some(path) => std::fs::read(path).unwrap(),
        None => output(&mut command("cargo metadata --format-version 1")).into_bytes(),
    };
    println!("The JSON job reads {} bytes.", text.len());
    text.resize((text.len() + 1).next_multiple_of(64), b' ');
    text.as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_le_bytes)
        .collect()
}

/// The least time of each contestant, over rounds in which they take turns. Criterion follows ours.
fn race(
    criterion: &mut Criterion,
    name: &str,
    contestants: &[Code],
    input: &[u64],
) -> Option<Vec<f64>> {
    let n = input.len();
    // One block, so that the arrays lie alike in every run. The gaps keep them off the same cache sets.
    let mut memory = vec![0; 3 * n + 1024];
    let aligned = memory.as_ptr().align_offset(4096);
    let (out, rest) = memory[aligned..].split_at_mut(n + 64);
    let (a, b) = rest.split_at_mut(n + 64);
    a[..n].copy_from_slice(input);
    b.iter_mut()
        .zip(input.iter().rev())
        .for_each(|(b, word)| *b = word.rotate_left(23));
    // SAFETY: the arrays are separate, and have at least `n` words. `n` is a positive multiple of 8.
    let call =
        |code: Loop, out: &mut [u64]| unsafe { code(a.as_ptr(), b.as_ptr(), out.as_mut_ptr(), n) };

    let loops: Vec<Loop> = contestants.iter().map(|code| code.find(name)).collect();
    let mut answers = loops.iter().map(|&code| {
        out.fill(0);
        (call(code, out), out.to_vec())
    });
    let ours = answers.next().unwrap();
    let differing = answers.position(|answer| answer != ours);
    assert_eq!(differing, None, "{name}: a contestant disagrees with us");

    let mut best = vec![Duration::MAX; loops.len()];
    let mut round = || {
        let mut ours = None;
        for (&code, best) in loops.iter().zip(&mut best) {
            call(code, out);
            let start = Instant::now();
            (0..CALLS).for_each(|_| _ = call(code, out));
            let time = start.elapsed() / CALLS;
            *best = time.min(*best);
            ours.get_or_insert(time);
        }
        ours.unwrap()
    };
    let mut group = criterion.benchmark_group("run");
    group
        .sampling_mode(SamplingMode::Flat)
        .bench_function(name, |bencher| {
            bencher.iter_custom(|count| (0..count).map(|_| round()).sum())
        });
    (best[0] != Duration::MAX).then(|| {
        best.iter()
            .map(|time| time.as_secs_f64() * 1e9 / n as f64)
            .collect()
    })
}

pub fn rows(criterion: &mut Criterion) -> Vec<Row> {
    let loops = kernels::loops();
    let contestants = contestants(&loops);
    let mut rng = fastrand::Rng::with_seed(1);
    let (random, json): (Vec<u64>, _) = ((0..KERNEL_WORDS).map(|_| rng.u64(..)).collect(), json());
    let row = |Function { name, .. }: Function| {
        let times = race(
            criterion,
            &name,
            &contestants,
            if name == "json_job" { &json } else { &random },
        )?;
        let rivals = [times[3], times[4], times[5]];
        let (scalar, intrinsics) = (least(&times[6..9]), least(&times[9..]));
        Some(Row {
            name,
            ours: times[0],
            no_swar: times[1],
            cranelift: times[2],
            rivals,
            scalar,
            intrinsics,
        })
    };
    loops.into_iter().filter_map(row).collect()
}
