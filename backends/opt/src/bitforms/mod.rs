//! Vector code for bit tricks, chosen by cost.
//!
//! The vectoriser widens a loop one operation at a time. That fails for `pdep`, `crc32c` and the like,
//! which have no form on lanes, and is slow for a long chain of shifts and masks. Most such expressions
//! are bit matrices, and [`find`] plans code for the matrix, however it was written.
//!
//! | File | Job |
//! |---|---|
//! | `affine.rs` | Finds the matrix of each value |
//! | `words.rs` | Plans with shifts and carry-less products of whole lanes |
//! | `blocks.rs`, `bytes.rs`, `planes.rs` | Cut the matrix into 8x8 blocks, and plan with tables, GFNI and shuffles |
//! | `transposes.rs` | Plans with GFNI's transposition of each 64 bits |
//! | `program.rs` | Holds a plan, prices it, and makes its nodes |

pub(crate) mod affine;
mod blocks;
mod bytes;
mod planes;
mod program;
#[cfg(test)]
mod tests;
mod transposes;
mod words;

use crate::Support;
use crate::edit::Editor;
use affine::{Affine, Affines};
use blocks::Map;
use isle_ir::{Function, Opcode, Type, Value};
use program::{Machine, Program, cheapest, repeated};
use rustc_hash::FxHashMap;

/// A form reads at most so many values.
const MAX_INPUTS: usize = 4;

/// The search in one loop ends when its matrices have had so many blocks together. Each matrix counts
/// as some more, for the work that it takes in any case. A dense one of 64 bits has 64.
const MAX_BLOCKS: usize = 400;
const BLOCKS_PER_MATRIX: usize = 12;

/// An expression whose operations take no more work than this is left to the vectoriser.
const TRIVIAL_WORK: u32 = 6;

/// Vector code for the scalar value `root`, from the scalar values `inputs`.
#[derive(Clone)]
pub(crate) struct Form {
    pub root: Value,
    pub inputs: Vec<Value>,
    /// The lanes that hold each input, with any bits above it, and the root, with zeros above it.
    pub lane: Type,
    /// How many vectors of each input the code takes at once: 1, 2, 4 or 8.
    pub group: usize,
    program: Program,
    /// Slower code that takes one vector, if `group` is more. Only masked trips need it.
    alone: Option<Program>,
}

impl Form {
    fn new(root: Value, inputs: Vec<Value>, lane: Type, program: Program) -> Self {
        Self {
            root,
            inputs,
            lane,
            group: program.group,
            program,
            alone: None,
        }
    }

    /// How many vectors at once it takes of a value that has so many, if it can take them.
    pub fn group_for(&self, vectors: usize) -> Option<usize> {
        let mut programs = [&self.program].into_iter().chain(&self.alone);
        let program = programs.find(|program| vectors.is_multiple_of(program.group))?;
        Some(program.group)
    }

    /// Pushes the code for one such group of each input, and gives as many vectors of the root.
    pub fn emit(&self, inputs: &[Vec<Value>], editor: &mut Editor) -> Vec<Value> {
        let alone = self.alone.as_ref().filter(|_| inputs[0].len() == 1);
        (alone.unwrap_or(&self.program)).emit(editor, editor[inputs[0][0]].ty, inputs)
    }

    /// The price of a fixed number of elements, which take more vectors if their lanes are wider.
    fn price(&self) -> u32 {
        self.program.price() * self.lane.bytes()
    }
}

/// A guess for an operation that the target must expand, such as a rotation or a change of width.
fn expanded_work(op: Opcode) -> u32 {
    if op == Opcode::Popcnt { 16 } else { 6 }
}

/// Whether the operation has no counterpart on lanes, so that only a [`Form`] can vectorise it.
fn needs_form(op: Opcode) -> bool {
    use Opcode::*;
    matches!(
        op,
        Bswap | Bitrev | Clmul | Clmulhi | Pdep | Pext | Bytemap | Crc32 | Crc32c
    )
}

/// The forms that are better, on vectors of so many bits, than widening each operation of `turn`.
/// That lists pure nodes, each after its operands. All their users must be among `body`'s nodes.
pub(crate) fn find(body: &Function, turn: &[Value], support: &Support, bits: u32) -> Vec<Form> {
    let affines = Affines::new(body, turn, MAX_INPUTS);
    // A value is needed, whatever forms are chosen, if its user cannot be part of one.
    let mut is_needed = vec![false; body.nodes.len()];
    for (user, node) in (0..).map(Value).zip(&body.nodes) {
        if affines.derived(user).is_none() {
            (node.operands().iter()).for_each(|operand| is_needed[operand.index()] = true);
        }
    }
    let mut search = Search {
        body,
        machine: Machine {
            support,
            bits,
            may_group: true,
        },
        affines,
        is_needed,
        is_judged: vec![false; body.nodes.len()],
        operations: FxHashMap::default(),
        blocks_left: MAX_BLOCKS,
    };
    let mut forms = Vec::new();
    for &root in turn.iter().rev() {
        if !search.is_needed[root.index()] {
            continue;
        }
        let form = search
            .of_expression(root)
            .or_else(|| search.of_operation(root));
        let inputs = form
            .as_ref()
            .map_or(body[root].operands(), |form| &form.inputs);
        (inputs.iter()).for_each(|input| search.is_needed[input.index()] = true);
        forms.extend(form);
    }
    forms
}

struct Search<'a> {
    body: &'a Function,
    machine: Machine<'a>,
    affines: Affines<'a>,
    is_needed: Vec<bool>,
    /// Whether the value is part of an expression that has been tried. Trying its parts too would
    /// take quadratic time.
    is_judged: Vec<bool>,
    /// The forms of single operations.
    operations: FxHashMap<Value, Option<Form>>,
    blocks_left: usize,
}

