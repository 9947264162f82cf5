//! Places the constants that need a register: before the loops around their use if it has any, and
//! otherwise before their first use since the start of the block or the last call.

use super::Lower;
use crate::reg::class_of;
use crate::{Reg, Target};
use isle_ir::{Block, Function, Node, Opcode, Span, Value};
use isle_opt::Flow;

/// The registers of each class that hoisted constants leave to the loop.
const WORKING_REGISTERS: usize = 6;

/// Whether the node is cheaper to make again than to keep.
#[inline]
pub(super) fn is_constant(node: &Node) -> bool {
    node.op.is_constant()
        || matches!(
            node.op,
            Opcode::StackAddr | Opcode::FuncAddr | Opcode::SymbolValue | Opcode::Vconst
        )
}

/// A promise that `value` will be put in `reg`, in the block `home`.
#[derive(Clone, Copy)]
struct Promise {
    value: Value,
    reg: Reg,
    home: Block,
    is_open: bool,
    /// For a local constant, the run reserved before its earliest use so far.
    run: u32,
    /// For a hoisted one, the previous promise for the same block.
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Constants {
    promises: Vec<Promise>,
    /// Open promises for the current block, and those of them that the root uses.
    local: Vec<u32>,
    used_by_root: Vec<u32>,
    /// For each block, the last promise made for it from inside a loop.
    hoisted: Vec<Option<u32>>,
    loop_calls: Vec<bool>,
    /// The registers that hold numbers, which the allocator may make again.
    pub known: Vec<(Reg, u64)>,
}

impl Constants {
    pub fn reset(&mut self, body: &Function, flow: &Flow) {
        self.promises.clear();
        self.known.clear();
        self.hoisted.clear();
        if flow.has_cycles {
            self.hoisted.resize(body.blocks.len(), None);
            flow.mark_calling_loops(body, &mut self.loop_calls);
        }
    }
}

impl<T: Target> Lower<'_, T> {
    /// Across a call, a hoisted constant would cost a saved register or a reload.
    fn constant_home(&self) -> Block {
        let has_no_calls = |header: Block, _| !self.scratch.constants.loop_calls[header.index()];
        if self.body[self.block].cold {
            self.block
        } else {
            self.flow.hoist(self.block, has_no_calls)
        }
    }

    /// Whether the constants hoisted to `home` already take the registers that a loop can spare.
    fn is_crowded(&self, home: Block, value: Value) -> bool {
        let class = class_of(self.node(value).ty);
        let constants = &self.scratch.constants;
        let promise = |index: Option<u32>| Some(&constants.promises[index? as usize]);
        let hoisted = std::iter::successors(promise(constants.hoisted[home.index()]), |last| {
            promise(last.previous)
        });
        let count = hoisted
            .filter(|promise| class_of(self.node(promise.value).ty) == class)
            .count();
        let registers = (T::ABI.caller_saved | T::ABI.callee_saved).into_iter();
        count >= WORKING_REGISTERS
            && count + WORKING_REGISTERS
                >= registers
                    .filter(|register| register.class() == class)
                    .count()
    }

    /// The block in which a constant is to be made for the root, and the promise of it if there is one.
    #[inline]
    fn place_of_constant(&self, value: Value) -> (Block, Option<u32>) {
        let latest = self.scratch.values[value.index()].constant.checked_sub(1);
        let reusable = |home| {
            latest.filter(|&index| {
                let promise = &self.scratch.constants.promises[index as usize];
                promise.is_open && promise.home == home
            })
        };
        let mut home = self.constant_home();
        if home != self.block && reusable(home).is_none() && self.is_crowded(home, value) {
            home = self.block;
        }
        (home, reusable(home))
    }

    /// Whether a constant that the root puts in a register is made before the root's loop.
    pub fn is_hoisted(&self, value: Value) -> bool {
        self.place_of_constant(value).0 != self.block
    }

    pub(super) fn shared_constant(&mut self, value: Value) -> Reg {
        let (home, promised) = self.place_of_constant(value);
        let index = promised.unwrap_or_else(|| self.promise(value, home));
        let constants = &mut self.scratch.constants;
        if home == self.block {
            constants.used_by_root.push(index);
        }
        constants.promises[index as usize].reg
    }

    fn promise(&mut self, value: Value, home: Block) -> u32 {
        let reg = self.new_reg_for(self.node(value).ty);
        let constants = &mut self.scratch.constants;
        let index = constants.promises.len() as u32;
        let previous = if home == self.block {
            constants.local.push(index);
            None
        } else {
            constants.hoisted[home.index()].replace(index)
        };
        constants.promises.push(Promise {
            value,
            reg,
            home,
            is_open: true,
            run: 0,
            previous,
        });
        self.scratch.values[value.index()].constant = index + 1;
        index
    }

    /// Like `reg_of`, but a constant is made on the spot. It suits a value that is about to be
    /// moved to a set place: making it there costs no more than the move.
    pub(super) fn private_reg_of(&mut self, value: Value) -> Reg {
        if is_constant(self.node(value)) {
            self.make_constant(value)
        } else {
            self.reg_of(value)
        }
    }

    /// Like `private_reg_of`, for the argument of a jump. The allocator makes an integer or a zero
    /// itself, in the place where the parameter is. For other floats, the rules know shorter ways.
    pub(super) fn argument_reg_of(&mut self, value: Value) -> Reg {
        let node = self.node(value);
        let bits = match node.as_constant() {
            Some(bits) if bits == 0 || node.op == Opcode::Iconst => bits,
            Some(_) => return self.lower_value(value),
            None => return self.private_reg_of(value),
        };
        let reg = self.new_reg_for(node.ty);
        self.scratch.constants.known.push((reg, bits));
        reg
    }

    fn make_constant(&mut self, value: Value) -> Reg {
        let reg = self.lower_value(value);
        if let Some(bits) = self.node(value).as_constant() {
            self.scratch.constants.known.push((reg, bits));
        }
        reg
    }

    /// Leaves room before the root that has just been lowered.
    #[inline]
    pub(super) fn reserve_constant_runs(&mut self) {
        let scratch = &mut *self.scratch;
        while let Some(index) = scratch.constants.used_by_root.pop() {
            scratch.constants.promises[index as usize].run = scratch.runs.len() as u32;
            scratch.runs.push(Span::default());
        }
    }

    /// Constants hoisted to this block count as used by its terminator.
    pub(super) fn place_hoisted_constants(&mut self) {
        let constants = &mut self.scratch.constants;
        let mut next = constants.hoisted.get(self.block.index()).copied().flatten();
        while let Some(index) = next {
            constants.local.push(index);
            constants.used_by_root.push(index);
            next = constants.promises[index as usize].previous;
        }
        self.reserve_constant_runs();
    }

    pub(super) fn place_local_constants(&mut self) {
        while let Some(index) = self.scratch.constants.local.pop() {
            let promise = &mut self.scratch.constants.promises[index as usize];
            promise.is_open = false;
            let Promise {
                value, reg, run, ..
            } = *promise;
            let made = self.make_constant(value);
            self.alias(reg, made);
            self.scratch.runs[run as usize] = self.take_run();
        }
    }
}
