//! The inputs on which backends go wrong.

use isle_ir::Type::{self, F16, F32, F128, I16, I64, I128};
use isle_ir::eval::{blocks_from_lanes, from_lanes};

/// Arguments of these types. Every combination of edge values is in some lane of some list; for
/// more operands, of fewer values. A long vector takes one entry of a list for each block.
pub(super) fn combinations(types: &[Type]) -> Vec<Vec<u128>> {
    let most = [usize::MAX, 12, 5][types.len() - 1];
    let scalars = types.iter().fold(vec![Vec::new()], |lists, ty| {
        let mut values = edge_values(ty.lane());
        values.truncate(most);
        let longer = |list: &Vec<u128>| -> Vec<_> {
            values
                .iter()
                .map(|&value| [&list[..], &[value]].concat())
                .collect()
        };
        lists.iter().flat_map(longer).collect()
    });
    let Some(lanes) = types
        .iter()
        .filter(|ty| ty.is_vector())
        .map(|ty| ty.lanes())
        .min()
    else {
        return scalars;
    };
    // Lanes take lists that lie far apart. A scalar beside them still sees each of its values.
    let stride = scalars.len().div_ceil(lanes as usize) | 1;
    let packed = |start: usize| {
        let operand = |(index, &ty): (usize, &Type)| {
            let at = |lane: u32| scalars[(start + lane as usize * stride) % scalars.len()][index];
            if ty.is_vector() {
                vector(ty, |lane| at(lane) as u64)
            } else {
                vec![at(0)]
            }
        };
        types.iter().enumerate().flat_map(operand).collect()
    };
    let mut lists: Vec<Vec<u128>> = (0..stride.max(24)).map(packed).collect();
    if let &[ty] = types {
        lists.extend(uniform_vectors(ty));
    }
    lists
}

fn vector(ty: Type, lane: impl FnMut(u32) -> u64) -> Vec<u128> {
    blocks_from_lanes(ty, lane)[..ty.blocks()].to_vec()
}

/// For the operations that reduce a vector: lanes that are all alike, or all but one.
fn uniform_vectors(ty: Type) -> impl Iterator<Item = Vec<u128>> {
    let pairs = [(0, 1), (0, ty.lane().sign_bit()), (1, 0), (u64::MAX, 0)];
    pairs.into_iter().flat_map(move |(usual, odd)| {
        // Of a long vector, a few lanes in each block are enough.
        (0..=ty.lanes())
            .step_by(if ty.is_long() {
                ty.lanes() as usize / 12 + 1
            } else {
                1
            })
            .map(move |place| vector(ty, |lane| if lane == place { odd } else { usual }))
    })
}

/// The most telling come first. All lanes of most of the vectors are equal, as in real constants.
pub fn edge_values(ty: Type) -> Vec<u128> {
    match ty {
        I128 | F128 => {
            let halves = basic_edge_values(I64);
            let (zero, one, ones, sign, irregular, greatest) = (0, 1, 2, 3, 4, 5);
            let pairs = [
                (zero, zero),
                (zero, one),
                (ones, ones),
                (sign, zero),
                (irregular, 10),
                (greatest, ones),
                (zero, 7),
                (zero, ones),
                (one, zero),
                (zero, sign),
                (ones, irregular),
                (irregular, 8),
                (ones, zero),
                (sign, one),
            ];
            pairs
                .map(|(high, low): (usize, usize)| {
                    u128::from(halves[high]) << 64 | u128::from(halves[low])
                })
                .into()
        }
        F16 => edge_values(I16),
        _ if ty.is_vector() => {
            let lanes = basic_edge_values(ty.lane());
            let mixed = from_lanes(ty, |lane| lanes[lane as usize]);
            let splats = lanes.iter().map(|&lane| from_lanes(ty, |_| lane));
            std::iter::once(mixed).chain(splats).collect()
        }
        _ => basic_edge_values(ty).into_iter().map(u128::from).collect(),
    }
}

fn basic_edge_values(ty: Type) -> Vec<u64> {
    let (sign, bits) = (ty.sign_bit(), u64::from(ty.bits()));
    if !ty.is_float() {
        let irregular = [0x9e37_79b9_7f4a_7c15, 0x0123_4567_89ab_cd10];
        let values = [
            0,
            1,
            u64::MAX,
            sign,
            irregular[0],
            sign - 1,
            7,
            bits,
            bits - 1,
            !2,
            irregular[1],
            1 << (bits / 2),
        ];
        // Converting the last two to a float rounds the wrong way if it rounds twice.
        let more = [2, sign + 1, 0x8000_0080_0000_0001, 0x8000_0000_0000_0401];
        return values
            .into_iter()
            .chain(more)
            .map(|value| value & ty.mask())
            .collect();
    }
    let encode = |value: f64| {
        if ty == F32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        }
    };
    let common = [
        -0.0,
        1.0,
        f64::NAN,
        -2.5,
        0.1,
        0.0,
        f64::INFINITY,
        f64::NEG_INFINITY,
        1.5,
        -0.5,
        1e30,
    ];
    let mut values: Vec<u64> = common.map(encode).into();
    // A signalling NaN, and the least subnormal.
    values.extend([encode(f64::INFINITY) + 1, 1]);
    // Each side of the limits of the integer types, and of where floats stop having fractions.
    for exponent in [-1, 0, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64] {
        for limit in [2f64.powi(exponent), 2f64.powi(exponent) + 1.0].map(encode) {
            values.extend(
                [limit - 1, limit, limit + 1]
                    .into_iter()
                    .flat_map(|value| [value, value | sign]),
            );
        }
    }
    values
}
