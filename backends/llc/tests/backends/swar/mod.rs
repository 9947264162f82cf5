//! The rules for bit tricks.

mod choices;
mod eager;
mod limits;
mod listings;
mod recognition;
mod results;
mod streams;

use isle_ir::{Interpreter, Module};
use isle_llc::run::Call;
use isle_testkit::tricks;

/// Functions that fire the rules.
pub fn module() -> Module {
    let spellings = |trick: tricks::Trick| [None, Some(0), Some(1)].map(|seed| trick.spelled(seed));
    Module {
        data: Vec::new(),
        functions: tricks::all().into_iter().flat_map(spellings).collect(),
    }
}

fn ends_soon(module: &Module, call: &Call) -> bool {
    let mut interpreter = Interpreter::new(module);
    interpreter.fuel = 10_000;
    interpreter.call(call.function, &call.args).is_ok()
}
