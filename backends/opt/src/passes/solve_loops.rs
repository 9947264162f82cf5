//! Replaces loops that count or move a word's bits by their closed forms: see [`crate::swar::loops`].

use crate::edit::{Editor, Renaming, jump};
use crate::job::Job;
use crate::swar::loops::{LastUsers, PureLoop, Solution, Way};
use isle_ir::{Block, Edge, Node, Opcode, Span, Type, Value};

pub fn run(job: &mut Job<'_>) {
    let (function, flow) = (job.body.function(), job.body.flow());
    if !flow.has_cycles {
        return;
    }
    let (order, users) = (flow.order(), LastUsers::new());
    let loops = (0..order.len()).filter_map(|rank| PureLoop::at(function, flow, &order[rank..]));
    let solved: Vec<_> = loops
        .filter_map(|found| Some((found, found.solve(job.support, &users)?)))
        .collect();
    if solved.is_empty() {
        return;
    }
    let editor = job.editor.open(function);
    for (pure_loop, solution) in solved {
        replace(editor, &pure_loop, solution);
    }
    job.commit();
    job.simplify();
}

/// Makes the solution the body of the loop's header. The loop's other blocks become unreachable.
fn replace(editor: &mut Editor, pure_loop: &PureLoop<'_>, solution: Solution) {
    let header = pure_loop.header();
    editor.locate_at(editor.function.terminator(header));

    // The old parameters stand for their last values, so the first ones need new parameters.
    let mut renaming = Renaming::default();
    let start = editor.function.nodes.len();
    for param in editor.function[header].params.values() {
        renaming.insert(pure_loop.initial(param), editor.push(editor[param]));
    }
    let params = Span::new(start, editor.function.nodes.len());
    let renamed = |renaming: &Renaming, value: Value| *renaming.get(&value).unwrap_or(&value);
    for (draft, mut node) in (solution.drafts.first..).zip(solution.drafts.nodes) {
        for operand in node.operands_mut() {
            *operand = renamed(&renaming, *operand);
        }
        renaming.insert(Value(draft), editor.push(node));
    }
    let renamed = |value| renamed(&renaming, value);

    let (word, if_zero) = solution.if_zero.unzip();
    let ways: Vec<Way> = [solution.way].into_iter().chain(if_zero).collect();
    let first_edge = editor.function.edges.len();
    for block in (editor.function.blocks.len() as u32..).take(ways.len()) {
        add_edge(editor, Block(block), []);
    }
    let end = editor.push(match word {
        Some(word) => Node::new(Opcode::Brif, Type::I8, &[renamed(word)])
            .with_span(Span::new(first_edge, first_edge + 2)),
        None => jump(first_edge),
    });
    let data = &mut editor.function.blocks[header.index()];
    (data.params, data.body) = (params, Span::new(params.end as usize, end.index() + 1));

    for way in ways {
        let itself = Block(editor.function.blocks.len() as u32);
        let last = match way {
            Way::To(block, values) => {
                jump(add_edge(editor, block, values.into_iter().map(renamed)))
            }
            Way::Nowhere => jump(add_edge(editor, itself, [])),
            Way::Return(values) => {
                let list =
                    Span::append(&mut editor.function.lists, values.into_iter().map(renamed));
                Node::new(Opcode::Return, Type::I8, &[]).with_span(list)
            }
        };
        let last = editor.push(last).index();
        editor.add_block(Span::new(last, last), Span::new(last, last + 1), header);
    }
    for (old, new) in solution.results {
        editor.redirect(old, renamed(new));
    }
}

fn add_edge(editor: &mut Editor, block: Block, values: impl IntoIterator<Item = Value>) -> usize {
    let args = Span::append(&mut editor.function.lists, values);
    editor.function.edges.push(Edge { block, args });
    editor.function.edges.len() - 1
}
