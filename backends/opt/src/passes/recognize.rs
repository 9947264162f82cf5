//! Replaces portable bit tricks by single operations: see [`crate::swar`].

use crate::job::Job;

pub fn run(job: &mut Job<'_>) {
    replace_tricks(job);
}

/// Gives whether there were any.
pub fn replace_tricks(job: &mut Job<'_>) -> bool {
    let (function, flow) = (job.body.function(), job.body.flow());
    let Some(found) = job.recognizer.run(function, flow, job.support, job.tracer) else {
        return false;
    };
    found.apply(job.editor.open(function));
    let blocks: Vec<_> = (found.roots().map(|root| flow.block_of(function, root))).collect();
    job.body.add_shrunk_blocks(blocks);
    job.commit();
    job.simplify();
    true
}
