//! Makes a failing program smaller, one edit at a time, for as long as it fails in the same way.

use isle_syntax::{FileId, Kind, Sexp, Sources};

use crate::generate::text::{Spelling, spell};
use crate::subject::Subject;

pub fn shrink(subject: &Subject, still_fails: impl Fn(&Subject) -> bool) -> Subject {
    let attempt = |lines: Vec<String>| {
        let smaller = subject.with_lines(lines);
        (!smaller.checked.has_errors() && still_fails(&smaller)).then_some(smaller)
    };
    let lines = subject
        .lines
        .iter()
        .map(|line| spell(line, Spelling::Sugar));
    let mut best = subject.with_lines(lines.collect());
    loop {
        let size = best.text().len();
        let mut run = best.lines.len().next_power_of_two() / 2;
        while run > 0 {
            for start in (0..best.lines.len()).step_by(run).rev() {
                let mut lines = best.lines.clone();
                lines.drain(start..lines.len().min(start + run));
                best = attempt(lines).unwrap_or(best);
            }
            run /= 2;
        }
        for index in (0..best.lines.len()).rev() {
            let mut skipped = 0;
            while let Some(edit) = edits(&best.lines[index]).into_iter().nth(skipped) {
                let mut lines = best.lines.clone();
                lines[index] = edit;
                match attempt(lines) {
                    Some(smaller) => best = smaller,
                    None => skipped += 1,
                }
            }
        }
        if best.text().len() == size {
            return best;
        }
    }
}

/// The line with one list removed, or replaced by something simple or by one of its items.
fn edits(line: &str) -> Vec<String> {
    let sources = Sources::parse(&[("line", line)]);
    let mut pending: Vec<Sexp> = sources.forms(FileId(0)).flat_map(Sexp::items).collect();
    let mut edits = Vec::new();
    while let Some(node) = pending.pop() {
        if node.kind() != Kind::Atom {
            let items = node.items().skip(1).map(|item| sources.text(item.span()));
            for replacement in ["", "_", "0", "true"].into_iter().chain(items) {
                let mut edit = line.to_string();
                edit.replace_range(node.span().range(), replacement);
                edits.extend((edit.len() < line.len()).then_some(edit));
            }
            pending.extend(node.items());
        }
    }
    edits
}
