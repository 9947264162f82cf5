//! Generated programs, run both by the reference interpreter and as compiled Rust.
//!
//! `ISLEC_PROGRAMS` sets how many programs there are, and `ISLEC_SEED` the first one's seed. A
//! failure is shrunk and printed; add it to `regressions/` when it is fixed.

mod cheapest;
mod clashes;
mod compare;
mod generate;
mod host;
mod library;
mod oracle;
mod rewording;
mod rustc;
mod shrink;
mod subject;
mod world;

use std::path::Path;

use compare::{Disagreement, compare};
use generate::text::Spelling;
use subject::Subject;

/// How many programs share one run of rustc.
const BATCH: usize = 50;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// Compares a batch, and prints a small program for each kind of disagreement.
fn check_batch(subjects: &[Subject], edition: &str) -> compare::Report {
    let report = compare(subjects, edition);
    let mut shown = Vec::new();
    for Disagreement {
        subject,
        kind,
        details,
    } in &report.disagreements
    {
        println!("{}: {kind:?}\n{details}", subjects[*subject].label);
        if shown.contains(&kind) || shown.len() as u64 == setting("ISLEC_SHRINKS", 1) {
            continue;
        }
        shown.push(kind);
        let again = |subject: &Subject| {
            compare(std::slice::from_ref(subject), edition)
                .disagreements
                .pop()
        };
        let small = shrink::shrink(&subjects[*subject], |smaller| {
            again(smaller).is_some_and(|found| found.kind == *kind)
        });
        let details = again(&small).map(|found| found.details).unwrap_or_default();
        println!(
            "With {:?}, it shrinks to:\n{}{details}\n",
            small.options,
            small.text()
        );
    }
    report
}

#[test]
fn compiled_rust_agrees_with_the_interpreter() {
    let (first, count) = (setting("ISLEC_SEED", 0), setting("ISLEC_PROGRAMS", 200));
    let mut fired = 0;
    let (mut batches, mut programs, mut rules, mut calls, mut split, mut failed) =
        (0, 0, 0, 0, 0, 0);
    // Those whose constants may fail the build go together, as each failure means another run.
    let mut waiting = [Vec::new(), Vec::new()];
    for seed in first..first + count {
        let subject = Subject::generated(seed);
        waiting[usize::from(subject.has_aliased_constants())].push(subject);
        let is_last = seed + 1 == first + count;
        for batch in waiting
            .iter_mut()
            .filter(|batch| batch.len() == BATCH || is_last)
        {
            let report = check_batch(batch, ["2024", "2021"][batches % 2]);
            batches += 1;
            programs += batch.len();
            split += batch.iter().filter(|subject| subject.is_split()).count();
            rules += batch
                .drain(..)
                .map(|subject| subject.program().rules.len())
                .sum::<usize>();
            calls += report.calls;
            fired += report.fired;
            failed += report.disagreements.len();
            println!(
                "{programs} programs ({split} split), {rules} rules ({fired} fired), {calls} calls, {failed} failed"
            );
        }
    }
    assert_eq!(failed, 0);
    assert!(
        count < 200 || split > 0 && fired > 5 * programs,
        "the programs have become too simple"
    );
}

#[test]
fn programs_that_once_disagreed_agree() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/generated/regressions");
    let mut subjects = Vec::new();
    for entry in std::fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let label = path.display().to_string();
        for (split_size, unroll_limit) in [(4, None), (8, Some(0)), (128, None)] {
            let lines = text.lines().map(String::from).collect();
            let mut subject = Subject::in_files(&label, lines, Spelling::Sugar, 1, unroll_limit);
            assert_eq!(
                subject
                    .errors()
                    .next()
                    .map(|error| error.render(&subject.sources)),
                None
            );
            subject.options.split_size = split_size;
            subjects.push(subject);
        }
    }
    assert_eq!(check_batch(&subjects, "2024").disagreements.len(), 0);
}
