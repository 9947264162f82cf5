//! Runs the verifier on one of the backends' rule sets.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use isle_codegen::Manifest;
use isle_sema::Options;
use isle_syntax::{File, Sources};
use isle_verify::cache::Cache;
use isle_verify::{Outcome, Selection, Settings, Specs, Subject, Verdict, solver};

/// Long enough for a busy machine.
const TIMEOUT: Duration = Duration::from_secs(300);

pub struct Proof {
    pub rule: String,
    pub verdict: Verdict,
    /// Whether the rule's own term has a spec. If not, the rule belongs to a helper.
    pub has_spec: bool,
    /// Why it is not proved.
    pub reason: String,
}

/// The files of a rule set with its specs: `simplify`, `wide`, `swar`, `x64` or `aarch64`.
pub fn files(set: &str) -> Vec<PathBuf> {
    let manifest = Manifest::load(&isle_test_kit::repository().join("backends/isle.toml"))
        .unwrap_or_else(|_| panic!("the manifest is not valid"));
    let listed = manifest.sets.into_iter().find(|listed| listed.name == set);
    listed.unwrap().files
}

/// Verifies the files and then the text, as one rule set, in which no spec may be faulty.
pub fn prove(
    files: &[PathBuf],
    text: &str,
    selection: &Selection,
    excluded_tags: &[&str],
) -> Vec<Proof> {
    let mut sources = Sources::load(files).unwrap();
    sources.push(Arc::new(File::parse("more.isle", text)));
    let options = Options {
        mark_macros: true,
        ..Options::default()
    };
    let checked = isle_sema::check(&sources, &options);
    let specs = Specs::read(&sources, &checked.program, &options);
    let errors = checked.diagnostics.iter().filter(|found| found.is_error());
    if let Some(fault) = errors.chain(&specs.diagnostics).next() {
        panic!("{}", fault.render(&sources));
    }
    let tags = excluded_tags.iter().map(|&tag| tag.into()).collect();
    let subject = Subject::new(checked, specs, tags);
    let solver = solver::Program::find(None).expect("z3 or cvc5 is installed");
    let settings = Settings {
        solver: &solver,
        cache: &Cache::new(&solver.version),
        timeout: TIMEOUT,
        jobs: std::thread::available_parallelism().map_or(1, usize::from),
    };
    let proof = |Outcome { rule, verdict, .. }| {
        let name = subject.program.rules[rule].name.as_ref();
        Proof {
            rule: name.map_or("-", |(name, _)| name).into(),
            has_spec: subject.has_spec(rule),
            reason: match &verdict {
                Verdict::Proved => String::new(),
                Verdict::Excused(excuse) => excuse.clone(),
                Verdict::Unknown(why) | Verdict::Unspecified(why) => why.message.clone(),
                Verdict::Refuted(error) => error.render(&sources),
            },
            verdict,
        }
    };
    let rules = selection.rules(&subject, &sources).unwrap();
    let outcomes = isle_verify::verify(&subject, &sources, &rules, &settings, &|_| ());
    outcomes.into_iter().map(proof).collect()
}
