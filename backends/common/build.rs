fn main() {
    let topics = [
        "driver",
        "arithmetic",
        "bits",
        "shifts",
        "compare",
        "divide",
        "expand",
    ];
    isle_codegen::Build::new()
        .files([
            "../ir/isle/ir.isle",
            "../ir/isle/construct.isle",
            "isle/prelude.isle",
        ])
        .files(topics.map(|topic| format!("isle/simplify/{topic}.isle")))
        .trace(true)
        .compile("simplify");
}
