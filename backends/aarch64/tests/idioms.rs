//! Listings of the idioms in `idioms/`. Review changes with `cargo insta review`.

use isle_aarch64::{Aarch64, Feature, Features};
use isle_backend::{Compiler, Options};
use std::{fs, path::Path};

/// Each function on the baseline CPU, and again with every feature where that changes it.
fn listing(topic: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/idioms/{topic}.clif"));
    let module = isle_ir::parse(&fs::read_to_string(path).unwrap()).unwrap();
    let options = Options {
        trace: true,
        check_allocation: true,
        ..Options::default()
    };
    let mut compilers = [Features::baseline(), Features::ALL.with(Feature::Csdb)]
        .map(|features| Compiler::new(Aarch64::new(features), options));
    let mut text = String::new();
    for function in &module.functions {
        let [baseline, full] =
            (compilers.each_mut()).map(|compiler| compiler.listing(function).unwrap());
        text += &baseline;
        if full != baseline {
            text += &full.replacen(':', ", with all features:", 1);
        }
        text += "\n";
    }
    text
}

#[test]
fn idioms_get_their_instructions() {
    for topic in [
        "arithmetic",
        "atomics",
        "bits",
        "carries",
        "control",
        "floats",
        "lanes",
        "memory",
        "missed-folds",
        "vectors",
    ] {
        insta::assert_snapshot!(topic, listing(topic));
    }
}
