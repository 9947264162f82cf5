//! The optimiser: one pass that rebuilds a function through the rules, and one that drops what is
//! dead and sorts the rest into blocks.
//!
//! Each node is folded, numbered, simplified and given a block as it is made. A pure node goes to
//! the outermost place before its loops where its operands are ready, and otherwise stays in source
//! order. Constants and addresses go to the entry block; lowering makes them where it needs them.

mod compact;
mod context;
mod numbering;
mod params;
mod reciprocal;
mod rewrite;
mod straighten;
mod transcript;
mod unroll;

use crate::Options;
use crate::Support;
use crate::loops::Flow;
use crate::swar::Recognizer;
use isle_ir::Tracer;
use isle_ir::{Block, Function, Node, Opcode, Value};
use rustc_hash::FxHashMap;

/// Nodes in the order of their making, each with the block that it belongs to.
///
/// `function` has the source's edges and lists, at the same positions. Its blocks have parameters,
/// and a `body` that holds only the terminator.
#[derive(Default)]
struct Draft {
    function: Function,
    places: Vec<Block>,
    /// Nodes that must run even if nothing uses them, terminators included.
    effects: Vec<Value>,
}

impl Draft {
    #[inline]
    fn push(&mut self, node: Node, place: Block) -> Value {
        self.places.push(place);
        self.function.push(node)
    }
}

/// The rewriter's tables, kept between functions.
#[derive(Default)]
struct Tables {
    /// The draft value for each source value.
    renamed: Vec<Value>,
    numbers: FxHashMap<(u64, u64), Value>,
    params: params::ConstantParams,
    /// The version of memory at the end of each block.
    memory_at_exit: Vec<u32>,
    loop_writes: Vec<bool>,
    /// The blocks that folded branches have cut off.
    is_dead: Vec<bool>,
}

#[derive(Default)]
pub struct Optimizer {
    draft: Draft,
    tables: Tables,
    compactor: compact::Compactor,
    recognizer: Recognizer,
}

/// The state of the rewriting pass, and the context of the simplifier's rules.
struct Rewriter<'a> {
    source: &'a Function,
    flow: &'a Flow,
    support: &'a Support,
    options: &'a Options,
    tracer: &'a mut Tracer,
    draft: &'a mut Draft,
    tables: &'a mut Tables,
    block: Block,
    /// Changes at each store and call. Loads of one address from one version are equal.
    memory: u32,
    latest_memory: u32,
    /// How many rules are building their right sides.
    depth: u32,
    folded_a_branch: bool,
}

/// What every pass is given. Each keeps `flow` in line with its output.
pub struct Job<'a> {
    pub flow: &'a mut Flow,
    pub support: &'a Support,
    pub options: &'a Options,
    pub tracer: &'a mut Tracer,
}

impl Optimizer {
    pub fn run(&mut self, source: &Function, job: &mut Job<'_>) {
        self.rebuild(source, job);
        if job.options.optimize && job.options.swar {
            self.replace_bit_tricks(job);
        }
    }

    /// The body of the optimised function. Block numbers stay, and may grow; unreachable blocks are
    /// left empty. Declarations remain in the source.
    pub fn output(&self) -> &Function {
        &self.compactor.output
    }

    fn replace_bit_tricks(&mut self, job: &mut Job<'_>) {
        if job.flow.order().len() > 2 {
            self.reshape(job, |this, body, job| {
                straighten::straighten(body, job.flow, |trial| this.size_of(trial, job))
            });
        }
        let mut has_shrunk = self.recognize(job);
        if let Some(regrouped) = self.recognizer.regroup(&self.compactor.output) {
            let before = self.compactor.output.clone();
            self.rebuild(&regrouped, job);
            if self.recognize(job) {
                has_shrunk = true;
            } else {
                job.flow.compute(&before);
                self.compactor.output = before;
            }
        }
        if has_shrunk {
            self.reshape(job, |_, body, job| unroll::unroll(body, job.flow));
        }
    }

    /// How many operations are left of another function. It overwrites the output.
    fn size_of(&mut self, trial: &Function, job: &Job<'_>) -> usize {
        let mut flow = Flow::default();
        flow.compute(trial);
        let mut job = Job {
            flow: &mut flow,
            tracer: &mut Tracer::default(),
            ..*job
        };
        self.run(trial, &mut job);
        straighten::operations(self.output())
    }

    /// Gives whether anything was found.
    fn recognize(&mut self, job: &mut Job<'_>) -> bool {
        let body = &self.compactor.output;
        let improved = self.recognizer.run(body, job.flow, job.support, job.tracer);
        improved.is_some_and(|improved| {
            self.rebuild(&improved, job);
            true
        })
    }

    /// Lets `edit` change the control flow of the output, and optimises again if it says that it has.
    fn reshape(
        &mut self,
        job: &mut Job<'_>,
        edit: impl FnOnce(&mut Self, &mut Function, &Job<'_>) -> bool,
    ) {
        let mut body = std::mem::take(&mut self.compactor.output);
        if edit(self, &mut body, job) {
            job.flow.compute(&body);
            self.rebuild(&body, job);
        } else {
            self.compactor.output = body;
        }
    }

    fn rebuild(&mut self, source: &Function, job: &mut Job<'_>) {
        let mut rewriter = Rewriter {
            source,
            flow: job.flow,
            support: job.support,
            options: job.options,
            tracer: job.tracer,
            draft: &mut self.draft,
            tables: &mut self.tables,
            block: Block(0),
            memory: 1,
            latest_memory: 1,
            depth: 0,
            folded_a_branch: false,
        };
        rewriter.rewrite_function();
        if rewriter.folded_a_branch {
            job.flow.compute(&self.draft.function);
        }
        self.compactor.run(&self.draft, job.flow);
    }
}

/// Makes a whole function from an optimised body, without its unreachable blocks.
pub fn standalone(source: &Function, body: &Function, flow: &Flow) -> Function {
    let mut numbers = vec![Block(0); body.blocks.len()];
    for (number, block) in flow.order().iter().enumerate() {
        numbers[block.index()] = Block(number as u32);
    }
    let mut function = Function {
        nodes: body.nodes.clone(),
        blocks: flow.order().iter().map(|&block| body[block]).collect(),
        edges: body.edges.clone(),
        lists: body.lists.clone(),
        ..source.clone()
    };
    for edge in &mut function.edges {
        edge.block = numbers[edge.block.index()];
    }
    for param in function
        .nodes
        .iter_mut()
        .filter(|node| node.op == Opcode::Param)
    {
        *param = param.with_id(numbers[param.block().index()].0);
    }
    function
}
