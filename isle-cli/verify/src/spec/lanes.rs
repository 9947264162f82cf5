//! The expressions that work on each lane of a vector.

use super::evaluate::{Env, Hint, Outcome};
use super::expr::Lanes;
use super::{Evaluator, Expr, Gap, GapKind, Value};
use crate::logic::Term;

impl<'s> Evaluator<'_, 's> {
    /// Evaluates the body with each name standing for one lane of its vector.
    pub(super) fn each_lane(
        &mut self,
        combine: Lanes,
        vectors: &'s [(String, Expr)],
        body: &'s Expr,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        let (mut wholes, mut count) = (Vec::new(), None);
        for (name, vector) in vectors {
            let value = self.value(vector, env, None)?;
            wholes.push((name, self.as_bits(&value, vector.span)?));
            if *count.get_or_insert(value.lanes()) != value.lanes() {
                let message = "this has another number of lanes than the first vector";
                return Err(Gap::new(GapKind::Mismatch, vector.span, message));
            }
        }
        let (count, mut results) = (count.unwrap_or(1), Vec::new());
        for index in (0..count).rev() {
            let mut inner = env.clone();
            for &(name, whole) in &wholes {
                inner = inner.with(name, None, self.lane(whole, index, count).into());
            }
            results.push(if combine == Lanes::Map {
                let whole = hint
                    .filter(|hint| hint.lanes() == count)
                    .and_then(Value::term);
                let whole =
                    whole.filter(|_| hint.is_some_and(|hint| hint.shape(self.terms).is_some()));
                let hint = whole.map(|whole| self.lane(whole, index, count));
                self.bits(body, &inner, hint.as_ref())?
            } else {
                self.boolean(body, &inner)?
            });
        }
        Ok(match combine {
            Lanes::Map => Value::vector(self.join(&results, body.span)?, count),
            Lanes::All => Value::Scalar(self.terms.all(&results)),
            Lanes::Any => Value::Scalar(self.terms.any(&results)),
        })
    }

    fn lane(&mut self, whole: Term, index: u32, count: u32) -> Value<'s> {
        let width = self.terms.width(whole) / count;
        Value::Scalar(self.terms.extract(whole, index * width, width))
    }
}
