//! Turns a spec's expression into a symbolic value.
//!
//! Every width is known while an expression is evaluated, so no separate pass infers types. Where a
//! width depends on an unknown enum, evaluation stops with [`GapKind::NeedsConstant`], and the
//! caller tries each variant. A variable of `with` takes its type from its first use.

use std::cell::OnceCell;
use std::rc::Rc;

use isle_sema::Program;
use isle_syntax::Span;

use super::expr::{Arm, Expr, Kind, VariantName};
use super::{Model, Shape, Specs, Value};
use crate::logic::{Bindings, FALSE, Sort, TRUE, Term, Terms};

const MAX_DEPTH: u32 = 2000;
const MAX_STEPS: u32 = 1_000_000;

/// Why there is no value.
#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    pub message: String,
    pub span: Span,
    /// It is in a branch that only some values take.
    pub is_guarded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GapKind {
    /// A spec or a model is missing.
    Unspecified,
    Unsupported,
    /// Widths disagree. They may not in another instance.
    Mismatch,
    /// A spec is malformed, or ill-typed whatever the widths.
    Faulty,
    NeedsType,
    NeedsConstant(Term),
}

impl Gap {
    pub fn new(kind: GapKind, span: Span, message: impl Into<String>) -> Gap {
        Gap {
            kind,
            message: message.into(),
            span,
            is_guarded: false,
        }
    }
}

pub type Outcome<T> = Result<T, Gap>;

/// What is known of the values that a clause is evaluated on.
#[derive(Clone, Default)]
pub struct Known {
    pub bindings: Bindings,
    /// Integers that are assumed to have these values, though no variable could be solved for.
    pub sizes: Vec<(Term, Term)>,
}

/// The names that a spec's clauses can use.
#[derive(Clone, Default)]
pub struct Scope<'s> {
    pub locals: Vec<(&'s str, Value<'s>)>,
    /// By index: each state before the call, and after it.
    pub states: Vec<[Value<'s>; 2]>,
    /// The call is pure, so it may be moved, merged or dropped, and has no before and after.
    pub is_timeless: bool,
}

impl<'s> Scope<'s> {
    /// The scope at the start of a call, which has changed no state yet.
    pub fn before(
        locals: impl Iterator<Item = (&'s str, Value<'s>)>,
        states: &[Value<'s>],
        is_timeless: bool,
    ) -> Self {
        Scope {
            locals: locals.collect(),
            states: states
                .iter()
                .map(|state| [state.clone(), state.clone()])
                .collect(),
            is_timeless,
        }
    }

    /// The scope of a state's default, where no parameter hides a state of the same name.
    pub fn of_states(&self) -> Self {
        Scope {
            locals: Vec::new(),
            states: self.states.clone(),
            is_timeless: self.is_timeless,
        }
    }
}

/// An `=` that was evaluated, for a counterexample to show both sides.
#[derive(Clone)]
pub struct Comparison<'s> {
    pub holds: Term,
    pub sides: [(Span, Value<'s>); 2],
}

#[derive(Clone, Default)]
pub(super) struct Env<'s>(Option<Rc<Variable<'s>>>);

/// Evaluated on first use. Without a definition, it is any value of the type that is wanted there.
struct Variable<'s> {
    name: &'s str,
    definition: Option<(&'s Expr, Env<'s>)>,
    value: OnceCell<Value<'s>>,
    outer: Env<'s>,
}

impl<'s> Env<'s> {
    pub(super) fn with(
        self,
        name: &'s str,
        definition: Option<(&'s Expr, Env<'s>)>,
        value: OnceCell<Value<'s>>,
    ) -> Env<'s> {
        Env(Some(Rc::new(Variable {
            name,
            definition,
            value,
            outer: self,
        })))
    }

    fn find(&self, name: &str) -> Option<&Variable<'s>> {
        std::iter::successors(self.0.as_deref(), |variable| variable.outer.0.as_deref())
            .find(|variable| variable.name == name)
    }
}

