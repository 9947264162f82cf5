//! The open documents, the rule sets they belong to, and the last analysis of each set.
//!
//! Documents never change; an edit makes a new one. So an analysis is up to date exactly when it
//! holds the same documents as the workspace, and nothing needs to be marked dirty.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use isle_codegen::RuleSet;
use isle_syntax::{Diagnostic, File};
use lsp_types::Uri;

use crate::analysis::{Analysis, Extent};
use crate::capabilities::Client;
use crate::document::{Document, client_path, uri_of};
use crate::spelling::Spellings;
use crate::{incomplete, sets};

/// The documents of one set at one moment. Whichever thread first needs their analysis makes it.
pub struct Snapshot {
    pub documents: Vec<Arc<Document>>,
    /// The Rust files that those import from.
    imported: Vec<Arc<Document>>,
    extent: Extent,
    analysis: OnceLock<Analysis>,
}

impl Snapshot {
    pub fn analysis(&self) -> &Analysis {
        self.analysis
            .get_or_init(|| Analysis::new(&self.documents, &self.imported, self.extent))
    }

    fn holds(&self, documents: &[Arc<Document>], imported: &[Arc<Document>]) -> bool {
        let addresses = self.documents.iter().chain(&self.imported).map(Arc::as_ptr);
        addresses.eq(documents.iter().chain(imported).map(Arc::as_ptr))
    }
}

struct Set {
    rules: RuleSet,
    extent: Extent,
    newest: Option<Arc<Snapshot>>,
    /// The last one that the background thread finished.
    reported: Option<Arc<Snapshot>>,
}

/// Changes when a file does. None if there is no such file.
type Stamp = Option<(Option<SystemTime>, u64)>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.modified().ok(), file.len()))
}

/// Editors do not show a byte order mark, or count it as a column.
fn read(path: &Path) -> Result<String, Box<Diagnostic>> {
    Ok(File::read_text(path)?.trim_start_matches('\u{feff}').into())
}

#[derive(Default)]
pub struct Workspace {
    pub client: Client,
    /// As the client spells them.
    pub roots: Vec<PathBuf>,
    spellings: Spellings,
    /// Through links, a client can have several copies of a file open, each with a text of its
    /// own. The last one here, which it edited or asked about most recently, stands for the file.
    open: BTreeMap<PathBuf, Vec<Arc<Document>>>,
    on_disk: BTreeMap<PathBuf, (Stamp, Arc<Document>)>,
    imported: BTreeMap<PathBuf, (Stamp, Arc<Document>)>,
    last_edited: PathBuf,
    sets: Vec<Set>,
    /// Faults of the set-up, which have no place in an ISLE file.
    pub problems: BTreeSet<String>,
}

impl Workspace {
    pub fn put(&mut self, document: Arc<Document>) {
        self.last_edited.clone_from(&document.path);
        let copies = self.open.entry(document.path.clone()).or_default();
        copies.retain(|copy| copy.uri != document.uri);
        copies.push(document);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.open.retain(|_, copies| {
            copies.retain(|copy| copy.uri != *uri);
            !copies.is_empty()
        });
    }

    /// The open copy that the client knows by this URI, which from now on stands for its file.
    pub fn attend_to(&mut self, uri: &Uri) -> Option<Arc<Document>> {
        self.open.values_mut().find_map(|copies| {
            let index = copies.iter().position(|copy| copy.uri == *uri)?;
            copies[index..].rotate_left(1);
            copies.last().cloned()
        })
    }

    pub fn open_copies(&self, path: &Path) -> &[Arc<Document>] {
        self.open.get(path).map_or(&[], Vec::as_slice)
    }

