//! `islec cover`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use isle_codegen::coverage::{CountsError, Numbering};
use isle_sema::{Program, Rule};
use isle_syntax::{Code, FileId, Sources};

use crate::Failed;
use crate::input::Input;
use crate::picture::abridged;
use crate::report::{fail, print};

/// Room for the counts of two million rules.
const MAX_LINE: u64 = 64 << 20;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A counts file, or a folder of them
    counts: PathBuf,
    #[command(flatten)]
    input: Input,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail if any rule never fired
    #[arg(long)]
    require_all: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// The rules that never fired, and the share that did
    #[default]
    Text,
    /// A tracefile for genhtml, editors and coverage services
    Lcov,
}

/// The rules of each file in order, and how often each fired.
type Firings<'a> = BTreeMap<FileId, Vec<(&'a Rule, u64)>>;

pub fn run(args: &Args) -> Result<(), Failed> {
    let refuse = |code, message| fail(code, message, args.input.message_format);
    let sources = args.input.sources()?;
    let program = args.input.check_for_errors(&sources)?.program;
    let numbering = Numbering::of(&sources);
    let counts =
        read_counts(&args.counts, &numbering).map_err(|why| refuse(Code::BadCounts, why))?;

    let mut firings = Firings::new();
    for rule in program.rules.values() {
        if let Some(number) = numbering.number(rule.span) {
            firings
                .entry(rule.span.file)
                .or_default()
                .push((rule, counts[number]));
        }
    }
    print(&match args.format {
        Format::Text => text(&sources, &firings),
        Format::Lcov => lcov(&sources, &program, &firings),
    })?;
    match args.require_all && counts.contains(&0) {
        true => Err(refuse(Code::UnfiredRule, "not every rule has fired".into())),
        false => Ok(()),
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

fn text(sources: &Sources, firings: &Firings<'_>) -> String {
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

/// Each rule is a function, and its first line is a line. Of rules that start on one line, the
/// least fired counts.
fn lcov(sources: &Sources, program: &Program, firings: &Firings<'_>) -> String {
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
