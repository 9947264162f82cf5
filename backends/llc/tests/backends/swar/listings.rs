//! The instructions that tricks become, as people write them.
//!
//! The first line of each file in `clif/tricks` is about the file's first function. `; uses: A|B`
//! says that it has one of those instructions and no loop.
//! The files' `; run:` lines are checked with the other execution tests.

use crate::differential::parse;
use crate::tools::test_path;
use isle_ir::Function;
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_opt::Flow;
use isle_testkit::clif_files;

/// What an Ice Lake has for scalar code.
const FEATURES: &[&str] = &[
    "bmi1",
    "bmi2",
    "lzcnt",
    "popcnt",
    "pclmulqdq",
    "sse4.2",
    "gfni",
];

fn has_loop(function: &Function) -> bool {
    let mut flow = Flow::default();
    flow.compute(function);
    flow.has_cycles
}

#[test]
fn each_file_has_the_instructions_that_it_names() {
    let cpu = Cpu::with_features(Arch::X64, FEATURES).unwrap();
    let mut compiler = Compiler::new(cpu, Options::default());
    let mut wrong = Vec::new();
    for path in clif_files(&test_path("clif/tricks")) {
        let text = std::fs::read_to_string(&path).unwrap();
        let names = text
            .lines()
            .next()
            .unwrap()
            .strip_prefix("; uses: ")
            .unwrap();
        let module = parse(&text);
        compiler.set_data(&module.data);
        let listing = compiler.listing(&module.functions[0]).unwrap();
        let has_one = names.split('|').any(|name| listing.contains(name));
        let holds = has_one && !has_loop(&compiler.optimized(&module.functions[0]));
        wrong.extend((!holds).then(|| format!("{}\n{listing}", path.display())));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
