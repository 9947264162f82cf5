//! Each phase on each of Cranelift's six rule sets, beside the peer's whole compile.

use criterion::{Criterion, criterion_group, criterion_main};
use isle_codegen::Options;
use isle_syntax::Sources;

fn phases(criterion: &mut Criterion) {
    for set in isle_corpus::sets()
        .into_iter()
        .filter(|set| set.version == isle_corpus::CURRENT)
    {
        let parse = || Sources::load(&set.files).unwrap();
        let check =
            |sources: &Sources| isle_codegen::check(sources, &isle_sema::Options::default());
        let (sources, compact) = (
            parse(),
            Options {
                compact: true,
                ..Options::default()
            },
        );
        let checked = check(&sources);
        let mut group = criterion.benchmark_group(set.name);
        group
            .sample_size(10)
            .warm_up_time(std::time::Duration::from_millis(300))
            .measurement_time(std::time::Duration::from_secs(2));
        group.bench_function("peer", |bencher| {
            bencher.iter(|| {
                cranelift_isle::compile::from_files(&set.files, &Default::default()).unwrap()
            })
        });
        group.bench_function("parse", |bencher| bencher.iter(parse));
        group.bench_function("check", |bencher| bencher.iter(|| check(&sources)));
        group.bench_function("tries", |bencher| {
            bencher.iter(|| {
                checked
                    .matchers
                    .iter()
                    .map(|(term, matcher)| {
                        isle_codegen::trie::build(&checked.program, term, matcher)
                    })
                    .collect::<Vec<_>>()
            })
        });
        group.bench_function("generate compact", |bencher| {
            bencher.iter(|| isle_codegen::generate(&sources, &checked, &compact))
        });
        group.bench_function("generate readable", |bencher| {
            bencher.iter(|| isle_codegen::generate(&sources, &checked, &Options::default()))
        });
        group.finish();
    }
}

criterion_group!(benches, phases);
criterion_main!(benches);
