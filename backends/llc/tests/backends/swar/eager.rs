//! Optimises as if the special operations were free, so that rules apply even where no real cost
//! model would take them.

use isle_ir::{Function, Opcode, Opcode::*, Tracer, Type};
use isle_opt::{Cost, Optimizer, Options, PassSet, Support};

const SPECIAL: &[Opcode] = &[Clmul, Clmulhi, Pdep, Pext, Bytemap, Crc32, Crc32c, Bitrev];

/// Each rule has a set in which it has no better rival.
const SETS: [&[Opcode]; 3] = [SPECIAL, &[Clmul, Clmulhi], &[Bytemap]];

fn cost(op: Opcode) -> Cost {
    if SPECIAL.contains(&op) || op == Popcnt {
        Cost::new(0, 0)
    } else {
        Cost::typical(op)
    }
}

/// The functions as each set of operations leaves them.
pub fn rewritten(functions: &[Function]) -> [Vec<Function>; 3] {
    SETS.map(|set| {
        let supports =
            |op, ty: Type| !ty.is_vector() && (set.contains(&op) || !SPECIAL.contains(&op));
        let mut optimizer = Optimizer::new(Support::new(supports, cost), OPTIONS);
        let optimized = |function| {
            optimizer
                .run(function, &mut Tracer::default())
                .function
                .clone()
        };
        functions.iter().map(optimized).collect()
    })
}

const OPTIONS: Options = Options {
    optimize: true,
    swar: true,
    vectorize: false,
    dump_after: PassSet::NONE,
};
