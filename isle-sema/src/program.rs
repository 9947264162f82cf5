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
    /// A position in [`Program::types`].
    TypeId,
    /// A position in [`Program::terms`].
    TermId,
    /// A position in [`Program::rules`].
    RuleId,
    /// A position in [`Program::constants`].
    ConstId,
    /// A position in [`Program::regions`].
    RegionId,
    /// A variable of one rule or test.
    VarId,
);

/// A rule set, with its names resolved and its types checked.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The built-in types and the declared ones.
    pub types: Table<TypeId, Type>,
    /// The declared terms, the variants, and the terms that the checker made.
    pub terms: Table<TermId, Term>,
    /// The host's constants.
    pub constants: Table<ConstId, Constant>,
    /// The declared regions.
    pub regions: Table<RegionId, Region>,
    /// The rules of all terms.
    pub rules: Table<RuleId, Rule>,
    /// The `(test ...)` forms.
    pub tests: Vec<Test>,
    /// The term that converts implicitly from the first type to the second.
    pub converters: FxHashMap<(TypeId, TypeId), TermId>,
    /// The types, by name.
    pub type_names: FxHashMap<String, TypeId>,
    /// Terms of the standard library are here only if something names them.
    pub term_names: FxHashMap<String, TermId>,
    /// By name, with the `$`.
    pub constant_names: FxHashMap<String, ConstId>,
    /// The lint levels that the files set.
    pub lint_settings: Vec<LintSetting>,
    /// By the type of their items.
    pub list_types: FxHashMap<TypeId, TypeId>,
    /// Whether any file has `(use std)`.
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
    /// `bool`
    pub const BOOL: TypeId = TypeId(1);
}

/// A type of values.
#[derive(Clone, Debug)]
pub struct Type {
    /// Its name in ISLE.
    pub name: String,
    /// The name in its definition; none for a built-in type.
    pub span: Option<Span>,
    /// What its values are.
    pub kind: TypeKind,
    /// Declared `extern`: the host defines it.
    pub external: bool,
    /// Declared `nodebug`: it does not derive `Debug`.
    pub nodebug: bool,
    /// Declared `once`, or has a `once` field.
    pub once: bool,
    /// The region that holds its values, if it is declared with one.
    pub region: Option<RegionId>,
    /// Every region that a value of this type may point into, in order.
    pub lifetimes: Vec<RegionId>,
    /// The traits in `(derive ...)`.
    pub derives: Vec<(String, Span)>,
}

/// What the values of a type are.
#[derive(Clone, Debug)]
pub enum TypeKind {
    /// See [`TypeId::UNKNOWN`].
    Unknown,
    /// `bool`
    Bool,
    /// A built-in integer type.
    Int(IntType),
    /// `f32` or `f64`.
    Float(FloatType),
    /// Strings.
    Str,
    /// `(list T)`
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

