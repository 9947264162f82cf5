//! Writes the vectors that hold a value of the turn for all the elements of a trip.
//!
//! Every vector fills a register, so a value in wide lanes takes several: its *parts*. Each part is
//! made when it is first wanted, which keeps few registers busy at a time. Every method gives None if
//! an operation has no form on vectors.

use super::plan::{Plan, Shape, Source};
use super::ranges::{Range, shift_count};

use super::widths::is_resize;
use crate::analysis::induction::address_operand;
use crate::bitforms::Form;
use crate::prefix::Scalars;
use isle_ir::{Format, IntCC, MemFlags, Node, Opcode, Type, Value};
use rustc_hash::FxHashMap;

pub(super) struct Lanes<'a, 'b> {
    pub code: &'a mut Scalars<'b>,
    pub plan: &'a Plan,
    pub shape: Shape,
    /// The loads of the turn that have been widened.
    pub loads: Vec<Value>,
    /// For each delay, the last vector of its source from the trip before.
    pub carried: &'a [Value],
    /// In a [masked trip](super::masks), the lanes that it may access.
    pub active: Option<Value>,
    made: FxHashMap<(Value, View, u32, u32), Value>,
}

/// What lanes tell of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum View {
    Bits,
    /// All ones if it is not zero.
    Mask,
}

impl<'a, 'b> Lanes<'a, 'b> {
    pub fn new(
        code: &'a mut Scalars<'b>,
        plan: &'a Plan,
        shape: Shape,
        carried: &'a [Value],
        active: Option<Value>,
    ) -> Self {
        Self {
            code,
            plan,
            shape,
            loads: Vec::new(),
            carried,
            active,
            made: FxHashMap::default(),
        }
    }

    /// How many parts a value has in lanes of this width.
    pub fn parts(&self, width: u32) -> Option<u32> {
        let bits = self.shape.lanes * width;
        bits.is_multiple_of(self.shape.bits)
            .then_some(bits / self.shape.bits)
    }

    /// The low bits of the value, in lanes of integers or of its own type.
    pub fn bits(&mut self, value: Value, width: u32, part: u32) -> Option<Value> {
        self.get(value, View::Bits, width, part)
    }

    pub fn mask(&mut self, value: Value, width: u32, part: u32) -> Option<Value> {
        self.get(value, View::Mask, width, part)
    }

    fn get(&mut self, value: Value, view: View, width: u32, part: u32) -> Option<Value> {
        if let Some(&made) = self.made.get(&(value, view, width, part)) {
            return Some(made);
        }
        (part < self.parts(width)?).then_some(())?;
        let made = match view {
            View::Bits => self.make_bits(value, width, part)?,
            View::Mask => self.make_mask(value, width, part)?,
        };
        self.made.insert((value, view, width, part), made);
        Some(made)
    }

    fn make_bits(&mut self, value: Value, width: u32, part: u32) -> Option<Value> {
        let (plan, ty) = (self.plan, self.shape.ints(width));
        let (node, own) = (&plan.turn.code[value], plan.widths.width(value));
        let load = plan.widths.load_behind(plan, value);
        match (plan.source(value), load) {
            (Source::Uniform, _) => {
                let scalar = self.code.at(value, 0);
                Some(self.code.splat(scalar, ty))
            }
            (Source::Counter(step), _) if width <= node.ty.bits() => {
                self.counter(value, step, ty, part)
            }
            (_, Some(load)) if width >= own => self.load(load, self.extension(value), ty, part),
            _ if plan.widths.is_flag(value) => {
                let mask = self.mask(value, width, part)?;
                Some(self.code.vector(Opcode::Ineg, ty, &[mask]))
            }
            (Source::Operation, _) if node.op == Opcode::Bmask => {
                self.mask(node.operand(0), width, part)
            }
            (Source::Operation, _) if is_resize(node.op) && width <= self.kept_bits(node) => {
                self.bits(node.operand(0), width, part)
            }
            _ if width != own => self.resize(value, View::Bits, width, part),
            _ if matches!(node.op, Opcode::Fpromote | Opcode::Fdemote) => {
                self.convert_floats(node, part)
            }
            (Source::Delay(index), _) => self.delayed(index, ty, part),
            (Source::Form(index), _) => self.form(&plan.forms[index], ty, part),
            _ => self.operation(value, ty, part),
        }
    }

