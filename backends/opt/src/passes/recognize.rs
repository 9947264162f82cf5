//! Replaces portable bit tricks by single operations: see [`crate::swar`].

use crate::job::Job;
use crate::swar::tables::Code;
use crate::swar::tables::Tables;

pub fn run(job: &mut Job<'_>) {
    replace_tricks(job);
}

/// Gives whether there were any.
pub fn replace_tricks(job: &mut Job<'_>) -> bool {
    let (body, flow) = (job.body.function(), job.body.flow());
    let tables = &Tables::find(body, flow, job.data);
    let code = Code { body, tables };
    let Some(found) =
        job.recognizer
            .run(code, flow, job.support, job.options.vectorize, job.tracer)
    else {
        return false;
    };
    found.apply(job.editor.open(body));
    let blocks: Vec<_> = (found.roots().map(|root| flow.block_of(body, root))).collect();
    job.body.add_shrunk_blocks(blocks);
    job.commit();
    job.simplify();
    if !tables.is_empty() {
        remove_unread_tables(job);
    }
    true
}

/// A table on the stack need not be filled once its last load has gone.
fn remove_unread_tables(job: &mut Job<'_>) {
    let function = job.body.function();
    let stores = Tables::find(function, job.body.flow(), job.data).unread_stores;
    if !stores.is_empty() {
        let editor = job.editor.open(function);
        stores.into_iter().for_each(|store| editor.remove(store));
        job.commit();
        job.simplify();
    }
}
