//! Loads the Rust files that `(import ...)` forms name.

#[cfg(feature = "imports")]
mod nesting;
#[cfg(feature = "imports")]
mod rust;
#[cfg(feature = "imports")]
mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use isle_syntax::ast::DefinitionKind;
use isle_syntax::forms::Form;
use isle_syntax::{Diagnostic, File, FileId, Sources, Span, host, read_definition};
use rustc_hash::FxHashMap;

/// False if these rules certainly have no `import`. It spares a caller from parsing them.
pub fn may_import(text: &str) -> bool {
    let mut after_word = text.split(Form::Import.word()).skip(1);
    // What follows is the path, or a comment.
    after_word.any(|rest| rest.trim_start().starts_with(['"', ';', '(']))
}

/// Each `import` of these rules: where its path is written, and the file that this leads to.
pub fn imported_paths(sources: &Sources) -> Vec<(Span, PathBuf)> {
    let mut found = Vec::new();
    for id in sources.ids() {
        let imports = sources
            .forms(id)
            .filter(|form| form.parts_of(Form::Import).is_some());
        for import in imports {
            if let Ok(DefinitionKind::Import { path, span, .. }) = read_definition(import) {
                // Through a link too, so that the path does not depend on how the rules are named.
                let rules = isle_files::follow_links(Path::new(sources.file(id).name()));
                found.push((span, rules.with_file_name(path)));
            }
        }
    }
    found
}

/// Adds to `sources` the Rust files that they import. The checker reports any fault of those.
pub fn load_imports(sources: &mut Sources) {
    add_imports(sources, |path| rust_file(path, File::read_text(path)));
}

/// Like [`load_imports`], for a caller that keeps what [`rust_file`] has given.
pub fn add_imports(sources: &mut Sources, mut load: impl FnMut(&Path) -> Arc<File>) {
    let mut loaded: FxHashMap<PathBuf, FileId> = FxHashMap::default();
    for (span, path) in imported_paths(sources) {
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let id = *loaded
            .entry(real)
            .or_insert_with(|| sources.push(load(&path)));
        sources.link_import(span, id);
    }
}

/// Reads the types of a Rust file from its text, or keeps the reason why there is none.
pub fn rust_file(path: &Path, text: Result<String, Box<Diagnostic>>) -> Arc<File> {
    let (text, items) = match text {
        #[cfg(not(feature = "imports"))]
        Ok(text) => {
            let message = "`import` needs the feature `imports` of isle-codegen".to_owned();
            (
                text,
                Err(host::Fault {
                    message,
                    place: None,
                }),
            )
        }
        #[cfg(feature = "imports")]
        Ok(text) => {
            let items = isle_syntax::parallel::with_deep_stack(|| rust::items(&text));
            (text, items)
        }
        Err(error) => {
            let (message, place) = (error.message, None);
            (String::new(), Err(host::Fault { message, place }))
        }
    };
    Arc::new(File::of_host(path.display().to_string(), text, items))
}

/// The Rust files that some rules import, read but not parsed. A build needs them before it knows
/// whether its cache will do, and its `Debug` text is part of the cache's key.
#[derive(Debug)]
pub(crate) struct ImportedTexts(BTreeMap<PathBuf, Result<String, Box<Diagnostic>>>);

impl ImportedTexts {
    /// `rules` are pairs of a name and a text.
    pub fn read(rules: &[(String, String)]) -> ImportedTexts {
        let importers = rules.iter().filter(|(_, text)| may_import(text));
        let sources = importers.map(|(name, text)| Arc::new(File::parse(name, text)));
        let paths = imported_paths(&sources.collect()).into_iter();
        ImportedTexts(
            paths
                .map(|(_, path)| (path.clone(), File::read_text(&path)))
                .collect(),
        )
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    pub fn add_to(&self, sources: &mut Sources) {
        add_imports(sources, |path| {
            let text = self.0.get(path).cloned();
            rust_file(path, text.unwrap_or_else(|| File::read_text(path)))
        });
    }
}
