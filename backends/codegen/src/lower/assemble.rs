//! Puts the runs in program order and collects their operands, with aliases resolved and registers
//! numbered densely. Zero-extensions of registers that are already extended drop out here, where
//! the instruction that really wrote each register is known.

use super::{AbiOperand, Scratch};
use crate::machine::{Area, Call, Inst, MachineFunction};
use crate::reg::resolve;
use crate::{OperandVisitor, Reg, Target};
use isle_ir::Span;
use isle_regalloc::{Constant, Exit, Shape, Step};
use isle_regalloc::{Operand, OperandConstraint, OperandKind, OperandPos, PRegSet, VReg};

const UNNUMBERED: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Numbering {
    numbers: Vec<u32>,
}

struct Collector<'a> {
    aliases: &'a mut [Reg],
    defined_bits: &'a [u8],
    numbering: &'a mut Numbering,
    shape: &'a mut Shape,
    clobbers: u32,
    has_fixed: bool,
    /// The block in hand has a call.
    has_call: bool,
    /// How many results the instruction in hand has shown.
    results: usize,
}

impl Collector<'_> {
    #[inline(always)]
    fn number(&mut self, reg: Reg) -> VReg {
        let index = resolve(self.aliases, reg);
        let number = &mut self.numbering.numbers[index];
        if *number == UNNUMBERED {
            *number = self.shape.reg_count as u32;
            self.shape.reg_count += 1;
        }
        VReg::new(*number as usize, reg.class(), self.aliases[index].width())
    }

    fn block_values(&mut self, regs: &[Reg]) -> Span {
        let start = self.shape.block_values.len();
        for &reg in regs {
            let numbered = self.number(reg);
            self.shape.block_values.push(numbered);
        }
        Span::new(start, self.shape.block_values.len())
    }

    fn abi_operands(&mut self, operands: &[AbiOperand]) {
        for &AbiOperand {
            mut reg,
            fixed,
            kind,
        } in operands
        {
            match (fixed, kind) {
                (None, _) => self.read(&mut reg),
                (Some(fixed), OperandKind::Use) => self.read_fixed(&mut reg, fixed),
                (Some(fixed), OperandKind::Def) => self.write_fixed(&mut reg, fixed),
            }
        }
    }

    fn read_area(&mut self, area: &mut Area) {
        if let Area::At(base) = area {
            self.read(base);
        }
    }

    /// Whether `inst` only clears bits that are clear already.
    #[inline]
    fn is_redundant<T: Target>(&mut self, inst: &T::Inst) -> bool {
        if let Some((to, from, bits)) =
            T::zero_extension(inst).filter(|extension| !extension.1.is_physical())
        {
            let source = resolve(self.aliases, from);
            if u32::from(self.defined_bits[source]) <= bits {
                self.aliases[to.index()] = from;
                return true;
            }
        }
        false
    }

    #[inline]
    fn add<T: Target>(
        &mut self,
        position: usize,
        inst: &mut Inst<T::Inst>,
        abi_operands: &[AbiOperand],
    ) {
        let start = self.shape.operands.len();
        match inst {
            Inst::Target(inst) if self.is_redundant::<T>(inst) => return,
            Inst::Target(inst) => T::visit_operands(inst, self),
            Inst::Arguments(operands)
            | Inst::Return(operands)
            | Inst::TailCall(Call { operands, .. }) => {
                self.abi_operands(&abi_operands[operands.range()])
            }
            Inst::Call(Call { operands, .. }) | Inst::ThreadLocal(Call { operands, .. }) => {
                let operands = &abi_operands[operands.range()];
                self.abi_operands(operands);
                let mut clobbers = T::ABI.caller_saved;
                let results = operands
                    .iter()
                    .filter(|operand| operand.kind == OperandKind::Def);
                results
                    .filter_map(|result| result.fixed)
                    .for_each(|reg| clobbers.remove(reg));
                self.clobber(clobbers);
                self.has_call = true;
            }
            Inst::Load(reg, area, _) | Inst::Address(reg, area, _) => {
                self.read_area(area);
                self.write(reg);
            }
            Inst::Store(reg, area, _) => {
                self.read_area(area);
                self.read(reg);
            }
            Inst::Symbol(reg, _) | Inst::Count(reg, _) => self.write(reg),
            Inst::Pin(reg) => self.read(reg),
            Inst::Jump(_) => {}
        }
        self.shape.steps.push(Step {
            inst: position as u32,
            operands: Span::new(start, self.shape.operands.len()),
            clobbers: std::mem::take(&mut self.clobbers),
            first_result: (self.shape.operands.len() - std::mem::take(&mut self.results)) as u32,
            has_fixed: std::mem::take(&mut self.has_fixed),
            exit: Exit::None,
        });
    }
}

impl OperandVisitor for Collector<'_> {
    // Each caller's constraint is a constant, so that packing it costs nothing.
    #[inline(always)]
    fn virtual_operand(
        &mut self,
        reg: &mut Reg,
        constraint: OperandConstraint,
        kind: OperandKind,
        position: OperandPos,
    ) {
        let operand = Operand {
            reg: self.number(*reg),
            constraint,
            kind,
            pos: position,
        };
        match kind {
            OperandKind::Use => assert!(self.results == 0, "an input is visited after a result"),
            OperandKind::Def => self.results += 1,
        }
        self.has_fixed |= matches!(constraint, OperandConstraint::FixedReg(_));
        self.shape.operands.push(operand);
    }

    fn clobber(&mut self, regs: PRegSet) {
        let all = regs | self.shape.clobbers[self.clobbers as usize];
        self.clobbers = self.shape.clobbers.len() as u32;
        self.shape.clobbers.push(all);
    }
}

pub(super) fn assemble<T: Target>(scratch: &mut Scratch, function: &mut MachineFunction<T::Inst>) {
    super::widths::bound_parameters(scratch, &function.shape);
    let Scratch {
        aliases, numbering, ..
    } = scratch;
    numbering.numbers.clear();
    numbering.numbers.resize(aliases.len(), UNNUMBERED);
    let shape = &mut function.shape;
    shape.steps.clear();
    shape.operands.clear();
    shape.block_values.clear();
    shape.clobbers.clear();
    shape.clobbers.push(PRegSet::empty());
    shape.reg_count = 0;

    let mut collector = Collector {
        aliases,
        defined_bits: &scratch.defined_bits,
        numbering,
        shape,
        clobbers: 0,
        has_fixed: false,
        has_call: false,
        results: 0,
    };
    for (index, lowered) in scratch.blocks.iter().enumerate() {
        let params = collector.block_values(&scratch.block_regs[lowered.params.range()]);
        let first_step = collector.shape.steps.len();
        collector.has_call = false;
        for run in scratch.runs[lowered.runs.range()].iter().rev() {
            for position in run.range() {
                collector.add::<T>(
                    position,
                    &mut function.insts[position],
                    &scratch.abi_operands,
                );
            }
        }
        let args = collector.block_values(&scratch.block_regs[lowered.args.range()]);
        let Shape { blocks, steps, .. } = &mut *collector.shape;
        let block = &mut blocks[index];
        (block.params, block.args, block.steps) =
            (params, args, Span::new(first_step, steps.len()));
        block.has_call = collector.has_call;
        let last = steps[first_step..]
            .last_mut()
            .expect("a terminator lowers to an instruction");
        last.exit = if block.successors.is_empty() {
            Exit::Leave
        } else {
            Exit::Branch
        };
    }
    collector.shape.constants.clear();
    for &(reg, bits) in &scratch.constants.known {
        let reg = collector.number(reg);
        collector.shape.constants.push(Constant { reg, bits });
    }
}
