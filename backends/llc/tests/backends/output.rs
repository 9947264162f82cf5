//! `-o` loses nothing that was in a file.

use crate::tools::{llc, stderr, succeed};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use tempfile::TempDir;

const SOURCE: &str = "function %f() {\nblock0:\n    return\n}\n";

#[test]
fn no_source_becomes_an_output() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["f", "a.clif", "b.clif"] {
        fs::write(path(name), SOURCE).unwrap();
    }
    fs::hard_link(path("f"), path("twin")).unwrap();
    for args in [
        ["-", "-o", "f"],
        ["f", "-o", "twin"],
        ["-o", "a.clif", "b.clif"],
    ] {
        let input = File::open(path("f")).unwrap();
        let output = llc()
            .args(args)
            .current_dir(&folder)
            .stdin(input)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2), "{}", stderr(&output));
    }
    for name in ["f", "a.clif"] {
        assert_eq!(fs::read_to_string(path(name)).unwrap(), SOURCE);
    }
}

#[test]
fn a_log_and_a_mode_are_kept() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    let compile = |output| {
        let mut command = llc();
        command.args(["f.clif", "-o", output]).current_dir(&folder);
        command
    };
    fs::write(path("f.clif"), SOURCE).unwrap();
    let listing = succeed(&mut compile("-"));

    fs::write(path("log"), "earlier\n").unwrap();
    symlink("/dev/fd/1", path("stdout")).unwrap();
    succeed(compile("stdout").stdout(File::options().append(true).open(path("log")).unwrap()));
    assert_eq!(
        fs::read_to_string(path("log")).unwrap(),
        format!("earlier\n{listing}")
    );

    fs::set_permissions(path("log"), Permissions::from_mode(0o666)).unwrap();
    succeed(&mut compile("log"));
    assert_eq!(
        path("log").metadata().unwrap().permissions().mode() & 0o777,
        0o666
    );
}

#[test]
fn the_ir_keeps_a_files_data_and_settings() {
    use crate::differential::parse;
    let file = crate::tools::test_path("clif/data.clif");
    let printed = parse(&crate::tools::succeed(
        llc().arg(&file).args(["--emit", "ir"]),
    ));
    let original = parse(&std::fs::read_to_string(file).unwrap());
    assert_eq!(printed.data, original.data);
    assert!(
        printed
            .functions
            .iter()
            .all(|function| function.settings.pinned_register)
    );
}
