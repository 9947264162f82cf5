//! Changes a regular file without a moment at which its content could be lost.
//!
//! The content goes to a draft beside the file, which is then renamed over it. Where a new file
//! could not take the old one's place (it has other hard links, an owner that we cannot give, or a
//! folder that we cannot write), the old one is overwritten instead. The draft, if one could be
//! made, is kept until that has ended.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = Draft::beside(path, Readers::Usual, content)?;
    fs::rename(&draft.path, path)
}

pub(crate) fn replace(path: &Path, old: &Metadata, content: &[u8]) -> io::Result<()> {
    // A rename needs no right to the file, and root has every right, so both are asked.
    if old.permissions().readonly() {
        return Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "it is read-only",
        ));
    }
    let mut file = File::options().write(true).open(path)?;
    let draft = match Draft::beside(path, Readers::OwnerOnly, content) {
        Ok(draft) => Some(draft),
        Err(error) => match error.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => None,
            _ => return Err(error),
        },
    };
    if let Some(draft) = &draft
        && draft.pass_for(old).is_ok()
        && fs::rename(&draft.path, path).is_ok()
    {
        return Ok(());
    }
    overwrite(&mut file, old.len(), content)
}

/// Writes the part past the old end first, so that a full disk is met before anything is lost.
fn overwrite(file: &mut File, old_length: u64, content: &[u8]) -> io::Result<()> {
    let (head, tail) = content.split_at(old_length.min(content.len() as u64) as usize);
    file.seek(SeekFrom::Start(old_length))?;
    file.write_all(tail)
        .or_else(|error| file.set_len(old_length).and(Err(error)))?;
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(content.len() as u64)
}

#[derive(PartialEq)]
enum Readers {
    /// Those that the umask allows.
    Usual,
    OwnerOnly,
}

/// A hidden file, which is removed when this is dropped unless it has been renamed.
struct Draft {
    path: PathBuf,
    file: File,
}

impl Draft {
    fn beside(path: &Path, readers: Readers, content: &[u8]) -> io::Result<Draft> {
        // A name is never used twice, or a draft that is dropped could remove another thread's.
        static DRAFTS_MADE: AtomicU32 = AtomicU32::new(0);
        let mut options = File::options();
        options.write(true).create_new(true);
        if readers == Readers::OwnerOnly {
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let mut draft = loop {
            let number = DRAFTS_MADE.fetch_add(1, Ordering::Relaxed);
            let path = path.with_file_name(format!(".isle-{}-{number}.tmp", std::process::id()));
            match options.open(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                opened => {
                    break Draft {
                        file: opened?,
                        path,
                    };
                }
            }
        };
        draft.file.write_all(content)?;
        Ok(draft)
    }

    /// Takes the owner, group and mode of a file, or fails if it cannot stand in for that file.
    fn pass_for(&self, old: &Metadata) -> io::Result<()> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            if old.nlink() > 1 {
                return Err(ErrorKind::TooManyLinks.into());
            }
            let own = self.file.metadata()?;
            if (own.uid(), own.gid()) != (old.uid(), old.gid()) {
                fchown(&self.file, Some(old.uid()), Some(old.gid()))?;
            }
        }
        // After the owner, since a change of owner clears the set-id bits.
        self.file.set_permissions(old.permissions())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
