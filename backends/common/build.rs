fn main() {
    let topics = [
        "driver",
        "arithmetic",
        "bits",
        "shifts",
        "compare",
        "divide",
        "expand",
        "linear",
    ];
    isle_codegen::Build::new()
        .files([
            "../ir/isle/ir.isle",
            "../ir/isle/construct.isle",
            "isle/prelude.isle",
            "isle/construct.isle",
        ])
        .files(topics.map(|topic| format!("isle/simplify/{topic}.isle")))
        .trace(true)
        .compile("simplify");
}
