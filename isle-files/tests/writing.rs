//! What a write keeps of the file that was there.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use isle_files::write_if_changed;
use tempfile::TempDir;

fn file_with_mode(mode: u32) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("file");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
    (folder, path)
}

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[test]
fn every_mode_is_kept_and_no_draft_is_left() {
    for mode in [0o600, 0o666, 0o777, 0o2750] {
        let (folder, path) = file_with_mode(mode);
        write_if_changed(&path, b"new").unwrap();
        assert_eq!(text(&path), "new");
        assert_eq!(path.metadata().unwrap().mode() & 0o7777, mode);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_read_only_file_is_not_changed() {
    let (_folder, path) = file_with_mode(0o444);
    let error = write_if_changed(&path, b"new").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::PermissionDenied);
    assert_eq!(text(&path), "old");
    write_if_changed(&path, b"old").unwrap();
}

#[test]
fn hard_links_stay_one_file() {
    let (folder, path) = file_with_mode(0o644);
    let twin = folder.path().join("twin");
    fs::hard_link(&path, &twin).unwrap();
    for content in ["longer than before", "short", ""] {
        write_if_changed(&path, content.as_bytes()).unwrap();
        assert_eq!(text(&twin), content);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn links_to_nothing_get_their_file_and_a_loop_is_an_error() {
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("below")).unwrap();
    symlink("below/second", path("first")).unwrap();
    symlink("../made", path("below/second")).unwrap();
    write_if_changed(&path("first"), b"new").unwrap();
    assert_eq!(text(&path("made")), "new");
    assert!(path("first").is_symlink() && path("below/second").is_symlink());

    symlink("loop", path("loop")).unwrap();
    write_if_changed(&path("loop"), b"new").unwrap_err();
    assert!(path("loop").is_symlink());
}

#[test]
fn the_longest_name_can_be_written() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("n".repeat(255));
    for content in ["first", "second"] {
        write_if_changed(&path, content.as_bytes()).unwrap();
        assert_eq!(text(&path), content);
    }
}

#[test]
fn an_open_descriptor_is_added_to() {
    let (folder, path) = file_with_mode(0o644);
    let mut log = File::options().append(true).open(&path).unwrap();
    let link = folder.path().join("link");
    symlink(format!("/dev/fd/{}", log.as_raw_fd()), &link).unwrap();
    write_if_changed(&link, b" new").unwrap();
    log.write_all(b" later").unwrap();
    assert_eq!(text(&path), "old new later");
}
