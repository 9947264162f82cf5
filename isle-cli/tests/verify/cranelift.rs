//! Cranelift's own specs, unchanged, on some of its `simplify` rules.

use crate::run::verify_with;

#[test]
fn its_rules_are_proved_and_wrong_ones_refuted() {
    let set = isle_corpus::sets()
        .into_iter()
        .find(|set| set.version == isle_corpus::CURRENT && set.name == "opt");
    let mut files = set.unwrap().files;
    files
        .retain(|file| !file.parent().unwrap().ends_with("opts") || file.ends_with("extends.isle"));
    let specs = [
        "prelude_spec",
        "inst_specs",
        "inst_tags",
        "fpconst",
        "state",
    ];
    files.extend(
        specs.map(|name| isle_corpus::codegen_source().join(format!("src/spec/{name}.isle"))),
    );
    files.push(isle_corpus::codegen_source().join("src/spec/opt.isle"));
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
