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
    let [ir, driver] = ["DEP_ISLE_IR_RULES", "DEP_ISLE_BACKEND_RULES"]
        .map(|name| std::env::var(name).expect("the dependency names its rules' folder"));
    isle_codegen::Build::new()
        .files([
            format!("{ir}/ir.isle"),
            format!("{ir}/prelude.isle"),
            format!("{driver}/lower.isle"),
        ])
        .files(topics.map(|topic| format!("isle/{topic}.isle")))
        .trace(true)
        .compile("lower");
}
