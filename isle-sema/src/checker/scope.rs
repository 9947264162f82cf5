//! What the names in a pattern mean: those of the rule, or those of one use of a macro.

use isle_syntax::Sexp;
use isle_syntax::ast::Name;

use crate::TermId;

pub(super) struct Scope<'a, 's> {
    pub id: u32,
    pub expansion: Option<Expansion<'a, 's>>,
}

/// One use of a macro.
pub(super) struct Expansion<'a, 's> {
    pub term: TermId,
    pub params: &'a [Name<'a>],
    /// None where the parameter is a variable of the macro's own scope.
    pub args: &'s [Option<Sexp<'a>>],
    /// Those variables are to be swapped.
    pub swaps: bool,
    pub caller: &'s Scope<'a, 's>,
}

impl<'a> Scope<'a, '_> {
    pub const RULE: Self = Scope {
        id: 0,
        expansion: None,
    };

    pub fn is_within(&self, term: TermId) -> bool {
        self.expansion
            .as_ref()
            .is_some_and(|expansion| expansion.term == term || expansion.caller.is_within(term))
    }

    /// What was written for a macro's parameter, or else the item itself.
    pub fn argument(&self, item: Sexp<'a>) -> Option<Sexp<'a>> {
        let Some(expansion) = &self.expansion else {
            return Some(item);
        };
        match expansion
            .params
            .iter()
            .position(|param| item.atom() == Some(param.text))
        {
            Some(position) => expansion.caller.argument(expansion.args[position]?),
            None => Some(item),
        }
    }
}
