//! Types that come from a Rust file.

use serde_json::{Value, json};

use crate::project::Project;
use isle_test_kit::lsp::uri;

const IR: &str = "\
// The Neg of an enum Op comes later.

/// An operation.
#[derive(Clone)]
pub enum Op {
    /// Not yet Neg.
    Const(i64),
    Neg(Node),
}
";

const RULES: &str =
    "(import \"src/ir.rs\" Op)\n(decl partial f (Op) Node)\n(rule (f (Op.Neg x)) x)\n";

#[test]
fn an_imported_name_leads_into_the_rust_and_follows_its_changes() {
    let mut project = Project::of(&[("a.isle", RULES), ("src/ir.rs", IR)], json!({}));
    project.open("a.isle");
    assert_eq!(project.errors("a.isle"), [] as [Value; 0]);
    for (place, found) in [
        ("Op.|Neg", "src/ir.rs:8 Neg"),
        ("rs\" |Op", "src/ir.rs:5 Op"),
    ] {
        let definition = project.ask("definition", "a.isle", place);
        assert_eq!(project.show(&definition), [found]);
    }
    let hover = project.ask("hover", "a.isle", "(|Op)");
    assert_eq!(
        hover["contents"]["value"],
        "(type Op (enum Const Neg))\n\nAn operation."
    );
    let refusal = project.ask_with("rename", "a.isle", "Op.|Neg", json!({ "newName": "Minus" }));
    assert!(refusal.unwrap_err().to_string().contains("ir.rs"));

    for (rust, blamed) in [
        (IR.replace("Neg(", "Negate("), "Op.Neg"),
        ("enum {".into(), "\"src/ir.rs\""),
    ] {
        project.write("src/ir.rs", &rust);
        let change = json!({ "uri": uri(&project.path("src/ir.rs")), "type": 2 });
        project.client.notify(
            "workspace/didChangeWatchedFiles",
            json!({ "changes": [change] }),
        );
        let start = isle_test_kit::lsp::position(RULES, RULES.find(blamed).unwrap());
        let is_blamed =
            |found: &[Value]| matches!(found, [only] if only["range"]["start"] == start);
        project
            .client
            .diagnostics_when(&project.path("a.isle"), is_blamed);
    }
}
