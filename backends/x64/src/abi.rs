//! The System V calling convention. There is no frame pointer: rbp is an ordinary register.

use isle_backend::{Abi, Frame, PReg, PRegSet, RegClass};

const fn gpr(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

const fn xmm(number: usize) -> PReg {
    PReg::new(number, RegClass::Float)
}

pub const RAX: PReg = gpr(0);
pub const RCX: PReg = gpr(1);
pub const RDX: PReg = gpr(2);
pub const R11: PReg = gpr(11);

/// rax, rcx, rdx, rsi, rdi, r8 to r11, and every xmm register.
const CALLER_SAVED: PRegSet = PRegSet::from_masks(0b0000_1111_1100_0111, 0xffff);
/// rbx, rbp, and r12 to r15.
const CALLEE_SAVED: PRegSet = PRegSet::from_masks(0b1111_0000_0010_1000, 0);

pub const SYSTEM_V: Abi = Abi {
    int_args: &[gpr(7), gpr(6), RDX, RCX, gpr(8), gpr(9)],
    float_args: &[
        xmm(0),
        xmm(1),
        xmm(2),
        xmm(3),
        xmm(4),
        xmm(5),
        xmm(6),
        xmm(7),
    ],
    int_results: &[RAX, RDX],
    float_results: &[xmm(0), xmm(1)],
    caller_saved: CALLER_SAVED,
    callee_saved: CALLEE_SAVED,
    half_saved: PRegSet::empty(),
    call_clobbers: CALLER_SAVED,
};

/// So many bytes below rsp are safe from signal handlers.
const RED_ZONE: u32 = 128;

/// The return address and the saved registers.
fn pushed_size(frame: &Frame) -> u32 {
    8 + 8 * frame.saved.len()
}

/// The locals, padded so that they start at a multiple of 16.
pub fn locals_area(frame: &Frame) -> u32 {
    if frame.has_calls || frame.locals_size > 0 {
        frame.locals_size + pushed_size(frame) % 16
    } else {
        0
    }
}

/// How far below rsp the locals start. A leaf with few of them leaves rsp where it is.
pub fn red_zone_use(frame: &Frame) -> u32 {
    Some(locals_area(frame))
        .filter(|&size| size <= RED_ZONE && !frame.has_calls)
        .unwrap_or(0)
}

pub fn frame_size(frame: &Frame) -> u32 {
    locals_area(frame) + pushed_size(frame)
}
