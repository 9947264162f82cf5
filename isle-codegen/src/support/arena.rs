/// A value in an arena, where no other is equal to it.
pub struct Node<T> {
    pub data: T,
    pub index: u32,
    hash: u32,
}

type Chunk<T> = self::alloc::boxed::Box<[core::cell::OnceCell<Node<T>>]>;

/// The nodes of one type. Each chunk is twice the size of the last, and none ever moves.
pub struct Pool<'r, T> {
    chunks: [core::cell::OnceCell<Chunk<T>>; 26],
    table: core::cell::RefCell<Vec<Option<&'r Node<T>>>>,
    len: core::cell::Cell<u32>,
    /// The rule that a step for this type fired last.
    pub last_rule: core::cell::Cell<&'static str>,
}

impl<'r, T: core::hash::Hash + PartialEq> Pool<'r, T> {
    pub fn new() -> Self {
        Pool { chunks: Default::default(), table: Default::default(), len: Default::default(), last_rule: Default::default() }
    }

    pub fn len(&self) -> usize {
        self.len.get() as usize
    }

    #[inline]
    pub fn intern(&'r self, data: T) -> &'r Node<T> {
        let mut hasher = Hasher(0);
        data.hash(&mut hasher);
        let hash = (hasher.0.wrapping_mul(Hasher::ODD) >> 32) as u32;
        let mut table = self.table.borrow_mut();
        if self.len() * 2 >= table.len() {
            Self::grow(&mut table);
        }
        let mask = table.len() - 1;
        let mut slot = hash as usize & mask;
        while let Some(node) = table[slot] {
            if node.hash == hash && node.data == data {
                return node;
            }
            slot = (slot + 1) & mask;
        }
        let index = self.len.replace(self.len.get() + 1);
        let chunk = (index / 32 + 1).ilog2();
        let cells = self.chunks[chunk as usize].get_or_init(|| (0..32usize << chunk).map(|_| core::cell::OnceCell::new()).collect());
        let node = cells[(index + 32 - (32 << chunk)) as usize].get_or_init(|| Node { data, index, hash });
        table[slot] = Some(node);
        node
    }

    #[cold]
    fn grow(table: &mut Vec<Option<&'r Node<T>>>) {
        let size = (table.len() * 2).max(64);
        for node in core::mem::replace(table, self::alloc::vec![None; size]).into_iter().flatten() {
            let mut slot = node.hash as usize & (size - 1);
            while table[slot].is_some() {
                slot = (slot + 1) & (size - 1);
            }
            table[slot] = Some(node);
        }
    }
}

struct Hasher(u64);

impl Hasher {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
}

impl core::hash::Hasher for Hasher {
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            let mixed = (self.0 ^ u64::from_le_bytes(word)).wrapping_mul(Self::ODD);
            self.0 = mixed ^ mixed >> 32;
        }
    }
}

/// Lets one `intern` method take the data of any type in the arena's region.
pub trait Intern<Data> {
    type Value;

    fn add(self, data: Data) -> Self::Value;
}

/// The rules were still rewriting when the fuel ran out. They may undo each other.
#[derive(self::Clone, self::Copy, self::Debug, self::PartialEq, self::Eq)]
pub struct OutOfFuel;

impl core::fmt::Display for OutOfFuel {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        out.write_str("the rules were still rewriting when the fuel ran out")
    }
}

impl core::error::Error for OutOfFuel {}

/// A node of any of the types that one tree can be made of.
pub trait Tree<C>: Copy + PartialEq {
    /// Different for different nodes, and close for nodes made one after another.
    fn key(self) -> usize;

    fn map_children(self, ctx: &mut C, map: &mut impl FnMut(Self) -> Self) -> Self;
}

/// A map from the keys of nodes.
struct ByNode<N> {
    slots: Vec<Option<(usize, N)>>,
    len: usize,
}

