//! Hosts that were written for each shape of the peer build unchanged, and give the same results.

use crate::{cargo, package, try_cargo};
use isle_test_kit::Folder;

const RULES: &str = "
    (decl multi digits (u8) u8)
    (extern extractor digits digits)
    (decl multi each (u8) u8)
    (rule (each (digits d)) d)
    (decl multi twice (u8) u8)
    (rule (twice n) (each n))
    (decl REC count (u8) u8)
    (rule 1 (count 0) 7)
    (rule (count _) (count 0))";

const ITERATOR_HOST: &str = "
    impl Context for () {
        type digits_iter = ContextIterWrapper<u8, std::ops::Range<u8>, ()>;
        fn digits(&mut self, n: u8) -> Self::digits_iter { (0..n).into() }
    }
    fn results() -> Vec<u8> {
        let mut found = constructor_twice(&mut (), 10);
        std::iter::from_fn(|| found.next(&mut ())).collect()
    }";

const SINK_HOST: &str = "
    const MAX_ISLE_RETURNS: usize = 8;
    impl Context for () {
        type digits_returns = ContextIterWrapper<Vec<u8>, ()>;
        fn digits(&mut self, n: u8, returns: &mut Self::digits_returns) { returns.extend(0..n) }
    }
    fn results() -> Vec<u8> {
        let mut found = Vec::new();
        constructor_twice(&mut (), 10, &mut found);
        found
    }";

const SPLITTING: &str = "prefixes: vec![], emit_logging: false, split_match_arms: true, match_arm_split_threshold: None";

/// A release, its options after the first, what its rules must say, and its host.
const HOSTS: [(&str, &str, &str, &str, &str); 5] = [
    ("0.95.1", "", "(type u8 (primitive u8))", "", ITERATOR_HOST),
    ("0.103.0", "", "(type u8 (primitive u8))", "", SINK_HOST),
    ("0.120.0", "prefixes: vec![]", "", "", SINK_HOST),
    ("0.129.0", SPLITTING, "", "", SINK_HOST),
    ("0.130.0", SPLITTING, "", "rec", SINK_HOST),
];

fn name(version: &str) -> String {
    format!("host-{}", version.replace('.', "-"))
}

#[test]
fn hosts_of_each_release_give_the_same_results() {
    let folder = Folder::with(&[(
        "Cargo.toml",
        "[workspace]\nmembers = ['*']\nresolver = '2'\n",
    )]);
    for (version, options, prelude, rec, host) in HOSTS {
        let name = name(version);
        package(
            &folder,
            &name,
            &name,
            &format!("[build-dependencies]\ncranelift-isle = '={version}'"),
        );
        folder.write(
            &format!("{name}/rules.isle"),
            &format!("{prelude}{}", RULES.replace("REC", rec)),
        );
        // It searches the generated text, as some real build scripts do.
        let build = format!(
            r#"use cranelift_isle::{{codegen::CodegenOptions, compile::from_files}};
            static OPTIONS: CodegenOptions = CodegenOptions {{ exclude_global_allow_pragmas: true, {options} }};
            fn main() {{
                let code = from_files(["rules.isle"], &OPTIONS).unwrap();
                assert!(code.contains("fn digits(&mut self, arg0: u8"));
                std::fs::write(std::env::var("OUT_DIR").unwrap() + "/rules.rs", code).unwrap();
            }}"#
        );
        folder.write(&format!("{name}/build.rs"), &build);
        let main = format!(
            r#"#[allow(dead_code, unreachable_code, unreachable_patterns, unused_imports, unused_variables)]
            #[allow(non_snake_case, unused_mut, irrefutable_let_patterns, unused_assignments, non_camel_case_types)]
            mod rules {{ include!(concat!(env!("OUT_DIR"), "/rules.rs")); }}
            extern crate alloc;
            use rules::*;
            type ConstructorVec<T> = Vec<T>;
            {host}
            fn main() {{ print!("{{:?}} {{}}", results(), constructor_count(&mut (), 3)); }}"#
        );
        folder.write(&format!("{name}/src/main.rs"), &main);
    }
    let results = || {
        HOSTS.map(|(version, ..)| {
            let outcome = cargo(&folder, &["run", "--quiet", "--package", &name(version)]);
            (outcome.stdout, outcome.stderr)
        })
    };
    let on_peer = results().map(|(printed, _)| (printed, String::new()));
    assert_eq!(
        folder.output(&["adopt"]).matches("now uses islec").count(),
        HOSTS.len()
    );
    assert_eq!(results(), on_peer);

    folder.write("host-0-130-0/rules.isle", &RULES.replace("REC", ""));
    assert!(
        try_cargo(&folder, &["build"])
            .stderr
            .contains("error[missing-rec]")
    );
}
