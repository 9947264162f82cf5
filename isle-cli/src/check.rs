//! `islec check`.

use crate::Failed;
use crate::input::Input;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let checked = args
        .input
        .check(&args.input.sources()?, args.input.options())?;
    // Freeing a large program piece by piece would only delay the exit.
    std::mem::forget(checked);
    Ok(())
}
