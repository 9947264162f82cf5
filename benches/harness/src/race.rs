//! Times calls within this process.

use criterion::{Criterion, SamplingMode};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// A sample repeats its work until it is this long, so that reading the clock costs next to nothing.
const SHORTEST_SAMPLE: Duration = Duration::from_micros(20);

/// The time that `work` takes to run `calls` times.
#[inline]
pub fn time<T>(calls: u32, mut work: impl FnMut() -> T) -> Duration {
    let start = Instant::now();
    (0..calls).for_each(|_| drop(black_box(work())));
    start.elapsed()
}

/// Runs races under Criterion, which follows the first contestant from one run to the next.
pub struct Races(Criterion);

impl Races {
    /// Takes Criterion's arguments, such as a regular expression that chooses races by name,
    /// `--quick`, or `--measurement-time SECONDS`.
    pub fn from_args() -> Self {
        let criterion = Criterion::default()
            .sample_size(10)
            .nresamples(1001)
            .warm_up_time(Duration::from_millis(20))
            .measurement_time(Duration::from_millis(300));
        Self(criterion.configure_from_args())
    }

    /// The least seconds that one call takes for each contestant, or `None` if the arguments leave
    /// this race out. `sample(contestant, calls)` must [`time`] so many calls.
    pub fn run(
        &mut self,
        name: &str,
        contestants: usize,
        mut sample: impl FnMut(usize, u32) -> Duration,
    ) -> Option<Vec<f64>> {
        let mut calls = vec![1; contestants];
        let mut least = vec![f64::INFINITY; contestants];
        let mut take_turn = |contestant: usize| {
            let calls = &mut calls[contestant];
            let mut total = sample(contestant, *calls);
            while total < SHORTEST_SAMPLE {
                *calls *= 2;
                total = sample(contestant, *calls);
            }
            least[contestant] = least[contestant].min(total.as_secs_f64() / f64::from(*calls));
            total / *calls
        };
        let mut round = || {
            let first = take_turn(0);
            (1..contestants).for_each(|contestant| _ = take_turn(contestant));
            first
        };
        (self.0.benchmark_group("race"))
            .sampling_mode(SamplingMode::Flat)
            .bench_function(name, |bencher| {
                bencher.iter_custom(|rounds| (0..rounds).map(|_| round()).sum())
            });
        least[0].is_finite().then_some(least)
    }
}
