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
    ];
    let wide = ["driver", "carries", "pairs", "vectors", "counts", "lanes"];
    let swar = ["analyses", "pieces", "permute", "multiply", "crc", "count"];
    compile(
        "simplify",
        &[
            ("isle", &["helpers"]),
            ("isle/simplify", &simplify),
            ("isle/wide", &wide),
        ],
    );
    compile("swar", &[("isle/swar", &swar)]);
}

/// `folders` has the names of the files in each.
fn compile(set: &str, folders: &[(&str, &[&str])]) {
    let ir = env::var("DEP_ISLE_IR_RULES").expect("isle-ir names its rules' folder");
    let shared: [(&str, &[&str]); 2] = [
        (&ir, &["ir", "construct", "prelude"]),
        ("isle", &["construct"]),
    ];
    let files = shared.iter().chain(folders).flat_map(|&(folder, names)| {
        names
            .iter()
            .map(move |name| format!("{folder}/{name}.isle"))
    });
    isle_codegen::Build::new()
        .files(files)
        .trace(true)
        .compile(set);
}
