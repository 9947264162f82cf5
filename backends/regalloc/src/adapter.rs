//! Shows a lowered function to regalloc2.

use crate::shape::{Exit, Shape};
use regalloc2::{Block, Inst, InstRange, Operand, PRegSet, RegClass, VReg};

impl regalloc2::Function for Shape {
    fn num_insts(&self) -> usize {
        self.steps.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let steps = self.blocks[block.index()].steps;
        InstRange::new(Inst(steps.start), Inst(steps.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        self.successors(&self.blocks[block.index()])
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        self.predecessors(&self.blocks[block.index()])
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.block_values[self.blocks[block.index()].params.range()]
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.steps[inst.index()].exit == Exit::Leave
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.steps[inst.index()].exit == Exit::Branch
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.block_values[self.blocks[block.index()].args.range()]
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.steps[inst.index()].operands.range()]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.clobbers[self.steps[inst.index()].clobbers as usize]
    }

    fn num_vregs(&self) -> usize {
        self.reg_count
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
