//! Which writes a load can see.
//!
//! Memory is divided into a few *parts* by alias region. Each part has a version, which changes at
//! every write that may reach it. Two loads of one address from one version give the same value.
//! Regions share a part if there are many, which only forgoes optimisations.

use crate::Flow;
use isle_ir::eval::set_bits;
use isle_ir::{Block, Format, Function, MemFlags, Node};

const PARTS: usize = 16;

/// The part of loads without a region, which any write may reach.
const UNNAMED: usize = 0;

/// A set of parts.
type Parts = u16;

pub type Version = u32;

/// The version of memory that never changes.
const READONLY: Version = 0;

/// Follows a walk over the blocks in reverse postorder.
#[derive(Default)]
pub struct MemoryVersions {
    current: [Version; PARTS],
    latest: Version,
    at_exit: Vec<[Version; PARTS]>,
    /// For each loop's header, the parts that the loop may write.
    loop_writes: Vec<Parts>,
}

#[inline]
fn part(function: &Function, access: &Node) -> usize {
    let region = function.accesses.region(access.flags());
    region.map_or(UNNAMED, |region| 1 + region.index() % (PARTS - 1))
}

/// A call may write anything. So, as far as we can tell, may other threads at an atomic operation.
#[inline]
fn written_parts(function: &Function, node: &Node) -> Parts {
    let effects = node.op.effects();
    if !effects.writes() && !effects.is_ordered() {
        return 0;
    }
    match (node.op.format(), part(function, node)) {
        (Format::Store(_), part) if part != UNNAMED && !effects.is_ordered() => {
            1 << part | 1 << UNNAMED
        }
        _ => Parts::MAX,
    }
}

impl MemoryVersions {
    pub fn start(&mut self, function: &Function, flow: &Flow) {
        self.latest = READONLY;
        self.at_exit.resize(function.blocks.len(), [0; PARTS]);
        if flow.has_cycles {
            flow.mark_loops(&mut self.loop_writes, |block| {
                let nodes = &function.nodes[function[block].body.range()];
                (nodes.iter()).fold(0, |parts, node| parts | written_parts(function, node))
            });
        }
    }

    #[inline]
    pub fn enter(&mut self, block: Block, flow: &Flow) {
        match *flow.cfg.predecessors(block) {
            [(source, _)] => self.current = self.at_exit[source.index()],
            _ => self.join(block, flow),
        }
    }

    /// Kept out of line, where its loop over the parts is compiled to vector instructions.
    #[inline(never)]
    fn join(&mut self, block: Block, flow: &Flow) {
        self.latest += 1;
        let (latest, rank) = (self.latest, flow.cfg.rank(block));
        let (mut is_first, mut changed) = (true, 0);
        for &(source, _) in flow.cfg.predecessors(block) {
            let incoming = &self.at_exit[source.index()];
            if flow.cfg.rank(source) >= rank {
                let closes_loop = flow.cfg.dominates(block, source);
                changed |= if closes_loop {
                    self.loop_writes[block.index()]
                } else {
                    Parts::MAX
                };
            } else if std::mem::take(&mut is_first) {
                self.current = *incoming;
            } else {
                for (known, incoming) in self.current.iter_mut().zip(incoming) {
                    *known = if known == incoming { *known } else { latest };
                }
            }
        }
        if is_first || changed == Parts::MAX {
            self.current = [latest; PARTS];
        } else {
            set_bits(changed.into()).for_each(|part| self.current[part as usize] = latest);
        }
    }

    #[inline]
    pub fn leave(&mut self, block: Block) {
        self.at_exit[block.index()] = self.current;
    }

    /// Steps over a call, or an operation that is ordered.
    #[inline]
    pub fn change_all(&mut self) {
        self.latest += 1;
        self.current = [self.latest; PARTS];
    }

    /// Steps over a store, and gives the version that it begins.
    #[inline]
    pub fn store(&mut self, function: &Function, store: &Node) -> Version {
        match part(function, store) {
            UNNAMED => self.change_all(),
            part => {
                self.latest += 1;
                (self.current[part], self.current[UNNAMED]) = (self.latest, self.latest);
            }
        }
        self.latest
    }

    /// The version that a load sees here.
    #[inline]
    pub fn seen_by(&self, function: &Function, load: &Node) -> Version {
        if load.flags().contains(MemFlags::READONLY) {
            READONLY
        } else {
            self.current[part(function, load)]
        }
    }

    /// Whether `load` would see the same at the end of `block`, which dominates it, as it does here.
    #[inline]
    pub fn is_same_after(&self, block: Block, function: &Function, load: &Node) -> bool {
        let version = self.seen_by(function, load);
        version == READONLY || version == self.at_exit[block.index()][part(function, load)]
    }
}
