//! Straight-line vector code, in which the planners write their proposals.
//!
//! A program treats every block of 128 bits alike, so it has one constant and one shuffle mask for
//! all of them. Its values have no types: each step reads its operands as the lanes that it needs.

use crate::Support;
use crate::edit::Editor;
use isle_ir::eval::from_lanes;
use isle_ir::{IntCC, Node, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// The target, and the length of the vectors to use on it.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub support: &'a Support,
    pub bits: u32,
    /// Whether a program may take several vectors of each input at once.
    pub may_group: bool,
}

impl Machine<'_> {
    /// The work of an operation on a whole vector of these lanes, if the target has it.
    pub fn work(self, op: Opcode, lane: Type) -> Option<u32> {
        let ty = vector(lane, self.bits);
        if self.support.has(op, ty) {
            return Some(self.support.vector_work(op, ty));
        }
        // Many CPUs have longer vectors than carry-less products. The simplifier splits those.
        let is_split = ty.is_long() && matches!(op, Opcode::ClmulEven | Opcode::ClmulOdd);
        let half = Self {
            bits: self.bits / 2,
            ..self
        };
        let each = is_split.then(|| half.work(op, lane))??;
        Some(2 * (each + self.support.vector_work(Opcode::Vconcat, ty)))
    }

    pub fn has(self, op: Opcode, lane: Type) -> bool {
        self.work(op, lane).is_some()
    }
}

fn vector(lane: Type, bits: u32) -> Type {
    Type::vector(lane, bits / lane.bits()).expect("every integer has vectors of each length")
}

/// A block with these bits in each lane.
pub fn repeated(lane: Type, bits: u64) -> u128 {
    from_lanes(vector(lane, 128), |_| bits)
}

/// A block whose byte `i` is `byte(i)`.
pub fn from_bytes(byte: impl Fn(usize) -> usize) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|place| byte(place) as u8))
}

/// A vector in a program: the position of the step that gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(u32);

