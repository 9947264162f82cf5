//! A function's nodes, the drafts that rules offer for them, and the result of taking some offers.

use crate::analysis::uses::count_uses;
use crate::edit::Editor;
use isle_ir::{Function, Node, Value};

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
        if self.edits.uses.is_empty() {
            count_uses(self.body, &mut self.edits.uses);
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
}

impl Edits {
    pub fn if_any(&self) -> Option<&Self> {
        (!self.replacements.is_empty()).then_some(self)
    }

    /// The values that are replaced.
    pub fn roots(&self) -> impl Iterator<Item = Value> {
        self.replacements.iter().map(|replacement| replacement.root)
    }

    /// Makes the replacements in an editor that has just been opened. What they leave dead remains.
    pub fn apply(&self, editor: &mut Editor) {
        let first_draft = editor.function.nodes.len();
        let mut made = vec![Value(0); self.drafts.len()];
        let actual = |made: &[Value], value: Value| {
            let draft = value.index().checked_sub(first_draft);
            draft.map_or(value, |draft| made[draft])
        };
        for replacement in &self.replacements {
            for draft in replacement.drafts.iter().rev() {
                let mut node = self.drafts[draft.index() - first_draft];
                for operand in node.operands_mut() {
                    *operand = actual(&made, *operand);
                }
                made[draft.index() - first_draft] = editor.insert(replacement.root, node);
            }
            editor.replace(replacement.root, actual(&made, replacement.result));
        }
    }
}
