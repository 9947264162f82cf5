//! The typed program: every name resolved, and the language reduced to a small core.
//!
//! Macros are expanded and conversions are explicit. `if`, `when` and `unless` are `if-let`s. A
//! `match` or `if` is a call of a term made for it, whose rules are its arms. A `range` is an
//! extractor of the library. A commutative term binds its arguments to hidden variables, which
//! [`PatternKind::Swap`] may exchange.

use isle_syntax::{FileId, Span};
use rustc_hash::FxHashMap;

pub use isle_syntax::ast::Flags;

use crate::{FloatType, IntType, Literal, Table, define_ids, stdlib::StdFunction};

define_ids!(
    TypeId,
    TermId,
    RuleId,
    ConstId,
    RegionId,
    /// A variable of one rule or test.
    VarId,
);

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub types: Table<TypeId, Type>,
    pub terms: Table<TermId, Term>,
    pub constants: Table<ConstId, Constant>,
    pub regions: Table<RegionId, Region>,
    pub rules: Table<RuleId, Rule>,
    pub tests: Vec<Test>,
    pub converters: FxHashMap<(TypeId, TypeId), TermId>,
    pub type_names: FxHashMap<String, TypeId>,
    /// Terms of the standard library are here only if something names them.
    pub term_names: FxHashMap<String, TermId>,
    /// By name, with the `$`.
    pub constant_names: FxHashMap<String, ConstId>,
    pub lint_settings: Vec<LintSetting>,
    /// By the type of their items.
    pub list_types: FxHashMap<TypeId, TypeId>,
    pub uses_std: bool,
    /// The region of the values that extractors lend, if any does.
    pub host_region: Option<RegionId>,
    /// Filled in on request. A macro's expansion `P`, and each argument in it, is then written
    /// `(and _ P)`. The span of that `_` gives the macro here, and for an argument its position.
    pub macro_marks: FxHashMap<Span, (TermId, Option<usize>)>,
}

impl TypeId {
    /// Stands in for a type that had an error, and agrees with every type.
    pub const UNKNOWN: TypeId = TypeId(0);
    pub const BOOL: TypeId = TypeId(1);
}

#[derive(Clone, Debug)]
pub struct Type {
    pub name: String,
    /// The name in its definition; none for a built-in type.
    pub span: Option<Span>,
    pub kind: TypeKind,
    pub external: bool,
    pub nodebug: bool,
    /// Declared `once`, or has a `once` field.
    pub once: bool,
    pub region: Option<RegionId>,
    /// Every region that a value of this type may point into, in order.
    pub lifetimes: Vec<RegionId>,
    /// The traits in `(derive ...)`.
    pub derives: Vec<(String, Span)>,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Unknown,
    Bool,
    Int(IntType),
    Float(FloatType),
    Str,
    List(crate::List),
    /// A host type, with its Rust name.
    Primitive(String),
    /// The terms of its variants. An extern enum may have more variants than ISLE is told of.
    Enum(Vec<TermId>),
    /// The term that builds and matches it.
    Struct(TermId),
}

impl Type {
    /// The variants of an enum or a list, or the one term of a struct.
    pub fn variants(&self) -> &[TermId] {
        match &self.kind {
            TypeKind::Enum(variants) => variants,
            TypeKind::List(list) => &list.variants,
            TypeKind::Struct(term) => std::slice::from_ref(term),
            _ => &[],
        }
    }

    pub fn is_data(&self) -> bool {
        matches!(self.kind, TypeKind::Enum(_) | TypeKind::Struct(_))
    }

    /// Whether its values have any length, so that Rust lends them as slices.
    pub fn is_sequence(&self) -> bool {
        matches!(self.kind, TypeKind::Str | TypeKind::List(_))
    }

    /// Whether a constant in a pattern is compared with the value, rather than being a case of its
    /// own beside the literals and variants.
    pub fn compares_constants(&self) -> bool {
        !matches!(self.kind, TypeKind::Int(_) | TypeKind::Primitive(_))
    }

