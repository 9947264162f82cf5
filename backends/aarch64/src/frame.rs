//! AAPCS64: which registers carry what, and the prologue and epilogue.
//!
//! From high addresses to low, a frame holds the frame record (in a function that calls), the
//! callee-saved registers in pairs, and the locals. `x16` and `x17` are scratch registers, and
//! `x18` belongs to the platform.

use crate::assemble::{Assemble, FP, IP0, LR, SP, ZERO};
use crate::branch::Branch;
use crate::encode::{self, Pair};
use crate::imm::Imm12;
use crate::rules::{Access, ArithOp, Op, Size};
use isle_backend::{Abi, Branch as _, Frame, PReg, PRegSet, RegClass};

const fn first_eight(class: RegClass) -> [PReg; 8] {
    let mut registers = [PReg::new(0, class); 8];
    let mut number = 0;
    while number < 8 {
        registers[number] = PReg::new(number, class);
        number += 1;
    }
    registers
}

/// `x0` to `x15`; `v0` to `v7` and `v16` to `v31`.
const CALLER_SAVED: PRegSet = PRegSet::from_masks(0x0000_ffff, 0xffff_00ff);

pub const ABI: Abi = Abi {
    int_args: &first_eight(RegClass::Int),
    float_args: &first_eight(RegClass::Float),
    int_results: &first_eight(RegClass::Int),
    float_results: &first_eight(RegClass::Float),
    caller_saved: CALLER_SAVED,
    // `x19` to `x28`, and the low halves of `v8` to `v15`.
    callee_saved: PRegSet::from_masks(0x1ff8_0000, 0x0000_ff00),
    half_saved: PRegSet::from_masks(0, 0x0000_ff00),
    call_clobbers: CALLER_SAVED,
};

/// A call stores nothing, so GCC's and LLVM's stack-clash protection have the caller touch the stack
/// no further than this above `sp`.
const MAX_UNPROBED_AT_CALL: u32 = 1024;

/// The most that `sp` moves without a store. With what the caller has left unprobed, it stays within
/// a guard page of 4 KiB.
const PROBE_STEP: u32 = 2048;

/// Two registers that are pushed together.
#[derive(Clone, Copy)]
struct Saved {
    float: bool,
    first: u32,
    second: Option<u32>,
}

impl Saved {
    fn write(self, pair: Pair, offset: i32, out: &mut Vec<u8>) {
        match self.second {
            Some(second) => out.inst(pair.word(self.float, offset), [self.first, SP, 0, second]),
            None => out.inst(pair.single_word(self.float, offset), [self.first, SP]),
        }
    }
}

/// What the prologue pushes, 16 bytes at a time, in order.
fn pushes(frame: &Frame) -> impl DoubleEndedIterator<Item = Saved> {
    let mut pushes = [None; 10];
    let mut count = 0;
    if frame.has_calls {
        pushes[0] = Some(Saved {
            float: false,
            first: FP,
            second: Some(LR),
        });
        count = 1;
    }
    for reg in frame.saved {
        let (float, number) = (reg.class() == RegClass::Float, reg.hw_enc() as u32);
        match pushes[..count].last_mut() {
            Some(Some(last)) if last.float == float && last.second.is_none() => {
                last.second = Some(number)
            }
            _ => {
                pushes[count] = Some(Saved {
                    float,
                    first: number,
                    second: None,
                });
                count += 1;
            }
        }
    }
    pushes.into_iter().take(count).flatten()
}

pub fn size(frame: &Frame) -> u32 {
    frame.locals_size + 16 * pushes(frame).count() as u32
}

pub fn prologue(frame: &Frame, out: &mut Vec<u8>) {
    for saved in pushes(frame) {
        saved.write(Pair::Push, -16, out);
        if !saved.float && saved.first == FP {
            out.add(FP, SP, 0);
        }
    }
    let steps = frame.locals_size.saturating_sub(1) / PROBE_STEP;
    probe(steps, out);
    let rest = frame.locals_size - steps * PROBE_STEP;
    if rest > 0 {
        out.add(SP, SP, -i64::from(rest));
    }
    if frame.has_calls && rest > MAX_UNPROBED_AT_CALL {
        out.stack_access(Access::Strx, ZERO, 0);
    }
}

/// Moves `sp` down by `steps`, and touches the stack after each.
fn probe(steps: u32, out: &mut Vec<u8>) {
    let step = |out: &mut Vec<u8>| {
        out.add(SP, SP, -i64::from(PROBE_STEP));
        out.stack_access(Access::Strx, ZERO, 0);
    };
    if steps <= 2 {
        return (0..steps).for_each(|_| step(out));
    }
    out.constant(IP0, steps.into());
    let start = out.len();
    step(out);
    out.inst(
        Op::ArithImm {
            op: ArithOp::Sub,
            size: Size::S32,
            imm: Imm12::small(1),
        }
        .word(),
        [IP0, IP0],
    );
    Branch::Conditional(encode::cbz(Size::S32, true) | IP0).encode(
        4,
        start as i64 - out.len() as i64,
        out,
    );
}

pub fn epilogue(frame: &Frame, out: &mut Vec<u8>) {
    if frame.locals_size > 0 {
        out.add(SP, SP, frame.locals_size.into());
    }
    pushes(frame)
        .rev()
        .for_each(|saved| saved.write(Pair::Pop, 16, out));
    out.word(encode::ret());
}
