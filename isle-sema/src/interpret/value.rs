//! Values, and their text as ISLE expressions.
//!
//! Every variant and struct is interned, so a value is a small `Copy` handle: comparing or
//! dropping one never walks a tree, however deep it is or however much of it is shared.

use std::fmt::Write;
use std::rc::Rc;

use isle_syntax::Integer;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{ConstId, Literal, Program, Table, TermId, define_ids};

define_ids!(
    /// A variant, struct or list in a [`Heap`].
    DataId
);

/// A value with more nodes than this, as a tree, is printed with its shared parts named.
const MAX_TREE_NODES: u64 = 10_000;

/// About how many bytes of a value a message shows.
const BRIEF_LENGTH: usize = 300;

/// A value in the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A boolean, number or string.
    Literal(Literal),
    /// A constant whose value only the host knows.
    Const(ConstId),
    /// A variant, struct or list, which the [`Heap`] holds.
    Data(DataId),
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        Value::Literal(Literal::Bool(value))
    }
}

impl From<Integer> for Value {
    fn from(value: Integer) -> Value {
        Value::Literal(Literal::Int(value))
    }
}

/// A variant or struct.
#[derive(Debug)]
pub struct Data {
    /// The term that built it.
    pub variant: TermId,
    /// The values of its fields.
    pub fields: Rc<[Value]>,
    tree_nodes: u64,
    holds_constant: bool,
}

/// The variants and structs made so far. Fields are always older than what holds them.
#[derive(Debug, Default)]
pub struct Heap {
    data: Table<DataId, Data>,
    ids: FxHashMap<(TermId, Rc<[Value]>), DataId>,
}

impl Heap {
    /// The value of a variant with these fields. Equal values get the same id.
    pub fn intern(&mut self, variant: TermId, fields: &[Value]) -> Value {
        let tree_nodes = fields
            .iter()
            .filter_map(|&field| self.data(field))
            .fold(1u64, |sum, field| sum.saturating_add(field.tree_nodes));
        let holds_constant = fields.iter().any(|&field| self.holds_constant(field));
        let entry = self.ids.entry((variant, fields.into()));
        Value::Data(*entry.or_insert_with_key(|(_, fields)| {
            self.data.push(Data {
                variant,
                fields: fields.clone(),
                tree_nodes,
                holds_constant,
            })
        }))
    }

    /// What a value holds, if it is a variant, struct or list.
    pub fn data(&self, value: Value) -> Option<&Data> {
        match value {
            Value::Data(id) => Some(&self.data[id]),
            _ => None,
        }
    }

    fn holds_constant(&self, value: Value) -> bool {
        matches!(value, Value::Const(_)) || self.data(value).is_some_and(|data| data.holds_constant)
    }

    /// Whether two values are equal; or else the constant on whose value that depends. Constants
    /// with different names are taken to differ.
    pub(super) fn equal(&self, a: Value, b: Value) -> Result<bool, ConstId> {
        if a == b || !self.holds_constant(a) && !self.holds_constant(b) {
            return Ok(a == b);
        }
        let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
        let mut verdict = Ok(true);
        while let Some(pair) = pending.pop() {
            match pair {
                (a, b) if a == b || !seen.insert(pair) => {}
                (Value::Const(_), Value::Const(_)) => return Ok(false),
                (Value::Const(id), _) | (_, Value::Const(id)) => verdict = Err(id),
                (Value::Data(a), Value::Data(b))
                    if self.data[a].variant == self.data[b].variant =>
                {
                    let [a, b] = [a, b].map(|id| self.data[id].fields.iter().copied());
                    pending.extend(a.zip(b));
                }
                _ => return Ok(false),
            }
        }
        verdict
    }

    pub(super) fn size(&self) -> usize {
        self.data.len()
    }

