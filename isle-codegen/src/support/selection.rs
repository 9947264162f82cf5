use self::alloc::collections::BinaryHeap;
use self::core::cmp::Reverse;
pub use self::costs::Sum;

/// How many right sides may wait for their operands on the stack. Deeper ones wait in a list.
const MAX_WAITING: u32 = 128;
/// How many more may be on the stack. Those must stay there, since they have had an effect, or call
/// their operand through a helper.
const MAX_NESTED: u32 = 1000;
/// Rules that call a term on ever new arguments would be costed for ever.
const MAX_GOALS: u32 = 50_000_000;

/// A generated `Selection`, as the state of the `cheapest` term with this number.
pub trait Cheapest<C, const TERM: u32>: Selects<C> {
    type Args: Clone + Eq + Hash;
    type Output: Clone;
    const NAME: &'static str;

    fn state<'c>(ctx: &'c mut C) -> (&'c mut Driver, &'c mut Memo<Self::Args, Self::Output>) where Self: 'c;
    /// Offers each way in which a rule matches.
    fn cost(ctx: &mut C, goal: u32, args: Self::Args);
    /// Runs a rule, unless one of its operands must be run first from a shallower stack.
    fn run(ctx: &mut C, goal: u32, rule: u32, args: Self::Args) -> Option<Self::Output>;
}

pub trait Selects<C> {
    /// Calls `resume` for the task's term.
    fn resume(ctx: &mut C, task: Task);
    fn clear(ctx: &mut C);
}

/// Work on a goal that was too deep in the stack.
#[derive(self::Clone, self::Copy)]
pub struct Task {
    pub term: u32,
    entry: u32,
    is_costing: bool,
}

#[derive(self::core::default::Default)]
pub struct Driver {
    costs: costs::Costs,
    /// Results outlast the host's call.
    pub is_lasting: bool,
    /// The next is last.
    tasks: Vec<Task>,
    /// The right sides that have just given up their places on the stack, the deepest first.
    suspended: Vec<Task>,
    /// How many right sides are on the stack, and how many were when `select` was last entered.
    depth: u32,
    floor: u32,
}

impl Driver {
    pub fn clear(&mut self) {
        self.costs.clear();
        self.tasks.clear();
        self.suspended.clear();
        (self.depth, self.floor) = (0, 0);
    }

    #[inline(always)]
    pub fn add(&mut self, sum: &mut Sum, operand: u32) {
        self.costs.add(sum, operand);
    }

    #[inline]
    pub fn offer(&mut self, rule: u32, sum: Sum) {
        self.costs.offer(rule, sum);
    }

    /// Once one way to match has been suspended, no other may start.
    #[inline]
    pub fn is_winning(&self, sum: Sum) -> bool {
        self.suspended.is_empty() && self.costs.is_winning(sum)
    }

    fn next_task(&mut self, below: usize) -> Option<Task> {
        self.tasks.extend(self.suspended.drain(..).rev());
        if self.tasks.len() > below { self.tasks.pop() } else { None }
    }
}

struct Entry<Args, Output> {
    args: Args,
    goal: u32,
    /// The next entry of its bucket.
    next: u32,
    result: Option<Output>,
}

const NO_ENTRY: u32 = u32::MAX;

/// One term's goal and result for each of its arguments: a hash table with chaining.
pub struct Memo<Args, Output> {
    entries: Vec<Entry<Args, Output>>,
    buckets: Vec<u32>,
}

/// Gives a single integer itself as its hash.
struct Plain(u64);

impl self::core::hash::Hasher for Plain {
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.0 = self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(u64::from_le_bytes(word));
        }
    }
}

impl<Args: Eq + Hash, Output> Memo<Args, Output> {
    pub fn new() -> Self {
        Memo { entries: Vec::new(), buckets: self::alloc::vec![NO_ENTRY; 64] }
    }

    /// Nearby ids get nearby buckets, which spares the cache. Each run of ids as long as the table
    /// starts at a bucket of its own, so ids with a regular stride spread out too.
    #[inline]
    fn bucket(&self, args: &Args) -> usize {
        let mut hasher = Plain(0);
        args.hash(&mut hasher);
        let start = (hasher.0 >> self.buckets.len().trailing_zeros()).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        hasher.0.wrapping_add(start) as usize & (self.buckets.len() - 1)
    }

    #[inline]
    fn find(&self, args: &Args, bucket: usize) -> Option<(u32, &Entry<Args, Output>)> {
        let mut position = self.buckets[bucket];
        loop {
            let entry = self.entries.get(position as usize)?;
            if entry.args == *args {
                return Some((position, entry));
            }
            position = entry.next;
        }
    }

    #[inline]
    fn insert(&mut self, args: Args, bucket: usize, goal: u32) -> u32 {
        let position = self.entries.len() as u32;
        let next = self::core::mem::replace(&mut self.buckets[bucket], position);
        self.entries.push(Entry { args, goal, next, result: None });
        if self.entries.len() > self.buckets.len() {
            self.grow();
        }
        position
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = self::alloc::vec![NO_ENTRY; self.buckets.len() * 4];
        for position in 0..self.entries.len() {
            let bucket = self.bucket(&self.entries[position].args);
            self.entries[position].next = self::core::mem::replace(&mut self.buckets[bucket], position as u32);
        }
    }

    /// Takes time for the entries only, however large the table has once been.
    pub fn clear(&mut self) {
        if self.entries.len() * 16 >= self.buckets.len() {
            self.buckets.fill(NO_ENTRY);
        } else {
            for position in 0..self.entries.len() {
                let bucket = self.bucket(&self.entries[position].args);
                self.buckets[bucket] = NO_ENTRY;
            }
        }
        self.entries.clear();
    }
}

