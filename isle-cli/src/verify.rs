//! `islec verify`: its arguments, and what it prints.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use isle_sema::Options;
use isle_syntax::{Code, Diagnostic, Sources};
use isle_verify::cache::{self, Cache};
use isle_verify::{Outcome, Reason, Selection, Settings, Specs, Subject, Verdict, solver};

use crate::Failed;
use crate::input::Input;
use crate::report::{fail, print, report};

/// The most reasons that the summary lists.
const MAX_REASONS: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Verify only this rule, given by name or as FILE:LINE
    #[arg(long = "rule", value_name = "NAME")]
    rules: Vec<String>,
    /// Verify only the rules of this term
    #[arg(long = "term", value_name = "NAME")]
    terms: Vec<String>,
    /// Leave out the rules and signatures that have this tag, and rules that use a term with it
    #[arg(long = "exclude-tag", value_name = "TAG")]
    excluded_tags: Vec<String>,
    /// Fail also for rules that are excused, or whose terms have no spec
    #[arg(long)]
    strict: bool,
    /// Fail only if a rule is refuted, or none is proved
    #[arg(long, conflicts_with = "strict")]
    allow_unknown: bool,
    /// Print each rule's verdict
    #[arg(long)]
    list: bool,
    /// The longest that one query may take, or exploring one rule
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// How many solvers to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// z3 or cvc5, or the path of either [default: the first that is installed]
    #[arg(long, value_name = "PROGRAM")]
    solver: Option<PathBuf>,
    /// Where to keep the solver's answers [default: islec, in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Neither use nor keep answers from other runs
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
    #[command(flatten)]
    input: Input,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number of seconds from 0.001 to 1000000")
}

pub fn run(args: &Args) -> Result<(), Failed> {
    let (sources, format) = (args.input.sources()?, args.input.message_format);
    let options = Options {
        mark_macros: true,
        ..args.input.options()
    };
    let checked = args.input.check(&sources, options.clone())?;
    let specs = Specs::read(&sources, &checked.program, &options);
    report(&sources, &specs.diagnostics, format);
    if specs.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Failed);
    }
    let faulty_specs = specs.diagnostics.len();
    let subject = Subject::new(checked, specs, args.excluded_tags.clone());
    let selection = Selection {
        rules: args.rules.clone(),
        terms: args.terms.clone(),
    };
    let rules = selection
        .rules(&subject, &sources)
        .map_err(|message| fail(Code::UnknownName, message, format))?;
    let solver = find_solver(args)?;
    let settings = Settings {
        cache: &open_cache(args, &solver),
        solver: &solver,
        timeout: args.timeout,
        jobs: args
            .jobs
            .or(thread::available_parallelism().ok())
            .map_or(1, usize::from),
    };

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")
        .expect("a valid template");
    let proofs = rules.iter().filter(|&&rule| subject.has_spec(rule)).count();
    let progress = ProgressBar::new(proofs as u64).with_style(style);
    progress.enable_steady_tick(Duration::from_millis(500));
    let outcomes = isle_verify::verify(&subject, &sources, &rules, &settings, &|rule| {
        progress.set_message(subject.title(rule));
        progress.inc(1);
    });
    progress.finish_and_clear();

    let mut diagnostics: Vec<_> = outcomes
        .iter()
        .filter_map(|outcome| diagnostic(args, &subject, outcome))
        .collect();
    if faulty_specs > 0 && !args.allow_unknown {
        let message = "some specs are faulty or name nothing, so they prove less than they seem to";
        let note =
            "fix them, allow the lints `bad-spec` and `unused-spec`, or pass `--allow-unknown`";
        diagnostics.push(Diagnostic::error(Code::Unproved, message).note(note));
    }
    let is_proved = |outcome: &Outcome| outcome.verdict.is_proved();
    if !outcomes.iter().any(is_proved) && !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.push(Diagnostic::error(Code::Unproved, "no rule was proved"));
    }
    report(&sources, &diagnostics, format);
    let details = if args.list {
        listing(&subject, &sources, &outcomes)
    } else {
        reasons(&outcomes)
    };
    print(&(details + &totals(&outcomes)))?;
    if diagnostics.iter().any(Diagnostic::is_error) {
        Err(Failed)
    } else {
        Ok(())
    }
}

fn find_solver(args: &Args) -> Result<solver::Program, Failed> {
    solver::Program::find(args.solver.as_deref()).ok_or_else(|| {
        let missing = args
            .solver
            .as_ref()
            .map_or("z3 or cvc5".to_owned(), |path| {
                format!("`{}`", path.display())
            });
        let how = "`apt install z3`, `brew install z3` or `pip install z3-solver`";
        let message = format!(
            "cannot run {missing}: install a solver with {how}, or name one with `--solver`"
        );
        fail(Code::NoSolver, message, args.input.message_format)
    })
}

