//! Which writes a load can see.
//!
//! Memory is divided into a few *parts* by alias region. Each part has a version, which changes at
//! every write that may reach it. Two loads of one address from one version give the same value.
//! Regions share a part if there are many, which only forgoes optimisations.

use crate::Flow;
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
        self.latest += 1;
        let (mut versions, mut changed) = (None::<[Version; PARTS]>, 0);
        for &(source, _) in flow.cfg.predecessors(block) {
            if flow.cfg.rank(source) >= flow.cfg.rank(block) {
                let closes_loop = flow.cfg.dominates(block, source);
                changed |= if closes_loop {
                    self.loop_writes[block.index()]
                } else {
                    Parts::MAX
                };
                continue;
            }
            let incoming = self.at_exit[source.index()];
            let meet = |known: [Version; PARTS]| {
                std::array::from_fn(|part| {
                    if known[part] == incoming[part] {
                        known[part]
                    } else {
                        self.latest
                    }
                })
            };
            versions = Some(versions.map_or(incoming, meet));
        }
        self.current = versions.unwrap_or([self.latest; PARTS]);
        self.renew(changed);
    }

    #[inline]
    pub fn leave(&mut self, block: Block) {
        self.at_exit[block.index()] = self.current;
    }

    /// Steps over a node that may write.
    #[inline]
    pub fn write(&mut self, function: &Function, node: &Node) {
        self.latest += 1;
        self.renew(written_parts(function, node));
    }

    #[inline]
    fn renew(&mut self, parts: Parts) {
        if parts == Parts::MAX {
            self.current = [self.latest; PARTS];
        } else {
            isle_ir::eval::set_bits(parts.into())
                .for_each(|part| self.current[part as usize] = self.latest);
        }
    }

    /// The version that a load sees here, or that a store has just begun.
    #[inline]
    pub fn seen_by(&self, function: &Function, access: &Node) -> Version {
        if access.flags().contains(MemFlags::READONLY) && !access.op.effects().writes() {
            READONLY
        } else {
            self.current[part(function, access)]
        }
    }

    /// Whether `load` would see the same at the end of `block`, which dominates it, as it does here.
    #[inline]
    pub fn is_same_after(&self, block: Block, function: &Function, load: &Node) -> bool {
        let version = self.seen_by(function, load);
        version == READONLY || version == self.at_exit[block.index()][part(function, load)]
    }
}
