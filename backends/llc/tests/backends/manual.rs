//! The manual's examples of `isle-llc` work.

use std::path::Path;

use isle_test_kit::manual::pages;

#[test]
fn each_example_does_what_its_page_says() {
    let mut pages = pages();
    pages.retain(|page| page.runs("isle-llc"));
    assert!(pages.iter().any(|page| page.path.ends_with("isle-llc.md")));
    for page in pages {
        page.follow(Path::new(env!("CARGO_BIN_EXE_isle-llc")));
    }
}
