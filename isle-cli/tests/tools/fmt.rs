use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use isle_test_kit::{Folder, islec_path, run};

const UNTIDY: &str = "(decl f (u8) u8)\r\n(rule (f x)\r\nx)\r\n";
const TIDY: &str = "(decl f (u8) u8)\r\n(rule (f x)\r\n      x)\r\n";

#[test]
fn check_prints_a_diff_and_changes_nothing() {
    let folder = Folder::with(&[("a.isle", UNTIDY), ("b.isle", TIDY)]);
    let outcome = folder.islec(&["fmt", "--check", "a.isle", "b.isle"]);
    assert_eq!(outcome.code, 1);
    assert_eq!(
        outcome.stdout,
        "--- a.isle\n+++ a.isle\n@@ -1,3 +1,3 @@\n (decl f (u8) u8)\r\n (rule (f x)\r\n-x)\r\n+      x)\r\n"
    );
    assert_eq!(folder.read("a.isle"), UNTIDY);
    assert_eq!(folder.output(&["fmt", "--check", "b.isle"]), "");
}

#[test]
fn a_faulty_file_is_left_alone_and_the_others_are_formatted() {
    let faulty = [("open.isle", "(rule  (f x)"), ("form.isle", "(decl  f)")];
    let folder = Folder::with(&[faulty[0], faulty[1], ("a.isle", UNTIDY)]);
    let complaint = folder.refusal(&["fmt", "open.isle", "absent.isle", "form.isle", "a.isle"]);
    for place in ["open.isle:1:1", "absent.isle", "form.isle:1:9"] {
        assert!(complaint.contains(place), "{complaint}");
    }
    for (name, text) in faulty {
        assert_eq!(folder.read(name), text);
    }
    assert_eq!(folder.read("a.isle"), TIDY);
}

#[test]
fn standard_input_is_formatted_to_standard_output() {
    let folder = Folder::with(&[("a.isle", UNTIDY)]);
    let input = fs::File::open(folder.path("a.isle")).unwrap();
    assert_eq!(
        run(folder.command(islec_path(), &["fmt", "-"]).stdin(input)).stdout,
        TIDY
    );
}

#[test]
#[cfg(unix)]
fn a_file_is_replaced_whole_through_a_link_and_keeps_its_mode() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
    let folder = Folder::with(&[("rules/a.isle", UNTIDY)]);
    let path = folder.path("rules/a.isle");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o750)).unwrap();
    symlink("rules/a.isle", folder.path("link.isle")).unwrap();
    let reader = fs::File::open(&path).unwrap();

    folder.output(&["fmt", "link.isle"]);
    assert_eq!(std::io::read_to_string(reader).unwrap(), UNTIDY);
    assert_eq!(folder.read("rules/a.isle"), TIDY);
    assert!(folder.path("link.isle").is_symlink());
    assert_eq!(fs::read_dir(folder.path("rules")).unwrap().count(), 1);
    let formatted = path.metadata().unwrap();
    assert_eq!(formatted.mode() & 0o777, 0o750);

    folder.output(&["fmt", "link.isle"]);
    assert_eq!(path.metadata().unwrap().ino(), formatted.ino());
}

#[test]
fn a_folder_stands_for_its_own_rule_files_at_any_depth() {
    let own = ["a.isle", "src/target/b.isle"];
    let others = [
        ".git/c.isle",
        "target/debug/d.isle",
        "notes.txt",
        "Cargo.toml",
    ];
    let files: Vec<_> = own
        .iter()
        .chain(&others)
        .map(|&name| (name, UNTIDY))
        .collect();
    let folder = Folder::with(&files);
    assert!(
        folder
            .refusal(&["fmt", "empty"])
            .contains("cannot read empty")
    );
    fs::create_dir(folder.path("empty")).unwrap();
    assert!(folder.refusal(&["fmt", "empty"]).contains("no .isle file"));
    folder.output(&["fmt", "."]);
    assert_eq!(own.map(|name| folder.read(name)), [TIDY; 2]);
    assert_eq!(others.map(|name| folder.read(name)), [UNTIDY; 4]);
}

fn comments(text: &str) -> Vec<String> {
    let sources = isle_syntax::Sources::parse(&[("", text)]);
    let spans = sources.comments(isle_syntax::FileId(0));
    spans
        .map(|span| sources.text(span).trim_end().into())
        .collect()
}

fn isle_files_under(folder: &Path, found: &mut BTreeSet<PathBuf>) {
    for path in folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path
            .extension()
            .is_some_and(|extension| extension == "isle")
        {
            found.insert(path);
        } else if path.is_dir() {
            isle_files_under(&path, found);
        }
    }
}

#[test]
fn cranelifts_rules_keep_their_comments_and_their_matchers() {
    let sets = isle_corpus::sets();
    let mut originals: BTreeSet<PathBuf> = sets.iter().flat_map(|set| set.files.clone()).collect();
    // No build compiles the files that hold only specifications.
    for prelude in originals
        .clone()
        .iter()
        .filter(|file| file.ends_with("src/prelude.isle"))
    {
        isle_files_under(prelude.parent().unwrap(), &mut originals);
    }
    let copies: BTreeMap<&PathBuf, String> = originals
        .iter()
        .zip((0..).map(|n| format!("{n}.isle")))
        .collect();
    let folder = Folder::with(&[]);
    for (original, copy) in &copies {
        folder.write(copy, &fs::read_to_string(original).unwrap());
    }
    // Only the comments in generated code may change, since they give line numbers.
    let matchers = || {
        let compile = |set: &isle_corpus::RuleSet| {
            let files = set.files.iter().map(|file| copies[file].as_str());
            let code = folder.output(&files.chain(["--compact"]).collect::<Vec<_>>());
            code.lines()
                .filter(|line| !line.starts_with("//"))
                .collect::<String>()
        };
        isle_syntax::parallel::map(&sets, compile)
    };
    let before = matchers();

    let all: Vec<&str> = copies.values().map(String::as_str).collect();
    folder.output(&[&["fmt"], &all[..]].concat());
    folder.output(&[&["fmt", "--check"], &all[..]].concat());
    let mut changed = 0;
    for (original, copy) in &copies {
        let (old, new) = (fs::read_to_string(original).unwrap(), folder.read(copy));
        assert_eq!(comments(&old), comments(&new), "{}", original.display());
        changed += usize::from(old != new);
    }
    assert!(changed > 50);
    for (set, (before, after)) in sets.iter().zip(before.iter().zip(matchers())) {
        assert!(*before == after, "{} {}", set.name, set.version);
    }
}

#[test]
fn our_own_rules_are_formatted() {
    let mut files = BTreeSet::new();
    for folder in ["backends", "benches", "docs", "examples"] {
        isle_files_under(&isle_test_kit::repository().join(folder), &mut files);
    }
    let files = files
        .iter()
        .map(|file| file.strip_prefix(isle_test_kit::repository()).unwrap());
    let is_input_or_output = |part: &std::ffi::OsStr| part == "tests" || part == "target";
    let files: Vec<&Path> = files
        .filter(|file| !file.iter().any(is_input_or_output))
        .filter(|file| {
            !std::fs::read_to_string(isle_test_kit::repository().join(file))
                .unwrap()
                .starts_with(";; Generated")
        })
        .collect();
    assert!(files.len() > 10);
    let mut check = isle_test_kit::islec();
    let outcome = run(check
        .args(["fmt", "--check"])
        .args(files)
        .current_dir(isle_test_kit::repository()));
    assert!(
        outcome.code == 0,
        "run `islec fmt` on these:\n{}{}",
        outcome.stdout,
        outcome.stderr
    );
}