    /// Finds the sets anew. An open file that is in none is a set by itself.
    pub fn discover(&mut self) {
        let copies = self.open.values().flatten();
        let opened: Vec<PathBuf> = copies.map(|copy| client_path(&copy.uri)).collect();
        self.spellings = Spellings::of(&self.roots, &opened);

        // The folder of a link to a file may have a manifest, and so may that of the file itself.
        let files = self.open.keys().chain(&opened);
        let folders = files.filter_map(|path| path.parent());
        let folders = folders.chain(self.roots.iter().map(PathBuf::as_path));
        let folders = folders.filter(|folder| folder.is_absolute());
        let folders: Vec<PathBuf> = folders.map(sets::canonical).collect();
        let found = sets::discover(folders.iter().map(PathBuf::as_path));
        let errors = found.errors.iter();
        self.problems
            .extend(errors.map(|error| error.diagnostic.short(&error.sources)));

        let known = [found.declared, found.recorded].concat();
        let (built, mut awaited): (Vec<_>, Vec<_>) =
            known.iter().partition(|set| incomplete::is_built(set));
        let is_served = |path| built.iter().any(|set| set.files.contains(path));
        let unserved: Vec<&PathBuf> = self.open.keys().filter(|path| !is_served(path)).collect();
        awaited.retain(|set| unserved.iter().any(|path| set.files.contains(path)));
        if let Some(error) = incomplete::unbuilt(&awaited, &known) {
            let message = error.message;
            self.problems
                .insert(format!("{message}. Until then, only syntax is checked."));
        }
        let with_extent = |set| match incomplete::is_built(&set) {
            true => (set, Extent::Whole),
            false => (set, Extent::Unbuilt),
        };
        let mut found: Vec<(RuleSet, Extent)> = known.into_iter().map(with_extent).collect();
        for path in self.open.keys() {
            if !found.iter().any(|(set, _)| set.files.contains(path)) {
                let files = vec![path.clone()];
                found.push((
                    RuleSet {
                        files,
                        ..RuleSet::default()
                    },
                    Extent::LoneFile,
                ));
            }
        }
        let mut old = std::mem::take(&mut self.sets);
        for (rules, extent) in found {
            let same = old
                .iter()
                .position(|set| set.rules == rules && set.extent == extent);
            self.sets.push(match same {
                Some(same) => old.swap_remove(same),
                None => Set {
                    rules,
                    extent,
                    newest: None,
                    reported: None,
                },
            });
        }
        self.imported
            .retain(|_, (_, document)| Arc::strong_count(document) > 1);
        self.on_disk.retain(|path, (_, document)| {
            self.sets.iter().any(|set| set.rules.files.contains(path))
                && document.uri == uri_of(&self.spellings.of_file(path))
        });
    }

    /// The editor's text if the file is open, and otherwise the disk's.
    pub fn document(&mut self, path: &Path) -> Option<Arc<Document>> {
        if let Some(open) = self.open_copies(path).last() {
            return Some(open.clone());
        }
        let stamp = stamp(path);
        // `discover` has told of all such files at once.
        if stamp.is_none() && self.is_generated(path) {
            return None;
        }
        if let Some((_, known)) = self.on_disk.get(path).filter(|known| known.0 == stamp) {
            return Some(known.clone());
        }
        let text = read(path)
            .map_err(|error| self.problems.insert(error.message))
            .ok()?;
        let uri = uri_of(&self.spellings.of_file(path));
        let document = Document::new(path.into(), uri, None, text, self.client.encoding);
        let document = Arc::new(document);
        self.on_disk.insert(path.into(), (stamp, document.clone()));
        Some(document)
    }

    /// A Rust file as it is saved. One that cannot be read is a document too, which holds why.
    fn imported(&mut self, path: &Path) -> Arc<Document> {
        let stamp = stamp(path);
        if let Some((_, known)) = self.imported.get(path).filter(|known| known.0 == stamp) {
            return known.clone();
        }
        let (uri, file) = (
            uri_of(&self.spellings.of_file(path)),
            isle_codegen::rust_file(path, read(path)),
        );
        let document = Arc::new(Document::of_host(
            path.into(),
            uri,
            file,
            self.client.encoding,
        ));
        self.imported.insert(path.into(), (stamp, document.clone()));
        document
    }

    pub fn is_generated(&self, path: &Path) -> bool {
        let mut generated = self.sets.iter().flat_map(|set| &set.rules.generated);
        generated.any(|file| file == path)
    }

