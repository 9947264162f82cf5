//! Saying a program in another way changes nothing that it does.

use std::collections::BTreeSet;

use isle_sema::interpret::Interpreter;
use isle_syntax::Code;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::compare::sorted;
use crate::generate::text::Spelling;
use crate::oracle::{Case, Outcome};
use crate::subject::{EXPECTED_FAULTS, Subject};
use crate::world::Dice;

/// Checks that two programs agree on all of the first one's cases. `same` compares the outcomes of
/// `multi` terms.
fn check_alike(
    original: &Subject,
    other: &Subject,
    same: impl Fn(&Outcome, &Outcome) -> bool,
) -> Result<(), TestCaseError> {
    let interpreter = Interpreter::new(&other.checked);
    for (case, expected) in original.cases() {
        let definition = &original.program().terms[case.term];
        let term = other.program().term_names[&definition.name];
        let Some(actual) = (Case { term, ..case }).interpret(other.program(), &interpreter) else {
            continue;
        };
        let agrees = match definition.flags.multi {
            true => expected.panicked() && actual.panicked() || same(&expected, &actual),
            false => (&expected.results, &expected.effects) == (&actual.results, &actual.effects),
        };
        let call = || case.text(original.program());
        prop_assert!(
            agrees,
            "{}\n{expected:?}\n{actual:?}\n{}\n{}",
            call(),
            original.text(),
            other.text()
        );
    }
    Ok(())
}

fn seed() -> impl Strategy<Value = u64> {
    any::<u64>().no_shrink()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: crate::setting("ISLEC_PROGRAMS", 60) as u32,
        rng_seed: RngSeed::Fixed(crate::setting("ISLEC_SEED", 0)),
        failure_persistence: None,
        max_global_rejects: u32::MAX,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_of_definitions_and_files_does_not_matter(
        seed in seed(),
        order in seed(),
        files in 1..4usize,
    ) {
        let original = Subject::generated(seed);
        let (mut lines, mut dice) = (original.lines.clone(), Dice::new(order));
        lines.sort_by_cached_key(|_| dice.roll());
        let shuffled = original.reworded(lines, Spelling::Sugar, files);
        let errors = Vec::from_iter(shuffled.errors().map(|error| error.render(&shuffled.sources)));
        prop_assert!(errors.is_empty(), "{}\n{}", errors.concat(), shuffled.text());
        check_alike(&original, &shuffled, |a, b| {
            (sorted(&a.results), sorted(&a.effects)) == (sorted(&b.results), sorted(&b.effects))
        })?;
    }

    /// Macros, conversions, `comm`, `@`, `when` and `unless`, against what they stand for.
    #[test]
    fn conveniences_mean_what_they_expand_to(seed in seed()) {
        let original = Subject::generated(seed);
        let plain = original.reworded(original.lines.clone(), Spelling::Plain, 1);
        // With `comm` written out, the analysis sees more: it may find a rule hidden, or too large.
        // And a macro's own variables, written out in one alternative, are missing from the others.
        let mut errors = plain.errors().filter(|error| error.code != Code::OrBindings);
        let unexpected = errors.find(|error| !EXPECTED_FAULTS.contains(&error.code));
        prop_assert_eq!(unexpected.map(|error| error.render(&plain.sources)), None);
        prop_assume!(!plain.checked.has_errors());
        // A macro's own variables, once written out, tell apart matches that were one.
        check_alike(&original, &plain, |a, b| {
            BTreeSet::from_iter(&a.results) == BTreeSet::from_iter(&b.results)
        })?;
    }
}
