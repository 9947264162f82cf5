//! Listings of the idioms in `idioms/`. Review changes with `cargo insta review`.

use isle_backend::{Compiler, Options};
use isle_x64::{Feature, Features, X64};
use std::{fs, path::Path};

fn listing(topic: &str, features: Features) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/idioms/{topic}.clif"));
    let module = isle_ir::parse(&fs::read_to_string(path).unwrap()).unwrap();
    let options = Options {
        trace: true,
        check_allocation: true,
        swar: false,
        ..Options::default()
    };
    let mut compiler = Compiler::new(X64::new(features), options);
    let listings: Vec<String> = module
        .functions
        .iter()
        .map(|function| compiler.listing(function).unwrap())
        .collect();
    listings.join("\n")
}

#[test]
fn on_plain_x86_64() {
    for topic in [
        "addresses",
        "control",
        "division",
        "features",
        "folding",
        "missed-folds",
        "simplifier",
        "vectors",
        "wide",
    ] {
        insta::assert_snapshot!(topic, listing(topic, Features::baseline()));
    }
}

#[test]
fn with_long_vectors() {
    let avx2 = Features::baseline().with(Feature::Avx2);
    for topic in ["long", "long-loops", "logic"] {
        insta::assert_snapshot!(format!("{topic}_avx2"), listing(topic, avx2));
        insta::assert_snapshot!(format!("{topic}_all"), listing(topic, Features::ALL));
    }
}

#[test]
fn with_every_feature() {
    insta::assert_snapshot!("features_all", listing("features", Features::ALL));
    for topic in ["masked", "shuffles", "vectors", "wide-atomics"] {
        insta::assert_snapshot!(format!("{topic}_all"), listing(topic, Features::ALL));
    }
}
