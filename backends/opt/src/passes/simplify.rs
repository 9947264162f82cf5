//! Folds, merges, simplifies and hoists, all in one walk: see [`crate::rewrite`].

use crate::job::Job;

pub fn run(job: &mut Job<'_>) {
    job.simplify();
}
