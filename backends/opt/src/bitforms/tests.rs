//! Plans are run by the interpreter's arithmetic, and compared with the matrices and the scalar code
//! that they stand for.

use super::*;
use crate::Cost;
use fastrand::Rng;
use isle_ir::Node;
use isle_ir::Opcode::*;
use isle_ir::Type::{I8, I16, I32, I64};
use isle_ir::eval::{evaluate, evaluate_wide, from_lanes, lane, set_bits};

const LANES: [Type; 4] = [I8, I16, I32, I64];

const SSE2: &[Opcode] = &[
    Bitrev,
    Clmul,
    Bytemap,
    Swizzle,
    X86Pshufb,
    X86Pmaddubsw,
    ClmulEven,
    ClmulOdd,
];
const AVX2: &[Opcode] = &[Bitrev, Clmul, Bytemap];
const GFNI: &[Opcode] = &[Bitrev, Clmul];
const NEON: &[Opcode] = &[X86Pshufb, X86Pmaddubsw, Bytemap];

/// A target that has all but these operations. Each takes 2 units of work, but a product 14.
fn target(lacks: &'static [Opcode]) -> Support {
    let mut support = Support::new(|op, _| !lacks.contains(&op), Cost::typical);
    support.set_vector_work(|op, _| {
        if matches!(op, ClmulEven | ClmulOdd) {
            14
        } else {
            2
        }
    });
    support
}

/// Runs a program whose input `k` has `element(k, i)` in lane `i` of its group of vectors, and gives
/// the lanes of the output.
fn run(
    program: &Program,
    ty: Type,
    inputs: usize,
    element: impl Fn(usize, usize) -> u64,
) -> Vec<u64> {
    let ty = Type::vector(ty, 128 / ty.bits()).unwrap();
    let (mut editor, count) = (Editor::default(), ty.lanes() as usize);
    let mut vector = |input, n: usize| {
        let bits = from_lanes(ty, |index| element(input, n * count + index as usize));
        let node = editor.function.constant(ty, bits);
        editor.push(node)
    };
    let inputs: Vec<Vec<Value>> = (0..inputs)
        .map(|input| (0..program.group).map(|n| vector(input, n)).collect())
        .collect();
    let outputs = program.emit(&mut editor, ty, &inputs);

    let (code, mut values) = (&editor.function, Vec::new());
    for node in &code.nodes {
        let mut operands = [0; 3];
        for (bits, operand) in operands.iter_mut().zip(node.operands()) {
            *bits = values[operand.index()];
        }
        let from = node.operands().first().map_or(node.ty, |&x| code[x].ty);
        values.push(evaluate_wide(node, from, operands, &code.constants).unwrap());
    }
    let lanes = |output: &Value| {
        let bits = values[output.index()];
        (0..ty.lanes()).map(move |index| lane(ty, bits, index))
    };
    outputs.iter().flat_map(lanes).collect()
}

fn columns(ty: Type, map: impl Fn(u64) -> u64) -> Vec<u64> {
    let column = |bit: u32| {
        if bit < ty.bits() {
            map(1 << bit) & ty.mask()
        } else {
            0
        }
    };
    (0..64).map(column).collect()
}

fn scalar(op: Opcode, x: u64, y: u64) -> u64 {
    evaluate(&Node::new(op, I64, &[]), I64, [x, y, 0]).unwrap()
}

fn transposed(x: u64) -> u64 {
    set_bits(x).map(|bit| 1 << (bit % 8 * 8 + bit / 8)).sum()
}

