use isle_test_kit::{Folder, run};

const TYPES: &str = "(decl size (u8) u8)\n(rule zero 1 (size 0) 0)\n";
const RULES: &str = "\
(rule small 1 (size n @ (or 1 2)) (match n (1 1) (_ 2)))
(rule never 1 (size ; odd
                    3) 3)
(rule (size _) 9)
";

/// Calls `size` on each argument, on a thread of its own; `abort` ends it without any clean-up.
const HOST: &str = r#"
#![forbid(unsafe_code)]
#![deny(warnings)]
mod rules;
struct Host;
impl rules::Context for Host {}
fn main() {
    rules::constructor_size(&mut Host, 0);
    rules::constructor_size(&mut Host, 0);
    for arg in std::env::args().skip(1) {
        let Ok(number) = arg.parse() else { std::process::abort() };
        std::thread::spawn(move || rules::constructor_size(&mut Host, number)).join().unwrap();
    }
}
"#;

fn built_host(flags: &[&str]) -> Folder {
    let folder = Folder::with(&[("a.isle", TYPES), ("b.isle", RULES), ("main.rs", HOST)]);
    folder.output(&[&["a.isle", "b.isle", "-o", "rules.rs"], flags].concat());
    let built = run(&mut folder.command("rustc", &["--edition=2021", "main.rs"]));
    assert_eq!(built.code, 0, "{}", built.stderr);
    folder
}

fn run_host(folder: &Folder, counts: &str, args: &[&str]) {
    run(folder
        .command(folder.path("main"), args)
        .env("ISLEC_COUNTS", counts));
}

fn counts_file(folder: &Folder) -> String {
    let file = folder.path("counts").read_dir().unwrap().next().unwrap();
    format!("counts/{}", file.unwrap().file_name().display())
}

#[test]
fn runs_are_merged_and_reported() {
    let folder = built_host(&["--coverage"]);
    run_host(&folder, "counts", &["1", "2", "7"]);
    run_host(&folder, "counts", &["1"]);
    assert_eq!(
        folder.output(&["cover", "counts", "a.isle", "b.isle"]),
        "b.isle:2:1: never fired: never (size 3)\n\
         a.isle: 1 of 1 rules fired (100.0%)\n\
         b.isle: 2 of 3 rules fired (66.6%)\n\
         3 of 4 rules fired (75.0%)\n"
    );
    let lcov = folder.output(&[
        "cover",
        &counts_file(&folder),
        "a.isle",
        "b.isle",
        "--format",
        "lcov",
    ]);
    let lines = lcov
        .lines()
        .filter(|line| ["SF", "DA", "LH"].contains(&&line[..2]));
    assert_eq!(
        lines.collect::<Vec<_>>(),
        [
            "SF:a.isle",
            "DA:2,4",
            "LH:1",
            "SF:b.isle",
            "DA:1,3",
            "DA:2,0",
            "DA:4,1",
            "LH:2"
        ]
    );

    let demand = ["cover", "counts", "a.isle", "b.isle", "--require-all"];
    assert_eq!(folder.islec(&demand).code, 1);
    run_host(&folder, "counts", &["3", "abort"]);
    assert!(
        folder
            .output(&demand)
            .ends_with("4 of 4 rules fired (100.0%)\n")
    );
}

#[test]
fn counts_outlive_comments_but_no_change_to_a_rule() {
    let folder = built_host(&["--coverage", "--compact"]);
    run_host(&folder, "counts", &["1"]);
    let file = counts_file(&folder);
    folder.write(
        "moved.isle",
        &format!(";; new\n{}", RULES.replace("; odd", "")),
    );
    let report = folder.output(&["cover", &file, "moved.isle", "a.isle"]);
    assert!(
        report.starts_with("moved.isle:3:1: never fired: never (size 3)\nmoved.isle:5:1: never")
    );

    folder.write("moved.isle", &RULES.replace("9", "8"));
    for counts in [&file, "counts"] {
        let complaint = folder.refusal(&["cover", counts, "moved.isle", "a.isle"]);
        assert!(complaint.contains("from other rules"), "{complaint}");
    }

    let good = folder.read(&file);
    let start = good.split(' ').take(3).collect::<Vec<_>>().join(" ");
    for (text, reason) in [
        (good.replace("counts 1", "counts 2"), "bad:1: this version"),
        (format!("{start} 0:1\n{start} 4:1\n"), "bad:2: this is not"),
        (format!("{start} 0:-1\n"), "bad:1: this is not"),
        (format!("{start} 0:1"), "bad:1: this is not"),
        (String::new(), "holds no counts"),
    ] {
        folder.write("bad", &text);
        let complaint = folder.refusal(&["cover", "bad", "a.isle", "b.isle"]);
        assert!(complaint.contains(reason), "{complaint}");
    }
}

#[test]
fn without_the_option_nothing_is_generated() {
    let folder = Folder::with(&[("a.isle", TYPES), ("b.isle", RULES)]);
    let code = |flags: &[&str]| folder.output(&[&["a.isle", "b.isle"], flags].concat());
    assert!(code(&["--coverage"]).contains("isle_coverage"));
    assert!(!code(&[]).contains("isle_coverage"));
}
