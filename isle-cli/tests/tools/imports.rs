//! Types from the host's Rust, and trees that stand for its nodes.

use isle_test_kit::Folder;

const IR: &str = "\u{feff}//! An IR, as people write them.\r
use std::collections::HashMap;
#[derive(Clone, Copy)]
pub struct NodeId(u32);
pub type Imm = i64;
type Loop = Loop;
pub struct Address { pub base: NodeId, pub r#type: Cond }
pub struct Secret { inner: Cond }
pub enum Unused { Variant }
impl Op { fn arity(&self) -> usize { 0 } }
pub enum Op {
    Param(u8),
    Const(Imm),
    Add(NodeId, NodeId),
    Load { address: Address, align: crate::Align },
    Other(Secret, Option<NodeId>, Box<Self>, [u8; 4], (u8, u8), fn(u8) -> u8, HashMap<u8, Unused>, Loop),
}
pub mod codes { pub enum Cond { Equal = 4, Less } }
pub enum Odd { Unstable(Box<dyn* Send>), Names(Vec<Box<str>>), Many(Vec<Self>) }
pub enum Generic<T> { Some(T) }
";

const RULES: &str = "\
(import \"../src/ir.rs\" Op)
(decl def (Op) NodeId)
(extern extractor def def)
(decl partial offset (NodeId) i64)
(rule (offset (def (Op.Add _ (def (Op.Const k))))) k)
(rule 1 (offset (def (Op.Add x x))) -1)
(rule (offset (def (Op.Load (Address _ (Cond.Less)) _))) 8)
(decl partial left (NodeId) NodeId)
(rule (left (def (Op.Add x _))) x)
";

fn project(rust: &str, rules: &str) -> Folder {
    Folder::with(&[("src/ir.rs", rust), ("rules/a.isle", rules)])
}

fn errors(rust: &str, rules: &str) -> String {
    project(rust, rules).refusal(&["check", "rules/a.isle", "--message-format=short"])
}

#[test]
fn nested_trees_stand_for_the_hosts_nodes() {
    let folder = project(IR, RULES);
    for (expression, value) in [
        ("(offset (Op.Add (Op.Param 0) (Op.Const 5)))", "5"),
        ("(offset (Op.Add (Op.Const 5) (Op.Const 5)))", "-1"),
        ("(offset (def (Op.Param 0)))", "(fails)"),
        (
            "(offset (Op.Load (Address (Op.Param 1) (Cond.Less)) 4))",
            "8",
        ),
        (
            "(left (Op.Add (Op.Add 3 (Op.Param 1)) 4))",
            "(Op.Add 3 (Op.Param 1))",
        ),
    ] {
        assert_eq!(
            folder.output(&["eval", "rules/a.isle", "-e", expression]),
            format!("{value}\n")
        );
    }
    assert!(
        folder
            .refusal(&["eval", "rules/a.isle", "-e", "(offset 3)"])
            .contains("needs-host")
    );
}

#[test]
fn trees_serve_in_stubs_and_expectations_but_not_in_rules() {
    let tests = "
        (decl uses (NodeId) u8) (extern constructor uses uses)
        (extern constructor def make)
        (decl twice (NodeId) NodeId) (rule (twice x) (def (Op.Add x x)))
        (test stubbed (stub (uses (Op.Param 1)) 2) (uses (left (Op.Add (Op.Param 1) 0))) => 2)
        (test built (twice (Op.Param 1)) => (Op.Add (Op.Param 1) (Op.Param 1)))";
    let output = project(IR, &format!("{RULES}{tests}")).output(&["test", "rules/a.isle"]);
    assert!(output.ends_with("2 passed, 0 failed\n"), "{output}");
    let rule = "(decl zero () NodeId) (rule (zero) (Op.Const 0))";
    assert!(errors(IR, &format!("{RULES}{rule}")).contains("type-mismatch"));
}

#[test]
fn arithmetic_on_a_tree_needs_the_host() {
    let rules = "(use std) (type Op (enum Nop)) (decl def (Op) u32) (extern extractor def def)";
    let refusal = project("", rules).refusal(&["eval", "rules/a.isle", "-e", "(u32_not (Op.Nop))"]);
    assert!(refusal.contains("needs-host"), "{refusal}");
}

#[test]
fn only_what_fields_expose_is_imported_and_the_rules_own_types_win() {
    let uses =
        "(extern const $A Option<NodeId>) (extern const $B Box<Op>) (extern const $C Secret)";
    let own = "(type NodeId extern (struct u32)) (import \"../rules/../src/ir.rs\" Op Cond)";
    project(IR, &format!("{RULES}{uses}{own}")).output(&["check", "rules/a.isle"]);
    let hidden = errors(
        IR,
        &format!("{RULES}(extern const $D Unused) (test t (Secret (Cond.Less)) => _)"),
    );
    assert!(
        hidden.contains("unknown type `Unused`") && hidden.contains("unknown term `Secret`"),
        "{hidden}"
    );
}

#[test]
fn lists_are_seen_into_as_far_as_generated_code_can() {
    let rules = "(import \"../src/ir.rs\" Odd) (extern const $NAME Box<str>)
        (test t (Odd.Many (list (Odd.Names (list $NAME)))) => (Odd.Many (list _)))";
    project(IR, rules).output(&["test", "rules/a.isle"]);
}

#[test]
fn a_bad_import_gets_one_located_error() {
    let deep = |open: &str, close: &str| {
        format!(
            "{IR}const X: u8 = {}1{};",
            open.repeat(200_000),
            close.repeat(200_000)
        )
    };
    for (rust, message) in [
        ("pub enum Op { Add(, }", "does not parse"),
        ("fn f() { let = ; }", "does not parse"),
        ("const S: &str = \"unclosed", "does not parse"),
        (&deep("(", ")"), "limit of 1024"),
        (&deep("!", ""), "limit of 1024"),
        (&deep("|a, b| ", ""), "limit of 1024"),
        (&deep("Vec::<A, ", ">"), "limit of 1024"),
        (&" ".repeat(5 << 20), "limit of 4 MiB"),
        ("pub enum Ops {}", "defines no enum or struct `Op`"),
        ("pub enum Op<'a> { Name(&'a str) }", "parameters"),
    ] {
        let found = errors(rust, RULES);
        assert!(
            found.starts_with("rules/a.isle:1:") && found.contains(message),
            "{found}"
        );
        assert_eq!(found.lines().count(), 1, "{found}");
    }
    for form in ["(import ir.rs Op)", "(import \"ir.rs\")", "(import)"] {
        assert!(errors(IR, form).contains("error[syntax]"));
    }
    let broken = project(&IR.replace("Param(u8)", "Param(u8 u8)"), RULES);
    assert!(
        broken
            .refusal(&["check", "rules/a.isle"])
            .contains("ir.rs:11:1")
    );
}

#[test]
fn an_imported_file_is_no_output() {
    let folder = project(IR, RULES);
    assert!(
        folder
            .refusal(&["rules/a.isle", "-o", "src/ir.rs"])
            .contains("overwritten")
    );
}

#[test]
fn a_test_can_forbid_a_result() {
    let rules = "(decl multi near (u8) u8) (rule (near 1) 0) (rule (near 1) 2)\n";
    for (test, verdict) in [
        ("(near 1) => (never 1)", "1 passed"),
        ("(near 5) => (never _)", "1 passed"),
        ("(near 1) => (never (or 2 3))", "this matches the result 2"),
        ("(near 1) => (never 2 3)", "expected `(never PATTERN)`"),
    ] {
        let outcome =
            project("", &format!("{rules}(test t {test})")).islec(&["test", "rules/a.isle"]);
        assert_eq!(outcome.code == 0, verdict == "1 passed", "{test}");
        assert!(
            (outcome.stdout + &outcome.stderr).contains(verdict),
            "{test}"
        );
    }
}
