//! The lowering driver. It walks the blocks backwards, so that by the time it reaches a value it
//! knows whether any rule has asked for it in a register, or whether all have folded it away.
//!
//! The instructions of one root form a run. Runs are made last to first, and `assemble` puts them
//! in order.

mod addresses;
mod assemble;
mod blocks;
mod calls;
mod constants;
mod folding;
mod widths;

pub(crate) use addresses::needs_no_rule;
pub use folding::{Address, Load};

use crate::abi::Layout;
use crate::frame::FrameNeeds;
use crate::machine::{Inst, MachineFunction, Origin};
use crate::reg::{class_of, width_of};
use crate::{JumpTable, Label, Reg, Target, Tracer};
use isle_ir::{Block, Effects, Function, Node, Opcode, Span, Type, Value};
use isle_opt::Flow;
use isle_regalloc::{OperandKind, PReg, RegClass, Width};

#[derive(Clone, Copy, Default)]
struct ValueState {
    /// Set once something needs the value in a register.
    reg: Option<Reg>,
    /// The number of uses, up to 255, and the last of them. For a folded load, `user` is the root
    /// that took it.
    uses: u8,
    user: Value,
    /// A load that has become part of another instruction.
    folded: bool,
    /// For a constant, one more than its latest position in `Scratch::constants`.
    constant: u32,
}

/// What lowering leaves for `assemble`, for one machine block.
#[derive(Clone, Copy, Default)]
struct BlockState {
    runs: Span,
    /// Positions in `Scratch::block_regs`.
    params: Span,
    args: Span,
}

/// An operand of a call, a return or the function's entry.
#[derive(Clone, Copy)]
struct AbiOperand {
    reg: Reg,
    fixed: Option<PReg>,
    kind: OperandKind,
}

/// The driver's arrays, kept between functions.
#[derive(Default)]
pub(crate) struct Scratch {
    values: Vec<ValueState>,
    /// For each virtual register, the one that stands for it: itself, at the end of a chain.
    aliases: Vec<Reg>,
    /// Each virtual register is zero from this bit up.
    defined_bits: Vec<u8>,
    /// Each argument of a jump with its parameter, as indices of registers.
    passed: Vec<(u32, u32)>,
    runs: Vec<Span>,
    blocks: Vec<BlockState>,
    block_regs: Vec<Reg>,
    /// The label of each block of the IR.
    labels: Vec<Label>,
    /// For a machine block that stands on an edge, the edge.
    split_edges: Vec<u32>,
    latest_split: Vec<Label>,
    abi_operands: Vec<AbiOperand>,
    pending_operands: Vec<AbiOperand>,
    own_layout: Layout,
    call_layout: Layout,
    /// The address of the function's results, if they do not fit in registers.
    result_area: Option<Reg>,
    constants: constants::Constants,
    numbering: assemble::Numbering,
}

/// The context of a target's rules.
pub struct Lower<'a, T: Target> {
    /// The architecture and its features.
    pub target: &'a T,
    /// Records the rules that fire.
    pub tracer: &'a mut Tracer,
    /// Made when first needed, since few functions use a `cheapest` term.
    pub selection: Option<T::Selection>,
    body: &'a Function,
    flow: &'a Flow,
    scratch: &'a mut Scratch,
    out: &'a mut MachineFunction<T::Inst>,
    block: Block,
    root: Value,
    /// No store, call or trap lies from here up to the root.
    quiet_from: Value,
    /// Nor, from here up, does a load that may fault before the root runs.
    faultless_from: Value,
    run_start: usize,
    /// That of the instructions of this run.
    origin: Origin,
}

pub(crate) fn lower<T: Target>(
    target: &T,
    body: &Function,
    flow: &Flow,
    tracer: &mut Tracer,
    scratch: &mut Scratch,
    out: &mut MachineFunction<T::Inst>,
) {
    let mut lower = Lower {
        target,
        tracer,
        selection: None,
        body,
        flow,
        scratch,
        out,
        block: Block(0),
        root: Value(0),
        quiet_from: Value(0),
        faultless_from: Value(0),
        run_start: 0,
        origin: Origin::default(),
    };
    lower.reset();
    lower.plan_entry();
    lower.plan_blocks();
    lower.count_uses();
    for &block in flow.order().iter().rev() {
        lower.lower_block(block);
    }
    assemble::assemble::<T>(scratch, out);
}

