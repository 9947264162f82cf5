//! Very large, deep and wide programs. All are valid ISLE but `parens`.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

/// Gives each line of the program of a size to the second argument.
type Lines = fn(usize, &mut dyn FnMut(String));

/// The name of each shape, and the sizes at which it is worth measuring.
pub const SHAPES: &[(&str, &[usize], Lines)] = &[
    ("ints", &[10_000, 100_000], |n, line| {
        line("(decl f (u64) u64) (rule 0 (f _) 0)".into());
        (0..n).for_each(|i| line(format!("(rule 1 (f {i}) {})", i + 1)));
    }),
    ("variants", &[10_000, 100_000], |n, line| {
        line("(decl f (E) u32) (type E (enum".into());
        (0..n).for_each(|i| line(format!("(V{i} (x u32))")));
        line("))".into());
        (0..n).for_each(|i| line(format!("(rule (f (E.V{i} x)) x)")));
    }),
    ("chain", &[10_000, 100_000], |n, line| {
        (0..n).for_each(|i| {
            line(format!(
                "(decl t{i} (u32) u32) (rule (t{i} x) (t{} x))",
                i + 1
            ))
        });
        line(format!("(decl t{n} (u32) u32) (rule (t{n} x) x)"));
    }),
    ("priorities", &[1000, 10_000], |n, line| {
        line("(decl partial f (u32) u32)".into());
        (0..n).for_each(|i| {
            line(format!(
                "{} (rule {i} (f (e{i} x)) x)",
                extractor(&format!("e{i}"))
            ))
        });
    }),
    ("columns", &[200, 2000], columns),
    ("deep-pattern", &[200, 100_000], |n, line| {
        line(extractor("peel") + "(decl partial f (u32) u32)");
        line(format!("(rule (f {}) x)", nested("(peel ", n)));
    }),
    ("deep-expr", &[200, 100_000], |n, line| {
        line("(decl wrap (u32) u32) (extern constructor wrap wrap) (decl f (u32) u32)".into());
        line(format!("(rule (f x) {})", nested("(wrap ", n)));
    }),
    ("parens", &[100_000], |n, line| {
        line(format!(
            "(decl f (u32) u32) (rule (f {}) 0)",
            nested("(", n)
        ));
    }),
    ("macros", &[7, 300], |n, line| macros("(@ (@ x))", n, line)),
    ("macros-wide", &[300], |n, line| {
        macros("(and (@ x) (@ x))", n, line)
    }),
];

fn extractor(name: &str) -> String {
    format!("(decl {name} (u32) u32) (extern extractor {name} {name})")
}

fn nested(opening: &str, depth: usize) -> String {
    opening.repeat(depth) + "x" + &")".repeat(depth)
}

/// Each macro uses the one before it twice, at the `@`s of `pattern`, which makes 2^n tests.
fn macros(pattern: &str, n: usize, line: &mut dyn FnMut(String)) {
    line(extractor("m0"));
    for i in 1..=n {
        let pattern = pattern.replace('@', &format!("m{}", i - 1));
        line(format!(
            "(decl m{i} (u32) u32) (extractor (m{i} x) {pattern})"
        ));
    }
    line(format!("(decl partial f (u32) u32) (rule (f (m{n} x)) x)"));
}

/// `n` boolean arguments, and up to `4 * n` distinct rules that each test three of them. A decision
/// tree that never repeats a test would be exponentially large.
fn columns(n: usize, line: &mut dyn FnMut(String)) {
    line(format!(
        "(decl partial f ({}) u32)",
        vec!["bool"; n].join(" ")
    ));
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(1), HashSet::new());
    for priority in 0..4 * n {
        let mut tested = rng.choose_multiple(0..n, 3);
        tested.sort();
        let tests: Vec<(usize, bool)> = tested
            .into_iter()
            .map(|column| (column, rng.bool()))
            .collect();
        let mut cells = vec!["_"; n];
        for &(column, value) in &tests {
            cells[column] = if value { "true" } else { "false" };
        }
        if seen.insert(tests) {
            line(format!(
                "(rule {priority} (f {}) {priority})",
                cells.join(" ")
            ));
        }
    }
}

/// Writes a program to a file. Text held in memory would count towards the peak of every later
/// child process.
pub fn write(shape: &str, size: usize) -> PathBuf {
    let path = crate::work::folder("shapes").join(format!("{shape}-{size}.isle"));
    let mut file = BufWriter::new(File::create(&path).unwrap());
    let lines = SHAPES.iter().find(|known| known.0 == shape).unwrap().2;
    lines(size, &mut |line| writeln!(file, "{line}").unwrap());
    file.flush().unwrap();
    path
}
