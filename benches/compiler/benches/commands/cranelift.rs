//! Measures a copy of cranelift-codegen, built once on islec and once on cranelift-isle.

use crate::work::{self, Comparison, run};
use isle_bench::command;
use isle_corpus::{CURRENT, codegen_source};
use isle_test_kit::repository;
use regex::Regex;
use std::fs;
use std::path::PathBuf;

/// A package with a fresh copy of cranelift-codegen's source in `codegen`. `rest` is the remainder
/// of its manifest, from within the table of dependencies.
fn project(name: &str, is_ours: bool, features: &str, rest: &str) -> PathBuf {
    let folder = work::folder(&format!(
        "{name}-{}",
        if is_ours { "islec" } else { "peer" }
    ));
    run(command("cp -RT")
        .arg(codegen_source())
        .arg(folder.join("codegen")));
    let mut manifest = format!(
        "[package]\nname = 'driver'\nedition = '2024'\n[workspace]\nexclude = ['codegen']\n[dependencies]\n\
         cranelift-codegen = {{ version = '={CURRENT}', default-features = false, features = ['std', {features}] }}\n\
         {rest}\n[patch.crates-io]\ncranelift-codegen = {{ path = 'codegen' }}\n"
    );
    if is_ours {
        manifest += &format!("cranelift-isle = {}\n", work::shim());
    }
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    folder
}

/// What each edit is, its file, and the line that it adds. A new number stands for each `@`.
const EDITS: [[&str; 3]; 4] = [
    [
        "a new `simplify` rule",
        "opts/arithmetic.isle",
        "(rule (simplify (iadd ty x (iconst_u ty @))) (isub ty x (iconst_s ty -@)))",
    ],
    [
        "a new lowering rule",
        "isa/x64/lower.isle",
        "(rule @ (lower (iadd $I64 x (iconst _ (u64_from_imm64 @)))) (x64_neg $I64 x))",
    ],
    ["a comment in the rules", "opts/arithmetic.isle", ";; @"],
    ["a comment in Rust", "timing.rs", "// @"],
];

/// An edit at the top of a file, then `cargo build`.
pub fn rebuild() {
    let projects = [false, true].map(|is_ours| {
        let folder = project(
            "rebuild",
            is_ours,
            "'x86', 'arm64'",
            "[lib]\npath = 'lib.rs'",
        );
        fs::write(folder.join("lib.rs"), "").unwrap();
        run(command("cargo build").current_dir(&folder));
        folder
    });
    let mut comparison = Comparison::new("Rebuild after");
    for [label, file, line] in EDITS {
        comparison.race(label, 3, |is_ours| {
            let folder = &projects[usize::from(is_ours)];
            let path = folder.join("codegen/src").join(file);
            // No cache has seen this number.
            let line = line.replace('@', &fastrand::u32(1000..1 << 30).to_string());
            fs::write(&path, line + "\n" + &fs::read_to_string(&path).unwrap()).unwrap();
            run(command("cargo build").current_dir(folder))
        });
    }
    print!("{comparison}");
}

/// Each matcher, the file of its callers, a pattern for their signatures, and one for their symbols.
const MATCHERS: [[&str; 4]; 2] = [
    [
        "lower",
        "isa/x64/lower/isle.rs",
        r"pub\(crate\) fn lower(_branch)?\(",
        "*x64::lower::isle::lower*",
    ],
    [
        "simplify",
        "egraph/mod.rs",
        r"fn (optimize_pure_enode|simplify_skeleton_inst)\(",
        "*optimize_pure_enode*",
    ],
];

/// The instructions that each matcher and its callees execute, as callgrind counts them.
fn counts(is_ours: bool) -> [f64; 2] {
    let main = repository().join("tests/cranelift/src/main.rs");
    let rest = format!(
        "cranelift-reader = '0.135.8'\n[[bin]]\nname = 'driver'\npath = '{}'",
        main.display()
    );
    let folder = project("instructions", is_ours, "'x86'", &rest);
    for [_, file, signature, _] in MATCHERS {
        let path = folder.join("codegen/src").join(file);
        let text = fs::read_to_string(&path).unwrap();
        let marked = Regex::new(signature)
            .unwrap()
            .replace_all(&text, "#[inline(never)] $0");
        fs::write(&path, &*marked).unwrap();
    }
    run(command("cargo build --release").current_dir(&folder));
    MATCHERS.map(|[.., symbols]| {
        let options =
            format!("--tool=callgrind --toggle-collect={symbols} --callgrind-out-file=profile");
        let mut callgrind = command(&format!("valgrind {options} target/release/driver speed"));
        run(callgrind
            .args(work::clif_files())
            .env("ONLY_TARGET", "x86_64")
            .current_dir(&folder));
        let profile = fs::read_to_string(folder.join("profile")).unwrap();
        let summary = profile
            .lines()
            .find_map(|line| line.strip_prefix("summary: "));
        summary.unwrap().parse().unwrap()
    })
}

pub fn instructions() {
    let (ours, peer) = (counts(true), counts(false));
    let mut table = work::beside_peer("Instructions in");
    for (index, [name, ..]) in MATCHERS.iter().enumerate() {
        table.push(&format!("`{name}`"), [ours[index], peer[index]]);
    }
    print!("{table}");
}
