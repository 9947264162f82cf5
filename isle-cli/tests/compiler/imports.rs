//! Generated code against the Rust that its types were imported from.

use crate::host::{run_built, rustc};
use isle_test_kit::Folder;

const HOST: &str = r#"#![allow(dead_code)]
mod g;
#[derive(Clone, Copy)]
pub struct NodeId(u32);
#[derive(Clone)]
pub enum Op {
    Const(f64),
    Call { name: String, args: Vec<NodeId> },
    Table(Box<[i64]>, &'static str),
    Return(Option<NodeId>, (u8, [u8; 2])),
}
impl<'host> g::Context<'host> for &'host [Op] {
    fn def(&mut self, node: NodeId) -> Option<&'host Op> { self.get(node.0 as usize) }
}
fn main() {
    let call = Op::Call { name: "sqrt".into(), args: vec![NodeId(0)] };
    let ops = [Op::Const(4.0), call, Op::Table([1, 5].into(), "a"), Op::Return(None, (0, [0; 2]))];
    println!("{:?}", [0, 1, 2, 3].map(|id| g::constructor_f(&mut &ops[..], NodeId(id))));
}"#;

const RULES: &str = r#"(import "main.rs" Op)
(decl def ((ref Op)) NodeId) (extern extractor def)
(decl f (NodeId) i64)
(rule (f (def (Op.Call "sqrt" (list (def (Op.Const 4.0)))))) 2)
(rule (f (def (Op.Table (list .. last) "a"))) last)
(rule (f (def (Op.Return value _))) (returned value))
(rule (f _) 0)
(decl returned (Option<NodeId>) i64) (rule (returned _) 7)
(test t (f (Op.Call "sqrt" (list (Op.Const 4.0)))) => 2)"#;

#[test]
fn strings_floats_lists_and_opaque_fields_are_matched() {
    let folder = Folder::with(&[("g.isle", RULES), ("main.rs", HOST)]);
    folder.output(&["test", "g.isle"]);
    folder.output(&["g.isle", "-o", "g.rs"]);
    let built = rustc(&folder, &["--edition=2024"]);
    assert_eq!(built.code, 0, "{}", built.stderr);
    assert_eq!(run_built(&folder), "[0, 2, 5, 7]");
}
