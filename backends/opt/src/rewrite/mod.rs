//! The simplifier: one walk that rebuilds a function through the rules, and one that drops what is
//! dead and sorts the rest into blocks.
//!
//! Each node is folded, numbered, simplified and given a block as it is made. A pure node goes to
//! the outermost place before its loops where its operands are ready, and otherwise stays in source
//! order. Constants and addresses go to the entry block; lowering makes them where it needs them.

mod accesses;
mod compact;
mod context;
mod halves;
mod numbering;
mod placement;
mod reciprocal;
mod table;
mod walk;

pub(crate) use numbering::fold;

use crate::analysis::memory::MemoryVersions;
use crate::analysis::params::ConstantParams;
use crate::body::Body;
use crate::{Flow, Support};
use isle_ir::{Block, Function, Node, SourceLoc, Tracer, Value};

/// Nodes in the order of their making, each with the block that it belongs to.
///
/// `function` has the source's edges and lists, at the same positions. Its blocks have parameters,
/// and a `body` that holds only the terminator.
#[derive(Default)]
struct Draft {
    function: Function,
    places: Vec<Place>,
    has_locations: bool,
    /// The source location of the instruction that is being rewritten.
    location: SourceLoc,
    /// Nodes that must run even if nothing uses them, terminators included.
    effects: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Place {
    block: Block,
    location: SourceLoc,
}

impl Draft {
    #[inline(always)]
    fn push(&mut self, node: Node, block: Block) -> Value {
        let location = self.location;
        self.places.push(Place { block, location });
        self.function.push(node)
    }

    #[inline(always)]
    fn push_like<const N: usize>(
        &mut self,
        like: &Node,
        operands: [Value; N],
        block: Block,
    ) -> Value {
        let value = self.push(*like, block);
        let node = &mut self.function.nodes[value.index()];
        for (index, operand) in operands.into_iter().enumerate() {
            node.set_operand(index, operand);
        }
        value
    }
}

/// The rewriter's tables, kept between functions.
#[derive(Default)]
struct Tables {
    /// The draft value for each source value.
    renamed: Vec<Value>,
    numbers: table::Table,
    params: ConstantParams,
    memory: MemoryVersions,
    loop_calls: Vec<bool>,
    /// The blocks that folded branches have cut off.
    is_dead: Vec<bool>,
    has_remainders: bool,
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
    /// With 0, only the expansions of what the target lacks are applied.
    max_depth: u32,
    tracer: &'a mut Tracer,
    draft: &'a mut Draft,
    tables: &'a mut Tables,
    block: Block,
    /// How many rules are building their right sides.
    depth: u32,
    is_in_loop: bool,
    /// Whether any `i128` has been seen.
    has_pairs: bool,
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
            max_depth: if optimize { numbering::MAX_DEPTH } else { 0 },
            tracer,
            draft: &mut self.draft,
            tables: &mut self.tables,
            block: Block(0),
            depth: 0,
            is_in_loop: false,
            has_pairs: false,
            folded_a_branch: false,
        };
        rewriter.rewrite_function();
        let folded_a_branch = rewriter.folded_a_branch;
        body.rewrite(|output, flow| {
            if folded_a_branch {
                flow.compute(&self.draft.function);
            }
            self.compactor.run(&self.draft, flow, output);
            std::mem::swap(&mut output.constants, &mut self.draft.function.constants);
        });
    }

    /// Whether the last function that was simplified may still have a remainder by a variable.
    pub fn has_remainders(&self) -> bool {
        self.tables.has_remainders
    }
}
