//! Register allocation: by one scan of our own, or by regalloc2, whose checker checks either.

mod adapter;
mod output;
mod register;
mod scan;
mod shape;
#[cfg(test)]
mod tests;

pub use output::{Allocation, Move, Place};
pub use register::{Allocatable, PReg, PRegSet, RegClass, VReg, Width};
pub use shape::{
    Constant, Exit, MachineBlock, Operand, OperandConstraint, OperandKind, OperandPos, Shape, Step,
};

/// Which register allocator to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allocator {
    /// One forward scan, with hints from one backward scan.
    #[default]
    Scan,
    /// regalloc2's backtracking allocator, which takes several times as long.
    Backtracking,
}

/// Both allocators. Keep it: it reuses its memory.
#[derive(Default)]
pub struct Allocators {
    scan: scan::Scan,
    backtracked: Allocation,
}

impl Allocators {
    /// With `check`, regalloc2's checker then proves that each operand finds its value.
    pub fn run(
        &mut self,
        shape: &Shape,
        registers: &Allocatable,
        allocator: Allocator,
        check: bool,
    ) -> Result<&Allocation, String> {
        let allocation = match allocator {
            Allocator::Scan => self.scan.run(shape, registers),
            Allocator::Backtracking => {
                self.backtracked = adapter::backtrack(shape, registers, check)?;
                &self.backtracked
            }
        };
        if check {
            adapter::check(shape, registers, allocation)?;
        }
        Ok(allocation)
    }
}