/// A matrix of one of the kinds that some planner looks for, or a dense one.
fn random_matrix(rng: &mut Rng, ty: Type) -> Vec<u64> {
    let (k, sparse) = (rng.u64(..), rng.u64(..) & rng.u64(..) & rng.u64(..));
    let in_each_byte = u64::from_le_bytes([rng.u8(1..); 8]);
    let (dense, bytes) = (
        [(); 64].map(|()| rng.u64(..)),
        [(); 8].map(|()| rng.u32(..10)),
    );
    let product = |x: u64| set_bits(x).fold(0, |sum, bit| sum ^ dense[bit as usize]);
    let kind = rng.u8(..15);
    let mut matrix = columns(ty, |x| match kind {
        0 => product(x),
        1 => product(x & 0xff) ^ x >> 8,
        2 => scalar(Pext, x, in_each_byte),
        3 => scalar(Pdep, x, in_each_byte),
        4 => scalar(Pext, x, k),
        5 => scalar(Bytemap, x, k).swap_bytes() >> (64 - ty.bits()),
        6 => scalar(Clmul, x, sparse),
        7 => scalar(Clmulhi, x, k) ^ (x * (k & 1)),
        8 => scalar(Clmul, x, u64::MAX << (k % 4)),
        9 => x.rotate_left(k as u32 % 8) & in_each_byte,
        10 => scalar(Bytemap, transposed(x), k),
        11 => transposed(scalar(Bytemap, x, k)),
        12 => transposed(scalar(Bytemap, transposed(x), k)),
        13 => transposed(scalar(Bytemap, transposed(scalar(Bytemap, x, k)), sparse)),
        _ => u64::from_le_bytes(bytes.map(|byte| x.checked_shr(8 * byte).unwrap_or(0) as u8)),
    });
    // A near miss must not be taken for the real thing.
    if rng.u8(..4) == 0 {
        matrix[rng.usize(..ty.bits() as usize)] ^= 1 << rng.u32(..ty.bits());
    }
    matrix
}

#[test]
fn plans_compute_their_matrices() {
    let mut rng = Rng::with_seed(1);
    for support in [SSE2, AVX2, GFNI, NEON].map(target) {
        for round in 0..100 {
            let machine = Machine {
                support: &support,
                bits: 128,
                may_group: round < 80,
            };
            let ty = [I8, I16, I32, I64, I64][round % 5];
            let mut matrices = vec![random_matrix(&mut rng, ty)];
            match rng.u8(..6) {
                0 => matrices.push(matrices[0].clone()),
                1 => matrices.push(random_matrix(&mut rng, ty)),
                _ => {}
            }
            let constant = rng.u64(..) & ty.mask() & u64::from(rng.bool()).wrapping_neg();
            let inputs: Vec<&[u64]> = matrices.iter().map(Vec::as_slice).collect();
            let program = plan(machine, ty, &inputs, constant).unwrap();
            let count = program.group * 16 / ty.bytes() as usize;
            // Each basis vector, all ones, and random words.
            let basis = (0..ty.bits()).map(|bit| 1 << bit).chain([u64::MAX; 16]);
            let words: Vec<u64> = basis.chain((0..48).map(|_| rng.u64(..))).collect();
            for words in words.chunks_exact(count) {
                let element =
                    |input: usize, i: usize| words[i].rotate_left(input as u32) & ty.mask();
                for (i, found) in run(&program, ty, inputs.len(), element)
                    .into_iter()
                    .enumerate()
                {
                    let terms = (0..inputs.len()).flat_map(|input| {
                        let columns = inputs[input];
                        set_bits(element(input, i)).map(move |bit| columns[bit as usize])
                    });
                    assert_eq!(
                        found,
                        terms.fold(constant, |x, y| x ^ y),
                        "{ty} {matrices:x?}"
                    );
                }
            }
        }
    }
}

/// The work for eight vectors.
fn work(lacks: &'static [Opcode], map: impl Fn(u64) -> u64) -> u32 {
    let machine = Machine {
        support: &target(lacks),
        bits: 128,
        may_group: true,
    };
    let program = plan(machine, I64, &[&columns(I64, map)], 0).unwrap();
    8 * program.work / program.group as u32
}

#[test]
fn well_known_tricks_get_short_code() {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let instructions =
        |map: fn(u64) -> u64| [AVX2, GFNI, NEON].map(|lacks| work(lacks, map) as f32 / 16.0);
    assert_eq!(instructions(transposed)[1], 2.0);
    assert_eq!(instructions(u64::swap_bytes), [1.0; 3]);
    assert_eq!(instructions(u64::reverse_bits), [7.0, 2.0, 2.0]);
    let prefix_xor = |x| scalar(Clmul, x, u64::MAX);
    assert_eq!(instructions(prefix_xor), [12.0, 4.0, 12.0]);
    assert_eq!(instructions(|x| scalar(Pdep, x, EVEN)), [4.0, 2.5, 4.0]);
    assert_eq!(instructions(|x| scalar(Pext, x, EVEN)), [7.0, 3.0, 7.5]);
}

