//! Expressions on `i128`, `f16`, `f128` and vectors, and atomic operations.

use super::{Body, I32, I64, Val, list};
use crate::operations::{self, Operation, edge_values};
use isle_ir::Type::{self, I8, I16, I64X2, I128};
use isle_ir::{AtomicOp, Literal};
use std::sync::LazyLock;

/// For each type of result, the operations that give it, in groups of one opcode.
type Table = Vec<Vec<Vec<Operation>>>;

static FOR_CRANELIFT: LazyLock<Table> = LazyLock::new(|| table(Operation::suits_cranelift));
static EVERY: LazyLock<Table> = LazyLock::new(|| table(|_| true));

fn table(is_wanted: fn(&Operation) -> bool) -> Table {
    let mut all = [operations::wide(), operations::long()].concat();
    all.retain(is_wanted);
    let groups = |&ty: &Type| {
        let giving: Vec<Operation> = all
            .iter()
            .filter(|each| each.results[0] == ty)
            .cloned()
            .collect();
        giving
            .chunk_by(|a, b| a.op == b.op)
            .map(<[_]>::to_vec)
            .collect()
    };
    Type::ALL.iter().map(groups).collect()
}

fn word_of(ty: Type) -> Type {
    Type::int(ty.bits()).expect("every width has an integer type")
}

impl Body<'_> {
    /// An operation that has a wide type among its operands or results.
    pub(super) fn wide_operation(&mut self, ty: Type, depth: u32) -> Val {
        let table = if self.types == Type::ALL {
            &EVERY
        } else {
            &FOR_CRANELIFT
        };
        let groups = &table[ty.index()];
        let group = &groups[self.rng.usize(..groups.len())];
        let operation = &group[self.rng.usize(..group.len())];
        let Operation {
            opcode,
            immediate,
            loose_nan,
            ..
        } = operation;
        let operand = |&ty: &Type| {
            let depth = self.rng.u32(..=depth);
            if *loose_nan {
                self.expression(ty, depth)
            } else {
                self.exact(ty, depth)
            }
        };
        let operands: Vec<Val> = operation.operands.iter().map(operand).collect();
        let results: Vec<Val> = operation.results.iter().map(|&ty| self.fresh(ty)).collect();
        self.line(format_args!(
            "{} = {opcode} {}{immediate}",
            list(&results),
            list(operands)
        ));
        if let Some(&flag) = results.get(1) {
            self.observe(flag);
        }
        Val {
            loose_nan: *loose_nan,
            ..results[0]
        }
    }

    pub(super) fn wide_constant(&mut self, ty: Type) -> Val {
        if ty == I128 {
            let [low, high] = [(); 2].map(|()| self.edge_constant(I64));
            let signed = self.rng.bool();
            return if self.rng.bool() {
                self.resize(low, ty, signed)
            } else {
                self.define(ty, format_args!("iconcat {low}, {high}"))
            };
        }
        if ty.is_vector() && self.one_in(3) {
            let lane = self.edge_constant(ty.lane());
            return self.convert("splat", ty, lane);
        }
        let bits = if self.one_in(4) {
            self.rng.u128(..) & ty.wide_mask()
        } else {
            self.pick(&edge_values(ty))
        };
        let opcode = if ty.is_vector() {
            format!("vconst.{ty}")
        } else {
            format!("{ty}const")
        };
        self.define(ty, format_args!("{opcode} {}", Literal(ty, bits)))
    }

    /// A wide value in scope, or else one that is made of integers.
    pub(super) fn wide_variable(&mut self, ty: Type) -> Val {
        if let Some(found) = self.in_scope(ty).filter(|_| !self.one_in(4)) {
            return found;
        }
        if let Some(half) = ty.halved().filter(|_| ty.is_long()) {
            let halves = [(); 2].map(|()| {
                let value = self.wide_variable(half);
                self.canonical(value)
            });
            return self.define(ty, format_args!("vconcat {}", list(halves)));
        }
        if ty.bits() < 128 {
            let word = self.variable(word_of(ty));
            return self.regrouped(ty, word);
        }
        let [low, high] = [(); 2].map(|()| self.variable(I64));
        if ty == I128 {
            return self.define(ty, format_args!("iconcat {low}, {high}"));
        }
        let both = self.convert("splat", I64X2, low);
        let words = self.define(I64X2, format_args!("insertlane {both}, {high}, 1"));
        self.regrouped(ty, words)
    }

    fn regrouped(&mut self, ty: Type, x: Val) -> Val {
        if x.ty == ty {
            x
        } else {
            self.define(ty, format_args!("bitcast.{ty} little {x}"))
        }
    }

    /// As [`Body::canonical`], for each lane.
    pub(super) fn canonical_lanes(&mut self, x: Val) -> Val {
        let is_nan = self.define(x.ty.as_int(), format_args!("fcmp uno {x}, {x}"));
        let (mask, nan) = (
            self.regrouped(x.ty, is_nan),
            self.define(x.ty.lane(), format_args!("{}const NaN", x.ty.lane())),
        );
        let nans = self.convert("splat", x.ty, nan);
        self.op("bitselect", &[mask, nans, x])
    }

    /// Integers of at most 64 bits that hold all of `x`.
    pub(super) fn words(&mut self, x: Val) -> Vec<Val> {
        if let Some(half) = x.ty.halved().filter(|_| x.ty.is_long()) {
            let halves = ["vlow", "vhigh"].map(|op| self.define(half, format_args!("{op} {x}")));
            return halves.map(|half| self.words(half)).concat();
        }
        if x.ty.bits() < 128 {
            return vec![self.regrouped(word_of(x.ty), x)];
        }
        if x.ty == I128 {
            let [low, high] = [(); 2].map(|()| self.fresh(I64));
            self.line(format_args!("{low}, {high} = isplit {x}"));
            return vec![low, high];
        }
        let words = self.regrouped(I64X2, x);
        [0, 1]
            .map(|lane| self.define(I64, format_args!("extractlane {words}, {lane}")))
            .into()
    }

    pub(super) fn atomic(&mut self) {
        let ty = self.pick(&[I8, I16, I32, I64]);
        let offset = self.rng.u32(..8) * ty.bytes();
        let (address, x) = (self.window_address(offset), self.expression(ty, 1));
        let old = match self.rng.u8(..8) {
            0 => return self.line(format_args!("fence")),
            1 => return self.line(format_args!("atomic_store {x}, {address}")),
            2 => self.convert("atomic_load", ty, address),
            3 | 4 => {
                let expected = if self.rng.bool() {
                    self.convert("load", ty, address)
                } else {
                    self.leaf(ty)
                };
                self.define(ty, format_args!("atomic_cas {address}, {expected}, {x}"))
            }
            _ => {
                let operation = self.pick(AtomicOp::ALL);
                self.define(
                    ty,
                    format_args!("atomic_rmw.{ty} {operation} {address}, {x}"),
                )
            }
        };
        if !self.one_in(3) {
            self.observe(old);
        }
    }
}