    /// The widest lanes in which a change of type changes nothing.
    fn kept_bits(&self, resize: &Node) -> u32 {
        let x = resize.operand(0);
        match self.plan.source(x) {
            Source::Form(index) if resize.op == Opcode::Uextend => {
                self.plan.forms[index].lane.bits()
            }
            _ => self.plan.turn.code[x].ty.bits(),
        }
    }

    /// Makes the whole group of parts to which this one belongs.
    fn form(&mut self, form: &Form, ty: Type, part: u32) -> Option<Value> {
        let width = form.lane.bits();
        let size = form.group_for(self.parts(width)? as usize)? as u32;
        let first = part - part % size;
        let group = first..first + size;
        let inputs = form.inputs.iter().map(|&input| {
            let lanes = |part| {
                self.bits(input, width, part)
                    .map(|lanes| self.code.cast(lanes, ty))
            };
            group.clone().map(lanes).collect()
        });
        let inputs: Vec<Vec<Value>> = inputs.collect::<Option<_>>()?;
        self.code.locate_at(form.root);
        let outputs = form.emit(&inputs, self.code.editor);
        for (part, &output) in group.zip(&outputs) {
            self.made
                .insert((form.root, View::Bits, width, part), output);
        }
        Some(outputs[(part - first) as usize])
    }

    fn make_mask(&mut self, value: Value, width: u32, part: u32) -> Option<Value> {
        let (plan, ty) = (self.plan, self.shape.ints(width));
        let node = &plan.turn.code[value];
        if plan.is_uniform(value) {
            let scalar = self.code.at(value, 0);
            let mask = self
                .code
                .push(Node::new(Opcode::Bmask, ty.lane(), &[scalar]));
            return Some(self.code.splat(mask, ty));
        }
        // A load need not fill a register at its own width.
        let own = plan.widths.width(value).max(plan.widths.narrowest);
        if !plan.widths.is_flag(value) && width == own {
            let (bits, zero) = (self.bits(value, width, part)?, self.code.repeated(ty, 0));
            return Some(
                self.code
                    .push(Node::icmp(IntCC::Ne, bits, zero).with_type(ty)),
            );
        }
        match node.op {
            op if is_resize(op) && plan.widths.is_flag(value) => {
                self.mask(node.operand(0), width, part)
            }
            _ if width != own => self.resize(value, View::Mask, width, part),
            Opcode::Icmp | Opcode::Fcmp => self.operation(value, ty, part),
            op => {
                let x = self.mask(node.operand(0), width, part)?;
                let y = self.mask(node.operand(1), width, part)?;
                Some(self.code.vector(op, ty, &[x, y]))
            }
        }
    }

    fn extension(&self, value: Value) -> Opcode {
        match self.plan.ranges[value].low < 0 {
            true => Opcode::Vsextend,
            false => Opcode::Vuextend,
        }
    }

    /// Doubles or halves the lanes, on the way from the value's own width.
    fn resize(&mut self, value: Value, view: View, width: u32, part: u32) -> Option<Value> {
        let ty = self.shape.ints(width);
        if width
            > self
                .plan
                .widths
                .width(value)
                .max(self.plan.widths.narrowest)
        {
            let narrow = self.get(value, view, width / 2, part / 2)?;
            let half = self.code.half(narrow, part % 2 == 1);
            let op = if view == View::Mask {
                Opcode::Vsextend
            } else {
                self.extension(value)
            };
            return Some(self.code.push(Node::new(op, ty, &[half])));
        }
        let mut halves = [Value(0); 2];
        for (half, part) in halves.iter_mut().zip(2 * part..) {
            let wide = self.get(
                value,
                view,
                Some(2 * width).filter(|&wider| wider <= 64)?,
                part,
            )?;
            *half = self
                .code
                .push(Node::new(Opcode::Vireduce, ty.halved()?, &[wide]));
        }
        Some(self.code.push(Node::new(Opcode::Vconcat, ty, &halves)))
    }

