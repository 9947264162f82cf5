use serde_json::{Value, json};

use crate::project::{ONE, PRELUDE, Project, TWO};
use isle_test_kit::lsp::position;

fn labels(items: &Value, key: &str) -> Vec<String> {
    let items = items.as_array().unwrap().iter();
    items
        .map(|item| item[key].as_str().unwrap().into())
        .collect()
}

#[test]
fn an_error_comes_and_goes_at_its_place_after_non_ascii_text() {
    let mut project = Project::standard();
    assert_eq!(project.errors("one.isle"), [] as [Value; 0]);
    project.replace("one.isle", "(add x", "(addd x");
    let errors = project.errors("one.isle");
    assert_eq!(errors.len(), 1);
    assert_eq!(project.text_at("one.isle", &errors[0]["range"]), "addd");
    project.replace("one.isle", "addd", "add");
    assert_eq!(project.errors("one.isle"), [] as [Value; 0]);
}

#[test]
fn columns_are_bytes_for_a_client_that_asks() {
    let text = "(; é😀 ;) (extern const $C Missing)";
    let capabilities = json!({ "general": { "positionEncodings": ["utf-8", "utf-16"] } });
    let mut project = Project::of(&[("a.isle", text)], capabilities);
    project.open("a.isle");
    let errors = project.errors("a.isle");
    assert_eq!(
        errors[0]["range"]["start"]["character"],
        text.find("Missing").unwrap()
    );
}

#[test]
fn a_broken_form_does_not_hide_the_rest() {
    let mut project = Project::standard();
    project.replace("one.isle", "$ZERO)", "$ZERO");
    project.replace("one.isle", "_)) w)", "_)) $ZERO)");
    let errors = project.errors("one.isle");
    let lines: Vec<&Value> = errors
        .iter()
        .map(|error| &error["range"]["start"]["line"])
        .collect();
    assert_eq!(lines, [1, 4]);
    let found = project.ask("declaration", "one.isle", "(ar|ea (Shape.Dot");
    assert_eq!(project.show(&json!([found])), ["one.isle:3 area"]);
    let found = project.ask("declaration", "one.isle", "(low|er _)");
    assert_eq!(project.show(&json!([found])), ["prelude.isle:17 lower"]);
}

#[test]
fn definition_gives_the_decl_and_the_rules() {
    let mut project = Project::standard();
    let mut definition = |place| {
        let found = project.ask("definition", "one.isle", place);
        project.show(&found)
    };
    assert_eq!(
        definition("(low|er _)"),
        [
            "prelude.isle:17 lower",
            "one.isle:1 (lower (iadd x y))",
            "one.isle:2 (lower _)"
        ]
    );
    assert_eq!(definition("(add |x"), ["one.isle:1 x"]);
    assert_eq!(definition("$ZERO|"), ["prelude.isle:4 $ZERO"]);
    assert_eq!(definition("Sha|pe.Dot"), ["prelude.isle:3 Shape"]);
    assert_eq!(definition("Shape.D|ot"), ["prelude.isle:3 Dot"]);
}

#[test]
fn references_cross_sets_and_specifications() {
    let mut project = Project::standard();
    let params = json!({ "context": { "includeDeclaration": false } });
    let found = project.ask_with("references", "one.isle", "|put_in_reg", params);
    let places = [
        "one.isle:1",
        "prelude.isle:8",
        "prelude.isle:10",
        "prelude.isle:11",
        "two.isle:1",
    ];
    assert_eq!(
        project.show(&found.unwrap()),
        places.map(|place| format!("{place} put_in_reg"))
    );
}

fn rename(project: &mut Project, place: &str, name: &str) -> Result<Value, String> {
    let answer = project.ask_with("rename", "one.isle", place, json!({ "newName": name }));
    answer.map_err(|error| error["message"].as_str().unwrap().into())
}

#[test]
fn rename_changes_every_set_but_not_the_rust_name() {
    let mut project = Project::standard();
    let edit = rename(&mut project, "|put_in_reg", "use_reg").unwrap();
    let texts = project.applied(&edit);
    let renamed = |text: &str| text.replace("put_in_reg", "use_reg");
    assert_eq!(texts["one.isle"], renamed(ONE));
    assert_eq!(texts["two.isle"], renamed(TWO));
    assert_eq!(
        texts["prelude.isle"],
        renamed(PRELUDE).replace("use_reg use_reg", "use_reg put_in_reg")
    );
}

#[test]
fn rename_knows_the_halves_of_a_variant_and_the_scope_of_a_variable() {
    let mut project = Project::standard();
    for (place, old, new) in [
        ("(|Shape)", "Shape", "Figure"),
        ("Shape.|Box", "Box", "Rect"),
    ] {
        let edit = rename(&mut project, place, new).unwrap();
        let texts = project.applied(&edit);
        assert_eq!(texts["one.isle"], ONE.replace(old, new));
        assert_eq!(texts["prelude.isle"], PRELUDE.replace(old, new));
    }
    project.replace("one.isle", "w _)) w", "x _)) x");
    let edit = rename(&mut project, "(add |x", "left").unwrap();
    let expected = project.texts["one.isle"].replace("add x", "add left");
    assert_eq!(project.applied(&edit)["one.isle"], expected);
}

