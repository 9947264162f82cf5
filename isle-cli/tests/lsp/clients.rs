//! A client gets what it has said that it understands, and nothing else.

use serde_json::{Value, json};

use crate::project::Project;
use isle_test_kit::lsp::{Client, position};

fn fixes(project: &mut Project, only: Value) -> Vec<Value> {
    let range = project.errors("one.isle")[0]["range"].clone();
    let params = json!({ "range": range, "context": { "diagnostics": [], "only": only } });
    let actions = project.ask_with("codeAction", "one.isle", "|", params);
    actions.unwrap().as_array().unwrap().clone()
}

#[test]
fn a_plain_client_gets_the_first_version_of_the_protocol() {
    let agreed = Client::spawn().request("initialize", json!({})).unwrap();
    assert_eq!(agreed["capabilities"]["renameProvider"], true);
    assert_eq!(agreed["capabilities"]["codeActionProvider"], false);

    let mut project = Project::standard_for(json!({}));
    assert_eq!(
        project.ask("hover", "one.isle", "(add |x")["contents"],
        json!({ "kind": "plaintext", "value": "x: Value" })
    );
    let signature = &project.ask("signatureHelp", "one.isle", "(put_in_reg |y")["signatures"][0];
    assert_eq!(signature["parameters"][0]["label"], "Value");
    assert!(signature["documentation"].is_string());

    let symbols = project.ask("documentSymbol", "prelude.isle", "|");
    assert_eq!(symbols[3]["containerName"], "Shape");
    assert_eq!(
        project.show(&json!([symbols[3]["location"]])),
        ["prelude.isle:3 Dot"]
    );
    let everywhere = project
        .client
        .request("workspace/symbol", json!({ "query": "" }));
    let offers = project.ask("completion", "one.isle", "(lower _) |$ZERO")["items"].take();
    let heads = project.ask("completion", "one.isle", "(area (|Shape.Dot")["items"].take();
    for list in [symbols, everywhere.unwrap(), offers, heads] {
        let kinds = list
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["kind"].as_u64());
        assert!(kinds.max().unwrap() <= Some(18), "{list}");
    }

    project.replace("one.isle", "(Shape.Dot)", "Shape.Dot");
    assert_eq!(fixes(&mut project, Value::Null), [] as [Value; 0]);
    project.replace(
        "one.isle",
        "(decl pure area",
        "(decl lower () u8) (decl pure area",
    );
    let duplicate = project.errors("one.isle").remove(0);
    assert!(duplicate.get("relatedInformation").is_none());
    assert!(
        duplicate["message"]
            .as_str()
            .unwrap()
            .contains("prelude.isle:17"),
        "{duplicate}"
    );
}

#[test]
fn only_the_kinds_of_action_that_were_asked_for_are_given() {
    let mut project = Project::standard();
    project.replace("one.isle", "(add x", "(addd x");
    assert_eq!(
        fixes(&mut project, json!(["source.organizeImports"])).len(),
        0
    );
    assert_eq!(
        fixes(&mut project, json!(["refactor", "quickfix"])).len(),
        1
    );
}

#[test]
fn edits_carry_versions_for_a_client_that_checks_them() {
    let capabilities = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
    let mut project = Project::standard_for(capabilities);
    project.replace("one.isle", "-1", "-2");
    let edit = project.ask_with(
        "rename",
        "one.isle",
        "|put_in_reg",
        json!({ "newName": "other" }),
    );
    let changes = edit.unwrap()["documentChanges"].take();
    let versions = changes.as_array().unwrap().iter();
    let versions: Vec<_> = versions
        .map(|change| change["textDocument"]["version"].as_i64())
        .collect();
    assert_eq!(versions, [Some(1), None, None]);
}

#[test]
fn columns_are_right_far_along_a_line() {
    let line: String = (0..300)
        .map(|n| format!("(; é😀 ;)(decl f{n} () u8)"))
        .collect();
    let text = format!("; ü\n{line}");
    let mut project = Project::of(&[("a.isle", &text)], json!({}));
    project.open("a.isle");
    let symbols = project.ask("documentSymbol", "a.isle", "|");
    for (n, (offset, _)) in text.match_indices("(decl").enumerate() {
        assert_eq!(
            symbols[n]["location"]["range"]["start"],
            position(&text, offset)
        );
    }
}
