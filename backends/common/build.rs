//! Compiles the simplifier's and the bit tricks' rules, and gives the targets' build scripts our
//! `isle` folder, as `DEP_ISLE_BACKEND_RULES`.

use std::env;

fn main() {
    let package = env::var("CARGO_MANIFEST_DIR").expect("cargo names the package's folder");
    println!("cargo::metadata=rules={package}/isle");

    let simplify = [
        "driver",
        "arithmetic",
        "bits",
        "shifts",
        "compare",
        "divide",
        "expand",
        "linear",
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
        .files([format!("{ir}/ir.isle"), format!("{ir}/construct.isle")])
        .files(["isle/prelude.isle", "isle/construct.isle"])
        .files(
            topics
                .iter()
                .map(|topic| format!("isle/{set}/{topic}.isle")),
        )
        .trace(true)
        .compile(set);
}
