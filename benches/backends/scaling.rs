//! How compile time and memory grow, on very large functions. Each is compiled in a process of its
//! own, so that its peak memory is known.

use isle_bench::{Table, least_of_rounds, output, peak_mebibytes, time};
use isle_llc::{Arch, Compiler, Cpu, Options, ir};
use isle_testkit::large::{SHAPES, Shape};
use std::process::Command;

const COLUMNS: [&str; 3] = ["time (ms)", "over a tenth's time", "peak memory (MiB)"];

/// Prints one figure for each column.
fn measure(shape: &Shape, arch: Arch, optimize: bool) {
    let options = Options {
        optimize,
        ..Options::default()
    };
    // The small one goes first, or it would run in memory that the large one has already mapped.
    let [tenth, full] = [shape.full_size / 10, shape.full_size].map(|size| {
        let text = shape.text(size);
        let compile = || {
            let module = ir::parse(&text).unwrap();
            Compiler::new(Cpu::baseline(arch), options)
                .compile_module(&module)
                .unwrap()
        };
        least_of_rounds(3, 1, |_| [time(1, compile).as_secs_f64() * 1e3])[0][0]
    });
    println!("{full} {} {}", full / tenth, peak_mebibytes());
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    if let [_, shape, arch, level] = &args[..] {
        let shape = SHAPES.iter().find(|known| known.name == shape).unwrap();
        return measure(shape, arch.parse().unwrap(), level == "-O2");
    }
    let mut table = Table::new("Function", &COLUMNS);
    for shape in SHAPES {
        for arch in Arch::ALL {
            for level in ["-O2", "-O0"] {
                let words = [shape.name, &arch.to_string(), level];
                let figures = output(Command::new(&args[0]).args(words));
                table.push(
                    &words.join(" "),
                    figures.split_whitespace().map(|it| it.parse().unwrap()),
                );
            }
        }
    }
    print!("{table}");
}
