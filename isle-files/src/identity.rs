//! Tells whether two names are of one file.

use std::path::Path;

/// What all the names of a regular file have in common, its hard links included.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity(
    #[cfg(unix)] (u64, u64),
    #[cfg(not(unix))] std::path::PathBuf,
);

impl Identity {
    /// Of the file that a command's argument reads, where `-` is standard input.
    pub fn of_input(argument: &Path) -> Option<Identity> {
        match crate::is_standard_stream(argument) {
            true => Identity::of_standard_input(),
            false => Identity::of(argument),
        }
    }

    /// Whether writing a command's result to `output` would change this file.
    pub fn is_at_output(&self, output: &Path) -> bool {
        !crate::is_standard_stream(output) && Identity::of(output).as_ref() == Some(self)
    }
}

#[cfg(unix)]
impl Identity {
    /// None unless the path leads to a regular file.
    pub fn of(path: &Path) -> Option<Identity> {
        Identity::from_metadata(path.metadata().ok()?)
    }

    fn of_standard_input() -> Option<Identity> {
        use std::os::fd::AsFd;
        let input = std::io::stdin().as_fd().try_clone_to_owned().ok()?;
        Identity::from_metadata(std::fs::File::from(input).metadata().ok()?)
    }

    fn from_metadata(file: std::fs::Metadata) -> Option<Identity> {
        use std::os::unix::fs::MetadataExt;
        file.is_file().then(|| Identity((file.dev(), file.ino())))
    }
}

#[cfg(not(unix))]
impl Identity {
    /// None unless the path leads to a regular file.
    pub fn of(path: &Path) -> Option<Identity> {
        let real = path.canonicalize().ok()?;
        real.is_file().then_some(Identity(real))
    }

    fn of_standard_input() -> Option<Identity> {
        None
    }
}
