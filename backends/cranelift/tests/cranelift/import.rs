//! The importer agrees with our parser, and declines what it must.

use crate::isa_with;
use cranelift_codegen::isa::lookup_by_name;
use cranelift_codegen::{CompiledCode, ir::Function};
use isle_cranelift::{Compiler, Declined, Settings};
use isle_llc::{Arch, Cpu, Options};
use isle_testkit::{clif_files, cranelift_suite};

const X64: &str = "x86_64-unknown-linux-gnu";
const AARCH64: &str = "aarch64-unknown-linux-gnu";

fn compile(triple: &str, settings: &str, function: &Function) -> Result<CompiledCode, Declined> {
    let isa = isa_with(lookup_by_name(triple).unwrap(), settings);
    Compiler::new(Settings::of(&*isa)?).compile(function)
}

/// The Cranelift authors' tests have every operation. Printed and parsed, each function must give
/// the same bytes as when it is imported.
#[test]
fn importing_is_the_same_as_parsing() {
    let Some(mut files) = cranelift_suite() else {
        return;
    };
    files.extend(clif_files(&files[0].with_file_name("../../runtests")));
    let options = Options {
        optimize: false,
        frame_pointers: true,
        ..Options::default()
    };
    let mut backend = isle_llc::Compiler::new(Cpu::baseline(Arch::Aarch64), options);
    let isa = isa_with(lookup_by_name(AARCH64).unwrap(), "is_pic tls_model=elf_gd");
    let mut importer = Compiler::new(Settings::of(&*isa).unwrap());
    let (mut same, mut declined) = (0, Vec::new());
    for file in files {
        let text = std::fs::read_to_string(&file).unwrap();
        let body = &text[text.find("\nfunction").unwrap()..];
        for function in cranelift_reader::parse_functions(body).unwrap_or_default() {
            match importer.compile(&function) {
                // The parser numbers blocks as it meets their names, which changes the layout.
                Ok(_) if function.layout.blocks().count() > 2 => {}
                Ok(imported) => {
                    let module = isle_llc::ir::parse(&function.to_string()).unwrap();
                    let parsed = backend.compile(&module.functions[0]).unwrap();
                    assert_eq!(imported.code_buffer(), parsed.bytes, "{function}");
                    same += 1;
                }
                // What a target lacks is for its own tests to find.
                Err(Declined::Backend(reason)) if reason.contains("does not support") => {}
                Err(reason) => declined.push(format!("{}: {reason}", function.name)),
            }
        }
    }
    assert!(
        same > 700 && declined.len() < 50,
        "{same} agree; declined: {declined:#?}"
    );
}

#[test]
fn what_we_cannot_do_exactly_is_declined() {
    let plain = "() { block0: return }";
    for (triple, settings, function, reason) in [
        (
            "riscv64gc-unknown-linux-gnu",
            "",
            plain,
            "the target is riscv64gc",
        ),
        (
            "x86_64-pc-windows-msvc",
            "",
            plain,
            "the target is x86_64-pc-windows",
        ),
        (
            "aarch64-apple-darwin",
            "",
            plain,
            "the target is aarch64-apple",
        ),
        (AARCH64, "use_bti", plain, "`use_bti` is set"),
        (
            AARCH64,
            "sign_return_address",
            plain,
            "`sign_return_address` is set",
        ),
        (
            X64,
            "machine_code_cfg_info",
            plain,
            "`machine_code_cfg_info` is set",
        ),
        (
            X64,
            "enable_probestack probestack_size_log2=10",
            plain,
            "probestack_size_log2",
        ),
        (
            X64,
            "",
            "() windows_fastcall { block0: return }",
            "`windows_fastcall` calling",
        ),
        (
            X64,
            "",
            "() { sig0 = () preserve_all block0: return }",
            "`preserve_all` calling",
        ),
        (
            X64,
            "",
            "() { ss0 = explicit_slot 8, align = 32 block0: return }",
            "aligned to over 16",
        ),
        (
            X64,
            "",
            "(i32x8) { block0(v0: i32x8): return }",
            "the type i32x8",
        ),
        (
            X64,
            "",
            "(i64) { block0(v0: i64): store big v0, v0 return }",
            "big-endian",
        ),
        (
            X64,
            "",
            "() { block0: sequence_point return }",
            "`sequence_point`",
        ),
        (
            X64,
            "",
            "(i64) { block0(v0: i32): return }",
            "Cranelift's verifier",
        ),
        (
            X64,
            "enable_verifier=false",
            "(i128) tail { block0(v0: i128): v1 = udiv v0, v0 return }",
            "udiv",
        ),
        (
            X64,
            "enable_llvm_abi_extensions",
            "(i64) -> i64, i64, i64 { block0(v0: i64): return v0, v0, v0 }",
            "passes in its own way",
        ),
        (
            X64,
            "",
            "() { ss0 = explicit_slot 4 fn0 = %g() block0: call fn0(), stack_map=[i32 @ ss0+0] return }",
            "stack maps",
        ),
    ] {
        let text = format!("function %f{function}");
        let function = &cranelift_reader::parse_functions(&text).expect(&text)[0];
        let found = compile(triple, settings, function)
            .expect_err(&text)
            .to_string();
        assert!(found.contains(reason), "{text}: {found}");
    }
}

#[test]
fn a_value_may_be_defined_later_in_the_layout_than_its_use() {
    let compiled = |text: &str| {
        let function = &cranelift_reader::parse_functions(text).unwrap()[0];
        compile(X64, "opt_level=speed", function)
            .unwrap()
            .code_buffer()
            .to_vec()
    };
    let (head, user) = (
        "function %f(i64) -> i64 { block0(v0: i64): jump block2",
        "block1: v2 = bnot.i64 v3 return v2",
    );
    let definer = "block2: v1 = imul v0, v0 v3 -> v1 jump block1";
    assert_eq!(
        compiled(&format!("{head} {user} {definer} }}")),
        compiled(&format!("{head} {definer} {user} }}"))
    );
}
