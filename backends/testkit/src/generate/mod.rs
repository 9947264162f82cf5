//! Seeded random programs as CLIF text, for differential tests.
//!
//! A program always ends, touches only its own stack slots, and has one right outcome: addresses
//! never reach a result, and a NaN is made canonical before anything can see its bits. Everything
//! that it computes is mixed into one running hash, which the entry function returns.

mod control;
mod floats;
mod idioms;
mod integers;
mod memory;
mod wide;

pub use idioms::idiom_programs;

use crate::list;
use fastrand::Rng;
use isle_ir::Type::{self, *};
use std::fmt::{self, Display, Write};

/// How many `i64` parameters an entry function takes.
pub const ENTRY_PARAMS: usize = 4;

/// Helper functions, then an entry function of type `(i64, i64, i64, i64) -> i64`.
pub struct Program {
    pub text: String,
    pub entry: String,
    pub inputs: Vec<[u64; ENTRY_PARAMS]>,
}

/// The program of this seed. Function names include the seed, so programs can share a module.
pub fn program(seed: u64) -> Program {
    let statements = Rng::with_seed(seed).usize(2..16);
    program_of_size(seed, statements)
}

/// A program whose entry function has this many top-level statements, of about 40 instructions.
pub fn program_of_size(seed: u64, statements: usize) -> Program {
    program_with(seed, statements, &ALL)
}

/// A program that also has `i128`, vectors, atomic operations and tail calls.
pub fn wide_program(seed: u64) -> Program {
    program_with(seed, Rng::with_seed(seed).usize(2..12), &WIDE)
}

/// As [`wide_program`], with every type and operation, even those that Cranelift lacks.
pub fn unrestricted_program(seed: u64) -> Program {
    program_with(seed, Rng::with_seed(seed).usize(2..12), Type::ALL)
}

fn program_with(seed: u64, statements: usize, value_types: &'static [Type]) -> Program {
    let mut rng = Rng::with_seed(seed);
    let mut text = String::new();
    let mut callees: Vec<Callee> = Vec::new();
    for index in 0..rng.usize(0..3) {
        let types = |rng: &mut Rng, most| {
            (0..rng.usize(0..most))
                .map(|_| value_types[rng.usize(..value_types.len())])
                .collect::<Vec<_>>()
        };
        let (most_params, most_results) = if rng.u8(..3) == 0 { (28, 22) } else { (5, 2) };
        let mut callee = Callee {
            name: format!("p{seed}_{index}"),
            params: types(&mut rng, most_params),
            results: [vec![I64], types(&mut rng, most_results)].concat(),
            is_tail: value_types != ALL && rng.u8(..3) > 0,
        };
        // The same results allow a tail call.
        if let Some(last) = callees.last().filter(|last| last.is_tail && callee.is_tail) {
            callee.results.clone_from(&last.results);
        }
        text += &Body::function(rng.fork(), &callee, &callees, rng.usize(0..4), value_types);
        callees.push(callee);
    }
    let entry = Callee::entry(format!("p{seed}"));
    text += &Body::function(rng.fork(), &entry, &callees, statements, value_types);
    Program {
        text,
        entry: entry.name,
        inputs: inputs(&mut rng, 4),
    }
}

fn inputs(rng: &mut Rng, count: usize) -> Vec<[u64; ENTRY_PARAMS]> {
    (0..count)
        .map(|_| std::array::from_fn(|_| integers::edge_value(rng)))
        .collect()
}

const INTS: [Type; 6] = [I8, I16, I32, I32, I64, I64];
const FLOATS: [Type; 2] = [F32, F64];
const ALL: [Type; 6] = [I8, I16, I32, I64, F32, F64];
const WIDE: [Type; 14] = [
    I8, I16, I32, I64, F32, F64, I128, I128, I8X16, I16X8, I32X4, I64X2, F32X4, F64X2,
];

#[derive(Clone, Copy)]
struct Val {
    number: u32,
    ty: Type,
    /// Float arithmetic made it, so if it is a NaN its sign and payload may differ by target.
    loose_nan: bool,
}

impl Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "v{}", self.number)
    }
}

struct Callee {
    name: String,
    params: Vec<Type>,
    results: Vec<Type>,
    is_tail: bool,
}

impl Callee {
    fn entry(name: String) -> Self {
        Self {
            name,
            params: vec![I64; ENTRY_PARAMS],
            results: vec![I64],
            is_tail: false,
        }
    }

    fn signature(&self) -> String {
        format!(
            "({}) -> {} {}",
            list(&self.params),
            list(&self.results),
            if self.is_tail { "tail" } else { "system_v" }
        )
    }
}

/// One function as it is being written.
struct Body<'a> {
    rng: Rng,
    text: String,
    callees: &'a [Callee],
    /// Values that dominate the current point and may be used again.
    scope: Vec<Val>,
    hash: Val,
    values: u32,
    blocks: u32,
    /// Where the initialised part of the stack slot starts, if there is one.
    window: Option<u32>,
    /// Traps end a run early and hide the rest, so most functions have none.
    may_trap: bool,
    /// The types of its variables.
    types: &'static [Type],
}

impl<'a> Body<'a> {
    /// A function without memory or traps, up to the start of its entry block.
    fn new(rng: Rng, own: &Callee, declarations: &str, callees: &'a [Callee]) -> Self {
        let text = format!(
            "function %{}{} {{\n{declarations}",
            own.name,
            own.signature()
        );
        let hash = Val {
            number: 0,
            ty: I64,
            loose_nan: false,
        };
        let mut body = Body {
            rng,
            text,
            callees,
            scope: Vec::new(),
            hash,
            values: 0,
            blocks: 1,
            window: None,
            may_trap: false,
            types: &ALL,
        };
        body.scope = body.start_block(0, &own.params);
        body
    }

