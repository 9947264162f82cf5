//! Runs one turn of a loop on affine forms in place of numbers, through its inner loops and both arms
//! of its branches.

use super::inputs::Inputs;
use super::reads::Reads;
use super::tables::{self, StepWithLookups};
use crate::analysis::instructions;
use crate::analysis::turn::Turn;
use crate::job::Job;
use crate::swar::affine::{MAX_INDEX_BITS, meaning, tabulated, transfer};
use crate::swar::matrix::Matrix;
use crate::swar::matrix::Operand;
use isle_ir::eval::chosen_edge;
use isle_ir::{Block, Format, Function, Node, Opcode, Type, Value};
use std::rc::Rc;

/// A limit on the work of one run: the nodes that it evaluates, times the columns of a matrix.
const FUEL: usize = 1 << 22;

const LOAD_CYCLES: u32 = 4;

pub struct Outcome {
    /// The next state.
    pub next: Matrix,
    /// How long it takes to get there from the last.
    pub cycles: u32,
    /// For each lookup in a table that is unknown, the type of its entry and its index in bytes.
    indexes: Vec<(Type, Matrix)>,
}

impl Outcome {
    pub fn is_affine(&self) -> bool {
        let indexes = self.indexes.iter().map(|index| &index.1);
        indexes.chain([&self.next]).all(|form| form.unknown == 0)
    }

    /// None unless the tables have one shape, and each index can reach a whole table.
    pub fn with_lookups(&self, reads: &Reads, inputs: &Inputs) -> Option<StepWithLookups> {
        let (entry, first) = self.indexes.first()?;
        let (scale, index_bits) = (entry.bytes().ilog2(), first.varying_bits().count_ones());
        (1..=MAX_INDEX_BITS as u32)
            .contains(&index_bits)
            .then_some(())?;
        let reach: u64 = ((1 << index_bits) - 1) << scale;
        let columns = |form: &Matrix| [form.columns(), &[form.constant]].concat();
        let mut lookups = Vec::new();
        for (position, (ty, index)) in self.indexes.iter().enumerate() {
            let offset = u32::try_from(index.constant & !reach).ok()?;
            (ty == entry && index.varying_bits() == reach).then_some(())?;
            lookups.push(tables::Lookup {
                table: reads
                    .lookups
                    .get(position)
                    .map_or(0, |lookup| lookup.offset)
                    + i64::from(offset),
                index: (columns(index)
                    .iter()
                    .map(|column| (column & reach) >> scale))
                .collect(),
                entry: inputs.entry(position)?,
            });
        }
        Some(StepWithLookups {
            state_bits: inputs.state_bits,
            data_bits: 8 * reads.bytes as usize,
            next: columns(&self.next),
            lookups,
            index_bits: index_bits as usize,
            entry: *entry,
        })
    }
}

/// What is known of a value. A form that is not affine has unknown bits.
#[derive(Clone)]
enum Known {
    Constant(u64),
    Form {
        matrix: Rc<Matrix>,
        /// The time since the state was ready, if it depends on the state.
        cycles: Option<u32>,
    },
}

impl Known {
    fn new(matrix: Matrix, cycles: Option<u32>) -> Self {
        match matrix.varying_bits() {
            0 => Self::Constant(matrix.constant),
            _ => Self::Form {
                matrix: Rc::new(matrix),
                cycles,
            },
        }
    }

    fn operand(&self) -> Operand<'_> {
        match self {
            Self::Constant(bits) => Operand::Constant(*bits),
            Self::Form { matrix, .. } => Operand::Form(matrix),
        }
    }

    fn cycles(&self) -> Option<u32> {
        match self {
            Self::Constant(_) => None,
            Self::Form { cycles, .. } => *cycles,
        }
    }
}

struct Runner<'a> {
    job: &'a Job<'a>,
    function: &'a Function,
    turn: &'a Turn,
    reads: &'a Reads,
    inputs: &'a Inputs,
    /// For each of the loop's nodes.
    values: Vec<Option<Known>>,
    indexes: Vec<(Type, Matrix)>,
    fuel: usize,
}

/// A block, and what its parameters get.
type Arrival = (Block, Vec<Known>);

pub fn run(job: &Job<'_>, turn: &Turn, reads: &Reads, inputs: &Inputs) -> Option<Outcome> {
    let mut runner = Runner {
        job,
        function: job.body.function(),
        turn,
        reads,
        inputs,
        values: vec![None; turn.extent.len()],
        indexes: Vec::new(),
        fuel: FUEL,
    };
    let params = turn.values().take(turn.next.len());
    let mut first: Vec<Known> = params
        .map(|param| runner.anything(turn.code[param].ty))
        .collect();
    for &(param, column) in &inputs.state {
        let mut form = Matrix::input(turn.code[param].ty, column, inputs.count);
        form.apply(|bits| bits & !(inputs.zeros >> column));
        first[param.index()] = Known::new(form, Some(0));
    }
    let mut arrival = runner.leave((turn.header, first), true)?;
    while arrival.0 != turn.header {
        arrival = runner.leave(arrival, true)?;
    }

    let (mut next, mut cycles) = (Matrix::new(vec![0; inputs.count]), 0);
    for &(param, column) in &inputs.state {
        let known = &arrival.1[param.index()];
        let part = runner.matrix(known);
        next.zip_columns(&part, |all, part| all | part << column);
        next.constant |= part.constant << column;
        next.unknown |= part.unknown << column;
        cycles = cycles.max(known.cycles().unwrap_or(0));
    }
    Some(Outcome {
        next,
        cycles,
        indexes: runner.indexes,
    })
}

