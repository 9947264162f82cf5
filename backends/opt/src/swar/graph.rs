//! A function's nodes, the drafts that rules offer for them, and the result of taking some offers.

use isle_ir::{BlockData, Function, Node, Span, Value};

#[derive(Default)]
pub struct Edits {
    /// Their values follow those of the function.
    drafts: Vec<Node>,
    /// How often each of the function's nodes is used. Empty until something needs it.
    uses: Vec<u32>,
    /// From the last root back.
    replacements: Vec<Replacement>,
}

struct Replacement {
    root: Value,
    result: Value,
    /// The drafts that `result` needs, from the last back.
    drafts: Vec<Value>,
}

pub struct Graph<'a> {
    pub body: &'a Function,
    edits: &'a mut Edits,
    /// How many drafts belong to offers that were taken.
    settled: usize,
}

impl<'a> Graph<'a> {
    pub fn new(body: &'a Function, edits: &'a mut Edits) -> Self {
        edits.drafts.clear();
        edits.uses.clear();
        edits.replacements.clear();
        Self {
            body,
            edits,
            settled: 0,
        }
    }

    #[inline]
    pub fn node(&self, value: Value) -> &Node {
        let nodes = &self.body.nodes;
        nodes
            .get(value.index())
            .unwrap_or_else(|| &self.edits.drafts[value.index() - nodes.len()])
    }

    pub fn is_draft(&self, value: Value) -> bool {
        value.index() >= self.body.nodes.len()
    }

    pub fn draft(&mut self, node: Node) -> Value {
        self.edits.drafts.push(node);
        Value((self.body.nodes.len() + self.edits.drafts.len() - 1) as u32)
    }

    pub fn discard_drafts(&mut self) {
        self.edits.drafts.truncate(self.settled);
    }

    pub fn count_uses(&mut self) {
        let (body, uses) = (self.body, &mut self.edits.uses);
        if uses.is_empty() {
            uses.resize(body.nodes.len(), 0);
            body.nodes
                .iter()
                .flat_map(|node| body.inputs(node))
                .for_each(|input| uses[input.index()] += 1);
        }
    }

    /// Only an estimate of cost may rest on this. A draft has no uses outside its offer.
    pub fn uses(&self, value: Value) -> u32 {
        self.edits.uses.get(value.index()).copied().unwrap_or(0)
    }

    pub fn is_dead(&self, value: Value) -> bool {
        self.edits.uses.get(value.index()) == Some(&0)
    }

    /// Replaces `root` with `result`, which needs `drafts` and has no need of `dropped`.
    pub fn replace(&mut self, root: Value, result: Value, drafts: Vec<Value>, dropped: &[Value]) {
        let operands = |values: &[Value]| -> Vec<Value> {
            values
                .iter()
                .flat_map(|&value| self.node(value).operands())
                .copied()
                .collect()
        };
        let (gained, lost) = (operands(&drafts), operands(dropped));
        let gains = gained
            .into_iter()
            .map(|value| (value, 1))
            .chain([(result, self.uses(root) as i32)]);
        for (value, change) in gains.chain(lost.into_iter().map(|value| (value, -1))) {
            if let Some(uses) = self.edits.uses.get_mut(value.index()) {
                *uses = uses.saturating_add_signed(change);
            }
        }
        self.edits.replacements.push(Replacement {
            root,
            result,
            drafts,
        });
        self.settled = self.edits.drafts.len();
    }

    /// The function with the replacements made, if there are any. What they leave dead remains.
    pub fn finish(&self) -> Option<Function> {
        let body = self.body;
        let mut replacements = self.edits.replacements.iter().rev().peekable();
        replacements.peek()?;
        let mut output = Function {
            edges: body.edges.clone(),
            ..Function::default()
        };
        let mut numbers = vec![Value(0); body.nodes.len() + self.edits.drafts.len()];
        let mut starts = Vec::with_capacity(body.nodes.len() + 1);
        for value in Span::new(0, body.nodes.len()).values() {
            starts.push(output.nodes.len());
            let replacement = replacements.next_if(|replacement| replacement.root == value);
            let (copied, result) = replacement
                .map_or((std::slice::from_ref(&value), value), |found| {
                    (&found.drafts, found.result)
                });
            for &copy in copied.iter().rev() {
                let mut node = *self.node(copy);
                node.operands_mut()
                    .iter_mut()
                    .for_each(|operand| *operand = numbers[operand.index()]);
                numbers[copy.index()] = output.push(node);
            }
            numbers[value.index()] = numbers[result.index()];
        }
        starts.push(output.nodes.len());
        let moved = |span: Span| Span::new(starts[span.start as usize], starts[span.end as usize]);
        let blocks = body.blocks.iter().map(|data| BlockData {
            params: moved(data.params),
            body: moved(data.body),
            ..*data
        });
        output.blocks = blocks.collect();
        output.lists = body
            .lists
            .iter()
            .map(|value| numbers[value.index()])
            .collect();
        Some(output)
    }
}
