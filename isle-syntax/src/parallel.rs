//! Threads for the passes. A thread pool from a library would cost each build script more time
//! to compile than it saves.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Room for passes that recurse on input at the documented limits, unoptimised too.
const STACK_SIZE: usize = 128 << 20;

fn spawn<'scope, R: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> R + Send + 'scope,
) -> thread::ScopedJoinHandle<'scope, R> {
    thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn_scoped(scope, work)
        .expect("the system refused a thread")
}

fn join<R>(handle: thread::ScopedJoinHandle<'_, R>) -> R {
    handle
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs `work` on a stack that is deep enough for any input within the limits.
pub fn with_deep_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| join(spawn(scope, work)))
}

/// Maps `items` in order on all cores, each with a deep stack.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let cores = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(8);
    let next = AtomicUsize::new(0);
    let drain = || {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return results;
            };
            results.push((index, work(item)));
        }
    };
    let mut slots: Vec<Option<R>> = items.iter().map(|_| None).collect();
    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores.min(items.len()))
            .map(|_| spawn(scope, drain))
            .collect();
        for (index, result) in workers.into_iter().flat_map(join) {
            slots[index] = Some(result);
        }
    });
    slots.into_iter().flatten().collect()
}