pub struct Evaluator<'e, 's> {
    pub(super) program: &'s Program,
    specs: &'s Specs,
    pub(super) terms: &'e mut Terms,
    scope: &'e Scope<'s>,
    known: &'e Known,
    substituted: Bindings,
    pub comparisons: Vec<Comparison<'s>>,
    /// The variables of `with` and `conv_to`. The expression holds for some values of them.
    pub unknowns: Vec<Term>,
    /// The first width that a `match` has given, as a model with an enum for its type does.
    pub chosen_width: Option<u32>,
    /// Whether a `match` has been evaluated since this was last cleared.
    pub(super) has_matched: bool,
    depth: u32,
    steps: u32,
}

/// A value of the type that the context wants, if that is known.
pub(super) type Hint<'h, 's> = Option<&'h Value<'s>>;

impl<'e, 's> Evaluator<'e, 's> {
    pub fn new(
        program: &'s Program,
        specs: &'s Specs,
        terms: &'e mut Terms,
        scope: &'e Scope<'s>,
        known: &'e Known,
    ) -> Self {
        let (substituted, comparisons) = Default::default();
        Evaluator {
            program,
            specs,
            terms,
            scope,
            known,
            chosen_width: None,
            has_matched: false,
            substituted,
            comparisons,
            unknowns: Vec::new(),
            depth: 0,
            steps: 0,
        }
    }

    pub fn condition(&mut self, expr: &'s Expr) -> Outcome<Term> {
        let env = self.outermost();
        self.boolean(expr, &env)
    }

