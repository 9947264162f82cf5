//! An unrolled stream takes the same turns as its loop, wherever the counter starts and ends.

use super::recognition::operations;
use crate::differential::{Batch, Config};
use isle_ir::{IntCC, Opcode, Type};
use isle_llc::run::{Call, Runner};
use isle_llc::{Arch, Cpu};

/// Each turn swaps the bytes of a word in memory and adds the counter, so the word tells them all.
fn stream(number: usize, ty: Type, cc: IntCC, step: i64, shape: usize) -> String {
    let work = format!(
        "v10 = stack_load.{ty} ss0
        v11 = band_imm v10, 0xff
        v12 = ishl_imm v11, 24
        v13 = band_imm v10, 0xff00
        v14 = ishl_imm v13, 8
        v15 = ushr_imm v10, 8
        v16 = band_imm v15, 0xff00
        v17 = ushr_imm v10, 24
        v18 = band_imm v17, 0xff
        v19 = bor v12, v14
        v20 = bor v16, v18
        v21 = bor v19, v20
        v22 = iadd v21, v2
        stack_store v22, ss0
        v3 = iadd_imm v2, {step}"
    );
    let turn = match shape {
        0 => format!("{work}\nv4 = icmp {cc} v3, v1\nbrif v4, block1(v3), block2"),
        1 => format!(
            "{work}\nv4 = icmp {} v1, v2\nbrif v4, block2, block1(v3)",
            cc.swapped().inverted()
        ),
        2 => format!(
            "v4 = icmp {cc} v2, v1\nbrif v4, block3, block2\nblock3:\n{work}\njump block1(v3)"
        ),
        _ => format!("{work}\nbrif v3, block1(v3), block2"),
    };
    format!(
        "function %stream{number}({ty}, {ty}) -> {ty}, {ty} {{
            ss0 = explicit_slot 8
        block0(v0: {ty}, v1: {ty}):
            stack_store v0, ss0
            jump block1(v0)
        block1(v2: {ty}):
            {turn}
        block2:
            v5 = stack_load.{ty} ss0
            return v5, v2
        }}\n"
    )
}

#[test]
fn unrolled_streams_take_the_same_turns() {
    use IntCC::*;
    let tests = [
        (Ne, 1),
        (Ne, -8),
        (Ult, 1),
        (Ult, 3),
        (Slt, 8),
        (Ugt, -1),
        (Sgt, -3),
    ];
    let (mut text, mut calls, mut function) = (String::new(), Vec::new(), 0);
    for ty in [Type::I32, Type::I64] {
        for (cc, step) in tests {
            for shape in 0..if cc == Ne { 4 } else { 3 } {
                text += &stream(function, ty, cc, step, shape);
                let limits = [0, 5, ty.sign_bit() - 3, ty.sign_bit() + 3, ty.mask()];
                for limit in &limits[..if shape == 3 { 1 } else { limits.len() }] {
                    let distances = (-12..14 * step.abs()).map(|distance| distance * step.signum());
                    calls.extend(distances.map(|distance| Call {
                        function,
                        args: vec![limit.wrapping_add_signed(-distance) & ty.mask(), *limit],
                    }));
                }
                function += 1;
            }
        }
    }
    let batch = Batch::new(text, |module| {
        calls.retain(|call| super::ends_soon(module, call));
        calls
    });
    assert!(batch.calls.len() > 5000, "{}", batch.calls.len());
    for function in &batch.module.functions {
        let operations = operations(Cpu::full(Arch::X64), function);
        let swaps = operations.iter().filter(|&&op| op == Opcode::Bswap);
        assert_eq!(swaps.count(), 5, "{function}");
    }
    batch.check(
        Config::all().filter(|config| config.optimize),
        &mut Runner::default(),
    );
}
