//! `islec verify`: its arguments, and what it prints.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use isle_sema::{Checked, Program, RuleId};
use isle_syntax::parallel::with_deep_stack;
use isle_syntax::{Diagnostic, Sources};
use rustc_hash::FxHashMap;

use crate::Failed;
use crate::input::Input;
use crate::report::{fail, print, report};
use isle_verify::cache::{self, Cache};
use isle_verify::explore::Subject;
use isle_verify::prove::{self, Finding, Reason, Verdict};
use isle_verify::select::Selection;
use isle_verify::solver::{self, Solver};
use isle_verify::spec::{self, Specs};
use isle_verify::title;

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
    /// Fail unless every rule is proved
    #[arg(long)]
    strict: bool,
    /// Print each rule's verdict
    #[arg(long)]
    list: bool,
    /// The longest that one query may take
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
    let checked = args.input.check(&sources, args.input.options())?;
    let subject = read_subject(args, &sources, &checked)?;
    let selection = Selection {
        rules: args.rules.clone(),
        terms: args.terms.clone(),
        excluded_tags: args.excluded_tags.clone(),
    };
    let rules = selection
        .rules(&subject, &sources)
        .map_err(|message| fail("unknown-name", message, format))?;
    let solver = solver::Program::find(args.solver.as_deref()).ok_or_else(|| {
        let missing = args
            .solver
            .as_ref()
            .map_or("z3 or cvc5".to_owned(), |path| {
                format!("`{}`", path.display())
            });
        let how = "`apt install z3`, `brew install z3` or `pip install z3-solver`";
        fail(
            "no-solver",
            format!(
                "cannot run {missing}: install a solver with {how}, or name one with `--solver`"
            ),
            format,
        )
    })?;
    let mut cache = Cache::new(&solver.version);
    if let Some(folder) = args
        .cache
        .clone()
        .or_else(cache::default_folder)
        .filter(|_| !args.no_cache)
        && let Err(error) = cache.keep_in(&folder)
    {
        let message = format!("cannot keep answers in `{}`: {error}", folder.display());
        report(
            &sources,
            &[Diagnostic::warning("unwritable-file", message)],
            format,
        );
    }

    let mut verdicts = FxHashMap::<RuleId, Verdict>::default();
    for (
        id,
        Finding {
            verdict, helpers, ..
        },
    ) in prove_all(args, &subject, &sources, &rules, &solver, &cache)
    {
        for (id, verdict) in helpers.into_iter().chain([(id, verdict)]) {
            verdicts
                .entry(id)
                .or_insert(Verdict::Proved)
                .worsen(verdict);
        }
    }
    let verdict = |id: RuleId| {
        let rule = &subject.program.rules[id];
        let message = format!(
            "`{}` has no spec, and no proof makes use of this rule",
            subject.program.terms[rule.term].name
        );
        (
            id,
            verdicts.remove(&id).unwrap_or(Verdict::Unspecified(Reason {
                message,
                span: rule.pattern_span,
            })),
        )
    };
    summarise(
        args,
        &subject.program,
        &sources,
        rules.iter().copied().map(verdict).collect(),
    )
}

/// A macro that has a spec means what the spec says, so the rules are read again with it unexpanded.
fn read_subject(args: &Args, sources: &Sources, checked: &Checked) -> Result<Subject, Failed> {
    let forms = spec::forms(sources);
    let specified: Vec<&str> = forms.iter().copied().filter_map(spec::subject).collect();
    let (program, mut diagnostics) = isle_sema::with_macros_unexpanded(sources, &specified);
    diagnostics.retain(Diagnostic::is_error);
    let (specs, faults) = Specs::read(&forms, &program);
    diagnostics.extend(faults);
    report(sources, &diagnostics, args.input.message_format);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Failed);
    }
    // Both readings have the same rules in the same order.
    let mut ranks = program.rules.map(|_| 0);
    for (id, term) in checked.program.terms.iter() {
        for (&rule, &rank) in term.rules.iter().zip(&checked.matchers[id].ranks) {
            ranks[rule] = rank;
        }
    }
    Ok(Subject::new(
        program,
        specs,
        ranks,
        args.excluded_tags.clone(),
    ))
}

/// The findings for those of the rules whose terms have specs, in source order.
fn prove_all(
    args: &Args,
    subject: &Subject,
    sources: &Sources,
    rules: &[RuleId],
    solver: &solver::Program,
    cache: &Cache,
) -> Vec<(RuleId, Finding)> {
    let program = &subject.program;
    let with_spec = |&id: &RuleId| Some((id, subject.specs.terms.get(&program.rules[id].term)?));
    let roots: Vec<_> = rules.iter().filter_map(with_spec).collect();
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")
        .expect("a valid template");
    let (progress, next) = (
        ProgressBar::new(roots.len() as u64).with_style(style),
        AtomicUsize::new(0),
    );
    progress.enable_steady_tick(Duration::from_millis(500));
    let work = || {
        let (mut solver, mut findings) = (Solver::new(solver, args.timeout), Vec::new());
        while let Some(&(id, spec)) = roots.get(next.fetch_add(1, Ordering::Relaxed)) {
            progress.set_message(title(program, id));
            findings.push((
                id,
                prove::prove(subject, sources, id, spec, &mut solver, cache),
            ));
            progress.inc(1);
        }
        findings
    };
    let jobs = args
        .jobs
        .or(thread::available_parallelism().ok())
        .map_or(1, usize::from)
        .min(roots.len());
    let mut findings: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs)
            .map(|_| scope.spawn(|| with_deep_stack(work)))
            .collect();
        workers
            .into_iter()
            .flat_map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    });
    progress.finish_and_clear();
    findings.sort_by_key(|&(id, _)| id);
    findings
}

fn summarise(
    args: &Args,
    program: &Program,
    sources: &Sources,
    verdicts: Vec<(RuleId, Verdict)>,
) -> Result<(), Failed> {
    let (mut counts, mut listing, mut diagnostics) = ([0; 4], String::new(), Vec::new());
    for (id, verdict) in verdicts {
        let (rule, word) = (&program.rules[id], Verdict::NAMES[verdict.gravity()]);
        counts[verdict.gravity()] += 1;
        let name = rule.name.as_ref().map_or("-", |(name, _)| name);
        listing += &format!("{word} {} {name}", sources.describe(rule.span));
        match verdict {
            Verdict::Proved => {}
            Verdict::Refuted(diagnostic) => diagnostics.push(*diagnostic),
            Verdict::Unknown(reason) | Verdict::Unspecified(reason) => {
                listing += &format!(": {}", reason.message);
                let message = format!("{} is not proved", title(program, id));
                let diagnostic = if args.strict {
                    Diagnostic::error(word, message)
                } else {
                    Diagnostic::warning(word, message)
                };
                let mut diagnostic = diagnostic.at(rule.pattern_span);
                if reason.span == rule.pattern_span {
                    diagnostic.message += &format!(": {}", reason.message);
                } else {
                    diagnostic = diagnostic.label(reason.span, reason.message);
                }
                diagnostics.extend((args.strict || word == "unknown").then_some(diagnostic));
            }
        }
        listing.push('\n');
    }
    report(sources, &diagnostics, args.input.message_format);
    let ([proved, unspecified, unknown, refuted], listing) =
        (counts, if args.list { &listing } else { "" });
    print(&format!(
        "{listing}{proved} proved, {refuted} refuted, {unknown} unknown, {unspecified} unspecified\n"
    ))?;
    if refuted > 0 || args.strict && unknown + unspecified > 0 {
        Err(Failed)
    } else {
        Ok(())
    }
}
