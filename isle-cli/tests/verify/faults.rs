//! Wrong rules that were once proved, and right ones that were refuted. The first line of each file
//! gives its verdicts: `RULE=VERDICT ...`, with `or` between outcomes that are both right. A line
//! `;; arguments: ...` gives more arguments for the command.

use std::fs;
use std::path::Path;

use crate::run::{Run, command, run};

fn has_outcome(run: &Run, outcome: &str) -> bool {
    let mut verdicts = outcome
        .split_whitespace()
        .filter_map(|pair| pair.split_once('='));
    verdicts.all(|(rule, expected)| match expected {
        "unproved" => run.code == 1 && run.of(rule).word != "proved",
        _ => run.of(rule).word == expected,
    })
}

fn check_with(solver: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verify/faults");
    for file in fs::read_dir(folder).unwrap() {
        let file = file.unwrap().path();
        let text = fs::read_to_string(&file).unwrap();
        let outcomes = text
            .lines()
            .next()
            .unwrap()
            .strip_prefix(";; verdicts: ")
            .unwrap();
        assert!(outcomes == "any" || outcomes.contains('='), "{file:?}");
        let more = text
            .lines()
            .find_map(|line| line.strip_prefix(";; arguments: "));
        let run = run(command()
            .arg(&file)
            .args(more.unwrap_or_default().split_whitespace())
            .args(["--no-cache", "--timeout", "120", "--solver", solver]));
        assert!(
            !run.verdicts.is_empty()
                && outcomes
                    .split(" or ")
                    .any(|outcome| has_outcome(&run, outcome)),
            "{file:?}: {}",
            run.stderr
        );
    }
}

#[test]
fn each_gets_its_verdicts_with_z3() {
    check_with("z3");
}

#[test]
fn each_gets_its_verdicts_with_cvc5() {
    check_with("cvc5");
}
