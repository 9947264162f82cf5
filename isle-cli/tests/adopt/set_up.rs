//! What the command writes. Nothing is compiled here.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{cargo, package};
use isle_test_kit::{Folder, run};

fn project(sections: &str) -> Folder {
    let folder = Folder::with(&[]);
    package(&folder, ".", "host", sections);
    folder
}

fn on_release(version: &str) -> Folder {
    project(&format!(
        "[build-dependencies]\ncranelift-isle = '={version}'\n"
    ))
}

fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| match fs::read(&path) {
            Ok(bytes) => BTreeMap::from([(path, bytes)]),
            Err(_) => snapshot(&path)
                .into_iter()
                .chain([(path, Vec::new())])
                .collect(),
        })
        .collect()
}

/// Adopts, and checks that cargo is content with the lock file and that a second run does nothing.
fn adopt(folder: &Folder, args: &[&str]) -> String {
    let said = folder.output(&[&["adopt"], args].concat());
    let tree = cargo(
        folder,
        &["tree", "--locked", "--workspace", "--all-features"],
    );
    assert!(
        tree.stdout.contains("isle-codegen") && !tree.stderr.contains("not used"),
        "{tree:?}"
    );
    let files = snapshot(&folder.path(""));
    assert!(folder.output(&["adopt"]).contains("nothing changed"));
    assert!(files == snapshot(&folder.path("")));
    said
}

fn replace_in(folder: &Folder, name: &str, old: &str, new: &str) {
    let text = folder.read(name);
    assert!(text.contains(old), "{text}");
    folder.write(name, &text.replace(old, new));
}

/// A package that has the peer's name, as a fork or a checkout of Wasmtime does.
fn mock_peer(folder: &Folder, path: &str, version: &str) {
    let manifest = format!(
        "[package]\nname = 'cranelift-isle'\nversion = '{version}'\nedition = '2021'\n[features]\nfancy-errors = []\n"
    );
    folder.write(&format!("{path}/Cargo.toml"), &manifest);
    folder.write(&format!("{path}/src/lib.rs"), "");
}

fn commit(origin: &Folder) {
    let identity = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
    ];
    for args in [
        &["init", "--initial-branch=trunk"][..],
        &["add", "--all"],
        &["commit", "--message=All"],
    ] {
        assert_eq!(run(origin.command("git", &identity).args(args)).code, 0);
    }
}

#[test]
fn a_locked_project_keeps_its_comments_and_line_ends() {
    let sections = "\n# Why it is pinned.\n[build-dependencies]\ncranelift-isle = { version = '=0.111.13', features = ['log', 'logging', 'fancy-errors'] } # here\n";
    for end in ["\n", "\r\n"] {
        let folder = project(sections);
        replace_in(&folder, "Cargo.toml", "\n", end);
        let before = folder.read("Cargo.toml");
        cargo(&folder, &["generate-lockfile"]);
        let said = adopt(&folder, &[]);
        assert!(
            said.contains("host: cargo now uses islec in place of cranelift-isle 0.111.13")
                && said.contains("To undo")
        );
        let added = "\n[patch.crates-io]\n# To undo `islec adopt`, delete the next line\ncranelift-isle = { path = \".islec/stand-ins/cranelift-isle-0.111.13\" }\n";
        assert_eq!(
            folder.read("Cargo.toml"),
            before + &added.replace('\n', end)
        );
    }
}

#[test]
fn the_project_may_also_use_a_checkout_of_the_generator() {
    let generator = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("isle-codegen");
    let folder = project(&format!(
        "[build-dependencies]\ncranelift-isle = '=0.135.12'\nisle-codegen.path = {generator:?}\n"
    ));
    adopt(&folder, &[]);
    assert_eq!(
        folder
            .read("Cargo.lock")
            .matches("name = \"isle-codegen\"")
            .count(),
        2
    );
}

