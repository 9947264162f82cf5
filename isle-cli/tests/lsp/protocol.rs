//! Clients that misbehave.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::project::{ONE, Project};
use isle_test_kit::lsp::{Client, frame, uri};

const INTERNAL_ERROR: i64 = -32603;

fn framed(body: &[u8]) -> Vec<u8> {
    [
        format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(),
        body,
    ]
    .concat()
}

fn assert_alive(project: &mut Project) {
    assert!(project.ask("hover", "one.isle", "|area").is_object());
}

#[test]
fn each_malformed_message_gets_an_error() {
    let mut project = Project::standard();
    for (bytes, code) in [
        (framed(b"{not json"), -32700),
        (framed(b"\"\xff\""), -32700),
        (framed(b""), -32700),
        (framed("[".repeat(100_000).as_bytes()), -32700),
        (b"Content-Length: 99999999999999\r\n\r\n{}".to_vec(), -32700),
        (b"Content-Length: many\r\n\r\n{}".to_vec(), -32700),
        (
            b"noise\r\n\r\nContent-Length: 3\r\n\r\n{\"a\": 1}".to_vec(),
            -32700,
        ),
        (framed(b"[1]"), -32600),
        (framed(br#"{"id": 1, "method": 2}"#), -32600),
        (framed(br#"{"id": {}, "method": "shutdown"}"#), -32600),
        (framed(br#"{"id": 1, "method": "dance"}"#), -32601),
        (
            framed(br#"{"id": 1, "method": "textDocument/hover", "params": 3}"#),
            -32602,
        ),
    ] {
        project.client.send(&bytes);
        assert_eq!(project.client.next_response()["error"]["code"], code);
        assert_alive(&mut project);
    }
    project
        .client
        .notify("textDocument/didChange", json!({ "textDocument": 7 }));
    project.client.notify("$/cancelRequest", json!([]));
    assert_alive(&mut project);
}

#[test]
fn a_cancelled_request_gets_one_answer() {
    let mut project = Project::standard();
    let long: String = (0..2000)
        .map(|n| format!("(rule (area (Shape.Box {n} 1)) 0)\n"))
        .collect();
    let id = json!({ "uri": uri(&project.path("one.isle")) });
    let params = json!({ "textDocument": id, "position": { "line": 2, "character": 12 } });
    let hover = |id| frame(&json!({ "id": id, "method": "textDocument/hover", "params": params }));
    let cancel = frame(&json!({ "method": "$/cancelRequest", "params": { "id": "second" } }));
    // The first request keeps the server busy while the others arrive; it may still lose the race.
    let was_cancelled = (0..20).any(|_| {
        project.client.change(
            &project.path("one.isle"),
            json!({ "text": format!("{ONE}{long}") }),
        );
        project
            .client
            .send(hover("first") + &hover("second") + &cancel);
        assert!(project.client.next_response()["result"].is_object());
        project.client.next_response()["error"]["code"] == -32800
    });
    assert!(was_cancelled);
    assert_alive(&mut project);
}

#[test]
fn the_life_cycle_is_kept() {
    let mut client = Client::spawn();
    assert_eq!(
        client.request("shutdown", Value::Null).unwrap_err()["code"],
        -32002
    );
    client.request("initialize", json!({})).unwrap();
    assert_eq!(
        client.request("initialize", json!({})).unwrap_err()["code"],
        -32600
    );
    client.request("shutdown", Value::Null).unwrap();
    assert_eq!(
        client.request("workspace/symbol", json!({})).unwrap_err()["code"],
        -32600
    );
    client.notify("exit", Value::Null);
    assert_eq!(client.server.wait().unwrap().code(), Some(0));

    let mut client = Client::spawn();
    client.notify("exit", Value::Null);
    assert_eq!(client.server.wait().unwrap().code(), Some(1));
}

#[test]
fn no_edit_and_no_position_upsets_a_request() {
    let methods = [
        "definition",
        "declaration",
        "references",
        "documentHighlight",
        "hover",
        "signatureHelp",
        "completion",
        "prepareRename",
        "rename",
        "documentSymbol",
        "inlayHint",
        "codeAction",
        "formatting",
    ];
    let pieces = vec![
        "(",
        ")",
        " ",
        "\n",
        "\r",
        "\r\n",
        "@",
        ";",
        "(;",
        ";)",
        "é",
        "😀",
        "\u{feff}",
        "$",
        ".",
        "x",
        "",
        "(let (",
        "(match ",
        "(if-let ",
        "(or ",
        "\n(rule (",
        "\n(type T (enum (",
        "\n(extractor (",
        "\n(test t ",
        "\n(spec (",
        "\n(decl ",
        "Shape.Box",
        "(use std)",
    ];
    let place = || {
        (0..7, 0..64).prop_map(|(line, character)| json!({ "line": line, "character": character }))
    };
    let steps = prop::collection::vec(
        (place(), 0..3i64, prop::sample::select(pieces), place()),
        1..12,
    );
    let project = std::cell::RefCell::new(Project::standard());
    let config = Config {
        cases: 60,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&steps, |steps| {
        let project = &mut *project.borrow_mut();
        let path = project.path("one.isle");
        project.client.change(&path, json!({ "text": ONE }));
        for (start, removed, text, other) in steps {
            let mut end = start.clone();
            end["character"] = json!(start["character"].as_i64().unwrap() + removed);
            project.client.change(
                &path,
                json!({ "range": { "start": start, "end": end }, "text": text }),
            );
            for (method, position) in methods
                .iter()
                .flat_map(|method| [(method, &end), (method, &other)])
            {
                let params = json!({
                    "textDocument": { "uri": uri(&path) },
                    "position": position,
                    "range": { "start": position, "end": other },
                    "newName": "renamed",
                    "context": { "includeDeclaration": true, "diagnostics": [] },
                });
                let answer = project
                    .client
                    .request(&format!("textDocument/{method}"), params);
                prop_assert!(
                    !answer.is_err_and(|error| error["code"] == INTERNAL_ERROR),
                    "{method}"
                );
            }
            let found = project.client.diagnostics(&path);
            prop_assert!(
                found
                    .iter()
                    .all(|diagnostic| diagnostic["code"] != "internal")
            );
        }
        Ok(())
    });
    outcome.unwrap();
}
