//! `islec check`.

use isle_syntax::{Severity, Sources};

use crate::input::Input;
use crate::report::report;
use crate::{Failed, incomplete};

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
        let checked = input
            .load(set)
            .and_then(|sources| input.check(&sources, input.options()));
        // Freeing a large program piece by piece would only delay the exit.
        outcome = outcome.and(checked.map(std::mem::forget));
    }
    outcome
}
