//! Prints the tables of docs/swar.md and draws its chart. It needs an x86-64 CPU with GFNI, gcc,
//! clang, llvm-mca and gcc for aarch64.

mod estimate;
mod kernels;
mod overhead;
mod report;
mod run;
mod tools;

use criterion::Criterion;
use std::time::Duration;

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(400))
        .configure_from_args();
    let rows = run::rows(&mut criterion);
    println!("Nanoseconds for each word:\n\n{}", report::tables(&rows));
    println!(
        "Compile time of code with no idiom:\n\n{}",
        overhead::table()
    );
    println!(
        "aarch64: instructions / cycles in a chain / cycles in a stream:\n\n{}",
        estimate::table()
    );
    let chart = tools::scratch("chart.svg");
    std::fs::write(&chart, report::chart(&rows)).unwrap();
    println!("The chart is {}.", chart.display());
}
