//! Tells the stand-ins where islec's generator, the crate `isle-codegen`, comes from.
//!
//! By default it is a copy in the project, made from sources that are embedded in this program. That
//! needs no checkout of islec, and works for everyone who clones the project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, InlineTable, Item, Table, value};

use crate::changes::Changes;
use crate::files::{parse, read_text, relative};
use crate::{FOLDER, Result};

const GENERATOR: &str = "isle-codegen";
const COPY: &str = "generator";

struct Crate {
    name: &'static str,
    manifest: &'static str,
    /// Each path inside the crate, with its text.
    files: &'static [(&'static str, &'static str)],
}

const CRATES: &[Crate] = include!(concat!(env!("OUT_DIR"), "/generator.rs"));

/// Writes `.islec/Cargo.toml`, whose dependency the stand-ins inherit, and the copy if it is used.
pub fn provide(root: &Path, from: Option<&str>, changes: &mut Changes) -> Result<()> {
    let folder = root.join(FOLDER);
    let manifest = folder.join("Cargo.toml");
    let copy = format!("{COPY}/{GENERATOR}");
    let dependency = match from {
        Some(url) if url.contains("://") => Some(InlineTable::from_iter([("git", url)])),
        Some(path) => Some(InlineTable::from_iter([(
            "path",
            checkout(Path::new(path), root)?,
        )])),
        None => last_dependency(&manifest)?,
    };
    let mut dependency = dependency.unwrap_or_else(|| InlineTable::from_iter([("path", &copy)]));
    dependency.insert("default-features", false.into());
    dependency.fmt();
    let is_copy = dependency.get("path").and_then(|path| path.as_str()) == Some(&copy);
    let files = CRATES
        .iter()
        .filter(|_| is_copy)
        .flat_map(Crate::standalone);
    changes.fill(&folder.join(COPY), &BTreeMap::from_iter(files))?;
    let text = format!(
        "# Written by `islec adopt`, like all in this folder.\n\
         [workspace]\nmembers = [\"stand-ins/*\"]\nresolver = \"2\"\n\n\
         [workspace.dependencies]\n{GENERATOR} = {}\n",
        dependency.to_string().trim()
    );
    changes.write(&manifest, &text)
}

fn last_dependency(manifest: &Path) -> Result<Option<InlineTable>> {
    let document = parse(&read_text(manifest)?.unwrap_or_default(), manifest)?;
    let keys = ["workspace", "dependencies", GENERATOR];
    let entry = keys
        .iter()
        .try_fold(document.as_item(), |item, key| item.get(key));
    Ok(entry.and_then(Item::as_inline_table).cloned())
}

/// The generator's folder in a checkout of islec. It is relative if the user's path was, or if it is
/// inside the project.
fn checkout(given: &Path, root: &Path) -> Result<String> {
    let candidates = [given.join(GENERATOR), given.to_owned()];
    let mut real = candidates
        .iter()
        .filter_map(|path| dunce::canonicalize(path).ok());
    let found = real
        .find(|path| path.join("src/stand_in.rs").is_file())
        .ok_or_else(|| {
            format!(
                "{} is neither a checkout of islec, nor a URL such as `https://...`",
                given.display()
            )
        })?;
    Ok(match given.is_relative() || found.starts_with(root) {
        true => relative(&found, &root.join(FOLDER)),
        false => found.display().to_string(),
    })
}

impl Crate {
    /// The crate's files, with a manifest that needs neither islec's workspace nor its tests.
    fn standalone(&self) -> impl Iterator<Item = (PathBuf, String)> {
        let original: DocumentMut = self.manifest.parse().expect("cargo has read it");
        let mut manifest = DocumentMut::new();
        manifest["package"] = Item::Table(Table::from_iter([
            ("name", self.name),
            // A lock file cannot hold two folders with one name and version, and the project may use a checkout too.
            ("version", concat!(env!("CARGO_PKG_VERSION"), "+copy")),
            ("edition", "2024"),
            ("license", env!("CARGO_PKG_LICENSE")),
        ]));
        manifest["package"]["rust-version"] = value(env!("CARGO_PKG_RUST_VERSION"));
        for section in ["dependencies", "features"] {
            if let Some(table) = original.get(section) {
                manifest[section] = table.clone();
            }
        }
        for sibling in CRATES {
            let entry = manifest
                .get_mut("dependencies")
                .and_then(|all| all.as_table_mut()?.get_mut(sibling.name));
            if let Some(entry) = entry.and_then(Item::as_table_like_mut) {
                entry.remove("workspace");
                entry.insert("path", value(format!("../{}", sibling.name)));
            }
        }
        let files = self
            .files
            .iter()
            .map(|&(path, text)| (path, text.to_owned()));
        let files = files.chain([("Cargo.toml", manifest.to_string())]);
        files.map(|(path, text)| (Path::new(self.name).join(path), text))
    }
}
