//! What the tests of several crates share.
//!
//! | Feature | What it adds |
//! |---|---|
//! | None | Where the repository and the folder `shared` are |
//! | `commands` | `Folder`, in which `islec` and cargo run; a client for `islec lsp`; a reader of the manual's examples |
//! | `dice` | `Dice`, for seeded random input |

#[cfg(feature = "commands")]
pub mod cargo;
#[cfg(feature = "dice")]
mod dice;
#[cfg(feature = "commands")]
mod folder;
#[cfg(feature = "commands")]
pub mod lsp;
#[cfg(feature = "commands")]
pub mod manual;

use std::path::{Path, PathBuf};

#[cfg(feature = "dice")]
pub use dice::Dice;
#[cfg(feature = "commands")]
pub use folder::{Folder, Outcome, islec, islec_path, run};

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("this crate is two levels down")
}

/// The folder `shared` beside the repository, which holds outside test files. Without it a test
/// skips, unless `ISLEC_REQUIRE_SHARED` is set.
pub fn shared() -> Option<PathBuf> {
    let folder = repository().join("../shared");
    if folder.is_dir() {
        return Some(folder);
    }
    assert!(
        std::env::var_os("ISLEC_REQUIRE_SHARED").is_none(),
        "../shared is absent"
    );
    eprintln!("skipped: ../shared is absent");
    None
}
