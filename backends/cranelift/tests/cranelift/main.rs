//! The importer and the `Module` wrapper. `tests/wasm` tests them further, under Wasmtime.

mod import;
mod module;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};

/// Each setting, shared or the target's, is `name` or `name=value`.
fn isa_with(mut target: isa::Builder, settings: &str) -> OwnedTargetIsa {
    let mut shared = settings::builder();
    for setting in settings.split_whitespace() {
        let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
        (shared.set(name, value).or_else(|_| target.set(name, value))).unwrap();
    }
    target.finish(settings::Flags::new(shared)).unwrap()
}