    /// The whole value. If it is large, a `let` names the parts that occur more than once.
    pub fn print(&self, program: &Program, value: Value) -> String {
        let shared = match self.data(value) {
            Some(data) if data.tree_nodes > MAX_TREE_NODES => self.shared_parts(value),
            _ => Vec::new(),
        };
        let mut printer = Printer::new(self, program, usize::MAX);
        if shared.is_empty() {
            printer.value(value);
            return printer.text;
        }
        for (number, &id) in shared.iter().enumerate() {
            let ty = &program.types[program.terms[self.data[id].variant].result];
            let opening = if number == 0 { "(let (" } else { "\n      " };
            let _ = write!(printer.text, "{opening}(v{number} {} ", ty.name);
            printer.value(Value::Data(id));
            printer.text.push(')');
            printer.names.insert(id, number);
        }
        printer.text.push_str(")\n  ");
        printer.value(value);
        printer.text + ")"
    }

    /// The value for a message: cut short with `...` if it is long.
    pub fn brief(&self, program: &Program, value: Value) -> String {
        let mut printer = Printer::new(self, program, BRIEF_LENGTH);
        printer.value(value);
        printer.text
    }

    /// `(term args...)` for a message.
    pub fn brief_call(&self, program: &Program, term: TermId, args: &[Value]) -> String {
        let mut text = format!("({}", program.terms[term].name);
        for &arg in args {
            text.push(' ');
            text += &self.brief(program, arg);
        }
        text + ")"
    }

    /// The parts with fields that two fields refer to, oldest first.
    fn shared_parts(&self, root: Value) -> Vec<DataId> {
        let (mut seen, mut shared) = (FxHashSet::default(), Vec::new());
        let mut pending = vec![root];
        while let Some(value) = pending.pop() {
            let Value::Data(id) = value else { continue };
            let fields = &self.data[id].fields;
            if seen.insert(id) {
                pending.extend(fields.iter());
            } else if !fields.is_empty() {
                shared.push(id);
            }
        }
        shared.sort_unstable();
        shared.dedup();
        shared
    }
}

struct Printer<'a> {
    heap: &'a Heap,
    program: &'a Program,
    names: FxHashMap<DataId, usize>,
    max_length: usize,
    text: String,
}

impl<'a> Printer<'a> {
    fn new(heap: &'a Heap, program: &'a Program, max_length: usize) -> Printer<'a> {
        Printer {
            heap,
            program,
            names: FxHashMap::default(),
            max_length,
            text: String::new(),
        }
    }

    fn value(&mut self, root: Value) {
        let mut open = Vec::from_iter(self.start(root));
        while let Some((fields, is_list)) = open.last_mut() {
            match fields.next() {
                Some(_) if self.text.len() > self.max_length => return self.text.push_str(" ..."),
                Some(&rest) if *is_list && fields.len() == 0 => match rest {
                    Value::Data(id) if !self.names.contains_key(&id) => {
                        *fields = self.heap.data[id].fields.iter()
                    }
                    _ => {
                        self.text.push_str(if let Value::Const(_) = rest {
                            " .. "
                        } else {
                            " .."
                        });
                        self.start(rest);
                    }
                },
                Some(&field) => {
                    self.text.push(' ');
                    open.extend(self.start(field));
                }
                None => {
                    self.text.push(')');
                    open.pop();
                }
            }
        }
    }

    /// Writes an atom, or opens a list and gives the fields that it still needs, and whether they
    /// are an item and the rest of a list.
    fn start(&mut self, value: Value) -> Option<(std::slice::Iter<'a, Value>, bool)> {
        let _ = match value {
            Value::Literal(literal) => write!(self.text, "{literal}"),
            Value::Const(id) => self.text.write_str(&self.program.constants[id].name),
            Value::Data(id) => match self.names.get(&id) {
                Some(number) => write!(self.text, "v{number}"),
                // An id is shown as the tree that it stands for.
                None if self.program.stands_for_id(self.heap.data[id].variant) => {
                    return self.start(self.heap.data[id].fields[0]);
                }
                None => {
                    let data = &self.heap.data[id];
                    self.text.push('(');
                    self.text += &self.program.terms[data.variant].name;
                    return Some((
                        data.fields.iter(),
                        self.program.list_of(data.variant).is_some(),
                    ));
                }
            },
        };
        None
    }
}