    /// The sets that hold an open file, those closest to the user's attention first.
    fn by_interest(&self) -> Vec<usize> {
        let interest = |&index: &usize| {
            let Set { rules, extent, .. } = &self.sets[index];
            let files = &rules.files;
            let open = files.iter().filter(|file| self.open.contains_key(*file));
            (
                *extent != Extent::Unbuilt,
                files.contains(&self.last_edited),
                open.count(),
            )
        };
        let mut order: Vec<usize> = (0..self.sets.len())
            .filter(|index| interest(index).2 > 0)
            .collect();
        order.sort_by_cached_key(|index| std::cmp::Reverse(interest(index)));
        order
    }

    fn snapshot(&mut self, index: usize) -> Arc<Snapshot> {
        let files = self.sets[index].rules.files.clone();
        let documents: Vec<_> = files
            .iter()
            .filter_map(|path| self.document(path))
            .collect();
        let imports: BTreeSet<&PathBuf> =
            documents.iter().flat_map(|file| file.imports()).collect();
        let imported: Vec<_> = imports
            .into_iter()
            .map(|path| self.imported(path))
            .collect();
        let Set { newest, extent, .. } = &mut self.sets[index];
        newest.take_if(|snapshot| !snapshot.holds(&documents, &imported));
        let fresh = || {
            let analysis = OnceLock::new();
            Arc::new(Snapshot {
                documents,
                imported,
                extent: *extent,
                analysis,
            })
        };
        newest.get_or_insert_with(fresh).clone()
    }

    fn main_set(&self, path: &Path) -> Option<usize> {
        let mut sets = self.by_interest().into_iter().chain(0..self.sets.len());
        sets.find(|&index| self.sets[index].rules.files.iter().any(|file| file == path))
    }

    /// The present state of the set that answers questions about a file.
    pub fn current(&mut self, path: &Path) -> Option<Arc<Snapshot>> {
        Some(self.snapshot(self.main_set(path)?))
    }

    /// Like `current`, but takes an analysis from a few keystrokes ago rather than wait.
    pub fn recent(&mut self, path: &Path) -> Option<Arc<Snapshot>> {
        let index = self.main_set(path)?;
        let reported = self.sets[index].reported.clone();
        let current = self.snapshot(index);
        let ready = current.analysis.get().is_some();
        Some(reported.filter(|_| !ready).unwrap_or(current))
    }

    /// The present state of every set that has a file for which `wanted` holds.
    pub fn sets_with(&mut self, wanted: impl Fn(&Path) -> bool) -> Vec<Arc<Snapshot>> {
        let indices: Vec<usize> = (0..self.sets.len())
            .filter(|&index| self.sets[index].rules.files.iter().any(|file| wanted(file)))
            .collect();
        indices.into_iter().map(|set| self.snapshot(set)).collect()
    }

    /// The most interesting set whose diagnostics are out of date.
    pub fn next_to_check(&mut self) -> Option<Arc<Snapshot>> {
        self.by_interest().into_iter().find_map(|index| {
            let current = self.snapshot(index);
            let reported = self.sets[index].reported.as_ref();
            (!reported
                .is_some_and(|reported| reported.holds(&current.documents, &current.imported)))
            .then_some(current)
        })
    }

    /// Takes note of a finished analysis, and hands back the one that it replaces.
    pub fn checked(&mut self, snapshot: &Arc<Snapshot>) -> Vec<Arc<Snapshot>> {
        let paths = |snapshot: &Snapshot| -> Vec<PathBuf> {
            let documents = snapshot.documents.iter();
            documents.map(|document| document.path.clone()).collect()
        };
        let checked = paths(snapshot);
        self.sets
            .iter_mut()
            .filter(|set| set.extent == snapshot.extent)
            .filter(|set| set.newest.as_deref().map(paths).as_ref() == Some(&checked))
            .filter_map(|set| set.reported.replace(snapshot.clone()))
            .collect()
    }

    /// The last finished analysis of each set that holds an open file.
    pub fn reported(&self) -> Vec<Arc<Snapshot>> {
        let sets = self.by_interest().into_iter();
        sets.filter_map(|index| self.sets[index].reported.clone())
            .collect()
    }
}
