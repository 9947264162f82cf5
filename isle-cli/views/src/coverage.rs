//! Which rules have fired in a host that was built with coverage.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use isle_codegen::coverage::{CountsError, Numbering};
use isle_sema::{Program, Rule};
use isle_syntax::{FileId, Sources};

use crate::abridged;

/// Room for the counts of two million rules.
const MAX_LINE: u64 = 64 << 20;

/// How often each rule of a program has fired.
pub struct Coverage<'a> {
    sources: &'a Sources,
    program: &'a Program,
    /// The rules of each file in order, each with its count.
    firings: BTreeMap<FileId, Vec<(&'a Rule, u64)>>,
    is_complete: bool,
}

impl<'a> Coverage<'a> {
    /// Adds up a counts file, or a folder of them. The error is a message for the user.
    pub fn read(path: &Path, sources: &'a Sources, program: &'a Program) -> Result<Self, String> {
        let numbering = Numbering::of(sources);
        let counts = read_counts(path, &numbering)?;
        let mut firings: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for rule in program.rules.values() {
            if let Some(number) = numbering.number(rule.span) {
                firings
                    .entry(rule.span.file)
                    .or_default()
                    .push((rule, counts[number]));
            }
        }
        Ok(Coverage {
            sources,
            program,
            firings,
            is_complete: !counts.contains(&0),
        })
    }

    /// Whether every rule has fired.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The rules that never fired, and the share that did.
    pub fn text(&self) -> String {
        let (sources, firings) = (self.sources, &self.firings);
        let mut out = String::new();
        for (rule, _) in firings.values().flatten().filter(|(_, count)| *count == 0) {
            let name = rule
                .name
                .as_ref()
                .map_or(String::new(), |(name, _)| format!("{name} "));
            let (place, pattern) = (
                sources.describe(rule.span),
                abridged(sources, rule.pattern_span, 80),
            );
            out += &format!("{place}: never fired: {name}{pattern}\n");
        }
        for (&file, rules) in firings.iter().filter(|_| firings.len() > 1) {
            out += &format!(
                "{}: {}\n",
                sources.file(file).name(),
                share(fired(rules), rules.len())
            );
        }
        let all = firings.values().map(Vec::len).sum();
        out + &share(firings.values().map(|rules| fired(rules)).sum(), all) + "\n"
    }

    /// An LCOV tracefile, in which each rule is a function and its first line is a line of code. If
    /// several rules start on one line, that line gets the least of their counts.
    pub fn lcov(&self) -> String {
        let (sources, program, firings) = (self.sources, self.program, &self.firings);
        let mut out = String::new();
        for (&file, rules) in firings {
            let file = sources.file(file);
            out += &format!("TN:\nSF:{}\n", file.name().replace(char::is_control, "?"));
            let mut lines = BTreeMap::new();
            for &(rule, count) in rules {
                let at = file.location(rule.span.start);
                let name = rule
                    .name
                    .as_ref()
                    .map_or(&program.terms[rule.term].name, |(name, _)| name);
                let name = format!("{}@{}:{}", name.replace(',', "_"), at.line, at.column);
                out += &format!("FN:{},{name}\nFNDA:{count},{name}\n", at.line);
                let least = lines.entry(at.line).or_insert(count);
                *least = count.min(*least);
            }
            out += &format!("FNF:{}\nFNH:{}\n", rules.len(), fired(rules));
            out.extend(
                lines
                    .iter()
                    .map(|(line, count)| format!("DA:{line},{count}\n")),
            );
            let hit = lines.values().filter(|&&count| count > 0).count();
            out += &format!("LF:{}\nLH:{hit}\nend_of_record\n", lines.len());
        }
        out
    }
}

/// A host with several rule sets writes a file for each, so in a folder those of other rules are
/// passed over.
fn read_counts(path: &Path, numbering: &Numbering) -> Result<Vec<u64>, String> {
    let unreadable =
        |path: &Path, error: io::Error| format!("cannot read {}: {error}", path.display());
    let mut files = vec![path.to_owned()];
    if path.is_dir() {
        let entries = path
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        files = entries.map_err(|error| unreadable(path, error))?;
        files.retain(|file| {
            file.extension()
                .is_some_and(|extension| extension == "counts")
        });
        files.sort();
    }
    let mut counts = vec![0; numbering.rules()];
    let mut runs_found = false;
    for file in &files {
        let mut reader =
            BufReader::new(fs::File::open(file).map_err(|error| unreadable(file, error))?);
        for number in 1.. {
            let mut line = String::new();
            let read = reader.by_ref().take(MAX_LINE).read_line(&mut line);
            if read.map_err(|error| unreadable(file, error))? == 0 {
                break;
            }
            let outcome = match line.ends_with('\n') {
                true => numbering.add_line(&line, &mut counts),
                false => Err(CountsError::Malformed),
            };
            let fault = match outcome {
                Ok(()) => {
                    runs_found = true;
                    continue;
                }
                Err(CountsError::OtherRules) if file != path => continue,
                Err(CountsError::OtherRules) => OTHER_RULES,
                Err(CountsError::OtherVersion) => "this version of islec cannot read these counts",
                Err(CountsError::Malformed) => "this is not a whole line of counts",
            };
            return Err(format!("{}:{number}: {fault}", file.display()));
        }
    }
    match (runs_found, path.is_dir() && !files.is_empty()) {
        (true, _) => Ok(counts),
        (false, true) => Err(format!("{}: {OTHER_RULES}", path.display())),
        (false, false) => Err(format!("{} holds no counts", path.display())),
    }
}

const OTHER_RULES: &str = "these counts are from other rules; name all the files that the host was built from, as they were then";

fn fired(rules: &[(&Rule, u64)]) -> usize {
    rules.iter().filter(|&&(_, count)| count > 0).count()
}

/// Rounds down, so that 100% means all.
fn share(fired: usize, all: usize) -> String {
    let permille = (fired * 1000).checked_div(all).unwrap_or(1000);
    format!(
        "{fired} of {all} rules fired ({}.{}%)",
        permille / 10,
        permille % 10
    )
}
