fn main() {
    isle_codegen::Build::new()
        .file("simplifier.isle")
        .compile("simplifier");
}