    fn finish(mut self, results: &[Val]) -> String {
        self.line(format_args!("return {}", list(results)));
        self.text + "}\n\n"
    }

    fn function(
        mut rng: Rng,
        own: &Callee,
        callees: &'a [Callee],
        statements: usize,
        types: &'static [Type],
    ) -> String {
        let window = match rng.u8(..12) {
            0 => rng.u32(..9000) * 8,
            1 => rng.u32(..700) * 8,
            _ => 0,
        };
        let mut text = format!("    ss0 = explicit_slot {}\n", window + memory::WINDOW);
        for (index, callee) in callees.iter().enumerate() {
            writeln!(text, "    sig{index} = {}", callee.signature()).unwrap();
        }
        for (index, callee) in callees.iter().enumerate() {
            let colocated = if rng.bool() { "colocated " } else { "" };
            writeln!(
                text,
                "    fn{index} = {colocated}%{} sig{index}",
                callee.name
            )
            .unwrap();
        }
        let mut body = Body::new(rng, own, &text, callees);
        body.types = types;
        body.window = Some(window);
        body.may_trap = body.one_in(8);
        body.hash = body.constant(I64, 0x9e37_79b9_7f4a_7c15);
        for param in body.scope.clone() {
            body.observe(param);
        }
        body.scope.push(body.hash);
        body.fill_memory();
        for _ in 0..statements {
            body.statement(2);
        }
        // Values that stay alive to the end make the register pressure.
        let kept = body.pick(&[0, 4, 50]);
        for value in body.scope.clone().into_iter().take(kept) {
            body.observe(value);
        }
        body.observe_memory();
        if own.is_tail && callees.last().is_some_and(|last| last.is_tail) {
            return body.finish_with_tail_call();
        }
        let mut results = vec![body.hash];
        results.extend(own.results[1..].iter().map(|&ty| body.exact(ty, 1)));
        body.finish(&results)
    }

    fn is_wide(&self) -> bool {
        self.types != ALL
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn line(&mut self, text: fmt::Arguments) {
        writeln!(self.text, "    {text}").unwrap();
    }

    fn fresh(&mut self, ty: Type) -> Val {
        self.values += 1;
        Val {
            number: self.values - 1,
            ty,
            loose_nan: false,
        }
    }

    fn define(&mut self, ty: Type, text: fmt::Arguments) -> Val {
        let value = self.fresh(ty);
        self.line(format_args!("{value} = {text}"));
        value
    }

    /// An operation whose result has the type of its first operand.
    fn op(&mut self, opcode: &str, operands: &[Val]) -> Val {
        self.define(operands[0].ty, format_args!("{opcode} {}", list(operands)))
    }

    fn op_constant(&mut self, opcode: &str, x: Val, constant: u64) -> Val {
        let constant = self.constant(x.ty, constant);
        self.op(opcode, &[x, constant])
    }

    fn convert(&mut self, opcode: &str, ty: Type, x: Val) -> Val {
        self.define(ty, format_args!("{opcode}.{ty} {x}"))
    }

    fn expression(&mut self, ty: Type, depth: u32) -> Val {
        let value = match ty.is_float() {
            _ if depth == 0 || self.one_in(8) => return self.leaf(ty),
            _ if !ty.is_basic() || self.is_wide() && self.one_in(3) => {
                self.wide_operation(ty, depth - 1)
            }
            true => self.float(ty, depth - 1),
            false => self.integer(ty, depth - 1),
        };
        // A second use of an inner value tests that folding it loses nothing.
        if self.one_in(10) {
            self.scope.push(value);
        }
        value
    }

    /// An expression all of whose bits are determined.
    fn exact(&mut self, ty: Type, depth: u32) -> Val {
        let value = self.expression(ty, depth);
        self.canonical(value)
    }

    fn leaf(&mut self, ty: Type) -> Val {
        match self.rng.u8(..10) {
            0 | 1 => self.edge_constant(ty),
            2 if self.window.is_some() => self.load(ty),
            _ => self.variable(ty),
        }
    }

    /// A value in scope. Narrowing a wide one leaves its upper bits dirty.
    fn variable(&mut self, ty: Type) -> Val {
        if !ty.is_basic() {
            return self.wide_variable(ty);
        }
        let wanted = if self.one_in(3) { I64 } else { ty };
        let found = self
            .in_scope(wanted)
            .or_else(|| self.in_scope(I64))
            .unwrap_or(self.hash);
        if found.ty == ty {
            return found;
        }
        let narrow = self.resize(found, ty.as_int(), false);
        if ty.is_float() {
            self.convert("bitcast", ty, narrow)
        } else {
            narrow
        }
    }

    fn in_scope(&mut self, ty: Type) -> Option<Val> {
        let recent = self
            .scope
            .iter()
            .rev()
            .take(64)
            .filter(|value| value.ty == ty);
        let candidates: Vec<Val> = recent.copied().collect();
        self.rng.choice(candidates)
    }

    /// Makes the function's result depend on every bit of `value`.
    fn observe(&mut self, value: Val) {
        let mut bits = self.canonical(value);
        if !bits.ty.is_basic() {
            return self
                .words(bits)
                .into_iter()
                .for_each(|word| self.observe(word));
        }
        if bits.ty.is_float() {
            bits = self.convert("bitcast", bits.ty.as_int(), bits);
        }
        let signed = self.one_in(4);
        let wide = self.resize(bits, I64, signed);
        let rotated = self.op_constant("rotl", self.hash, 13);
        let mix = self.pick(&["iadd", "bxor"]);
        self.hash = self.op(mix, &[rotated, wide]);
    }
}
