//! Builds unmodified Cranelift on the shim, and compares what it emits with a build on the peer.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn build_on_shim() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cranelift-on-shim");
    let (_, dependencies) = include_str!("../Cargo.toml")
        .split_once("[dependencies]")
        .unwrap();
    let (dependencies, _) = dependencies.split_once("[dev-dependencies]").unwrap();
    let (main, shim) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("src/main.rs"),
        isle_test_kit::repository().join("isle-codegen/cranelift-isle"),
    );
    let manifest = format!(
        "[package]\nname = 'driver'\nedition = '2024'\n[[bin]]\nname = 'driver'\npath = {main:?}\n[workspace]\n[profile.dev]\ndebug = false\n\
         [dependencies]{dependencies}[patch.crates-io]\ncranelift-isle = {{ path = {shim:?} }}\n"
    );
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    let built = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--target-dir", "target"])
        .current_dir(&folder)
        .status()
        .unwrap();
    assert!(built.success());
    assert!(
        fs::read_to_string(folder.join("Cargo.lock"))
            .unwrap()
            .contains("isle-codegen"),
        "the patch was not used"
    );
    folder.join("target/debug/driver")
}

fn clif_files(shared: &Path) -> Vec<PathBuf> {
    let folders = ["clif/cranelift", "clif/regressions"]
        .map(|folder| fs::read_dir(shared.join(folder)).unwrap());
    let mut files: Vec<_> = folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "clif")
    });
    files.sort();
    files
}

/// For each line of output: all its words but the last, then the last from each program.
fn compare(programs: [&Path; 2], mode: &str, files: &[PathBuf]) -> Vec<(String, String, String)> {
    let [peer, ours] = std::thread::scope(|scope| {
        let run = |program| {
            scope.spawn(move || {
                Command::new(program)
                    .arg(mode)
                    .args(files)
                    .stderr(Stdio::null())
                    .output()
                    .unwrap()
            })
        };
        programs.map(run).map(|thread| thread.join().unwrap())
    })
    .map(|output| {
        assert!(
            output.status.success(),
            "the driver failed in mode {mode}: {}",
            output.status
        );
        String::from_utf8(output.stdout).unwrap()
    });
    assert_eq!(peer.lines().count(), ours.lines().count());
    let pair = |(peer, ours): (&str, &str)| {
        let ((what, peer), (same, ours)) = (
            peer.rsplit_once(' ').unwrap(),
            ours.rsplit_once(' ').unwrap(),
        );
        assert_eq!(what, same);
        (what.to_owned(), peer.to_owned(), ours.to_owned())
    };
    peer.lines().zip(ours.lines()).map(pair).collect()
}

#[test]
fn cranelift_emits_the_same_code() {
    let Some(shared) = isle_test_kit::shared() else {
        return;
    };
    let (files, on_shim) = (clif_files(&shared), build_on_shim());
    let programs = [
        Path::new(env!("CARGO_BIN_EXE_isle-cranelift-driver")),
        &on_shim,
    ];

    let unoptimised = compare(programs, "none", &files);
    let compiled = unoptimised
        .iter()
        .filter(|(_, peer, _)| peer != "refused")
        .count();
    let differing: Vec<_> = unoptimised
        .iter()
        .filter(|(_, peer, ours)| peer != ours)
        .map(|(what, ..)| what)
        .collect();
    println!(
        "opt_level=none: {compiled} of {} compile, {} differ",
        unoptimised.len(),
        differing.len()
    );
    assert!(
        compiled * 10 > unoptimised.len() * 9 && differing.is_empty(),
        "{differing:#?}"
    );

    let mut sizes: BTreeMap<String, (usize, usize, usize)> = BTreeMap::new();
    for (what, peer, ours) in compare(programs, "speed", &files) {
        assert_eq!(peer == "refused", ours == "refused", "{what}");
        let total = sizes
            .entry(what.split(' ').nth(1).unwrap().to_owned())
            .or_default();
        *total = (
            total.0 + peer.len() / 2,
            total.1 + ours.len() / 2,
            total.2 + usize::from(peer != ours),
        );
    }
    println!(
        "opt_level=speed, bytes on the peer and on the shim, and functions that differ: {sizes:?}"
    );
    assert!(
        sizes
            .values()
            .all(|&(peer, ours, _)| ours * 1000 <= peer * 1002)
    );

    if cfg!(target_arch = "x86_64") {
        let lines = compare(programs, "run", &files);
        let passed: Vec<_> = lines
            .iter()
            .filter(|(_, peer, _)| peer == "passed")
            .collect();
        println!(
            "the peer's build passes {} of {} run lines",
            passed.len(),
            lines.len()
        );
        assert!(passed.len() > 5000);
        assert_eq!(passed.iter().find(|(_, _, ours)| ours != "passed"), None);
    }
}