impl Slot {
    pub const ZERO: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Step {
    /// Of the input with this number, the vector with that number in the group.
    Input(usize, usize),
    Constant(u128),
    /// An operation whose result has these lanes. The number is a shuffle's mask or a shift's count,
    /// and a shift or a unary operation has its operand twice. `Icmp` is a signed "less than".
    Operation(Opcode, Type, [Slot; 2], u128),
}

/// Takes `group` vectors of each input, and gives as many of each output.
#[derive(Clone, Debug)]
pub struct Program {
    pub group: usize,
    /// For the whole group.
    pub work: u32,
    steps: Vec<Step>,
    outputs: Vec<Vec<Slot>>,
}

impl Program {
    /// Lets `write` make the outputs from the inputs. It fails if the target lacks an operation that
    /// the outputs need.
    pub fn write(
        machine: Machine<'_>,
        inputs: usize,
        group: usize,
        write: impl FnOnce(&mut Draft<'_>, &[Vec<Slot>]) -> Vec<Vec<Slot>>,
    ) -> Option<Self> {
        let mut draft = Draft {
            machine,
            steps: Vec::new(),
            slots: FxHashMap::default(),
        };
        draft.constant(0);
        let mut vectors = |input| {
            (0..group)
                .map(|n| draft.add(Step::Input(input, n)))
                .collect()
        };
        let inputs: Vec<Vec<Slot>> = (0..inputs).map(&mut vectors).collect();
        let mut outputs = write(&mut draft, &inputs);

        let (mut steps, mut kept) = (Vec::new(), vec![None; draft.steps.len()]);
        for slot in outputs.iter_mut().flatten() {
            *slot = draft.keep(*slot, &mut steps, &mut kept);
        }
        let work = steps.iter().map(|step| match *step {
            Step::Operation(op, lane, ..) => machine.work(op, lane),
            _ => Some(0),
        });
        Some(Self {
            group,
            work: work.sum::<Option<u32>>()?,
            steps,
            outputs,
        })
    }

    /// A program with one output, that takes one vector of each input.
    pub fn write_one(
        machine: Machine<'_>,
        inputs: usize,
        write: impl FnOnce(&mut Draft<'_>, &[Slot]) -> Slot,
    ) -> Option<Self> {
        Self::write(machine, inputs, 1, |draft, inputs| {
            vec![vec![write(draft, &inputs.concat())]]
        })
    }

    /// The work for one vector, in 256ths. A larger group needs more registers and a longer loop, so
    /// each doubling counts as a sixteenth more.
    pub fn price(&self) -> u32 {
        self.work * (256 + 16 * self.group.ilog2()) / self.group as u32
    }

    /// Pushes the nodes for one group, and gives its first output. Inputs and outputs are of type `ty`.
    pub fn emit(&self, editor: &mut Editor, ty: Type, inputs: &[Vec<Value>]) -> Vec<Value> {
        let mut values = Vec::with_capacity(self.steps.len());
        let cast = |editor: &mut Editor, value: Value, to: Type| match editor[value].ty == to {
            true => value,
            false => editor.push(Node::new(Opcode::Bitcast, to, &[value])),
        };
        for &step in &self.steps {
            let node = match step {
                Step::Input(input, n) => {
                    values.push(inputs[input][n]);
                    continue;
                }
                Step::Constant(bits) => editor.function.constant(ty, bits),
                Step::Operation(op, lane, operands, number) => {
                    // With one type for all bitwise operations, no cast hides one from the next.
                    let to = match op {
                        Opcode::Band | Opcode::Bxor => ty,
                        _ => vector(lane, ty.bits()),
                    };
                    let from = match op {
                        Opcode::X86Pmaddubsw => vector(Type::I8, ty.bits()),
                        _ => to,
                    };
                    let [x, y] = operands.map(|slot| cast(editor, values[slot.0 as usize], from));
                    match op {
                        Opcode::Ishl | Opcode::Ushr => {
                            let count = editor.push(Node::constant(Type::I32, number as u64));
                            Node::new(op, to, &[x, count])
                        }
                        Opcode::Shuffle => Node::new(op, to, &[x, y])
                            .with_constant(editor.function.constants.intern(number)),
                        Opcode::Icmp => Node::icmp(IntCC::Slt, x, y).with_type(to),
                        _ => Node::new(op, to, &[x, y][..op.arity()]),
                    }
                }
            };
            values.push(editor.push(node));
        }
        let results = self.outputs[0].iter();
        (results.map(|slot| cast(editor, values[slot.0 as usize], ty))).collect()
    }
}

/// The cheapest of some proposals, and the first if several are.
pub fn cheapest(proposals: impl IntoIterator<Item = Option<Program>>) -> Option<Program> {
    proposals.into_iter().flatten().min_by_key(Program::price)
}

/// A program that is being written. Equal steps are made once, and those that no output needs cost
/// nothing, so a planner may ask for whatever it might use.
pub struct Draft<'a> {
    pub machine: Machine<'a>,
    steps: Vec<Step>,
    slots: FxHashMap<Step, Slot>,
}

impl Draft<'_> {
    fn add(&mut self, step: Step) -> Slot {
        *self.slots.entry(step).or_insert_with(|| {
            self.steps.push(step);
            Slot(self.steps.len() as u32 - 1)
        })
    }

    /// Appends what `slot` needs to `steps`, each step just before its first user, and gives its place there.
    fn keep(&self, slot: Slot, steps: &mut Vec<Step>, kept: &mut [Option<Slot>]) -> Slot {
        if let Some(new) = kept[slot.0 as usize] {
            return new;
        }
        let mut step = self.steps[slot.0 as usize];
        if let Step::Operation(_, _, operands, _) = &mut step {
            *operands = operands.map(|operand| self.keep(operand, steps, kept));
        }
        steps.push(step);
        *kept[slot.0 as usize].insert(Slot(steps.len() as u32 - 1))
    }