impl<'a, T: Target> Lower<'a, T> {
    /// The instruction or parameter that defines a value.
    #[inline]
    pub fn node(&self, value: Value) -> &'a Node {
        &self.body[value]
    }

    /// A register for a value of at most 8 bytes.
    #[inline]
    pub fn constants(&self) -> &'a isle_ir::Constants {
        &self.body.constants
    }

    /// A fresh virtual register of 8 bytes.
    #[inline]
    pub fn new_reg(&mut self, class: RegClass) -> Reg {
        self.new_wide_reg(class, Width::Bytes8)
    }

    /// A fresh virtual register that can hold a value of this type.
    #[inline]
    pub fn new_reg_for(&mut self, ty: Type) -> Reg {
        self.new_wide_reg(class_of(ty), width_of(ty))
    }

    /// A fresh virtual register of this class and width.
    #[inline]
    pub fn new_wide_reg(&mut self, class: RegClass, width: Width) -> Reg {
        let reg = Reg::numbered(self.scratch.aliases.len(), class, width);
        self.out.has_long_vectors |= width > Width::Bytes16;
        self.scratch.aliases.push(reg);
        self.scratch.defined_bits.push(u8::MAX);
        reg
    }

    /// Another name for the low bytes of a vector register, which takes no instruction.
    pub fn low_part(&mut self, whole: Reg, width: Width) -> Reg {
        let part = self.new_wide_reg(whole.class(), width);
        self.alias(part, whole);
        part
    }

    /// The register that will hold `value`.
    #[inline]
    pub fn reg_of(&mut self, value: Value) -> Reg {
        let state = &self.scratch.values[value.index()];
        debug_assert!(!state.folded, "a load is both folded and put in a register");
        if let Some(reg) = state.reg {
            return reg;
        }
        let node = self.node(value);
        if constants::is_constant(node) {
            return self.shared_constant(value);
        }
        let reg = self.new_reg_for(node.ty);
        self.scratch.values[value.index()].reg = Some(reg);
        reg
    }

    /// Whether anything after the root needs `value` in a register.
    #[inline]
    pub fn is_wanted(&self, value: Value) -> bool {
        self.scratch.values[value.index()].reg.is_some()
    }

    /// Says that `value` is in `reg`.
    #[inline]
    pub fn define(&mut self, value: Value, reg: Reg) {
        if let Some(promised) = self.scratch.values[value.index()].reg {
            self.alias(promised, reg);
        }
    }

    #[inline]
    fn alias(&mut self, promised: Reg, actual: Reg) {
        assert!(
            promised.class() == actual.class()
                && promised.width() <= actual.width()
                && !actual.is_physical(),
            "a rule gave the wrong kind of register"
        );
        self.scratch.aliases[promised.index()] = actual;
    }

    /// Emits a machine instruction.
    #[inline(always)]
    pub fn push(&mut self, inst: T::Inst) {
        if let Some((reg, bits)) = T::defined_bits(&inst).filter(|result| !result.0.is_physical()) {
            self.scratch.defined_bits[reg.index()] = bits as u8;
        }
        self.out.insts.push(Inst::Target(inst));
    }

    /// Where edge `index` of the root leads.
    #[inline]
    pub fn destination(&self, index: u32) -> Label {
        self.out.edge_labels[self.node(self.root).edges().range()][index as usize]
    }

    /// The entries of the `br_table` being lowered, without its default.
    pub fn table(&self) -> JumpTable {
        let edges = self.node(self.root).edges();
        JumpTable(Span {
            start: edges.start + 1,
            ..edges
        })
    }

    fn reset(&mut self) {
        let Self { scratch, out, .. } = self;
        scratch.values.clear();
        scratch
            .values
            .resize(self.body.nodes.len(), ValueState::default());
        scratch.aliases.clear();
        scratch.defined_bits.clear();
        scratch.runs.clear();
        scratch.block_regs.clear();
        scratch.abi_operands.clear();
        scratch.constants.reset(self.body, self.flow);
        out.has_long_vectors = false;
        out.insts.clear();
        out.rules.clear();
        out.origins.clear();
        out.needs = FrameNeeds {
            limit_offsets: std::mem::take(&mut out.needs.limit_offsets),
            ..FrameNeeds::default()
        };
        self.tracer.first = None;
    }

    /// The instructions made since the last call.
    #[inline]
    fn take_run(&mut self) -> Span {
        let end = self.out.insts.len();
        self.out
            .origins
            .resize(end, std::mem::take(&mut self.origin));
        if self.tracer.enabled {
            self.out
                .rules
                .resize(end, self.tracer.first.take().unwrap_or_default());
        }
        Span::new(std::mem::replace(&mut self.run_start, end), end)
    }

    #[inline]
    fn end_run(&mut self) {
        let run = self.take_run();
        self.scratch.runs.push(run);
        self.reserve_constant_runs();
    }

    fn lower_block(&mut self, block: Block) {
        self.block = block;
        self.quiet_from = Value(u32::MAX);
        self.faultless_from = Value(u32::MAX);
        self.root = self.body.terminator(block);
        self.lower_edges();
        let first_run = self.scratch.runs.len();
        self.lower_terminator();
        self.end_run();
        self.place_hoisted_constants();
        for inst in self.body[block].body.values().rev().skip(1) {
            let node = self.node(inst);
            if self.must_lower(inst, node) {
                self.root = inst;
                self.lower_root(node);
                self.end_run();
            }
        }
        self.place_local_constants();
        if block == Block(0) {
            self.lower_arguments();
            self.end_run();
        }
        let label = self.scratch.labels[block.index()];
        self.scratch.blocks[label.index()].runs = Span::new(first_run, self.scratch.runs.len());
        self.lower_params(label);
    }

    #[inline]
    fn must_lower(&self, inst: Value, node: &Node) -> bool {
        match node.op.effects() {
            Effects::PURE if node.op == Opcode::Result => false,
            Effects::PURE => {
                self.is_wanted(inst) || node.result_nodes() > 0 && self.is_wanted(inst.offset(1))
            }
            Effects::READS => {
                self.is_wanted(inst)
                    || node.is_faulting_load() && !self.scratch.values[inst.index()].folded
            }
            _ => true,
        }
    }

    #[inline]
    fn lower_root(&mut self, node: &Node) {
        let root = self.root;
        self.origin.location = self.body.location(root);
        self.note_fault(root);
        if node.op.has_value() {
            let reg = self.lower_value(root);
            self.define(root, reg);
        } else if matches!(node.op, Opcode::Call | Opcode::CallIndirect) {
            self.lower_call(node);
        } else if node.op == Opcode::SetPinnedReg {
            let reg = self.reg_of(node.operand(0));
            self.out.insts.push(Inst::Pin(reg));
        } else {
            T::lower_effect(self, root);
        }
    }

    /// If `inst` is an access that may fault, makes it the one that this run performs.
    #[inline]
    fn note_fault(&mut self, inst: Value) {
        let node = self.node(inst);
        if node.op.format().address_operand().is_some()
            && let Some(code) = self.body.accesses.trap_code(node.flags())
        {
            self.origin.fault = Some((code, self.body.location(inst)));
        }
    }

    fn lower_terminator(&mut self) {
        let (root, node) = (self.root, self.node(self.root));
        self.origin.location = self.body.location(root);
        match node.op {
            Opcode::Return => self.lower_return(node),
            Opcode::ReturnCall | Opcode::ReturnCallIndirect => self.lower_tail_call(node),
            Opcode::Jump => {
                self.lower_jump(node.edges().start, self.scratch.labels[self.block.index()])
            }
            _ => T::lower_effect(self, root),
        }
    }
}
