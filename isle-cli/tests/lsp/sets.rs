//! How the server finds the files that belong together.

use isle_codegen::{BuildRecord, RuleSet};
use serde_json::{Value, json};

use crate::project::{PRELUDE, Project, TWO};
use isle_test_kit::lsp::uri;

#[test]
fn a_change_to_a_prelude_shows_in_every_set() {
    let mut project = Project::standard();
    project.open("prelude.isle");
    project.replace("prelude.isle", "(decl lower ", "(decl lower_value ");
    for name in ["one.isle", "two.isle"] {
        let path = project.path(name);
        let found = project
            .client
            .diagnostics_when(&path, |found| !found.is_empty());
        assert!(found[0]["message"].as_str().unwrap().contains("`lower`"));
    }
    // Closing the prelude discards the change.
    let id = json!({ "textDocument": { "uri": uri(&project.path("prelude.isle")) } });
    project.client.notify("textDocument/didClose", id);
    for name in ["one.isle", "two.isle"] {
        project
            .client
            .diagnostics_when(&project.path(name), <[Value]>::is_empty);
    }
}

#[test]
fn a_change_on_disk_is_noticed() {
    let mut project = Project::standard();
    assert!(project.errors("one.isle").is_empty());
    project.write("prelude.isle", &PRELUDE.replace("$ZERO", "$NOUGHT"));
    project
        .client
        .notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    let found = project
        .client
        .diagnostics_when(&project.path("one.isle"), |found| !found.is_empty());
    assert_eq!(project.text_at("one.isle", &found[0]["range"]), "$ZERO");
}

const GENERATED: &str = "target/debug/build/host-0123/out/prelude.isle";

fn built_project() -> Project {
    let mut project = Project::of(&[("src/two.isle", TWO)], json!({}));
    build(&mut project);
    project
}

fn build(project: &mut Project) {
    project.write(GENERATED, PRELUDE);
    let record = BuildRecord {
        package: project.path(""),
        set: RuleSet {
            name: "host/two".into(),
            files: vec![project.path(GENERATED), project.path("src/two.isle")],
            generated: vec![project.path(GENERATED)],
            ..RuleSet::default()
        },
    };
    project.write(
        &GENERATED.replace("prelude.isle", "two.isle-set"),
        &record.to_text(),
    );
}

#[test]
fn the_last_build_says_where_generated_files_are() {
    let mut project = built_project();
    project.open("src/two.isle");
    assert!(project.errors("src/two.isle").is_empty());
    let found = project.ask("definition", "src/two.isle", "|lower");
    assert_eq!(project.show(&found)[0], format!("{GENERATED}:17 lower"));
    let refusal = project.ask_with(
        "rename",
        "src/two.isle",
        "|lower",
        json!({ "newName": "other" }),
    );
    assert!(
        refusal.unwrap_err()["message"]
            .as_str()
            .unwrap()
            .contains("generator")
    );
}

#[test]
fn a_manifest_takes_its_generated_files_from_the_build() {
    let mut project = built_project();
    project.write("isle.toml", "sets.two.files = ['src']");
    project.write("src/new.isle", "(rule 1 (lower (iadd x _)) x)");
    project.open("src/new.isle");
    assert!(project.errors("src/new.isle").is_empty());
}

#[test]
fn a_bad_manifest_is_reported_and_the_file_stands_alone() {
    let files = [("isle.toml", "[sets.a]\nfile = []"), ("a.isle", PRELUDE)];
    let mut project = Project::of(&files, json!({}));
    project.open("a.isle");
    assert!(project.ask("hover", "a.isle", "(decl |add").is_object());
    project.errors("a.isle");
    let shown = &project.client.shown_messages;
    assert!(
        matches!(&shown[..], [only] if only.contains("isle.toml:2:1")),
        "{shown:?}"
    );
}

fn many_unknown_names() -> String {
    let rule = |n| format!("(rule (lower{n} v) v)\n");
    (0..40).map(rule).collect()
}

#[test]
fn before_a_first_build_the_server_says_once_what_is_missing() {
    let manifest = "[sets.two]\nfiles = ['src/two.isle']\ngenerated-by = 'host'\n\
                    [sets.other]\nfiles = ['src/other.isle']\ngenerated-by = 'host'";
    let files = [
        ("isle.toml", manifest),
        ("src/two.isle", TWO),
        ("src/other.isle", "(decl f (Value) Value)\n(rule (f x) x"),
    ];
    let mut project = Project::of(&files, json!({}));
    project.open("src/two.isle");
    assert_eq!(project.errors("src/two.isle"), [] as [Value; 0]);
    project.open("src/other.isle");
    let errors = project.errors("src/other.isle");
    assert!(matches!(&errors[..], [only] if only["code"] == "unbalanced"));
    let refusal = project.ask_with(
        "rename",
        "src/other.isle",
        "decl |f",
        json!({ "newName": "g" }),
    );
    assert!(refusal.unwrap_err().to_string().contains("build"));
    let shown = &project.client.shown_messages;
    assert!(
        matches!(&shown[..], [only] if only.contains("cargo check -p host")),
        "{shown:?}"
    );

    build(&mut project);
    project
        .client
        .notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    project.replace("src/two.isle", "put_in_reg", "put_in_rag");
    assert_eq!(project.errors("src/two.isle")[0]["code"], "unknown-name");
}

#[test]
fn a_file_that_is_plainly_part_of_an_unknown_set_gets_one_error() {
    let files = [
        ("part.isle", &*many_unknown_names()),
        ("slip.isle", "(extern const $C u9)"),
    ];
    let mut project = Project::of(&files, json!({}));
    for (name, code) in [
        ("part.isle", "incomplete-set"),
        ("slip.isle", "unknown-name"),
    ] {
        project.open(name);
        let errors = project.errors(name);
        assert!(
            matches!(&errors[..], [only] if only["code"] == code),
            "{errors:?}"
        );
    }
}
