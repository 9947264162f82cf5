//! Compiles ISLE rules to Rust.
//!
//! In `build.rs`:
//!
//! ```no_run
//! isle_codegen::Build::new().file("src/lower.isle").compile("lower");
//! ```
//!
//! In the crate:
//!
//! ```text
//! mod rules {
//!     include!(concat!(env!("OUT_DIR"), "/lower.rs"));
//! }
//! ```
//!
//! [`check`] and [`generate`] are the two halves of that, without any I/O.

mod build;
mod cache;
#[doc(hidden)]
pub mod coverage;
mod derives;
mod emit;
mod fingerprint;
mod imports;
#[cfg(feature = "manifest")]
mod manifest;
#[doc(hidden)]
pub mod names;
mod record;
mod shape;
#[doc(hidden)]
pub mod stand_in;
#[doc(hidden)]
pub mod trie;
mod validate;

use isle_sema::Checked;
use isle_syntax::{Sources, parallel};

pub use build::{Build, Error, Output};
pub use imports::{add_imports, imported_paths, load_imports, may_import, rust_file};
pub use isle_files::write_if_changed;
pub use isle_sema::Level;
#[cfg(feature = "manifest")]
pub use manifest::{Manifest, ManifestError};
pub use record::{BuildRecord, RuleSet};

/// The crates of the generator, with their folders. `islec adopt` copies them into projects.
#[doc(hidden)]
pub const PACKAGE_FOLDERS: &[(&str, &str)] = &[
    ("isle-files", isle_files::PACKAGE_FOLDER),
    ("isle-syntax", isle_syntax::PACKAGE_FOLDER),
    ("isle-sema", isle_sema::PACKAGE_FOLDER),
    ("isle-codegen", env!("CARGO_MANIFEST_DIR")),
];

/// What to generate.
#[derive(Clone, Debug)]
pub struct Options {
    /// Write for rustc rather than for people: quicker to generate, and to rebuild after an edit.
    pub compact: bool,
    /// Call `Context::rule_fired` before each right side.
    pub trace: bool,
    /// Call `log::debug!` before each right side.
    pub logging: bool,
    /// Count the rules that fire, for `islec cover`.
    pub coverage: bool,
    /// The host sets the lint levels that cranelift-isle's code needs, perhaps with `#![expect]`.
    pub host_allows_lints: bool,
    /// Spell derives as cranelift-isle does, `#[derive(Clone, Debug)]`, for build scripts that patch
    /// that text. The host must then not import a derive macro of its own under such a name.
    pub plain_derives: bool,
    /// Which calls of `multi` terms stop at `MAX_ISLE_RETURNS` results.
    pub multi_protocol: MultiProtocol,
    /// A term with more tests and calls than this is split into several functions.
    pub split_size: usize,
    /// Starts of file names, each with what to show in its place.
    pub path_aliases: Vec<(String, String)>,
}

/// How the results of `multi` terms are limited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MultiProtocol {
    /// A call by the host stops at `MAX_ISLE_RETURNS` results. A call by a rule gets them all.
    #[default]
    CapHostCall,
    /// A call by a rule stops there too, as with cranelift-isle, so the rule may miss a match.
    CapEveryCall,
    /// No call is limited, and each returns an iterator, as with cranelift-isle before 0.103.
    Iterators,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            compact: false,
            trace: false,
            logging: false,
            coverage: false,
            host_allows_lints: false,
            plain_derives: false,
            multi_protocol: MultiProtocol::default(),
            split_size: 128,
            path_aliases: Vec::new(),
        }
    }
}

impl Options {
    fn returns_iterators(&self) -> bool {
        self.multi_protocol == MultiProtocol::Iterators
    }

    fn shown_name(&self, name: &str) -> String {
        let aliased = self
            .path_aliases
            .iter()
            .find_map(|(start, alias)| Some(format!("{alias}{}", name.strip_prefix(start)?)));
        aliased.unwrap_or_else(|| name.to_owned())
    }
}

/// All of `isle_sema`'s checks, and those of the names that will appear in Rust.
pub fn check(sources: &Sources, options: &isle_sema::Options) -> Checked {
    let mut checked = isle_sema::check(sources, options);
    let unusable_names = validate::validate(&checked.program);
    if !unusable_names.is_empty() {
        checked.diagnostics.extend(unusable_names);
        checked.diagnostics = isle_sema::in_source_order(checked.diagnostics);
    }
    checked
}

/// The Rust for rules that [`check`] found no error in.
pub fn generate(sources: &Sources, checked: &Checked, options: &Options) -> String {
    assert!(!checked.has_errors(), "rules with errors have no code");
    let options = Options {
        compact: options.compact || !cfg!(feature = "readable"),
        ..options.clone()
    };
    parallel::with_deep_stack(|| emit::emit(sources, checked, &options))
}
