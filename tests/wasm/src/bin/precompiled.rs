//! Runs scripts that were compiled elsewhere. Each argument is the folder of one. Its `settings`
//! hold the setup's number, the features' bits and the script's name; `outcome` is written there.

use isle_wasm_tests::{Setup, script};
use std::fs;
use std::path::{Path, PathBuf};
use wasmtime::{Engine, Result, WasmFeatures, bail};

fn main() -> Result<()> {
    for folder in std::env::args_os().skip(1).map(PathBuf::from) {
        let settings = fs::read_to_string(folder.join("settings"))?;
        let [setup, features, name] = settings.lines().collect::<Vec<_>>()[..] else {
            bail!("{} has no settings", folder.display());
        };
        let setup = Setup::ALL[setup.parse::<usize>()?];
        let features = WasmFeatures::from_bits_retain(features.parse()?);
        let engine = Engine::new(&script::config(setup, features))?;
        let outcome = script::outcome(&engine, setup, |context| {
            context.precompile_load(&folder).run_file(Path::new(name))
        });
        fs::write(folder.join("outcome"), outcome)?;
    }
    Ok(())
}