    /// Runs `program` on each group of the inputs' vectors in turn.
    pub fn include(&mut self, program: &Program, inputs: &[Vec<Slot>]) -> Vec<Vec<Slot>> {
        let mut outputs = vec![Vec::new(); program.outputs.len()];
        for first in (0..inputs[0].len()).step_by(program.group) {
            let mut slots: Vec<Slot> = Vec::with_capacity(program.steps.len());
            for &step in &program.steps {
                let slot = match step {
                    Step::Input(input, n) => inputs[input][first + n],
                    Step::Constant(_) => self.add(step),
                    Step::Operation(op, lane, operands, number) => {
                        let operands = operands.map(|slot| slots[slot.0 as usize]);
                        self.add(Step::Operation(op, lane, operands, number))
                    }
                };
                slots.push(slot);
            }
            for (output, own) in outputs.iter_mut().zip(&program.outputs) {
                output.extend(own.iter().map(|slot| slots[slot.0 as usize]));
            }
        }
        outputs
    }

    pub fn constant(&mut self, bits: u128) -> Slot {
        self.add(Step::Constant(bits))
    }

    pub fn binary(&mut self, op: Opcode, lane: Type, x: Slot, y: Slot) -> Slot {
        self.add(Step::Operation(op, lane, [x, y], 0))
    }

    pub fn xor(&mut self, x: Slot, y: Slot) -> Slot {
        match (x, y) {
            (Slot::ZERO, other) | (other, Slot::ZERO) => other,
            _ => self.binary(Opcode::Bxor, Type::I64, x, y),
        }
    }

    /// Keeps these bits of each lane.
    pub fn mask(&mut self, lane: Type, x: Slot, bits: u64) -> Slot {
        if bits == lane.mask() {
            return x;
        }
        let mask = self.constant(repeated(lane, bits));
        self.binary(Opcode::Band, Type::I64, x, mask)
    }

    /// Shifts each lane to the left, or to the right if `by` is negative.
    pub fn shift(&mut self, lane: Type, x: Slot, by: i32) -> Slot {
        let op = match by {
            0 => return x,
            // More units can add than can shift.
            1 => return self.binary(Opcode::Iadd, lane, x, x),
            2.. => Opcode::Ishl,
            _ => Opcode::Ushr,
        };
        self.add(Step::Operation(op, lane, [x, x], by.unsigned_abs().into()))
    }

    /// Each byte of the mask, below 32, chooses a byte of `x` or of `y`.
    pub fn shuffle(&mut self, x: Slot, y: Slot, mask: u128) -> Slot {
        if (x, y) == (Slot::ZERO, Slot::ZERO) {
            return Slot::ZERO;
        }
        self.add(Step::Operation(Opcode::Shuffle, Type::I8, [x, y], mask))
    }

    /// Each index, below 16, chooses a byte of `table`. The index [`NO_BYTE`] gives zero.
    pub fn look_up(&mut self, table: Slot, indices: Slot) -> Slot {
        let op = match self.machine.has(Opcode::X86Pshufb, Type::I8) {
            true => Opcode::X86Pshufb,
            false => Opcode::Swizzle,
        };
        self.binary(op, Type::I8, table, indices)
    }

    /// Takes pieces of `size` bytes from `x` and `y` in turn: from their low halves if `half` is 0,
    /// and from their high halves if it is 1.
    pub fn zip(&mut self, x: Slot, y: Slot, size: usize, half: usize) -> Slot {
        let source = |place: usize| {
            let piece = place / size;
            16 * (piece % 2) + 8 * half + piece / 2 * size + place % size
        };
        self.shuffle(x, y, from_bytes(source))
    }

    /// The even pieces of `size` bytes of `x` and then of `y`, or the odd ones. It undoes [`Self::zip`].
    pub fn unzip(&mut self, x: Slot, y: Slot, size: usize, parity: usize) -> Slot {
        let source =
            |parity: usize, place: usize| (place / size * 2 + parity) * size + place % size;
        if size >= 4 || !self.machine.has(Opcode::X86Pshufb, Type::I8) {
            return self.shuffle(x, y, from_bytes(|place| source(parity, place)));
        }
        // x86 has no such instruction for small pieces. Sorting each vector serves both parities.
        let order = self.constant(from_bytes(|place| source(place / 8, place % 8)));
        let [x, y] = [x, y].map(|vector| self.look_up(vector, order));
        self.zip(x, y, 8, parity)
    }
}

pub const NO_BYTE: usize = 0x80;