/// The goal of a term on these arguments. If it is new, it is costed now or put off.
#[inline]
pub fn goal<C, S: Cheapest<C, TERM>, const TERM: u32>(ctx: &mut C, args: S::Args) -> u32 {
    let (driver, memo) = S::state(ctx);
    let bucket = memo.bucket(&args);
    if let Some((_, entry)) = memo.find(&args, bucket) {
        return entry.goal;
    }
    let (goal, is_open) = driver.costs.try_open();
    let entry = memo.insert(args.clone(), bucket, goal);
    if is_open {
        S::cost(ctx, goal, args);
        S::state(ctx).0.costs.close(goal);
    } else {
        self::core::assert!(goal < MAX_GOALS, "costing the cheapest term {} has passed the limit of {} calls: does a rule call it on ever new arguments?", S::NAME, MAX_GOALS);
        driver.tasks.push(Task { term: TERM, entry, is_costing: true });
    }
    goal
}

/// The result of a goal that has been costed. Its rule runs if it has not run yet, unless the stack is
/// too deep. Then this gives `None`, and so do the right sides that are waiting, back to `select`.
#[inline]
pub fn operand<C, S: Cheapest<C, TERM>, const TERM: u32>(ctx: &mut C, args: S::Args) -> Option<S::Output> {
    let (driver, memo) = S::state(ctx);
    let Some((entry, Entry { goal, result, .. })) = memo.find(&args, memo.bucket(&args)) else { has_changed(S::NAME) };
    if result.is_some() {
        return result.clone();
    }
    let (goal, task) = (*goal, Task { term: TERM, entry, is_costing: false });
    if driver.depth >= MAX_WAITING && driver.depth > driver.floor || !driver.suspended.is_empty() {
        driver.suspended.push(task);
        return None;
    }
    let Some((_, rule)) = driver.costs.winner(goal) else { has_changed(S::NAME) };
    driver.depth += 1;
    let result = S::run(ctx, goal, rule, args);
    let (driver, memo) = S::state(ctx);
    driver.depth -= 1;
    match result {
        Some(_) => memo.entries[entry as usize].result = result.clone(),
        None if driver.suspended.is_empty() => has_changed(S::NAME),
        None => driver.suspended.push(task),
    }
    result
}

/// The results for a list. Once one item is suspended, so are all that follow, in one go.
pub fn operands<C, S: Cheapest<C, TERM, Args = (T,)>, const TERM: u32, T: Clone>(ctx: &mut C, items: &[T]) -> Option<Vec<S::Output>> {
    let mut results = Vec::with_capacity(items.len());
    for item in items {
        results.extend(operand::<C, S, TERM>(ctx, (item.clone(),)));
    }
    (results.len() == items.len()).then_some(results)
}

pub fn resume<C, S: Cheapest<C, TERM>, const TERM: u32>(ctx: &mut C, task: Task) {
    let (driver, memo) = S::state(ctx);
    let Entry { ref args, goal, .. } = memo.entries[task.entry as usize];
    let args = args.clone();
    if task.is_costing {
        driver.costs.reopen();
        S::cost(ctx, goal, args);
        S::state(ctx).0.costs.close(goal);
    } else {
        operand::<C, S, TERM>(ctx, args);
    }
}

/// Clears the selection when the host's call ends, by a panic too, so that no result goes stale.
struct Ending<'c, C>(&'c mut C, Option<fn(&mut C)>);

impl<C> Drop for Ending<'_, C> {
    #[inline]
    fn drop(&mut self) {
        if let Some(clear) = self.1 {
            clear(self.0);
        }
    }
}

/// Costs a goal, and runs its cheapest cover if it has one.
pub fn select<C, S: Cheapest<C, TERM>, const TERM: u32>(ctx: &mut C, args: S::Args) -> Option<S::Output> {
    let driver = S::state(ctx).0;
    self::core::assert!(!driver.costs.is_costing(), "the host called the cheapest term {} from a pure function", S::NAME);
    self::core::assert!(driver.depth < MAX_WAITING + MAX_NESTED, "calls of the cheapest term {} nest deeper than the limit of {}: let its rules call their operands before anything with an effect", S::NAME, MAX_NESTED);
    let (depth, below) = (driver.depth, driver.tasks.len());
    let floor = self::core::mem::replace(&mut driver.floor, depth);
    let mut ending = Ending(ctx, (depth == 0).then_some(S::clear));
    let ctx = &mut *ending.0;
    let root = goal::<C, S, TERM>(ctx, args.clone());
    finish_tasks::<C, S, TERM>(ctx, below);
    S::state(ctx).0.costs.finish();
    let mut result = None;
    while result.is_none() && S::state(ctx).0.costs.winner(root).is_some() {
        result = operand::<C, S, TERM>(ctx, args.clone());
        finish_tasks::<C, S, TERM>(ctx, below);
    }
    let driver = S::state(ctx).0;
    driver.floor = floor;
    if driver.is_lasting {
        ending.1 = None;
    }
    result
}

#[inline]
fn finish_tasks<C, S: Cheapest<C, TERM>, const TERM: u32>(ctx: &mut C, below: usize) {
    while let Some(task) = S::state(ctx).0.next_task(below) {
        S::resume(ctx, task);
    }
}

#[cold]
fn has_changed(term: &str) -> ! {
    self::core::panic!("the cheapest rule for term {} no longer matches: an extractor or guard gave another answer than when the rule was costed", term)
}
