//! Runs scripts in the format of the specification's tests: here, or compiled here and run by
//! `precompiled` on another architecture.

use crate::Setup;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use wasmtime::{Config, Engine, Result, Store, UpdateDeadline, WasmFeatures};
use wasmtime_wast::{Async, SpectestConfig, WastContext};

pub const FUEL: u64 = 100_000;

pub fn config(setup: Setup, features: WasmFeatures) -> Config {
    let mut config = setup.config();
    config.wasm_features(!features, false);
    config.wasm_features(features, true);
    config
}

/// Interrupts a guest only once it has noticed several epochs, so that it must have polled in
/// its loop and not just on entry.
fn interrupt_later(store: &mut Store<()>) {
    let mut epochs = 0;
    store.epoch_deadline_callback(move |_| {
        epochs += 1;
        Ok(match epochs {
            ..10 => UpdateDeadline::Continue(1),
            _ => UpdateDeadline::Interrupt,
        })
    });
}

/// Gives `play` a new context. The result is the error with its backtrace, or empty if none.
pub fn outcome(
    engine: &Engine,
    setup: Setup,
    play: impl FnOnce(&mut WastContext) -> Result<()>,
) -> String {
    let mut context = WastContext::new(engine, Async::No, move |store| match setup {
        Setup::Fuel => store.set_fuel(FUEL).expect("fuel is on"),
        Setup::Epochs => interrupt_later(store),
        _ => {}
    });
    // This concerns only the messages about invalid modules. Those of traps are still checked.
    context.generate_dwarf(false).ignore_error_messages(true);
    let spectest = SpectestConfig {
        use_shared_memory: engine.get_wasm_features().contains(WasmFeatures::THREADS),
        suppress_prints: true,
    };
    let is_done = AtomicBool::new(setup != Setup::Epochs);
    let result = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                engine.increment_epoch();
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        let result = (context.register_spectest(&spectest)).and_then(|()| play(&mut context));
        is_done.store(true, Ordering::Relaxed);
        result
    });
    result
        .err()
        .map_or(String::new(), |error| format!("{error:#}"))
}

/// Compiles a script's modules into `folder`, for `precompiled`. The engine may be for any target.
pub fn save(engine: &Engine, folder: &Path, name: &str, text: &str) -> Result<()> {
    // Saving would stop at some of the bad modules, which have no code to test anyway.
    let text = text.replace("(assert_invalid", "(assert_malformed");
    let text = without_malformed(&text) + "\n(module)";
    let mut context = WastContext::new(engine, Async::No, |_| {});
    (context.generate_dwarf(false).precompile_save(folder)).run_wast(name, text.as_bytes())
}

fn without_malformed(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("\n(assert_malformed") {
        let (mut depth, mut in_string, mut in_comment, mut previous) = (1, false, false, ' ');
        let end = rest.find(|c| {
            let last = std::mem::replace(&mut previous, c);
            match c {
                '\n' => in_comment = false,
                _ if in_comment => {}
                _ if in_string && last == '\\' => previous = ' ',
                '"' => in_string = !in_string,
                _ if in_string => {}
                ';' => in_comment = last == ';',
                '(' => depth += 1,
                ')' => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        kept += before;
        text = &rest[end.expect("the script's parentheses balance") + 1..];
    }
    kept + text
}
