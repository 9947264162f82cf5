//! The examples in the manual work, and its links lead somewhere.

use std::path::Path;

use isle_test_kit::manual::{Page, pages};
use isle_test_kit::{islec_path, repository};

use crate::host::{run_built, rustc};

/// The pages on `isle-llc`, and the list of diagnostics, have tests of their own.
#[test]
fn each_example_does_what_its_page_says() {
    for page in pages() {
        if !page.runs("isle-llc") && !page.path.ends_with("diagnostics.md") {
            page.follow(Path::new(&islec_path()));
        }
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let broken = |page: &Page| {
        let links = page.broken_links();
        (!links.is_empty()).then(|| format!("{}: {links:?}", page.path.display()))
    };
    assert_eq!(
        pages().iter().filter_map(broken).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn the_tutorials_host_runs() {
    let folder = Page::read(repository().join("docs/tutorial.md")).follow(Path::new(&islec_path()));
    let host = folder.read("src/main.rs");
    folder.write("main.rs", &host.replace("env!(\"OUT_DIR\")", "\".\""));
    folder.output(&["src/lower.isle", "-o", "lower.rs"]);
    assert_eq!(rustc(&folder, &["--edition=2024"]).stderr, "");
    assert_eq!(run_built(&folder), "li r1, 5");
}