impl Runner<'_> {
    /// Runs a block. If it ends in a branch that can go both ways, and `may_fork`, runs both arms too.
    fn leave(&mut self, (block, arguments): Arrival, may_fork: bool) -> Option<Arrival> {
        let function = self.function;
        let cost = (function[block].body.len() + arguments.len()) * self.inputs.count;
        self.fuel = self.fuel.checked_sub(cost)?;
        for (param, argument) in function[block].params.values().zip(arguments) {
            self.set(param, argument);
        }
        for inst in instructions(function, block) {
            let node = &function[inst];
            let known = match node.op.format() {
                // Stores, and tests that end the loop, are the prefix's concern.
                Format::Store(_) | Format::CondTrap => continue,
                Format::Load(_) => self.load(inst)?,
                _ => {
                    let operands = node.operands().iter().map(|&operand| self.get(operand));
                    let from = node
                        .operands()
                        .first()
                        .map_or(node.ty, |&first| function[first].ty);
                    let operands = operands.collect();
                    self.compute(node, from, operands)
                }
            };
            self.set(inst, known);
        }

        let (end, edges) = (function.terminator(block), function.successors(block));
        let arrival = |way: usize| {
            let arguments = function.list(edges[way].args).iter();
            (
                edges[way].block,
                arguments.map(|&argument| self.get(argument)).collect(),
            )
        };
        if let Some(test) = self.turn.tests.iter().find(|test| test.branch == end) {
            return Some(arrival(usize::from(!test.stays_if_true)));
        }
        let Some(&condition) = function[end].operands().first() else {
            return Some(arrival(0));
        };
        match self.get(condition) {
            Known::Constant(bits) => Some(arrival(chosen_edge(&function[end], bits))),
            _ if may_fork => self.fork(condition, [0, 1].map(arrival)),
            _ => None,
        }
    }

    /// Follows each arm to the first block that has other ways in, which must be the same for both.
    fn fork(&mut self, condition: Value, arms: [Arrival; 2]) -> Option<Arrival> {
        let (from, condition) = (self.function[condition].ty, self.get(condition));
        let [yes, no] = arms.map(|mut arrival| {
            while self.job.body.flow().cfg.predecessors(arrival.0).len() == 1 {
                arrival = self.leave(arrival, false)?;
            }
            Some(arrival)
        });
        let ((join, yes), (other, no)) = (yes?, no?);
        (join == other).then_some(())?;
        let params = self.function[join].params.values();
        let merged = params
            .zip(yes.into_iter().zip(no))
            .map(|(param, (yes, no))| {
                let select = Node::new(Opcode::Select, self.function[param].ty, &[]);
                self.compute(&select, from, vec![condition.clone(), yes, no])
            });
        Some((join, merged.collect()))
    }

    fn compute(&mut self, node: &Node, from: Type, mut operands: Vec<Known>) -> Known {
        use Known::*;
        if !(node.op.is_basic() && node.ty.is_int() && from.is_int()) || operands.is_empty() {
            return self.anything(node.ty);
        }
        if node.op.is_commutative() && matches!(operands[0], Constant(_)) {
            operands.swap(0, 1);
        }
        operands.resize(3, Constant(0));
        match (node.op, &operands[..]) {
            (Opcode::Select, [Constant(0), _, chosen] | [Constant(_), chosen, _]) => chosen.clone(),
            (_, &[Constant(x), Constant(y), Constant(z)]) => {
                Constant(meaning(node, from, [x, y, z]))
            }
            _ => {
                let latest = operands.iter().filter_map(Known::cycles).max();
                let cycles = latest.map(|cycles| cycles + (self.job.support.cost)(node.op).latency);
                let form = transfer(node, from, [0, 1, 2].map(|index| operands[index].operand()));
                let is_exact = form.as_ref().is_some_and(|form| form.unknown == 0);
                let gated = (!is_exact).then(|| self.gate_variable(node, from, &operands));
                let form = gated.flatten().or(form);
                form.map_or_else(|| self.anything(node.ty), |form| Known::new(form, cycles))
            }
        }
    }

    /// The form of an operation in which one bit decides whether the variable takes part. The
    /// variable or zero, as that bit says, becomes the entry of a new lookup.
    fn gate_variable(&mut self, node: &Node, from: Type, operands: &[Known]) -> Option<Matrix> {
        let (ty, variable) = (
            self.function[self.inputs.variable?].ty,
            self.inputs.variable_columns(),
        );
        let (position, mut gate, change) =
            (operands.iter().enumerate()).find_map(|(position, operand)| {
                let form = self.matrix(operand);
                form.only_column().map(|change| (position, form, change))
            })?;
        let [mut without, mut with] = [0, change].map(|change| {
            let mut operands = operands.to_vec();
            operands[position] = Known::Constant(gate.constant ^ change);
            let outcome = self.compute(node, from, operands);
            self.matrix(&outcome)
        });
        let is_inverted = without.columns()[variable.clone()]
            .iter()
            .any(|&column| column != 0);
        if is_inverted {
            std::mem::swap(&mut without, &mut with);
        }
        with.zip_columns(&without, |x, y| x ^ y);
        let (others, difference) = with.columns().split_at(variable.start);
        let is_all = others.iter().all(|&column| column == 0) && with.constant == without.constant;
        (is_all && with.unknown == 0).then_some(())?;
        without.columns_mut()[self.inputs.entry(self.indexes.len())?].copy_from_slice(difference);

        let size = u64::from(ty.bytes());
        gate.map_columns(|column| u64::from(column != 0) * size);
        gate.constant = u64::from(is_inverted) * size;
        self.indexes.push((ty, gate));
        Some(without)
    }

    fn load(&mut self, inst: Value) -> Option<Known> {
        let (node, load) = (&self.function[inst], self.turn.copy_of(inst));
        let (in_memory, inputs) = (self.function.access_type(node), self.inputs);
        in_memory.is_int().then_some(())?;
        let input = |column: usize| Matrix::input(in_memory, column, inputs.count);
        let loaded = if let Some(&(_, byte)) = self.reads.data.iter().find(|data| data.0 == load) {
            Known::new(input(inputs.state_bits + 8 * byte), None)
        } else {
            let position = self
                .reads
                .lookups
                .iter()
                .position(|lookup| lookup.load == load)?;
            let index = self.get(self.turn.origin(self.reads.lookups[position].index));
            let (cycles, index) = (
                index.cycles().map(|cycles| cycles + LOAD_CYCLES),
                self.matrix(&index),
            );
            if self.reads.heap.is_some() {
                (position == self.indexes.len()).then_some(())?;
                self.indexes.push((in_memory, index));
                Known::new(input(inputs.entry(position)?.start), cycles)
            } else {
                // An unknown index marks the outcome as not affine. The run still goes on, to find
                // the bits of the state that are always zero: with those, a second run may succeed.
                let entry = self.constant_entry(position, in_memory, &index);
                self.indexes.extend(
                    entry
                        .is_none()
                        .then(|| (in_memory, self.unknown(in_memory))),
                );
                Known::new(entry.unwrap_or_else(|| self.unknown(in_memory)), cycles)
            }
        };
        Some(match node.op {
            Opcode::Sload8 | Opcode::Sload16 | Opcode::Sload32 => self.compute(
                &Node::new(Opcode::Sextend, node.ty, &[]),
                in_memory,
                vec![loaded],
            ),
            _ => loaded,
        })
    }

    /// What a lookup in read-only data gives, if no index can take it outside them.
    fn constant_entry(&self, position: usize, ty: Type, index: &Matrix) -> Option<Matrix> {
        let lookup = &self.reads.lookups[position];
        let base = &self.turn.code[lookup.origin.base];
        (base.op == Opcode::SymbolValue && lookup.origin.pointer.is_empty()).then_some(())?;
        let bytes = self.job.data.bytes(self.function, base.symbol())?;
        let table = bytes.get(usize::try_from(lookup.offset).ok()?..)?;
        tabulated(index, |offset| {
            let entry = table
                .get(usize::try_from(offset).ok()?..)?
                .get(..ty.bytes() as usize)?;
            Some(
                entry
                    .iter()
                    .rev()
                    .fold(0, |word, &byte| word << 8 | u64::from(byte)),
            )
        })
    }

    fn unknown(&self, ty: Type) -> Matrix {
        let mut matrix = Matrix::new(vec![0; self.inputs.count]);
        matrix.unknown = ty.mask();
        matrix
    }

    fn anything(&self, ty: Type) -> Known {
        Known::new(self.unknown(ty), None)
    }

    fn matrix(&self, known: &Known) -> Matrix {
        match known {
            Known::Form { matrix, .. } => Matrix::clone(matrix),
            Known::Constant(bits) => {
                let mut matrix = Matrix::new(vec![0; self.inputs.count]);
                matrix.constant = *bits;
                matrix
            }
        }
    }

    fn get(&self, value: Value) -> Known {
        let (node, position) = (
            &self.function[value],
            value.0.wrapping_sub(self.turn.extent.start),
        );
        if self.inputs.variable == Some(value) {
            let first = self.inputs.variable_columns().start;
            return Known::new(Matrix::input(node.ty, first, self.inputs.count), None);
        }
        let own = self.values.get(position as usize).cloned().flatten();
        let constant = node.as_constant().map(Known::Constant);
        constant.or(own).unwrap_or_else(|| self.anything(node.ty))
    }

    fn set(&mut self, value: Value, known: Known) {
        self.values[(value.0 - self.turn.extent.start) as usize] = Some(known);
    }
}
