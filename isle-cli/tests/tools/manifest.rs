use isle_test_kit::{Folder, islec_path, run};

const MANIFEST: &str = "\
[sets.one]
files = ['prelude.isle', 'one']
[sets.two]
files = ['prelude.isle', 'two.isle']
";

fn project() -> Folder {
    Folder::with(&[
        ("isle.toml", MANIFEST),
        ("prelude.isle", "(decl  f (u8) u8)\n"),
        ("one/a.isle", "(rule 1 (f 0) 10)\n"),
        ("one/b.isle", "(rule (f _) 11)\n"),
        ("one/.#a.isle", "an editor's lock"),
        ("two.isle", "(rule  (f _) 22)\n"),
    ])
}

#[test]
fn commands_take_their_files_from_the_nearest_manifest() {
    let folder = project();
    assert_eq!(
        folder.output(&["eval", "--set", "two", "-e", "(f 0)"]),
        "22\n"
    );
    let mut below = folder.command(islec_path(), &["eval", "--set", "one", "-e", "(f 0)"]);
    assert_eq!(run(below.current_dir(folder.path("one"))).stdout, "10\n");

    folder.output(&["fmt"]);
    assert_eq!(folder.read("two.isle"), "(rule (f _) 22)\n");
    folder.output(&["check"]);
    folder.write("two.isle", "(rule (f _) 256)");
    assert!(
        folder
            .refusal(&["check", "--message-format=short"])
            .starts_with("two.isle:1:13")
    );
}

#[test]
fn a_missing_choice_is_wrong_usage() {
    let folder = project();
    for args in [&["eval", "-e", "1"][..], &["check", "--set", "three"]] {
        let outcome = folder.islec(args);
        assert!(
            outcome.code == 2 && outcome.stderr.contains("one, two"),
            "{outcome:?}"
        );
    }
    for command in ["check", "fmt"] {
        assert_eq!(Folder::with(&[]).islec(&[command]).code, 2);
    }
}

#[test]
fn a_fault_in_the_manifest_is_located() {
    let deep = format!("sets = {}", "[".repeat(60_000));
    for (text, expected) in [
        (
            "[sets.a]\nfile = []",
            "2:1: error[manifest]: expected `files`, found `file`",
        ),
        (
            "[sets.a]\nfiles = ['é', 'gone.isle']",
            "2:11: error[manifest]: cannot read `é`",
        ),
        (
            "[sets.a]\nfiles = [1]",
            "2:10: error[manifest]: expected a path",
        ),
        (
            "[sets.a]\nfiles = []",
            "2:9: error[manifest]: expected a list",
        ),
        ("[sets.a", "1:8: error[manifest]"),
        ("sets = 1", "1:8: error[manifest]: expected a table"),
        ("", "1:1: error[manifest]: `sets` is missing"),
        (&deep, ""),
    ] {
        let complaint =
            Folder::with(&[("isle.toml", text)]).refusal(&["check", "--message-format=short"]);
        assert!(
            complaint.contains(&format!("isle.toml:{expected}")),
            "{complaint}"
        );
    }
}

const BUILD_SCRIPT: &str = r#"fn main() {
    isle_codegen::Build::new().set("one").source("made.isle", "(rule 2 (f 1) 12)").compile("rules");
}"#;

const HOST: &str = r#"mod rules { include!(concat!(env!("OUT_DIR"), "/rules.rs")); }
struct Host;
impl rules::Context for Host {}
fn main() { print!("{}", rules::constructor_f(&mut Host, 2)); }"#;

