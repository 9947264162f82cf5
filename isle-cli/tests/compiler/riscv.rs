//! The rules of `examples/riscv` pass their tests and are proved, and wrong ones are not.

use std::fs;

use isle_test_kit::Folder;

fn example() -> Folder {
    let (folder, source) = (
        Folder::with(&[]),
        isle_test_kit::repository().join("examples/riscv"),
    );
    let rules = ["machine", "meaning", "select", "tests"].map(|name| format!("rules/{name}.isle"));
    for name in rules
        .iter()
        .map(String::as_str)
        .chain(["isle.toml", "src/ir.rs"])
    {
        folder.write(name, &fs::read_to_string(source.join(name)).unwrap());
    }
    folder
}

#[test]
fn it_is_clean_tested_and_proved() {
    let folder = example();
    folder.output(&["check", "--deny-warnings"]);
    folder.output(&["fmt", "--check"]);
    assert!(folder.output(&["test"]).ends_with("5 passed, 0 failed\n"));
    assert!(
        folder
            .output(&["verify", "--no-cache", "--timeout=60"])
            .contains("45 proved, 0 refuted, 0 unknown")
    );
}

#[test]
fn wrong_strings_lists_ranges_and_features_are_refuted() {
    let faults = [
        ("subtract", "\"sub\" a b", "\"add\" a b"),
        ("subtract", "\"sub\" a b", "\"subb\" a b"),
        (
            "subtract_immediate",
            "(range -2047 2048)",
            "(range -2048 2048)",
        ),
        (
            "or_not",
            "(inverse b))) (when (has_bitmanip)) (Inst.Binary \"orn\"",
            "(inverse b))) (Inst.Binary \"orn\"",
        ),
        ("square_root", "(list a))", "(list a ..))"),
        ("square_root", "\"sqrt\" (list a))", "\"cbrt\" (list a))"),
        ("call", "(list _))))", "(list _ _))))"),
        ("call", "(map reg args)", "(list 0 ..(map reg args))"),
    ];
    for (rule, right, wrong) in faults {
        let folder = example();
        let words: Vec<String> = folder
            .read("rules/select.isle")
            .lines()
            .map(|line| line.split(';').next().unwrap().trim().to_owned())
            .collect();
        let rules = words.join(" ");
        assert!(rules.contains(right), "{right}");
        folder.write("rules/select.isle", &rules.replace(right, wrong));
        let outcome = folder.islec(&["verify", "--no-cache", "--rule", rule]);
        assert!(
            outcome.stdout.contains("0 proved, 1 refuted"),
            "{wrong}: {}",
            outcome.stdout
        );
    }
}

#[test]
fn a_list_that_is_taken_apart_and_rebuilt_is_the_same() {
    let verdict = |right: &str| {
        let rules = format!(
            "(decl partial f ((list u8)) (list u8)) (spec (f xs) (provide (= result xs)))
            (rule (f (list a b ..rest)) {right})"
        );
        Folder::with(&[("g.isle", &rules)])
            .islec(&["verify", "g.isle", "--no-cache"])
            .stdout
    };
    assert!(verdict("(list a b ..rest)").contains("1 proved"));
    assert!(verdict("(list b a ..rest)").contains("1 refuted"));
    assert!(verdict("(list a ..rest b)").contains("1 unknown"));
}
