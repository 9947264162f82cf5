//! Wasmtime's cache keeps apart the code of different backends, CPU features and sources.

use crate::engine;
use isle_wasm_tests::Setup;
use isle_wasmtime::Choice;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::process::Command;
use wasmtime::{Cache, CacheConfig, Config, Module};

#[test]
fn each_backend_gets_its_own_code() {
    let folder = tempfile::tempdir().unwrap();
    let mut settings = CacheConfig::new();
    settings.with_directory(folder.path());
    let cache = Cache::new(settings).unwrap();
    let mut config = Config::new();
    config.cache(Some(cache.clone()));
    let text = "(module (func (export \"f\") (param i32) (result i32) (i32.clz (local.get 0))))";
    let mut texts = Vec::new();
    for (choice, hits, compiled) in [
        (Choice::Cranelift, 0, 0),
        (Choice::Isle, 0, 1),
        (Choice::Cranelift, 1, 0),
        (Choice::Isle, 2, 0),
    ] {
        let (engine, record) = engine(choice, &config);
        texts.push(Module::new(&engine, text).unwrap().text().to_vec());
        assert_eq!(
            (cache.cache_hits(), record.take().compiled),
            (hits, compiled)
        );
    }
    assert!(texts[0] != texts[1] && texts[..2] == texts[2..]);
}

#[test]
fn features_that_have_no_flag_are_in_the_key() {
    let (hasher, config) = (RandomState::new(), Setup::Baseline.config());
    let key = |choice| hasher.hash_one(engine(choice, &config).0.precompile_compatibility_hash());
    assert_eq!(key(Choice::Isle), key(Choice::Isle));
    assert_ne!(key(Choice::Isle), key(Choice::IsleNative));
}

/// Runs the build script that hashes our sources, in a small imitation of this repository.
#[test]
fn every_source_is_in_the_key_and_no_test_is() {
    let root = tempfile::tempdir().unwrap();
    let write = |name: &str| {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, name).unwrap();
    };
    let packages = [
        "backends/wasmtime",
        "backends/x64",
        "isle-syntax",
        "isle-sema",
        "isle-codegen",
    ];
    packages
        .iter()
        .for_each(|package| write(&format!("{package}/Cargo.toml")));
    let script = root.path().join("build-script");
    let mut rustc = Command::new("rustc");
    rustc
        .args(["--edition=2024", "../../backends/wasmtime/build.rs", "-o"])
        .arg(&script);
    assert!(
        rustc
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .status()
            .unwrap()
            .success()
    );
    let key = || {
        let output = Command::new(&script)
            .current_dir(root.path().join(packages[0]))
            .output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        printed.split_once("FINGERPRINT=").unwrap().1.to_owned()
    };
    for (name, is_source) in [
        ("backends/x64/src/emit/mod.rs", true),
        ("backends/x64/isle/lower.isle", true),
        ("backends/x64/rows/integer.rows", true),
        ("isle-syntax/src/grammar.pest", true),
        ("isle-codegen/src/lib.rs", true),
        ("backends/x64/tests/encode.rs", false),
        ("backends/x64/spec/lower.isle", false),
    ] {
        let before = key();
        write(name);
        assert_eq!(key() != before, is_source, "{name}");
    }
}
