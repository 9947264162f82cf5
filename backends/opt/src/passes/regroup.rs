//! Sorts unions of bit fields by their source, if a bit trick can then be recognised.

use super::recognize::replace_tricks;
use crate::job::Job;

pub fn run(job: &mut Job<'_>) {
    let Some(sorted) = job.recognizer.regroup(job.body.function()) else {
        return;
    };
    let before = job.body.snapshot();
    sorted.apply(job.editor.open(job.body.function()));
    job.commit();
    job.simplify();
    if !replace_tricks(job) {
        job.body.restore(before);
    }
}