#[test]
fn rename_refuses_what_would_change_the_meaning() {
    let mut project = Project::standard();
    for (place, name, reason) in [
        ("(add |x", "y", "already taken"),
        ("|area", "lower", "already taken"),
        ("Shape.|Box", "Dot", "already taken"),
        ("|area", "or", "word of the language"),
        ("(add |x", "_", "word of the language"),
        ("|area", "two words", "not a name"),
        ("|area", "", "not a name"),
        ("|area", "1st", "not a name"),
        ("|$ZERO", "ZERO", "starts with `$`"),
        ("|u32", "word", "built in"),
    ] {
        let refusal = rename(&mut project, place, name).unwrap_err();
        assert!(refusal.contains(reason), "{name}: {refusal}");
    }
    project.replace("one.isle", "(rule -1 (lower _) $ZERO)", "(rul (area))");
    assert!(
        rename(&mut project, "|area (Shape)", "size")
            .unwrap_err()
            .contains("fix it first")
    );
}

#[test]
fn hover_shows_the_signature_and_the_comment() {
    let mut project = Project::standard();
    let mut hover = |place| project.ask("hover", "one.isle", place)["contents"]["value"].clone();
    assert_eq!(
        hover("put_|in_reg"),
        "```isle\n(decl put_in_reg (Value) Reg)\n```\n\nPuts a value\nin a register.\n\n\
         Constructor: the host's `put_in_reg`."
    );
    assert_eq!(hover("(add |x"), "```isle\nx: Value\n```");
    assert_eq!(hover("|$ZERO"), "```isle\n(extern const $ZERO Reg)\n```");
    assert_eq!(hover("(; |é"), Value::Null);
}

/// Types an unfinished form at the end of the file, and asks there.
fn after_typing(method: &str, typed: &str) -> Value {
    let mut project = Project::standard();
    project.errors("one.isle");
    project.replace("one.isle", "_)) w)\n", &format!("_)) w)\n{typed}"));
    project.ask(method, "one.isle", &format!("w)\n{typed}|"))
}

#[test]
fn completion_follows_the_expected_type() {
    let cases: [(&str, &[&str]); 11] = [
        ("(rule (area (", &["Shape.Box", "Shape.Dot"]),
        ("(rule (area (Shape.B", &["Shape.Box"]),
        ("(rule (lower v) (add (", &["add", "lower", "put_in_reg"]),
        (
            "(rule (lower v) (let ((n u32 1) (r Reg v)) (add ",
            &["r", "$ZERO", "add", "lower", "put_in_reg", "v"],
        ),
        ("(rule (lower v) (put_in_reg ", &["v"]),
        (
            "(rule (lower v) (if-let _ (",
            &["Shape.Box", "Shape.Dot", "area"],
        ),
        (
            "(rule (area s) (if-let n (area s)) (Shape.Box ",
            &["n", "area"],
        ),
        ("(decl f (Val", &["Value"]),
        ("(rule (low", &["lower"]),
        ("(convert Value Reg put", &["put_in_reg"]),
        ("(rule (lower v) ; (", &[]),
    ];
    for (typed, expected) in cases {
        assert_eq!(offers(typed, false), expected, "{typed}");
    }
}

/// The labels of the keywords, or of all else, that completion offers.
fn offers(typed: &str, keywords: bool) -> Vec<String> {
    let list = after_typing("completion", typed);
    let items = list["items"].as_array().into_iter().flatten();
    let wanted = items.filter(|item| (item["kind"] == 14) == keywords);
    labels(&wanted.cloned().collect(), "label")
}

#[test]
fn completion_offers_the_forms_of_each_place() {
    for (typed, offered, withheld) in [
        ("(", "rule", "let"),
        ("(decl p", "pure", "provide"),
        ("(rule (area (", "comm", "let"),
        ("(rule (lower v) (", "when", "comm"),
        ("(rule (lower v) (add (", "match", "when"),
    ] {
        let found = offers(typed, true);
        assert!(
            found.contains(&offered.into()) && !found.contains(&withheld.into()),
            "{typed}: {found:?}"
        );
    }
}

#[test]
fn signature_help_marks_the_argument() {
    let help = after_typing(
        "signatureHelp",
        "(rule (lower v) (Shape.Box (area (Shape.Dot)) ",
    );
    let signature = &help["signatures"][0];
    assert_eq!(
        signature["label"],
        "(decl Shape.Box ((width u32) (height u32)) Shape)"
    );
    assert_eq!(help["activeParameter"], 1);
    assert_eq!(signature["parameters"][1]["label"], json!([29, 41]));
}

