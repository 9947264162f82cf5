//! Makes sure that a trip may do all its loads first, and then its stores in any order.
//!
//! That is right unless, in the turns of one trip, the loop would load a byte that it has stored, or
//! would store one twice. So `a[i] = a[i + 1]` is fine, and `a[i + 16] = a[i]` is fine for trips of
//! up to 16 turns. Where the distance is not a constant, the prefix checks it.

use crate::analysis::induction::Access;
use crate::analysis::turn::Turn;
use crate::prefix::{Prefix, Stream};
use isle_ir::{Function, IntCC, MemFlags, Opcode};

const MAX_CHECKS: usize = 12;

/// Two accesses whose order may matter, and how far `other` lies below `store` in the same turn, if
/// their streams start at one address.
struct Pair<'a> {
    store: &'a Access,
    other: &'a Access,
    distance: i64,
}

impl Pair<'_> {
    /// The least number of turns by which `other` must follow `store` for their order to matter.
    /// It is negative for two stores.
    fn least_lag(&self, turns: i64) -> i64 {
        match self.other.is_store {
            true => 1 - turns,
            false => (self.other.inst < self.store.inst).into(),
        }
    }
}

/// Each store of `stores` with each access of `others` that may touch the same memory.
fn pairs<'a>(
    function: &Function,
    turn: &Turn,
    stores: &Stream<'a>,
    others: &Stream<'a>,
) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    for &(store, at) in stores.accesses.iter().filter(|access| access.0.is_store) {
        for &(other, other_at) in &others.accesses {
            let flags = [store, other].map(|access| turn.code[access.inst].flags());
            let regions = flags.map(|flags| function.accesses.region(flags));
            let is_apart = matches!(regions, [Some(x), Some(y)] if x != y)
                || !other.is_store && flags[1].contains(MemFlags::READONLY);
            if !is_apart && store.inst != other.inst {
                pairs.push(Pair {
                    store,
                    other,
                    distance: at - other_at,
                });
            }
        }
    }
    pairs
}

/// The pairs of different streams of which one may write what the other touches.
fn rivals<'a, 'b>(
    function: &Function,
    turn: &Turn,
    streams: &'b [Stream<'a>],
) -> Vec<(&'b Stream<'a>, &'b Stream<'a>)> {
    let writes = |x, y| !pairs(function, turn, x, y).is_empty();
    let all = (0..streams.len())
        .flat_map(|index| streams[..index].iter().map(move |x| (x, &streams[index])));
    all.filter(|&(x, y)| writes(x, y) || writes(y, x)).collect()
}

/// The most turns that constant distances allow a trip, and how many checks the others need.
pub(super) fn survey(
    function: &Function,
    turn: &Turn,
    streams: &[Stream<'_>],
) -> Option<(i64, usize)> {
    let mut longest = i64::from(i32::MAX);
    for stream in streams {
        let step = stream.address.step;
        for pair in pairs(function, turn, stream, stream) {
            // No access is longer than a step, so only these lags can bring the two together.
            let nearest = pair.distance / step;
            for lag in
                (nearest - 1..=nearest + 1).filter(|&lag| lag >= pair.least_lag(i32::MAX.into()))
            {
                if (1 - pair.store.bytes..pair.other.bytes).contains(&(pair.distance - lag * step))
                {
                    longest = longest.min(lag.abs());
                }
            }
        }
    }
    let checks = rivals(function, turn, streams).len();
    (longest > 0 && checks <= MAX_CHECKS).then_some((longest, checks))
}

/// Checks the distances that are not constant, for trips of up to so many turns.
pub(super) fn require_apart(
    prefix: &mut Prefix<'_>,
    function: &Function,
    streams: &[Stream<'_>],
    turns: i64,
) {
    let turn = prefix.code.turn;
    for (x, y) in rivals(function, turn, streams) {
        let step = x.address.step;
        let is_apart = if step == y.address.step {
            // The distances from `y` to `x` at which some pair meets, all in one interval.
            let (mut low, mut high) = (i64::MAX, i64::MIN);
            for (stores, others, sign) in [(x, y, 1), (y, x, -1)] {
                for pair in pairs(function, turn, stores, others) {
                    for lag in [pair.least_lag(turns), turns - 1] {
                        for gap in [1 - pair.store.bytes, pair.other.bytes - 1] {
                            let distance = sign * (lag * step + gap - pair.distance);
                            (low, high) = (low.min(distance), high.max(distance));
                        }
                    }
                }
            }
            let [x, y] = [x, y].map(|stream| prefix.address(stream));
            let shifted = prefix.code.add(x, -low);
            let beyond = prefix.code.binary(Opcode::Isub, shifted, y);
            prefix.code.compare(IntCC::Ugt, beyond, high - low)
        } else {
            // They move against each other, so nothing that they ever touch may be the same.
            let [x, y] = [x, y].map(|stream| prefix.extent(stream));
            prefix.are_apart(x, y)
        };
        prefix.require(is_apart);
    }
}
