//! Compiles text to an ELF object, beside cranelift-reader and cranelift-codegen. The inputs are
//! random programs; `benches/wasm` has real ones.

use isle_bench::{Races, Table, time};
use isle_llc::{Arch, Compiler, Cpu, Options, ir};
use isle_testkit::cranelift::Cranelift;
use isle_testkit::generate::program_of_size;
use std::hint::black_box;

/// The name of each workload, how many programs it has, and the top-level statements of each.
const WORKLOADS: [(&str, usize, usize); 2] = [("small", 50, 3), ("large", 1, 200)];

/// Cranelift panics on a few valid functions.
fn cranelift_accepts(arch: Arch, text: &str) -> bool {
    [true, false].into_iter().all(|optimize| {
        std::panic::catch_unwind(|| Cranelift::new(arch, optimize, true).accepts(text))
            .unwrap_or(false)
    })
}

/// Both may use this machine's features for its own architecture, and the baseline for the other.
fn race(
    races: &mut Races,
    name: &str,
    arch: Arch,
    optimize: bool,
    texts: &[String],
) -> Option<Vec<f64>> {
    let is_host = arch == Arch::HOST;
    let cpu = if is_host {
        Cpu::native()
    } else {
        Cpu::baseline(arch)
    };
    let options = Options {
        optimize,
        ..Options::default()
    };
    let (mut ours, mut peer) = (
        Compiler::new(cpu, options),
        Cranelift::new(arch, optimize, is_host),
    );
    races.run(name, 2, |contestant, calls| {
        time(calls, || {
            for text in texts {
                let image = match contestant {
                    0 => ours.compile_module(&ir::parse(text).unwrap()).unwrap(),
                    _ => peer.image(text).unwrap(),
                };
                black_box(image.to_elf().unwrap());
            }
        })
    })
}

fn main() {
    let mut races = Races::from_args();
    let mut table = Table::new("Text to object (ms)", &["ours", "Cranelift"])
        .against("Cranelift", &["Cranelift"]);
    for arch in Arch::ALL {
        for (workload, count, size) in WORKLOADS {
            let programs = (0..).map(|seed| program_of_size(seed, size).text);
            let texts: Vec<_> = programs
                .filter(|text| cranelift_accepts(arch, text))
                .take(count)
                .collect();
            for level in ["-O2", "-O0"] {
                let name = format!("{arch} {level} {workload}");
                table.push_scaled(
                    &name,
                    race(&mut races, &name, arch, level == "-O2", &texts),
                    1e3,
                );
            }
        }
    }
    print!("{table}");
}