impl<N: Copy> ByNode<N> {
    fn new() -> Self {
        ByNode { slots: self::alloc::vec![None; 64], len: 0 }
    }

    #[inline]
    fn slot(&self, key: usize) -> usize {
        // Runs of sixteen keys stay together, for the cache; the runs are scattered.
        let run = ((key as u64 >> 4).wrapping_mul(Hasher::ODD) >> 32) as usize;
        let mut slot = (run << 4 | key & 15) & (self.slots.len() - 1);
        while self::core::matches!(self.slots[slot], Some((other, _)) if other != key) {
            slot = (slot + 17) & (self.slots.len() - 1);
        }
        slot
    }

    #[inline]
    fn get(&self, key: usize) -> Option<N> {
        self.slots[self.slot(key)].map(|(_, result)| result)
    }

    /// Gives what the key had before.
    fn set(&mut self, key: usize, result: N) -> Option<N> {
        if self.len * 2 >= self.slots.len() {
            let larger = self::alloc::vec![None; self.slots.len() * 4];
            for (key, result) in core::mem::replace(&mut self.slots, larger).into_iter().flatten() {
                let slot = self.slot(key);
                self.slots[slot] = Some((key, result));
            }
        }
        let slot = self.slot(key);
        let earlier = self.slots[slot].replace((key, result));
        self.len += earlier.is_none() as usize;
        earlier.map(|(_, earlier)| earlier)
    }
}

/// Like `rewrite`, where each change costs one `fuel`.
pub fn rewrite_with_fuel<C, N: Tree<C>>(ctx: &mut C, root: N, mut fuel: usize, mut step: impl FnMut(&mut C, N) -> Option<N>) -> Result<N, OutOfFuel> {
    rewrite(ctx, root, |ctx, node, _| {
        let next = step(ctx, node).filter(|&next| next != node);
        fuel = fuel.checked_sub(next.is_some() as usize).ok_or(OutOfFuel)?;
        Ok(next)
    })
}

/// Rewrites children before parents until `step` gives no other node. It is also told how many
/// earlier changes are still waiting for their final results.
fn rewrite<C, N: Tree<C>, E>(ctx: &mut C, root: N, mut step: impl FnMut(&mut C, N, usize) -> Result<Option<N>, E>) -> Result<N, E> {
    // What each node visited so far rewrites to.
    let (mut finished, mut nested) = (ByNode::new(), 0);
    // A node; and once it has been rewritten, the node with its new children, and what that became.
    let mut stack = self::alloc::vec![(root, None::<(N, N)>)];
    while let Some(&(node, rewritten)) = stack.last() {
        let (rebuilt, result) = match rewritten {
            Some((rebuilt, next)) => {
                nested -= 1;
                (rebuilt, finished.get(next.key()).unwrap_or(next))
            }
            None if finished.get(node.key()).is_some() => {
                stack.pop();
                continue;
            }
            None => {
                let (depth, mut changed) = (stack.len(), false);
                node.map_children(ctx, &mut |child| {
                    match finished.get(child.key()) {
                        Some(result) => changed |= result != child,
                        None => stack.push((child, None)),
                    }
                    child
                });
                if stack.len() > depth {
                    stack[depth..].reverse();
                    continue;
                }
                let rebuilt = if changed { node.map_children(ctx, &mut |child| finished.get(child.key()).unwrap_or(child)) } else { node };
                match if changed { finished.get(rebuilt.key()) } else { None } {
                    Some(result) => (rebuilt, result),
                    None => match step(ctx, rebuilt, nested)? {
                        Some(next) => {
                            nested += 1;
                            stack[depth - 1].1 = Some((rebuilt, next));
                            stack.push((next, None));
                            continue;
                        }
                        None => (rebuilt, rebuilt),
                    },
                }
            }
        };
        finished.set(node.key(), result);
        if rebuilt != node {
            finished.set(rebuilt.key(), result);
        }
        stack.pop();
    }
    Ok(finished.get(root.key()).unwrap_or(root))
}
