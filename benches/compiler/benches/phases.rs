//! Each phase on each of Cranelift's six rule sets, beside the peer's whole compile.

use isle_bench::{Races, Table, time};
use isle_codegen::Options;
use isle_syntax::Sources;

const COLUMNS: [&str; 6] = [
    "parse",
    "check",
    "tries",
    "generate compact",
    "generate readable",
    "cranelift-isle",
];

fn main() {
    let mut races = Races::from_args();
    let mut table = Table::new("Phases (ms)", &COLUMNS);
    let sets = isle_corpus::sets().into_iter();
    for set in sets.filter(|set| set.version == isle_corpus::CURRENT) {
        let parse = || Sources::load(&set.files).unwrap();
        let sources = parse();
        let check = || isle_codegen::check(&sources, &isle_sema::Options::default());
        let checked = check();
        let tries = || {
            let build =
                |(term, matcher)| isle_codegen::trie::build(&checked.program, term, matcher);
            checked.matchers.iter().map(build).collect::<Vec<_>>()
        };
        let generate = |compact| {
            let options = Options {
                compact,
                ..Options::default()
            };
            isle_codegen::generate(&sources, &checked, &options)
        };
        let peer = || cranelift_isle::compile::from_files(&set.files, &Default::default()).unwrap();
        let seconds = races.run(set.name, COLUMNS.len(), |column, calls| match column {
            0 => time(calls, parse),
            1 => time(calls, check),
            2 => time(calls, tries),
            3 | 4 => time(calls, || generate(column == 3)),
            _ => time(calls, peer),
        });
        table.push_scaled(set.name, seconds, 1e3);
    }
    print!("{table}");
}
