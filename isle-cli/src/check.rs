//! `islec check`.

use crate::Failed;
use crate::input::Input;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

pub fn run(Args { input }: &Args) -> Result<(), Failed> {
    let mut outcome = Ok(());
    for set in input.sets()? {
        let checked = input
            .load(&set)
            .and_then(|sources| input.check(&sources, input.options()));
        // Freeing a large program piece by piece would only delay the exit.
        outcome = outcome.and(checked.map(std::mem::forget));
    }
    outcome
}
