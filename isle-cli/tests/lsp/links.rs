//! A workspace that the client reaches through a link.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::project::{ONE, Project};
use isle_test_kit::lsp::{Client, position, uri};

fn linked() -> (Project, tempfile::TempDir) {
    let (project, outside) = (Project::standard(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(project.path(""), outside.path().join("link")).unwrap();
    (project, outside)
}

#[test]
fn answers_name_files_through_the_link() {
    let (_project, outside) = linked();
    let link = outside.path().join("link");
    for root in [link.as_path(), outside.path()] {
        let mut client = Client::start(root, json!({}));
        client.open(&link.join("one.isle"), ONE);
        let params = json!({
            "textDocument": { "uri": uri(&link.join("one.isle")) },
            "position": position(ONE, ONE.find("put_in_reg").unwrap()),
            "newName": "other",
        });
        let edit = client.request("textDocument/rename", params).unwrap();
        let changed: Vec<String> = edit["changes"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        let names = ["one.isle", "prelude.isle", "two.isle"];
        assert_eq!(changed, names.map(|name| uri(&link.join(name))));
    }
}

#[test]
fn two_copies_of_a_file_keep_their_own_texts() {
    let (mut project, outside) = linked();
    let copy = outside.path().join("link/one.isle");
    project.replace("one.isle", "(rule (lower", ";; Not saved.\n(rule (lower");
    project.client.open(&copy, &ONE.replace("$ZERO", "$NONE"));
    assert_eq!(project.client.diagnostics(&copy)[0]["code"], "unknown-name");
    let renames_in_the_edited_copy = |project: &mut Project| {
        let edit = project.ask_with("rename", "one.isle", "|area", json!({ "newName": "size" }));
        assert_eq!(
            project.applied(&edit.unwrap())["one.isle"],
            project.texts["one.isle"].replace("area", "size")
        );
    };
    renames_in_the_edited_copy(&mut project);
    let id = json!({ "textDocument": { "uri": uri(&copy) } });
    project.client.notify("textDocument/didClose", id);
    renames_in_the_edited_copy(&mut project);
    project.replace("one.isle", "Not saved", "Still\n;; not saved");
    assert_eq!(project.errors("one.isle"), [] as [Value; 0]);
    renames_in_the_edited_copy(&mut project);
}
