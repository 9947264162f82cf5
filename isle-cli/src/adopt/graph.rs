//! Asks cargo which packages of a project use cranelift-isle, and how they reach it.

use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::semver::Version;
use cargo_metadata::{CargoOpt, DependencyKind, Metadata, MetadataCommand, Package};

use super::stand_ins::{PATH_STAND_IN, REPLACES};
use super::{FOLDER, PEER, Result};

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
}

/// How a user can be given a stand-in.
#[derive(PartialEq)]
pub enum Route {
    /// By an entry in the table `[patch.SOURCE]`, for a registry or a git repository.
    Patch { source: String },
    /// Cargo does not patch a path, so the user's own entry, named `key`, must be edited.
    Path { key: String, peer: PathBuf },
    /// It is not to be: the user is a tool built on the peer's parser, as Wasmtime has several, or
    /// has a stand-in from another project.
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
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["locate-project", "--workspace", "--message-format=plain"])
        .current_dir(folder)
        .output()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    if !output.status.success() {
        return Err(cargo_said(&String::from_utf8_lossy(&output.stderr)));
    }
    let mut path = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end());
    path.pop();
    Ok(path)
}

fn cargo_said(complaint: &str) -> String {
    let from_error = complaint
        .find("error: ")
        .map_or(complaint, |start| &complaint[start..]);
    format!("cargo cannot read the project:\n{from_error}")
}

fn metadata(command: &mut MetadataCommand) -> Result<Metadata> {
    command.exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => cargo_said(&stderr),
        other => other.to_string(),
    })
}

fn folder_of(package: &Package) -> PathBuf {
    let mut path = PathBuf::from(&package.manifest_path);
    path.pop();
    path
}

/// Brings the lock file up to date, as every cargo command does.
pub fn read(root: &Path) -> Result<Graph> {
    let all = metadata(
        MetadataCommand::new()
            .current_dir(root)
            .features(CargoOpt::AllFeatures),
    )?;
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
        Some(path) => (root.join(path), version_in(&root.join(path))?),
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

fn version_in(folder: &Path) -> Result<Version> {
    let manifest = folder.join("Cargo.toml");
    let members = metadata(MetadataCommand::new().manifest_path(&manifest).no_deps())?.packages;
    let found = members.into_iter().find(|package| package.name == PEER);
    Ok(found
        .ok_or_else(|| format!("{} is no longer {PEER}", manifest.display()))?
        .version)
}

/// The key under `[patch]` for a source such as `git+URL?rev=REV`.
fn patch_table(source: &cargo_metadata::Source) -> String {
    if source.is_crates_io() {
        return "crates-io".to_owned();
    }
    let url = ["git+", "registry+"]
        .iter()
        .find_map(|kind| source.repr.strip_prefix(kind));
    let url = url.unwrap_or(&source.repr);
    url[..url.find(['?', '#']).unwrap_or(url.len())].to_owned()
}
