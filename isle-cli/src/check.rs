//! `islec check`.

use isle_lsp::incomplete;
use isle_sema::Checked;
use isle_syntax::{Diagnostic, Severity, Sources};
use isle_verify::Specs;

use crate::Failed;
use crate::input::Input;
use crate::report::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

pub fn run(Args { input }: &Args) -> Result<(), Failed> {
    let sets = input.sets()?;
    let (left_out, wanted): (Vec<_>, Vec<_>) = sets
        .iter()
        .partition(|set| incomplete::is_left_out(set, &sets));
    if let Some(mut skipped) = incomplete::unbuilt(&left_out, &sets) {
        skipped.severity = Severity::Warning;
        skipped
            .message
            .insert_str(0, "not every set is checked, since ");
        report(&Sources::default(), &[skipped], input.message_format);
    }
    let mut outcome = input.require_built(&wanted);
    for set in sets.iter().filter(|set| incomplete::is_built(set)) {
        let checked = input.load(set).and_then(|sources| check(input, &sources));
        // Freeing a large program piece by piece would only delay the exit.
        outcome = outcome.and(checked.map(std::mem::forget));
    }
    outcome
}

/// Checks the rules, and then their specs, which no build reads.
fn check(input: &Input, sources: &Sources) -> Result<Checked, Failed> {
    let checked = input.check(sources, input.options())?;
    let faults = Specs::read(sources, &checked.program, &input.options()).diagnostics;
    report(sources, &faults, input.message_format);
    if faults.iter().any(Diagnostic::is_error) {
        Err(Failed)
    } else {
        Ok(checked)
    }
}
