//! Prints the generated program of a seed: `cargo run -p isle-testkit --example program 29`.
//! A second argument, `wide` or `unrestricted`, chooses another kind of program.

use isle_testkit::generate::{program, unrestricted_program, wide_program};

fn main() {
    let mut args = std::env::args().skip(1);
    let seed = args
        .next()
        .and_then(|seed| seed.parse().ok())
        .expect("a seed");
    let generate = match args.next().as_deref() {
        None => program,
        Some("wide") => wide_program,
        Some("unrestricted") => unrestricted_program,
        Some(other) => panic!("there is no kind of program `{other}`"),
    };
    print!("{}", generate(seed).text);
}
