//! Turns a bit trick that is written with control flow into straight code, where the recogniser can
//! see it. A *region* is a run of two-armed branches, or a loop whose trip count is constant or
//! [may as well be](crate::swar::loops):
//!
//! ```text
//! for _ in 0..8 { crc = if crc & 1 != 0 { crc >> 1 ^ P } else { crc >> 1 } }
//! ```
//!
//! Its path is copied out, turn by turn, with a `select` for each branch that is not constant. Both
//! arms then run, which is sound because a region has only pure operations. The copy is optimised
//! on its own, and replaces the region only if it shrinks to about the region's size.

use super::{recognize, regroup};
use crate::Flow;
use crate::analysis::cost::operations;
use crate::analysis::uses::last_users;
use crate::edit::{Renaming, Transcript, jump};
use crate::job::Job;
use crate::swar::bits::is_word;
use crate::swar::demand::{demanded_bits, low_bytes_over};
use crate::swar::loops::{self, Course, LastUsers, PureLoop, is_pure};
use isle_ir::eval::chosen_edge;
use isle_ir::{Block, BlockData, Edge, Function, Node, Opcode, Span, Tracer, Type, Value};
use rustc_hash::FxHashSet;

const MAX_PATH_NODES: usize = 48 * loops::MAX_NODES;

/// Fewer turns or branches than this make no idiom.
const MIN_STEPS: usize = 4;

/// The copies of one function may total so many nodes, and so many more for each node that it has.
const BUDGET: usize = 16 * MAX_PATH_NODES;
const BUDGET_PER_NODE: usize = 4;

/// A branch whose two ways meet at once.
#[derive(Clone, Copy)]
struct Fork {
    condition: Value,
    /// For each way, the edge into its arm if it has one, and the edge into `join`.
    ways: [(Option<usize>, usize); 2],
    join: Block,
}

enum Region<'a> {
    /// Without a course, its own tests must turn out to be constant.
    Loop(PureLoop<'a>, Option<Course>),
    Forks {
        head: Block,
        forks: Vec<Fork>,
    },
}

/// Where a path ends: the edge, and what it passes.
type Exit = (usize, Vec<Value>);

pub fn run(job: &mut Job<'_>) {
    let (function, flow) = (job.body.function(), job.body.flow());
    if function.blocks.len() <= 2 {
        return;
    }
    let users = LastUsers::new();
    let regions = find_regions(function, flow, &users);
    if regions.is_empty() {
        return;
    }
    let mut size_when_recognized = |code: &Function| {
        let (workspace, mut tracer) = (job.trial.get_or_insert_default(), Tracer::default());
        let mut trial = workspace.job(code, job.support, job.options, &mut tracer);
        trial.simplify();
        recognize::run(&mut trial);
        regroup::run(&mut trial);
        operations(trial.body.function())
    };
    let editor = job.editor.open(function);
    let mut budget = BUDGET + BUDGET_PER_NODE * function.nodes.len();
    let mut renaming = Renaming::default();
    let (mut changed, mut demanded) = (false, None);
    for region in regions {
        let extent = region.extent(function);
        let mut path = Transcript::new(editor, &renaming);
        let exit = region.follow(&mut path, flow);
        let copied = path.span();
        let exit = exit.filter(|(edge, arguments)| {
            let users = users.get_or_init(|| last_users(function));
            let escapes = |value: &&Value| users[value.index()].0 >= extent.end;
            let escaping = path.latest.keys().filter(escapes);
            let passed = function.list(function.edges[*edge].args).iter();
            let results = (escaping.map(|value| (value, path.current(*value))))
                .chain(passed.zip(arguments.iter().copied()));
            // The search will ignore the bits of a loop's results that nothing reads.
            let results = results.map(|(original, copy)| match region {
                Region::Loop(..) => {
                    let demanded = demanded.get_or_insert_with(|| demanded_bits(function));
                    (copy, low_bytes_over(demanded[original.index()]))
                }
                Region::Forks { .. } => (copy, u64::MAX),
            });
            let code = isolated(&path, results);
            size_when_recognized(&code) <= extent.len().min(operations(&code) / 2)
        });
        if let Some(exit) = exit {
            region.replace(&mut path, exit);
            let latest = path.latest;
            renaming.extend(latest);
            changed = true;
        } else {
            editor.truncate(copied.start as usize);
        }
        budget = budget.saturating_sub(copied.len());
        if budget == 0 {
            break;
        }
    }
    if changed {
        (renaming.into_iter()).for_each(|(old, new)| editor.redirect(old, new));
        job.commit();
        job.simplify();
    }
}