impl Search<'_> {
    /// A form for the longest affine expression that ends at `root`, if it beats its operations.
    fn of_expression(&mut self, root: Value) -> Option<Form> {
        let is_exact = self.affines.derived(root)?.matrix.unknown == 0;
        // The vectoriser keeps a comparison as a mask, which a form does not give.
        if !is_exact || self.is_judged[root.index()] || self.body[root].op == Opcode::Icmp {
            return None;
        }
        let (mut pending, mut price) = (vec![root], 0u32);
        while let Some(value) = pending.pop() {
            price = price.saturating_add(self.price_alone(value));
            for &operand in self.body[value].operands() {
                let is_own =
                    self.affines.derived(operand).is_some() && !self.is_needed[operand.index()];
                if is_own && !std::mem::replace(&mut self.is_judged[operand.index()], true) {
                    pending.push(operand);
                }
            }
        }
        if price <= 256 * TRIVIAL_WORK * self.body[root].ty.bytes() {
            return None;
        }
        let form = self.of_matrix(root, &self.affines.of(root), price);
        form.filter(|form| form.price() < price)
    }

    /// The price of vectorising one operation by itself.
    fn price_alone(&mut self, value: Value) -> u32 {
        let node = &self.body[value];
        if needs_form(node.op) {
            return self
                .of_operation(value)
                .map_or(u32::MAX, |form| form.price());
        }
        let lane = self.widest(node.ty, node.operands().first());
        let work = self
            .machine
            .work(node.op, lane)
            .unwrap_or_else(|| expanded_work(node.op));
        256 * work * lane.bytes()
    }

    /// A form for one operation that needs one.
    fn of_operation(&mut self, root: Value) -> Option<Form> {
        if needs_form(self.body[root].op) && !self.operations.contains_key(&root) {
            let form = self.plan_operation(root);
            self.operations.insert(root, form);
        }
        self.operations.get(&root)?.clone()
    }

    fn plan_operation(&mut self, root: Value) -> Option<Form> {
        let (body, node) = (self.body, &self.body[root]);
        if let Some(affine) = Affine::of_node(body, root, |x| Affine::input(x, body[x].ty.mask())) {
            return self.of_matrix(root, &affine, u32::MAX);
        }
        if !matches!(node.op, Opcode::Clmul | Opcode::Clmulhi) {
            return None;
        }
        let factors = [0, 1].map(|index| node.operand(index));
        let length = |factor| {
            64 - self
                .affines
                .of(factor)
                .matrix
                .possible_bits()
                .leading_zeros()
        };
        let program = words::product(self.machine, node.op, node.ty, factors.map(length))?;
        Some(Form::new(root, factors.into(), node.ty, program))
    }

    /// It gives up early if it is unlikely to beat the price `limit`.
    fn of_matrix(&mut self, root: Value, affine: &Affine, limit: u32) -> Option<Form> {
        let (inputs, columns): (Vec<Value>, Vec<&[u64]>) = affine.parts().unzip();
        let lane = self.widest(self.body[root].ty, &inputs);
        let map = Map::new(lane, &columns);
        if 256 * planes::least_work(&map) * lane.bytes() >= limit {
            return None;
        }
        self.blocks_left = self
            .blocks_left
            .checked_sub(BLOCKS_PER_MATRIX + map.terms.len())?;
        let plan = |machine| plan(machine, lane, &columns, affine.matrix.constant);
        let mut form = Form::new(root, inputs, lane, plan(self.machine)?);
        if form.group > 1 && self.machine.has(Opcode::MaskedLoad, lane) {
            form.alone = plan(Machine {
                may_group: false,
                ..self.machine
            });
        }
        Some(form)
    }

    fn widest<'v>(&self, ty: Type, values: impl IntoIterator<Item = &'v Value>) -> Type {
        let types = values.into_iter().map(|&value| self.body[value].ty);
        types.fold(ty, |widest, ty| {
            if ty.bits() > widest.bits() {
                ty
            } else {
                widest
            }
        })
    }
}

/// The cheapest code for an affine map of the lanes of some inputs, which each have 64 columns.
fn plan(machine: Machine<'_>, lane: Type, inputs: &[&[u64]], constant: u64) -> Option<Program> {
    inputs.first()?;
    let inputs: Vec<&[u64]> = inputs
        .iter()
        .map(|columns| &columns[..lane.bits() as usize])
        .collect();
    let each: Option<Vec<Program>> = inputs
        .iter()
        .map(|columns| words::plan(machine, lane, columns))
        .collect();
    let by_words = each.and_then(|each| {
        Program::write_one(machine, inputs.len(), |draft, inputs| {
            (each.iter().zip(inputs)).fold(program::Slot::ZERO, |sum, (part, &input)| {
                let term = draft.include(part, &[vec![input]])[0][0];
                draft.xor(sum, term)
            })
        })
    });
    let by_transposing = match inputs[..] {
        [columns] if lane == Type::I64 => transposes::plan(machine, columns),
        _ => None,
    };
    let by_planes = planes::plan(machine, &Map::new(lane, &inputs));
    let linear = cheapest([by_words, by_planes, by_transposing])?;
    Program::write(machine, inputs.len(), linear.group, |draft, inputs| {
        let constant = draft.constant(repeated(lane, constant));
        let mut outputs = draft.include(&linear, inputs);
        (outputs[0].iter_mut()).for_each(|output| *output = draft.xor(*output, constant));
        outputs
    })
}
