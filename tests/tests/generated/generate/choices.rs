//! A term whose rules are thick with `or`, `comm` and `multi` extractors, and whose results show
//! every variable. In other terms it seldom shows which of several ways to match was taken.

use super::Generator;
use super::text::list;
use crate::world::Dice;

const DECLARATIONS: [&str; 5] = [
    "(type Duo (enum (Both u8 u8) (Also u8 u8) (One u8))) (commutative Duo.Both 0 1)",
    "(type Quad (struct Duo Duo)) (commutative Quad 0 1)",
    "(decl pure partial probe (u8) u8) (extern constructor probe probe)",
    "(decl pure blend (u64 u8) u64) (extern constructor blend blend)",
    "(decl multi each (u8) u8) (extern extractor each each)",
];

/// One rule being written. Its variables are `n0`, `n1` and so on.
struct Rule {
    dice: Dice,
    multi: bool,
    vars: usize,
}

impl Generator {
    pub(super) fn define_choosing_term(&mut self) {
        DECLARATIONS.iter().for_each(|line| self.line(*line));
        let multi = self.dice.chance(35);
        let flag = if multi { "multi" } else { "partial" };
        self.line(format!("(decl {flag} choose (Quad Duo) u64)"));
        let theme = self.dice.roll();
        for priority in 0..2 + self.dice.below(3) {
            let seed = if self.dice.chance(60) {
                theme
            } else {
                self.dice.roll()
            };
            let mut rule = Rule {
                dice: Dice::new(seed),
                multi,
                vars: 0,
            };
            let quad = format!("(Quad {} {})", rule.duo(), rule.duo());
            let pattern = format!("(choose {} {})", rule.perhaps_comm(quad), rule.duo());
            rule.dice = Dice::new(self.dice.roll());
            let guards = Vec::from_iter((0..rule.dice.below(3)).map(|_| rule.guard())).join(" ");
            let blend = |rest, var| format!("(blend {rest} n{var})");
            let body = (0..rule.vars).fold(priority.to_string(), blend);
            let priority = if multi {
                String::new()
            } else {
                priority.to_string()
            };
            self.line(format!("(rule {priority} {pattern} {guards} {body})"));
        }
    }
}

impl Rule {
    fn perhaps_comm(&mut self, pattern: String) -> String {
        if self.dice.chance(65) {
            format!("(comm {pattern})")
        } else {
            pattern
        }
    }

    fn fresh(&mut self) -> String {
        self.vars += 1;
        match self.multi && self.dice.chance(25) {
            true => format!("(each n{})", self.vars - 1),
            false => format!("n{}", self.vars - 1),
        }
    }

    /// One of the first `bound` variables, or a literal.
    fn operand(&mut self, bound: usize) -> String {
        let var = self.dice.pick(0..bound);
        var.map_or("1".into(), |var| format!("n{var}"))
    }

    /// A pattern that binds nothing, and mostly matches.
    fn test(&mut self, bound: usize) -> String {
        let equal = self.operand(bound);
        let tests = [
            "_",
            "_",
            "_",
            "_",
            "(u8_nonzero _)",
            "(or 0 1)",
            "(not 1)",
            "(range 1 8)",
            "0",
            &equal,
        ];
        self.dice.one_of(&tests).into()
    }

    fn duo(&mut self) -> String {
        let bound = self.vars;
        let pattern = match self.dice.below(8) {
            0 | 1 => return "_".into(),
            2 | 3 => format!("(Duo.Both {} {})", self.fresh(), self.test(bound)),
            _ => {
                let var = self.fresh();
                let mut shapes = vec![
                    format!("(Duo.Both {var} {})", self.test(bound)),
                    format!("(Duo.Both {} {var})", self.test(bound)),
                    format!("(Duo.Also {var} {})", self.test(bound)),
                    format!("(Duo.Also {} {var})", self.test(bound)),
                    format!("(Duo.One {var})"),
                ];
                shapes.sort_by_cached_key(|_| self.dice.roll());
                shapes.truncate(2 + self.dice.below(3));
                list("or", &shapes)
            }
        };
        self.perhaps_comm(pattern)
    }

    fn guard(&mut self) -> String {
        let (a, b) = (self.operand(self.vars), self.operand(self.vars));
        match self.dice.below(3) {
            0 => format!("(when (u8_le {a} {b}))"),
            _ => format!("(if-let {} (probe {a}))", self.test(self.vars)),
        }
    }
}
