//! The x86-64 target. The rules in `isle/` choose the instructions; `rows/` describes each
//! one, and this crate's Rust lays out their bytes.
//!
//! ```
//! use isle_backend::{Compiler, Options};
//! use isle_x64::{Features, X64};
//!
//! let module = isle_ir::parse("function %f(i32) -> i32 { block0(v0: i32): v1 = iadd v0, v0 return v1 }")?;
//! let mut compiler = Compiler::new(X64::new(Features::baseline()), Options::default());
//! // lea eax, [rdi+rdi]; ret
//! assert_eq!(compiler.compile(&module.functions[0])?.bytes, [0x8d, 0x04, 0x3f, 0xc3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abi;
mod context;
mod costs;
mod encode;
mod features;
mod instructions;
mod masks;
mod operands;
mod support;

pub use encode::X64Branch;
pub use features::{Feature, Features};

use context::rules;
use encode::Assembler;
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
use instructions::MInst;
use isle_backend::{
    Abi, Callee, Cost, Emitter, FrameStep, Label, Lower, OperandVisitor, PReg, Reg, SymbolId,
    Target, Width,
};
use isle_ir::{Opcode, Type, Value};

/// The x86-64 target, with a choice of CPU features.
pub struct X64 {
    features: Features,
}

impl X64 {
    /// A target whose code may use these features.
    pub fn new(features: Features) -> Self {
        Self { features }
    }

    /// The features that its code may use.
    pub fn features(&self) -> Features {
        self.features
    }

    #[inline]
    fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }
}

impl Target for X64 {
    type Inst = MInst;
    type Branch = X64Branch;
    type Selection = rules::Selection;

    const ABI: Abi = abi::ABI;

    fn supports(&self, op: Opcode, ty: Type) -> bool {
        support::has_rules(self.features, op, ty)
    }

    fn cost(op: Opcode) -> Cost {
        costs::of_scalar(op)
    }

    fn vector_work(&self, op: Opcode, ty: Type) -> u32 {
        costs::vector_work(self.features, op, ty)
    }

    fn lower(cx: &mut Lower<'_, Self>, value: Value) -> Reg {
        rules::constructor_lower(cx, value)
    }

    fn lower_effect(cx: &mut Lower<'_, Self>, inst: Value) {
        rules::constructor_lower_effect(cx, inst);
    }

    fn extend_to_64(cx: &mut Lower<'_, Self>, value: Value, signed: bool) -> Reg {
        rules::constructor_extend_to_64(cx, value, signed)
    }

    #[inline]
    fn visit_operands(inst: &mut MInst, visitor: &mut impl OperandVisitor) {
        inst.visit_operands(visitor);
    }

    // Each constructor knows its form, so nothing is left of the `match`.
    #[inline(always)]
    fn defined_bits(inst: &MInst) -> Option<(Reg, u32)> {
        inst.defined_bits()
    }

    #[inline]
    fn zero_extension(inst: &MInst) -> Option<(Reg, Reg, u32)> {
        inst.zero_extension()
    }

    fn frame_step(&mut self, step: FrameStep, out: &mut Emitter<X64Branch>) {
        Assembler { out }.frame_step(step);
    }

    #[inline]
    fn encode(&mut self, inst: &MInst, out: &mut Emitter<X64Branch>) {
        Assembler { out }.instruction(inst);
    }

    #[inline]
    fn copy(&mut self, to: PReg, from: PReg, width: Width, out: &mut Emitter<X64Branch>) {
        Assembler { out }.copy(
            Reg::physical(to),
            Reg::physical(from),
            width,
            self.has(Feature::Avx),
        );
    }

    fn load(&mut self, to: PReg, address: (PReg, i32), width: Width, out: &mut Emitter<X64Branch>) {
        Assembler { out }.load(Reg::physical(to), address, width, self.has(Feature::Avx));
    }

    fn store(
        &mut self,
        address: (PReg, i32),
        from: PReg,
        width: Width,
        out: &mut Emitter<X64Branch>,
    ) {
        Assembler { out }.store(address, Reg::physical(from), width, self.has(Feature::Avx));
    }

    fn clear_upper_halves(&mut self, out: &mut Emitter<X64Branch>) {
        Assembler { out }.vzeroupper();
    }

    fn offset_address(
        &mut self,
        to: PReg,
        (base, offset): (PReg, i32),
        out: &mut Emitter<X64Branch>,
    ) {
        Assembler { out }.offset_address(to, base, offset);
    }

    fn symbol_address(&mut self, to: PReg, symbol: SymbolId, out: &mut Emitter<X64Branch>) {
        Assembler { out }.symbol_address(to, symbol);
    }

    fn load_pooled(&mut self, to: PReg, word: Label, out: &mut Emitter<X64Branch>) {
        Assembler { out }.load_pooled(to, word);
    }

    fn load_constant(
        &mut self,
        to: PReg,
        bits: u64,
        keep_flags: bool,
        out: &mut Emitter<X64Branch>,
    ) {
        Assembler { out }.load_constant(
            Reg::physical(to),
            bits,
            keep_flags,
            self.has(Feature::Avx),
        );
    }

    fn call(&mut self, callee: Callee, variadic_floats: u8, out: &mut Emitter<X64Branch>) {
        Assembler { out }.call(callee, variadic_floats);
    }

    fn jump_to(&mut self, callee: Callee, out: &mut Emitter<X64Branch>) {
        Assembler { out }.jump_to(callee);
    }

    fn thread_local_address(&mut self, symbol: SymbolId, out: &mut Emitter<X64Branch>) {
        Assembler { out }.thread_local_address(symbol);
    }

    fn trap(&mut self, out: &mut Emitter<X64Branch>) {
        Assembler { out }.ud2();
    }

    fn disassemble(code: &[u8], offset: u32) -> (usize, String) {
        let mut decoder = Decoder::with_ip(
            64,
            &code[offset as usize..],
            offset.into(),
            DecoderOptions::NONE,
        );
        let instruction = decoder.decode();
        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_space_after_operand_separator(true);
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_branch_leading_zeros(false);
        options.set_show_branch_size(false);
        options.set_signed_immediate_operands(true);
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.len(), text)
    }
}
