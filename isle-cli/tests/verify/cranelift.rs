//! Cranelift's own specs, unchanged, on some of its rules.

use std::path::PathBuf;

use crate::run::verify_with;

/// One of its rule sets, with these files or folders of specs.
fn files(set: &str, specs: &[&str]) -> Vec<PathBuf> {
    let mut sets = isle_corpus::sets().into_iter();
    let mut files = sets
        .find(|own| own.version == isle_corpus::CURRENT && own.name == set)
        .unwrap()
        .files;
    let source = isle_corpus::codegen_source().join("src");
    let shared = [
        "prelude_spec",
        "inst_specs",
        "inst_tags",
        "fpconst",
        "state",
    ];
    files.extend(shared.map(|name| source.join(format!("spec/{name}.isle"))));
    for path in specs.iter().map(|path| source.join(path)) {
        match path.read_dir() {
            Ok(entries) => files.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push(path),
        }
    }
    files
}

fn verdicts(files: &[PathBuf], rules: &[&str]) -> Vec<String> {
    let selection = rules.iter().flat_map(|rule| ["--rule", rule]);
    let args: Vec<&str> = selection.chain(["--timeout", "120"]).collect();
    let run = verify_with(files, "", &args);
    run.verdicts
        .into_iter()
        .map(|verdict| verdict.word)
        .collect()
}

#[test]
fn its_lowering_rules_are_proved() {
    let lower = "spec/prelude_lower_spec.isle";
    assert_eq!(
        verdicts(&files("x64", &[lower]), &["iadd_base_case_32_or_64_lea"]),
        ["proved"]
    );
    let aarch64 = files("aarch64", &[lower, "isa/aarch64/spec"]);
    assert_eq!(
        verdicts(&aarch64, &["iadd_imm12_right", "clz_32_64"]),
        ["proved"; 2]
    );
}

/// The first only seems ill-typed, since the spec of `icmp` does not say that its type is `i8`. The
/// second reduces a value to a wider type.
#[test]
fn only_a_real_fault_of_width_is_refuted() {
    let rules = ["opts/arithmetic.isle:560", "opts/shifts.isle:84"];
    assert_eq!(
        verdicts(&files("opt", &["spec/opt.isle"]), &rules),
        ["unknown", "refuted"]
    );
}

#[test]
fn its_simplify_rules_are_proved_and_wrong_ones_refuted() {
    let mut files = files("opt", &["spec/opt.isle"]);
    files
        .retain(|file| !file.parent().unwrap().ends_with("opts") || file.ends_with("extends.isle"));
    let ours = "
        (extern constructor simplify_skeleton left_out)
        (rule proved_high_half (simplify (umulhi ty _ (iconst_u ty 1))) (iconst_u ty 0))
        (rule refuted_signed_high_half (simplify (smulhi ty _ (iconst_u ty 1))) (iconst_u ty 0))
        (rule refuted_masked_count (simplify (ushr ty _ (iconst_u _ 64))) (iconst_u ty 0))
        (rule refuted_wrong_extension (simplify (uextend ty (sextend _ x))) (sextend ty x))
        (rule proved_sum_commutes (simplify (fadd ty x y)) (fadd ty y x))
        (rule refuted_difference_commutes (simplify (fsub ty x y)) (fsub ty y x))";
    let run = verify_with(&files, ours, &["--term", "simplify", "--timeout", "120"]);
    run.matches_names();
    let theirs = |word: &str| {
        run.verdicts
            .iter()
            .filter(|verdict| verdict.file.contains("opts") && verdict.word == word)
            .count()
    };
    assert!(
        theirs("proved") >= 15 && theirs("refuted") == 0,
        "{}",
        run.summary
    );
}
