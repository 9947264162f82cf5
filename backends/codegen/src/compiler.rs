//! The pipeline.

use crate::encode::Encoder;
use crate::machine::MachineFunction;
use crate::order::BlockOrder;
use crate::{Code, Emitter, FiredRule, FrameStep, Target, Tracer, listing, lower};
use isle_ir::{Data, Function};
use isle_opt::{Optimized, Optimizer, PassSet, Support};
use isle_regalloc::{Allocator, Allocators};
use std::fmt;

/// How to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// `-O2` if set, and `-O0` if not.
    pub optimize: bool,
    /// Recognise bit tricks, when optimising.
    pub swar: bool,
    /// Vectorise loops, when optimising.
    pub vectorize: bool,
    /// Which register allocator runs.
    pub allocator: Allocator,
    /// Verify the optimised IR, and run regalloc2's checker on the allocation.
    pub check_allocation: bool,
    /// Record the rules that fire, and name them in listings.
    pub trace: bool,
    /// The optimiser's passes whose output [`Compiler::take_dumps`] gives.
    pub dump_after: PassSet,
    /// Give every function a frame pointer, so that the stack can be walked without unwind tables.
    pub frame_pointers: bool,
    /// Keep the addresses of symbols, and of callees that are not `colocated`, in words after the
    /// code. That suits a JIT with no global offset table.
    pub absolute_addresses: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            optimize: true,
            swar: true,
            vectorize: true,
            allocator: Allocator::default(),
            check_allocation: false,
            trace: false,
            dump_after: PassSet::NONE,
            frame_pointers: false,
            absolute_addresses: false,
        }
    }
}

/// Why a function could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CompileError {
    /// The frame would have this many bytes.
    FrameTooLarge(u64),
    /// The function's code would be too long for its branches to reach.
    CodeTooLarge,
    /// The target has no way to compile this operation, type or declaration.
    Unsupported(String),
    /// A fault of ours that a check has caught.
    Internal(String),
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FrameTooLarge(size) => {
                write!(f, "the stack frame has {size} bytes; the limit is 1 GiB")
            }
            Self::CodeTooLarge => {
                f.write_str("the function is too large; the limit is 128 MiB of code")
            }
            Self::Unsupported(what) => write!(f, "this target does not support {what}"),
            Self::Internal(message) => write!(f, "internal error: {message}"),
        }
    }
}

impl std::error::Error for CompileError {}

/// Compiles verified functions for one target. Keep it: it reuses its memory.
pub struct Compiler<T: Target> {
    target: T,
    options: Options,
    tracer: Tracer,
    optimizer: Optimizer,
    lowering: lower::Scratch,
    machine: MachineFunction<T::Inst>,
    allocator: Allocators,
    block_order: BlockOrder,
    frame_steps: Vec<FrameStep>,
    emitter: Emitter<T::Branch>,
    code: Code,
}

impl<T: Target> Compiler<T> {
    /// A compiler for this target.
    pub fn new(target: T, options: Options) -> Self {
        let mut support = Support::new(
            |op, ty| lower::needs_no_rule(op) || target.supports(op, ty),
            T::cost,
        );
        support.set_vector_work(|op, ty| target.vector_work(op, ty));
        support.chains_comparisons = T::CHAINS_COMPARISONS;
        let passes = isle_opt::Options {
            optimize: options.optimize,
            swar: options.swar,
            vectorize: options.vectorize,
            dump_after: options.dump_after,
        };
        Self {
            target,
            options,
            tracer: Tracer {
                enabled: options.trace,
                ..Tracer::default()
            },
            optimizer: Optimizer::new(support, passes),
            lowering: lower::Scratch::default(),
            machine: MachineFunction::default(),
            allocator: Allocators::default(),
            block_order: BlockOrder::default(),
            frame_steps: Vec::new(),
            emitter: Emitter::new(),
            code: Code::default(),
        }
    }

    /// The target that it compiles for.
    pub fn target(&self) -> &T {
        &self.target
    }

    /// The function's machine code, which lasts until the next call.
    pub fn compile(&mut self, function: &Function) -> Result<&Code, CompileError> {
        let Optimized {
            function,
            flow,
            support,
        } = self.optimizer.run(function, &mut self.tracer);
        if self.options.check_allocation {
            isle_ir::verify(function).map_err(|error| {
                CompileError::Internal(format!("the optimised function is invalid: {error}"))
            })?;
        }
        crate::unsupported::check(function, support, &T::ABI)?;
        lower::lower(
            &self.target,
            function,
            flow,
            &mut self.tracer,
            &mut self.lowering,
            &mut self.machine,
        );
        self.machine.needs.frame_pointer |=
            self.options.frame_pointers || function.settings.frame_pointers;
        let allocation = self
            .allocator
            .run(
                &self.machine.shape,
                &T::ABI.allocatable(&self.machine.needs, function.settings),
                self.options.allocator,
                self.options.check_allocation,
            )
            .map_err(CompileError::Internal)?;
        let (written, spill_size) = (allocation.written, allocation.spill_size);
        (self.emitter.frame).plan(
            &T::ABI,
            &self.machine.needs,
            written,
            spill_size,
            &function.slots,
        )?;
        let mut encoder = Encoder {
            target: &mut self.target,
            source: function,
            function: &mut self.machine,
            allocation,
            absolute_addresses: self.options.absolute_addresses,
            steps: &mut self.frame_steps,
            out: &mut self.emitter,
        };
        encoder.encode(&mut self.block_order);
        self.emitter
            .finish(&self.machine.edge_labels, function, &mut self.code)?;
        Ok(&self.code)
    }

    /// Names the data that the next functions will be linked with, in place of any named before.
    /// Loads from read-only tables among them may then be replaced by what they compute.
    pub fn set_data(&mut self, data: &[Data]) {
        self.optimizer.set_data(data);
    }

    /// The function as lowering would see it.
    pub fn optimized(&mut self, function: &Function) -> Function {
        (self.optimizer.run(function, &mut self.tracer).function).clone()
    }

    /// The IR of each function after each pass of [`Options::dump_after`], since the last call.
    pub fn take_dumps(&mut self) -> String {
        self.optimizer.take_dumps()
    }

    /// Compiles and disassembles. With `trace`, each instruction names the rule that matched.
    pub fn listing(&mut self, function: &Function) -> Result<String, CompileError> {
        self.compile(function)?;
        Ok(listing::listing::<T>(
            &function.name,
            &self.code,
            self.emitter.notes(),
        ))
    }

    /// Every rule that has fired so far, if `trace` is set.
    pub fn fired_rules(&self) -> impl Iterator<Item = FiredRule> {
        self.tracer.fired.iter().copied()
    }
}
