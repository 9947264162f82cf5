//! Compile speed, code size and run speed beside cranelift-codegen. Criterion follows our own
//! times. The tables at the end compare the two, from runs in which they take turns.

mod race;
mod workloads;

use criterion::Criterion;
use isle_llc::{Arch, Compiler, Cpu, Jit, Options, ir};
use isle_testkit::cranelift::Cranelift;
use race::{Table, timed};
use std::hint::black_box;
use std::time::Duration;
use workloads::{KERNELS, Workload};

/// Each kernel, and a size at which it takes about a millisecond.
const KERNEL_SIZES: [(&str, u64); 10] = [
    ("fibonacci", 27),
    ("sieve", 300_000),
    ("sort", 3_000),
    ("matrix", 120),
    ("mandelbrot", 150),
    ("digits", 100_000),
    ("histogram", 1_000_000),
    ("bytecode", 1_000_000),
    ("collatz", 10_000),
    ("sha256_rounds", 250_000),
];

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

struct Tables {
    library: Table,
    object: Table,
    size: Table,
    run: Table,
}

fn compile(
    criterion: &mut Criterion,
    tables: &mut Tables,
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
    let functions: Vec<_> = workload
        .texts
        .iter()
        .flat_map(|text| ir::parse(text).unwrap().functions)
        .collect();
    let peer_functions: Vec<_> = workload
        .texts
        .iter()
        .flat_map(|text| Cranelift::parse(text))
        .collect();

    let mut sizes = None;
    tables.library.race(criterion, &row, || {
        let (our_time, our_size) = timed(|| {
            functions
                .iter()
                .map(|f| ours.compile(f).unwrap().bytes.len())
                .sum::<usize>()
        });
        // Cranelift consumes its input. Copying that is not timed.
        let copies = peer_functions.clone().into_iter();
        let (peer_time, peer_size) = timed(|| {
            copies
                .map(|f| peer.compile(f).unwrap().code_buffer().len())
                .sum::<usize>()
        });
        sizes = Some([our_size as f64, peer_size as f64]);
        [our_time, peer_time]
    });
    tables
        .size
        .rows
        .extend(sizes.map(|sizes| (row.clone(), sizes)));

    tables.object.race(criterion, &row, || {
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

fn run(criterion: &mut Criterion, table: &mut Table) {
    let (mut ours, mut peer) = compilers(Arch::HOST, true);
    let images = [
        ours.compile_module(&ir::parse(KERNELS).unwrap()).unwrap(),
        peer.image(KERNELS).unwrap(),
    ];
    let jits = images.map(|image| Jit::new(&image).unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    let input: Vec<u64> = (0..1 << 17).map(|_| rng.u64(..)).collect();
    let mut buffer = input.clone();
    for (name, size) in KERNEL_SIZES {
        table.race(criterion, name, || {
            let [(our_time, our_sum), (peer_time, peer_sum)] = jits.each_ref().map(|jit| {
                // SAFETY: every kernel has this signature, and at these sizes stays within the buffer.
                let kernel: extern "C" fn(*mut u64, u64) -> u64 =
                    unsafe { std::mem::transmute(jit.address(name).unwrap()) };
                buffer.copy_from_slice(&input);
                timed(|| kernel(buffer.as_mut_ptr(), size))
            });
            assert_eq!(our_sum, peer_sum, "{name}");
            [our_time, peer_time]
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(800))
        .configure_from_args();
    let mut tables = Tables {
        library: Table::of_times("library"),
        object: Table::of_times("object"),
        size: Table::of_sizes("size"),
        run: Table::of_times("run"),
    };
    for arch in Arch::ALL {
        let workloads = workloads::all(arch);
        for optimize in [true, false] {
            workloads.iter().for_each(|workload| {
                compile(&mut criterion, &mut tables, arch, optimize, workload)
            });
        }
    }
    run(&mut criterion, &mut tables.run);
    [tables.library, tables.object, tables.size, tables.run]
        .iter()
        .for_each(Table::print);
}