/// The regions are disjoint, and each follows those that dominate it.
fn find_regions<'a>(function: &'a Function, flow: &'a Flow, users: &LastUsers) -> Vec<Region<'a>> {
    let mut regions = Vec::new();
    let mut inside_runs = FxHashSet::default();

    let mut rest = flow.order();
    while let [block, later @ ..] = rest {
        if let Some(found) = PureLoop::at(function, flow, rest) {
            let course = found.fixed_course(users);
            let initial = function.list(function.edges[found.entry].args);
            if course.is_some() || initial.iter().any(|&arg| function[arg].op.is_constant()) {
                regions.push(Region::Loop(found, course));
                rest = &rest[found.blocks.len()..];
                continue;
            }
        }
        rest = later;
        let first = (later.len() >= MIN_STEPS)
            .then(|| fork(function, flow, *block))
            .flatten();
        let Some(first) = first.filter(|_| !inside_runs.contains(block)) else {
            continue;
        };
        let next = |last: &Fork| {
            let is_private = flow.cfg.predecessors(last.join).len() == 2;
            (is_private && is_pure(function, last.join))
                .then(|| fork(function, flow, last.join))
                .flatten()
        };
        let run = std::iter::successors(Some(first), next);
        if run.clone().nth(MIN_STEPS - 1).is_some() {
            let forks: Vec<Fork> = run.collect();
            inside_runs.extend(forks[..forks.len() - 1].iter().map(|fork| fork.join));
            regions.push(Region::Forks {
                head: *block,
                forks,
            });
        }
    }
    regions
}

#[inline]
fn fork(function: &Function, flow: &Flow, head: Block) -> Option<Fork> {
    let branch = &function[function.terminator(head)];
    if branch.op != Opcode::Brif {
        return None;
    }
    let ways = [0, 1].map(|way| {
        let edge = branch.edges().start as usize + way;
        let arm = function.edges[edge].block;
        let end = &function[function.terminator(arm)];
        if end.op == Opcode::Jump && flow.cfg.predecessors(arm).len() == 1 {
            (Some(edge), end.edges().start as usize)
        } else {
            (None, edge)
        }
    });
    let [join, other] = ways.map(|(_, edge)| function.edges[edge].block);
    let mut arms = ways
        .iter()
        .filter_map(|way| Some(function.edges[way.0?].block));
    (join == other && arms.all(|arm| is_pure(function, arm))).then_some(Fork {
        condition: branch.operand(0),
        ways,
        join,
    })
}

impl Fork {
    /// Copies both arms, and chooses between what they pass.
    fn cross(&self, path: &mut Transcript<'_>) -> Exit {
        let condition = path.current(self.condition);
        let [taken, other] = self.ways.map(|(arm, edge)| {
            if let Some(arm) = arm {
                path.take(arm);
            }
            path.arguments(edge)
        });
        let choose = |(x, y): (Value, Value)| {
            let node = path.editor[x];
            if x == y || node.op.is_constant() && node == path.editor[y] {
                return x;
            }
            path.push(Node::new(Opcode::Select, node.ty, &[condition, x, y]))
        };
        let arguments = taken.into_iter().zip(other).map(choose).collect();
        (self.ways[0].1, arguments)
    }
}

