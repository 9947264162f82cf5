//! Terms with rules. Each may call those before it, and itself on a smaller counter.

use std::collections::HashSet;

use super::text::{Spelling, atoms, either, list, spell};
use super::{BOOL, COUNTER, Effects, FINGERPRINT, Generator, Term};
use crate::world::Dice;

/// Below that of any other rule.
const FALLBACK_PRIORITY: i32 = -9;

impl Generator {
    pub(super) fn define_terms(&mut self) {
        for _ in 0..2 + self.dice.below(3) {
            let rules = self.dice.one_of(&[1, 2, 3, 4, 6, 8, 10]);
            self.define_term(rules);
        }
        if self.dice.chance(5) {
            let rules = 50 + self.dice.below(100);
            self.define_term(rules);
        }
    }

    fn define_term(&mut self, rules: usize) {
        let (multi, any) = (self.dice.chance(22), self.random_type());
        let recursive = !multi && self.dice.chance(15);
        let mut term = Term {
            name: self.name("f"),
            params: self.random_params(if rules > 3 {
                &[1, 2, 2, 3]
            } else {
                &[0, 1, 1, 2]
            }),
            result: self
                .dice
                .one_of(&[FINGERPRINT, FINGERPRINT, FINGERPRINT, BOOL, any, any]),
            effects: Effects {
                impure: self.dice.chance(55),
                partial: !multi && self.dice.chance(45),
                multi,
            },
            ..Term::default()
        };
        if recursive {
            term.params.insert(0, COUNTER);
        }
        let decl = self.signature(&term, recursive);
        self.line(decl);

        let themes = Vec::from_iter((0..1 + rules / 6).map(|_| self.dice.roll()));
        // How many priorities rules with equally many tests choose from.
        let spread = self.dice.one_of(&[1, 2, rules, rules, 3 * rules]);
        let spread = if rules > 20 { rules } else { spread };
        self.straying = self.dice.one_of(&[15, 25, 40]);
        let mut seen = HashSet::new();
        for _ in 0..rules * 4 {
            if seen.len() == rules {
                break;
            }
            let theme = self.dice.one_of(&themes);
            let recurs = recursive && self.dice.chance(50);
            let (left, body) = self.within(|_| {}, |this| this.rule(&term, theme, recurs));
            let spelled = spell(&left, Spelling::Sugar);
            let is_test = |atom: &&str| {
                !["_", "@", "and", "or", "not", "..", "comm", "if-let"].contains(atom)
                    && !self.vars_of_rule.contains(*atom)
            };
            let tests = Vec::from_iter(atoms(&spelled).skip(1).filter(is_test));
            // Of many rules, one with few tests or with another's would hide most.
            let is_wanted = rules < 3 || tests.len() > rules / 50;
            if !(is_wanted && seen.insert(tests.join(" "))) {
                continue;
            }
            let mut head = String::from("rule");
            if self.dice.chance(30) {
                head += &format!(" {}", self.name("rule"));
            }
            if spread > 1 && !multi {
                let bonus = tests.len().min(6) * spread * 2 / 3;
                head += &format!(" {}", (bonus + self.dice.below(spread)) as i64 - 1);
            }
            self.line(format!("({head} {left} {body})"));
        }
        // A gap in a pure term would make its panic depend on which calls happen to be shared.
        let needs_fallback = match term.effects {
            Effects { multi: true, .. } => false,
            Effects { partial: true, .. } => self.dice.chance(30),
            Effects { impure, .. } => !impure || self.dice.chance(90),
        };
        if needs_fallback {
            let wildcards = vec!["_".to_string(); term.params.len()];
            let (pattern, seed) = (list(&term.name, &wildcards), self.dice.roll());
            let body = self.right_side(term.result, seed, 0);
            self.line(format!("(rule {FALLBACK_PRIORITY} {pattern} {body})"));
        }
        self.terms.push(term);
    }

    /// A left side with its guards, and a right side.
    fn rule(&mut self, term: &Term, theme: u64, recurs: bool) -> (String, String) {
        let mut dice = Dice::new(theme);
        self.vars_of_rule.clear();
        self.context.may_be_stateful = term.effects.impure;
        self.context.allowed = Effects {
            impure: false,
            partial: true,
            multi: term.effects.multi,
        };
        let depth = dice.one_of(&[1, 2, 2, 3]);
        let mut args = Vec::from_iter(
            term.params
                .iter()
                .map(|&ty| self.pattern(ty, dice.roll(), depth)),
        );
        let mut guards = Vec::new();
        for seed in [dice.roll(), dice.roll()] {
            if self.dice.chance(30) {
                guards.extend(self.guard(seed));
            }
        }
        self.context.allowed = term.effects;
        let body = if recurs {
            args[0] = format!("(and count {})", args[0]);
            guards.push("(if-let less (u32_checked_ilog2 count))".into());
            self.recursion(term, &mut dice)
        } else {
            let depth = self.dice.one_of(&[1, 2, 2, 3]);
            self.right_side(term.result, dice.roll(), depth)
        };
        (
            format!("{} {}", list(&term.name, &args), guards.join(" ")),
            body,
        )
    }

    /// A right side that calls its own term, as a tail call or not.
    fn recursion(&mut self, term: &Term, dice: &mut Dice) -> String {
        let rest = term.params[1..]
            .iter()
            .map(|&ty| self.expr(ty, dice.roll(), 1));
        let call = list(&format!("{} less", term.name), &Vec::from_iter(rest));
        if self.dice.chance(60) {
            return call;
        }
        self.context.scope.push(("inner".into(), term.result));
        let body = self.right_side(term.result, dice.roll(), 2);
        let ty = &self.types[term.result].name;
        format!("(let ((inner {ty} {call})) {body})")
    }

    fn guard(&mut self, seed: u64) -> Option<String> {
        let mut dice = self.node(seed);
        Some(match dice.below(10) {
            0..3 => {
                let (test, _) = self.call(|term| term.result == BOOL, &mut dice, 2)?;
                let (word, value) = dice.one_of(&[("when", true), ("if", true), ("unless", false)]);
                either(
                    &format!("({word} {test})"),
                    &format!("(if-let {value} {test})"),
                )
            }
            3 => {
                let can_fail = |term: &Term| term.effects.partial && term.result != BOOL;
                let (call, _) = self.call(can_fail, &mut dice, 2)?;
                either(&format!("(if {call})"), &format!("(if-let _ {call})"))
            }
            _ => {
                let depth = dice.one_of(&[1, 2, 2, 3]);
                let (subject, ty) = self.subject(&mut dice, depth)?;
                format!("(if-let {} {subject})", self.pattern(ty, dice.roll(), 2))
            }
        })
    }
}
