//! Writes generated files.

use std::path::Path;
use std::{fs, io};

/// Gives a file this content, all at once or not at all. A file that has it already keeps its
/// time stamp, so nothing is rebuilt.
pub fn write_if_changed(path: &Path, content: &[u8]) -> io::Result<()> {
    // A link keeps pointing at the file, and a device or pipe is not replaced.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let existing = fs::metadata(&path).ok();
    match &existing {
        Some(metadata) if !metadata.is_file() => return fs::write(path, content),
        Some(metadata)
            if metadata.len() == content.len() as u64
                && fs::read(&path).is_ok_and(|old| old == content) =>
        {
            return Ok(());
        }
        _ => {}
    }
    let mut draft = path.clone().into_os_string();
    draft.push(format!(".{}.tmp", std::process::id()));
    let written = fs::write(&draft, content)
        .and_then(|()| {
            existing.map_or(Ok(()), |metadata| {
                // Only root may give a file away; anyone else's draft stays their own.
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, chown};
                    chown(&draft, Some(metadata.uid()), Some(metadata.gid())).ok();
                }
                fs::set_permissions(&draft, metadata.permissions())
            })
        })
        .and_then(|()| fs::rename(&draft, &path));
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}
