//! A target on which the special operations are free, so that rules apply even where no real cost
//! model would take them. It is good only for optimising.

use isle_backend::{
    Abi, Callee, Compiler, Cost, Emitter, FrameStep, Label, Lower, OperandVisitor, Options, PReg,
    Reg, SymbolId, Target, Width,
};
use isle_ir::{Function, Opcode, Opcode::*, Type, Value};
use isle_x64::{X64, X64Branch};

const SPECIAL: &[Opcode] = &[Clmul, Clmulhi, Pdep, Pext, Bytemap, Crc32, Crc32c, Bitrev];

/// Each rule has a set in which it has no better rival.
const SETS: [&[Opcode]; 3] = [SPECIAL, &[Clmul, Clmulhi], &[Bytemap]];

struct Eager(&'static [Opcode]);

/// The function as each set of operations leaves it.
pub fn rewritten(function: &Function) -> [Function; 3] {
    SETS.map(|set| Compiler::new(Eager(set), Options::default()).optimized(function))
}

macro_rules! unused {
    ($(fn $name:ident($($arg:tt)*) $(-> $result:ty)?;)*) => {
        $(fn $name($($arg)*) $(-> $result)? { unreachable!("this target only optimises") })*
    };
}

impl Target for Eager {
    type Inst = ();
    type Branch = X64Branch;
    type Selection = ();
    const ABI: Abi = X64::ABI;

    fn supports(&self, op: Opcode, _: Type) -> bool {
        self.0.contains(&op) || !SPECIAL.contains(&op)
    }

    fn cost(op: Opcode) -> Cost {
        if SPECIAL.contains(&op) || op == Popcnt {
            Cost::new(0, 0)
        } else {
            Cost::typical(op)
        }
    }

    unused! {
        fn lower(_: &mut Lower<'_, Self>, _: Value) -> Reg;
        fn lower_effect(_: &mut Lower<'_, Self>, _: Value);
        fn extend_to_64(_: &mut Lower<'_, Self>, _: Value, _: bool) -> Reg;
        fn visit_operands(_: &mut (), _: &mut impl OperandVisitor);
        fn encode(&mut self, _: &(), _: &mut Emitter<X64Branch>);
        fn copy(&mut self, _: PReg, _: PReg, _: Width, _: &mut Emitter<X64Branch>);
        fn load_constant(&mut self, _: PReg, _: u64, _: bool, _: &mut Emitter<X64Branch>);
        fn call(&mut self, _: Callee, _: u8, _: &mut Emitter<X64Branch>);
        fn trap(&mut self, _: &mut Emitter<X64Branch>);
        fn frame_step(&mut self, _: FrameStep, _: &mut Emitter<Self::Branch>);
        fn load(&mut self, _: PReg, _: (PReg, i32), _: Width, _: &mut Emitter<Self::Branch>);
        fn store(&mut self, _: (PReg, i32), _: PReg, _: Width, _: &mut Emitter<Self::Branch>);
        fn offset_address(&mut self, _: PReg, _: (PReg, i32), _: &mut Emitter<Self::Branch>);
        fn symbol_address(&mut self, _: PReg, _: SymbolId, _: &mut Emitter<Self::Branch>);
        fn load_pooled(&mut self, _: PReg, _: Label, _: &mut Emitter<Self::Branch>);
        fn jump_to(&mut self, _: Callee, _: &mut Emitter<Self::Branch>);
        fn thread_local_address(&mut self, _: SymbolId, _: &mut Emitter<Self::Branch>);
        fn disassemble(_: &[u8], _: u32) -> (usize, String);
    }
}
