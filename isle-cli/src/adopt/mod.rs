//! `islec adopt`: makes a cargo project build its rules with islec in place of cranelift-isle.
//!
//! Cargo uses a replacement only if its version fits, so each release of cranelift-isle in the
//! project gets a stand-in package of that version, in the folder `.islec`. The command works out
//! the whole set-up from the project as it is now. So a second run changes nothing, and a run
//! after an upgrade repairs it. If anything fails, every file is put back.

mod cargo_toml;
mod changes;
mod cranelift;
mod generator;
mod graph;
mod stand_ins;

use std::path::{Path, PathBuf};

use isle_syntax::{Code, Diagnostic, Sources};

use crate::Failed;
use crate::report::{self, MessageFormat};
use changes::Changes;
use graph::{Route, Use};

/// The folder that holds all that the command adds, beside the workspace's `Cargo.toml`.
const FOLDER: &str = ".islec";
const PEER: &str = "cranelift-isle";
/// The releases of cranelift-isle whose build API the stand-in is known to have.
const KNOWN_RELEASES: std::ops::RangeInclusive<(u64, u64)> = (0, 95)..=(0, 139);

/// An error is a message for the user.
type Result<T> = std::result::Result<T, String>;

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

pub fn run(args: &Args) -> std::result::Result<(), Failed> {
    let mut changes = Changes::default();
    match adopt(args, &mut changes) {
        Ok(summary) => report::print(&summary),
        Err(message) => {
            let ending = match changes.undo() {
                Ok(()) => "nothing was changed".to_owned(),
                Err(fault) => format!("the project could not be put back as it was: {fault}"),
            };
            let error = Diagnostic::error(Code::Adopt, message.trim_end()).note(ending);
            report::report(&Sources::default(), &[error], MessageFormat::Human);
            Err(Failed)
        }
    }
}

fn adopt(args: &Args, changes: &mut Changes) -> Result<String> {
    let root = graph::workspace_root(&args.dir)?;
    changes.remember(&root.join("Cargo.lock"))?;
    // These come first, since cargo cannot read a project whose earlier set-up is broken.
    generator::provide(&root, args.from.as_deref(), changes)?;
    let patched = cargo_toml::prepare(&root, changes)?;
    stand_ins::restore(&root, &patched, changes)?;

    let before = survey(&root)?;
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
/// stand-in would still fit it: our patches of those are lifted meanwhile.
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
