//! The one way in which `islec`, `isle-llc` and build scripts write a file.
//!
//! | The path names | What happens |
//! |---|---|
//! | Nothing, or a link to nothing | The file is created, whole or not at all |
//! | A file with that content already | Nothing, so its time stamp stays |
//! | A read-only file | An error |
//! | Any other file | It gets the content, and keeps its mode, owner, group and links |
//! | An open descriptor, such as `/dev/stdout` | The content follows what was written there before |
//! | A device or a pipe | It is written to |

mod identity;
mod replace;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use identity::Identity;

/// Linux follows no more links than this either.
const MAX_LINKS: usize = 40;

/// Whether a command's argument stands for standard input or output.
pub fn is_standard_stream(argument: &Path) -> bool {
    argument.as_os_str() == "-"
}

/// Writes the result of a command where its `-o` says: to standard output, if that is `-`.
pub fn write_output(argument: &Path, content: &[u8]) -> io::Result<()> {
    match is_standard_stream(argument) {
        true => print(content),
        false => write_if_changed(argument, content),
    }
}

/// Writes to standard output. A reader that has gone away, as `head` does, is no fault.
pub fn print(content: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(content).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Gives a file this content. After an error the file is as it was.
pub fn write_if_changed(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = follow_links(path);
    if let Some(descriptor) = descriptor(&path) {
        return match descriptor {
            Descriptor::Output => print(content),
            Descriptor::Error => io::stderr().write_all(content),
            Descriptor::Other => File::options().append(true).open(path)?.write_all(content),
        };
    }
    match fs::metadata(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => replace::create(&path, content),
        Err(error) => Err(error),
        Ok(old) if !old.is_file() => File::options().write(true).open(path)?.write_all(content),
        Ok(old) if old.len() == content.len() as u64 && holds(&path, content) => Ok(()),
        Ok(old) => replace::replace(&path, &old, content),
    }
}

fn holds(path: &Path, content: &[u8]) -> bool {
    fs::read(path).is_ok_and(|old| old == content)
}

/// The path that a write would reach, which need not exist yet. A descriptor is not followed to
/// the file behind it.
pub fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) if descriptor(&path).is_none() => path.set_file_name(target),
            _ => break,
        }
    }
    path
}

enum Descriptor {
    Output,
    Error,
    Other,
}

/// Tells whether a path is an entry of `/dev/fd` or `/proc/PID/fd`.
fn descriptor(path: &Path) -> Option<Descriptor> {
    let number: u32 = path.file_name()?.to_str()?.parse().ok()?;
    let folder = std::path::absolute(path)
        .ok()?
        .parent()?
        .canonicalize()
        .ok()?;
    let is_ours = Path::new("/dev/fd")
        .canonicalize()
        .is_ok_and(|ours| ours == folder);
    match number {
        1 if is_ours => Some(Descriptor::Output),
        2 if is_ours => Some(Descriptor::Error),
        _ if is_ours || (folder.starts_with("/proc") && folder.ends_with("fd")) => {
            Some(Descriptor::Other)
        }
        _ => None,
    }
}

#[doc(hidden)]
pub const PACKAGE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
