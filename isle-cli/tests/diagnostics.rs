//! `docs/diagnostics.md` against the compiler. `ISLEC_BLESS=1` rewrites the outputs on the page.

use std::collections::BTreeSet;
use std::path::PathBuf;

use isle_codegen::coverage::Numbering;
use isle_syntax::{Code, Sources};

fn page_path() -> PathBuf {
    isle_test_kit::repository().join("docs/diagnostics.md")
}

fn page() -> String {
    std::fs::read_to_string(page_path()).unwrap()
}

/// What the command prints to standard error, in a folder where `rules.isle` holds `rules`.
fn run(command: &str, rules: &str, manifest: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rules.isle"), rules).unwrap();
    std::fs::write(folder.path().join("isle.toml"), manifest).unwrap();
    let counts = Numbering::of(&Sources::parse(&[("rules.isle", rules)])).file_name();
    let line = format!(
        "islec-counts 1 {} 0:1\n",
        counts.trim_end_matches(".counts")
    );
    std::fs::write(folder.path().join("counts"), line).unwrap();
    let args = command.strip_prefix("$ islec ").unwrap().split(' ');
    let output = isle_test_kit::islec()
        .args(args)
        .current_dir(&folder)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    let text = text.replace(
        &format!("{}/", folder.path().canonicalize().unwrap().display()),
        "",
    );
    assert_eq!(
        output.status.code(),
        Some(text.contains("error[").into()),
        "{command}\n{rules}{text}"
    );
    text.trim_end()
        .lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

#[test]
fn each_example_prints_what_the_page_shows() {
    let page = page();
    let (mut pieces, mut code, mut rules, mut manifest) = (Vec::new(), "", "", "");
    for piece in page.split("```") {
        if let Some(session) = piece.strip_prefix("console\n") {
            let command = session.lines().next().unwrap();
            let output = run(
                command,
                std::mem::take(&mut rules),
                std::mem::take(&mut manifest),
            );
            assert!(
                output.contains(&format!("[{code}]")),
                "the example of `{code}` prints:\n{output}"
            );
            pieces.push(format!("console\n{command}\n{output}"));
        } else {
            rules = piece.strip_prefix("lisp\n").unwrap_or(rules);
            manifest = piece.strip_prefix("toml\n").unwrap_or(manifest);
            code = headings(piece).last().unwrap_or(code);
            pieces.push(piece.to_owned());
        }
    }
    let fresh = pieces.join("```");
    if std::env::var_os("ISLEC_BLESS").is_some() {
        return std::fs::write(page_path(), fresh).unwrap();
    }
    let changes = isle_lsp::diff(&page, &fresh);
    assert!(
        page == fresh,
        "if this is right, run again with ISLEC_BLESS=1:\n{}",
        changes.unified_diff()
    );
}

fn headings(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter_map(|line| line.strip_prefix("### `")?.strip_suffix('`'))
}

#[test]
fn the_page_has_an_example_of_each_code() {
    let codes = BTreeSet::from_iter(Code::ALL.iter().map(Code::to_string));
    let page = page();
    let (contents, _) = page.split_once("\n## ").unwrap();
    let listed: BTreeSet<String> = headings(&page).map(str::to_owned).collect();
    let mismatched: Vec<_> = codes.symmetric_difference(&listed).collect();
    assert!(
        mismatched.is_empty(),
        "only in `Code`, or only on the page: {mismatched:?}"
    );
    for code in codes {
        assert!(
            contents.contains(&format!("`{code}`")),
            "`{code}` is not in the table"
        );
    }
    for section in page
        .split("\n### ")
        .skip(1)
        .filter(|section| !section.starts_with("`internal`"))
    {
        assert!(section.contains("```console\n"), "no example of {section}");
    }
}
