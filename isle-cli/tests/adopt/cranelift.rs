//! An old release of Cranelift emits the same machine code after `islec adopt`, and rustc has no more
//! to say of it. `CRANELIFT_RELEASES="0.111.13 0.130.2"` tries others, on all their targets.

use std::fs;
use std::path::Path;

use crate::{cargo, package, target};
use isle_test_kit::{Folder, run};

/// The last whose `multi` terms return iterators, and so the least like today's.
const SAMPLE: &str = "0.102.1";

/// rustc's warnings, and the lines that the driver prints at each level of optimisation.
fn build_and_run(folder: &Folder, name: &str, shared: &Path) -> (Vec<String>, [String; 2]) {
    // Only when it is very verbose does cargo show the warnings of a package from a registry.
    let said = cargo(folder, &["build", "-vv", "--message-format=short"]).stderr;
    let warnings = said
        .lines()
        .filter(|line| line.contains("cranelift-codegen-") && line.contains(": warning: "));
    let messages = warnings.map(|line| line.split_once(": warning: ").unwrap().1.to_owned());
    let files = fs::read_dir(shared.join("clif/cranelift")).unwrap();
    let files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    let printed = ["none", "speed"].map(|level| {
        let outcome = run(folder
            .command(target().join("debug").join(name), &[level])
            .args(&files));
        assert_eq!(outcome.code, 0);
        outcome.stdout
    });
    (messages.collect(), printed)
}

#[test]
fn a_release_emits_the_same_code() {
    let Some(shared) = isle_test_kit::shared() else {
        return;
    };
    let chosen = std::env::var("CRANELIFT_RELEASES").ok();
    let targets = if chosen.is_some() { "all-arch" } else { "x86" };
    for version in chosen.as_deref().unwrap_or(SAMPLE).split(' ') {
        let (folder, name) = (
            Folder::with(&[]),
            format!("driver-{}", version.replace('.', "-")),
        );
        let (series, _) = version.rsplit_once('.').unwrap();
        let sections = format!(
            "[features]\nrun = []\n[dependencies]\ncranelift-reader = '{series}'\n\
             cranelift-codegen = {{ version = '={version}', default-features = false, features = ['std', '{targets}'] }}\n"
        );
        package(&folder, ".", &name, &sections);
        folder.write(
            "src/main.rs",
            &fs::read_to_string(isle_test_kit::repository().join("tests/cranelift/src/main.rs"))
                .unwrap(),
        );
        let (known_warnings, [plain, optimised]) = build_and_run(&folder, &name, &shared);
        folder.output(&[
            "adopt",
            "--from",
            isle_test_kit::repository().to_str().unwrap(),
        ]);
        let (mut warnings, [our_plain, our_optimised]) = build_and_run(&folder, &name, &shared);

        let differing = |peer: &str, ours: &str| {
            peer.lines()
                .zip(ours.lines())
                .filter(|(a, b)| a != b)
                .count()
        };
        let compiled = plain
            .lines()
            .filter(|line| !line.ends_with("refused"))
            .count();
        println!(
            "{version}: {compiled} functions; {} differ at `none`, {} at `speed`; {} warnings, {} on the peer",
            differing(&plain, &our_plain),
            differing(&optimised, &our_optimised),
            warnings.len(),
            known_warnings.len()
        );
        assert!(compiled > 100 && plain == our_plain);
        assert!(our_optimised.len().abs_diff(optimised.len()) * 500 <= optimised.len());
        warnings.retain(|warning| !known_warnings.contains(warning));
        assert_eq!(warnings, [""; 0]);
    }
}
