//! Whatever word generated code uses, a program can use it too, or islec says that it cannot.

use std::collections::BTreeSet;

use crate::compare::compare;
use crate::subject::Subject;

/// It makes the code generator write one of most things.
const BUSY: &str = "(use std) (region ast)
(type E (region ast) (enum (Leaf u8) (Both (l E) (r E)) (Held Holder))) (commutative E.Both 0 1)
(type Holder (struct E))
(extern const $K_8 u8) (extern const $K_9 u8)
(decl multi each (u8) u8) (extern extractor each each)
(decl pure partial ask (u8) u8) (extern constructor ask ask)
(decl multi all (E) u8) (rule (all (comm (E.Both (E.Leaf (each n)) _))) n)
(decl partial rec walk (E Holder u8) u8)
(rule 4 (walk (E.Leaf $K_8) _ n) (if-let 1 (ask n)) (u8_min n (ask 1)))
(rule 3 (walk (E.Leaf $K_9) _ n) (u8_min n (ask 1)))
(rule 2 (walk (E.Held h) _ 1) (match h ((Holder e) (walk e h 0))))
(rule 1 (walk _ _ n) (if-let m (ask n)) (u8_try_into_u8 m))";

#[test]
fn a_struct_or_constant_may_have_any_name_that_islec_accepts() {
    let busy = |more: Vec<String>| {
        let mut subject =
            Subject::new("busy", BUSY.lines().map(String::from).chain(more).collect());
        (subject.options.split_size, subject.options.trace) = (4, true);
        subject
    };
    let rust = busy(Vec::new()).rust();
    let code = rust
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let words =
        code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let words = BTreeSet::from_iter(words.filter(|word| word.starts_with(char::is_alphabetic)));
    // As constants, these are the host's own.
    let words = &words - &BTreeSet::from(["MAX_ISLE_RETURNS", "None"]);
    let forms: [fn(&str) -> String; 2] = [
        |word| format!("(type {word} (struct u8))"),
        |word| format!("(extern const ${word} u8)"),
    ];
    let subjects = forms.map(|form| {
        let is_accepted = |line: &String| !busy(vec![line.clone()]).checked.has_errors();
        let lines = Vec::from_iter(words.iter().map(|word| form(word)).filter(is_accepted));
        assert!(lines.len() > 100);
        busy(lines)
    });
    let report = compare(&subjects, "2024");
    assert!(
        report.disagreements.is_empty(),
        "{:#?}",
        report.disagreements
    );
}
