//! How compile time and memory grow, on very large functions. Each is compiled in a process of its
//! own, so that its peak memory is known.

use isle_llc::{Arch, Compiler, Cpu, Options, ir};
use isle_testkit::large::{SHAPES, Shape};
use std::process::Command;
use std::time::Instant;

/// Milliseconds from text to code: the best of three.
fn measure(shape: &Shape, size: usize, arch: Arch, optimize: bool) -> f64 {
    let text = shape.text(size);
    let times = (0..3).map(|_| {
        let start = Instant::now();
        let mut compiler = Compiler::new(
            Cpu::baseline(arch),
            Options {
                optimize,
                ..Options::default()
            },
        );
        compiler.compile_module(&ir::parse(&text).unwrap()).unwrap();
        start.elapsed()
    });
    times.min().unwrap().as_secs_f64() * 1e3
}

fn print_row(shape: &Shape, arch: Arch, level: &str) {
    let [tenth, full] = [shape.full_size / 10, shape.full_size]
        .map(|size| measure(shape, size, arch, level == "-O2"));
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))
        .unwrap();
    let peak = peak.trim().parse::<u64>().unwrap() >> 10;
    println!(
        "| {} {arch} {level} | {full:.0} | {:.1} | {peak} |",
        shape.name,
        full / tenth
    );
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    if let [_, shape, arch, level] = &args[..] {
        return print_row(
            SHAPES.iter().find(|known| known.name == shape).unwrap(),
            arch.parse().unwrap(),
            level,
        );
    }
    println!(
        "| function | time (ms) | over a tenth's time | peak memory (MiB) |\n|---|--:|--:|--:|"
    );
    for shape in SHAPES {
        for (arch, level) in Arch::ALL
            .into_iter()
            .flat_map(|arch| [(arch, "-O2"), (arch, "-O0")])
        {
            assert!(
                Command::new(&args[0])
                    .args([shape.name, &arch.to_string(), level])
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }
}
