//! Calling conventions as data, and the one function that says where a signature's values go.
//!
//! Every convention passes a value in the next free register of its class, or else on the stack.
//! Results beyond the registers go to an area of the caller's, whose address is a hidden argument.

use crate::reg::class_of;
use crate::{PReg, PRegSet, RegClass};
use isle_ir::{AbiParam, Convention, Purpose, Signature};

pub(crate) const WORD: u32 = 8;
pub(crate) const STACK_ALIGNMENT: u32 = 16;

/// How a target uses its registers and its stack.
pub struct Abi {
    /// The C convention.
    pub c: Passing,
    /// Cranelift's `tail` convention.
    pub tail: Passing,
    /// A register in neither of these two sets is never allocated.
    pub caller_saved: PRegSet,
    /// The registers that a function must restore before it returns.
    pub callee_saved: PRegSet,
    /// Callee-saved registers of which a call keeps only the low 8 bytes.
    pub half_saved: PRegSet,
    /// Points to the top of the stack.
    pub stack_pointer: PReg,
    /// Points to the frame record, in a function that has one.
    pub frame_pointer: PReg,
    /// The register of `get_pinned_reg` and `set_pinned_reg`, in a function that asks for one.
    pub pinned: PReg,
    /// Where a call leaves its return address, unless it pushes it.
    pub link_register: Option<PReg>,
    /// Carries no argument or result, and does not survive a call, so prologues may use it.
    pub scratch: PReg,
    /// Holds the callee of an indirect tail call. No argument and no epilogue uses it.
    pub tail_callee: PReg,
    /// The stack pointer is always a multiple of 16, so registers are saved in pairs.
    pub pushes_pairs: bool,
    /// So many bytes below the stack pointer are safe from signal handlers.
    pub red_zone: u32,
    /// The furthest that the stack pointer may move without a store, lest it skip a guard page.
    pub probe_interval: u32,
    /// A callee may assume that the stack has been touched within this distance above it.
    pub max_unprobed_at_call: u32,
    /// A register's number in unwind tables.
    pub dwarf_number: fn(PReg) -> u16,
    /// The column of those tables that holds the return address.
    pub dwarf_return_address: u16,
}

/// How one convention passes arguments and results.
#[derive(Clone, Copy)]
pub struct Passing {
    /// The registers for integer arguments, in order.
    pub int_args: &'static [PReg],
    /// The registers for float and vector arguments, in order.
    pub float_args: &'static [PReg],
    /// The registers for integer results, in order.
    pub int_results: &'static [PReg],
    /// The registers for float and vector results, in order.
    pub float_results: &'static [PReg],
    /// How an `i128` argument is passed.
    pub arg_pairs: Pairs,
    /// How an `i128` result is returned.
    pub result_pairs: Pairs,
    /// The register for the address of a result in memory. With none, that is the first argument.
    pub result_pointer: Option<PReg>,
    /// The callee removes its stack arguments, which is what lets it make tail calls.
    pub callee_pops: bool,
    /// A callee may be variadic: a signature does not say.
    pub has_variadics: bool,
    /// A structure can be passed as a copy on the stack, with `sarg`.
    pub has_struct_args: bool,
}

/// Where the two halves of an `i128` go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairs {
    /// Each goes where an `i64` would.
    Separate,
    /// Both go in the next registers, or both on the stack, aligned to 16 bytes.
    Adjacent,
    /// The same, but the first register's number is even.
    Even,
    /// The same again, and after a pair on the stack no integer goes in a register.
    EvenOrLast,
}

/// The registers of a class that have these numbers.
pub const fn registers<const N: usize>(class: RegClass, numbers: [usize; N]) -> [PReg; N] {
    let (mut registers, mut index) = ([PReg::new(0, class); N], 0);
    while index < N {
        registers[index] = PReg::new(numbers[index], class);
        index += 1;
    }
    registers
}

