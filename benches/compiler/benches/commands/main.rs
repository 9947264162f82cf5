//! Times whole commands: islec beside cranelift-isle, and what each does to a build of Cranelift.
//!
//! The arguments are the names of tables and of rule sets. With none of a kind, all of it runs:
//!
//! ```text
//! cargo bench -p isle-bench-compiler --bench commands -- check rustc x64
//! ```
//!
//! `running` and `instructions` compile the CLIF tests of our backends, or those in the folders
//! that `CLIF` lists, separated by colons.

mod cranelift;
mod rustc;
mod shapes;
mod work;

use isle_bench::{Table, command, least_of_rounds};
use isle_corpus::RuleSet;
use std::fs;
use std::process::Command;
use work::{Comparison, build, clif_files, cost, figures, folder, run};

/// Prints its tables for these rule sets.
type Measurement = fn(&[RuleSet]);

const MEASUREMENTS: [(&str, Measurement); 9] = [
    ("check", check),
    ("build-script", build_script),
    ("large-terms", |_| large_terms()),
    ("stress", |_| stress()),
    ("running", |_| running()),
    ("first-build", |_| first_build()),
    ("rebuild", |_| cranelift::rebuild()),
    ("instructions", |_| cranelift::instructions()),
    ("rustc", rustc::generated_code),
];

const ALONE: [&str; 3] = ["seconds", "CPU seconds", "MiB"];

fn check(sets: &[RuleSet]) {
    let (islec, peer) = (work::islec(), work::GENERATOR);
    let mut comparison = Comparison::new("Optimised");
    for RuleSet { name, files, .. } in sets {
        for (label, arguments, rounds) in [("islec check", &["check"][..], 15), ("islec", &[], 5)] {
            comparison.race(
                &format!("`{label}`, {name}"),
                rounds,
                |is_ours| match is_ours {
                    true => run(Command::new(&islec).args(arguments).args(files)),
                    false => run(Command::new(peer).arg("peer").args(files)),
                },
            );
        }
    }
    print!("{comparison}");
}

fn build_script(sets: &[RuleSet]) {
    let generator = build("-p isle-bench-compiler", "debug/isle-bench-compiler");
    let mut comparison = Comparison::new("As a build script");
    for RuleSet { name, files, .. } in sets {
        for (label, cache) in [("", None), (", unchanged", Some(folder("cache")))] {
            comparison.race(&format!("{name}{label}"), 3, |is_ours| {
                let mut command = Command::new(&generator);
                command
                    .arg(if is_ours { "islec" } else { "peer" })
                    .args(files);
                run(command.envs(cache.as_ref().map(|folder| ("OUT_DIR", folder))))
            });
        }
    }
    print!("{comparison}");
}

fn large_terms() {
    let islec = work::islec();
    let mut comparison = Comparison::new("Large terms");
    for (shape, size) in [("ints", 20_000), ("priorities", 1000)] {
        let file = shapes::write(shape, size);
        comparison.race(&format!("`{shape} {size}`"), 2, |is_ours| match is_ours {
            true => run(Command::new(&islec).arg(&file)),
            false => run(Command::new(work::GENERATOR).arg("peer").arg(&file)),
        });
    }
    print!("{comparison}");
}

fn stress() {
    let islec = work::islec();
    let mut table = Table::new("Large input", &ALONE);
    for (shape, sizes, _) in shapes::SHAPES {
        for &size in *sizes {
            let cost = cost(Command::new(&islec).arg(shapes::write(shape, size)));
            let outcome = match cost.status.code() {
                Some(0) => "",
                Some(1) => ", refused",
                _ => panic!("islec crashed on `{shape} {size}`"),
            };
            table.push(&format!("`{shape} {size}`{outcome}"), figures(cost));
        }
    }
    print!("{table}");
}

/// The commands that have no peer, each on a small input and a large one.
fn running() {
    const COUNT_DOWN: &str = "(use std) (decl rec down (u32) u32) (rule 1 (down 0) 0)
        (rule (down n) (down (u32_wrapping_sub n 1)))\n";
    let (islec, llc) = (
        work::islec(),
        build("--release -p isle-llc", "release/isle-llc"),
    );
    let rules = folder("running").join("rules.isle");
    let mut table = Table::new("Running", &ALONE);
    let mut row = |label: String, command: &mut Command| {
        table.push(&label, least_of_rounds(5, 1, |_| figures(run(command)))[0]);
    };
    for size in [10, 1_000_000] {
        fs::write(&rules, COUNT_DOWN).unwrap();
        let mut eval = Command::new(&islec);
        eval.arg("eval")
            .arg(&rules)
            .args(["-e", &format!("(down {size})")]);
        row(format!("`islec eval`, {size} calls"), &mut eval);
    }
    for size in [10, 20_000] {
        let tests =
            (0..size).map(|number| format!("(test t{number} (down {}) => 0)\n", number % 50));
        fs::write(&rules, COUNT_DOWN.to_owned() + &tests.collect::<String>()).unwrap();
        row(
            format!("`islec test`, {size} tests"),
            Command::new(&islec).arg("test").arg(&rules),
        );
    }
    let all = clif_files();
    for files in [&all[..1], &all] {
        let label = format!("`isle-llc run`, {} of the CLIF files", files.len());
        row(label, Command::new(&llc).arg("run").args(files));
    }
    print!("{table}");
}

/// What the generator and its libraries add to a clean build.
fn first_build() {
    let mut comparison = Comparison::new("First build");
    comparison.race("the generator", 1, |is_ours| {
        let project = tempfile::tempdir_in(folder("first-build")).unwrap();
        let source = if is_ours {
            work::shim()
        } else {
            format!("'={}'", isle_corpus::CURRENT)
        };
        let manifest = format!(
            "[package]\nname = 'user'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
             [build-dependencies]\ncranelift-isle = {source}"
        );
        for (name, text) in [
            ("Cargo.toml", &*manifest),
            ("lib.rs", ""),
            ("build.rs", "fn main() {}"),
        ] {
            fs::write(project.path().join(name), text).unwrap();
        }
        run(command("cargo fetch").current_dir(&project));
        run(command("cargo build").current_dir(&project))
    });
    print!("{comparison}");
}

fn main() {
    let mut sets = isle_corpus::sets();
    sets.retain(|set| set.version == isle_corpus::CURRENT);
    let mut measurements = MEASUREMENTS.to_vec();
    let (set_names, others): (Vec<String>, Vec<String>) = (std::env::args().skip(1))
        .filter(|word| word != "--bench")
        .partition(|word| sets.iter().any(|set| set.name == word));
    let known = MEASUREMENTS.map(|measurement| measurement.0);
    if let Some(word) = others.iter().find(|word| !known.contains(&word.as_str())) {
        eprintln!(
            "error: `{word}` is no rule set, nor one of {}",
            known.join(", ")
        );
        std::process::exit(2);
    }
    let is_chosen = |names: &[String], name| names.is_empty() || names.iter().any(|it| it == name);
    sets.retain(|set| is_chosen(&set_names, set.name));
    measurements.retain(|measurement| is_chosen(&others, measurement.0));
    measurements
        .iter()
        .for_each(|measurement| measurement.1(&sets));
}
