//! The simplifier: one walk that rebuilds a function through the rules, and one that drops what is
//! dead and sorts the rest into blocks.
//!
//! Each node is folded, numbered, simplified and given a block as it is made. A pure node goes to
//! the outermost place before its loops where its operands are ready, and otherwise stays in source
//! order. Constants and addresses go to the entry block; lowering makes them where it needs them.

mod compact;
mod context;
mod numbering;
mod reciprocal;
mod walk;

pub(crate) use numbering::fold;

use crate::analysis::memory::MemoryVersions;
use crate::analysis::params::ConstantParams;
use crate::job::Body;
use crate::{Flow, Support};
use isle_ir::{Block, Function, Node, Opcode, SourceLoc, Tracer, Value};
use rustc_hash::FxHashMap;

/// Nodes in the order of their making, each with the block that it belongs to.
///
/// `function` has the source's edges and lists, at the same positions. Its blocks have parameters,
/// and a `body` that holds only the terminator.
#[derive(Default)]
struct Draft {
    function: Function,
    places: Vec<Place>,
    /// The source location of the instruction that is being rewritten, if there are locations.
    location: Option<SourceLoc>,
    /// Nodes that must run even if nothing uses them, terminators included.
    effects: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Place {
    block: Block,
    location: SourceLoc,
}

impl Draft {
    #[inline]
    fn push(&mut self, node: Node, block: Block) -> Value {
        let location = self.location.unwrap_or(SourceLoc::NONE);
        self.places.push(Place { block, location });
        self.function.push(node)
    }
}

/// The rewriter's tables, kept between functions.
#[derive(Default)]
struct Tables {
    /// The draft value for each source value.
    renamed: Vec<Value>,
    numbers: FxHashMap<(u64, u64), Value>,
    params: ConstantParams,
    memory: MemoryVersions,
    /// The blocks that folded branches have cut off.
    is_dead: Vec<bool>,
}

#[derive(Default)]
pub(crate) struct Simplifier {
    draft: Draft,
    tables: Tables,
    compactor: compact::Compactor,
}

/// The state of the rewriting pass, and the context of the simplifier's rules.
struct Rewriter<'a> {
    source: &'a Function,
    flow: &'a Flow,
    support: &'a Support,
    /// Unless this is set, only the expansions of what the target lacks are applied.
    optimize: bool,
    tracer: &'a mut Tracer,
    draft: &'a mut Draft,
    tables: &'a mut Tables,
    block: Block,
    /// How many rules are building their right sides.
    depth: u32,
    folded_a_branch: bool,
}

impl Simplifier {
    pub fn run(
        &mut self,
        body: &mut Body<'_>,
        support: &Support,
        optimize: bool,
        tracer: &mut Tracer,
    ) {
        let mut rewriter = Rewriter {
            source: body.function(),
            flow: body.flow(),
            support,
            optimize,
            tracer,
            draft: &mut self.draft,
            tables: &mut self.tables,
            block: Block(0),
            depth: 0,
            folded_a_branch: false,
        };
        rewriter.rewrite_function();
        let folded_a_branch = rewriter.folded_a_branch;
        body.rewrite(|output, flow| {
            if folded_a_branch {
                flow.compute(&self.draft.function);
            }
            self.compactor.run(&self.draft, flow, output);
        });
    }

    /// Whether the last function that was simplified may still have this operation.
    pub fn has_seen(&self, op: Opcode) -> bool {
        self.compactor.opcodes[op as usize]
    }
}
