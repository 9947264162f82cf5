//! Prints the generated program of a seed: `cargo run -p isle-testkit --example program 29`.

fn main() {
    let seed = std::env::args().nth(1).and_then(|seed| seed.parse().ok());
    print!(
        "{}",
        isle_testkit::generate::program(seed.expect("a seed")).text
    );
}
