//! Makes a well-typed program from a seed, one definition to a line.
//!
//! Its rules may still overlap, hide each other or use a `once` value twice; whoever checks the
//! program drops those that islec refuses.
//!
//! Tries go wrong where rules share tests, and independent random rules share few. So each node of
//! a rule is made from a seed that depends only on its position, unless it *strays*: the rules of
//! one term come out as variations on a few themes.

mod choices;
mod declarations;
mod expressions;
mod lists;
mod patterns;
mod rules;
pub mod text;

use std::collections::HashSet;

use crate::world::Dice;

type Ty = usize;

const BOOL: Ty = 0;
/// `u64`. Right sides mix a number of their own into it, so the result shows which rule fired.
const FINGERPRINT: Ty = 1;
/// `u32`. Recursive terms count down with it.
const COUNTER: Ty = 2;

#[derive(Clone, Default)]
struct Type {
    name: String,
    /// Its literals and constants.
    atoms: Vec<String>,
    is_int: bool,
    is_data: bool,
    /// Set for a list.
    element: Option<Ty>,
    once: bool,
    /// 1 for the outer region, 2 for the inner one.
    region: usize,
}

impl Type {
    fn can_be_lent(&self) -> bool {
        (self.is_data || self.element.is_some() || self.name == "str")
            && !self.once
            && self.region == 0
    }
}

#[derive(Clone, Copy, Default)]
struct Effects {
    impure: bool,
    partial: bool,
    multi: bool,
}

#[derive(Clone, Default)]
enum Role {
    #[default]
    Constructor,
    Variant,
    Extractor {
        stateful: bool,
    },
    Macro {
        params: Vec<String>,
        locals: Vec<String>,
        body: String,
    },
}

#[derive(Clone, Default)]
struct Term {
    name: String,
    params: Vec<Ty>,
    result: Ty,
    effects: Effects,
    role: Role,
    /// The positions, and whether it is `always`.
    commutative: Option<([usize; 2], bool)>,
}

struct Converter {
    term: Term,
    has_extractor: bool,
}

/// What is in force at the place being written.
#[derive(Clone, Default)]
struct Context {
    scope: Vec<(String, Ty)>,
    allowed: Effects,
    may_be_stateful: bool,
    in_comm: bool,
    in_macro: bool,
    in_alternative: bool,
}

impl Context {
    fn enter_arm(&mut self) {
        (self.may_be_stateful, self.allowed.multi) = (false, false);
    }
}

struct Generator {
    dice: Dice,
    /// The percentage of nodes that stray from their theme.
    straying: usize,
    awkward_names: bool,
    /// Two constants, or a constant and a literal, may have one value.
    aliasing: bool,
    names: HashSet<String>,
    vars_of_rule: HashSet<String>,
    types: Vec<Type>,
    terms: Vec<Term>,
    converters: Vec<Converter>,
    context: Context,
    /// Each line, and the name without whose use it is left out.
    lines: Vec<(String, Option<String>)>,
}

/// The lines of a program, in both spellings (see [`text`]).
pub fn program(seed: u64) -> Vec<String> {
    let mut dice = Dice::new(seed);
    let mut generator = Generator {
        awkward_names: dice.chance(30),
        aliasing: dice.chance(10),
        dice,
        straying: 0,
        names: HashSet::new(),
        vars_of_rule: HashSet::new(),
        types: Vec::new(),
        terms: Vec::new(),
        converters: Vec::new(),
        context: Context::default(),
        lines: vec![("(use std)".into(), None)],
    };
    generator.declare();
    generator.define_terms();
    if generator.dice.chance(40) {
        generator.define_choosing_term();
    }

    let mut used = HashSet::new();
    let mut lines = Vec::new();
    for (line, name) in generator.lines.into_iter().rev() {
        if name.is_none_or(|name| used.contains(&name)) {
            used.extend(text::atoms(&line).map(String::from));
            lines.push(line);
        }
    }
    lines.reverse();
    lines
}

impl Dice {
    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items = Vec::from_iter(items);
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    pub fn one_of<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

/// Rust's keywords and prelude, and what a code generator might call its own items and variables.
const AWKWARD_VALUES: &str = "type fn ctx arg0 arg1 v0 v1 p0 returns result x_y loop gen async \
    yield Ok é _x new len next clone into drop data intern eq hash fmt a x";
const AWKWARD_TYPES: &str = "Vec Box Result C T I R Item Output Data Value Node Pool Tree type \
    struct Default Clone Copy String Extend Iterator Debug PartialEq Hash std alloc Sized Fn É Err \
    ctx arg0 v0 a x Option Some Ok Length Context core result node data map step root fuel";
/// Names that only variables and rules can have, as they never appear in Rust as they are.
const UNRUSTLIKE: &str = "self Self crate super x-y q.y x? None Some A camelCase __ 名";

impl Generator {
    /// A name that nothing else has.
    fn name(&mut self, prefix: &str) -> String {
        let pool = if prefix.starts_with(char::is_uppercase) {
            AWKWARD_TYPES
        } else {
            AWKWARD_VALUES
        };
        let mut name = self.dice.pick(pool.split(' ')).unwrap().to_string();
        if !self.awkward_names || self.dice.chance(50) || self.names.contains(&name) {
            name = format!("{prefix}{}", self.names.len());
        }
        self.names.insert(name.clone());
        name
    }

    /// A variable that the rule does not have yet, and that is not yet in scope.
    fn variable(&mut self, dice: &mut Dice) -> String {
        let pool = match self.awkward_names {
            true => dice.one_of(&[AWKWARD_VALUES, UNRUSTLIKE]),
            false => "a b c d e x y z",
        };
        let mut name = dice.pick(pool.split(' ')).unwrap().to_string();
        // Expanding a macro by replacing atoms must not touch the names of terms.
        while self.context.in_macro && self.names.contains(&name)
            || !self.vars_of_rule.insert(name.clone())
        {
            name += "1";
        }
        name
    }

    /// The dice for the node of a theme that has this seed.
    fn node(&mut self, seed: u64) -> Dice {
        let strays = self.dice.chance(self.straying);
        Dice::new(if strays { self.dice.roll() } else { seed })
    }

    /// Writes something in a changed context, which is then put back.
    fn within<R>(
        &mut self,
        change: impl FnOnce(&mut Context),
        write: impl FnOnce(&mut Generator) -> R,
    ) -> R {
        let outer = self.context.clone();
        change(&mut self.context);
        let written = write(self);
        self.context = outer;
        written
    }

    fn any_type(&self, dice: &mut Dice) -> Ty {
        // The later types are the data types, which have the most to match.
        let count = self.types.len();
        dice.below(count).max(dice.below(count))
    }

    fn variables_of(&self, ty: Ty) -> impl Iterator<Item = String> {
        let scope = self.context.scope.iter();
        scope
            .filter(move |var| var.1 == ty)
            .map(|var| var.0.clone())
    }
}
