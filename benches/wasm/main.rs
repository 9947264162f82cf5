//! Wasmtime on our backends, beside stock Wasmtime and Winch.
//!
//! Arguments choose the programs, by name or as the path of a WASI command; with none, the six real
//! modules run. `ROUNDS` and `COMPILERS` (such as `cranelift,isle`) narrow it further, and
//! `CROSS=aarch64` compiles for that target and runs nothing.
//!
//! Each measurement has a process of its own, `--once COMPILER PROGRAM`, which also suits a profiler.

use isle_wasm_tests::{PROGRAMS, run_command};
use isle_wasmtime::Choice;
use object::{Object, ObjectSymbol};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};
use wasmtime::{Config, Engine, Module, OptLevel, Result, Strategy, bail, ensure};

/// The first is the one that the others are set against.
const COMPILERS: &str = "cranelift,isle,isle-O0,winch";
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

fn peak_mebibytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let mut words = status
        .split_whitespace()
        .skip_while(|word| *word != "VmHWM:");
    Ok(words.nth(1).unwrap_or_default().parse::<f64>()? / 1024.0)
}

/// Prints the figures, and then a hash of the program's output.
fn once(compiler: &str, name: &str) -> Result<()> {
    let mut config = Config::new();
    config.parallel_compilation(false);
    let (choice, config) = match compiler {
        "cranelift" => (Choice::Cranelift, &mut config),
        "isle" => (Choice::Isle, &mut config),
        "isle-O0" => (Choice::Isle, config.cranelift_opt_level(OptLevel::None)),
        "winch" => (Choice::Cranelift, config.strategy(Strategy::Winch)),
        _ => bail!("the compilers are {COMPILERS}"),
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
        println!("{compile} {} {code} 0", peak_mebibytes()?);
        return Ok(());
    }
    let (module, compile) = timed(|| Module::new(&engine, &bytes))?;
    let memory = peak_mebibytes()?;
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

/// For each compiler that can run the program, the least of each figure over the rounds.
fn measure(name: &str, compilers: &[&str], rounds: u32) -> Result<Vec<Option<Vec<f64>>>> {
    let mut best: Vec<Option<Vec<f64>>> = vec![None; compilers.len()];
    let mut expected = None;
    for _ in 0..rounds {
        for (compiler, best) in compilers.iter().zip(&mut best) {
            let mut command = Command::new(env::current_exe()?);
            let child = command
                .args(["--once", compiler, name])
                .stderr(Stdio::inherit())
                .output()?;
            // Winch lacks some proposals.
            if !child.status.success() && *compiler == "winch" {
                continue;
            }
            ensure!(
                child.status.success(),
                "{name} failed on {compiler}: {}",
                child.status
            );
            let words = str::from_utf8(&child.stdout)?.split_whitespace();
            let mut figures = words.map(str::parse).collect::<Result<Vec<f64>, _>>()?;
            let hash = figures.pop();
            ensure!(
                *expected.get_or_insert(hash) == hash,
                "{name} has other output on {compiler}"
            );
            let least = best.get_or_insert(figures.clone());
            least
                .iter_mut()
                .zip(figures)
                .for_each(|(least, figure)| *least = figure.min(*least));
        }
    }
    Ok(best)
}

/// Each cell has a figure and, after the first column, the first column's figure divided by it.
fn print_table(title: &str, compilers: &[&str], rows: &[(&str, Vec<Option<f64>>)]) {
    println!(
        "\n| {title} | {} |\n|---|{}",
        compilers.join(" | "),
        "--:|".repeat(compilers.len())
    );
    let ratio = |row: &[Option<f64>], column: usize| Some(row[0]? / row[column]?);
    for (name, row) in rows {
        let cells = (0..row.len()).map(|column| match (row[column], ratio(row, column)) {
            (Some(figure), Some(ratio)) if column > 0 => format!(" {figure:.0} ({ratio:.2}x) |"),
            (Some(figure), _) => format!(" {figure:.0} |"),
            (None, _) => " |".into(),
        });
        println!("| {name} |{}", cells.collect::<String>());
    }
    let means = (1..compilers.len()).map(|column| {
        let logs: Vec<f64> = rows
            .iter()
            .filter_map(|row| Some(ratio(&row.1, column)?.ln()))
            .collect();
        format!(
            " {:.2}x |",
            (logs.iter().sum::<f64>() / logs.len() as f64).exp()
        )
    });
    println!("| geometric mean | |{}", means.collect::<String>());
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
    let results = names.iter().map(|name| measure(name, &compilers, rounds));
    let results = results.collect::<Result<Vec<_>>>()?;
    let count = results[0][0].as_ref().map_or(0, Vec::len);
    for (index, title) in FIGURES[..count].iter().enumerate() {
        let rows = names.iter().zip(&results).map(|(name, result)| {
            let figures = result.iter().map(|figures| Some(figures.as_ref()?[index]));
            let short = Path::new(name).file_stem().and_then(|stem| stem.to_str());
            (short.unwrap_or(name), figures.collect())
        });
        print_table(title, &compilers, &rows.collect::<Vec<_>>());
    }
    Ok(())
}
