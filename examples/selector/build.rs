fn main() {
    isle_codegen::Build::new()
        .file("src/lower.isle")
        .compile("lower");
}
