//! Wasmtime on our backends, beside Wasmtime on Cranelift's.

mod adopt;
mod bounds;
mod cache;
mod loops;
mod modules;
mod runner;
mod smith;
mod spec;
mod threads;
mod traps;

use isle_wasmtime::{Choice, Record};
use wasmtime::{Config, Engine};

fn engine(choice: Choice, config: &Config) -> (Engine, Record) {
    let (engine, record) = choice.apply(|| Engine::new(config));
    (engine.unwrap(), record)
}
