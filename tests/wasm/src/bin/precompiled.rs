//! Runs scripts that were compiled elsewhere. Each line of input is the folder of one, whose
//! `settings` hold the setup's number, the features' bits and the script's name. A line of output
//! says that its `outcome` has been written there.

use isle_wasm_tests::{Setup, script};
use std::fs;
use std::path::{Path, PathBuf};
use wasmtime::{Engine, Result, WasmFeatures, bail};

fn main() -> Result<()> {
    for line in std::io::stdin().lines() {
        let folder = PathBuf::from(line?);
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
        println!();
    }
    Ok(())
}
