//! Real modules under Wasmtime on our backends, beside stock Wasmtime and Winch.
//!
//! Arguments choose the programs, by name or as the path of a WASI command; with none, the six real
//! modules run. `ROUNDS` and `COMPILERS` (such as `isle,cranelift`) narrow it further, and
//! `CROSS=aarch64` compiles for that target and runs nothing.
//!
//! Each measurement has a process of its own, `--once COMPILER PROGRAM`, which also suits a profiler.

use isle_bench::{Table, least_of_rounds, output, peak_mebibytes};
use isle_wasm_tests::{PROGRAMS, run_command};
use isle_wasmtime::Choice;
use object::{Object, ObjectSymbol};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs};
use wasmtime::{Config, Engine, Module, OptLevel, Result, Strategy, bail};

/// The ratios are for the first.
const COMPILERS: &str = "isle,isle-O0,cranelift,winch";
const FIGURES: [&str; 4] = [
    "compile (ms)",
    "peak memory (MiB)",
    "code (KiB)",
    "run (ms)",
];

/// Gives the CPU time of the work too, in milliseconds.
fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
    let start = cpu_time::ProcessTime::now();
    Ok((work()?, start.elapsed().as_secs_f64() * 1e3))
}

/// Prints the figures, and then a hash of the program's output.
fn once(compiler: &str, name: &str) -> Result<()> {
    let mut config = Config::new();
    config.parallel_compilation(false);
    let (choice, config) = match compiler {
        "cranelift" => (Choice::Cranelift, &mut config),
        "isle" => (Choice::Isle, &mut config),
        "isle-native" => (Choice::IsleNative, &mut config),
        "isle-O0" => (Choice::Isle, config.cranelift_opt_level(OptLevel::None)),
        "winch" => (Choice::Cranelift, config.strategy(Strategy::Winch)),
        _ => bail!("the compilers are isle-native,{COMPILERS}"),
    };
    let target = env::var("CROSS").ok();
    if let Some(arch) = &target {
        config.target(&format!("{arch}-unknown-linux-gnu"))?;
    }
    let engine = choice.apply(|| Engine::new(config)).0?;
    let program = PROGRAMS.iter().find(|program| program.name == name);
    let bytes = program.map_or_else(|| Ok(fs::read(name)?), |program| program.bytes())?;
    if target.is_some() {
        let (image, compile) = timed(|| engine.precompile_module(&bytes))?;
        let image = object::File::parse(&*image)?;
        let functions = image
            .symbols()
            .filter(|it| it.name().is_ok_and(|name| name.contains("::function[")));
        let code = functions.map(|function| function.size()).sum::<u64>() as f64 / 1024.0;
        println!("{compile} {} {code} NaN 0", peak_mebibytes());
        return Ok(());
    }
    let (module, compile) = timed(|| Module::new(&engine, &bytes))?;
    let memory = peak_mebibytes();
    let code = module
        .functions()
        .map(|function| function.len)
        .sum::<usize>() as f64
        / 1024.0;
    let (output, run) = timed(|| match program {
        Some(program) => program.run(&module),
        None => run_command(&module, &fs::canonicalize(name)?.with_file_name("")),
    })?;
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(output) as u32;
    println!("{compile} {memory} {code} {run} {hash}");
    Ok(())
}

/// For each compiler, the least of each figure over the rounds.
fn measure(name: &str, compilers: &[&str], rounds: u32) -> Vec<[f64; 4]> {
    let mut expected = None;
    least_of_rounds(rounds, compilers.len(), |index| {
        let compiler = compilers[index];
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--once", compiler, name]);
        // Winch lacks some proposals, and so may print nothing.
        let printed = match compiler {
            "winch" => String::from_utf8(command.output().unwrap().stdout).unwrap(),
            _ => output(&mut command),
        };
        let mut numbers = printed.split_whitespace().map(|word| word.parse().unwrap());
        let figures = FIGURES.map(|_| numbers.next().unwrap_or(f64::NAN));
        let agrees = numbers.all(|hash| *expected.get_or_insert(hash) == hash);
        assert!(agrees, "{name} has other output on {compiler}");
        figures
    })
}

fn main() -> Result<()> {
    let mut names: Vec<String> = env::args().skip(1).collect();
    if let [flag, compiler, name] = &names[..]
        && flag == "--once"
    {
        return once(compiler, name);
    }
    if names.is_empty() {
        names.extend(PROGRAMS.iter().map(|program| program.name.into()));
    }
    let rounds = env::var("ROUNDS").map_or(Ok(2), |rounds| rounds.parse())?;
    let compilers = env::var("COMPILERS").unwrap_or(COMPILERS.into());
    let compilers: Vec<&str> = compilers.split(',').collect();
    let mut tables = FIGURES.map(|title| {
        let table = Table::new(title, &compilers);
        table
            .against("Cranelift", &["cranelift"])
            .against("Winch", &["winch"])
    });
    for name in &names {
        let least = measure(name, &compilers, rounds);
        let short = Path::new(name)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        for (index, table) in tables.iter_mut().enumerate() {
            table.push(&short, least.iter().map(|figures| figures[index]));
        }
    }
    tables.iter().for_each(|table| print!("{table}"));
    Ok(())
}