impl Abi {
    #[inline]
    pub(crate) fn passing(&self, convention: Convention) -> &Passing {
        match convention {
            Convention::C => &self.c,
            Convention::Tail => &self.tail,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Register(PReg),
    /// An offset in the area of the stack arguments, or in that of the results.
    Stack(u32),
}

/// Where the arguments and results of one signature go. The arrays are reused.
#[derive(Default)]
pub(crate) struct Layout {
    pub args: Vec<Location>,
    pub results: Vec<Location>,
    pub args_size: u32,
    pub results_size: u32,
    /// Where the address of the results' area goes, if there is such an area.
    pub result_pointer: Option<PReg>,
    /// How many bytes of arguments the callee removes from the stack.
    pub popped: u32,
    /// How many float registers carry arguments, if the callee may be variadic.
    pub variadic_floats: u8,
}

impl Layout {
    pub fn compute(&mut self, abi: &Abi, signature: &Signature) {
        let passing = abi.passing(signature.convention);
        let mut free = Free::new(
            passing.int_results,
            passing.float_results,
            passing.result_pairs,
        );
        self.results.clear();
        (self.results).extend(signature.results.iter().map(|result| free.next(result)));
        self.results_size = free.stack_size;

        let mut free = Free::new(passing.int_args, passing.float_args, passing.arg_pairs);
        self.result_pointer = (self.results_size > 0)
            .then(|| passing.result_pointer.or_else(|| free.take(RegClass::Int)))
            .flatten();
        self.args.clear();
        self.args.extend(signature.params.iter().map(|param| {
            match (param.purpose, passing.result_pointer) {
                (Purpose::StructReturn, Some(register)) => Location::Register(register),
                (Purpose::StructArgument(size), _) => free.take_stack(size, WORD),
                _ => free.next(param),
            }
        }));
        self.args_size = free.stack_size;
        self.popped = 0;
        if passing.callee_pops {
            self.args_size = self.args_size.next_multiple_of(STACK_ALIGNMENT);
            self.popped = self.args_size;
        }
        let used_floats = passing.float_args.len() - free.floats.len();
        self.variadic_floats = used_floats as u8 * u8::from(passing.has_variadics);
    }
}

/// The registers that are still free, and the bytes of stack that are taken.
struct Free {
    ints: &'static [PReg],
    floats: &'static [PReg],
    pairs: Pairs,
    /// How many halves of a pair must still go on the stack.
    stack_halves: u8,
    stack_size: u32,
}

impl Free {
    fn new(ints: &'static [PReg], floats: &'static [PReg], pairs: Pairs) -> Self {
        Self {
            ints,
            floats,
            pairs,
            stack_halves: 0,
            stack_size: 0,
        }
    }

    #[inline]
    fn take(&mut self, class: RegClass) -> Option<PReg> {
        let registers = match class {
            RegClass::Int => &mut self.ints,
            _ => &mut self.floats,
        };
        registers.split_off_first().copied()
    }

    #[inline]
    fn next(&mut self, param: &AbiParam) -> Location {
        if param.purpose == Purpose::LowHalf && self.pairs != Pairs::Separate {
            self.prepare_for_pair();
        }
        if self.stack_halves > 0 {
            self.stack_halves -= 1;
            return self.take_stack(WORD, WORD);
        }
        match self.take(class_of(param.ty)) {
            Some(register) => Location::Register(register),
            None => {
                let size = param.ty.bytes().max(WORD);
                self.take_stack(size, size)
            }
        }
    }

    fn prepare_for_pair(&mut self) {
        match self.ints {
            [first, _, ..] if self.pairs == Pairs::Adjacent || first.hw_enc() % 2 == 0 => {}
            [_, rest @ ..] if rest.len() >= 2 => self.ints = rest,
            _ => {
                self.stack_halves = 2;
                self.stack_size = self.stack_size.next_multiple_of(2 * WORD);
                if self.pairs == Pairs::EvenOrLast {
                    self.ints = &[];
                }
            }
        }
    }

    fn take_stack(&mut self, size: u32, alignment: u32) -> Location {
        let offset = self.stack_size.next_multiple_of(alignment);
        self.stack_size = offset + size;
        Location::Stack(offset)
    }
}
