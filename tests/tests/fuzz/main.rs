//! The compiler on damaged copies of real rule files: no panic, no hang, and either code or
//! diagnostics that can be shown.
//!
//! `ISLEC_FUZZ_SECONDS` makes it a long run, and `ISLEC_FUZZ_SEED` a different one.

mod mutate;

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use isle_sema::Options;
use isle_syntax::{File, FileId, Sources};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::mutate::Original;

const QUICK_ROUNDS: u64 = 2000;

/// One round in so many damages a file of a whole Cranelift set, which takes far longer to check.
const ROUNDS_PER_LARGE_SET: u64 = 200;

/// Far beyond what any input should take, even unoptimised on a busy machine.
const HANG: Duration = Duration::from_secs(120);

struct Seed {
    sources: Sources,
    originals: Vec<(FileId, Original)>,
}

impl Seed {
    fn new(sources: Sources) -> Option<Seed> {
        let originals: Vec<_> = sources
            .ids()
            .filter_map(|file| Some((file, Original::new(&sources, file)?)))
            .collect();
        (!originals.is_empty()).then_some(Seed { sources, originals })
    }

    fn mutate(&self, rng: &mut TestRng) -> (Sources, FileId) {
        let (id, original) = &self.originals[rng.random_range(0..self.originals.len())];
        let mut files = self.sources.files().to_vec();
        let file = &mut files[id.0 as usize];
        *file = Arc::new(File::parse(file.name(), original.mutate(rng)));
        (files.into_iter().collect(), *id)
    }
}

fn rule_files(folder: &Path, found: &mut Vec<PathBuf>) {
    let mut paths: Vec<PathBuf> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    for path in paths.into_iter().filter(|path| !path.ends_with("target")) {
        match path.extension() {
            Some(extension) if extension == "isle" => found.push(path),
            _ => rule_files(&path, found),
        }
    }
}

/// Programs of one file: the peer's examples, ours, and those in the manual.
fn small_seeds() -> Vec<Seed> {
    let repository = isle_test_kit::repository();
    let mut paths = Vec::new();
    for folder in [
        isle_corpus::peer_source().join("isle_examples"),
        repository.join("examples"),
        repository.join("isle-cli/tests"),
    ] {
        rule_files(&folder, &mut paths);
    }
    let mut programs: Vec<Sources> = paths
        .iter()
        .filter_map(|path| Sources::load(&[path]).ok())
        .collect();
    for page in ["docs/diagnostics.md", "docs/language.md"] {
        let text = std::fs::read_to_string(repository.join(page)).unwrap_or_default();
        let blocks = text
            .split("```")
            .filter_map(|block| block.strip_prefix("lisp\n"));
        programs.extend(blocks.map(|block| Sources::parse(&[(page, block)])));
    }
    programs.into_iter().filter_map(Seed::new).collect()
}

/// Returns whether the program was accepted.
fn check_and_show(sources: &Sources, index: bool) -> bool {
    let checked = isle_codegen::check(
        sources,
        &Options {
            index,
            ..Options::default()
        },
    );
    for diagnostic in &checked.diagnostics {
        assert!(diagnostic.span().is_some(), "{diagnostic:?} has no place");
        let fixed = diagnostic.fix.iter().map(|fix| fix.span);
        for span in diagnostic
            .labels
            .iter()
            .map(|label| label.span)
            .chain(fixed)
        {
            assert!(
                sources.file(span.file).text().get(span.range()).is_some(),
                "{diagnostic:?} is outside its file"
            );
        }
    }
    for diagnostic in checked.diagnostics.iter().take(20) {
        assert!(diagnostic.render(sources).contains(diagnostic.code.name()));
    }
    if !checked.has_errors() {
        for (id, term) in checked.program.terms.iter() {
            assert!(
                !term.incomplete,
                "rules of `{}` were dropped without an error",
                term.name
            );
            assert_eq!(checked.matchers[id].ranks.len(), term.rules.len());
        }
        if sources.files().len() == 1 {
            let rust = isle_codegen::generate(sources, &checked, &isle_codegen::Options::default());
            assert!(rust.contains("trait Context"));
        }
    }
    !checked.has_errors()
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()
        .map(|value| value.parse().expect("a number"))
}

#[test]
fn damaged_rule_files_get_diagnostics() {
    let small = small_seeds();
    let large: Vec<Seed> = isle_corpus::sets()
        .iter()
        .filter_map(|set| Seed::new(Sources::load(&set.files).unwrap()))
        .collect();
    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&setting("ISLEC_FUZZ_SEED").unwrap_or(0).to_le_bytes());
    let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);

    let (start, limit) = (
        Instant::now(),
        setting("ISLEC_FUZZ_SECONDS").map(Duration::from_secs),
    );
    let (mut rounds, mut accepted, mut slowest) = (0, 0, Duration::ZERO);
    while limit.map_or(rounds < QUICK_ROUNDS, |limit| start.elapsed() < limit) {
        rounds += 1;
        let seeds = if rounds % ROUNDS_PER_LARGE_SET == 0 {
            &large
        } else {
            &small
        };
        let (sources, damaged) = seeds[rng.random_range(0..seeds.len())].mutate(&mut rng);
        let (file, index) = (sources.files()[damaged.0 as usize].clone(), rng.random());
        let (sender, receiver) = mpsc::channel();
        let began = Instant::now();
        std::thread::spawn(move || sender.send(check_and_show(&sources, index)));
        match receiver.recv_timeout(HANG) {
            Ok(was_accepted) => accepted += u64::from(was_accepted),
            Err(_) => {
                let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz-failure.isle");
                std::fs::write(&kept, file.text()).unwrap();
                panic!(
                    "round {rounds} panicked or hung with {} in place of {}",
                    kept.display(),
                    file.name()
                );
            }
        }
        slowest = slowest.max(began.elapsed());
    }
    println!("{rounds} programs, {accepted} accepted; the slowest took {slowest:?}");
    assert!(
        0 < accepted && accepted < rounds,
        "the damage should be neither always fatal nor always harmless"
    );
}