fn open_cache(args: &Args, solver: &solver::Program) -> Cache {
    let mut cache = Cache::new(&solver.version);
    let folder = args.cache.clone().or_else(cache::default_folder);
    if let Some(folder) = folder.filter(|_| !args.no_cache)
        && let Err(error) = cache.keep_in(&folder)
    {
        let message = format!("cannot keep answers in `{}`: {error}", folder.display());
        let warning = Diagnostic::warning(Code::UnwritableFile, message);
        report(&Sources::default(), &[warning], args.input.message_format);
    }
    cache
}

/// A helper's rule fails only by way of a rule with a spec, so it gets no diagnostic of its own.
fn diagnostic(args: &Args, subject: &Subject, outcome: &Outcome) -> Option<Diagnostic> {
    let (place, title) = (
        subject.program.rules[outcome.rule].pattern_span,
        subject.title(outcome.rule),
    );
    let message = format!("{title} is not proved");
    let (
        code,
        Reason {
            message: why,
            span,
            related,
            note,
        },
    ) = match &outcome.verdict {
        Verdict::Proved => return None,
        Verdict::Refuted(diagnostic) => return Some(Diagnostic::clone(diagnostic)),
        Verdict::Excused(excuse) => {
            let error = Diagnostic::error(Code::Unknown, message).at(place);
            return args
                .strict
                .then(|| error.note(format!("its excuse: {excuse}")));
        }
        _ if !args.strict && !subject.has_spec(outcome.rule) => return None,
        Verdict::Unspecified(_) if args.allow_unknown => return None,
        Verdict::Unspecified(reason) => (Code::Unspecified, reason),
        Verdict::Unknown(reason) => (Code::Unknown, reason),
    };
    let make = if args.allow_unknown {
        Diagnostic::warning
    } else {
        Diagnostic::error
    };
    let mut diagnostic = match *span == place {
        true => make(code, format!("{message}: {why}")).at(place),
        false => make(code, message).at(place).label(*span, why),
    };
    for &span in related.iter().filter(|&&span| span != place) {
        diagnostic = diagnostic.label(span, "together with this");
    }
    diagnostic.notes.extend(note.clone());
    Some(diagnostic)
}

fn reason(verdict: &Verdict) -> Option<&str> {
    match verdict {
        Verdict::Proved | Verdict::Refuted(_) => None,
        Verdict::Excused(excuse) => Some(excuse),
        Verdict::Unknown(reason) | Verdict::Unspecified(reason) => Some(&reason.message),
    }
}

fn listing(subject: &Subject, sources: &Sources, outcomes: &[Outcome]) -> String {
    let line = |Outcome {
                    rule,
                    verdict,
                    widths,
                }: &Outcome| {
        let rule = &subject.program.rules[*rule];
        let name = rule.name.as_ref().map_or("-", |(name, _)| name);
        let at = format!("at {} bits", widths.join(", "));
        let remarks = match (reason(verdict), widths.is_empty()) {
            (None, false) if verdict.is_proved() => format!(": {at}"),
            (None, _) => String::new(),
            (Some(reason), true) => format!(": {reason}"),
            (Some(reason), false) => format!(": {reason}; proved {at}"),
        };
        format!(
            "{} {} {name}{remarks}\n",
            verdict.word(),
            sources.describe(rule.span)
        )
    };
    outcomes.iter().map(line).collect()
}

/// How many rules are left for each reason, the commonest first.
fn reasons(outcomes: &[Outcome]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for Outcome { verdict, .. } in outcomes {
        if let Some(reason) = reason(verdict) {
            *counts.entry((verdict.word(), reason)).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let (shown, rest) = counts.split_at(counts.len().min(MAX_REASONS));
    let line =
        |((word, reason), count): &((&str, &str), usize)| format!("{count:6} {word}: {reason}\n");
    let mut text: String = shown.iter().map(line).collect();
    if !rest.is_empty() {
        let count: usize = rest.iter().map(|(_, count)| count).sum();
        text += &format!("{count:6} for other reasons, which `--list` shows\n");
    }
    text
}

fn totals(outcomes: &[Outcome]) -> String {
    let count = |word| {
        outcomes
            .iter()
            .filter(|outcome| outcome.verdict.word() == word)
            .count()
    };
    let words = ["proved", "refuted", "unknown", "unspecified"].into_iter();
    let words = words.chain((count("excused") > 0).then_some("excused"));
    words
        .map(|word| format!("{} {word}", count(word)))
        .collect::<Vec<_>>()
        .join(", ")
        + "\n"
}
