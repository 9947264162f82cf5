//! Replaces the operations that the target lacks, when not optimising. `simplify` does it otherwise.

use crate::job::Job;

pub fn run(job: &mut Job<'_>) {
    let nodes = &job.body.function().nodes;
    if nodes.iter().any(|node| !job.support.has(node.op, node.ty)) {
        job.simplify();
    }
}
