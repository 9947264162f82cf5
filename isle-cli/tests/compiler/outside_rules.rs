//! Rules written for cranelift-isle: its own examples, and Cranelift's rule sets.

use std::fs;
use std::path::PathBuf;

use crate::host::{run_built, rustc};
use isle_test_kit::Folder;

fn examples(kind: &str) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(isle_corpus::peer_source().join("isle_examples").join(kind)).unwrap();
    let found: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "isle")
        .collect();
    assert!(found.len() >= 4);
    found
}

#[test]
fn the_peers_passing_examples_compile() {
    for path in examples("pass") {
        assert!(
            Folder::with(&[])
                .output(&[path.to_str().unwrap()])
                .contains("pub trait Context")
        );
    }
}

#[test]
fn the_peers_failing_examples_are_refused() {
    for path in examples("fail") {
        let path = path.to_str().unwrap();
        let args = if path.contains("recursion") {
            &["check", path, "--deny-warnings"][..]
        } else {
            &["check", path]
        };
        assert!(
            Folder::with(&[])
                .refusal(args)
                .contains(&format!("{path}:"))
        );
    }
}

#[test]
fn the_peers_hosts_link_and_run() {
    for (kind, path) in ["link", "run"]
        .into_iter()
        .flat_map(|kind| examples(kind).into_iter().map(move |path| (kind, path)))
    {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let folder = Folder::with(&[(
            "main.rs",
            &fs::read_to_string(path.with_file_name(format!("{name}_main.rs"))).unwrap(),
        )]);
        folder.output(&[path.to_str().unwrap(), "-o", &format!("{name}.rs")]);
        // The hosts have warnings of their own.
        let built = rustc(&folder, &["--cap-lints=allow"]);
        assert_eq!(built.code, 0, "{name}: {}", built.stderr);
        if kind == "run" {
            run_built(&folder);
        }
    }
}

#[test]
fn cranelifts_rule_sets_compile_to_the_same_bytes_each_time() {
    let sets = isle_corpus::sets();
    assert_eq!(sets.len(), 11);
    for set in sets {
        let args: Vec<_> = set
            .files
            .iter()
            .map(|file| file.to_str().unwrap())
            .chain(["--compact"])
            .collect();
        let [first, second] = [(); 2].map(|()| Folder::with(&[]).output(&args));
        let root = if set.name == "opt" {
            "fn constructor_simplify "
        } else {
            "fn constructor_lower "
        };
        assert!(
            first.contains(root) && first == second,
            "{} {}",
            set.name,
            set.version
        );
    }
}

#[test]
fn the_additions_leave_cranelifts_code_as_it_is() {
    let set = isle_corpus::sets()
        .into_iter()
        .find(|set| set.name == "aarch64")
        .unwrap();
    let mut args: Vec<_> = set
        .files
        .iter()
        .map(|file| file.to_str().unwrap())
        .chain(["--compact"])
        .collect();
    let folder = Folder::with(&[(
        "more.isle",
        "(use std) (commutative iadd 1 2) (test one (u8_max 1 2) => 2)",
    )]);
    let plain = folder.output(&args);
    args.push("more.isle");
    assert!(folder.output(&args) == plain);
}
