//! Lists, strings, costs and the other later forms, in the editor.

use serde_json::{Value, json};

use crate::project::Project;
use isle_test_kit::lsp::position;

/// Each name that starts with `n_` stands for one thing.
const RULES: &str = r#"(region r)
(type n_tree (region r) (enum (n_call str f64 (list n_tree)) (n_leaf u8)))
(decl pure partial n_step (n_tree) n_tree)
(rule (n_step (n_tree.n_call "n" 1.5 (list ..n_before (n_tree.n_leaf (not (range 1 2))) ..n_after)))
      (let ((n_rest (list ..n_before ..(map n_step n_after))) (n_same (list n_tree) n_rest))
        (if true (n_tree.n_call "m" 0.0 n_same) (n_tree.n_leaf 0))))
(decl pure n_price (u8) u32)
(rule (n_price _) 1)
(decl cheapest n_pick (n_tree) u8)
(rule (cost (n_price n_byte)) (n_pick (n_tree.n_leaf n_byte)) n_byte)
(rule (n_pick (n_tree.n_call ..)) 0)
(test t (rewrite n_step (n_tree.n_leaf 1)) => (never (n_tree.n_call ..)))
"#;

fn project() -> Project {
    let mut project = Project::of(
        &[("a.isle", &format!("(allow missing-rec) {RULES}"))],
        json!({}),
    );
    project.open("a.isle");
    assert_eq!(project.errors("a.isle"), [] as [Value; 0]);
    project
}

#[test]
fn rename_finds_every_use() {
    let mut project = project();
    let text = project.texts["a.isle"].clone();
    for (at, _) in text.match_indices("n_") {
        let (before, after) = text.split_at(at);
        let name = after.split([' ', '.', ')', '\n']).next().unwrap();
        let edit = project.ask_with(
            "rename",
            "a.isle",
            &format!("{before}|"),
            json!({ "newName": "fresh" }),
        );
        assert_eq!(
            project.applied(&edit.unwrap())["a.isle"],
            text.replace(name, "fresh"),
            "{name}"
        );
    }
}

#[test]
fn completion_knows_items_runs_and_inferred_types() {
    let head = "(rule (n_step (n_tree.n_call name _ (list first ..rest)))";
    for (typed, expected) in [
        (
            format!("{head} (n_tree.n_call name 0.0 (list fi"),
            &["first"][..],
        ),
        (format!("{head} (n_tree.n_call name 0.0 (list res"), &[]),
        (
            format!("{head} (n_tree.n_call name 0.0 (list ..res"),
            &["rest"],
        ),
        (
            format!("{head} (let ((copy name)) (n_tree.n_call "),
            &["copy", "name"],
        ),
        (format!("{head} (let ((copy (list n_tree) res"), &["rest"]),
        (format!("{head} (let ((copy fi"), &["first"]),
        (format!("{head} (map n_st"), &["n_step"]),
        (format!("{head} (n_tree.n_call \"na"), &[]),
        ("(rule (cost (n_p".into(), &["n_price"]),
    ] {
        let mut project = project();
        project.replace("a.isle", "..)))\n", &format!("..)))\n{typed}"));
        let list = project.ask("completion", "a.isle", &format!("..)))\n{typed}|"));
        let items = list["items"].as_array().into_iter().flatten();
        let labels: Vec<&str> = items.map(|item| item["label"].as_str().unwrap()).collect();
        assert_eq!(labels, expected, "{typed}");
    }
}

#[test]
fn a_let_gets_a_hint_only_where_it_has_no_type() {
    let mut project = project();
    let text = project.texts["a.isle"].clone();
    let [start, end] = ["(let", "(if true"].map(|word| position(&text, text.find(word).unwrap()));
    let range = json!({ "range": { "start": start, "end": end } });
    let hints = project.ask_with("inlayHint", "a.isle", "|", range).unwrap();
    let after_name = position(&text, text.find("n_rest").unwrap() + "n_rest".len());
    assert_eq!(
        hints,
        json!([{ "position": after_name, "label": ": (list n_tree)", "kind": 1 }])
    );
}
