//! Tests of the specs themselves. Each sample is a rule that is proved just if the spec allows what
//! was seen to happen.

use std::fmt::Write;

use isle_verify::Selection;

use crate::prove::{files, prove};

/// Checks each sample, which is a rule without its name. The first must fail, to show that one can.
pub fn check(set: &str, harness: &str, samples: &[String]) {
    let mut text = format!("(allow unused-term unused-variable duplicate-rule)\n{harness}\n");
    for (index, sample) in samples.iter().enumerate() {
        writeln!(text, "(rule sample{index} {sample})").unwrap();
    }
    let selection = Selection {
        terms: vec!["sample".into()],
        ..Selection::default()
    };
    let proofs = prove(&files(set), &text, &selection, &[]);
    assert_eq!(proofs.len(), samples.len());
    assert!(!proofs[0].verdict.is_proved());
    let wrong: Vec<String> = (proofs.iter().zip(samples).skip(1))
        .filter(|(proof, _)| !proof.verdict.is_proved())
        .map(|(proof, sample)| format!("{sample}: {}", proof.reason))
        .collect();
    assert!(
        wrong.is_empty(),
        "{} samples disagree:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(20)].join("\n")
    );
    eprintln!("{} samples agree", samples.len() - 1);
}
