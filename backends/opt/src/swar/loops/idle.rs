//! Loops whose exit only saves time.
//!
//! ```text
//! while y != 0 { if y & 1 != 0 { sum ^= x }; x <<= 1; y >>= 1 }
//! ```
//!
//! After 32 turns `y` is zero whatever it was, and once it is zero a turn leaves `sum` alone. So the
//! loop may as well take all 32 turns every time, and then it can be copied out as straight code.

use super::{Exit, LastUsers, PureLoop};
use crate::swar::bits::{Bits, Evaluator, is_word};
use crate::swar::scan::End;
use isle_ir::Value;

/// A fixed course for a loop, which gives the same results as its own.
#[derive(Clone, Copy)]
pub struct Course {
    pub exit: usize,
    /// The loop takes the exit when it has passed its header this often, and not before.
    pub turns: usize,
}

impl PureLoop<'_> {
    pub fn fixed_course(&self, users: &LastUsers) -> Option<Course> {
        let (exit, evaluator) = (self.only_exit()?, &mut self.evaluator());
        self.params().values().find_map(|word| {
            let turns = self.turns_to_zero(word, evaluator)?;
            let is_zero_at_exit = |evaluator: &mut Evaluator<'_>, value| {
                let ends_on = |end| self.ends_only_if_zero(exit, word, end, value, evaluator);
                End::BOTH.into_iter().any(ends_on)
            };
            // Whether the word is zero in the turn that ends the loop, and in the one that would follow.
            let is_zero = [word, self.next(word)?].map(|value| is_zero_at_exit(evaluator, value));
            evaluator.reset();
            evaluator.assume(word, Bits::constant(0));
            let is_sure_to_end = evaluator.get(exit.condition).as_condition() == Some(exit.when);
            (is_sure_to_end && is_zero[1]).then_some(())?;

            // A result that is read before its step needs the loop to begin one turn more.
            let mut needs_more = turns == 0;
            let results = self.escaping(users);
            let results = results.iter().chain(self.arguments(exit.edge));
            for &value in results.filter(|&&value| self.holds(value)) {
                let (param, is_next) = self.as_state(value)?;
                let is_idle = self.is_idle(param, word, exit, evaluator);
                (is_idle && is_zero[usize::from(is_next)]).then_some(())?;
                needs_more |= !is_next;
            }
            Some(Course {
                exit: exit.edge,
                turns: turns + usize::from(needs_more),
            })
        })
    }

    /// After how many turns `word`, a parameter, is sure to be zero and to stay so.
    fn turns_to_zero(&self, word: Value, evaluator: &mut Evaluator<'_>) -> Option<usize> {
        let (initial, next) = (self.initial(word), self.next(word)?);
        let is_data = is_word(self.function[word].ty) && !self.function[initial].op.is_constant();
        evaluator.reset();
        let (mut bits, mut turns) = (is_data.then(|| evaluator.get(initial))?, 0);
        loop {
            evaluator.reset();
            evaluator.assume(word, bits);
            let after = evaluator.get(next);
            if bits.max() == 0 {
                return (after.max() == 0).then_some(turns);
            }
            (after != bits && turns < 64).then_some(())?;
            (bits, turns) = (after, turns + 1);
        }
    }

    /// Whether `value` is zero whenever the loop ends, judging by the zeros at one end of `word`.
    fn ends_only_if_zero(
        &self,
        exit: Exit,
        word: Value,
        end: End,
        value: Value,
        evaluator: &mut Evaluator<'_>,
    ) -> bool {
        let ty = self.function[word].ty;
        end.classes(ty, Bits::any(ty)).all(|(_, class)| {
            evaluator.reset();
            evaluator.assume(word, class);
            evaluator.get(exit.condition).as_condition() == Some(!exit.when)
                || evaluator.get(value).max() == 0
        })
    }

    /// Whether a turn in which `word` is zero leaves `param` as it is.
    fn is_idle(
        &self,
        param: Value,
        word: Value,
        exit: Exit,
        evaluator: &mut Evaluator<'_>,
    ) -> bool {
        let ty = self.function[param].ty;
        evaluator.reset();
        evaluator.assume(param, Bits::any(ty).tracked());
        evaluator.assume(word, Bits::constant(0));
        let before = evaluator.get(param);
        let back = self.run_turn(evaluator, Some(exit));
        let next = back.and(self.next(param));
        is_word(ty) && next.is_some_and(|next| evaluator.get(next) == before)
    }
}
