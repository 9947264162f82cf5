//! Compiles the simplifier's and the bit tricks' rules.

use std::env;

fn main() {
    let simplify = [
        "driver",
        "arithmetic",
        "bits",
        "shifts",
        "compare",
        "divide",
        "expand",
        "linear",
        "carries",
        "pairs",
        "vectors",
        "lanes",
    ];
    compile("simplify", &simplify);
    compile(
        "swar",
        &["analyses", "pieces", "permute", "multiply", "crc", "count"],
    );
}

fn compile(set: &str, topics: &[&str]) {
    let ir = env::var("DEP_ISLE_IR_RULES").expect("isle-ir names its rules' folder");
    isle_codegen::Build::new()
        .files(["ir", "construct", "prelude"].map(|name| format!("{ir}/{name}.isle")))
        .files(["isle/construct.isle"])
        .files(
            topics
                .iter()
                .map(|topic| format!("isle/{set}/{topic}.isle")),
        )
        .trace(true)
        .compile(set);
}
