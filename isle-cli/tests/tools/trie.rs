use isle_test_kit::Folder;

const EXAMPLE: &str = include_str!("../../../docs/trie.isle");

fn example(args: &[&str]) -> String {
    Folder::with(&[("trie.isle", EXAMPLE)])
        .output(&[&["trie", "simplify", "trie.isle"], args].concat())
}

#[test]
fn the_manual_shows_what_the_command_draws() {
    assert_eq!(
        example(&["--format", "svg"]),
        include_str!("../../../docs/trie.svg")
    );
}

#[test]
fn a_subtree_is_picked_by_name_or_place_and_cut_by_depth() {
    let rules = |args: &[&str]| -> Vec<String> {
        let text = example(args);
        let titles = text.lines().filter_map(|line| line.split_once("─ rule "));
        titles
            .map(|(_, title)| title.split(' ').next().unwrap().into())
            .collect()
    };
    assert_eq!(rules(&["--only", "Expr.Add"]), ["fold_add", "add_zero"]);
    assert_eq!(rules(&["--only", "0"]), ["add_zero", "mul_zero"]);
    assert_eq!(rules(&["--only", "Mul", "--only", "1"]), ["mul_one"]);
    assert_eq!(rules(&["--only", "sub_self"]), ["sub_self"]);
    assert_eq!(rules(&["--only", "trie.isle:21"]), ["mul_shift"]);
    assert_eq!(
        example(&["--depth", "1"]),
        "(simplify expr)\n└─ match expr\n   └─ … 6 rules\n"
    );
}

#[test]
fn what_has_no_trie_is_refused() {
    let folder = Folder::with(&[("a.isle", EXAMPLE)]);
    for (args, reason) in [
        (&["simplfy"][..], "did you mean `simplify`"),
        (&["Expr.Add"], "has no rules"),
        (&["simplify", "--only", "Shl"], "no path"),
    ] {
        assert!(
            folder
                .refusal(&[&["trie"], args, &["a.isle"]].concat())
                .contains(reason),
            "{args:?}"
        );
    }
}

#[test]
fn names_stay_text() {
    let rules = r#"(decl f (str) str) (rule a<b>&amp\ (f "\"<i>&") "\"")"#;
    let folder = Folder::with(&[("a.isle", rules)]);
    let drawn = |format| folder.output(&["trie", "f", "a.isle", "--format", format]);
    assert!(drawn("svg").contains(r#">if str is "\"&lt;i&gt;&amp;"</text>"#));
    assert!(drawn("svg").contains(r">rule a&lt;b&gt;&amp;amp\ (a.isle:1)</text>"));
    assert!(drawn("dot").contains(r#"[label="rule a<b>&amp;amp\\ (a.isle:1)\l=> \"\\\"\"\l""#));
}

#[test]
fn every_rule_of_cranelifts_largest_terms_is_drawn() {
    let sets = isle_corpus::sets();
    for (set, term) in [("x64", "lower"), ("opt", "simplify")] {
        let set = sets.iter().find(|found| found.name == set).unwrap();
        let files = set.files.iter().map(|file| file.to_str().unwrap());
        let text =
            Folder::with(&[]).output(&["trie", term].into_iter().chain(files).collect::<Vec<_>>());
        let sources = isle_syntax::Sources::load(&set.files).unwrap();
        let program = isle_sema::check(&sources, &Default::default()).program;
        let rules = &program.terms[program.term_names[term]].rules;
        assert!(rules.len() > 500);
        assert_eq!(text.matches("─ rule ").count(), rules.len());
    }
}

#[test]
fn alternatives_that_would_multiply_are_drawn_once() {
    let rules = format!(
        "(decl partial f ({}) u8) (rule (f {}) 0)",
        "u8 ".repeat(8),
        "(or 1 2) ".repeat(8)
    );
    let text = Folder::with(&[("a.isle", &rules)]).output(&["trie", "f", "a.isle"]);
    assert_eq!(text.matches("─ rule ").count(), 1, "{text}");
    assert_eq!(text.matches("alternative #2").count(), 8, "{text}");
}
