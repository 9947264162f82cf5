//! `isle-cranelift-driver none|speed FILE...` prints Cranelift's machine code for each function and
//! target, as `code TARGET FILE FUNCTION HEX`. With `run` it executes the `; run:` lines instead.
//!
//! Without the feature `run` it builds on releases back to 0.96, and leaves out the files, targets
//! and settings that a release does not know.

#[cfg(feature = "run")]
mod execute;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CompiledCode, Context, ir};
use cranelift_reader::{ParseOptions, parse_test};

/// An architecture, and features beyond its baseline.
const TARGETS: [&str; 7] = [
    "x86_64",
    "x86_64+haswell+has_avx+has_avx2",
    "aarch64",
    "s390x",
    "riscv64",
    "riscv64+has_zba+has_zbb+has_zbs+has_zfa+has_zicond",
    "pulley64",
];

fn target(name: &str, level: &str) -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    for (flag, value) in [
        ("opt_level", level),
        ("enable_verifier", "false"),
        ("enable_multi_ret_implicit_sret", "true"),
    ] {
        flags.set(flag, value).ok();
    }
    let mut words = name.split('+');
    let arch = words.next().unwrap();
    let mut isa = isa::lookup_by_name(&format!("{arch}-unknown-linux-gnu")).ok()?;
    words.try_for_each(|feature| isa.enable(feature)).ok()?;
    isa.finish(settings::Flags::new(flags)).ok()
}

/// Cranelift panics on some functions that a target does not support.
fn compile(isa: &OwnedTargetIsa, function: &ir::Function) -> Option<CompiledCode> {
    let attempt = || {
        Context::for_function(function.clone())
            .compile(&**isa, &mut Default::default())
            .ok()
            .cloned()
    };
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)).ok()?
}

fn main() {
    let mut args = std::env::args().skip(1);
    let mode = args.next().expect("`none`, `speed` or `run`");
    let level = if mode == "none" { "none" } else { "speed" };
    let only = std::env::var("ONLY_TARGET").ok();
    let wanted = TARGETS
        .into_iter()
        .filter(|name| only.as_ref().is_none_or(|only| name.starts_with(only)));
    let targets: Vec<_> = wanted
        .filter_map(|name| Some((name, target(name, level)?)))
        .collect();
    for path in args {
        let mut text = std::fs::read_to_string(&path).unwrap();
        if mode != "run" {
            // A file's own targets and settings are not used, and an old release may refuse them.
            text = text.replace("\ntarget ", "\n;").replace("\nset ", "\n;");
        }
        let Ok(file) = parse_test(&text, ParseOptions::default()) else {
            continue;
        };
        let stem = std::path::Path::new(&path)
            .file_stem()
            .unwrap()
            .to_string_lossy();
        #[cfg(feature = "run")]
        if mode == "run" {
            execute::run_lines(&target(TARGETS[1], level).unwrap(), &stem, &file);
            continue;
        }
        for (name, isa) in &targets {
            for (function, _) in &file.functions {
                let bytes = |code: CompiledCode| {
                    code.code_buffer()
                        .iter()
                        .map(|byte| format!("{byte:02x}"))
                        .collect()
                };
                println!(
                    "code {name} {stem} {} {}",
                    function.name,
                    compile(isa, function).map_or("refused".to_owned(), bytes)
                );
            }
        }
    }
}
