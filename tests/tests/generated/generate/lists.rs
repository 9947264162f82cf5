//! List types, patterns and expressions.

use super::text::list;
use super::{Generator, Ty};
use crate::world::Dice;

impl Generator {
    /// Perhaps adds a list of one of the types so far.
    pub(super) fn declare_list(&mut self) {
        let element = self.random_type();
        let name = format!("(list {})", self.types[element].name);
        let is_new = self.types.iter().all(|ty| ty.name != name);
        if is_new && !self.types[element].once && self.dice.chance(25) {
            let ty = self.add_type(&name, "(list)");
            (self.types[ty].element, self.types[ty].region) =
                (Some(element), self.types[element].region);
        }
    }

    pub(super) fn list_pattern(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        let element = self.types[ty].element?;
        let shape = dice.one_of(&[
            "i", "ii", "i.", "i.", "ii.", ".i", "i.i", ".i.", ".i.", ".ii.", ".i.i.", "..",
        ]);
        let parts = shape.chars().map(|part| match part {
            'i' => self.pattern(element, dice.roll(), depth - 1),
            _ => {
                let bound = dice.pick(self.variables_of(ty)).filter(|_| dice.chance(15));
                // A segment in a macro is always local, since only a name can follow the dots.
                let name = if self.context.in_macro {
                    String::new()
                } else {
                    bound.unwrap_or_else(|| self.bind(ty, dice))
                };
                format!(
                    "..{}",
                    if name.starts_with(char::is_alphabetic) {
                        &name
                    } else {
                        self.unbind(&name)
                    }
                )
            }
        });
        Some(list("list", &Vec::from_iter(parts)))
    }

    /// Takes a name out of the scope, if it is the latest there, and gives the empty one.
    fn unbind(&mut self, name: &str) -> &'static str {
        self.context.scope.pop_if(|var| var.0 == name);
        ""
    }

    pub(super) fn list_expr(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        if self.types[ty].name == "u64" {
            let lists = self
                .context
                .scope
                .iter()
                .filter(|var| self.types[var.1].element.is_some());
            return Some(format!("(usize_as_u64 (length {}))", dice.pick(lists)?.0));
        }
        let element = self.types[ty].element?;
        let sources =
            (0..self.types.len()).filter_map(|source| Some((source, self.types[source].element?)));
        let maps = sources.flat_map(|(source, from)| {
            let fits = move |term: &&super::Term| {
                term.params == [from] && term.result == element && !term.effects.multi
            };
            self.terms
                .iter()
                .filter(fits)
                .filter(|term| self.may_call(term))
                .map(move |term| (term.name.clone(), source))
        });
        if let Some((term, source)) = dice.pick(maps).filter(|_| dice.chance(60)) {
            return Some(format!(
                "(map {term} {})",
                self.expr(source, dice.roll(), depth - 1)
            ));
        }
        let parts = (0..1 + dice.below(3)).map(|_| match dice.chance(40) {
            true => format!(".. {}", self.expr(ty, dice.roll(), depth - 1)),
            false => self.expr(element, dice.roll(), depth - 1),
        });
        Some(list("list", &Vec::from_iter(parts)))
    }
}
