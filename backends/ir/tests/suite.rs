//! The shared CLIF suite: in the interpreter, through the printer, and cut short.

use isle_ir::{Interpreter, Stop, parse, parse_expectations};
use std::fs;

/// The name and text of each file, or nothing if the suite is absent.
fn suite() -> Vec<(String, String)> {
    let Some(root) = isle_test_kit::shared() else {
        return Vec::new();
    };
    let entries = ["clif/cranelift", "clif/regressions", "runtests"]
        .map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let paths = entries
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let clif = paths.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "clif")
    });
    clif.map(|path| {
        (
            path.display().to_string(),
            fs::read_to_string(path).unwrap(),
        )
    })
    .collect()
}

#[test]
fn every_line_passes_before_and_after_printing() {
    let mut failures = Vec::new();
    for (name, text) in suite() {
        let parsed = parse(&text).unwrap_or_else(|error| panic!("{name}:{error}"));
        let printed =
            parse(&parsed.to_string()).unwrap_or_else(|error| panic!("{error}\n{parsed}"));
        let expectations =
            parse_expectations(&text, &parsed).unwrap_or_else(|error| panic!("{name}:{error}"));
        let marked = |line: &&str| {
            ["; run", "; must-trap"]
                .iter()
                .any(|mark| line.trim_start().starts_with(mark))
        };
        assert_eq!(
            expectations.len(),
            text.lines().filter(marked).count(),
            "{name}"
        );
        for (module, expectation) in expectations
            .iter()
            .flat_map(|each| [(&parsed, each), (&printed, each)])
        {
            let actual = Interpreter::new(module).call(expectation.function, &expectation.args);
            let passed = match &actual {
                Ok(results) => expectation.outcome.accepts(Ok(results)),
                Err(Stop::Trap(code)) => expectation.outcome.accepts(Err(*code)),
                Err(_) => false,
            };
            if !passed {
                failures.push(format!("{name}:{}: {actual:x?}", expectation.line));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn damaged_files_give_located_errors_or_valid_functions() {
    // The wider tests are many and much alike, so one in eight will do.
    let chosen = |(index, (name, _)): &(usize, (String, String))| {
        !name.contains("runtests") || index % 8 == 0
    };
    for (_, (_, text)) in suite().into_iter().enumerate().filter(chosen) {
        let first = &text[..text.find("\n}").map_or(0, |end| end + 2)];
        let start = first.find("\nfunction").unwrap_or(0);
        for cut in
            (start..first.len().min(start + 400)).filter(|&cut| first.is_char_boundary(cut + 1))
        {
            for filler in ["", "1", "é"] {
                let damaged = format!("{}{filler}{}", &first[..cut], &first[cut + 1..]);
                match parse(&damaged) {
                    Ok(module) => assert!(parse(&module.to_string()).is_ok(), "{damaged}"),
                    Err(error) => assert!(damaged.get(error.span).is_some(), "{damaged}"),
                }
            }
        }
    }
}
