//! Writes the stand-in packages. Their logic is `isle_codegen::stand_in`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml_edit::Value;

use crate::changes::Changes;
use crate::files::relative;
use crate::graph::{Route, Use};
use crate::{FOLDER, PATH_STAND_IN, PEER, REPLACES, Result};

const SOURCE: &str =
    "//! islec behind the build API of `cranelift-isle`.\n\nisle_codegen::stand_in!();\n";

pub fn all_in(root: &Path) -> PathBuf {
    root.join(FOLDER).join("stand-ins")
}

fn package_name(found: &Use) -> &'static str {
    match found.route {
        Route::Path { .. } => PATH_STAND_IN,
        _ => PEER,
    }
}

pub fn folder_name(found: &Use) -> String {
    format!("{}-{}", package_name(found), found.version)
}

/// Writes the stand-in of each use, and removes any others.
pub fn write(root: &Path, uses: &[&Use], changes: &mut Changes) -> Result<()> {
    let mut files = BTreeMap::new();
    // Cranelift gets compact code and imports no Rust types. If it is the only user, and comes from
    // outside the project, the generator's optional features need not be compiled.
    let is_edited =
        |found: &&Use| found.user != "cranelift-codegen" || found.manifest.starts_with(root);
    let features = if uses.iter().any(is_edited) {
        r#""imports", "readable""#
    } else {
        ""
    };
    for found in uses {
        let folder = PathBuf::from(folder_name(found));
        let replaces = match &found.route {
            Route::Path { peer, .. } => {
                format!("{REPLACES} = {}\n", Value::from(relative(peer, root)))
            }
            _ => String::new(),
        };
        files.insert(
            folder.join("Cargo.toml"),
            manifest(
                package_name(found),
                &found.version.to_string(),
                &replaces,
                features,
            ),
        );
        files.insert(folder.join("src/lib.rs"), SOURCE.to_owned());
    }
    changes.fill(&all_in(root), &files)
}

/// Writes again any stand-in that is gone from one of these paths, so that cargo can read the project.
pub fn restore(root: &Path, patched: &[String], changes: &mut Changes) -> Result<()> {
    for path in patched {
        let folder = root.join(path);
        if let Some((_, version)) = path.rsplit_once(&format!("/{PEER}-"))
            && !folder.exists()
        {
            changes.write(&folder.join("Cargo.toml"), &manifest(PEER, version, "", ""))?;
            changes.write(&folder.join("src/lib.rs"), SOURCE)?;
        }
    }
    Ok(())
}

fn manifest(name: &str, version: &str, replaces: &str, features: &str) -> String {
    format!(
        r#"# Written by `islec adopt`: islec with the version and build API of {PEER}.
[package]
name = "{name}"
version = "{version}"
edition = "2021"
license = "MIT OR Apache-2.0"
publish = false

[package.metadata.islec]
{replaces}
[lib]
name = "cranelift_isle"

[dependencies]
isle-codegen = {{ workspace = true, features = [{features}] }}

# These change nothing: errors always show their source, and the compiler logs nothing.
[features]
default = []
codespan-reporting = []
fancy-errors = []
log = []
logging = []
"#
    )
}
