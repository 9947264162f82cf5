fn main() {
    isle_codegen::Build::new()
        .file("src/grammar.isle")
        .compile("grammar");
}
