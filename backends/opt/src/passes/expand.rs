//! Replaces the operations that the target lacks, when not optimising. `simplify` does it otherwise.

use crate::job::Job;

pub fn run(job: &mut Job<'_>) {
    if job.support.first_lacking(job.body.function()).is_some() {
        job.simplify();
    }
}