    /// Whether it is an enum or a struct.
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

/// An arena, which frees all its values together.
#[derive(Clone, Debug)]
pub struct Region {
    /// Its name.
    pub name: String,
    /// The name in its definition.
    pub span: Span,
    /// The region that outlives it, if one is declared.
    pub within: Option<RegionId>,
}

/// A value that the host defines: `(extern const $NAME Type)`.
#[derive(Clone, Debug)]
pub struct Constant {
    /// With the `$`.
    pub name: String,
    /// The name in its definition.
    pub span: Span,
    /// Its type.
    pub ty: TypeId,
}

/// Something that rules can call or match.
#[derive(Clone, Debug)]
pub struct Term {
    /// Its name. That of a variant is `Type.Variant`.
    pub name: String,
    /// The name in its `decl` or type; for a library term the `(use std)`; for a `match` that word.
    pub span: Span,
    /// A constructor's inputs, which are an extractor's outputs.
    pub params: Vec<Param>,
    /// A constructor's result, which is an extractor's input.
    pub result: TypeId,
    /// The words before its name in its `decl`.
    pub flags: Flags,
    /// Where it comes from.
    pub origin: Origin,
    /// What a call of it does, if it can be called.
    pub constructor: Option<Constructor>,
    /// What it does in a pattern, if it can stand in one.
    pub extractor: Option<Extractor>,
    /// Set if two of its arguments may be exchanged.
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

/// A parameter of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its type.
    pub ty: TypeId,
    /// `(ref T)`
    pub borrowed: bool,
}

/// Where a term comes from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A `decl`.
    Declared,
    /// An enum's variant, or a struct. It has no `constructor` or `extractor`, and serves as both.
    Variant(Variant),
    /// The standard library.
    Std,
    /// Made for a `match` in a rule of `owner`, or in a test. Its parameters are the variables that
    /// the arms use, then the value matched. Earlier arms have higher priorities.
    Match {
        /// The term whose rule holds the `match`.
        owner: Option<TermId>,
        /// Whether it is an error if no arm matches some value.
        must_be_exhaustive: bool,
    },
    /// Made for a `rewrite` in a rule of `owner`, or in a test.
    Rewrite {
        /// The term whose rule holds the `rewrite`.
        owner: Option<TermId>,
    },
}

/// What a variant or struct has beyond other terms.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Without the type's name.
    pub name: String,
    /// The position among its type's variants.
    pub index: u32,
    /// Empty for tuple and unit forms.
    pub field_names: Vec<(String, Span)>,
}

/// What a call of a term does.
#[derive(Clone, Debug)]
pub enum Constructor {
    /// It runs the term's rules.
    Rules,
    /// It calls the host.
    Extern(ExternFunction),
    /// It applies an operation of the standard library.
    Std(StdFunction),
    /// It builds or measures a list.
    List(crate::ListFunction),
    /// It rewrites a tree.
    Rewrite(crate::Rewrite),
}

/// What a term does in a pattern.
#[derive(Clone, Debug)]
pub enum Extractor {
    /// The whole definition. No typed pattern refers to a macro.
    Macro(Span),
    /// It calls the host.
    Extern {
        /// The method that is called.
        function: ExternFunction,
        /// Whether it matches every input.
        infallible: bool,
    },
    /// It applies an operation of the standard library.
    Std(StdFunction),
    /// It cuts a list in two.
    Cut(crate::Cut),
}

/// A method of the host's `Context`.
#[derive(Clone, Debug)]
pub struct ExternFunction {
    /// Its name in Rust.
    pub name: String,
    /// Where the `extern` form names it.
    pub span: Span,
}

/// Two arguments of a term that patterns may match in either order.
#[derive(Clone, Copy, Debug)]
pub struct Commutative {
    /// In ascending order.
    pub positions: [usize; 2],
    /// Whether both orders are tried everywhere, and not only inside `(comm ...)`.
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

    /// What it has as a variant or struct, if it is one.
    pub fn variant(&self) -> Option<&Variant> {
        match &self.origin {
            Origin::Variant(variant) => Some(variant),
            _ => None,
        }
    }

    /// The host's method that a call of it runs, if there is one.
    pub fn extern_constructor(&self) -> Option<&ExternFunction> {
        if let Some(Constructor::Extern(function)) = &self.constructor {
            Some(function)
        } else {
            None
        }
    }

