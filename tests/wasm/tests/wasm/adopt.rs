//! The `adopt` script. That its result builds and works is shown by all the other tests.

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const PACKAGE: &str =
    "[package]\r\nname = \"user\"\r\n[lib]\r\npath = \"none.rs\"\r\n[dependencies]\r\n";
const WASMTIME: &str =
    "wasmtime = { version = \"48.0\", default-features = false, features = [\"cranelift\"] }\r\n";

fn project(rest: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Cargo.toml"), format!("{PACKAGE}{rest}")).unwrap();
    folder
}

/// The exit status, and the message.
fn adopt(folder: &Path) -> (Option<i32>, String) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../backends/wasmtime/adopt");
    let output = Command::new(script).arg(folder).output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn a_project_is_patched_once_and_a_fresh_clone_again() {
    let folder = project(&format!("{WASMTIME}[patch.crates-io] # Mine.\r\n"));
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let copy = ".isle/wasmtime-internal-cranelift";
    for keeps_lock_file in [true, false, true] {
        let (status, message) = adopt(folder.path());
        assert_eq!(status, Some(0), "{message}");
        let hint = "# Made by islec's backends/wasmtime/adopt";
        let patch =
            format!("# Mine.\r\nwasmtime-internal-cranelift = {{ path = \"{copy}\" }} {hint}\r\n");
        assert_eq!(
            read("Cargo.toml"),
            format!("{PACKAGE}{WASMTIME}[patch.crates-io] {patch}")
        );
        assert!(read("Cargo.lock").contains("name = \"isle-wasmtime\""));
        assert!(read(&format!("{copy}/src/compiler.rs")).contains("isle.compile("));
        fs::remove_dir_all(folder.path().join(".isle")).unwrap();
        if !keeps_lock_file {
            fs::remove_file(folder.path().join("Cargo.lock")).unwrap();
        }
    }
}

#[test]
fn a_change_of_version_is_followed_or_refused() {
    let folder = project(&WASMTIME.replace("48.0", "=48.0.11"));
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let change = |from, to| {
        let manifest = read("Cargo.toml").replace(from, to);
        fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
        adopt(folder.path())
    };
    assert_eq!(adopt(folder.path()).0, Some(0));
    let (status, message) = change("48.0.11", "48.0.12");
    assert!(
        status == Some(0) && message.contains("48.0.12"),
        "{message}"
    );
    assert!(read("Cargo.lock").contains("name = \"isle-wasmtime\""));
    let (status, message) = change("=48.0.12", "47.0");
    assert!(
        status == Some(1) && message.contains("only version 48.0"),
        "{message}"
    );
}

#[test]
fn other_projects_are_refused_and_left_alone() {
    for (rest, words) in [
        (
            WASMTIME.replace("48.0", "47.0"),
            "only version 48.0 is known",
        ),
        (String::new(), "does not use wasmtime-internal-cranelift"),
        (
            "[patch.crates-io]\nwasmtime-internal-cranelift.path = \"mine\"".into(),
            "already patches",
        ),
        ("=".into(), "Cargo.toml"),
    ] {
        let folder = project(&rest);
        let (status, message) = adopt(folder.path());
        assert!(
            status == Some(1) && message.starts_with("error: ") && message.contains(words),
            "{message}"
        );
        let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
        assert!(manifest == format!("{PACKAGE}{rest}") && !folder.path().join(".isle").exists());
    }
}
