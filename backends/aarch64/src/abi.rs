//! AAPCS64, and Cranelift's `tail`. `x16` and `x17` are scratch registers, and `x18` belongs to the
//! platform.

use isle_backend::{Abi, PReg, PRegSet, Pairs, Passing, RegClass, registers};

const fn x(number: usize) -> PReg {
    PReg::new(number, RegClass::Int)
}

const X0_TO_X7: &[PReg] = &registers(RegClass::Int, [0, 1, 2, 3, 4, 5, 6, 7]);
const X2_TO_X7: &[PReg] = X0_TO_X7.split_at(2).1;
const V0_TO_V7: &[PReg] = &registers(RegClass::Float, [0, 1, 2, 3, 4, 5, 6, 7]);

const AAPCS64: Passing = Passing {
    int_args: X0_TO_X7,
    float_args: V0_TO_V7,
    int_results: X0_TO_X7,
    float_results: V0_TO_V7,
    arg_pairs: Pairs::EvenOrLast,
    result_pairs: Pairs::Even,
    result_pointer: Some(x(8)),
    callee_pops: false,
    // On Linux, a variadic function is called like any other.
    has_variadics: false,
    has_struct_args: false,
};

pub const ABI: Abi = Abi {
    c: AAPCS64,
    tail: Passing {
        int_args: X2_TO_X7,
        int_results: X2_TO_X7,
        arg_pairs: Pairs::Even,
        callee_pops: true,
        ..AAPCS64
    },
    // `x0` to `x15`; `v0` to `v7` and `v16` to `v31`.
    caller_saved: PRegSet::from_masks(0x0000_ffff, 0xffff_00ff),
    // `x19` to `x28`, and the low halves of `v8` to `v15`.
    callee_saved: PRegSet::from_masks(0x1ff8_0000, 0x0000_ff00),
    half_saved: PRegSet::from_masks(0, 0x0000_ff00),
    stack_pointer: x(31),
    frame_pointer: x(29),
    pinned: x(21),
    link_register: Some(x(30)),
    scratch: x(16),
    tail_callee: x(1),
    pushes_pairs: true,
    red_zone: 0,
    // A call stores nothing, so the stack-clash protection of GCC and LLVM has the caller touch the
    // stack within 1 KiB of `sp`. With that, 2 KiB more stay within a guard page of 4 KiB.
    probe_interval: 2048,
    max_unprobed_at_call: 1024,
    dwarf_number: |register| 64 * register.class() as u16 + register.hw_enc() as u16,
    dwarf_return_address: 30,
};
