//! `islec adopt`.

use std::path::PathBuf;

use isle_syntax::{Code, Diagnostic, Sources};

use crate::Failed;
use crate::report::{MessageFormat, print, report};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of the cargo project
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A checkout or git repository of islec for the project to depend on [default: the last one
    /// given, or else a copy of this islec's generator, in the project]
    #[arg(long, value_name = "PATH|GIT-URL")]
    from: Option<String>,
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let summary = isle_adopt::adopt(&args.dir, args.from.as_deref()).map_err(|failure| {
        let ending = match failure.not_undone {
            None => "nothing was changed".to_owned(),
            Some(fault) => format!("the project could not be put back as it was: {fault}"),
        };
        let error = Diagnostic::error(Code::Adopt, failure.message.trim_end()).note(ending);
        report(&Sources::default(), &[error], MessageFormat::Human);
        Failed
    })?;
    print(&summary)
}
