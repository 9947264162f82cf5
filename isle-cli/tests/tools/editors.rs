//! The editors' grammars against the table of forms. `ISLEC_BLESS=1` rewrites their word lists.

use isle_syntax::forms::{Form, Place};

#[derive(Clone, Copy)]
enum Words {
    Definitions,
    Keywords,
    Flags,
}

impl Words {
    fn list(self) -> Vec<&'static str> {
        let forms = Form::ALL.iter().map(|form| form.syntax());
        let mut words: Vec<&str> = forms
            .flat_map(|form| match (self, form.place == Place::Definition) {
                (Words::Definitions, true) | (Words::Keywords, false) => vec![form.word],
                (Words::Flags, _) => form.flags.to_vec(),
                _ => Vec::new(),
            })
            .collect();
        words.sort_unstable();
        words.dedup();
        words
    }
}

const VIM: &str = "neovim/syntax/isle.vim";
const TREE_SITTER: &str = "tree-sitter-isle/queries/highlights.scm";
const TEXTMATE: &str = "vscode/isle.tmLanguage.json";

/// The file, the words, and the text before, between and after them.
#[rustfmt::skip]
const LISTS: [(&str, Words, &str, &str, &str); 8] = [
    (VIM, Words::Definitions, "let s:definitions = '", r"\|", "'"),
    (VIM, Words::Keywords, "let s:keywords = '", r"\|", "'"),
    (VIM, Words::Flags, "let s:flags = '", r"\|", "'"),
    (TREE_SITTER, Words::Keywords, "(#any-of? @keyword \"", "\" \"", "\")"),
    (TREE_SITTER, Words::Flags, "(#any-of? @keyword.storage \"", "\" \"", "\")"),
    (TEXTMATE, Words::Definitions, r#""begin": "^\\(("#, "|", ")"),
    (TEXTMATE, Words::Keywords, r#""match": "(?<=\\()(?:"#, "|", ")"),
    (TEXTMATE, Words::Flags, r#""match": "(?<=\\s)(?:"#, "|", ")"),
];

#[test]
fn the_grammars_know_every_form() {
    for (name, words, before, between, after) in LISTS {
        let path = isle_test_kit::repository().join("editors").join(name);
        let mut text = std::fs::read_to_string(&path).unwrap();
        let start = text.find(before).expect(before) + before.len();
        let list = start..start + text[start..].find(after).unwrap();
        let wanted = words.list().join(between);
        if std::env::var_os("ISLEC_BLESS").is_some() {
            text.replace_range(list, &wanted);
            std::fs::write(&path, text).unwrap();
        } else {
            assert_eq!(
                text[list], wanted,
                "{name} is behind; run with ISLEC_BLESS=1"
            );
        }
    }
}

#[test]
fn the_manual_names_every_form_of_the_rules() {
    let pages = isle_test_kit::repository().join("docs").read_dir().unwrap();
    let manual: String = pages
        .filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok())
        .collect();
    let forms = Form::ALL.iter().map(|form| form.syntax());
    for word in forms
        .filter(|form| form.place != Place::Specification)
        .map(|form| form.word)
    {
        let spellings = [
            format!("({word} "),
            format!("({word})"),
            format!("`{word}`"),
        ];
        assert!(spellings.iter().any(|text| manual.contains(text)), "{word}");
    }
}
