//! Listings are read back from the encoded words by a disassembler that shares nothing with the
//! encoder.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand, ShiftStyle, SizeCode};

/// The instruction at `offset`. It gives a target as an offset in `code`.
pub fn disassemble(code: &[u8], offset: u32) -> String {
    let bytes = &code[offset as usize..][..4];
    let Ok(mut inst) = InstDecoder::default().decode(&mut U8Reader::new(bytes)) else {
        return format!(
            ".inst {:#010x}",
            u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
        );
    };
    // The library shows `add x0, x1, w2, uxtw` without its `uxtw`, which no assembler accepts.
    if let [
        _,
        Operand::RegisterOrSP(SizeCode::X, _),
        Operand::RegShift(style @ ShiftStyle::LSL, _, SizeCode::W, _),
        _,
    ] = &mut inst.operands
    {
        *style = ShiftStyle::UXTW;
    }
    // And it shows a shift on the index of a byte, where we encode none.
    let mut text = inst.to_string().replace("xtw #0]", "xtw]");
    // And it leaves out an amount of 0, which only `lsl` may do.
    if matches!(text.rsplit(' ').next(), Some("lsr" | "asr" | "ror")) {
        text += " #0";
    }
    // And it calls a `dup` into every lane a `mov`.
    if text.starts_with("mov v") && text.ends_with(']') && text.matches('[').count() == 1 {
        text.replace_range(..3, "dup");
    }
    for operand in inst.operands {
        if let Operand::PCOffset(distance) = operand {
            let target = i64::from(offset) + distance;
            let sign = if target < 0 { "-" } else { "" };
            text = text.replace(&operand.to_string(), &format!("{sign}{:#x}", target.abs()));
        }
    }
    text
}
