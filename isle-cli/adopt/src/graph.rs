//! Asks cargo which packages of a project use cranelift-isle, and how they reach it.

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::semver::Version;
use cargo_metadata::{DependencyKind, Metadata, MetadataCommand, Package};

use crate::files::{parse, read_text};
use crate::{CRATES_IO, FOLDER, PATH_STAND_IN, PEER, REPLACES, Result};

pub struct Graph {
    pub uses: Vec<Use>,
    /// The folder of cranelift-codegen, if its source is part of the project.
    pub cranelift: Option<PathBuf>,
}

/// One package's dependency on cranelift-isle, or on a stand-in for it.
pub struct Use {
    pub user: String,
    /// The user's `Cargo.toml`.
    pub manifest: PathBuf,
    pub version: Version,
    pub route: Route,
    pub on_islec: bool,
    pub is_for_a_build_script: bool,
}

/// How a user can be given a stand-in.
#[derive(PartialEq)]
pub enum Route {
    /// By an entry in the table `[patch.SOURCE]`, for a registry or a git repository.
    Patch { source: String },
    /// Cargo does not patch a path, so the user's own entry, named `key`, must be edited.
    Path { key: String, peer: PathBuf },
    /// The user keeps what it has. Either it is a tool built on cranelift-isle's parser, of which
    /// Wasmtime has several, or it has a stand-in from another project.
    None,
}

impl Use {
    pub fn is_ours_to_serve(&self) -> bool {
        self.route != Route::None
    }
}

pub fn workspace_root(folder: &Path) -> Result<PathBuf> {
    if !folder.is_dir() {
        return Err(format!("{} is not a folder", folder.display()));
    }
    let mut path = PathBuf::from(
        cargo(
            folder,
            &["locate-project", "--workspace", "--message-format=plain"],
        )?
        .trim_end(),
    );
    path.pop();
    Ok(path)
}

fn cargo(folder: &Path, args: &[&str]) -> Result<String> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(args)
        .current_dir(folder)
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(cargo_said(&String::from_utf8_lossy(&output.stderr))),
    }
}

fn cargo_said(complaint: &str) -> String {
    let from_error = complaint
        .find("error: ")
        .map_or(complaint, |start| &complaint[start..]);
    format!("cargo cannot read the project:\n{from_error}")
}

fn metadata(root: &Path) -> Result<Metadata> {
    let ask = || cargo(root, &["metadata", "--format-version=1", "--all-features"]);
    let (mut outcome, mut too_old) = (ask(), Vec::new());
    // The lock file may hold libraries that are too old for islec. Cargo names one at a time.
    while let Some(package) = outcome
        .as_ref()
        .err()
        .and_then(|said| conflicting_package(said))
        && !too_old.contains(&package)
    {
        too_old.push(package);
        let update = Vec::from_iter(
            ["update"]
                .into_iter()
                .chain(too_old.iter().map(String::as_str)),
        );
        outcome = cargo(root, &update).and_then(|_| ask());
    }
    MetadataCommand::parse(outcome?).map_err(|error| error.to_string())
}

/// The `name@version` of the locked package that stands in the way, in cargo's complaint.
fn conflicting_package(complaint: &str) -> Option<String> {
    let (_, rest) = complaint.split_once("previously selected package `")?;
    let (name, version) = rest.split_once('`')?.0.split_once(" v")?;
    Some(format!("{name}@{version}"))
}

fn folder_of(package: &Package) -> PathBuf {
    let mut path = PathBuf::from(&package.manifest_path);
    path.pop();
    path
}

/// Brings the lock file up to date, as every cargo command does.
pub fn read(root: &Path) -> Result<Graph> {
    let all = metadata(root)?;
    let mut uses = Vec::new();
    for used in all
        .packages
        .iter()
        .filter(|package| [PEER, PATH_STAND_IN].contains(&package.name.as_str()))
    {
        uses.extend(uses_of(used, &all, root)?);
    }
    uses.sort_by(|a, b| (!a.on_islec, &a.user).cmp(&(!b.on_islec, &b.user)));
    let local = all
        .packages
        .iter()
        .filter(|package| package.source.is_none());
    let mut cranelift = local
        .filter(|package| package.name == "cranelift-codegen")
        .map(folder_of);
    Ok(Graph {
        uses,
        cranelift: cranelift.find(|folder| folder.starts_with(root)),
    })
}

fn uses_of(used: &Package, all: &Metadata, root: &Path) -> Result<Vec<Use>> {
    let folder = folder_of(used);
    let replaced = used.metadata["islec"][REPLACES].as_str();
    let is_from_elsewhere = replaced.is_some() && !folder.starts_with(root.join(FOLDER));
    // The real package may have been upgraded since its stand-in was written.
    let (peer, version) = match replaced.filter(|_| !is_from_elsewhere) {
        Some(path) => (
            root.join(path),
            version_in(&root.join(path))?.unwrap_or_else(|| used.version.clone()),
        ),
        None => (folder, used.version.clone()),
    };
    let nodes = all.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let users = nodes.filter(|node| node.dependencies.contains(&used.id));
    let mut entries = Vec::new();
    for user in users.map(|node| &all[&node.id]) {
        let named = user
            .dependencies
            .iter()
            .filter(|entry| entry.name == used.name.as_str());
        let fitting = named
            .filter(|entry| entry.req.comparators.is_empty() || entry.req.matches(&used.version));
        entries.extend(fitting.map(|entry| (user, entry)));
    }
    let builds = |user: &Package| {
        entries
            .iter()
            .any(|(other, entry)| other.id == user.id && entry.kind == DependencyKind::Build)
    };
    let has_tools = entries.iter().any(|(user, _)| builds(user))
        || all
            .packages
            .iter()
            .any(|package| package.name == PATH_STAND_IN);
    let uses = entries.iter().map(|&(user, entry)| Use {
        user: user.name.to_string(),
        manifest: user.manifest_path.clone().into(),
        version: version.clone(),
        on_islec: !used.metadata["islec"].is_null(),
        is_for_a_build_script: builds(user),
        route: match &entry.source {
            Some(source) => Route::Patch {
                source: patch_table(source),
            },
            None if is_from_elsewhere || (replaced.is_none() && has_tools && !builds(user)) => {
                Route::None
            }
            None => Route::Path {
                key: entry.rename.clone().unwrap_or_else(|| entry.name.clone()),
                peer: peer.clone(),
            },
        },
    });
    Ok(uses.collect())
}

/// None if the package inherits its version.
fn version_in(folder: &Path) -> Result<Option<Version>> {
    let manifest = folder.join("Cargo.toml");
    let document = parse(&read_text(&manifest)?.unwrap_or_default(), &manifest)?;
    let version = document
        .get("package")
        .and_then(|package| package.get("version")?.as_str());
    Ok(version.and_then(|version| version.parse().ok()))
}

/// The key under `[patch]` for a source such as `git+URL?rev=REV`.
fn patch_table(source: &cargo_metadata::Source) -> String {
    if source.is_crates_io() {
        return CRATES_IO[0].to_owned();
    }
    let url = ["git+", "registry+"]
        .iter()
        .find_map(|kind| source.repr.strip_prefix(kind));
    let url = url.unwrap_or(&source.repr);
    url[..url.find(['?', '#']).unwrap_or(url.len())].to_owned()
}
