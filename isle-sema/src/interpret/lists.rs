//! The operations on lists. A list is a chain of interned pairs, so its tails cost nothing.

use super::{FaultKind, Heap, Value};
use crate::{Cut, List, ListFunction};

impl Heap {
    /// The list itself and each of its tails, down to the empty one.
    fn tails(&self, list: Value) -> Result<Vec<Value>, FaultKind> {
        let rest = |&tail: &Value| self.data(tail)?.fields.get(1).copied();
        let tails: Vec<Value> = std::iter::successors(Some(list), rest).collect();
        match tails[tails.len() - 1] {
            Value::Const(id) => Err(FaultKind::UnknownConstant(id)),
            _ => Ok(tails),
        }
    }

    /// The first item of each of these tails that has one.
    fn firsts(&self, tails: &[Value]) -> impl DoubleEndedIterator<Item = Value> {
        tails
            .iter()
            .filter_map(|&tail| self.data(tail)?.fields.first().copied())
    }

    /// The items of a list.
    pub fn items(&self, list: Value) -> Result<Vec<Value>, FaultKind> {
        Ok(self.firsts(&self.tails(list)?).collect())
    }

    fn prepend(&mut self, list: List, items: Vec<Value>, rest: Value) -> Value {
        items
            .into_iter()
            .rfold(rest, |rest, item| self.intern(list.pair(), &[item, rest]))
    }

    /// `list` is the type of the result, if that is one.
    pub(super) fn apply(
        &mut self,
        function: &ListFunction,
        list: Option<List>,
        args: &[Value],
    ) -> Result<Value, FaultKind> {
        let (ListFunction::Build(spliced), Some(list)) = (function, list) else {
            let length = self.tails(args[0])?.len() - 1;
            return Ok(isle_syntax::Integer::from(length as u128).into());
        };
        let (rest, args) = match (spliced.last(), args.split_last()) {
            (Some(true), Some((&last, others))) => (last, others),
            _ => (self.intern(list.empty(), &[]), args),
        };
        let mut items = Vec::new();
        for (&arg, &is_spliced) in args.iter().zip(spliced) {
            match is_spliced {
                true => items.extend(self.items(arg)?),
                false => items.push(arg),
            }
            if items.len() > super::MAX_VALUES {
                return Err(FaultKind::TooManyValues);
            }
        }
        Ok(self.prepend(list, items, rest))
    }

    /// The back of the list for each way to cut it.
    pub(super) fn backs(&self, cut: Cut, list: Value) -> Result<Vec<Value>, FaultKind> {
        let tails = self.tails(list)?;
        Ok(match cut {
            Cut::Anywhere => tails,
            Cut::BeforeLast(count) => Vec::from_iter(tails.into_iter().nth_back(count)),
        })
    }

    /// What comes before one of the [`backs`](Self::backs) of `whole`.
    pub(super) fn front(&mut self, list: List, whole: Value, back: Value) -> Value {
        let (mut items, mut rest) = (Vec::new(), whole);
        while let Some(pair) = self.data(rest).filter(|_| rest != back) {
            items.push(pair.fields[0]);
            rest = pair.fields[1];
        }
        let empty = self.intern(list.empty(), &[]);
        self.prepend(list, items, empty)
    }
}
