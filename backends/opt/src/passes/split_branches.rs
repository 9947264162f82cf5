//! Turns a branch on the `bor` or `band` of comparisons into a branch on each, which saves putting
//! their results in registers.
//!
//! ```text
//! brif a | b, yes, no    becomes    brif a, yes, next
//!                                   next: brif b, yes, no
//! ```
//!
//! Everything that the comparisons read is still computed before the first branch. This pass is
//! last, and common on real code, so it does not pay for simplifying again.

use crate::analysis::uses::count_uses;
use crate::edit::Editor;
use crate::job::Job;
use isle_ir::{Block, Edge, Format, Function, Node, Opcode, Span, Type, Value};

/// A condition of more comparisons than this is more likely data than control.
const MAX_DEPTH: u32 = 2;

pub fn run(job: &mut Job<'_>) {
    let function = job.body.function();
    if job.support.chains_comparisons || function.blocks.len() == 1 {
        return;
    }
    let condition = |block: Block| {
        let branch = &function[function.terminator(block)];
        (branch.op == Opcode::Brif).then(|| branch.operand(0))
    };
    let mut candidates = (job.body.flow().order().iter().copied())
        .filter(|&block| condition(block).is_some_and(|it| is_junction(function, it, MAX_DEPTH)))
        .peekable();
    if candidates.peek().is_none() {
        return;
    }
    let mut uses = Vec::new();
    count_uses(function, &mut uses);
    let editor = job.editor.open(function);
    for block in candidates {
        let mut splitter = Splitter {
            editor,
            uses: &uses,
            body: function[block].body,
            block,
        };
        splitter.split_terminator();
    }
    job.commit();
}

/// Whether `value` joins comparisons, at most `depth` levels deep.
fn is_junction(function: &Function, value: Value, depth: u32) -> bool {
    let is_test = |&part: &Value| match function[part].op.format() {
        Format::IntCompare | Format::FloatCompare => true,
        _ => depth > 1 && is_junction(function, part, depth - 1),
    };
    let node = &function[value];
    matches!(node.op, Opcode::Bor | Opcode::Band) && node.operands().iter().all(is_test)
}

struct Splitter<'a> {
    editor: &'a mut Editor,
    uses: &'a [u32],
    block: Block,
    body: Span,
}

impl Splitter<'_> {
    /// A junction that has other users, or has been hoisted, is in a register anyway.
    fn can_split(&self, value: Value) -> bool {
        matches!(self.editor[value].op, Opcode::Bor | Opcode::Band)
            && self.uses[value.index()] == 1
            && self.body.range().contains(&value.index())
    }

    fn split_terminator(&mut self) {
        let terminator = Value(self.body.end - 1);
        let branch = self.editor[terminator];
        if self.can_split(branch.operand(0)) {
            let edges = branch.edges().start as usize;
            let ways = [edges, edges + 1].map(|edge| self.editor.function.edges[edge]);
            self.editor.locate_at(terminator);
            self.editor.function.nodes[terminator.index()] = self.branch(branch.operand(0), ways);
        }
    }

    /// The first of the branches that together take `ways[0]` if `condition` holds, else `ways[1]`.
    fn branch(&mut self, condition: Value, mut ways: [Edge; 2]) -> Node {
        if !self.can_split(condition) {
            let ways = Span::append(&mut self.editor.function.edges, ways);
            return Node::new(Opcode::Brif, Type::I8, &[condition]).with_span(ways);
        }
        let junction = self.editor[condition];
        // A dead constant in its place lets every other node keep its number.
        self.editor.function.nodes[condition.index()] = Node::constant(junction.ty, 0);
        let (x, y) = (junction.operand(0), junction.operand(1));
        // The way that the first comparison can take alone.
        let short = usize::from(junction.op == Opcode::Band);
        if !ways[short].args.is_empty() {
            // Two edges that pass arguments would each need their moves.
            let edge = Span::append(&mut self.editor.function.edges, [ways[short]]);
            ways[short] = self.block_with(crate::edit::jump(edge.start as usize));
        }
        let second = self.branch(x.max(y), ways);
        ways[1 - short] = self.block_with(second);
        self.branch(x.min(y), ways)
    }

    /// An edge to a new block that has only this terminator.
    fn block_with(&mut self, terminator: Node) -> Edge {
        let start = self.editor.push(terminator).index();
        let body = Span::new(start, start + 1);
        Edge {
            block: self.editor.add_block(Span::default(), body, self.block),
            args: Span::default(),
        }
    }
}
