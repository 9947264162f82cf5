//! Generates the instructions from `rows/`, and compiles the lowering rules.

fn main() {
    isle_codegen::Build::new()
        .files(isle_rows::generate())
        .trace(true)
        .compile("lower");
}
