//! Compiles generated code together with a host.

use isle_test_kit::{Folder, Outcome, run};

/// Compiles `main.rs`, with every warning an error.
pub fn rustc(folder: &Folder, args: &[&str]) -> Outcome {
    run(folder
        .command(
            "rustc",
            &["main.rs", "-Dwarnings", "-Cdebuginfo=0", "-o", "host"],
        )
        .args(args))
}

pub fn run_built(folder: &Folder) -> String {
    let outcome = run(&mut folder.command(folder.path("host"), &[]));
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.stdout.trim_end().to_owned()
}

/// What `host` prints, with `rules` as its module `g`. Both forms of output must agree.
pub fn prints(rules: &str, host: &str) -> String {
    let folder = Folder::with(&[("g.isle", rules), ("main.rs", &format!("mod g;\n{host}"))]);
    let [readable, compact] = [
        (&[][..], "--edition=2021"),
        (&["--compact"], "--edition=2024"),
    ]
    .map(|(form, edition)| {
        folder.output(&[&["g.isle", "-o", "g.rs"], form].concat());
        let built = rustc(&folder, &[edition]);
        assert_eq!(built.code, 0, "{}", built.stderr);
        run_built(&folder)
    });
    assert_eq!(readable, compact);
    readable
}

pub fn rust_for(rules: &str) -> String {
    Folder::with(&[("g.isle", rules)]).output(&["g.isle"])
}

/// The lines that `islec check` refuses `rules` with.
pub fn errors(rules: &str) -> Vec<String> {
    let refusal =
        Folder::with(&[("g.isle", rules)]).refusal(&["check", "g.isle", "--message-format=short"]);
    refusal
        .lines()
        .map(|line| line.trim_start_matches("g.isle:").to_owned())
        .collect()
}
