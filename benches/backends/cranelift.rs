//! Text to an ELF object, beside cranelift-reader and cranelift-codegen. Criterion follows our own
//! times. The table at the end compares the two, from runs in which they take turns.
//! `benches/wasm` is the main benchmark.

mod race;
mod workloads;

use criterion::Criterion;
use isle_llc::{Arch, Compiler, Cpu, Options, ir};
use isle_testkit::cranelift::Cranelift;
use race::{Table, timed};
use std::hint::black_box;
use std::time::Duration;
use workloads::Workload;

/// Both may use this machine's features for its own architecture, and the baseline for the other.
fn compilers(arch: Arch, optimize: bool) -> (Compiler, Cranelift) {
    let cpu = if arch == Arch::HOST {
        Cpu::native()
    } else {
        Cpu::baseline(arch)
    };
    let ours = Compiler::new(
        cpu,
        Options {
            optimize,
            ..Options::default()
        },
    );
    (ours, Cranelift::new(arch, optimize, arch == Arch::HOST))
}

fn compile(
    criterion: &mut Criterion,
    table: &mut Table,
    arch: Arch,
    optimize: bool,
    workload: &Workload,
) {
    let (mut ours, mut peer) = compilers(arch, optimize);
    let row = format!(
        "{arch} -O{} {}",
        if optimize { 2 } else { 0 },
        workload.name
    );
    table.race(criterion, &row, || {
        let texts = || workload.texts.iter();
        let our_objects = texts().map(|text| {
            ours.compile_module(&ir::parse(text).unwrap())
                .unwrap()
                .to_elf()
                .unwrap()
        });
        let peer_objects = texts().map(|text| peer.image(text).unwrap().to_elf().unwrap());
        [
            timed(|| our_objects.map(black_box).count()).0,
            timed(|| peer_objects.map(black_box).count()).0,
        ]
    });
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(800))
        .configure_from_args();
    let mut table = Table::default();
    for arch in Arch::ALL {
        let workloads = workloads::all(arch);
        for optimize in [true, false] {
            workloads
                .iter()
                .for_each(|workload| compile(&mut criterion, &mut table, arch, optimize, workload));
        }
    }
    table.print();
}