#[test]
fn a_build_script_reads_the_manifest_and_tells_the_commands_what_it_made() {
    let folder = project();
    let codegen = isle_test_kit::repository().join("isle-codegen");
    let package =
        "[package]\nname = 'host'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false";
    folder.write(
        "Cargo.toml",
        &format!("{package}\n[build-dependencies]\nisle-codegen.path = {codegen:?}"),
    );
    folder.write("build.rs", BUILD_SCRIPT);
    folder.write("src/main.rs", HOST);
    std::fs::copy(
        isle_test_kit::repository().join("Cargo.lock"),
        folder.path("Cargo.lock"),
    )
    .unwrap();
    let cargo_run = |coverage| {
        let mut cargo = folder.command(env!("CARGO"), &["run", "--offline", "--quiet"]);
        let outcome = run(cargo
            .env("ISLEC_COVERAGE", coverage)
            .env_remove("ISLEC_COUNTS"));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome.stdout
    };
    assert_eq!(cargo_run("0"), "11");
    assert_eq!(
        folder.output(&["eval", "--set", "one", "-e", "(f 1)"]),
        "12\n"
    );

    folder.write("one/c.isle", "(rule 1 (f 2) 13)");
    assert_eq!(cargo_run("0"), "13");
    assert!(!folder.path("islec-counts").exists());
    cargo_run("1");
    let report = folder.output(&["cover", "islec-counts", "--set", "one"]);
    assert!(
        report.ends_with("\n1 of 4 rules fired (25.0%)\n"),
        "{report}"
    );

    // Neither cargo nor the cache may miss a change to an imported file.
    let rule =
        "(import \"../src/ir.rs\" Op) (rule 1 (f 2) (match (Op.Leaf 7) ((Op.Leaf 7) 14) (_ 15)))";
    folder.write("one/c.isle", rule);
    folder.write("src/main.rs", &format!("mod ir; use ir::*; {HOST}"));
    for fields in ["u8", "i64"] {
        folder.write(
            "src/ir.rs",
            &format!("#[derive(Clone)] pub enum Op {{ Leaf({fields}) }}"),
        );
        assert_eq!(cargo_run("0"), "14");
    }

    std::fs::remove_file(folder.path("isle.toml")).unwrap();
    assert_eq!(folder.output(&["eval", "-e", "(f 1)"]), "12\n");
}

#[test]
fn before_a_first_build_commands_say_once_what_is_missing() {
    let manifest = "[sets.a]\nfiles = ['a.isle']\ngenerated-by = 'host'\n\
                    [sets.b]\nfiles = ['b.isle']\ngenerated-by = 'host'";
    let rule = "(rule (f _) 1)\n";
    let folder = Folder::with(&[("isle.toml", manifest), ("a.isle", rule), ("b.isle", rule)]);
    for command in [&["check"][..], &["test", "--set", "a"], &["--set", "b"]] {
        assert_eq!(
            folder.refusal(&[command, &["--message-format=short"]].concat()),
            "error[incomplete-set]: the rules need files that a build generates: \
             run `cargo check -p host`\n"
        );
    }
    folder.output(&["fmt", "--check"]);

    let made = "target/debug/build/host-0/out/made.isle";
    folder.write(made, "(decl f (u8) u8)");
    let record = isle_codegen::BuildRecord {
        package: folder.path(""),
        set: isle_codegen::RuleSet {
            name: "host/a".into(),
            files: vec![folder.path(made), folder.path("a.isle")],
            generated: vec![folder.path(made)],
            ..Default::default()
        },
    };
    folder.write(&made.replace("made.isle", "a.isle-set"), &record.to_text());
    let outcome = folder.islec(&["check"]);
    assert!(
        outcome.code == 0 && outcome.stderr.contains("the set `b`"),
        "{outcome:?}"
    );
    assert!(
        folder
            .refusal(&["check", "--set", "b"])
            .contains("features")
    );
}

#[test]
fn part_of_a_set_gets_one_error() {
    let rules: String = (0..40).map(|n| format!("(rule (f{n} x) x)\n")).collect();
    let folder = Folder::with(&[("part.isle", &rules)]);
    assert_eq!(
        folder.refusal(&["check", "part.isle", "--message-format=short"]),
        "part.isle:1:8: error[incomplete-set]: files seem to be missing from the rule set: \
         nothing declares `f0`, `f1`, `f2` and 37 more\n"
    );
}
