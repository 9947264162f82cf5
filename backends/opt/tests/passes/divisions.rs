use crate::*;
use isle_ir::{SourceLoc, Type};

/// The trap between the two shows whether either has moved.
fn pair(ty: Type, first: &str, second: &str) -> String {
    format!(
        "function %f({ty}, {ty}, i8) -> {ty}, {ty} {{
        block0(v0: {ty}, v1: {ty}, v2: i8):
            @0001 v3 = {first} v0, v1
            @0002 trapnz v2, user1
            jump block1
        block1:
            @0003 v4 = {second} v0, v1
            return v3, v4
        }}"
    )
}

#[test]
fn a_quotient_and_its_remainder_take_one_division() {
    use Opcode::*;
    for ty in [Type::I8, Type::I16, Type::I32, Type::I64] {
        for (first, second) in [(Udiv, Urem), (Urem, Udiv), (Sdiv, Srem), (Srem, Sdiv)] {
            let text = pair(ty, first.name(), second.name());
            let function = optimized(&text);
            let divisions = [Udiv, Urem, Sdiv, Srem]
                .map(|op| values(&function, op))
                .concat();
            assert_eq!(divisions.len(), 1, "{function}");
            assert_eq!(function.location(divisions[0]), SourceLoc(1));

            let edges = [
                0,
                1,
                2,
                7,
                ty.sign_bit() - 1,
                ty.sign_bit(),
                ty.mask() - 6,
                ty.mask(),
            ];
            let calls = edges.iter().flat_map(|&x| edges.map(|y| (x, y)));
            let calls = calls.flat_map(|(x, y)| [vec![x, y, 0], vec![x, y, 1]]);
            assert_same_results(&parse(&text), &function, calls);
        }
    }
}

#[test]
fn divisions_on_different_paths_or_of_different_signs_stay() {
    let function = optimized(
        "function %f(i32, i32, i8) -> i32 {
        block0(v0: i32, v1: i32, v2: i8):
            v3 = sdiv v0, v1
            brif v2, block1, block2
        block1:
            v4 = udiv v0, v1
            return v4
        block2:
            v5 = urem v0, v1
            return v5
        }",
    );
    let counts = [Opcode::Sdiv, Opcode::Udiv, Opcode::Urem].map(|op| count(&function, op));
    assert_eq!(counts, [1, 1, 1]);
}