impl Region<'_> {
    /// Where its nodes lie. Only estimates rest on this.
    fn extent(&self, function: &Function) -> Span {
        let (start, end) = match self {
            Self::Loop(found, _) => return found.extent,
            Self::Forks { head, forks } => (
                function.terminator(*head).0,
                function[forks[forks.len() - 1].join].params.start,
            ),
        };
        Span {
            start,
            end: end.max(start),
        }
    }

    fn follow(&self, path: &mut Transcript<'_>, flow: &Flow) -> Option<Exit> {
        match self {
            Self::Loop(found, course) => follow_loop(path, flow, found, *course),
            Self::Forks { forks, .. } => {
                let (last, others) = forks.split_last()?;
                for fork in others {
                    let (_, arguments) = fork.cross(path);
                    path.copy(fork.join, arguments);
                }
                Some(last.cross(path))
            }
        }
    }

    /// The exit keeps its edge, which a later region may know as its entry.
    fn replace(&self, path: &mut Transcript<'_>, (exit, arguments): Exit) {
        let function = &mut path.editor.function;
        function.edges[exit].args = Span::append(&mut function.lists, arguments);
        path.editor.push(jump(exit));
        let (body, editor) = (path.span(), &mut *path.editor);
        match *self {
            Self::Loop(found, _) => editor.function.blocks[found.header().index()].body = body,
            Self::Forks { head, .. } => {
                let block = editor.add_block(Span::default(), body, head);
                let (args, function) = (Span::default(), &mut editor.function);
                let branch = function.terminator(head);
                function.nodes[branch.index()] = jump(function.edges.len());
                function.edges.push(Edge { block, args });
            }
        }
    }
}

fn follow_loop(
    path: &mut Transcript<'_>,
    flow: &Flow,
    found: &PureLoop<'_>,
    course: Option<Course>,
) -> Option<Exit> {
    let header = found.header();
    let (mut edge, mut arguments) = (found.entry, path.arguments(found.entry));
    let mut turns = 0;
    // A block may be empty, so the number of nodes alone would not end an endless loop.
    for _ in 0..MAX_PATH_NODES {
        let block = path.editor.function.edges[edge].block;
        if flow.header(block) != Some(header) {
            return (turns >= MIN_STEPS).then_some((edge, arguments));
        }
        if path.span().len() > MAX_PATH_NODES {
            break;
        }
        turns += usize::from(block == header);
        path.copy(block, arguments);
        let branch = path.editor[path.editor.function.terminator(block)];
        let mut edges = branch.edges().range();
        if let Some(course) = course.filter(|course| edges.contains(&course.exit)) {
            edge = edges.find(|&edge| (edge == course.exit) == (turns == course.turns))?;
            arguments = path.arguments(edge);
            continue;
        }
        let condition = branch.operands().first();
        let way =
            match condition.map(|&condition| path.editor[path.current(condition)].as_constant()) {
                None => 0,
                Some(Some(bits)) => chosen_edge(&branch, bits),
                Some(None) => {
                    (edge, arguments) = fork(&path.editor.function, flow, block)?.cross(path);
                    continue;
                }
            };
        edge = branch.edges().start as usize + way;
        arguments = path.arguments(edge);
    }
    None
}

/// The path as a function of its own, which takes what the path reads and returns `results`, each
/// under its mask.
fn isolated(path: &Transcript<'_>, results: impl Iterator<Item = (Value, u64)>) -> Function {
    let (source, copies) = (&path.editor.function, path.span());
    let mut results: Vec<_> = results
        .filter(|(value, _)| value.0 >= copies.start)
        .collect();
    results.sort();
    let operands = copies.values().flat_map(|copy| source[copy].operands());
    let mut inputs: Vec<Value> = operands
        .copied()
        .filter(|value| value.0 < copies.start)
        .collect();
    inputs.sort_by_key(|&input| (source[input].op.is_constant(), input));
    inputs.dedup();
    let params = inputs.partition_point(|&input| !source[input].op.is_constant());

    let mut function = Function::default();
    let mut numbers = Renaming::default();
    for (position, value) in inputs.into_iter().chain(copies.values()).enumerate() {
        let mut node = source[value];
        if position < params {
            node = Node::new(Opcode::Param, node.ty, &[]);
        }
        for operand in node.operands_mut() {
            *operand = numbers[operand];
        }
        numbers.insert(value, function.push(node));
    }
    let masked = |(value, mask): (Value, u64)| {
        let (value, ty) = (numbers[&value], source[value].ty);
        if !is_word(ty) || mask >= ty.mask() {
            return value;
        }
        let mask = function.push(Node::constant(ty, mask));
        function.push(Node::new(Opcode::Band, ty, &[value, mask]))
    };
    let results: Vec<Value> = results.into_iter().map(masked).collect();
    let returned = Span::append(&mut function.lists, results);
    function.push(Node::new(Opcode::Return, Type::I8, &[]).with_span(returned));
    function.blocks.push(BlockData {
        params: Span::new(0, params),
        body: Span::new(params, function.nodes.len()),
        cold: false,
    });
    function
}
