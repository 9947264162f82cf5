//! Lets the runs of a scanning loop skip their turns, so that all of them together take linear time.
//!
//! A turn of `while x >= 0 { x <<= 1; n += 1 }` takes any word with 9 leading zeros to one with 8,
//! whatever `n` is. One turn for each class thus tells how long every run goes on. If all parameters
//! are progressions, their values after so many turns follow at once.

use super::PureLoop;
use super::progression::Progression;
use crate::swar::bits::Evaluator;
use crate::swar::scan::End;
use isle_ir::Value;

pub struct Shortcut<'a> {
    pure_loop: &'a PureLoop<'a>,
    progressions: Vec<(Value, Progression)>,
    /// The parameter that starts as the scanned word.
    param: Value,
    end: End,
    /// For each class that has been tried, the one that the next turn is sure to begin with, if any.
    successors: [Option<Option<u32>>; 65],
}

impl<'a> Shortcut<'a> {
    pub fn new(pure_loop: &'a PureLoop<'a>, word: Value, end: End) -> Option<Self> {
        let mut params = pure_loop.params().values();
        let progressions = (params.clone()).map(|p| Some((p, pure_loop.progression(p)?)));
        Some(Self {
            pure_loop,
            param: params.find(|&param| pure_loop.initial(param) == word)?,
            progressions: progressions.collect::<Option<_>>()?,
            end,
            successors: [None; 65],
        })
    }

    /// How often, up to `limit`, the loop is sure to go back to its header for a word with this many
    /// zeros. It drops the evaluator's assumptions.
    pub fn sure_turns(&mut self, evaluator: &mut Evaluator<'_>, mut zeros: u32, limit: u32) -> u32 {
        for turns in 0..limit {
            let known = self.successors[zeros as usize];
            let successor = known.unwrap_or_else(|| self.successor(evaluator, zeros));
            self.successors[zeros as usize] = Some(successor);
            match successor {
                Some(next) => zeros = next,
                None => return turns,
            }
        }
        limit
    }

    fn successor(&self, evaluator: &mut Evaluator<'_>, zeros: u32) -> Option<u32> {
        let (pure_loop, ty) = (self.pure_loop, self.pure_loop.function[self.param].ty);
        evaluator.reset();
        evaluator.assume(self.param, self.end.class(ty, zeros).tracked());
        let edge = pure_loop.run_turn(evaluator, None)?;
        (!pure_loop.leaves_by(edge)).then_some(())?;
        (self.end).zeros(ty, evaluator.get(pure_loop.next(self.param)?))
    }

    /// Gives the header's parameters the values that they have after so many turns.
    pub fn skip(&self, evaluator: &mut Evaluator<'_>, turns: u32) {
        for &(param, progression) in &self.progressions {
            let initial = evaluator.get(progression.initial);
            evaluator.assume(param, progression.bits_after(initial, turns));
        }
    }
}