    fn counter(&mut self, value: Value, step: i64, ty: Type, part: u32) -> Option<Value> {
        let stride = (step % self.plan.copies == 0).then_some(step / self.plan.copies)?;
        let (first, stride) = match self.plan.is_forward {
            true => (0, stride),
            false => (
                stride.wrapping_mul((self.shape.lanes - 1).into()),
                stride.wrapping_neg(),
            ),
        };
        let [base, offsets] = if part == 0 {
            let scalar = self.code.at(value, 0);
            let offsets = self.code.ramp(ty, first, stride);
            [self.code.splat(scalar, ty), offsets]
        } else {
            let before = self.bits(value, ty.lane().bits(), part - 1)?;
            [
                before,
                self.code
                    .repeated(ty, stride.wrapping_mul(ty.lanes().into()) as u64),
            ]
        };
        Some(self.code.vector(Opcode::Iadd, ty, &[base, offsets]))
    }

    fn load(&mut self, load: Value, extension: Opcode, ty: Type, part: u32) -> Option<Value> {
        let turn = &self.plan.turn.code;
        let in_memory = ty.with_lane(turn.access_type(&turn[load]))?;
        let (node, is_reversed) = self.access(load, in_memory, part, None);
        let mut lanes = self.push_access(node, part);
        self.loads.push(load);
        if in_memory.bits() < ty.bits() {
            lanes = self.code.push(Node::new(extension, ty, &[lanes]));
        }
        Some(if is_reversed {
            self.code.reversed(lanes)
        } else {
            lanes
        })
    }

    /// A load or a store of one part, and whether memory has its lanes in reverse.
    pub fn access(
        &mut self,
        inst: Value,
        ty: Type,
        part: u32,
        stored: Option<Value>,
    ) -> (Node, bool) {
        let (plan, scalar) = (self.plan, self.plan.turn.code[inst]);
        let access = plan.access(inst);
        let ascends = access
            .address
            .as_ref()
            .is_some_and(|address| address.step > 0);
        let is_reversed = ascends != plan.is_forward;
        // An address that may fault is formed as in the turn that reaches lowest, so that it stays
        // within a sandbox's guard pages even under speculation.
        let is_safe = scalar.flags().contains(MemFlags::NOTRAP);
        let ahead = if ascends || is_safe {
            0
        } else {
            plan.turns(self.shape) - 1
        };
        let lanes = i64::from(self.shape.lanes);
        let lowest = if ascends {
            0
        } else {
            ahead * plan.copies + 1 - lanes
        };
        let before = i64::from(part * ty.lanes());
        let element = lowest
            + if is_reversed {
                lanes - before - i64::from(ty.lanes())
            } else {
                before
            };
        let address = self.code.at(address_operand(&scalar), ahead);
        let node = match stored {
            Some(lanes) => {
                let lanes = if is_reversed {
                    self.code.reversed(lanes)
                } else {
                    lanes
                };
                Node::new(Opcode::Store, ty, &[lanes, address])
            }
            None => Node::new(Opcode::Load, ty, &[address]),
        };
        self.code.locate_at(inst);
        let node = node.with_offset(scalar.offset() + (element * access.bytes) as i32);
        (
            node.with_flags(scalar.flags().without(MemFlags::ALIGNED)),
            is_reversed,
        )
    }

    /// x86-64 makes some comparisons as their opposite and a negation, which a select can do without.
    /// It compares unsigned lanes best by a minimum, which it has up to 32 bits.
    fn cheaper_opposite(&mut self, mask: Value) -> Option<Value> {
        use IntCC::*;
        let compare = Some(self.code.editor[mask]).filter(|node| node.op == Opcode::Icmp)?;
        let is_costly = match compare.int_cc() {
            Ne | Sle | Sge => true,
            Ult | Ugt => compare.ty.lane() != Type::I64,
            Ule | Uge => compare.ty.lane() == Type::I64,
            _ => false,
        };
        let opposite = Node::icmp(
            compare.int_cc().inverted(),
            compare.operand(0),
            compare.operand(1),
        );
        is_costly.then(|| self.code.push(opposite.with_type(compare.ty)))
    }

