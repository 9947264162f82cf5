//! Bit tricks whose loops end on their data.

use super::idioms::{clear_lowest, isolate_lowest};
use super::{Body, Trick, Word};
use isle_ir::Type::{I8, I16, I32, I64};
use isle_ir::{IntCC, Opcode, Type};

/// `while test(state) != 0 { state = turn(state) }`, either as it is written, or as a compiler
/// rotates it: one test before the loop, and one at the end of each turn.
fn repeat_while<'a, const N: usize>(
    state: [Word<'a>; N],
    test: impl Fn([Word<'a>; N]) -> Word<'a>,
    turn: impl Fn([Word<'a>; N]) -> [Word<'a>; N],
) -> [Word<'a>; N] {
    let pen = state[0].pen;
    let builder = || pen.builder.borrow_mut();
    let types = state.map(Word::ty);
    let [header, body, exit] = [(); 3].map(|()| builder().block(&types));
    let enter = |block| {
        builder().switch_to(block);
        std::array::from_fn(|position| pen.word(builder().param(block, position)))
    };
    let branch = |state: [Word<'a>; N]| {
        let (goes_on, values) = (test(state), state.map(|word| word.value));
        if goes_on.pick(2) == 0 {
            builder().brif(goes_on.value, (body, &values), (exit, &values));
        } else {
            let is_done = goes_on.compare(IntCC::Eq, goes_on.constant(0));
            builder().brif(is_done.value, (exit, &values), (body, &values));
        }
    };
    builder().jump(header, &state.map(|word| word.value));
    branch(enter(header));
    let next = turn(enter(body));
    if state[0].pick(2) == 0 {
        builder().jump(header, &next.map(|word| word.value));
    } else {
        branch(next);
    }
    enter(exit)
}

/// The steps of a counter or a shift stay plain, as front ends leave them.
fn halved(x: Word<'_>) -> Word<'_> {
    x.shift(Opcode::Ushr, 1)
}

fn doubled(x: Word<'_>) -> Word<'_> {
    match x.pick(2) {
        0 => x.shift(Opcode::Ishl, 1),
        _ => x + x,
    }
}

/// Gives `turn` the lowest one of what is left of `mask`, until none is.
fn for_each_one<'a>(
    mask: Word<'a>,
    state: [Word<'a>; 2],
    turn: impl Fn(Word<'a>, [Word<'a>; 2]) -> [Word<'a>; 2],
) -> Word<'a> {
    let [_, result, _] = repeat_while(
        [mask, state[0], state[1]],
        |[mask, ..]| mask,
        |[mask, a, b]| {
            let [a, b] = turn(mask, [a, b]);
            let rest = match mask.pick(2) {
                0 => clear_lowest(mask),
                _ => mask ^ isolate_lowest(mask),
            };
            [rest, a, b]
        },
    );
    result
}

fn deposit<'a>(x: Word<'a>, mask: Word<'a>) -> Word<'a> {
    let zero = x.constant(0);
    match x.pick(2) {
        0 => for_each_one(mask, [zero, x.constant(1)], |mask, [sum, bit]| {
            let sum = (x & bit).branch(|| sum.join(isolate_lowest(mask)), sum);
            [sum, doubled(bit)]
        }),
        _ => for_each_one(mask, [zero, x], |mask, [sum, x]| {
            [sum.join(isolate_lowest(mask) & -(x & 1)), halved(x)]
        }),
    }
}

fn extract<'a>(x: Word<'a>, mask: Word<'a>) -> Word<'a> {
    let zero = x.constant(0);
    match x.pick(2) {
        0 => for_each_one(mask, [zero, x.constant(1)], |mask, [sum, bit]| {
            let sum = (x & isolate_lowest(mask)).branch(|| sum.join(bit), sum);
            [sum, doubled(bit)]
        }),
        _ => for_each_one(mask, [zero, zero], |mask, [sum, count]| {
            let bit = x.binary(Opcode::Ushr, mask.unary(Opcode::Ctz)) & 1;
            [sum.join(bit.binary(Opcode::Ishl, count)), count + 1]
        }),
    }
}

fn trailing_zeros(x: Word<'_>) -> Word<'_> {
    let (zero, bits) = (x.constant(0), x.constant(x.bits().into()));
    match x.pick(2) {
        0 => repeat_while(
            [zero],
            |[n]| n.compare(IntCC::Ult, bits) & (x.binary(Opcode::Ushr, n) & 1).is_zero(),
            |[n]| [n + 1],
        )[0],
        _ => repeat_while([bits, x], |[_, x]| x, |[n, x]| [n - 1, doubled(x)])[0],
    }
}

pub fn with_loops_on_data() -> Vec<Trick> {
    const ANY: &[Type] = &[I8, I16, I32, I64];
    const WIDE: &[Type] = &[I32, I64];
    let table: &[(&str, &[Type], Body)] = &[
        ("while_popcount", ANY, |x, y| {
            for_each_one(x, [y, y], |_, [n, y]| [n + 1, y])
        }),
        ("while_parity", &[I32], |x, _| {
            for_each_one(x, [x.constant(0), x], |_, [odd, x]| [odd ^ 1, x])
        }),
        ("while_deposit", &[I32], deposit),
        ("while_extract", &[I32], extract),
        ("while_multiply_by_ones", WIDE, |x, y| {
            for_each_one(y, [x + y, y], |y, [sum, unused]| match x.pick(2) {
                0 => [sum ^ (x * isolate_lowest(y)), unused],
                _ => [sum ^ x.binary(Opcode::Ishl, y.unary(Opcode::Ctz)), unused],
            })
        }),
        ("while_multiply", &[I32], |x, y| {
            repeat_while(
                [x.constant(0), x, y],
                |[.., y]| y,
                |[sum, x, y]| [(y & 1).branch(|| sum ^ x, sum), x << 1, y >> 1],
            )[0]
        }),
        ("while_popcount_shifting", &[I32], |x, y| {
            repeat_while(
                [y, x],
                |[_, x]| x,
                |[n, x]| [(x & 1).branch(|| n + 1, n), x >> 1],
            )[0]
        }),
        ("while_suffix_xor", &[I64], |x, _| {
            repeat_while([x.constant(0), x], |[_, x]| x, |[sum, x]| [sum ^ x, x >> 1])[0]
        }),
        ("while_bit_width", &[I16, I64], |x, y| {
            repeat_while([y, x], |[_, x]| x, |[n, x]| [n + 1, x >> 1])[0]
        }),
        ("while_varint_length", &[I32], |x, _| {
            repeat_while(
                [x.constant(1), x],
                |[_, x]| x.compare(IntCC::Ugt, x.constant(127)),
                |[n, x]| [n + 1, x >> 7],
            )[0]
        }),
        ("while_highest_one", &[I32], |x, _| {
            repeat_while(
                [x.constant(1), x],
                |[_, x]| x >> 1,
                |[bit, x]| [bit << 1, x >> 1],
            )[0]
        }),
        ("while_trailing_zeros", &[I8, I32], |x, _| trailing_zeros(x)),
        ("while_odd_part", &[I32], |x, _| {
            let nonzero = x | 1 << (x.bits() - 1);
            repeat_while([nonzero], |[x]| (x & 1).is_zero(), |[x]| [halved(x)])[0]
        }),
        ("while_no_idiom", &[I32], |x, y| {
            repeat_while(
                [y, x],
                |[_, x]| x,
                |[hash, x]| [hash * 31 + (x & 1), x >> 1],
            )[0]
        }),
    ];
    Trick::at_each_width(table)
}
