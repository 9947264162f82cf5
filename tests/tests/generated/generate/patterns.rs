//! Patterns. Each adds the variables that it binds to the scope.

use super::text::{either, list, replace_atoms};
use super::{Generator, Role, Term, Ty};
use crate::world::Dice;

impl Generator {
    pub(super) fn pattern(&mut self, ty: Ty, seed: u64, depth: u32) -> String {
        let mut dice = self.node(seed);
        // A rule that leaves out a test of its theme is less specific than its fellows.
        if self.dice.chance(self.straying / 2) {
            return self.bind(ty, &mut dice);
        }
        let compound = match dice.below(20) {
            _ if depth == 0 => None,
            0..8 if self.types[ty].element.is_some() => self.list_pattern(ty, &mut dice, depth),
            0..10 => self.term_pattern(ty, &mut dice, depth),
            10 => self.converted_pattern(ty, &mut dice, depth),
            11 => {
                let parts = [(); 2].map(|()| self.pattern(ty, dice.roll(), depth - 1));
                Some(list("and", &parts))
            }
            12 if !self.context.in_alternative => {
                let name = self.variable(&mut dice);
                let inner = self.pattern(ty, dice.roll(), depth);
                self.context.scope.push((name.clone(), ty));
                Some(either(
                    &format!("{name} @ {inner}"),
                    &format!("(and {name} {inner})"),
                ))
            }
            13 | 14 => Some(self.alternatives(ty, &mut dice, depth)),
            15 => self.negation(ty, &mut dice, depth),
            16 if self.types[ty].is_int => {
                let (low, high) = dice.one_of(&[(0, 1), (0, 2), (1, 2), (1, 9), (2, 2), (8, 127)]);
                let each = Vec::from_iter((low..=high).map(|value| value.to_string()));
                let range = format!("(range {low} {high})");
                Some(if high < 3 {
                    either(&range, &list("or", &each))
                } else {
                    range
                })
            }
            17 => self.term_and_its_negation(ty, &mut dice, depth),
            _ => None,
        };
        compound.unwrap_or_else(|| self.leaf(ty, &mut dice))
    }

    fn negation(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        let inner = self.within(
            |context| context.in_alternative = true,
            |this| {
                let mut tries = (0..4).map(|_| this.pattern(ty, dice.roll(), depth));
                tries.find(|inner| inner != "_")
            },
        );
        Some(format!("(not {})", inner?))
    }

    /// The two calls have the same input, and so may be taken for one.
    fn term_and_its_negation(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        let multi = dice.pick(self.matchers(ty).filter(|term| term.effects.multi));
        let term = multi.or(dice.pick(self.matchers(ty)))?.clone();
        let negated = self.within(
            |context| context.in_alternative = true,
            |this| this.pattern_of(&term, dice, depth),
        );
        let plain = self.pattern_of(&term, dice, depth);
        Some(format!("(and (not {negated}) {plain})"))
    }

    fn leaf(&mut self, ty: Ty, dice: &mut Dice) -> String {
        let test = match dice.below(10) {
            0..4 => dice.pick(self.types[ty].atoms.clone()),
            4..6 if !self.types[ty].once => dice.pick(self.variables_of(ty)),
            _ => None,
        };
        test.unwrap_or_else(|| self.bind(ty, dice))
    }

    pub(super) fn bind(&mut self, ty: Ty, dice: &mut Dice) -> String {
        if self.context.in_alternative || dice.chance(20) {
            return "_".into();
        }
        let name = self.variable(dice);
        self.context.scope.push((name.clone(), ty));
        name
    }

    fn matchers(&self, ty: Ty) -> impl Iterator<Item = &Term> {
        let context = &self.context;
        self.terms.iter().filter(move |term| {
            let usable = match term.role {
                Role::Constructor => false,
                Role::Extractor { stateful } => !stateful || context.may_be_stateful,
                Role::Variant | Role::Macro { .. } => true,
            };
            // Its expansion would not know whether the macro is used inside a `comm`.
            let depends_on_use = context.in_macro && matches!(term.commutative, Some((_, false)));
            let is_allowed = !term.effects.multi || context.allowed.multi;
            term.result == ty && usable && is_allowed && !depends_on_use
        })
    }

    pub(super) fn term_pattern(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        let term = dice.pick(self.matchers(ty))?.clone();
        Some(self.pattern_of(&term, dice, depth))
    }