    /// Between `f32` and `f64`. Vectors have these conversions at 128 bits, with two lanes in use.
    fn convert_floats(&mut self, node: &Node, part: u32) -> Option<Value> {
        let (x, mut blocks) = (node.operand(0), Vec::new());
        if node.op == Opcode::Fpromote {
            let narrow = self.bits(x, 32, part / 2)?;
            let (narrow, count) = (self.code.blocks(narrow), self.shape.bits / 128);
            for pair in (part % 2 * count..).take(count as usize) {
                let mut block = self.code.cast(narrow[pair as usize / 2], Type::F32X4);
                if pair % 2 == 1 {
                    block = self.code.shuffled(block, |byte| byte ^ 8);
                }
                blocks.push(
                    self.code
                        .push(Node::new(Opcode::FvpromoteLow, Type::F64X2, &[block])),
                );
            }
        } else {
            let wide = [self.bits(x, 64, 2 * part)?, self.bits(x, 64, 2 * part + 1)?];
            for pair in wide.map(|wide| self.code.blocks(wide)).concat().chunks(2) {
                let halves = [pair[0], pair[1]].map(|block| {
                    let block = self.code.cast(block, Type::F64X2);
                    self.code
                        .push(Node::new(Opcode::Fvdemote, Type::F32X4, &[block]))
                });
                blocks.push(self.code.shuffled_pair(halves, |byte| byte + (byte & 8)));
            }
        }
        Some(self.code.joined(&blocks))
    }

    /// The node's own operation, at its own width. `ints` is the vector of integers of that width.
    fn operation(&mut self, value: Value, ints: Type, part: u32) -> Option<Value> {
        use Opcode::*;
        let (plan, width) = (self.plan, ints.lane().bits());
        let (turn, mut node) = (&plan.turn.code, plan.turn.code[value]);
        let lanes_of = |ty: Type| {
            if ty.is_float() {
                ints.with_lane(ty)
            } else {
                Some(ints)
            }
        };
        let (x, from) = (node.operand(0), turn[node.operand(0)].ty);
        let mut operands = node.operands().to_vec();
        for (index, operand) in operands.iter_mut().enumerate() {
            *operand = match (node.op.format(), index) {
                (Format::Select, 0) => {
                    let mask = self.mask(*operand, width, part)?;
                    self.code.cast(mask, lanes_of(node.ty)?)
                }
                (Format::Shift, 1) if plan.is_uniform(*operand) => self.code.at(*operand, 0),
                _ => {
                    let ty = turn[*operand].ty;
                    (ty.is_int() || ty.bits() == width).then_some(())?;
                    let lanes = self.bits(*operand, width, part)?;
                    self.code.cast(lanes, lanes_of(ty)?)
                }
            };
        }
        // Lanes that are narrower than the type may hold unsigned numbers that look negative.
        let both = || plan.ranges[x].union(plan.ranges[node.operand(1)]);
        let is_unsigned =
            |range: Range| width < from.bits() && !range.is_within(Range::signed(width));
        let op = match node.op {
            Icmp => {
                let cc = match both() {
                    range if is_unsigned(range) => with_sign(node.int_cc(), false),
                    range if range.low >= 0 => with_sign(node.int_cc(), true),
                    _ => node.int_cc(),
                };
                node = Node::icmp(cc, x, x);
                Icmp
            }
            Smin if is_unsigned(both()) => Umin,
            Smax if is_unsigned(both()) => Umax,
            Sshr if shift_count(turn, &node).is_some() && plan.ranges[x].low >= 0 => Ushr,
            Ishl | Ushr | Sshr | Rotl | Rotr if !plan.is_uniform(node.operand(1)) => {
                let shifts = [(Ishl, Vishl), (Ushr, Vushr), (Sshr, Vsshr)];
                shifts.into_iter().find(|shift| shift.0 == node.op)?.1
            }
            Select => {
                if let Some(opposite) = self.cheaper_opposite(operands[0]) {
                    operands = vec![opposite, operands[2], operands[1]];
                }
                Bitselect
            }
            FcvtFromUint if plan.ranges[x].low >= 0 => FcvtFromSint,
            op => op,
        };
        let converts = matches!(op.format(), Format::Convert(..));
        (op.type_class()
            .contains(lanes_of(turn.controlling_type(&turn[value]))?)
            && (!converts || from.bits() == node.ty.bits()))
        .then_some(())?;
        (node.op, node.ty) = (op, lanes_of(node.ty)?);
        node.operands_mut().copy_from_slice(&operands);
        self.code.locate_at(value);
        Some(self.code.push(node))
    }
}

/// The same comparison, of signed or of unsigned numbers.
fn with_sign(cc: IntCC, is_signed: bool) -> IntCC {
    use IntCC::*;
    let pairs = [[Ult, Slt], [Ule, Sle], [Ugt, Sgt], [Uge, Sge]];
    let pair = pairs.into_iter().find(|pair| pair.contains(&cc));
    pair.map_or(cc, |pair| pair[usize::from(is_signed)])
}