    /// The width and sign of a built-in integer, or of a primitive that names one.
    pub fn int_type(&self) -> Option<IntType> {
        match &self.kind {
            TypeKind::Int(int) => Some(*int),
            TypeKind::Primitive(rust) => IntType::named(rust),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Region {
    pub name: String,
    pub span: Span,
    pub within: Option<RegionId>,
}

#[derive(Clone, Debug)]
pub struct Constant {
    /// With the `$`.
    pub name: String,
    pub span: Span,
    pub ty: TypeId,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub name: String,
    /// The name in its `decl` or type; for a library term the `(use std)`; for a `match` that word.
    pub span: Span,
    pub params: Vec<Param>,
    pub result: TypeId,
    pub flags: Flags,
    pub origin: Origin,
    pub constructor: Option<Constructor>,
    pub extractor: Option<Extractor>,
    pub commutative: Option<Commutative>,
    /// The positions of the outputs that its extern extractor only lends.
    pub lent_outputs: Vec<usize>,
    /// Set if it was made for a `map`: its rules apply this term to each item of a list.
    pub maps: Option<TermId>,
    /// In source order.
    pub rules: Vec<RuleId>,
    /// Some rule of it had an error and is missing from `rules`.
    pub incomplete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: TypeId,
    /// `(ref T)`
    pub borrowed: bool,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Declared,
    /// An enum's variant, or a struct. It has no `constructor` or `extractor`, and serves as both.
    Variant(Variant),
    Std,
    /// Made for a `match` in a rule of `owner`, or in a test. Its parameters are the variables that
    /// the arms use, then the value matched. Earlier arms have higher priorities.
    Match {
        owner: Option<TermId>,
        must_be_exhaustive: bool,
    },
    /// Made for a `rewrite` in a rule of `owner`, or in a test.
    Rewrite {
        owner: Option<TermId>,
    },
}

#[derive(Clone, Debug)]
pub struct Variant {
    /// Without the type's name.
    pub name: String,
    /// The position among its type's variants.
    pub index: u32,
    /// Empty for tuple and unit forms.
    pub field_names: Vec<(String, Span)>,
}

#[derive(Clone, Debug)]
pub enum Constructor {
    Rules,
    Extern(ExternFunction),
    Std(StdFunction),
    List(crate::ListFunction),
    Rewrite(crate::Rewrite),
}

#[derive(Clone, Debug)]
pub enum Extractor {
    /// The whole definition. No typed pattern refers to a macro.
    Macro(Span),
    Extern {
        function: ExternFunction,
        infallible: bool,
    },
    Std(StdFunction),
    Cut(crate::Cut),
}

#[derive(Clone, Debug)]
pub struct ExternFunction {
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Commutative {
    /// In ascending order.
    pub positions: [usize; 2],
    pub always: bool,
}

impl Term {
    pub(crate) fn new(
        name: String,
        span: Span,
        params: Vec<Param>,
        result: TypeId,
        flags: Flags,
        origin: Origin,
    ) -> Term {
        Term {
            name,
            span,
            params,
            result,
            flags,
            origin,
            constructor: None,
            extractor: None,
            commutative: None,
            lent_outputs: Vec::new(),
            maps: None,
            rules: Vec::new(),
            incomplete: false,
        }
    }

    pub(crate) fn is_undefined(&self) -> bool {
        self.constructor.is_none() && self.extractor.is_none() && self.variant().is_none()
    }

    pub fn variant(&self) -> Option<&Variant> {
        match &self.origin {
            Origin::Variant(variant) => Some(variant),
            _ => None,
        }
    }

    pub fn extern_constructor(&self) -> Option<&ExternFunction> {
        if let Some(Constructor::Extern(function)) = &self.constructor {
            Some(function)
        } else {
            None
        }
    }

    pub fn extern_extractor(&self) -> Option<&ExternFunction> {
        if let Some(Extractor::Extern { function, .. }) = &self.extractor {
            Some(function)
        } else {
            None
        }
    }

    /// Whether its extractor gives just one result for every input.
    pub fn extractor_is_total(&self) -> bool {
        !self.flags.multi
            && matches!(
                self.extractor,
                Some(Extractor::Extern {
                    infallible: true,
                    ..
                })
            )
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub term: TermId,
    pub name: Option<(String, Span)>,
    /// The whole rule.
    pub span: Span,
    /// Its pattern, where diagnostics about the rule point.
    pub pattern_span: Span,
    pub priority: i64,
    /// Where the priority is written, if it is.
    pub priority_span: Option<Span>,
    pub vars: Table<VarId, Var>,
    /// One for each parameter, matched left to right; then the guards, in order.
    pub args: Vec<Pattern>,
    pub guards: Vec<Guard>,
    pub body: Expr,
    /// Set if the left side has an `or` or a `Swap`: the variables written there, but for `once`
    /// ones. In a `multi` term, the rule fires once for each distinct tuple of their values.
    pub distinct_by: Option<Vec<VarId>>,
    /// Set if its term is `cheapest`.
    pub costing: Option<Box<crate::cheapest::Costing>>,
}

#[derive(Clone, Debug)]
pub struct Var {
    /// Empty for a variable that the checker made up.
    pub name: String,
    pub ty: TypeId,
    pub span: Span,
    /// Written in this rule, rather than in a macro that it uses or made up.
    pub written: bool,
}

/// Passes if `expr` gives a value that matches `pattern`.
#[derive(Clone, Debug)]
pub struct Guard {
    pub span: Span,
    pub pattern: Pattern,
    pub expr: Expr,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    Wildcard,
    Bind(VarId),
    /// The value equals that of a variable bound earlier.
    Equal(VarId),
    Literal(Literal),
    Const(ConstId),
    /// A variant or struct, and its fields.
    Variant(TermId, Vec<Pattern>),
    /// An extern or library extractor, and its outputs.
    Extract(TermId, Vec<Pattern>),
    And(Vec<Pattern>),
    /// Each alternative in turn; a later failure comes back for the next.
    Or(Vec<Pattern>),
    /// Matches if the pattern does not. Its variables are its own.
    Not(Box<Pattern>),
    /// Ignores the value. Goes on as things are; a later failure comes back here, and goes on with
    /// the values of the two variables exchanged.
    Swap(VarId, VarId),
    /// Ignores the value, and matches the variable's instead.
    On(VarId, Box<Pattern>),
}

impl Pattern {
    pub fn children(&self) -> &[Pattern] {
        match &self.kind {
            PatternKind::Variant(_, parts)
            | PatternKind::Extract(_, parts)
            | PatternKind::And(parts)
            | PatternKind::Or(parts) => parts,
            PatternKind::On(_, inner) | PatternKind::Not(inner) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    /// Visits this pattern, then those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Pattern)) {
        visit(self);
        self.children().iter().for_each(|child| child.walk(visit));
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    Const(ConstId),
    Var(VarId),
    /// A constructor, variant or struct.
    Call(TermId, Vec<Expr>),
    Let(Vec<(VarId, Expr)>, Box<Expr>),
}

impl Expr {
    /// Visits this expression, then those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            ExprKind::Call(_, args) => args.iter().for_each(|arg| arg.walk(visit)),
            ExprKind::Let(bindings, body) => {
                bindings.iter().for_each(|(_, value)| value.walk(visit));
                body.walk(visit);
            }
            _ => {}
        }
    }
}

impl Rule {
    /// Visits every pattern of the left side, guards included.
    pub fn walk_patterns<'a>(&'a self, visit: &mut impl FnMut(&'a Pattern)) {
        let guards = self.guards.iter().map(|guard| &guard.pattern);
        self.args
            .iter()
            .chain(guards)
            .for_each(|pattern| pattern.walk(visit));
    }

    /// Visits every expression of the guards, the cost and the right side.
    pub fn walk_exprs<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        self.guards.iter().for_each(|guard| guard.expr.walk(visit));
        self.costing
            .iter()
            .for_each(|costing| costing.own.walk(visit));
        self.body.walk(visit);
    }
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub span: Span,
    pub vars: Table<VarId, Var>,
    /// The values that it gives to constants.
    pub constants: Vec<(ConstId, Expr)>,
    pub stubs: Vec<Stub>,
    pub expr: Expr,
    /// None for `(fails)`.
    pub expected: Option<Pattern>,
    /// No result may match `expected`.
    pub never: bool,
    pub via: Option<(String, Span)>,
}

/// Stands in for one call of an extern.
#[derive(Clone, Debug)]
pub struct Stub {
    pub span: Span,
    pub term: TermId,
    /// Whether it stands in for the term's extractor rather than its constructor.
    pub extractor: bool,
    /// The inputs of the call: a constructor's arguments, or the one value given to an extractor.
    pub inputs: Vec<Expr>,
    /// A constructor's one result, or an extractor's outputs. None for `(fails)`.
    pub outputs: Option<Vec<Expr>>,
}

/// One name in an `(allow ...)`, `(warn ...)` or `(deny ...)`.
#[derive(Clone, Debug)]
pub struct LintSetting {
    pub file: FileId,
    pub level: String,
    pub lint: String,
    pub span: Span,
}

impl Program {
    pub fn is_struct(&self, variant: TermId) -> bool {
        matches!(
            self.types[self.terms[variant].result].kind,
            TypeKind::Struct(_)
        )
    }

    /// Whether a call on a right side runs where it is written, each time it is written.
    ///
    /// That holds for impure terms and for those that take or give a `once` value. Any other call
    /// is shared with equal ones, and runs when its value is first needed, or never.
    pub fn runs_in_order(&self, term: TermId) -> bool {
        let term = &self.terms[term];
        !term.flags.pure
            || self.types[term.result].once
            || term.params.iter().any(|param| self.types[param.ty].once)
    }

    /// The `cheapest` term that a call runs, and whether it runs for each item of a list.
    pub fn as_operand(&self, callee: TermId) -> Option<(TermId, bool)> {
        let mapped = self.terms[callee].maps;
        let term = mapped.unwrap_or(callee);
        self.terms[term]
            .flags
            .cheapest
            .then_some((term, mapped.is_some()))
    }

    /// Whether values of `outer` live at least as long as those of `inner`.
    pub fn outlives(&self, outer: RegionId, inner: RegionId) -> bool {
        std::iter::successors(Some(inner), |&region| self.regions[region].within)
            .any(|region| region == outer)
    }
}
