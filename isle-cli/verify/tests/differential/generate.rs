//! Random programs over the externs of [`PRELUDE`].

use fastrand::Rng;

use crate::host::PRELUDE;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Byte,
    Bool,
    Tree,
    Word,
}
use Type::*;

impl Type {
    fn name(self) -> &'static str {
        ["u8", "bool", "Tree", "Word"][self as usize]
    }

    /// A `require` that leaves few enough values to run them all.
    pub fn domain(self, name: &str) -> String {
        let bit = |field| format!("(= (extract 7 1 {field}) #b0000000)");
        match self {
            Byte => format!("(= (extract 6 2 {name}) #b00000)"),
            Tree => format!(
                "(match {name} ((Leaf) true) ((One a) {0}) ((Two a b) (and {0} {1})))",
                bit("a"),
                bit("b")
            ),
            Bool | Word => "true".to_owned(),
        }
    }
}

pub struct Generated {
    pub text: String,
    /// Those of `root`.
    pub params: [Type; 2],
    pub is_multi: bool,
    pub has_states: bool,
    /// The specs say all that the host does, and no documented limit of the verifier applies.
    pub is_exact: bool,
}

/// What a call may do, or what a place in a rule allows.
#[derive(Clone, Copy, Default)]
struct Effects {
    partial: bool,
    impure: bool,
    multi: bool,
}

const PURE: Effects = Effects {
    partial: false,
    impure: false,
    multi: false,
};
const PARTIAL: Effects = Effects {
    partial: true,
    ..PURE
};
const IMPURE: Effects = Effects {
    impure: true,
    ..PURE
};

/// Text in which each `?` stands for an argument, the types of those, and that of the whole.
#[derive(Clone)]
struct Form(String, Vec<Type>, Type, Effects);

fn forms(rows: &[(&str, &[Type], Type, Effects)]) -> Vec<Form> {
    rows.iter()
        .map(|&(text, args, ty, effects)| Form(text.to_owned(), args.to_vec(), ty, effects))
        .collect()
}

#[rustfmt::skip]
fn calls() -> Vec<Form> {
    forms(&[
        ("(u8_wrapping_add ? ?)", &[Byte, Byte], Byte, PURE), ("(u8_xor ? ?)", &[Byte, Byte], Byte, PURE),
        ("(u8_checked_sub ? ?)", &[Byte, Byte], Byte, PARTIAL), ("(u8_checked_div ? ?)", &[Byte, Byte], Byte, PARTIAL),
        ("(less_one ?)", &[Byte], Byte, PARTIAL), ("(to_byte ?)", &[Word], Byte, PURE),
        ("(u8_lt ? ?)", &[Byte, Byte], Bool, PURE), ("(u8_eq ? ?)", &[Byte, Byte], Bool, PURE),
        ("(bool_not ?)", &[Bool], Bool, PURE),
        ("(Tree.One ?)", &[Byte], Tree, PURE), ("(Tree.Two ? ?)", &[Byte, Byte], Tree, PURE),
        ("(flip ?)", &[Word], Word, PURE), ("(to_word ?)", &[Byte], Word, PURE), ("(if_wide ?)", &[Word], Word, PARTIAL),
    ])
}

#[rustfmt::skip]
fn patterns() -> Vec<Form> {
    forms(&[
        ("(half ?)", &[Byte], Byte, PURE), ("(digits ? ?)", &[Byte, Byte], Byte, PURE),
        ("(u8_nonzero ?)", &[Byte], Byte, PURE),
        ("(quarter ?)", &[Byte], Byte, PURE), ("(and ? ?)", &[Byte, Byte], Byte, PURE),
        ("(Tree.Leaf)", &[], Tree, PURE), ("(Tree.One ?)", &[Byte], Tree, PURE), ("(Tree.Two ? ?)", &[Byte, Byte], Tree, PURE),
        ("(bits ?)", &[Byte], Word, PURE), ("(range 2 129)", &[], Byte, PURE),
    ])
}

