//! Runs a WASI command: `run FILE [ARGUMENT...]`.
//!
//! This is an ordinary Wasmtime program. It compiles with the ISLE backends because
//! `backends/wasmtime/adopt` has been run on its folder.

use std::process::ExitCode;
use wasmtime::{Engine, Linker, Module, Result, Store, bail, error::Context};
use wasmtime_wasi::{I32Exit, WasiCtxBuilder, p1};

fn run(arguments: &[String]) -> Result<()> {
    let Some(file) = arguments.first() else {
        bail!("name a .wasm or .wat file, and then its arguments");
    };
    let engine = Engine::new(&Default::default())?;
    let module = Module::from_file(&engine, file).with_context(|| format!("cannot load {file}"))?;
    let mut linker = Linker::new(&engine);
    p1::add_to_linker_sync(&mut linker, |wasi| wasi)?;
    let wasi = WasiCtxBuilder::new()
        .inherit_stdio()
        .args(arguments)
        .build_p1();
    let mut store = Store::new(&engine, wasi);
    let instance = linker.instantiate(&mut store, &module)?;
    let start = instance.get_typed_func::<(), ()>(&mut store, "_start")?;
    start.call(&mut store, ())
}

fn main() -> ExitCode {
    let Err(error) = run(&Vec::from_iter(std::env::args().skip(1))) else {
        return ExitCode::SUCCESS;
    };
    if let Some(&I32Exit(status)) = error.downcast_ref() {
        return ExitCode::from(status as u8);
    }
    eprintln!("error: {error:?}");
    ExitCode::FAILURE
}
