//! Each program in `cases/` gives the result on its first line.

use std::fs;
use std::path::Path;

use crate::host::{run_built, rustc};
use isle_test_kit::Folder;

fn meets(path: &Path, expectation: &str) -> Result<(), String> {
    let host = fs::read_to_string(path.with_extension("host.rs"))
        .unwrap_or("mod g; fn main() {}".to_owned());
    let folder = Folder::with(&[
        ("g.isle", &fs::read_to_string(path).unwrap()),
        ("main.rs", &host),
    ]);
    let compiled = folder.islec(&["g.isle", "-o", "g.rs"]);
    let built = (compiled.code == 0).then(|| rustc(&folder, &["--edition=2021"]));
    let builds = built.as_ref().is_some_and(|built| built.code == 0);
    let is_quiet = compiled.code == 0 && compiled.stderr.is_empty();
    let messages = compiled.stderr + &built.map_or(String::new(), |built| built.stderr);
    let says = |kind: &str, words: &str| {
        (messages.contains("g.isle:") || messages.contains("g.rs:"))
            && messages.contains(&format!("{kind}["))
            && words.split(' ').all(|word| messages.contains(word))
    };
    // Only the values of the host's constants are left for rustc to refuse.
    let is_ours = compiled.code != 0 || messages.contains("ISLE rules tell");
    let met = match expectation.split_once(' ').unwrap_or((expectation, "")) {
        ("prints", text) => builds && run_built(&folder) == text,
        ("error", words) => is_ours && says("error", words),
        ("warning", words) => builds && says("warning", words),
        ("builds", "") => builds,
        ("quiet", "") => is_quiet,
        _ => panic!("{}: unknown expectation `{expectation}`", path.display()),
    };
    if met {
        Ok(())
    } else {
        Err(format!("{}: {messages}", path.display()))
    }
}

#[test]
fn every_case_gives_its_result() {
    let entries =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/compiler/cases")).unwrap();
    let cases: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "isle")
        .collect();
    assert!(cases.len() >= 20);
    for path in cases {
        let text = fs::read_to_string(&path).unwrap();
        let expectations = text
            .lines()
            .next()
            .unwrap()
            .strip_prefix(";; expect: ")
            .unwrap()
            .split(" or ");
        let results: Vec<_> = expectations
            .map(|expectation| meets(&path, expectation))
            .collect();
        assert!(results.iter().any(Result::is_ok), "{results:#?}");
    }
}

#[test]
#[should_panic(expected = "unknown expectation `biulds`")]
fn a_misspelt_expectation_is_refused() {
    let folder = Folder::with(&[("case.isle", "(type E (enum A))")]);
    let _ = meets(&folder.path("case.isle"), "biulds");
}
