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
    compile("simplify", &simplify);
    compile(
        "swar",
        &["analyses", "pieces", "permute", "multiply", "crc", "count"],
    );
}

fn compile(set: &str, topics: &[&str]) {
    isle_codegen::Build::new()
        .files([
            "../ir/isle/ir.isle",
            "../ir/isle/construct.isle",
            "isle/prelude.isle",
            "isle/construct.isle",
        ])
        .files(
            topics
                .iter()
                .map(|topic| format!("isle/{set}/{topic}.isle")),
        )
        .trace(true)
        .compile(set);
}
