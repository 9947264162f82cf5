//! Expressions, with only the effects that the context allows.

use super::text::{either, list};
use super::{BOOL, Context, FINGERPRINT, Generator, Role, Term, Ty};
use crate::world::Dice;

impl Generator {
    pub(super) fn expr(&mut self, ty: Ty, seed: u64, depth: u32) -> String {
        let mut dice = self.node(seed);
        let chosen = match dice.below(20) {
            _ if depth == 0 => None,
            0..4 | 16..20 if self.types[ty].element.is_some() => {
                self.list_expr(ty, &mut dice, depth)
            }
            16 => self.list_expr(ty, &mut dice, depth),
            0..9 => self
                .call(|term| term.result == ty, &mut dice, depth)
                .map(|call| call.0),
            9 | 10 => self.converted(ty, &mut dice, depth),
            11..14 => Some(self.let_expr(ty, &mut dice, depth)),
            14 if depth > 1 => self.match_expr(ty, &mut dice, depth),
            15 if depth > 1 => {
                let condition = self.expr(BOOL, dice.roll(), depth - 1);
                let [yes, no] = [(); 2].map(|()| {
                    self.within(Context::enter_arm, |this| {
                        this.expr(ty, dice.roll(), depth - 1)
                    })
                });
                Some(either(
                    &format!("(if {condition} {yes} {no})"),
                    &format!("(match (let ((c bool {condition})) c) (true {yes}) (false {no}))"),
                ))
            }
            _ => None,
        };
        chosen.unwrap_or_else(|| self.simple(ty, &mut dice))
    }

    /// A variable, an atom, or else the first way to build the type.
    fn simple(&mut self, ty: Ty, dice: &mut Dice) -> String {
        let variable = dice.pick(self.variables_of(ty)).filter(|_| dice.chance(85));
        if let Some(name) = &variable
            && self.types[ty].once
            && dice.chance(80)
        {
            self.context.scope.retain(|var| var.0 != *name);
        }
        variable
            .or_else(|| dice.pick(self.types[ty].atoms.clone()))
            .unwrap_or_else(|| {
                let first = self.terms.iter().find(|term| term.result == ty).unwrap();
                self.call_of(&first.clone(), dice, 1)
            })
    }

    pub(super) fn may_call(&self, term: &Term) -> bool {
        let (wanted, allowed) = (term.effects, self.context.allowed);
        matches!(term.role, Role::Constructor | Role::Variant)
            && wanted.impure <= allowed.impure
            && wanted.partial <= allowed.partial
            && wanted.multi <= allowed.multi
    }

    /// A call of some term that is wanted, and its type.
    pub(super) fn call(
        &mut self,
        wanted: impl Fn(&Term) -> bool,
        dice: &mut Dice,
        depth: u32,
    ) -> Option<(String, Ty)> {
        let terms = self.terms.iter();
        let terms: Vec<_> = terms
            .filter(|term| wanted(term) && self.may_call(term))
            .collect();
        // Of two, the later: those with effects and with rules come last.
        let indices = [(); 2].map(|()| dice.pick(0..terms.len()));
        let term = terms[indices[0].max(indices[1])?].clone();
        Some((self.call_of(&term, dice, depth), term.result))
    }

    fn call_of(&mut self, term: &Term, dice: &mut Dice, depth: u32) -> String {
        let args = term.params.iter();
        let args = args.map(|&ty| self.expr(ty, dice.roll(), depth - 1));
        list(&term.name, &Vec::from_iter(args))
    }

    fn converted(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        let terms = self.converters.iter().map(|converter| &converter.term);
        let term = dice.pick(terms.filter(|term| term.result == ty && self.may_call(term)))?;
        let (name, from) = (term.name.clone(), term.params[0]);
        let inner = match dice.pick(self.variables_of(from)) {
            Some(variable) => variable,
            None => self.call(|term| term.result == from, dice, depth)?.0,
        };
        Some(either(&inner, &format!("({name} {inner})")))
    }

    fn let_expr(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> String {
        self.within(
            |_| {},
            |this| {
                let bindings = (0..1 + dice.below(3)).map(|_| this.let_binding(dice, depth));
                let bindings = Vec::from_iter(bindings).join(" ");
                let body = this.expr(ty, dice.roll(), depth - 1);
                format!("(let ({bindings}) {body})")
            },
        )
    }

    fn let_binding(&mut self, dice: &mut Dice, depth: u32) -> String {
        let wants_effect = dice.chance(60);
        let has_effect = |term: &Term| term.effects.impure || term.effects.partial;
        let call = self.call(|term| !wants_effect || has_effect(term), dice, depth);
        let is_inferred = call.is_some() && dice.chance(30);
        let (value, ty) = call.unwrap_or_else(|| (self.expr(FINGERPRINT, 0, 0), FINGERPRINT));
        let shadowed = dice.pick(&self.context.scope).filter(|_| dice.chance(15));
        let name = match shadowed {
            Some(var) => var.0.clone(),
            None if dice.chance(15) => "_".into(),
            None => self.variable(dice),
        };
        if name != "_" {
            self.context.scope.retain(|var| var.0 != name);
            self.context.scope.push((name.clone(), ty));
        }
        let ty = &self.types[ty].name;
        format!(
            "({name} {} {value})",
            either(if is_inferred { "" } else { ty }, ty)
        )
    }

    /// A variable or a call: something whose type can be seen.
    pub(super) fn subject(&mut self, dice: &mut Dice, depth: u32) -> Option<(String, Ty)> {
        let variable = dice.pick(self.context.scope.clone());
        (variable.filter(|_| dice.chance(30))).or_else(|| self.call(|_| true, dice, depth))
    }

    fn match_expr(&mut self, ty: Ty, dice: &mut Dice, depth: u32) -> Option<String> {
        let (subject, subject_type) = self.subject(dice, depth - 1)?;
        let mut items = vec![subject];
        for _ in 0..1 + dice.below(3) {
            let arm = |this: &mut Generator| {
                let pattern = (this.term_pattern(subject_type, dice, 2))
                    .or_else(|| dice.pick(this.types[subject_type].atoms.clone()))?;
                let body = this.expr(ty, dice.roll(), depth - 1);
                Some(format!("({pattern} {body})"))
            };
            items.extend(self.within(Context::enter_arm, arm));
        }
        if items.len() == 1 || !self.context.allowed.partial || dice.chance(50) {
            let last = self.within(Context::enter_arm, |this| {
                this.expr(ty, dice.roll(), depth - 1)
            });
            items.push(format!("(_ {last})"));
        }
        Some(list("match", &items))
    }

    /// A right side. Most that give a fingerprint show which rule it is, and what it bound.
    pub(super) fn right_side(&mut self, ty: Ty, seed: u64, depth: u32) -> String {
        if ty != FINGERPRINT || self.dice.chance(15) {
            return self.expr(ty, seed, depth);
        }
        let mut dice = Dice::new(self.dice.roll());
        let own = (dice.roll() >> 48).to_string();
        let variable = dice.pick(self.context.scope.clone());
        let rest = match variable.filter(|_| dice.chance(50)) {
            Some((name, ty)) => {
                let is_digest = |term: &&Term| term.params == [ty] && term.result == FINGERPRINT;
                let mut digests = self.terms.iter().filter(is_digest);
                let digest = digests.find(|term| self.may_call(term)).unwrap();
                format!("({} {name})", digest.name)
            }
            None if dice.chance(30) => return own,
            None => self.expr(ty, seed, depth),
        };
        format!("(u64_xor {own} {rest})")
    }
}
