//! Lists, as numbers that only tell one list from another. The empty list is 0, and a list's first
//! item and its rest are uninterpreted functions of its number.

use isle_syntax::Span;

use super::evaluate::{Env, Outcome};
use super::{Evaluator, Expr, Gap, GapKind, Value};
use crate::logic::{Term, Terms};

/// The width of any value whose type has no model.
const OPAQUE_WIDTH: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub enum ListOperator {
    IsEmpty,
    First,
    Rest,
}

// The spaces keep these functions apart from those that specs name.
impl Terms {
    pub fn empty_list(&mut self) -> Term {
        self.bits(OPAQUE_WIDTH, 0)
    }

    pub fn is_empty_list(&mut self, list: Term) -> Term {
        let empty = self.empty_list();
        self.equal(list, empty)
    }

    pub fn first_item(&mut self, list: Term, width: u32) -> Term {
        self.apply("list first", list, width)
    }

    /// Not the same function as for bits, which would show the number that stands for the item.
    pub fn first_opaque_item(&mut self, list: Term) -> Term {
        self.apply("list first opaque", list, OPAQUE_WIDTH)
    }

    pub fn other_items(&mut self, list: Term) -> Term {
        self.apply("list rest", list, OPAQUE_WIDTH)
    }

    pub fn prepend(&mut self, item: Term, is_opaque: bool, rest: Term) -> Term {
        let both = self.concat(item, rest);
        let name = if is_opaque {
            "list pair opaque"
        } else {
            "list pair"
        };
        self.apply(name, both, OPAQUE_WIDTH)
    }
}

impl<'s> Evaluator<'_, 's> {
    /// The list is the last operand.
    pub(super) fn list_operator(
        &mut self,
        operator: ListOperator,
        args: &'s [Expr],
        span: Span,
        env: &Env<'s>,
    ) -> Outcome<Value<'s>> {
        let Value::Opaque(list) = self.value(&args[args.len() - 1], env, None)? else {
            return Err(Gap::new(GapKind::Faulty, span, "expected a list"));
        };
        Ok(match operator {
            ListOperator::IsEmpty => Value::Scalar(self.terms.is_empty_list(list)),
            ListOperator::Rest => Value::Opaque(self.terms.other_items(list)),
            ListOperator::First if args.len() == 1 => {
                Value::Opaque(self.terms.first_opaque_item(list))
            }
            ListOperator::First => {
                let width = self.width(&args[0], env)?;
                Value::Scalar(self.terms.first_item(list, width))
            }
        })
    }
}
