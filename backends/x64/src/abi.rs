//! The System V calling convention, and Cranelift's `tail`.

use isle_backend::{Abi, PReg, PRegSet, Pairs, Passing, RegClass, registers};

pub const RAX: PReg = PReg::new(0, RegClass::Int);
pub const RCX: PReg = PReg::new(1, RegClass::Int);
pub const RDX: PReg = PReg::new(2, RegClass::Int);
pub const RBX: PReg = PReg::new(3, RegClass::Int);
pub const RSP: PReg = PReg::new(4, RegClass::Int);
pub const RBP: PReg = PReg::new(5, RegClass::Int);
pub const R10: PReg = PReg::new(10, RegClass::Int);
pub const R11: PReg = PReg::new(11, RegClass::Int);

const FIRST_EIGHT_XMMS: &[PReg] = &registers(RegClass::Float, [0, 1, 2, 3, 4, 5, 6, 7]);

const SYSTEM_V: Passing = Passing {
    // rdi, rsi, rdx, rcx, r8, r9
    int_args: &registers(RegClass::Int, [7, 6, 2, 1, 8, 9]),
    float_args: FIRST_EIGHT_XMMS,
    int_results: &[RAX, RDX],
    float_results: &registers(RegClass::Float, [0, 1]),
    arg_pairs: Pairs::Adjacent,
    result_pairs: Pairs::Separate,
    result_pointer: None,
    callee_pops: false,
    has_variadics: true,
    has_struct_args: true,
};

pub const ABI: Abi = Abi {
    c: SYSTEM_V,
    tail: Passing {
        // rax, rcx, rdx, rsi, rdi, r8, r9, r10
        int_results: &registers(RegClass::Int, [0, 1, 2, 6, 7, 8, 9, 10]),
        float_results: FIRST_EIGHT_XMMS,
        arg_pairs: Pairs::Separate,
        callee_pops: true,
        has_variadics: false,
        has_struct_args: false,
        ..SYSTEM_V
    },
    // rax, rcx, rdx, rsi, rdi, r8 to r11, and every xmm register.
    caller_saved: PRegSet::from_masks(0b0000_1111_1100_0111, 0xffff),
    // rbx, rbp, and r12 to r15.
    callee_saved: PRegSet::from_masks(0b1111_0000_0010_1000, 0),
    half_saved: PRegSet::empty(),
    stack_pointer: RSP,
    frame_pointer: RBP,
    pinned: PReg::new(15, RegClass::Int),
    link_register: None,
    scratch: R11,
    tail_callee: R10,
    pushes_pairs: false,
    red_zone: 128,
    probe_interval: 4096,
    // The call itself touches the stack.
    max_unprobed_at_call: u32::MAX,
    dwarf_number,
    dwarf_return_address: 16,
};

fn dwarf_number(register: PReg) -> u16 {
    match (register.class(), register.hw_enc()) {
        (RegClass::Int, low @ 0..8) => [0, 2, 1, 3, 7, 6, 4, 5][low],
        (RegClass::Int, high) => high as u16,
        (RegClass::Float, number) => 17 + number as u16,
    }
}