struct Generator<'r> {
    random: &'r mut Rng,
    calls: Vec<Form>,
    patterns: Vec<Form>,
    /// Those in scope.
    variables: Vec<(String, Type)>,
    names: usize,
    is_exact: bool,
}

impl Generator<'_> {
    fn chance(&mut self, one_in: u32) -> bool {
        self.random.u32(..one_in) == 0
    }

    fn any_type(&mut self) -> Type {
        [Byte, Byte, Byte, Byte, Bool, Tree, Word][self.random.usize(..7)]
    }

    fn bind(&mut self, ty: Type) -> String {
        self.names += 1;
        self.variables.push((format!("v{}", self.names), ty));
        format!("v{}", self.names)
    }

    fn variable(&mut self, ty: Type) -> Option<String> {
        let candidates: Vec<_> = self
            .variables
            .iter()
            .filter(|(_, own)| *own == ty)
            .collect();
        self.random.choice(candidates).map(|(name, _)| name.clone())
    }

    fn literal(&mut self, ty: Type) -> String {
        match ty {
            Byte => [0, 0, 1, 1, 2, 3, 64, 128, 129, 255][self.random.usize(..10)].to_string(),
            Bool => self.random.bool().to_string(),
            Tree => "(Tree.Leaf)".to_owned(),
            Word => "(to_word 5)".to_owned(),
        }
    }

    fn fill(
        &mut self,
        Form(text, args, ..): Form,
        mut arg: impl FnMut(&mut Self, Type) -> String,
    ) -> String {
        args.into_iter()
            .fold(text, |text, ty| text.replacen('?', &arg(self, ty), 1))
    }

    /// `may_bind` is false inside an `or`, whose alternatives must bind the same variables.
    fn pattern(&mut self, ty: Type, depth: u32, may_bind: bool) -> String {
        let forms: Vec<Form> = self
            .patterns
            .iter()
            .filter(|form| form.2 == ty)
            .cloned()
            .collect();
        match self.random.u32(..if depth == 0 { 6 } else { 13 }) {
            0..3 if may_bind => self.bind(ty),
            3 if ty != Word => self.literal(ty),
            4 if self.is_exact && !matches!(ty, Byte | Bool) => "_".to_owned(),
            4 => self.variable(ty).unwrap_or("_".to_owned()),
            6 if !self.is_exact && may_bind && ty == Byte => {
                let name = self.bind(Byte);
                let ways = [
                    "(half @)",
                    "(digits @ _)",
                    "(parts _ @)",
                    "(maybe @)",
                    "(and 129 @)",
                ];
                let [a, b] =
                    [(); 2].map(|()| ways[self.random.usize(..ways.len())].replace('@', &name));
                format!("(or {a} {b})")
            }
            5 if depth > 0 && ty != Word && self.chance(2) => {
                format!("(not {})", self.pattern(ty, depth - 1, false))
            }
            6 | 7 => {
                let [a, b] = [(); 2].map(|()| self.pattern(ty, depth - 1, false));
                format!("(or {a} {b})")
            }
            8.. if ty != Bool => {
                let form = forms[self.random.usize(..forms.len())].clone();
                let is_commutative = ["(digits", "(Tree.Two", "(halves"]
                    .iter()
                    .any(|name| form.0.starts_with(name));
                let text = self.fill(form, |this, ty| this.pattern(ty, depth - 1, may_bind));
                if is_commutative && !self.is_exact && self.chance(2) {
                    format!("(comm {text})")
                } else {
                    text
                }
            }
            _ => "_".to_owned(),
        }
    }

    /// A pattern that some value does not match, as a rule before another should have.
    fn test(&mut self, ty: Type) -> String {
        let scope = self.variables.len();
        loop {
            let pattern = self.pattern(ty, 2, true);
            let mut words = pattern
                .split(['(', ')', ' '])
                .filter(|word| !word.is_empty());
            let is_test = |word: &str| {
                !(word.starts_with(['v', '_'])
                    || ["or", "and", "comm", "digits", "bits"].contains(&word))
            };
            if words.any(is_test) {
                return pattern;
            }
            self.variables.truncate(scope);
        }
    }

    fn expr(&mut self, ty: Type, depth: u32, allowed: Effects) -> String {
        let scope = self.variables.len();
        let text = match self.random.u32(..if depth == 0 { 3 } else { 13 }) {
            0..3 => self
                .variable(ty)
                .filter(|_| !self.chance(8))
                .unwrap_or_else(|| self.literal(ty)),
            // The variable may well go unused.
            3 | 4 => {
                let own = self.any_type();
                let (value, name) = (self.expr(own, depth - 1, allowed), self.bind(own));
                format!(
                    "(let (({name} {} {value})) {})",
                    own.name(),
                    self.expr(ty, depth - 1, allowed)
                )
            }
            5 => {
                let own = [Byte, Byte, Bool, Tree][self.random.usize(..4)];
                let (subject, name) = (self.expr(own, depth - 1, allowed), self.bind(own));
                let otherwise = self.expr(ty, depth - 1, allowed);
                let pattern = self.test(own);
                let arm = self.expr(ty, depth - 1, allowed);
                format!(
                    "(let (({name} {} {subject})) (match {name} ({pattern} {arm}) (_ {otherwise})))",
                    own.name()
                )
            }
            _ => {
                let is_allowed = |Form(_, _, own, needs): &&Form| {
                    *own == ty
                        && needs.partial <= allowed.partial
                        && needs.impure <= allowed.impure
                        && needs.multi <= allowed.multi
                };
                let forms: Vec<&Form> = self.calls.iter().filter(is_allowed).collect();
                // The later ones, which are the helpers and the effects, more often.
                let form = forms[self
                    .random
                    .usize(..forms.len())
                    .max(self.random.usize(..forms.len()))]
                .clone();
                self.fill(form, |this, ty| this.expr(ty, depth - 1, allowed))
            }
        };
        self.variables.truncate(scope);
        text
    }

    fn guard(&mut self, multi: bool) -> String {
        let (ty, allowed) = (self.any_type(), Effects { multi, ..PARTIAL });
        if self.chance(2) {
            let word = if self.chance(2) { "when" } else { "unless" };
            return format!(" ({word} {})", self.expr(Bool, 2, allowed));
        }
        let value = self.expr(ty, 2, allowed);
        let value = format!("(let ((it {} {value})) it)", ty.name());
        format!(" (if-let {} {value})", self.pattern(ty, 1, true))
    }

    /// Adds a term that the checker accepts.
    fn add_term(
        &mut self,
        text: &mut String,
        name: &str,
        params: &[Type],
        result: Type,
        effects: Effects,
        count: usize,
    ) {
        let mut attempts = std::iter::repeat_with(|| {
            text.clone() + &self.term(name, params, result, effects, count)
        });
        let is_valid = |text: &String| crate::check(text, &Default::default()).is_some();
        *text = attempts.find(is_valid).expect("there is no end to them");
    }

    /// The last rule matches every input, unless the term can fail.
    fn term(
        &mut self,
        name: &str,
        params: &[Type],
        result: Type,
        effects: Effects,
        count: usize,
    ) -> String {
        let flags = [
            (!effects.impure, "pure "),
            (effects.multi, "multi "),
            (effects.partial, "partial "),
        ];
        let flags: String = flags
            .iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, word)| *word)
            .collect();
        let types: Vec<&str> = params.iter().map(|ty| ty.name()).collect();
        let declared = if name == "root" { "Out" } else { result.name() };
        let mut text = format!("(decl {flags}{name} ({}) {declared})\n", types.join(" "));
        for number in 0..count {
            self.variables.clear();
            let is_last = number + 1 == count && (!effects.partial || self.chance(2));
            let tested = self.random.usize(..=params.len());
            let mut arg = |(position, &ty): (usize, &Type)| match is_last {
                false if position == tested => self.test(ty),
                false if self.chance(3) => self.pattern(ty, 1, true),
                _ => self.bind(ty),
            };
            let args: Vec<String> = params.iter().enumerate().map(&mut arg).collect();
            let least = u32::from(tested == params.len());
            let guards = if is_last {
                0
            } else {
                self.random.u32(least..least + 2)
            };
            let guards: String = (0..guards).map(|_| self.guard(effects.multi)).collect();
            let mut body = self.expr(
                result,
                2 + u32::from(name == "root" && number % 2 == 0),
                effects,
            );
            // Now and then two rules tie, and the more specific wins.
            let priority = if effects.multi {
                String::new()
            } else {
                (count - number - usize::from(self.chance(8))).to_string()
            };
            let mut label = String::new();
            if name == "root" {
                (label, body) = (format!("r{number}"), format!("(Out {number} {body})"));
            }
            text += &format!(
                "(rule {label} {priority} ({name} {}){guards} {body})\n",
                args.join(" ")
            );
        }
        text
    }
}

