//! Very large, deep and wide programs, through an unoptimised `islec`. The benchmark `commands` of
//! `benches/compiler` runs the same shapes at full size.

use crate::host::rustc;
use isle_test_kit::{Folder, run};

fn stress(shape: &str, size: usize) -> Option<Folder> {
    let script = isle_test_kit::shared()?.join("tools/stress.py");
    let folder = Folder::with(&[]);
    let printed = run(&mut folder.command(
        "python3",
        &[script.to_str().unwrap(), shape, &size.to_string()],
    ));
    folder.write("g.isle", &printed.stdout);
    Some(folder)
}

#[test]
fn input_within_the_limits_compiles() {
    let sizes = [
        ("ints", 10_000),
        ("variants", 10_000),
        ("chain", 10_000),
        ("priorities", 2000),
        ("columns", 40),
        ("deep-pattern", 254),
        ("deep-expr", 255),
        ("macros", 8),
        ("macros-wide", 8),
    ];
    for (shape, size) in sizes {
        let Some(folder) = stress(shape, size) else {
            return;
        };
        let code = folder.output(&["g.isle"]);
        assert!(
            code.contains("pub fn constructor_")
                && code.len() < 200_000 + 40 * folder.read("g.isle").len(),
            "{shape}"
        );
    }
}

#[test]
fn rustc_takes_the_deepest_and_widest_code() {
    for (shape, size) in [
        ("deep-pattern", 254),
        ("deep-expr", 255),
        ("ints", 1000),
        ("variants", 600),
        ("priorities", 300),
        ("columns", 20),
    ] {
        let Some(folder) = stress(shape, size) else {
            return;
        };
        folder.write("main.rs", "pub mod g;");
        folder.output(&["g.isle", "-o", "g.rs"]);
        assert_eq!(
            rustc(
                &folder,
                &["--edition=2021", "--crate-type=lib", "--emit=metadata"]
            )
            .stderr,
            "",
            "{shape}"
        );
    }
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let sizes = [
        ("deep-pattern", 100_000),
        ("deep-expr", 100_000),
        ("parens", 100_000),
        ("macros", 300),
        ("macros-wide", 300),
        ("columns", 300),
    ];
    for (shape, size) in sizes {
        let Some(folder) = stress(shape, size) else {
            return;
        };
        let refusal = folder.refusal(&["g.isle", "--message-format=short"]);
        assert!(
            refusal.lines().count() == 1
                && refusal.contains("error[limit]")
                && refusal.contains("limit of"),
            "{shape}: {refusal}"
        );
    }
}

#[test]
fn deep_comments_bindings_and_alternatives_are_safe() {
    let with = |pattern: String| {
        Folder::with(&[(
            "g.isle",
            &format!("(decl partial f (u8) u8) (rule (f {pattern}) 0)"),
        )])
    };
    with(format!(
        "{}{} _",
        "(; ".repeat(50_000),
        " ;)".repeat(50_000)
    ))
    .output(&["g.isle"]);
    assert!(
        with("x @ ".repeat(50_000) + "_")
            .refusal(&["g.isle"])
            .contains("limit of 256")
    );
    with(format!("(and {})", "(or _ 1) ".repeat(400))).output(&["g.isle"]);
    let loops = format!(
        "(decl multi m (u8) u8) (extern extractor m m) (decl multi f (u8) u8) (rule (f (and {})) 0)",
        "(or _ (m 1)) ".repeat(40)
    );
    assert!(
        Folder::with(&[("g.isle", &loops)])
            .refusal(&["g.isle"])
            .contains("limit of 4096")
    );
}

#[test]
fn a_long_comment_may_span_any_number_of_lines() {
    let filler = "(rule é\n".repeat(40_000);
    let found = crate::host::errors(&format!(
        "(; {filler} ;)\n(decl f () u8)\n(rule (f) missing)"
    ));
    assert_eq!(
        found,
        ["40003:11: error[unknown-name]: unknown variable `missing`"]
    );
}
