//! What `(rewrite step... E)` visits, and what it cannot see into.

use crate::{Constructor, Program, RuleId, Table, Term, TermId, TypeId, TypeKind};

/// How many changes may each wait for the result of the next. Rewriting that never ends either
/// returns to an earlier tree or passes this limit, which the size of the tree alone does not.
pub const MAX_NESTED_CHANGES: usize = 1_000_000;

/// Applies steps all over a tree, children first, until none changes anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    /// The type of the tree.
    pub root: TypeId,
    /// Each is a term from a type in a region to that type, and no two have the same type.
    pub steps: Vec<TermId>,
    /// The types that it looks into, in order: all on the way from the root to a step's type.
    pub types: Vec<TypeId>,
}

/// A field that may hold trees of a step's type, but is of a type that only the host knows.
pub struct HiddenField {
    pub variant: TermId,
    pub position: usize,
    pub tree: TypeId,
}

impl Rewrite {
    /// The rewriting of trees of type `root` by these steps.
    pub fn new(program: &Program, root: TypeId, steps: Vec<TermId>) -> Rewrite {
        let mut holders: Table<TypeId, Vec<TypeId>> = program.types.map(|_| Vec::new());
        for holder in reach(program, [root], |ty| visible_fields(program, ty)) {
            visible_fields(program, holder).for_each(|held| holders[held].push(holder));
        }
        let trees = steps.iter().map(|&step| program.terms[step].result);
        let trees = trees.filter(|&tree| tree == root || !holders[tree].is_empty());
        let types = reach(program, trees, |ty| holders[ty].iter().copied());
        Rewrite { root, steps, types }
    }

    /// Whether it visits values of this type.
    pub fn looks_into(&self, ty: TypeId) -> bool {
        self.types.binary_search(&ty).is_ok()
    }

    /// The step that rewrites values of this type, if there is one.
    pub fn step_for(&self, program: &Program, ty: TypeId) -> Option<TermId> {
        let mut steps = self.steps.iter().copied();
        steps.find(|&step| program.terms[step].result == ty)
    }

    /// The fields that may hold trees which it cannot reach.
    pub fn hidden_fields(&self, program: &Program) -> Vec<HiddenField> {
        let holders = reach(program, [self.root], |ty| visible_fields(program, ty));
        let variants = holders.iter().flat_map(|&ty| program.types[ty].variants());
        let mut hidden = Vec::new();
        for &variant in variants {
            for (position, field) in program.terms[variant].params.iter().enumerate() {
                let mut trees = self.steps.iter().map(|&step| program.terms[step].result);
                let tree = trees.find(|&tree| may_hide(program, field.ty, tree));
                hidden.extend(tree.map(|tree| HiddenField {
                    variant,
                    position,
                    tree,
                }));
            }
        }
        hidden
    }
}

impl Term {
    /// Whether a call of it fires rules: its own, or those of its steps.
    pub fn runs_rules(&self) -> bool {
        !self.rules.is_empty() || self.rewrite().is_some()
    }

    /// The rewriting that a call of it does, if it was made for a `rewrite`.
    pub fn rewrite(&self) -> Option<&Rewrite> {
        match &self.constructor {
            Some(Constructor::Rewrite(rewrite)) => Some(rewrite),
            _ => None,
        }
    }
}

impl Program {
    /// Some rules for a message, whose labels show where they are: "`a`, `b` and a rule of `f`".
    pub(crate) fn name_rules(&self, rules: &[RuleId]) -> String {
        let name = |&rule: &RuleId| match &self.rules[rule].name {
            Some((name, _)) => format!("`{name}`"),
            None => format!("a rule of `{}`", self.terms[self.rules[rule].term].name),
        };
        let mut names: Vec<String> = rules.iter().map(name).collect();
        let last = names.pop().unwrap_or_default();
        match names.is_empty() {
            true => last,
            false => format!("{} and {last}", names.join(", ")),
        }
    }

    /// Whether a term has the form that a step needs.
    pub fn can_be_step(&self, term: TermId) -> bool {
        let term = &self.terms[term];
        matches!(term.constructor, Some(Constructor::Rules))
            && !term.flags.multi
            && self.is_tree(term.result)
            && matches!(term.params[..], [param] if param.ty == term.result && !param.borrowed)
    }

    /// Whether a type is an enum or struct in a region.
    pub fn is_tree(&self, ty: TypeId) -> bool {
        let ty = &self.types[ty];
        ty.region.is_some() && matches!(ty.kind, TypeKind::Enum(_) | TypeKind::Struct(_))
    }
}

fn fields(program: &Program, ty: TypeId) -> impl Iterator<Item = TypeId> {
    let variants = program.types[ty].variants().iter();
    variants.flat_map(|&variant| program.terms[variant].params.iter().map(|field| field.ty))
}

/// An extern type may have more variants and fields than the rules are told of.
fn visible_fields(program: &Program, ty: TypeId) -> impl Iterator<Item = TypeId> {
    fields(program, ty).filter(|&held| !program.types[held].external)
}

/// Whether a type is closed to us, and yet has a lifetime by which it could point to a `tree`.
fn may_hide(program: &Program, ty: TypeId, tree: TypeId) -> bool {
    let (ty, home) = (&program.types[ty], program.types[tree].region);
    let can_point_there = |&region| home.is_some_and(|home| program.outlives(home, region));
    (ty.external || matches!(ty.kind, TypeKind::Primitive(_)))
        && ty.lifetimes.iter().any(can_point_there)
}

/// The types that can be reached from some, themselves included, in order.
fn reach<Next: Iterator<Item = TypeId>>(
    program: &Program,
    start: impl IntoIterator<Item = TypeId>,
    next: impl Fn(TypeId) -> Next,
) -> Vec<TypeId> {
    let (mut reached, mut pending) = (program.types.map(|_| false), Vec::from_iter(start));
    while let Some(ty) = pending.pop() {
        if !std::mem::replace(&mut reached[ty], true) {
            pending.extend(next(ty));
        }
    }
    program.types.ids().filter(|&ty| reached[ty]).collect()
}