pub fn program(random: &mut Rng) -> Generated {
    let (is_exact, is_multi, has_states) =
        (random.bool(), random.u32(..4) == 0, random.u32(..3) == 0);
    let mut this = Generator {
        random,
        calls: calls(),
        patterns: patterns(),
        variables: Vec::new(),
        names: 0,
        is_exact,
    };
    if !is_exact {
        this.calls
            .extend(forms(&[("(some_bits ?)", &[Byte], Byte, PURE)]));
        this.patterns.extend(forms(&[
            ("(maybe ?)", &[Byte], Byte, PURE),
            // Its spec is not used in a rule that has both an `or` and a call of `middle`.
            ("(parts ? ?)", &[Byte, Byte], Byte, PURE),
            ("(either ? 7)", &[Byte], Byte, PURE),
            ("(halves ? ?)", &[Word, Word], Word, PURE),
        ]));
    }
    let mut text = PRELUDE.to_owned();
    this.add_term(&mut text, "middle", &[Byte], Byte, PURE, 2);
    this.calls
        .extend(forms(&[("(middle (u8_and ? 131))", &[Byte], Byte, PURE)]));
    // In a `multi` term it would not be known which rule broke their specs.
    if !is_multi && this.chance(2) {
        this.calls.extend(forms(&[
            ("(odd_only ?)", &[Byte], Byte, IMPURE),
            ("(sum ? ?)", &[Word, Word], Word, IMPURE),
        ]));
    }
    if has_states {
        this.calls.extend(forms(&[
            ("(set ?)", &[Byte], Byte, IMPURE),
            ("(get)", &[], Byte, IMPURE),
        ]));
        this.calls.extend(
            forms(&[("(trap_if ?)", &[Bool], Byte, IMPURE)])
                .into_iter()
                .filter(|_| !is_multi),
        );
    }
    for index in 0..this.random.u32(..4) {
        let (name, result) = (format!("helper{index}"), this.any_type());
        let params: Vec<Type> = (0..this.random.u32(1..3))
            .map(|_| this.any_type())
            .collect();
        let multi = is_multi && this.chance(2);
        let effects = Effects {
            multi,
            partial: !multi && this.chance(2),
            impure: this.chance(3),
        };
        let count = this.random.usize(1..4);
        this.add_term(&mut text, &name, &params, result, effects, count);
        this.calls.push(Form(
            format!("({name}{})", " ?".repeat(params.len())),
            params,
            result,
            effects,
        ));
    }
    let (params, count) = ([this.any_type(), this.any_type()], this.random.usize(2..6));
    this.add_term(
        &mut text,
        "root",
        &params,
        Byte,
        Effects {
            partial: !is_multi,
            impure: true,
            multi: is_multi,
        },
        count,
    );
    // A rule of a `multi` term that only reads the state may see what another has left.
    Generated {
        text,
        params,
        is_multi,
        has_states,
        is_exact: is_exact && !(is_multi && has_states),
    }
}
