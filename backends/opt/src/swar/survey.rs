//! One quick pass that finds the few nodes at which an idiom could end. Most functions have none,
//! and pay for nothing else.

use super::tables::Code;
use super::window::constant;
use isle_ir::{Function, IntCC, Node, Opcode, Type, Value};

/// The least number of operations in an idiom of one input, and of terms in one of two.
const MIN_SIZE: u8 = 3;
const MIN_TERMS: u8 = 4;

/// The least number of bit fields in a union that is worth sorting.
const MIN_FIELDS: u8 = 8;

/// The least number of steps in a scan for the first one, and of tests of single bits in an idiom
/// that interleaves two inputs. A table counts for as many.
const MIN_SCANS: u8 = 3;
const MIN_TESTS: u8 = 4;

/// Hashes are full of short sums of shifts, such as `rotl(x, 7) ^ rotl(x, 18) ^ x >> 3`. With fewer
/// operations than this, they are not worth a matrix.
const MIN_MIXING_SIZE: u8 = 7;

/// How far the search for the place where two paths meet may go.
const MAX_CLIMB: usize = 64;

const CONSTANT: Value = Value(u32::MAX);

/// What the shape of the graph says about a node. It only guides the search, and proves nothing. A
/// node that is used twice counts twice, and the counts saturate.
#[derive(Clone, Copy)]
pub struct Outline {
    /// The earliest value from which followed operations alone compute this one: often itself.
    source: Value,
    /// The latest other value through which every path from the source passes.
    pub cut: Value,
    /// Operations since the source, and how many of them join two variables, or add them.
    size: u8,
    joins: u8,
    pub sums: u8,
    /// Comparisons and gated values that xor, or and shifts have gathered here.
    terms: u8,
    /// Masked or shifted values that have been joined here.
    fields: u8,
    /// Steps since the source such as a scan takes: choices, comparisons, and `x | x >> k`.
    scans: u8,
    /// Tests of single bits, and whether a second source has been joined since the first of them.
    tests: u8,
    is_interleaved: bool,
    /// Narrow loads that have been joined here, or 0 if anything else has.
    loads: u8,
    /// Whether all the operations only shift, xor and add.
    only_mixes: bool,
}

impl Outline {
    const fn leaf(source: Value) -> Self {
        Self {
            source,
            cut: source,
            size: 0,
            joins: 0,
            sums: 0,
            terms: 0,
            fields: 0,
            scans: 0,
            tests: 0,
            is_interleaved: false,
            loads: 0,
            only_mixes: true,
        }
    }

    pub fn size(&self) -> u32 {
        self.size.into()
    }

    pub fn has_one_input(&self) -> bool {
        self.joins > 0 && self.size >= self.min_size()
    }

    fn min_size(&self) -> u8 {
        if self.only_mixes {
            MIN_MIXING_SIZE
        } else {
            MIN_SIZE
        }
    }

    pub fn has_many_terms(&self) -> bool {
        self.terms >= MIN_TERMS
    }

    pub fn may_scan(&self) -> bool {
        self.scans >= MIN_SCANS
    }

    pub fn tests_many_bits(&self) -> bool {
        self.tests >= MIN_TESTS
    }

    pub fn may_interleave(&self) -> bool {
        self.is_interleaved && self.tests_many_bits()
    }

