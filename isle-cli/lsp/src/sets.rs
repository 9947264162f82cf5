//! Finds the rule sets around a folder: those of `isle.toml`, and those that builds recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use isle_codegen::{BuildRecord, Manifest, ManifestError, RuleSet};

/// The canonical path of a file, even if it is not saved yet.
pub fn canonical(path: &Path) -> PathBuf {
    let in_real_folder = || {
        Some(
            dunce::canonicalize(path.parent()?)
                .ok()?
                .join(path.file_name()?),
        )
    };
    let real = dunce::canonicalize(path).ok().or_else(in_real_folder);
    real.unwrap_or_else(|| path.into())
}

fn with_canonical_paths(mut set: RuleSet) -> RuleSet {
    for path in set.files.iter_mut().chain(&mut set.generated) {
        *path = canonical(path);
    }
    set
}

/// The rule sets around some folders.
#[derive(Default)]
pub struct Found {
    /// Those that an `isle.toml` declares.
    pub declared: Vec<RuleSet>,
    /// Those that no manifest declares.
    pub recorded: Vec<RuleSet>,
    /// The faults of the manifests that could not be read.
    pub errors: Vec<ManifestError>,
}

/// Finds the rule sets in or above these folders, whose paths must be absolute.
pub fn discover<'a>(folders: impl Iterator<Item = &'a Path>) -> Found {
    let folders: BTreeSet<&Path> = folders.collect();
    let manifests: BTreeSet<PathBuf> = folders
        .iter()
        .filter_map(|from| Manifest::find(from))
        .collect();
    let mut found = Found::default();
    for path in manifests {
        match Manifest::load(&path) {
            Ok(manifest) => found
                .declared
                .extend(manifest.sets.into_iter().map(with_canonical_paths)),
            Err(error) => found.errors.push(error),
        }
    }
    for recorded in recorded_sets(&folders) {
        match found
            .declared
            .iter_mut()
            .find(|set| is_build_of(&recorded, set))
        {
            // The manifest may be newer than the record, so only generated files are taken from the record.
            Some(set) => {
                let mut generated = recorded.generated;
                generated.retain(|file| !set.files.contains(file));
                set.files.extend(generated.iter().cloned());
                set.generated.extend(generated);
                // If this build generated nothing, there is nothing to wait for.
                set.generated_by.take_if(|_| set.generated.is_empty());
            }
            None => found.recorded.push(recorded),
        }
    }
    found
}

fn is_build_of(recorded: &RuleSet, declared: &RuleSet) -> bool {
    let written = |set: &RuleSet| -> BTreeSet<PathBuf> {
        let files = set
            .files
            .iter()
            .filter(|file| !set.generated.contains(file));
        files.cloned().collect()
    };
    let (built, listed) = (written(recorded), written(declared));
    declared.generated.is_empty()
        && (built == listed || (is_called(recorded, &declared.name) && !built.is_disjoint(&listed)))
}

/// A recorded set is named `package/name`, and answers to `name` too.
pub fn is_called(set: &RuleSet, name: &str) -> bool {
    set.name == name || set.name.split_once('/').is_some_and(|(_, own)| own == name)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// The newest record of each set, from `target/[TRIPLE/]PROFILE/build/*/out`.
fn recorded_sets(folders: &BTreeSet<&Path>) -> Vec<RuleSet> {
    let above = folders.iter().flat_map(|folder| folder.ancestors());
    let mut targets: BTreeSet<PathBuf> = above.map(|folder| folder.join("target")).collect();
    targets.extend(std::env::var_os("CARGO_TARGET_DIR").map(PathBuf::from));

    let profiles = targets.iter().flat_map(|target| entries(target));
    let builds = profiles.flat_map(|profile| match profile.join("build") {
        build if build.is_dir() => vec![build],
        _ => entries(&profile).map(|inner| inner.join("build")).collect(),
    });
    let mut records: Vec<PathBuf> = builds
        .flat_map(|build| entries(&build))
        .flat_map(|package| entries(&package.join("out")))
        .filter(|path| {
            path.extension()
                .is_some_and(|found| found == BuildRecord::EXTENSION)
        })
        .collect();
    records.sort_by_cached_key(|path| path.metadata().and_then(|found| found.modified()).ok());

    let mut newest = BTreeMap::new();
    for BuildRecord { package, mut set } in
        records.iter().filter_map(|path| BuildRecord::load(path))
    {
        // A rule file that is gone was deleted, but a generated one will come back.
        set.files
            .retain(|file| file.is_file() || set.generated.contains(file));
        newest.insert((package, set.name.clone()), set);
    }
    newest.into_values().map(with_canonical_paths).collect()
}
