//! The command: its output, options, solver and cache.

use std::fs;
use std::path::Path;

use crate::run::{Run, command, run, verify};

const RULES: &str = "(use std)
(decl multi double (u8) u8)
(spec (double x) (provide (= result (bvmul x #x02))))
(rule by_sum (double x) (u8_wrapping_add x x))
(rule by_rotation (double x) (when (u8_le x 0x80)) (u8_rotate_left x 1))
(decl loose (u8) u8)
(rule loose (loose x) x)
(attr rule by_rotation (tag doubtful))
";

#[test]
fn a_refutation_shows_the_place_the_inputs_and_both_sides() {
    let run = verify(RULES, &[]);
    assert_eq!(
        (run.code, &run.summary[..]),
        (1, "1 proved, 1 refuted, 0 unknown, 1 unspecified")
    );
    for expected in [
        "rules.isle:5:",
        "`by_rotation`",
        "counterexample",
        "x = #x80",
        "result is #x01",
        "(bvmul x #x02) is #x00",
    ] {
        assert!(
            run.stderr.contains(expected),
            "{expected} is not in {}",
            run.stderr
        );
    }
}

#[test]
fn selection_and_strictness() {
    let code = |args: &[&str]| verify(RULES, args).code;
    assert_eq!(code(&["--exclude-tag", "doubtful"]), 0);
    assert_eq!(code(&["--exclude-tag", "doubtful", "--strict"]), 1);
    assert_eq!(code(&["--rule", "by_sum", "--strict"]), 0);
    assert_eq!(code(&["--rule", "rules.isle:5"]), 1);
    assert_eq!(code(&["--timeout", "0"]), 2);
    assert_eq!(verify(RULES, &["--term", "double"]).verdicts.len(), 2);
    let missing = verify(RULES, &["--rule", "absent"]);
    assert!(missing.code == 1 && missing.stderr.contains("there is no rule `absent`"));
}

#[test]
fn a_faulty_spec_fails_the_run_and_costs_only_the_rules_that_need_it() {
    for form in [
        "(spec)",
        "(spec loose)",
        "(spec (loose x) (promise true))",
        "(spec (loose x) (provide (bvadd x)))",
        "(spec (loose x) (provide #xg))",
        "(spec (loose x) (provide ()))",
        "(spec (loose x) (modifies nothing))",
        "(spec (loose x) (provide (bvadd x x)))",
        "(spec (loose x) (provide (= x #x0000)))",
        "(spec (loose x) (provide (= y x)))",
        "(spec (loose x) (provide (absent! x)))",
        "(spec (absent x))",
        "(instantiate loose ((args (bv 16)) (ret _)))",
        "(model u16 (type (bv 0)))",
        "(model u16 (type (named Absent)))",
        "(model u16)",
        "(instantiate loose absent)",
        "(form f (args))",
        "(macro (m))",
        "(state s)",
        "(attr loose 3)",
    ] {
        let run = verify(&format!("{RULES}{form}"), &["--exclude-tag", "doubtful"]);
        assert!(
            run.code == 1
                && run.of("by_sum").word == "proved"
                && run.stderr.contains("rules.isle:9:"),
            "{form}: {}",
            run.stderr
        );
        assert_ne!(run.of("loose").word, "proved", "{form}");

        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("rules.isle"), format!("{RULES}{form}")).unwrap();
        let stderr = |args: &[&str]| {
            let mut islec = isle_test_kit::islec();
            let output = islec.current_dir(&folder).args(args).output().unwrap();
            assert!(output.status.success(), "{form}");
            String::from_utf8(output.stderr).unwrap()
        };
        assert!(
            stderr(&["check", "rules.isle"]).contains("-spec]"),
            "{form}"
        );
        assert_eq!(stderr(&["rules.isle"]), "", "{form}");
    }
}

#[test]
fn a_rule_with_a_spec_must_be_proved_or_excused() {
    let rules = format!(
        "{RULES}(decl vague (u8) u8) (extern constructor vague vague)
        (rule guess (double x) (vague x)) (rule second_guess (double x) (vague (vague x)))"
    );
    let outcome = |more: &str, args: &[&str]| {
        let run = verify(
            &format!("{rules}{more}"),
            &[&["--exclude-tag", "doubtful"], args].concat(),
        );
        (run.code, run.summary)
    };
    assert_eq!(outcome("", &[]).0, 1);
    assert_eq!(outcome("", &["--allow-unknown"]).0, 0);
    assert_eq!(outcome("", &["--allow-unknown", "--rule", "guess"]).0, 1);
    assert_eq!(
        outcome("(attr rule guess (excuse the host does it))", &[]).0,
        1
    );
    let excuse = "(attr double (excuse the host does it))";
    let summary = "1 proved, 0 refuted, 0 unknown, 1 unspecified, 2 excused";
    assert_eq!(outcome(excuse, &[]), (0, summary.to_owned()));
    assert_eq!(outcome(excuse, &["--strict", "--term", "double"]).0, 1);
    let refuted = verify(&format!("{rules}{excuse}"), &["--allow-unknown"]);
    assert_eq!(
        (refuted.code, &refuted.of("by_rotation").word[..]),
        (1, "refuted")
    );
    assert_eq!(refuted.of("guess").reason, "the host does it");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rules.isle"), &rules).unwrap();
    let mut islec = isle_test_kit::islec();
    let output = islec
        .current_dir(&folder)
        .args(["verify", "--no-cache", "rules.isle"])
        .output();
    let summary = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(
        summary.starts_with("     2 unspecified: `vague` has no spec\n"),
        "{summary}"
    );
}

#[test]
fn a_missing_solver_is_explained() {
    let run = verify(RULES, &["--solver", "./absent"]);
    assert!(
        run.code == 1 && run.stderr.contains("apt install z3"),
        "{}",
        run.stderr
    );
}

/// Too wide to try every input.
#[cfg(unix)]
const FOR_A_SOLVER: &str = "(use std)
(decl double (u32) u32)
(spec (double x) (provide (= result (bvshl x #x00000001))))
(rule by_sum (double x) (u32_wrapping_add x x))
";

/// Runs with a shell script for a solver, and the cache in `folder`.
#[cfg(unix)]
fn with_script(folder: &Path, script: &str, args: &[&str]) -> Run {
    let write = format!("#!/bin/sh\n[ \"$1\" = --version ] && echo mock && exit\n{script}\n");
    // A child writes it, since a file that this process has open cannot be run by another test's.
    let made = std::process::Command::new("sh")
        .args(["-c", "printf %s \"$0\" >solver && chmod +x solver", &write])
        .current_dir(folder)
        .status();
    assert!(made.unwrap().success());
    if !folder.join("rules.isle").exists() {
        fs::write(folder.join("rules.isle"), FOR_A_SOLVER).unwrap();
    }
    run(command()
        .current_dir(folder)
        .args([
            "rules.isle",
            "--solver",
            "./solver",
            "--cache",
            "cache",
            "--rule",
            "by_sum",
        ])
        .args(args))
}

#[test]
#[cfg(unix)]
fn trouble_with_the_solver_is_never_a_proof() {
    for (script, timeout, reason) in [
        ("exec sleep 60", "0.2", "timed out"),
        ("exit 1", "60", "stopped"),
        (
            "echo unknown; exec cat >/dev/null",
            "60",
            "answered `unknown`",
        ),
        (
            "echo '(error \"bad\")'; echo unsat; exec cat >/dev/null",
            "60",
            "error",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let run = with_script(folder.path(), script, &["--timeout", timeout]);
        assert_eq!(
            (run.code, &run.summary[..]),
            (1, "0 proved, 0 refuted, 1 unknown, 0 unspecified"),
            "{script}"
        );
        assert!(
            run.of("by_sum").reason.contains(reason),
            "{script}: {}",
            run.stderr
        );
    }
}

#[test]
#[cfg(unix)]
fn only_what_changed_is_asked_again() {
    let folder = tempfile::tempdir().unwrap();
    let verdict = |script: &str| {
        with_script(folder.path(), script, &[])
            .of("by_sum")
            .word
            .clone()
    };
    assert_eq!(verdict("exec z3 \"$@\""), "proved");
    fs::write(
        folder.path().join("rules.isle"),
        format!(";; Moved.\n{}", FOR_A_SOLVER.replace(" x", " y")),
    )
    .unwrap();
    assert_eq!(verdict("exit 1"), "proved");
    fs::write(
        folder.path().join("rules.isle"),
        FOR_A_SOLVER.replace(
            "(provide ",
            "(provide (not (= (bvmul x #x12345671) #x0badcafe)) ",
        ),
    )
    .unwrap();
    assert_eq!(verdict("exit 1"), "unknown");
    fs::write(
        folder.path().join("cache/solver-answers"),
        b"\xff\x00 unsat;\n12 unsat",
    )
    .unwrap();
    assert_eq!(verdict("exec z3 \"$@\""), "refuted");
}
