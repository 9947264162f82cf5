//! Tests of the specs themselves. Each sample is a rule that is proved just if the spec allows what
//! was seen to happen.

use std::fmt::Write;

use crate::backends::files;
use crate::run::verify_with;

/// Checks each sample, which is a rule without its name. The first must fail, to show that one can.
pub fn check(set: &str, harness: &str, samples: &[String]) {
    let mut text = format!("(allow unused-term unused-variable duplicate-rule)\n{harness}\n");
    for (index, sample) in samples.iter().enumerate() {
        writeln!(text, "(rule sample{index} {sample})").unwrap();
    }
    let run = verify_with(
        &files(set),
        &text,
        &["--term", "sample", "--timeout", "120"],
    );
    assert_eq!(run.verdicts.len(), samples.len(), "{}", run.stderr);
    assert_ne!(run.verdicts[0].word, "proved");
    let wrong = run
        .verdicts
        .iter()
        .zip(samples)
        .skip(1)
        .filter(|(verdict, _)| verdict.word != "proved");
    let wrong: Vec<String> = wrong
        .map(|(verdict, sample)| format!("{} ({}): {sample}", verdict.word, verdict.reason))
        .collect();
    assert!(
        wrong.is_empty(),
        "{} samples disagree:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
    eprintln!("{} samples agree", samples.len() - 1);
}