    fn pattern_of(&mut self, term: &Term, dice: &mut Dice, depth: u32) -> String {
        let opens_comm = term.commutative.is_some() && !self.context.in_macro && dice.chance(60);
        let outer = self.context.in_comm;
        self.context.in_comm |= opens_comm;
        let text = self.apply(term, |this, position, is_leaf| {
            let depth = if is_leaf { 0 } else { depth - 1 };
            this.pattern(term.params[position], dice.roll(), depth)
        });
        self.context.in_comm = outer;
        match opens_comm {
            true => either(&format!("(comm {text})"), &text),
            false => text,
        }
    }

    /// A term with the given arguments. Where the order of two choices would depend on how `comm`
    /// is expanded, `arg` is asked for a leaf.
    fn apply(
        &mut self,
        term: &Term,
        mut arg: impl FnMut(&mut Self, usize, bool) -> String,
    ) -> String {
        let commuted = term.commutative;
        let commuted = commuted.filter(|&(_, always)| always || self.context.in_comm);
        let is_macro = matches!(term.role, Role::Macro { .. });
        let args = (0..term.params.len()).map(|position| {
            let is_leaf = commuted.is_some_and(|(pair, _)| is_macro || !pair.contains(&position));
            arg(self, position, is_leaf)
        });
        let args: Vec<String> = args.collect();
        let written = list(&term.name, &args);
        let plain = match (&term.role, commuted) {
            (Role::Macro { .. }, Some(_)) => format!("(comm {written})"),
            (
                Role::Macro {
                    params,
                    locals,
                    body,
                },
                None,
            ) => {
                let suffix = self.dice.roll() as u32;
                replace_atoms(body, |atom| {
                    let param = params.iter().position(|param| param == atom);
                    let is_local = locals.iter().any(|local| local == atom);
                    (param.map(|position| args[position].clone()))
                        .or(is_local.then(|| format!("{atom}{suffix}")))
                })
            }
            (_, Some(([a, b], _))) => {
                let swapped = args.iter().enumerate().map(|(position, arg)| {
                    let mut alone = vec!["_".to_string(); args.len()];
                    alone[if position == a {
                        b
                    } else if position == b {
                        a
                    } else {
                        position
                    }] = arg.clone();
                    list(&term.name, &alone)
                });
                format!("(or {written} {})", list("and", &Vec::from_iter(swapped)))
            }
            _ => {
                let mut shortened = args.clone();
                let start = args.iter().position(|arg| arg == "_").unwrap_or(args.len());
                let run = args[start..].iter().take_while(|arg| *arg == "_").count();
                shortened.splice(start..start + run, ["..".to_owned()]);
                return if self.dice.chance(20) {
                    either(&list(&term.name, &shortened), &written)
                } else {
                    written
                };
            }
        };
        either(&written, &plain)
    }

    fn converted_pattern(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        let converters = self.converters.iter().filter(|other| other.has_extractor);
        let terms = converters.map(|converter| &converter.term);
        let term = dice.pick(terms.filter(|term| term.result == ty))?.clone();
        let inner = self.term_pattern(term.params[0], dice, depth)?;
        let explicit = format!("({} {inner})", term.name);
        Some(either(&inner, &explicit))
    }

    /// An `or` whose alternatives bind nothing, or one variable in different places.
    fn alternatives(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> String {
        let fields = self.matchers(ty).flat_map(|term| term.params.clone());
        let bound = dice.pick(fields).filter(|_| dice.chance(60));
        let bound = bound.filter(|_| !self.context.in_alternative);
        let bound = bound.map(|field| (self.variable(dice), field));
        let parts = self.within(
            |context| context.in_alternative = true,
            |this| {
                let parts = (0..2 + dice.below(2)).map(|_| match &bound {
                    Some(var) => this.binding_of(var, ty, dice, depth),
                    None => this.pattern(ty, dice.roll(), depth - 1),
                });
                parts.collect::<Vec<_>>()
            },
        );
        self.context.scope.extend(bound);
        list("or", &parts)
    }

    fn binding_of(&mut self, var: &(String, Ty), ty: Ty, dice: &mut Dice, depth: u32) -> String {
        let holders = self
            .matchers(ty)
            .filter(|term| term.params.contains(&var.1));
        let term = dice.pick(holders).unwrap().clone();
        let positions = (0..term.params.len()).filter(|&at| term.params[at] == var.1);
        let chosen = dice.pick(positions);
        self.apply(&term, |this, position, is_leaf| {
            let depth = if is_leaf { 0 } else { depth - 1 };
            match Some(position) == chosen {
                true => var.0.clone(),
                false => this.pattern(term.params[position], dice.roll(), depth),
            }
        })
    }
}