    /// The host's method that matching it runs, if there is one.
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

/// A rule: if its arguments match and its guards pass, the term gives its body.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The term that it defines.
    pub term: TermId,
    /// Its name, if it has one, and where that is written.
    pub name: Option<(String, Span)>,
    /// The whole rule.
    pub span: Span,
    /// Its pattern, where diagnostics about the rule point.
    pub pattern_span: Span,
    /// The higher priority wins. It is 0 unless written.
    pub priority: i64,
    /// Where the priority is written, if it is.
    pub priority_span: Option<Span>,
    /// Its variables.
    pub vars: Table<VarId, Var>,
    /// One for each parameter, matched left to right; then the guards, in order.
    pub args: Vec<Pattern>,
    /// What must also hold, in order.
    pub guards: Vec<Guard>,
    /// The right side.
    pub body: Expr,
    /// Set if the left side has an `or` or a `Swap`: the variables written there, but for `once`
    /// ones. In a `multi` term, the rule fires once for each distinct tuple of their values.
    pub distinct_by: Option<Vec<VarId>>,
    /// Set if its term is `cheapest`.
    pub costing: Option<Box<crate::cheapest::Costing>>,
}

/// A variable of a rule or a test.
#[derive(Clone, Debug)]
pub struct Var {
    /// Empty for a variable that the checker made up.
    pub name: String,
    /// Its type.
    pub ty: TypeId,
    /// Where it is bound.
    pub span: Span,
    /// Written in this rule, rather than in a macro that it uses or made up.
    pub written: bool,
}

/// Passes if `expr` gives a value that matches `pattern`.
#[derive(Clone, Debug)]
pub struct Guard {
    /// The whole guard.
    pub span: Span,
    /// What the value must match.
    pub pattern: Pattern,
    /// What computes the value.
    pub expr: Expr,
}

/// A typed pattern.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// What it tests and binds.
    pub kind: PatternKind,
    /// The type of the value that it is matched against.
    pub ty: TypeId,
    /// Where it is written.
    pub span: Span,
}

/// The core forms of patterns.
#[derive(Clone, Debug)]
pub enum PatternKind {
    /// Matches anything.
    Wildcard,
    /// Matches anything, and gives the variable that value.
    Bind(VarId),
    /// The value equals that of a variable bound earlier.
    Equal(VarId),
    /// The value equals the literal.
    Literal(Literal),
    /// The value equals the constant.
    Const(ConstId),
    /// A variant or struct, and its fields.
    Variant(TermId, Vec<Pattern>),
    /// An extern or library extractor, and its outputs.
    Extract(TermId, Vec<Pattern>),
    /// Every pattern matches the value, from left to right.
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
    /// The patterns directly inside it.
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

/// A typed expression.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What it computes.
    pub kind: ExprKind,
    /// The type of its value.
    pub ty: TypeId,
    /// Where it is written.
    pub span: Span,
}

/// The core forms of expressions.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A literal.
    Literal(Literal),
    /// A constant of the host.
    Const(ConstId),
    /// A variable.
    Var(VarId),
    /// A constructor, variant or struct.
    Call(TermId, Vec<Expr>),
    /// Bindings in order, and then the result.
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

/// A `(test ...)` form.
#[derive(Clone, Debug)]
pub struct Test {
    /// Empty for the expression of [`Options::expression`](crate::Options::expression).
    pub name: String,
    /// Where it is written.
    pub span: Span,
    /// Its variables.
    pub vars: Table<VarId, Var>,
    /// The values that it gives to constants.
    pub constants: Vec<(ConstId, Expr)>,
    /// The answers that it gives in place of the host.
    pub stubs: Vec<Stub>,
    /// What it runs.
    pub expr: Expr,
    /// None for `(fails)`.
    pub expected: Option<Pattern>,
    /// No result may match `expected`.
    pub never: bool,
    /// The name of a rule that must fire, and where that is written.
    pub via: Option<(String, Span)>,
}

/// Stands in for one call of an extern.
#[derive(Clone, Debug)]
pub struct Stub {
    /// Where it is written.
    pub span: Span,
    /// The extern term.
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
    /// The file, for the whole of which it holds.
    pub file: FileId,
    /// The level that it sets.
    pub level: crate::Level,
    /// The name as written, which need not be that of a lint.
    pub lint: String,
    /// Where the name is written.
    pub span: Span,
}

impl Program {
    /// Whether the term of a variant or struct is that of a struct.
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
