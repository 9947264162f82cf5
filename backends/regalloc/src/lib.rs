//! Register allocation: by one scan of our own, or by regalloc2, whose checker checks either.

mod adapter;
mod scan;
mod shape;
#[cfg(test)]
mod tests;

use regalloc2::checker::Checker;
use regalloc2::{Algorithm, Ctx, MachineEnv, Output, PRegSet, RegallocOptions};

pub use shape::{Exit, MachineBlock, Shape, Step};

/// The registers that may be allocated.
pub struct Allocatable {
    pub caller_saved: PRegSet,
    pub callee_saved: PRegSet,
}

impl Allocatable {
    fn machine_env(&self) -> MachineEnv {
        let by_class = |regs: PRegSet| {
            std::array::from_fn(|class| {
                regs.into_iter()
                    .filter(|reg| reg.class() as usize == class)
                    .collect()
            })
        };
        MachineEnv {
            preferred_regs_by_class: by_class(self.caller_saved),
            non_preferred_regs_by_class: by_class(self.callee_saved),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        }
    }
}

/// Which register allocator to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allocator {
    /// One forward scan, with hints from one backward scan.
    #[default]
    Scan,
    /// regalloc2's backtracking allocator, which takes several times as long.
    Backtracking,
}

pub struct Allocators {
    env: MachineEnv,
    backtracking: Option<Box<Ctx>>,
    scan: scan::Scan,
}

fn internal(what: &str, error: impl std::fmt::Debug) -> String {
    format!("{what}: {error:?}")
}

impl Allocators {
    pub fn new(abi: &Allocatable) -> Self {
        Self {
            env: abi.machine_env(),
            backtracking: None,
            scan: scan::Scan::new(abi),
        }
    }

    pub fn run(
        &mut self,
        shape: &Shape,
        allocator: Allocator,
        check: bool,
    ) -> Result<&Output, String> {
        let output = match allocator {
            Allocator::Scan => self.scan.run(shape),
            Allocator::Backtracking => {
                let settings = RegallocOptions {
                    verbose_log: false,
                    validate_ssa: check,
                    algorithm: Algorithm::Ion,
                };
                regalloc2::run_with_ctx(
                    shape,
                    &self.env,
                    &settings,
                    self.backtracking.get_or_insert_default(),
                )
                .map_err(|error| internal("register allocation failed", error))?
            }
        };
        if check {
            let mut checker = Checker::new(shape, &self.env);
            checker.prepare(output);
            checker
                .run()
                .map_err(|errors| internal("the register allocation is wrong", errors))?;
        }
        Ok(output)
    }
}
