//! No name in the host changes what generated code means, breaks it, or makes rustc warn.

use std::collections::BTreeSet;

use isle_codegen::{Build, MultiProtocol, Options, names};

use crate::host::{errors, prints, run_built, rustc};
use isle_test_kit::Folder;

/// It makes the code generator write one of most things.
const BUSY: &str = "(use std) (region ast)
(type E (region ast) (enum (Leaf u8) (Both (l E) (r E)) (Held Holder))) (commutative E.Both 0 1)
(type Holder (struct E)) (type Plain (enum (One (n u8)) Zero))
(type Token once (primitive Token)) (type Purse (enum (Full Token) Bare))
(extern const $K8 u8) (extern const $K9 u8)
(decl multi each (u8) u8) (extern extractor each each)
(decl pure partial ask (u8) u8) (extern constructor ask ask)
(decl multi all (E) u8) (rule (all (comm (E.Both (E.Leaf (each n)) _))) n)
(decl multi again (E) u8) (rule (again sp) (u8_wrapping_add (all sp) 1))
(decl partial open (Purse) Token) (rule (open (Purse.Full token)) token)
(decl same (Plain Plain) Plain) (rule (same p p) p) (rule (same _ _) (Plain.Zero))
(type Mixed (region ast) (enum (Parts str f64 (list Mixed) (list f32))))
(decl partial rec mix ((list Mixed) str) (list Mixed))
(rule 2 (mix (list ..a (Mixed.Parts s 1.0 xs ys) ..b) s @ (not \"\")) (mix (list ..a ..xs (Mixed.Parts s (f64_add 1.0 2.0) b ys)) s))
(rule 1 (mix (list _ ..rest _) s) (if-let (range 1 2) (length rest)) (mix rest s))
(rule (mix (list x ..xs) _) (map itself (list x ..xs))) (decl itself (Mixed) Mixed) (rule (itself x) x)
(decl partial rec walk (E Holder u8) u8)
(rule 4 (walk (E.Leaf $K8) _ n) (if-let 1 (ask n)) (u8_min n (ask 1)))
(rule 3 (walk (E.Leaf $K9) _ n) (u8_min n (ask 1)))
(rule 2 (walk (E.Held h) _ 1) (match h ((Holder e) (walk e h 0))))
(rule 1 (walk _ _ n @ (u8_nonzero _)) (if-let m (ask n)) (u8_try_into_u8 m))";

const MAIN: &str = r#"
use host::g;
struct Host<'a>(&'a g::AstArena<'a>);
impl<'a> g::Context<'a> for Host<'a> {
    type each_returns = g::ContextIterWrapper<Vec<u8>, Self>;
    fn ast(&self) -> &'a g::AstArena<'a> { self.0 }
    fn each(&mut self, n: u8, out: &mut Self::each_returns) { out.extend(0..n) }
    fn ask(&mut self, n: u8) -> Option<u8> { Some(n) }
    fn rule_fired(&mut self, _: &'static g::RuleInfo) {}
}
fn main() {
    let arena = g::AstArena::new();
    let (host, mut results) = (&mut Host(&arena), Vec::new());
    let leaf = arena.intern(g::EData::Leaf(9));
    let both = arena.intern(g::EData::Both { l: leaf, r: leaf });
    g::constructor_again(host, both, &mut results);
    let held = arena.intern(g::EData::Held(g::Holder(leaf)));
    let walked = g::constructor_walk(host, held, &g::Holder(leaf), 1);
    let same = g::constructor_same(host, &g::Plain::One { n: 1 }, &g::Plain::One { n: 1 });
    let rewritten = g::rewrite_E(host, both, 9, |_, node| node) == Ok(both);
    println!("{:?} {:?} {:?} {} {}", results, walked, same, rewritten, arena.len());
}"#;

const PROVIDED: &str = "#[derive(::std::fmt::Debug)] pub struct Token; pub type ConstructorVec<T> = ::std::vec::Vec<T>;
    pub const MAX_ISLE_RETURNS: ::std::primitive::usize = 3;
    pub const K8: ::std::primitive::u8 = 8; pub const K9: ::std::primitive::u8 = 9;";

#[test]
fn the_host_may_define_every_word_that_generated_code_uses() {
    let definitions: [fn(&str) -> String; 3] = [
        |word| format!("pub struct {word};"),
        |word| {
            format!(
                "pub mod {word} {{}} pub static {word}: () = (); macro_rules! {word} {{ () => {{}} }}"
            )
        },
        |word| {
            format!(
            "pub trait {word}: ::std::marker::Sized {{ fn {word}(self) {{}} }} impl<ANY> {word} for ANY {{}}
            pub const {word}: () = ();"
        )
        },
    ];
    for (number, edition) in ["2015", "2018", "2021", "2024"].into_iter().enumerate() {
        let options = Options {
            trace: true,
            split_size: 4,
            compact: number % 2 == 1,
            ..Options::default()
        };
        let code = Build::new()
            .source("g.isle", BUSY)
            .options(options)
            .generate()
            .unwrap()
            .code;
        let words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let is_free = |word: &&str| {
            word.starts_with(char::is_alphabetic)
                && !names::is_keyword(word)
                && !word.starts_with("isle_")
                && ![
                    "Token",
                    "ConstructorVec",
                    "MAX_ISLE_RETURNS",
                    "K8",
                    "K9",
                    "include",
                    "g",
                ]
                .contains(word)
        };
        let words = BTreeSet::from_iter(words.filter(is_free));
        let items = String::from_iter(words.into_iter().map(definitions[number % 3]));
        // The last host defines them beside the generated code, and hides the derives too.
        let derives =
            "pub use ::std::default::Default as Debug; pub use ::std::default::Default as Clone;";
        let (outer, inner) = match edition {
            "2024" => (
                derives,
                "const sp: () = (); fn n() {} struct ctx; struct Some; mod core {}",
            ),
            _ => (&*items, ""),
        };
        let host = format!(
            "#[allow(warnings)] pub mod host {{ {outer} {PROVIDED} pub mod g {{ {inner} include!(\"g.rs\"); }} }} {MAIN}"
        );
        let folder = Folder::with(&[("g.rs", &code), ("main.rs", &host)]);
        assert_eq!(rustc(&folder, &["--edition", edition]).stderr, "");
        assert_eq!(run_built(&folder), "[1, 2, 3] Some(0) One { n: 1 } true 3");
    }
}

#[test]
fn rules_may_name_the_hosts_items_that_generated_code_hides() {
    let rules = "(type Len (primitive Length)) (type Choice (primitive Option)) (type Near (primitive super::Near))
        (type Own (primitive core::Own)) (type Boxed (primitive Box<C>))
        (extern const $ctx u8) (extern const $f u8) (extern const $None Choice) (extern const $arg0 u8) (extern const $All u8)
        (type All (enum (Of Len Choice Near Own Boxed u8)))
        (decl pure id (u8) u8) (extern constructor id id)
        (decl partial all (u8 Len Near Own Boxed) All)
        (rule (all $ctx len near own boxed) (if-let $All (id $arg0)) (All.Of len $None near own boxed $f))";
    let host = "mod own { #[derive(Clone, Debug)] pub struct Length; #[derive(Clone, Debug)] pub struct C; } use own::*;
        mod names { #![allow(non_upper_case_globals)] pub const ctx: u8 = 1; pub const f: u8 = 2; pub const arg0: u8 = 3; pub const All: u8 = 3; }
        pub type Option = char; #[allow(non_upper_case_globals)] const None: Option = 'n'; type Near = i8; mod core { pub type Own = i16; }
        use names::*;
        impl g::Context for () { fn id(&mut self, n: u8) -> u8 { n } }
        fn main() { println!(\"{:?}\", g::constructor_all(&mut (), 1, Length, 4, 5, Box::new(C))); }";
    assert_eq!(prints(rules, host), "Some(Of(Length, 'n', 4, 5, C, 2))");
}

#[test]
fn a_host_is_not_warned_whichever_lints_it_allows_or_expects() {
    let options = Options {
        host_allows_lints: true,
        plain_derives: true,
        ..Options::default()
    };
    let rules = "(type lower (enum A)) (decl rec f (u8) u8) (rule (f unused) (f 0))";
    let code = Build::new()
        .source("g.isle", rules)
        .options(options)
        .generate()
        .unwrap()
        .code;
    assert!(code.contains("#[derive(Copy, Clone, PartialEq, Eq, Debug)]\npub enum lower"));
    let host = r#"#![warn(missing_docs, unreachable_pub, unused_qualifications, unused_results, unnameable_types)]
        //! A host.
        mod none { include!("g.rs"); }
        #[expect(dead_code, unreachable_patterns, unused_imports, unused_variables, missing_docs)]
        pub mod some { include!("g.rs"); }
        #[expect(dead_code, irrefutable_let_patterns, non_camel_case_types)]
        mod others { include!("g.rs"); }
        #[expect(missing_docs)]
        mod exported { include!("g.rs"); }
        pub use exported::lower;
        fn main() {}"#;
    let folder = Folder::with(&[("g.rs", &code), ("main.rs", host)]);
    assert_eq!(rustc(&folder, &["--edition=2021"]).stderr, "");
}

#[test]
fn the_trace_method_yields_its_name_to_an_extern() {
    let rules = "(decl rule_fired (u8) u8) (extern constructor rule_fired rule_fired)
        (decl f (u8) u8) (rule (f n) (rule_fired n))";
    let host = "mod g; impl g::Context for () { fn rule_fired(&mut self, n: u8) -> u8 { n + 1 }
            fn isle_rule_fired(&mut self, rule: &'static g::RuleInfo) { print!(\"{} \", rule.term); } }
        fn main() { let n = g::constructor_f(&mut (), 1); println!(\"{n}\"); }";
    let folder = Folder::with(&[("g.isle", rules), ("main.rs", host)]);
    folder.output(&["g.isle", "--trace", "-o", "g.rs"]);
    assert_eq!(rustc(&folder, &["--edition=2021"]).stderr, "");
    assert_eq!(run_built(&folder), "f 2");
}

#[test]
fn the_helpers_of_like_named_terms_differ() {
    let term = |name: &str| {
        format!(
        "(decl rec {name} (bool) u8) (rule ({name} true) ({name} false)) (rule ({name} false) 1)
        (decl multi {name}s (u8) u8) (rule ({name}s (or 0 1)) 2)"
    )
    };
    let rules = ["f", "isle_f", "constructor_f"].map(term).concat();
    let host = "const MAX_ISLE_RETURNS: usize = 8; impl g::Context for () {}
        fn main() { println!(\"{}\", g::constructor_isle_f(&mut (), true)); }";
    assert_eq!(prints(&rules, host), "1");
}

#[test]
fn what_rustc_would_refuse_is_refused_at_its_source() {
    for rules in [
        "(region r) (type S (region r) (primitive u8))",
        "(region r) (type S (region r) (primitive Vec<u8>))",
        "(type S (primitive [u8]))",
        "(type S (primitive _))",
        "(type S (primitive Self))",
        "(type f (struct u8))",
        "(type other (struct))",
        "(type S (struct (K u8) (\u{212a} u8)))",
        "(decl e\u{301} () u8) (rule (e\u{301}) 0)",
    ] {
        let found = errors(rules);
        assert!(found[0].contains("error[rust-name]"), "{rules}: {found:?}");
    }
}

#[test]
fn only_the_peers_protocol_caps_a_call_that_a_rule_makes() {
    let rules = "(decl pure multi g () u8) (rule (g) 0) (rule (g) 1) (rule (g) 2)
        (decl multi f () u8) (rule (f) (if-let 2 (g)) 7)";
    let host = "mod g; type ConstructorVec<T> = Vec<T>; const MAX_ISLE_RETURNS: usize = 2; impl g::Context for () {}
        fn main() { let mut all = Vec::new(); g::constructor_f(&mut (), &mut all); g::constructor_g(&mut (), &mut all); println!(\"{all:?}\"); }";
    for (protocol, results) in [
        (MultiProtocol::CapHostCall, "[7, 0]"),
        (MultiProtocol::CapEveryCall, "[0, 1]"),
    ] {
        let code = Build::new()
            .source("g.isle", rules)
            .multi_protocol(protocol)
            .generate()
            .unwrap()
            .code;
        let folder = Folder::with(&[("g.rs", &code), ("main.rs", host)]);
        assert_eq!(rustc(&folder, &["--edition=2021"]).stderr, "");
        assert_eq!(run_built(&folder), results);
    }
}
