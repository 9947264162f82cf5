fn main() {
    isle_codegen::Build::new().set("riscv").compile("rules");
}