    pub fn may_join_loads(&self) -> bool {
        self.loads >= 2 && self.fields > 0
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum State {
    Unknown,
    Outlined,
    /// Promising, but no root, since no two values have been joined. Most never need an outline.
    Deferred,
    /// Outlined, and computed from a bit operation in a way that an idiom may carry on.
    Promising,
}

#[derive(Default)]
pub struct Survey {
    /// Only those are made that an idiom could need.
    outlines: Vec<Outline>,
    states: Vec<State>,
    pending: Vec<Value>,
    /// In order.
    pub roots: Vec<Value>,
    /// Unions of many fields from more than one source, in order.
    pub tangles: Vec<Value>,
}

impl std::ops::Index<Value> for Survey {
    type Output = Outline;

    fn index(&self, value: Value) -> &Outline {
        &self.outlines[value.index()]
    }
}

/// Whether any of the analyses looks inside this node.
#[inline]
pub fn is_followed(node: &Node) -> bool {
    use Opcode::*;
    let is_known = matches!(
        node.op,
        Iadd | Isub
            | Ineg
            | Imul
            | Band
            | Bor
            | Bxor
            | Bnot
            | Bitselect
            | Bmask
            | Ishl
            | Ushr
            | Sshr
            | Rotl
            | Rotr
            | Ctz
            | Bswap
            | Bitrev
            | Icmp
            | Select
            | Uextend
            | Sextend
            | Ireduce
    );
    is_known && node.ty.is_int() && node.ty.is_basic()
}

/// Whether the node loads an integer that could be part of a wider one.
#[inline]
pub fn is_narrow_load(node: &Node) -> bool {
    use Opcode::*;
    matches!(
        node.op,
        Uload8 | Sload8 | Uload16 | Sload16 | Uload32 | Sload32
    ) || node.op == Load && matches!(node.ty, Type::I8 | Type::I16 | Type::I32)
}

/// As [`is_followed`], but for `(hash ^ data) * constant`, which is the usual step of a hash.
#[inline]
pub fn may_be_in_idiom(body: &Function, node: &Node) -> bool {
    let is_hash_step = node.op == Opcode::Imul
        && body[node.operand(0)].op == Opcode::Bxor
        && !makes_copies(body, node)
        && !may_mask_lowest_one(body, &body[node.operand(0)])
        && constant(body, node.operand(1)).is_some();
    is_followed(node) && !is_hash_step
}

/// A product with a sparse constant joins shifted copies of its operand. Small factors scale indices.
#[inline]
fn makes_copies(body: &Function, node: &Node) -> bool {
    node.op == Opcode::Imul
        && constant(body, node.operand(1)).is_some_and(|k| k > 0xffff && k.count_ones() <= 8)
}

/// Whether an xor has the shape of `x ^ (x - 1)`.
#[inline]
fn may_mask_lowest_one(body: &Function, xor: &Node) -> bool {
    let is_sum = |sum: Value, x: Value| body[sum].op == Opcode::Iadd && body[sum].operand(0) == x;
    is_sum(xor.operand(0), xor.operand(1)) || is_sum(xor.operand(1), xor.operand(0))
}

/// Whether the node keeps one bit of its operand and drops the rest.
#[inline]
fn tests_one_bit(body: &Function, node: &Node) -> bool {
    let k = || constant(body, node.operand(1));
    match node.op {
        Opcode::Band => k().is_some_and(u64::is_power_of_two),
        Opcode::Ushr | Opcode::Sshr => k() == Some((node.ty.bits() - 1).into()),
        Opcode::Icmp => matches!(node.int_cc(), IntCC::Slt | IntCC::Sge) && k() == Some(0),
        _ => false,
    }
}

/// Whether `value` is a comparison, or joins comparisons. With only two values, it is no count.
pub fn is_condition(body: &Function, value: Value) -> bool {
    let node = &body[value];
    match node.op {
        Opcode::Band | Opcode::Bor | Opcode::Uextend => {
            (node.operands().iter()).all(|&operand| body[operand].op == Opcode::Icmp)
        }
        op => op == Opcode::Icmp,
    }
}

/// Whether the node multiplies a number rather than a bit, as a division by a constant does.
#[inline]
fn scales_number(body: &Function, node: &Node) -> bool {
    use Opcode::*;
    node.op == Imul && matches!(body[node.operand(0)].op, Iadd | Isub | Sextend)
}

/// Whether the node is one that hashes use: a shift, an xor or an addition, unless it joins the two
/// halves of a rotate.
#[inline]
fn mixes(body: &Function, node: &Node) -> bool {
    use Opcode::*;
    match node.op {
        Bxor | Iadd => {
            let (x, y) = (&body[node.operand(0)], &body[node.operand(1)]);
            !matches!((x.op, y.op), (Ishl, Ushr) | (Ushr, Ishl))
        }
        op => matches!(op, Ishl | Ushr | Rotl),
    }
}

impl Survey {
    /// Operands must come before their users.
    pub fn run(&mut self, code: Code<'_>) {
        use Opcode::*;
        let body = code.body;
        self.roots.clear();
        self.tangles.clear();
        // Every idiom has one of these, so only what follows from them can be a root.
        let may_be_seed = |node: &Node| matches!(node.op, Band | Bor | Bxor | Ushr | Select);
        let shifts = |node: &Node, arm| body[node.operand(arm)].op == Ishl;
        let is_seed = |node: &Node| {
            may_be_seed(node) && (node.op != Select || shifts(node, 1) || shifts(node, 2))
        };
        let Some(first) = body.nodes.iter().position(is_seed) else {
            return;
        };
        let count = body.nodes.len();
        self.states.clear();
        self.states.resize(count, State::Unknown);
        if self.outlines.len() < count {
            self.outlines.resize(count, Outline::leaf(CONSTANT));
        }
        // An address is the sum of two sources, which would otherwise end the interest in its index.
        for load in code.tables.loads() {
            let address = body[load].operand(0);
            self.outlines[address.index()] = Outline::leaf(address);
            self.states[address.index()] = State::Promising;
        }
        for (value, node) in (first as u32..).map(Value).zip(&body.nodes[first..]) {
            let is_promising =
                |index| self.states.get(node.operand(index).index()) >= Some(&State::Deferred);
            // An unused operand may name any node, which at worst makes a needless outline.
            if is_seed(node)
                || is_promising(0)
                || is_promising(1)
                || matches!(node.op, Select | Bitselect) && is_promising(2)
            {
                if self.can_defer(body, node) {
                    self.states[value.index()] = State::Deferred;
                } else if is_followed(node) || code.tables.lookup(value).is_some() {
                    self.consider(code, value, node);
                }
            }
        }
    }

    /// Whether `node` ends a chain of operations with one variable each.
    #[inline]
    fn can_defer(&self, body: &Function, node: &Node) -> bool {
        let has_one_variable = || match node.op.arity() {
            1 => true,
            2 => node.op != Opcode::Imul && body[node.operand(1)].op == Opcode::Iconst,
            _ => false,
        };
        let continues_chain = || match self.states[node.operand(0).index()] {
            State::Deferred => true,
            State::Promising => false,
            State::Unknown | State::Outlined => !is_followed(&body[node.operand(0)]),
        };
        is_followed(node) && has_one_variable() && continues_chain()
    }

    #[inline(never)]
    fn consider(&mut self, code: Code<'_>, value: Value, node: &Node) {
        if !may_be_in_idiom(code.body, node) && code.tables.lookup(value).is_none() {
            return;
        }
        self.outline_with_operands(code, value);
        let outline = self[value];
        if outline.has_one_input()
            | outline.has_many_terms()
            | outline.may_interleave()
            | outline.may_join_loads()
        {
            self.roots.push(value);
        }
        if outline.fields >= MIN_FIELDS && outline.source == value {
            self.tangles.push(value);
        }
        if outline.source != value || outline.terms | outline.fields | outline.tests > 0 {
            self.states[value.index()] = State::Promising;
        }
    }

    fn outline_with_operands(&mut self, Code { body, tables }: Code<'_>, root: Value) {
        let mut value = root;
        loop {
            let node = &body[value];
            let index = tables.lookup(value).map(|lookup| &lookup.index);
            let operands = index.map_or(node.operands(), std::slice::from_ref);
            let is_unknown = |operand: &&Value| {
                matches!(
                    self.states[operand.index()],
                    State::Unknown | State::Deferred
                )
            };
            self.outlines[value.index()] = if node.op == Opcode::Iconst {
                Outline::leaf(CONSTANT)
            } else if !may_be_in_idiom(body, node) && index.is_none() {
                Outline {
                    loads: is_narrow_load(node).into(),
                    ..Outline::leaf(value)
                }
            } else if let Some(&operand) = operands.iter().find(is_unknown) {
                self.pending.push(std::mem::replace(&mut value, operand));
                continue;
            } else if let Some(&index) = index {
                self.outline_of_lookup(value, index)
            } else {
                self.outline(body, value, node)
            };
            let state = &mut self.states[value.index()];
            *state = match *state {
                State::Deferred | State::Promising => State::Promising,
                State::Unknown | State::Outlined => State::Outlined,
            };
            let Some(user) = self.pending.pop() else {
                return;
            };
            value = user;
        }
    }

    #[cold]
    fn outline_of_lookup(&self, load: Value, index: Value) -> Outline {
        let outline = self[index];
        if outline.source == CONSTANT {
            return Outline::leaf(load);
        }
        Outline {
            cut: index,
            size: outline.size.saturating_add(1),
            sums: outline.sums.saturating_add(1),
            scans: outline.scans.saturating_add(MIN_SCANS),
            tests: outline.tests.saturating_add(MIN_TESTS),
            only_mixes: false,
            ..outline
        }
    }

    #[inline]
    fn outline(&self, body: &Function, value: Value, node: &Node) -> Outline {
        use Opcode::*;
        let operands = node
            .operands()
            .iter()
            .map(|&operand| (operand, &self[operand]));
        let mut variables = operands.filter(|(_, part)| part.source != CONSTANT);
        let Some((cut, &first)) = variables.next() else {
            return Outline::leaf(value);
        };
        let mut outline = Outline { cut, ..first };
        let (mut joins, mut is_mixed) = (false, false);
        let mut has_single_test = first.tests == 1;
        for (operand, part) in variables {
            joins = true;
            outline.terms = outline.terms.saturating_add(part.terms);
            outline.fields = outline.fields.saturating_add(part.fields);
            outline.loads = match outline.loads.min(part.loads) {
                0 => 0,
                _ => outline.loads.saturating_add(part.loads),
            };
            has_single_test |= part.tests == 1;
            outline.tests = outline.tests.saturating_add(part.tests);
            outline.is_interleaved |= part.is_interleaved;
            is_mixed |= part.source != outline.source;
            if !is_mixed {
                outline.cut = self.meeting(outline.cut, operand);
                outline.only_mixes &= part.only_mixes;
                outline.size = outline.size.saturating_add(part.size);
                outline.joins = outline.joins.saturating_add(part.joins);
                outline.sums = outline.sums.saturating_add(part.sums);
                outline.scans = outline.scans.saturating_add(part.scans);
            }
        }
        let terms = match node.op {
            Icmp => 1,
            Band if joins && node.ty == Type::I8 => outline.terms.max(1),
            Band | Imul if joins => 1,
            Select => outline.terms.saturating_add(1),
            Bxor | Bor | Band | Ishl | Ushr | Uextend | Ireduce => outline.terms,
            Iadd if node.operand(0) == node.operand(1) => outline.terms,
            _ => 0,
        };
        outline.fields = match node.op {
            Bor | Bxor | Iadd if joins => outline.fields,
            Band | Ishl | Ushr if !joins => 1,
            _ => 0,
        };
        if joins && !(is_mixed && matches!(node.op, Bor | Bxor | Iadd)) {
            outline.loads = 0;
        }
        if scales_number(body, node) {
            (outline.tests, outline.is_interleaved) = (0, false);
        }
        if is_mixed {
            let keeps_tests = match node.op {
                Bxor | Bor | Select => true,
                Iadd | Isub | Icmp => has_single_test,
                _ => false,
            };
            let tests = if keeps_tests { outline.tests } else { 0 };
            return Outline {
                terms,
                fields: outline.fields,
                tests,
                is_interleaved: tests > 0,
                loads: outline.loads,
                ..Outline::leaf(value)
            };
        }
        let scans = match node.op {
            Select | Icmp => 1,
            Bor if joins => node.operands().contains(&outline.cut).into(),
            Ushr if !joins && cut == node.operand(1) => MIN_SCANS,
            _ => 0,
        };
        Outline {
            scans: outline.scans.saturating_add(scans),
            tests: (outline.tests).saturating_add(tests_one_bit(body, node).into()),
            size: outline.size.saturating_add(1),
            joins: outline
                .joins
                .saturating_add((joins || makes_copies(body, node)).into()),
            sums: outline
                .sums
                .saturating_add((joins && matches!(node.op, Iadd | Isub | Select)).into()),
            terms,
            only_mixes: outline.only_mixes && mixes(body, node),
            ..outline
        }
    }

    /// A value through which all paths to both pass. They have one source.
    fn meeting(&self, mut x: Value, mut y: Value) -> Value {
        for _ in 0..MAX_CLIMB {
            if x == y {
                return x;
            }
            (x, y) = (x.min(y), self[x.max(y)].cut);
        }
        self[x].source
    }

    /// The values that could be the one input of `root`, from the nearest.
    pub fn inputs<'a>(
        &'a self,
        body: &'a Function,
        root: Value,
    ) -> impl Iterator<Item = Value> + 'a {
        let earlier = |&value: &Value| Some(self[value].cut).filter(|&cut| cut != value);
        let is_join = move |value: Value| {
            makes_copies(body, &body[value])
                || body[value]
                    .operands()
                    .iter()
                    .filter(|&&operand| self[operand].source != CONSTANT)
                    .count()
                    > 1
        };
        let chain = std::iter::successors(Some(root), earlier)
            .skip_while(move |&value| !is_join(value))
            .skip(1);
        chain.filter(move |input| root.0 - input.0 >= self[root].min_size().into())
    }
}