    /// The value of a constant's `model`.
    pub fn constant(
        program: &'s Program,
        specs: &'s Specs,
        terms: &mut Terms,
        model: &'s Expr,
    ) -> Outcome<Value<'s>> {
        let (scope, known) = Default::default();
        Evaluator::new(program, specs, terms, &scope, &known).value(model, &Env::default(), None)
    }

    /// The value of an integer that must be a constant.
    pub fn size(&mut self, expr: &'s Expr) -> Outcome<i128> {
        let env = self.outermost();
        self.number(expr, &env)
    }

    /// The shape of a bit vector, or those of the bit vectors in a struct or an enum.
    pub fn shapes(&mut self, expr: &'s Expr) -> Outcome<Vec<Shape>> {
        let env = self.outermost();
        let value = self.value(expr, &env, None)?;
        let parts = match value.term() {
            Some(_) => vec![value],
            None => value.leaves().into_iter().map(Value::Scalar).collect(),
        };
        Ok(parts
            .iter()
            .filter_map(|part| part.shape(self.terms))
            .collect())
    }

    fn outermost(&mut self) -> Env<'s> {
        self.scope
            .locals
            .iter()
            .fold(Env::default(), |env, (name, value)| {
                env.with(name, None, self.current(value).into())
            })
    }

    fn current(&mut self, value: &Value<'s>) -> Value<'s> {
        value.map(&mut |term| {
            let term = self.resolve(term);
            self.settled(term)
        })
    }

    fn resolve(&mut self, term: Term) -> Term {
        self.terms
            .substitute(term, &self.known.bindings, &mut self.substituted)
    }

    pub(super) fn settled(&mut self, term: Term) -> Term {
        let mut sizes = self.known.sizes.iter();
        sizes
            .find(|&&(size, _)| self.resolve(size) == term)
            .map_or(term, |&(_, value)| value)
    }

    /// The trouble may be in a branch that is never taken, or only in the branches' differing widths.
    /// So if the condition has few cases, this asks for each to be tried.
    pub(super) fn in_branch(&self, condition: Term, gap: Gap) -> Gap {
        let has_cases = self.terms.finite_variable(condition).is_some()
            || gap.kind == GapKind::Mismatch && self.terms.integer_unknown(condition).is_some();
        match gap.kind {
            GapKind::Mismatch | GapKind::Unspecified | GapKind::Unsupported if has_cases => Gap {
                kind: GapKind::NeedsConstant(condition),
                ..gap
            },
            _ => Gap {
                is_guarded: gap.is_guarded || self.terms.value(condition).is_none(),
                ..gap
            },
        }
    }

    pub(super) fn mismatch(&self, span: Span, expected: &str, found: &Value<'s>) -> Gap {
        if found.is_opaque() {
            return Gap::new(
                GapKind::Unspecified,
                span,
                "this value's type has no `model`",
            );
        }
        let found = found.type_name(self.program, self.terms);
        Gap::new(
            GapKind::Faulty,
            span,
            format!("expected {expected}, found `{found}`"),
        )
    }

    pub(super) fn differ(&self, span: Span, first: &Value<'s>, second: &Value<'s>) -> Gap {
        let (first, second) = if first.is_opaque() {
            (second, first)
        } else {
            (first, second)
        };
        let expected = format!("`{}`", first.type_name(self.program, self.terms));
        let mut gap = self.mismatch(span, &expected, second);
        let in_one_enum =
            matches!((first, second), (Value::Enum(a, ..), Value::Enum(b, ..)) if a == b);
        if in_one_enum || first.differs_in_shape(second, self.terms) {
            gap.kind = GapKind::Mismatch;
        }
        gap
    }

    pub(super) fn boolean(&mut self, expr: &'s Expr, env: &Env<'s>) -> Outcome<Term> {
        match self.value(expr, env, Some(&Value::Scalar(TRUE)))? {
            Value::Scalar(term) if self.terms.sort(term) == Sort::Bool => Ok(term),
            other => Err(self.mismatch(expr.span, "`Bool`", &other)),
        }
    }

    pub(super) fn value(
        &mut self,
        expr: &'s Expr,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return Err(Gap::new(
                GapKind::Unsupported,
                expr.span,
                "with its macros expanded, this spec is too large",
            ));
        }
        self.depth += 1;
        let value = self.evaluate(expr, env, hint);
        self.depth -= 1;
        value
    }

    fn evaluate(
        &mut self,
        expr: &'s Expr,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        let unsupported = |message: String| Gap::new(GapKind::Unsupported, expr.span, message);
        let term = match &expr.kind {
            Kind::Bool(value) => {
                if *value {
                    TRUE
                } else {
                    FALSE
                }
            }
            Kind::Int(value) => self.terms.constant(Sort::Int, *value as u128),
            Kind::Str(literal) => return Ok(Value::Opaque(self.terms.string(*literal))),
            Kind::Bits(pieces) => {
                let pieces: Vec<Term> = pieces
                    .iter()
                    .map(|&(width, value)| self.terms.bits(width, value))
                    .collect();
                self.join(&pieces, expr.span)?
            }
            Kind::Var(name) => return self.variable(name, expr.span, env, hint),
            Kind::Next(name) => {
                return self.state(name, 1, expr.span);
            }
            Kind::Call(operator, args) => {
                return self.operator(*operator, args, expr.span, env, hint);
            }
            Kind::Macro(name, args) => {
                let (params, body) = self.specs.macro_body(name, args.len(), expr.span)?;
                let bind = |inner: Env<'s>, (param, arg): (&'s String, _)| {
                    inner.with(param, Some((arg, env.clone())), OnceCell::new())
                };
                return self.value(
                    body,
                    &params.iter().zip(args).fold(Env::default(), bind),
                    hint,
                );
            }
            Kind::Let(bindings, body) => {
                let bind = |env: Env<'s>, (name, value): &'s (String, Expr)| {
                    env.clone().with(name, Some((value, env)), OnceCell::new())
                };
                return self.value(body, &bindings.iter().fold(env.clone(), bind), hint);
            }
            Kind::With(names, body) => {
                return self.value(
                    body,
                    &names.iter().fold(env.clone(), |env, name| {
                        env.with(name, None, OnceCell::new())
                    }),
                    hint,
                );
            }
            Kind::As(inner, model) => return self.annotated(inner, model, env, hint),
            Kind::Lanes(combine, vectors, body) => {
                return self.each_lane(*combine, vectors, body, env, hint);
            }
            Kind::Field(name, of) => {
                let of = self.value(of, env, None)?;
                return of.field(name).cloned().ok_or_else(|| {
                    self.mismatch(expr.span, &format!("a struct with a field `{name}`"), &of)
                });
            }
            Kind::Struct(fields) => {
                let field = |(name, field): &'s (String, Expr)| {
                    Ok((
                        &name[..],
                        self.value(field, env, hint.and_then(|hint| hint.field(name)))?,
                    ))
                };
                return fields
                    .iter()
                    .map(field)
                    .collect::<Outcome<_>>()
                    .map(Value::Struct);
            }
            Kind::Variant(name, args) => return self.variant(&name.text, args, expr.span, env),
            Kind::IsVariant(name, of) => {
                let of = self.value(of, env, None)?;
                self.is_variant(&of, name, expr.span)?.0
            }
            Kind::Match(subject, arms) => return self.match_enum(subject, arms, env, hint),
            Kind::Switch(subject, cases) => {
                let (on, mut branches) = (self.value(subject, env, None)?, Vec::new());
                for (case, body) in cases {
                    let value = self.value(case, env, Some(&on))?;
                    let equal = on
                        .equal(&value, self.terms)
                        .ok_or_else(|| self.differ(case.span, &on, &value))?;
                    branches.push((equal, body, env.clone()));
                }
                return self.choose(branches, false, subject.span, hint);
            }
            Kind::Uninterpreted(name, args) => self.uninterpreted(name, args, expr.span, env)?,
            Kind::Unsupported(name) => {
                return Err(unsupported(format!("there is no operator `{name}`")));
            }
        };
        Ok(Value::Scalar(term))
    }

    /// One name stands for a different function at each list of argument types.
    fn uninterpreted(
        &mut self,
        name: &str,
        args: &'s [Expr],
        span: Span,
        env: &Env<'s>,
    ) -> Outcome<Term> {
        let width = self.width(&args[0], env)?;
        let (mut function, mut pieces) = (name.to_owned(), Vec::new());
        for arg in &args[1..] {
            let (piece, ty) = match self.value(arg, env, None)? {
                Value::Opaque(term) => (term, "!".to_owned()),
                value => {
                    let bits = self.as_bits(&value, arg.span)?;
                    (bits, self.terms.width(bits).to_string())
                }
            };
            function.extend([" ", &ty]);
            pieces.push(piece);
        }
        let argument = self.join(&pieces, span)?;
        Ok(self.terms.apply(&function, argument, width))
    }

    fn state(&mut self, name: &str, when: usize, span: Span) -> Outcome<Value<'s>> {
        let mut states = self.specs.states.iter().zip(&self.scope.states);
        let message = match states.find(|(state, _)| state.name == name) {
            None => format!("`{name}` is not in scope here"),
            Some((state, _)) if state.sequential && self.scope.is_timeless => format!(
                "a pure call may run at any time, so it cannot depend on `{name}`, which is updated"
            ),
            Some((state, _)) if state.model.is_open() => {
                format!("`{name}` is a state, so its type must give every width")
            }
            Some((_, values)) => return Ok(self.current(&values[when])),
        };
        Err(Gap::new(GapKind::Unsupported, span, message))
    }

    fn variable(
        &mut self,
        name: &str,
        span: Span,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        let Some(variable) = env.find(name) else {
            return self.state(name, 0, span);
        };
        if let Some(value) = variable.value.get() {
            return Ok(value.clone());
        }
        let value = match (&variable.definition, hint) {
            (Some((definition, env)), _) => self.value(definition, env, hint)?,
            // Which use comes first depends on what is known, so that use cannot give it lanes.
            (None, Some(hint)) => self.any_like(hint, span)?.without_lanes().map(&mut |term| {
                self.unknowns.push(term);
                term
            }),
            (None, None) => {
                return Err(Gap::new(
                    GapKind::NeedsType,
                    span,
                    format!("the type of `{name}` is not known here; give it with `as`"),
                ));
            }
        };
        Ok(variable.value.get_or_init(|| value).clone())
    }

    fn any_like(&mut self, like: &Value<'s>, span: Span) -> Outcome<Value<'s>> {
        Ok(match like {
            Value::Enum(ty, ..) if self.specs.models[*ty].is_open() => {
                let message = "this may be any value of an enum whose widths are open";
                return Err(Gap::new(GapKind::Unsupported, span, message));
            }
            // The example may lack the fields of other variants.
            Value::Enum(ty, ..) => Value::any(&self.specs.models[*ty], self.terms),
            Value::Struct(fields) => Value::Struct(
                fields
                    .iter()
                    .map(|(name, field)| Ok((*name, self.any_like(field, span)?)))
                    .collect::<Outcome<_>>()?,
            ),
            _ => like.map(&mut |term| self.terms.fresh(self.terms.sort(term))),
        })
    }

    fn annotated(
        &mut self,
        inner: &'s Expr,
        model: &'s Model,
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        let model = match model {
            Model::Named(name, _) => self
                .program
                .type_names
                .get(name)
                .map_or(model, |&ty| &self.specs.models[ty]),
            _ => model,
        };
        let example = (!model.is_open()).then(|| Value::any(model, self.terms));
        let value = self.value(inner, env, example.as_ref().or(hint))?;
        if let (&Value::Scalar(bits), &Some(Value::Vector(like, lanes))) = (&value, &example)
            && self.terms.sort(bits) == self.terms.sort(like)
        {
            return Ok(Value::Vector(bits, lanes));
        }
        match example {
            _ if value.fits(model, self.terms) => Ok(value),
            Some(example) => Err(self.differ(inner.span, &example, &value)),
            None => Err(self.mismatch(inner.span, "the type after it", &value)),
        }
    }

    fn variant(
        &mut self,
        name: &str,
        args: &'s [Expr],
        span: Span,
        env: &Env<'s>,
    ) -> Outcome<Value<'s>> {
        let term = self
            .program
            .term_names
            .get(name)
            .map(|&term| &self.program.terms[term]);
        let usable = term.filter(|term| {
            term.params.len() == args.len() && !self.specs.remodelled.contains(&term.result)
        });
        let Some((term, variant)) = usable.and_then(|term| Some((term, term.variant()?))) else {
            return Err(Gap::new(
                GapKind::Unsupported,
                span,
                format!("there is no variant `{name}` of {} fields", args.len()),
            ));
        };
        let fields = args
            .iter()
            .zip(&term.params)
            .map(|(arg, param)| self.annotated(arg, &self.specs.models[param.ty], env, None));
        let fields = fields.collect::<Outcome<_>>()?;
        Ok(Value::variant(
            self.program,
            term.result,
            variant.index,
            fields,
            self.terms,
        ))
    }

    /// The condition, and the variant's index.
    fn is_variant(
        &mut self,
        value: &Value<'s>,
        name: &VariantName,
        span: Span,
    ) -> Outcome<(Term, u32)> {
        let name = name.unqualified();
        if let &Value::Enum(ty, tag, _) = value {
            let mut variants = self.program.types[ty]
                .variants()
                .iter()
                .filter_map(|&term| self.program.terms[term].variant());
            if let Some(variant) = variants.find(|variant| variant.name == name) {
                return Ok((self.terms.is(tag, variant.index.into()), variant.index));
            }
        }
        Err(self.mismatch(span, &format!("an enum with a variant `{name}`"), value))
    }

    fn match_enum(
        &mut self,
        subject: &'s Expr,
        arms: &'s [Arm],
        env: &Env<'s>,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        let value = self.value(subject, env, None)?;
        self.has_matched = true;
        let (mut branches, mut covered) = (Vec::new(), Vec::new());
        for arm in arms {
            let Some(name) = &arm.variant else {
                branches.push((TRUE, &arm.body, env.clone()));
                break;
            };
            let (condition, index) = self.is_variant(&value, name, subject.span)?;
            let found = match value {
                Value::Enum(ty, ..) => self.program.terms
                    [self.program.types[ty].variants()[index as usize]]
                    .params
                    .len(),
                _ => 0,
            };
            if ![0, found].contains(&arm.fields.len()) {
                let message = format!(
                    "`{}` has {found} fields, not {}",
                    name.text,
                    arm.fields.len()
                );
                return Err(Gap::new(GapKind::Faulty, arm.body.span, message));
            }
            let fields = arm.fields.iter().zip(value.variant_fields(index));
            let inner = fields.fold(env.clone(), |env, (name, field)| {
                env.with(name, None, field.clone().into())
            });
            branches.push((condition, &arm.body, inner));
            if condition == TRUE {
                break;
            }
            covered.push(index);
        }
        covered.sort_unstable();
        covered.dedup();
        let exhaustive = matches!(value, Value::Enum(ty, ..) if self.program.types[ty].variants().len() == covered.len());
        self.choose(branches, exhaustive, subject.span, hint)
    }

    /// The first branch whose condition holds. One that cannot be taken is not evaluated.
    pub(super) fn choose(
        &mut self,
        mut branches: Vec<(Term, &'s Expr, Env<'s>)>,
        mut exhaustive: bool,
        span: Span,
        hint: Hint<'_, 's>,
    ) -> Outcome<Value<'s>> {
        branches.retain(|&(condition, ..)| condition != FALSE);
        if let Some(last) = branches
            .iter()
            .position(|&(condition, ..)| condition == TRUE)
        {
            branches.truncate(last + 1);
            exhaustive = true;
        }
        let Some(&(first, ..)) = branches.first() else {
            return Err(Gap::new(
                GapKind::Unspecified,
                span,
                "the spec has no case for the value that this has",
            ));
        };
        let bodies: Vec<_> = branches.iter().map(|(_, body, env)| (*body, env)).collect();
        let merged = self.alike(&bodies, hint).and_then(|mut values| {
            let last = match values.pop_if(|_| exhaustive) {
                Some(last) => last,
                None => self.any_like(&values[0], span)?,
            };
            values
                .iter()
                .zip(&branches)
                .try_rfold(last, |rest, (value, (condition, body, _))| {
                    value
                        .or_else(*condition, &rest, self.terms)
                        .ok_or_else(|| self.differ(body.span, &rest, value))
                })
        });
        merged.map_err(|gap| self.in_branch(first, gap))
    }

    /// Evaluates expressions of one type, so that any of them can tell the others what it is.
    pub(super) fn alike(
        &mut self,
        exprs: &[(&'s Expr, &Env<'s>)],
        hint: Hint<'_, 's>,
    ) -> Outcome<Vec<Value<'s>>> {
        let (mut example, mut values) = (None, Vec::with_capacity(exprs.len()));
        for (expr, env) in exprs {
            let value = self.value(expr, env, example.as_ref().or(hint));
            match &value {
                Ok(value) if example.is_none() => example = Some(value.clone()),
                Err(gap) if gap.kind != GapKind::NeedsType => return Err(gap.clone()),
                _ => {}
            }
            values.push(value);
        }
        let retry = |(value, &(expr, env)): (Outcome<Value<'s>>, &(&'s Expr, &Env<'s>))| match (
            value, &example,
        ) {
            (Err(_), Some(example)) => self.value(expr, env, Some(example)),
            (value, _) => value,
        };
        values.into_iter().zip(exprs).map(retry).collect()
    }
}
