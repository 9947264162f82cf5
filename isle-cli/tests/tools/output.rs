//! No command loses what was in a file.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;

use crate::folder::{Folder, ISLEC, run};

const UNTIDY: &str = "(decl  f (u8) u8)\n(rule (f x) x)\n";
const TIDY: &str = "(decl f (u8) u8)\n(rule (f x) x)\n";

#[test]
fn standard_output_by_any_name_keeps_a_log() {
    let folder = Folder::with(&[("a.isle", TIDY)]);
    let code = folder.output(&["a.isle"]);
    symlink("/dev/fd/1", folder.path("stdout")).unwrap();
    for name in ["-", "stdout"] {
        folder.write("log", "earlier\n");
        let log = File::options().append(true).open(folder.path("log"));
        let outcome = run(folder
            .command(ISLEC, &["a.isle", "-o", name])
            .stdout(log.unwrap()));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        assert_eq!(folder.read("log"), format!("earlier\n{code}"));
    }
    assert!(!folder.path("-").exists());
}

#[test]
fn no_source_becomes_an_output() {
    let manifest = "sets.a.files = ['a.isle']";
    let folder = Folder::with(&[("a.isle", TIDY), ("b.isle", TIDY), ("isle.toml", manifest)]);
    symlink("b.isle", folder.path("link.rs")).unwrap();
    fs::hard_link(folder.path("a.isle"), folder.path("twin.rs")).unwrap();
    for output in ["a.isle", "b.isle", "isle.toml", "link.rs", "twin.rs"] {
        assert!(folder.refusal(&["-o", output]).contains("overwritten"));
    }
    let texts = ["a.isle", "b.isle", "isle.toml"].map(|name| folder.read(name));
    assert_eq!(texts, [TIDY, TIDY, manifest]);
}

#[test]
fn fmt_keeps_hard_links_and_leaves_a_read_only_file() {
    let folder = Folder::with(&[("a.isle", UNTIDY), ("locked.isle", UNTIDY)]);
    fs::hard_link(folder.path("a.isle"), folder.path("twin.isle")).unwrap();
    fs::set_permissions(folder.path("locked.isle"), Permissions::from_mode(0o444)).unwrap();
    assert!(
        folder
            .refusal(&["fmt", "."])
            .contains("locked.isle: it is read-only")
    );
    let texts = ["a.isle", "twin.isle", "locked.isle"].map(|name| folder.read(name));
    assert_eq!(texts, [TIDY, TIDY, UNTIDY]);
}

#[test]
fn a_kill_while_writing_leaves_the_file_whole_and_private() {
    let text = format!("{UNTIDY};{}\n", "secret ".repeat(1000));
    let folder = Folder::with(&[("a.isle", &text)]);
    fs::set_permissions(folder.path("a.isle"), Permissions::from_mode(0o600)).unwrap();
    // The system kills a process that writes past this limit.
    let script = "umask 0; ulimit -c 0; ulimit -f 1; exec \"$0\" fmt a.isle";
    assert_ne!(
        run(&mut folder.command("sh", &["-c", script, ISLEC])).code,
        0
    );
    assert_eq!(folder.read("a.isle"), text);
    let entries = folder.path("").read_dir().unwrap();
    let modes: Vec<u32> = entries
        .map(|entry| entry.unwrap().metadata().unwrap().mode() & 0o777)
        .collect();
    assert_eq!(modes, [0o600; 2]);
}

#[test]
fn another_users_file_keeps_its_owner_and_group() {
    let (owner, group, colleague) = (60_001, 60_002, 60_003);
    let folder = Folder::with(&[("a.isle", UNTIDY)]);
    let path = folder.path("a.isle");
    if chown(&path, Some(owner), Some(group)).is_err() {
        return eprintln!("skipped: only root can act as other users");
    }
    fs::set_permissions(&path, Permissions::from_mode(0o666)).unwrap();
    // The build folder may be closed to other users. `cp` keeps this process from holding the
    // copy open for writing while another test forks.
    run(&mut folder.command("cp", &[ISLEC, "islec"]));
    for (user, folder_mode) in [(0, 0o777), (colleague, 0o777), (colleague, 0o755)] {
        folder.write("a.isle", UNTIDY);
        fs::set_permissions(folder.path(""), Permissions::from_mode(folder_mode)).unwrap();
        let outcome = run(folder
            .command(folder.path("islec"), &["fmt", "a.isle"])
            .uid(user)
            .gid(user));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        let file = path.metadata().unwrap();
        assert_eq!((file.uid(), file.gid()), (owner, group));
        assert_eq!(folder.read("a.isle"), TIDY);
    }
}
