//! Makes a cargo project build its rules with islec in place of cranelift-isle.
//!
//! Cargo uses a replacement only if its version fits, so each release of cranelift-isle in the
//! project gets a stand-in package of that version, in the folder `.islec`. [`adopt`] works out
//! the whole set-up from the project as it is now. So a second run changes nothing, and a run
//! after an upgrade repairs it. If anything fails, every file is put back.

mod cargo_toml;
mod changes;
mod cranelift;
mod files;
mod generator;
mod graph;
mod stand_ins;

use std::path::Path;

use changes::Changes;
use graph::{Route, Use};

/// The folder that holds all that the command adds, beside the workspace's `Cargo.toml`.
const FOLDER: &str = ".islec";
const PEER: &str = "cranelift-isle";
/// The releases of cranelift-isle whose build API the stand-in is known to have.
const KNOWN_RELEASES: std::ops::RangeInclusive<(u64, u64)> = (0, 95)..=(0, 139);

/// A lock file cannot hold two path packages with one name and version, and the real one may stay
/// in the workspace. So the stand-in for a path dependency has a name of its own.
const PATH_STAND_IN: &str = "islec-stand-in";
/// The key in such a stand-in's metadata that gives the real package's folder.
const REPLACES: &str = "replaces";

/// The two keys under `[patch]` that cargo takes for crates.io. It heeds only one of them.
const CRATES_IO: [&str; 2] = ["crates-io", "https://github.com/rust-lang/crates.io-index"];

/// An error is a message for the user.
type Result<T> = std::result::Result<T, String>;

/// Why a project was not set up.
#[derive(Debug)]
pub struct Failure {
    /// What went wrong, for the user.
    pub message: String,
    /// Why the project could not be put back as it was. None if it was put back.
    pub not_undone: Option<String>,
}

/// Sets up the cargo project that holds `folder`, and gives a summary for the user.
///
/// `from` is a checkout or a git URL of islec for the project to depend on. Without it the project
/// keeps the last one given, or else gets a copy of the generator.
pub fn adopt(folder: &Path, from: Option<&str>) -> std::result::Result<String, Failure> {
    let mut changes = Changes::default();
    set_up(folder, from, &mut changes).map_err(|message| Failure {
        message,
        not_undone: changes.undo().err(),
    })
}

fn set_up(folder: &Path, from: Option<&str>, changes: &mut Changes) -> Result<String> {
    let root = graph::workspace_root(folder)?;
    changes.remember(&root.join("Cargo.lock"))?;
    // These come first, since cargo cannot read a project whose earlier set-up is broken.
    generator::provide(&root, from, changes)?;
    let patched = cargo_toml::prepare(&root, changes)?;
    stand_ins::restore(&root, &patched, changes)?;

    // Searching every manifest takes time, so it is done only when cargo has failed.
    let before = match survey(&root) {
        Err(_) if cargo_toml::undo_lost_redirections(&root, changes)? => survey(&root)?,
        before => before?,
    };
    let wanted: Vec<&Use> = before
        .uses
        .iter()
        .filter(|found| found.is_ours_to_serve())
        .collect();
    refuse_what_cannot_work(&root, &before.uses)?;
    stand_ins::write(&root, &wanted, changes)?;
    cargo_toml::point_at_stand_ins(&root, &wanted, changes)?;
    let has_sets = match &before.cranelift {
        Some(package) => cranelift::write_isle_toml(&root, package, changes)?,
        None => false,
    };

    let after = graph::read(&root)?;
    let missed = after
        .uses
        .iter()
        .find(|found| found.is_ours_to_serve() && !found.on_islec);
    if let Some(Use { user, version, .. }) = missed {
        return Err(format!(
            "cargo still gives {user} the real {PEER} {version}; look for a `[patch]` or `[replace]` of it in cargo's configuration"
        ));
    }
    Ok(summary(&root, &after.uses, has_sets, changes))
}

/// The project's uses of cranelift-isle. A git dependency need not ask for any version, so a stale
/// stand-in would still satisfy it. Our patches of git sources are therefore removed while cargo is asked.
fn survey(root: &Path) -> Result<graph::Graph> {
    let mut lifted = Changes::default();
    lifted.remember(&root.join("Cargo.lock"))?;
    let graph = cargo_toml::lift_git_patches(root, &mut lifted).and_then(|()| graph::read(root));
    lifted.undo()?;
    graph
}

fn refuse_what_cannot_work(root: &Path, uses: &[Use]) -> Result<()> {
    if uses.is_empty() {
        return Err(format!(
            "no package in {} depends on {PEER}",
            root.display()
        ));
    }
    for found @ Use { user, version, .. } in uses.iter().filter(|found| found.is_ours_to_serve()) {
        if (version.major, version.minor) < *KNOWN_RELEASES.start() {
            let (major, minor) = KNOWN_RELEASES.start();
            return Err(format!(
                "{user} uses {PEER} {version}, and islec stands in for {major}.{minor} and later"
            ));
        }
        if matches!(found.route, Route::Path { .. }) && !found.manifest.starts_with(root) {
            let folder = found.manifest.with_file_name("");
            return Err(format!(
                "{user} is outside this project, and takes {PEER} by its path; run `islec adopt {}` first",
                folder.display()
            ));
        }
    }
    Ok(())
}

fn summary(root: &Path, uses: &[Use], has_sets: bool, changes: &Changes) -> String {
    let mut lines = Vec::new();
    for found @ Use { user, version, .. } in uses {
        lines.push(match found.on_islec {
            true => format!("{user}: cargo now uses islec in place of {PEER} {version}."),
            false => {
                format!("{user}: keeps {PEER} {version}, which it uses outside a build script.")
            }
        });
        if found.on_islec && !found.is_for_a_build_script {
            lines.push("  It uses the crate outside a build script. islec has `compile::from_files`, but not the parser.".to_owned());
        }
        if found.on_islec && (version.major, version.minor) > *KNOWN_RELEASES.end() {
            lines.push(
                "  That release is newer than this islec, and may have features that it lacks."
                    .to_owned(),
            );
        }
    }
    lines.dedup();
    let changed = changes.changed_below(root, FOLDER);
    lines.push(match changed.is_empty() {
        true => "\nThe project was set up already; nothing changed.".to_owned(),
        false => format!("\nChanged, and to be committed: {}", changed.join(", ")),
    });
    if has_sets {
        lines.push("`islec check`, `verify` and `lsp` need the rules that a build generates: `cargo check -p cranelift-codegen`.".to_owned());
    }
    let added = if has_sets {
        format!("{FOLDER} and isle.toml")
    } else {
        FOLDER.to_owned()
    };
    lines.push(format!(
        "Run `islec adopt` again after an upgrade of Cranelift or {PEER}."
    ));
    lines.push(format!(
        "To undo: follow the comments marked `{}` in Cargo.toml files, delete {added}, and restore Cargo.lock.\n",
        cargo_toml::MARK
    ));
    lines.join("\n")
}
