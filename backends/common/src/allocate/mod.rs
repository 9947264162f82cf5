//! Register allocation: by one scan of our own, or by regalloc2, whose checker checks either.

mod adapter;
mod scan;
#[cfg(test)]
mod tests;

use crate::machine::Shape;
use crate::{Abi, CompileError, Options};
use regalloc2::checker::Checker;
use regalloc2::{Algorithm, Ctx, MachineEnv, Output, RegallocOptions};

/// Which register allocator to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allocator {
    /// One forward scan, with hints from one backward scan.
    #[default]
    Scan,
    /// regalloc2's backtracking allocator, which takes several times as long.
    Backtracking,
}

pub(crate) struct Allocators {
    env: MachineEnv,
    backtracking: Option<Box<Ctx>>,
    scan: scan::Scan,
}

fn internal(what: &str, error: impl std::fmt::Debug) -> CompileError {
    CompileError::Internal(format!("{what}: {error:?}"))
}

impl Allocators {
    pub fn new(abi: &Abi) -> Self {
        Self {
            env: abi.machine_env(),
            backtracking: None,
            scan: scan::Scan::new(abi),
        }
    }

    pub fn run(&mut self, shape: &Shape, options: &Options) -> Result<&Output, CompileError> {
        let output = match options.allocator {
            Allocator::Scan => self.scan.run(shape),
            Allocator::Backtracking => {
                let settings = RegallocOptions {
                    verbose_log: false,
                    validate_ssa: options.check_allocation,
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
        if options.check_allocation {
            let mut checker = Checker::new(shape, &self.env);
            checker.prepare(output);
            checker
                .run()
                .map_err(|errors| internal("the register allocation is wrong", errors))?;
        }
        Ok(output)
    }
}
