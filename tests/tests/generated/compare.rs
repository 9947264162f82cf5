//! Compiles a batch of programs in one run of rustc, and compares each with the interpreter.

use std::collections::BTreeSet;
use std::fmt::Write;

use isle_sema::interpret::Interpreter;

use crate::oracle::{Case, Outcome, exploring};
use crate::rustc::Crate;
use crate::subject::Subject;
use crate::{host, world};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// With the start of rustc's first message.
    Rejected(String),
    Crashed,
    Results,
    Effects,
    EarlyCall,
    Cap,
}

#[derive(Debug)]
pub struct Disagreement {
    /// A position in the batch.
    pub subject: usize,
    pub kind: Kind,
    pub details: String,
}

#[derive(Default)]
pub struct Report {
    pub disagreements: Vec<Disagreement>,
    pub calls: usize,
    /// How many rules fired in some call.
    pub fired: usize,
}

pub fn compare(subjects: &[Subject], edition: &str) -> Report {
    let (built, mut report) = (Crate::new(), Report::default());
    built.write("world.rs", include_str!("world.rs"));
    built.write("runtime.rs", include_str!("runtime.rs"));
    let mut live = Vec::from_iter(0..subjects.len());
    for (number, subject) in subjects.iter().enumerate() {
        built.write(&format!("rules{number}.rs"), &subject.rust());
        built.write(
            &format!("host{number}.rs"),
            &host::modules(subject.program(), number, subject.options.trace),
        );
    }
    // Each phase of rustc reports its own errors.
    while let Err(errors) = build(&built, &live, edition) {
        let before = live.len();
        live.retain(|&subject| {
            let is_own = |line: &&str| {
                let starts = |file| line.starts_with(&format!("{file}{subject}.rs"));
                starts("rules") || starts("host")
            };
            let own = Vec::from_iter(errors.lines().filter(is_own));
            let message = own.first().and_then(|line| line.split_once(' '));
            // The build may fail, by design, where rules tell apart two names for one value.
            let is_by_design = |message: &str| {
                message.contains("one value") && subjects[subject].has_aliased_constants()
            };
            let message = message.filter(|(_, message)| !is_by_design(message));
            report
                .disagreements
                .extend(message.map(|(_, message)| Disagreement {
                    subject,
                    kind: Kind::Rejected(message.split('`').next().unwrap().into()),
                    details: own[..own.len().min(5)].join("\n"),
                }));
            own.is_empty()
        });
        assert!(live.len() < before, "{errors}");
    }
    for subject in live {
        if let Err((kind, details)) = run(&built, subject, &subjects[subject], &mut report) {
            report.disagreements.push(Disagreement {
                subject,
                kind,
                details,
            });
        }
    }
    report
}

fn build(built: &Crate, live: &[usize], edition: &str) -> Result<(), String> {
    let (mut main, mut entries) = (String::new(), String::new());
    for number in live {
        let _ = writeln!(main, "include!(\"host{number}.rs\");");
        let _ = write!(entries, "({number}, h{number}::entry), ");
    }
    main += "#[allow(dead_code)] pub mod runtime; #[allow(dead_code)] pub mod world;\n";
    let _ = writeln!(main, "fn main() {{ runtime::serve(&[{entries}]) }}");
    built.write("main.rs", &main);
    built.build(edition)
}

fn run(
    built: &Crate,
    number: usize,
    subject: &Subject,
    report: &mut Report,
) -> Result<(), (Kind, String)> {
    let (mut input, mut runs) = (String::new(), Vec::new());
    let cases = subject.cases();
    for (case, expected) in &cases {
        let is_multi = subject.program().terms[case.term].flags.multi;
        // A `multi` term is run again with a sink that fills up.
        let count = expected.results.len();
        let cap = (is_multi && count > 1).then(|| 1 + world::Dice::new(case.seed).below(count));
        for room in [None].into_iter().chain(cap.map(Some)) {
            let (term, seed, unordered) = (case.term.0, case.seed, u8::from(is_multi));
            let _ = writeln!(
                input,
                "{number} {term} {seed} {unordered} {}",
                room.unwrap_or(usize::MAX)
            );
            runs.push((*case, expected, room));
        }
    }
    report.calls += runs.len();
    report.fired += BTreeSet::from_iter(cases.iter().flat_map(|(_, outcome)| &outcome.fired)).len();
    let output = built.run(&input);
    let mut lines = output.lines();
    let (explorer, ranks) = exploring(
        subject.program(),
        Interpreter::new(&subject.checked).ranks(),
    );
    let interpreter = Interpreter::with_ranks(&explorer, ranks);
    for (case, expected, room) in runs {
        let call = || case.text(subject.program());
        let actual = lines
            .next()
            .and_then(parse)
            .ok_or_else(|| (Kind::Crashed, call()))?;
        let explore = || case.interpret(&explorer, &interpreter);
        if let Some(kind) = judge(subject, case, expected, &actual, room, explore) {
            let call = call();
            return Err((
                kind,
                format!("{call}\ninterpreter: {expected:?}\ncompiled:    {actual:?}"),
            ));
        }
    }
    Ok(())
}

fn parse(line: &str) -> Option<Outcome> {
    let mut lists = line
        .split('\t')
        .map(|list| list.split_terminator(';').map(String::from).collect());
    Some(Outcome {
        results: lists.next()?,
        effects: lists.next()?,
        queries: lists.next()?,
        fired: Vec::new(),
    })
}

pub fn sorted(items: &[String]) -> Vec<&String> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

fn judge(
    subject: &Subject,
    case: Case,
    expected: &Outcome,
    actual: &Outcome,
    room: Option<usize>,
    explore: impl Fn() -> Option<Outcome>,
) -> Option<Kind> {
    let is_multi = subject.program().terms[case.term].flags.multi;
    let same = |a: &[String], b: &[String]| {
        if is_multi {
            sorted(a) == sorted(b)
        } else {
            a == b
        }
    };
    let within = |part: &[String], whole: &[String]| part.iter().all(|item| whole.contains(item));
    if let Some(room) = room {
        let stopped = actual.results.len() == room && within(&actual.results, &expected.results);
        return (!stopped).then_some(Kind::Cap);
    }
    if !same(&expected.results, &actual.results) {
        // Rules of one rank may be tried in any order, and a guard of one may meet a gap.
        (!actual.panicked() || explore().is_some()).then_some(Kind::Results)
    } else if is_multi && actual.panicked() {
        None
    } else if !same(&expected.effects, &actual.effects) {
        Some(Kind::Effects)
    } else if within(&actual.queries, &expected.queries) {
        None
    } else {
        (!within(&actual.queries, &explore()?.queries)).then_some(Kind::EarlyCall)
    }
}