#[test]
fn symbols() {
    let mut project = Project::standard();
    let outline = project.ask("documentSymbol", "one.isle", "|");
    assert_eq!(
        labels(&outline, "name")[1..4],
        ["(lower _)", "area", "(area (Shape.Dot))"]
    );
    let found = project
        .client
        .request("workspace/symbol", json!({ "query": "shbox" }));
    assert_eq!(labels(&found.unwrap(), "name"), ["Shape.Box"]);
}

#[test]
fn inlay_hints_show_types_and_conversions() {
    let mut project = Project::standard();
    let line = ONE.lines().next().unwrap();
    let range = json!({ "range": { "start": position(ONE, 0), "end": position(ONE, line.len()) } });
    let hints = project
        .ask_with("inlayHint", "one.isle", "|", range)
        .unwrap();
    let mut shown = line.to_string();
    for hint in hints.as_array().unwrap().iter().rev() {
        shown.insert_str(
            project.offset("one.isle", &hint["position"]),
            hint["label"].as_str().unwrap(),
        );
    }
    assert_eq!(
        shown,
        "(rule (lower (iadd x: Value y: Value)) (; é😀 ;) (add ‹put_in_reg›x (put_in_reg y)))"
    );
}

#[test]
fn formatting_edits_only_what_changes() {
    let mut project = Project::standard();
    project.replace("one.isle", "(decl pure area", "(decl  pure\narea");
    let edits = project.ask("formatting", "one.isle", "|");
    assert_eq!(edits.as_array().unwrap().len(), 1);
    assert_eq!(project.edited("one.isle", &edits), ONE);
    project.replace("one.isle", "$ZERO)", "$ZERO");
    assert_eq!(project.ask("formatting", "one.isle", "|"), Value::Null);
}

#[test]
fn a_quick_fix_mends_the_error() {
    let mut project = Project::standard();
    project.replace("one.isle", "(Shape.Dot)", "Shape.Dot");
    let errors = project.errors("one.isle");
    let params = json!({ "range": errors[0]["range"], "context": { "diagnostics": [] } });
    let actions = project
        .ask_with("codeAction", "one.isle", "|", params)
        .unwrap();
    assert_eq!(project.applied(&actions[0]["edit"])["one.isle"], ONE);
}

/// Each name that starts with `n_` stands for one thing.
const EVERY_FORM: &str = "\
(use std)
(region n_outer)
(region n_inner (within n_outer))
(type n_tree (region n_inner) (enum (n_leaf (v u8)) (n_pair (a n_tree) (b n_tree))))
(type n_record (struct (v u8)))
(commutative n_tree.n_pair 0 1)
(decl n_macro (u8) n_tree)
(extractor (n_macro n_param) (n_tree.n_pair (n_tree.n_leaf n_param) (and n_local n_local)))
(decl pure partial n_get (n_tree) u8)
(rule 2 (n_get (comm (n_tree.n_pair (n_tree.n_leaf n_swapped) (n_tree.n_leaf 0)))) n_swapped)
(rule 1 (n_get n_whole @ (or (n_tree.n_leaf n_either) (n_macro n_either)))
      (if-let n_guarded (u8_checked_add n_either 1))
      (let ((n_bound u8 n_guarded))
        (match n_whole
          ((n_tree.n_leaf n_arm) (u8_and n_arm n_bound))
          (_ (match (n_record n_either) ((n_record n_field) (u8_or n_field n_bound)))))))
(spec (n_get t)
      (match (or (?n_leaf t) (n_tree.n_pair? t)))
      (provide (= result (match t ((n_leaf v) v) ((n_tree.n_pair a b) #x00)))))
(test t (n_get (n_tree.n_leaf 1)) => n_result @ _)
";

#[test]
fn rename_finds_every_use_in_every_form() {
    let mut project = Project::of(&[("one.isle", EVERY_FORM)], json!({}));
    project.open("one.isle");
    assert_eq!(project.errors("one.isle"), [] as [Value; 0]);
    for (at, _) in EVERY_FORM.match_indices("n_") {
        let (before, after) = EVERY_FORM.split_at(at);
        let name = after.split([' ', '.', '?', ')', '\n']).next().unwrap();
        let edit = rename(&mut project, &format!("{before}|"), "fresh").unwrap();
        assert_eq!(
            project.applied(&edit)["one.isle"],
            EVERY_FORM.replace(name, "fresh"),
            "{name}"
        );
    }
}

#[test]
fn rename_follows_a_constant_into_its_model() {
    let text = "(extern const $OLD u8)\n(model OLD (const #x01))\n";
    let mut project = Project::of(&[("one.isle", text)], json!({}));
    project.open("one.isle");
    for place in ["$|OLD", "model |OLD"] {
        let edit = rename(&mut project, place, "$NEW").unwrap();
        assert_eq!(
            project.applied(&edit)["one.isle"],
            text.replace("OLD", "NEW")
        );
    }
}
