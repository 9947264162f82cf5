//! The `build.rs` API: its cache, its output file and what it costs a user to compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use isle_codegen::Build;

const RULES: &str = "(decl f (bool) u8) (rule (f true) 1)";

fn build(folder: &Path, rules: &str) -> Build {
    Build::new().source("g.isle", rules).out_dir(folder).clone()
}

fn cache_file(folder: &Path) -> PathBuf {
    let mut files = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .find(|path| {
            path.extension()
                .is_some_and(|extension| extension == "cache")
        })
        .unwrap()
}

fn modified(path: &Path) -> std::time::SystemTime {
    fs::metadata(path).unwrap().modified().unwrap()
}

#[test]
fn a_cached_build_equals_a_clean_one_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let build = build(folder.path(), RULES);
    let clean = build.generate().unwrap();
    assert!(clean.warnings[0].contains("(f false)"));
    let output = build.try_compile("g").unwrap();
    let times = || (modified(&output), modified(&cache_file(folder.path())));
    let before = times();
    std::thread::sleep(std::time::Duration::from_millis(20));
    assert_eq!(build.generate().unwrap(), clean);
    build.try_compile("g").unwrap();
    assert_eq!(
        (times(), fs::read_to_string(&output).unwrap()),
        (before, clean.code)
    );
}

#[test]
fn every_input_and_option_is_part_of_the_key() {
    let changes: [fn(&mut Build) -> &mut Build; 6] = [
        |build| build.compact(true),
        |build| build.trace(true),
        |build| build.logging(true),
        |build| build.allow("gap"),
        |build| build.deny_warnings(true),
        |build| build.source("more.isle", "(rule (f false) 0)"),
    ];
    let outcome = |build: &Build| build.generate().map_err(|error| error.to_string());
    for change in changes {
        let [used, fresh] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let plain = outcome(&build(used.path(), RULES));
        let changed = outcome(change(&mut build(used.path(), RULES)));
        assert_eq!(changed, outcome(change(&mut build(fresh.path(), RULES))));
        assert_ne!(changed, plain);
        assert_ne!(
            outcome(&build(used.path(), &RULES.replace('1', "2"))),
            plain
        );
    }
}

#[test]
fn a_damaged_cache_is_only_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let build = build(folder.path(), RULES);
    let clean = build.generate().unwrap();
    let (path, whole) = (
        cache_file(folder.path()),
        fs::read(cache_file(folder.path())).unwrap(),
    );
    for position in (0..whole.len()).step_by(61) {
        let mut flipped = whole.clone();
        flipped[position] ^= 1;
        for damaged in [&flipped, &whole[..position]] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(build.generate().unwrap(), clean);
        }
    }
}

#[test]
fn an_error_leaves_the_last_output() {
    let folder = tempfile::tempdir().unwrap();
    let output = build(folder.path(), RULES).try_compile("g").unwrap();
    let before = fs::read(&output).unwrap();
    assert!(
        build(folder.path(), "(rule")
            .try_compile("g")
            .unwrap_err()
            .to_string()
            .contains("g.isle:1:1")
    );
    assert!(
        build(folder.path(), RULES)
            .file("absent.isle")
            .try_compile("g")
            .unwrap_err()
            .to_string()
            .contains("cannot read absent.isle")
    );
    assert_eq!(fs::read(&output).unwrap(), before);
}

/// Every user's first build compiles all of these.
#[test]
fn the_dependencies_are_these() {
    let tree = Command::new(env!("CARGO"))
        .args([
            "tree",
            "-p",
            "isle-codegen",
            "--edges=normal,build",
            "--prefix=none",
            "--target=x86_64-unknown-linux-gnu",
        ])
        .output()
        .unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    let names: std::collections::BTreeSet<_> = tree
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    let expected = "
        isle-codegen isle-files isle-sema isle-syntax rustc-hash strsim toml-span smallvec
        codespan-reporting termcolor unicode-width
        prettyplease proc-macro2 quote syn unicode-ident
        pest pest_derive pest_generator pest_meta memchr ucd-trie
        pest_stack_guard stacker psm cfg-if libc cc find-msvc-tools shlex ar_archive_writer object";
    assert_eq!(names, expected.split_whitespace().collect());
}
