//! Every rule of the backends fires on some input of the other tests.

use crate::differential::{Config, parse, unless_unsupported};
use crate::tools::test_path;
use crate::{generated, guard_pages, large, operations, swar};
use isle_llc::ir::Module;
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_syntax::ast::DefinitionKind;
use isle_syntax::{Sources, read_definitions};
use isle_testkit::generate::program;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The file name and name of each rule that fires for `arch`.
fn fired(arch: Arch, modules: &[Module]) -> BTreeSet<(&'static Path, &'static str)> {
    let mut fired = BTreeSet::new();
    let traced = |options| Options {
        trace: true,
        ..options
    };
    let configs = Config::all().filter(|config| config.arch == arch);
    // Some rules fire neither with no features nor with all. Each target knows one of these names.
    let between = ["csdb", "avx2"].map(|name| Cpu::with_features(arch, &[name]).ok());
    let compilers = (configs.map(|config| config.translator(traced(config.options())))).chain(
        between
            .into_iter()
            .flatten()
            .map(|cpu| Compiler::new(cpu, traced(Options::default()))),
    );
    for mut compiler in compilers {
        for function in modules.iter().flat_map(|module| &module.functions) {
            unless_unsupported(compiler.compile(function));
        }
        fired.extend(
            compiler
                .fired_rules()
                .iter()
                .filter_map(|rule| Some((Path::new(rule.file), rule.name?))),
        );
    }
    fired
}

fn files_under(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path, extension)
            } else {
                vec![path]
            }
        })
        .collect();
    files.retain(|path| path.extension().is_some_and(|its| its == extension));
    files.sort();
    files
}

fn backends() -> PathBuf {
    test_path("../..").canonicalize().unwrap()
}

/// The places and names of the rules of a crate that have not fired, or have no name.
fn silent_rules(package: &str, fired: &BTreeSet<(&Path, &str)>) -> Vec<String> {
    let mut files = files_under(&backends().join(package).join("isle"), "isle");
    // Real targets need only some of these. The tests of `isle-opt` fire them all on a minimal one.
    files.retain(|path| !path.starts_with(backends().join("opt/isle/wide")));
    let sources = Sources::load(&files).unwrap();
    let (mut count, mut silent) = (0, Vec::new());
    for (file, path) in sources.ids().zip(&files) {
        for definition in read_definitions(&sources, file).definitions {
            let DefinitionKind::Rule(rule) = definition.kind else {
                continue;
            };
            let name = rule.name.map_or("(no name)", |name| name.text);
            count += 1;
            if !fired
                .iter()
                .any(|fired| fired.1 == name && fired.0.file_name() == path.file_name())
            {
                silent.push(format!("{} {name}", sources.describe(definition.span)));
            }
        }
    }
    println!("{package}: {} of {count} rules fired", count - silent.len());
    assert!(count > 0);
    silent
}

#[test]
fn every_rule_fires() {
    let batches = [
        generated::idioms(),
        operations::on_constants(),
        guard_pages::loaded_operands(),
        large::long_table(),
        operations::wide_on_registers(),
        operations::wide_on_constants(),
        operations::wide_accesses(),
    ];
    let modules: Vec<Module> = (batches.into_iter().map(|batch| batch.module))
        .chain([operations::on_registers().module, swar::module()])
        .chain(
            generated::SEEDS
                .take(50)
                .map(|seed| parse(&program(seed).text)),
        )
        .chain(
            files_under(&backends(), "clif")
                .iter()
                .map(|path| parse(&fs::read_to_string(path).unwrap())),
        )
        .collect();
    let [x64, aarch64] = Arch::ALL.map(|arch| fired(arch, &modules));
    let silent = [
        ("opt", &(&x64 | &aarch64)),
        ("x64", &x64),
        ("aarch64", &aarch64),
    ]
    .map(|(package, fired)| silent_rules(package, fired))
    .concat();
    assert!(
        silent.is_empty(),
        "add a function to tests/clif that fires each of these, or delete it:\n{}",
        silent.join("\n")
    );
}
