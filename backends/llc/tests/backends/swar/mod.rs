//! The rules for bit tricks.

mod choices;
mod eager;
mod recognition;
mod results;

use isle_ir::Module;
use isle_testkit::tricks;

/// Functions that fire the rules.
pub fn module() -> Module {
    let spellings = |trick: tricks::Trick| [None, Some(0), Some(1)].map(|seed| trick.spelled(seed));
    Module {
        functions: tricks::all().into_iter().flat_map(spellings).collect(),
    }
}
