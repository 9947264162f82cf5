fn main() {
    let topics = [
        "machine",
        "instructions",
        "operands",
        "arithmetic",
        "bits",
        "conditions",
        "memory",
        "floats",
        "idioms",
    ];
    isle_codegen::Build::new()
        .files([
            "../ir/isle/ir.isle",
            "../common/isle/prelude.isle",
            "../common/isle/lower.isle",
        ])
        .files(topics.map(|topic| format!("isle/{topic}.isle")))
        .trace(true)
        .compile("lower");
}
