//! Every trick as a loop `out[i] = trick(a[i], b[i])`.

use super::{AVX2, check_on_every_kind_of_cpu, count, random_data, x64};
use crate::differential::Batch;
use isle_ir::Type::I64;
use isle_ir::{Builder, Function, IntCC, MemFlags, Opcode, Signature};
use isle_llc::run::Call;
use isle_llc::{Arch, Cpu};
use isle_testkit::tricks::{self, Pen, Trick};

/// Of each input. It is more than nine vectors of 512 bits, and leaves some elements over.
const BYTES: u32 = 600;

/// A function of `a`, `b`, `out` and a count that is not zero.
fn stream(trick: &Trick) -> Function {
    let mut builder = Builder::new(&trick.full_name(), Signature::new(&[I64; 4], &[]));
    let (turn, exit) = (builder.block(&[I64]), builder.block(&[]));
    let params = [0, 1, 2, 3].map(|index| builder.param(Builder::ENTRY, index));
    let index = builder.param(turn, 0);
    let pen = Pen::new(builder, None);
    let ([a, b, out, count], index) = (params.map(|value| pen.word(value)), pen.word(index));
    let zero = count.constant(0).value;
    pen.builder.borrow_mut().jump(turn, &[zero]);

    pen.builder.borrow_mut().switch_to(turn);
    let [x, y] = [a, b].map(|array| {
        let address = (array + (index << trick.ty.bytes().ilog2())).value;
        let loaded =
            (pen.builder.borrow_mut()).load(Opcode::Load, trick.ty, MemFlags::NOTRAP, address, 0);
        pen.word(loaded)
    });
    let result = (trick.body)(x, y);
    let address = (out + (index << result.ty().bytes().ilog2())).value;
    (pen.builder.borrow_mut()).store(Opcode::Store, MemFlags::NOTRAP, result.value, address, 0);
    let next = index + 1;
    let (next, goes_on) = (next.value, next.compare(IntCC::Ne, count).value);

    let mut builder = pen.builder.into_inner();
    builder.brif(goes_on, (turn, &[next]), (exit, &[]));
    builder.switch_to(exit);
    builder.ret(&[]);
    builder.finish().unwrap()
}

/// `%hash(stream, count)` runs a stream on the input, and hashes as many words of its output.
fn driver() -> String {
    let every_byte: Vec<u8> = (0..=255).collect();
    format!(
        "{}
        data %output writable {{ zeros {} }}
        function %hash(i64, i64) -> i64 {{
            gv0 = symbol colocated %input
            gv1 = symbol colocated %output
            sig0 = (i64, i64, i64, i64)
        block0(v0: i64, v1: i64):
            v2 = symbol_value.i64 gv0
            v3 = iadd_imm v2, {BYTES}
            v4 = symbol_value.i64 gv1
            call_indirect sig0, v0(v2, v3, v4, v1)
            jump block1(v4, v1, v1)
        block1(v5: i64, v6: i64, v7: i64):
            v8 = load.i64 v5
            v9 = rotl_imm v7, 5
            v10 = imul_imm v9, 0x100000001b3
            v11 = bxor v10, v8
            v12 = iconst.i64 0
            store v12, v5
            v13 = iadd_imm v5, 8
            v14 = iadd_imm v6, -1
            brif v14, block1(v13, v14, v11), block2
        block2:
            return v11
        }}\n",
        random_data("input", 2 * BYTES as usize, &every_byte),
        8 * BYTES
    )
}

fn caller(trick: &Trick) -> String {
    format!(
        "function %call_{name}() -> i64 {{
            fn0 = %{name}(i64, i64, i64, i64)
            fn1 = %hash(i64, i64) -> i64
        block0:
            v0 = func_addr.i64 fn0
            v1 = iconst.i64 {}
            v2 = call fn1(v0, v1)
            return v2
        }}\n",
        BYTES / trick.ty.bytes(),
        name = trick.full_name(),
    )
}

#[test]
fn streams_agree_with_the_interpreter() {
    let tricks = tricks::all();
    let callers: String = tricks.iter().map(caller).collect();
    let streams: String = tricks
        .iter()
        .map(|trick| stream(trick).to_string())
        .collect();
    let call = |function| Call {
        function,
        args: Vec::new(),
    };
    let calls = |_: &_| (0..tricks.len()).map(call).collect();
    check_on_every_kind_of_cpu(&Batch::new(callers + &streams + &driver(), calls));
}

#[test]
fn each_cpu_gets_its_own_instructions() {
    use Opcode::*;
    let (avx2, gfni, neon) = (x64(AVX2), Cpu::full(Arch::X64), Cpu::full(Arch::Aarch64));
    let expected = [
        ("multiply_64", [ClmulOdd, ClmulOdd, ClmulOdd]),
        ("multiply_by_constant_64", [ClmulOdd, ClmulOdd, ClmulOdd]),
        ("spread_64", [X86Pshufb, Bytemap, Swizzle]),
        ("gather_64", [X86Pmaddubsw, X86Pmaddubsw, Swizzle]),
        ("morton_64", [X86Pshufb, Bytemap, Swizzle]),
        ("crc16_xmodem_16", [X86Pshufb, Bytemap, Swizzle]),
        ("reverse_bits_32", [X86Pshufb, Bytemap, Bitrev]),
        ("multiply_8", [Icmp, Icmp, Clmul]),
        ("popcount_64", [X86Psadbw, Popcnt, Popcnt]),
    ];
    let tricks = tricks::all();
    for (name, ops) in expected {
        let function = stream(
            tricks
                .iter()
                .find(|trick| trick.full_name() == name)
                .unwrap(),
        );
        for (cpu, op) in [avx2, gfni, neon].into_iter().zip(ops) {
            assert!(
                count(cpu, &function, op) > 0,
                "{name} has no {op} on {cpu:?}"
            );
        }
    }
}
