//! A function's nodes, the drafts that rules offer for them, and the result of taking some offers.

use super::frontier::Pieces;
use super::scan::resized;
use super::tables::is_signed_load;
use crate::analysis::uses::count_uses;
use crate::edit::Editor;
use isle_ir::{Effects, Function, MemFlags, Node, Opcode, Type, Value};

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
    wide_load: Option<WideLoad>,
    /// Loads from tables, which cannot fault and so may go once they are unused.
    lookups: Vec<Value>,
}

/// A draft that is to take the place of narrow loads, which are in the order of their addresses.
struct WideLoad {
    draft: Value,
    pieces: Vec<Value>,
}

pub struct Graph<'a> {
    pub body: &'a Function,
    edits: &'a mut Edits,
    /// How many drafts belong to offers that were taken.
    settled: usize,
    /// The one that the current offers use.
    wide_load: Option<WideLoad>,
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
            wide_load: None,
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

    pub fn draft_wide_load(&mut self, Pieces { loads, whole }: Pieces) -> Value {
        let draft = self.draft(whole);
        self.wide_load = Some(WideLoad {
            draft,
            pieces: loads,
        });
        draft
    }

    /// Whether the current offers would do away with this load.
    pub fn is_piece(&self, value: Value) -> bool {
        (self.wide_load.as_ref()).is_some_and(|wide| wide.pieces.contains(&value))
    }

    pub fn discard_drafts(&mut self) {
        self.wide_load = None;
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

    /// Replaces `root` with `result`, which needs `drafts` and has no need of `dropped`. The only
    /// loads among those are pieces of the wide load, and lookups in constant tables.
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
        let is_lookup = |&value: &Value| {
            self.node(value).op.effects() == Effects::READS && !self.is_piece(value)
        };
        let lookups = dropped.iter().copied().filter(is_lookup).collect();
        self.edits.replacements.push(Replacement {
            root,
            result,
            drafts,
            wide_load: self.wide_load.take(),
            lookups,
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
            for &lookup in &replacement.lookups {
                let node = &mut editor.function.nodes[lookup.index()];
                *node = node.with_flags(node.flags() | MemFlags::NOTRAP);
            }
            let wide_load = replacement.wide_load.as_ref().map(|wide| {
                let position = wide.draft.index() - first_draft;
                made[position] = merge_loads(editor, self.drafts[position], &wide.pieces);
                wide.draft
            });
            let drafts = replacement.drafts.iter().rev();
            for draft in drafts.filter(|&&draft| Some(draft) != wide_load) {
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

/// Makes `whole` where the first of `pieces` runs, and gives their users their parts of it.
fn merge_loads(editor: &mut Editor, whole: Node, pieces: &[Value]) -> Value {
    let first = *pieces.iter().min().expect("a wide load has pieces");
    let word = editor.insert(first, whole);
    for &piece in pieces {
        let load = editor[piece];
        let stored = editor.function.access_type(&load);
        let mut make = |node| editor.insert(piece, node);
        let start = 8 * (load.offset() - whole.offset()) as u64;
        let start = make(Node::constant(Type::I8, start));
        let shifted = make(Node::new(Opcode::Ushr, whole.ty, &[word, start]));
        let bits = resized(shifted, whole.ty, stored, &mut make);
        let part = if is_signed_load(&load) {
            make(Node::new(Opcode::Sextend, load.ty, &[bits]))
        } else {
            resized(bits, stored, load.ty, &mut make)
        };
        editor.replace(piece, part);
    }
    word
}