#[test]
fn an_upgrade_is_repaired() {
    let folder = on_release("0.123.25");
    adopt(&folder, &[]);
    replace_in(&folder, "Cargo.toml", "'=0.123.25'", "'=0.135.12'");
    assert!(adopt(&folder, &[]).contains("0.135.12"));
    assert!(!(folder.read("Cargo.toml") + &folder.read("Cargo.lock")).contains("0.123.25"));
    assert_eq!(
        fs::read_dir(folder.path(".islec/stand-ins"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn a_deleted_folder_is_written_again() {
    let folder = project(
        "[build-dependencies]\ncranelift-isle = '0.123'\n[patch.crates-io]\n# Our fork.\ncranelift-isle = { path = 'fork' }\n",
    );
    mock_peer(&folder, "fork", "0.123.2");
    adopt(&folder, &[]);
    let files = snapshot(&folder.path(""));
    fs::remove_dir_all(folder.path(".islec")).unwrap();
    adopt(&folder, &[]);
    assert!(files == snapshot(&folder.path("")));
}

#[test]
fn a_patch_that_cargo_ignored_is_replaced_and_kept_as_a_comment() {
    let folder = on_release("0.111.13");
    let shim = isle_test_kit::repository().join("isle-codegen/cranelift-isle");
    let old = format!("cranelift-isle = {{ path = {shim:?} }}");
    folder.write(
        "Cargo.toml",
        &format!(
            "{}[patch.crates-io]\n# Faster.\n{old}\n",
            folder.read("Cargo.toml")
        ),
    );
    adopt(&folder, &[]);
    let kept = format!(
        "# Faster.\n# To undo `islec adopt`, replace the next line with\n# {old}\ncranelift-isle = {{ path = \".islec/"
    );
    assert!(folder.read("Cargo.toml").contains(&kept));
}

#[test]
fn a_peer_from_git_is_patched() {
    let origin = Folder::with(&[("Cargo.toml", "[workspace]\nmembers = ['isle', 'user']")]);
    mock_peer(&origin, "isle", "0.136.0-dev");
    package(
        &origin,
        "user",
        "user",
        "[lib]\npath = 'src/main.rs'\n[build-dependencies]\ncranelift-isle = { path = '../isle' }",
    );
    commit(&origin);
    let url = format!("file://{}", origin.path("").display());
    let folder = project(&format!(
        "[dependencies]\nuser = {{ git = '{url}', branch = 'trunk' }}\n"
    ));
    assert!(
        adopt(&folder, &[])
            .contains("user: cargo now uses islec in place of cranelift-isle 0.136.0-dev")
    );
}

#[test]
fn a_peer_by_path_is_replaced_for_build_scripts_only() {
    let folder = Folder::with(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['codegen', 'tool']\nexclude = [\n  'docs',\n]\n",
        ),
        ("codegen/src/prelude.isle", "(decl f (Made) u8)\n"),
        ("codegen/src/spec/prelude_spec.isle", ""),
        ("codegen/src/isa/x64/lower.isle", "(rule (f _) 1)\n"),
    ]);
    mock_peer(&folder, "isle", "0.136.0-dev");
    let entry = "cranelift-isle = { path = '../isle', version = '=0.136.0-dev' }";
    let errors = "[features]\nerrors = ['cranelift-isle/fancy-errors']";
    package(
        &folder,
        "codegen",
        "cranelift-codegen",
        &format!("[build-dependencies]\n{entry}\n{errors}"),
    );
    package(
        &folder,
        "tool",
        "tool",
        "[dependencies]\ncranelift-isle = { path = '../isle' }",
    );
    let said = adopt(&folder, &["codegen"]);
    assert!(
        said.contains("cranelift-codegen: cargo now uses islec") && said.contains("tool: keeps")
    );
    assert!(
        folder
            .read("codegen/Cargo.toml")
            .contains(&format!("# {entry}\n"))
    );
    assert!(
        folder
            .read("Cargo.toml")
            .contains("[\n  \".islec\",\n  'docs',\n]")
    );

    assert!(
        folder
            .read("isle.toml")
            .contains("codegen/src/spec/prelude_spec.isle")
    );
    folder.output(&["fmt", "--check"]);
    let complaint = folder.refusal(&["check"]);
    assert!(
        complaint.contains("cranelift-codegen") && !complaint.contains("unknown-name"),
        "{complaint}"
    );

    replace_in(&folder, "isle/Cargo.toml", "0.136", "0.137");
    folder.write("isle.toml", "[sets.mine]\nfiles = ['codegen/src']\n");
    assert!(adopt(&folder, &[]).contains("islec in place of cranelift-isle 0.137.0-dev"));
    assert!(folder.read("isle.toml").starts_with("[sets.mine]"));
}

#[test]
fn a_peer_by_path_is_set_up_again_after_the_folder_is_deleted() {
    for ending in ["\n", "\r\n"] {
        let folder = Folder::with(&[(
            "Cargo.toml",
            "[workspace]\nmembers = ['one', 'two']\n[workspace.dependencies]\ncranelift-isle = { path = 'isle' }\n",
        )]);
        mock_peer(&folder, "isle", "0.136.0-dev");
        let inherited =
            "[build-dependencies]\n# Above.\ncranelift-isle = { workspace = true } # Beside.\n";
        let renamed = "[target.'cfg(all())'.build-dependencies.isle]\npackage = 'cranelift-isle'\npath = '../isle'\nfeatures = [\n  'fancy-errors',\n]\n";
        for (name, sections) in [("one", inherited), ("two", renamed)] {
            package(&folder, name, name, sections);
            replace_in(&folder, &format!("{name}/Cargo.toml"), "\n", ending);
        }
        adopt(&folder, &[]);
        let files = snapshot(&folder.path(""));
        for (lost, start) in [(".islec", "."), (".islec/stand-ins", "one")] {
            std::fs::remove_dir_all(folder.path(lost)).unwrap();
            assert!(adopt(&folder, &[start]).contains("to be committed: .islec\n"));
            assert!(files == snapshot(&folder.path("")));
        }
    }
}

#[test]
fn a_checkout_of_islec_replaces_the_copy_and_is_remembered() {
    let (folder, checkout) = (
        on_release("0.135.12"),
        isle_test_kit::repository().to_str().unwrap(),
    );
    adopt(&folder, &[]);
    adopt(&folder, &["--from", checkout]);
    assert!(
        folder.read(".islec/Cargo.toml").contains(checkout)
            && !folder.path(".islec/generator").exists()
    );
}

#[test]
fn a_refusal_changes_nothing() {
    let overridden = on_release("0.135.12");
    mock_peer(&overridden, "fork", "0.135.12");
    overridden.write(
        ".cargo/config.toml",
        "[patch.crates-io]\ncranelift-isle = { path = 'fork' }",
    );
    let too_old = project("[build-dependencies]\ncranelift-isle = { path = 'old' }");
    mock_peer(&too_old, "old", "0.94.0");
    let cases = [
        (Folder::with(&[]), &[][..], "could not find `Cargo.toml`"),
        (project(""), &["absent"], "absent is not a folder"),
        (project(""), &[], "depends on cranelift-isle"),
        (project("[dependencies"), &[], "Cargo.toml:4"),
        (too_old, &[], "0.95 and later"),
        (
            on_release("0.135.12"),
            &["--from", "src"],
            "src is neither a checkout",
        ),
        (
            on_release("0.135.12"),
            &["--from", "file:///absent"],
            "file:///absent",
        ),
        (overridden, &[], "cargo still gives host the real"),
    ];
    for (folder, args, words) in cases {
        let files = snapshot(&folder.path(""));
        let complaint = folder.refusal(&[&["adopt"], args].concat());
        assert!(complaint.contains(words), "{complaint}");
        assert!(files == snapshot(&folder.path("")), "{complaint}");
    }
}

#[test]
fn libraries_that_are_locked_too_old_are_updated() {
    let folder = project(
        "[dependencies]\nquote = '=1.0.37'\nproc-macro2 = '=1.0.86'\n[build-dependencies]\ncranelift-isle = '=0.111.13'\n",
    );
    cargo(&folder, &["generate-lockfile"]);
    assert!(
        folder
            .refusal(&["adopt"])
            .contains("failed to select a version")
    );
    replace_in(&folder, "Cargo.toml", "'=1.0.", "'1.0.");
    adopt(&folder, &[]);
}

#[test]
fn a_new_version_in_git_is_noticed_though_nothing_asks_for_one() {
    let origin = Folder::with(&[]);
    let url = format!("file://{}", origin.path("").display());
    let folder = project(&format!(
        "[build-dependencies]\ncranelift-isle = {{ git = '{url}' }}\n"
    ));
    for version in ["0.123.2", "0.130.0"] {
        mock_peer(&origin, ".", version);
        commit(&origin);
        assert!(adopt(&folder, &[]).contains(version));
    }
}

#[test]
fn other_ways_to_write_a_manifest_work() {
    let by_path = "[workspace]\n[build-dependencies]\ncranelift-isle = { path = 'isle' }\n";
    let pinned = "[build-dependencies]\ncranelift-isle = '=0.123.25'\n";
    let other = "itoa = { path = 'itoa' }";
    for (top, sections) in [
        ("", by_path.to_owned()),
        ("workspace = { members = ['.*c'] }\n", pinned.to_owned()),
        ("", format!("{pinned}[patch]\ncrates-io = {{ {other} }}\n")),
        (
            "",
            format!("{pinned}[patch.'https://github.com/rust-lang/crates.io-index']\n{other}\n"),
        ),
    ] {
        let folder = project(&format!("[dependencies]\nitoa = '1'\n{sections}"));
        folder.write("Cargo.toml", &format!("{top}{}", folder.read("Cargo.toml")));
        package(&folder, ".c", "member", "");
        package(
            &folder,
            "itoa",
            "itoa",
            "version = '1.99.0'\n[lib]\npath = 'src/main.rs'",
        );
        mock_peer(&folder, "isle", "0.123.2");
        adopt(&folder, &[]);
        assert!(
            folder
                .read("Cargo.toml")
                .contains("\n# To undo `islec adopt`, ")
        );
    }
}