/// Some random operations on two parameters, of which the last is stored.
fn random_turn(rng: &mut Rng) -> (Function, Vec<Value>) {
    let (mut body, mut turn) = (Function::default(), Vec::new());
    let mut values = [(); 2]
        .map(|()| body.push(Node::new(Param, LANES[rng.usize(..4)], &[])))
        .to_vec();
    for _ in 0..rng.usize(1..12) {
        let x = values[values.len() - 1 - rng.usize(..2)];
        let (ty, to) = (body[x].ty, LANES[rng.usize(..4)]);
        let others = values
            .iter()
            .filter(|&&other| body[other].ty == ty)
            .copied();
        let other = rng.choice(others.collect::<Vec<_>>()).unwrap();
        let k = body.push(Node::constant(ty, rng.u64(..) & ty.mask()));
        let with_constant = [Band, Bor, Bxor, Ishl, Ushr, Sshr, Rotl, Clmul, Clmulhi];
        let node = match rng.u8(..8) {
            0 if to.bits() > ty.bits() => {
                Node::new(if rng.bool() { Uextend } else { Sextend }, to, &[x])
            }
            0 if to != ty => Node::new(Ireduce, to, &[x]),
            1 => Node::new(rng.choice([Bitrev, Popcnt, Bnot]).unwrap(), ty, &[x]),
            2 | 3 => Node::new(
                rng.choice([Bxor, Bor, Iadd, Clmul, Clmulhi]).unwrap(),
                ty,
                &[x, other],
            ),
            4 if ty == I32 => Node::new(Crc32c, ty, &[values[0], x]),
            4 if ty == I64 => Node::new(rng.choice([Pdep, Pext, Bytemap]).unwrap(), ty, &[x, k]),
            _ => Node::new(rng.choice(with_constant).unwrap(), ty, &[x, k]),
        };
        turn.push(body.push(node));
        values.extend(turn.last());
    }
    body.push(Node::new(
        Store,
        I64,
        &[values[values.len() - 1], values[0]],
    ));
    (body, turn)
}

/// The value of each node but the store, on random parameters.
fn sample(rng: &mut Rng, body: &Function) -> Vec<u64> {
    let mut values: Vec<u64> = Vec::new();
    for node in body.nodes.iter().filter(|node| node.op != Store) {
        let mut operands = [0; 3];
        for (bits, operand) in operands.iter_mut().zip(node.operands()) {
            *bits = values[operand.index()];
        }
        values.push(match node.operands().first() {
            Some(&x) => evaluate(node, body[x].ty, operands).unwrap(),
            None => node.as_constant().unwrap_or(rng.u64(..) & node.ty.mask()),
        });
    }
    values
}

#[test]
fn forms_agree_with_the_scalar_code() {
    let (mut rng, mut found) = (Rng::with_seed(2), 0);
    for support in [SSE2, AVX2, GFNI, NEON].map(target) {
        for _ in 0..150 {
            let (body, turn) = random_turn(&mut rng);
            for form in find(&body, &turn, &support, 128) {
                let count = form.group * 16 / form.lane.bytes() as usize;
                let samples: Vec<Vec<u64>> = (0..count).map(|_| sample(&mut rng, &body)).collect();
                let noise = rng.u64(..);
                let element = |input: usize, i: usize| {
                    let input = form.inputs[input];
                    samples[i][input.index()] | noise & !body[input].ty.mask()
                };
                let expected: Vec<u64> = samples
                    .iter()
                    .map(|values| values[form.root.index()])
                    .collect();
                let lanes = run(&form.program, form.lane, form.inputs.len(), element);
                assert_eq!(lanes, expected, "{:?} of {:?}", form.root, body.nodes);
                found += 1;
            }
        }
    }
    assert!(found > 300, "only {found} forms were tried");
}

#[test]
fn the_search_in_one_loop_is_bounded() {
    let mut body = Function::default();
    let mut x = body.push(Node::new(Param, I64, &[]));
    let (factor, mut turn) = (
        body.push(Node::constant(I64, 0x9e37_79b9_7f4a_7c15)),
        Vec::new(),
    );
    for _ in 0..100 {
        let product = body.push(Node::new(Clmul, I64, &[x, factor]));
        x = body.push(Node::new(Iadd, I64, &[x, product]));
        turn.extend([product, x]);
    }
    body.push(Node::new(Store, I64, &[x, x]));
    // Each product has 36 blocks.
    let forms = find(&body, &turn, &target(AVX2), 128);
    assert!((1..=MAX_BLOCKS / 36).contains(&forms.len()));
}
