//! Runs the expressions of guards and right sides.

use isle_sema::{ConstId, Expr, ExprKind, IntType, Literal, TermId, TypeId};
use isle_syntax::Span;

use super::call::{Call, Role};
use super::schedule::Schedule;
use super::{Explorer, Path, Variables};
use crate::logic::{Bindings, Sort};
use crate::spec::{Evaluator, Gap, GapKind, Model, Scope, Value};

/// How often a helper may be inside itself, where more than one of its rules can fire.
const MAX_RECURSION: usize = 3;
const MAX_HELPER_DEPTH: usize = 500;

type Results<'s, T> = Vec<(Path<'s>, T)>;

impl<'s> Explorer<'s> {
    pub(super) fn expression(
        &mut self,
        expr: &'s Expr,
        path: Path<'s>,
        variables: &Variables<'s>,
    ) -> Results<'s, Value<'s>> {
        let schedule = Schedule::of(self.program, expr);
        let mut runs = vec![(path, vec![None; schedule.steps.len()])];
        for &index in &schedule.order {
            let step = &schedule.steps[index];
            for (path, values) in std::mem::take(&mut runs) {
                let arguments = step
                    .arguments
                    .iter()
                    .map(|&earlier| values[earlier].clone());
                let arguments = arguments.collect::<Option<_>>().expect("they have run");
                let results = self.operation(step.expr, arguments, path, variables);
                let copies = std::iter::repeat_n(values, results.len());
                for ((path, value), mut values) in results.into_iter().zip(copies) {
                    values[index] = Some(value);
                    runs.push((path, values));
                }
            }
        }
        runs.into_iter()
            .filter_map(|(path, mut values)| Some((path, values[schedule.result].take()?)))
            .collect()
    }

    fn operation(
        &mut self,
        expr: &'s Expr,
        arguments: Vec<Value<'s>>,
        path: Path<'s>,
        variables: &Variables<'s>,
    ) -> Results<'s, Value<'s>> {
        let value = match &expr.kind {
            _ if !self.proceed() => return Vec::new(),
            ExprKind::Literal(literal) => self.literal(*literal, expr.ty, None, expr.span),
            ExprKind::Const(constant) => self.constant(*constant, expr.span),
            ExprKind::Var(id) => Ok(variables[id.0 as usize]
                .clone()
                .expect("a used variable is bound")),
            ExprKind::Call(term, _) => {
                let is_timeless = self.is_timeless || !self.program.runs_in_order(*term);
                let outer = std::mem::replace(&mut self.is_timeless, is_timeless);
                let results = self.construct(*term, arguments, expr.span, path);
                self.is_timeless = outer;
                return results;
            }
            ExprKind::Let(..) => unreachable!("a schedule has no `let`"),
        };
        match value {
            Ok(value) => vec![(path, value)],
            Err(gap) => {
                self.give_up(path, gap);
                Vec::new()
            }
        }
    }

    fn construct(
        &mut self,
        id: TermId,
        args: Vec<Value<'s>>,
        span: Span,
        path: Path<'s>,
    ) -> Results<'s, Value<'s>> {
        let term = &self.program.terms[id];
        if let Some(variant) = term
            .variant()
            .filter(|_| !self.specs.remodelled.contains(&term.result))
        {
            let value = match &self.specs.models[term.result] {
                Model::Struct(_) => Some(Value::Struct(
                    self.field_names(term.result).zip(args).collect(),
                )),
                Model::Enum(..) => Some(Value::variant(
                    self.program,
                    term.result,
                    variant.index,
                    args,
                    &mut self.terms,
                )),
                _ => None,
            };
            if let Some(value) = value {
                return vec![(path, value)];
            }
        } else if let Some(spec) = self.specs.of_constructor(self.program, id) {
            let results = self.call(
                &Call {
                    term: id,
                    spec,
                    role: Role::Constructor,
                    span,
                    inputs: &args,
                },
                path,
            );
            return results
                .into_iter()
                .map(|(path, mut outputs)| (path, outputs.remove(0)))
                .collect();
        } else if !term.rules.is_empty() && !self.specs.misspecified.contains(&id) {
            return self.expand(id, &args, span, path);
        }
        self.give_up(path, self.unspecified(id, span));
        Vec::new()
    }

    /// Follows each rule of a helper that has no spec.
    fn expand(
        &mut self,
        id: TermId,
        args: &[Value<'s>],
        span: Span,
        path: Path<'s>,
    ) -> Results<'s, Value<'s>> {
        let term = &self.program.terms[id];
        if self.undecided.iter().filter(|&&outer| outer == id).count() == MAX_RECURSION
            || self.stack.len() + self.undecided.len() >= MAX_HELPER_DEPTH
        {
            let message = format!(
                "`{}` is recursive or nested too deeply to be expanded, so it needs a spec",
                term.name
            );
            self.give_up(path, Gap::new(GapKind::Unsupported, span, message));
            return Vec::new();
        }
        let outer = self.undecided.len();
        self.undecided.push(id);
        if self.negation.is_some() && term.flags.partial {
            self.note_unmatched(id, &path, args);
        }
        let mut firings = Vec::new();
        for &rule in &term.rules {
            firings.extend(
                self.fires(rule, path.clone(), args)
                    .into_iter()
                    .map(|(path, variables)| (rule, path, variables)),
            );
        }
        if firings.len() == 1 {
            self.undecided.pop();
        }
        let mut results = Vec::new();
        for (rule, mut path, variables) in firings {
            path.helpers.push(rule);
            self.stack.push(rule);
            results.extend(self.expression(&self.program.rules[rule].body, path, &variables));
            self.stack.pop();
        }
        self.undecided.truncate(outer);
        results
    }

    pub(super) fn field_names(&self, ty: TypeId) -> impl Iterator<Item = &'s str> + use<'s> {
        let fields = if let Model::Struct(fields) = &self.specs.models[ty] {
            &fields[..]
        } else {
            &[]
        };
        fields.iter().map(|(name, _)| &name[..])
    }

    pub(super) fn unspecified(&self, term: TermId, span: Span) -> Gap {
        Gap::new(
            GapKind::Unspecified,
            span,
            format!("`{}` has no spec", self.program.terms[term].name),
        )
    }

    /// `like` is the value that a pattern compares it with.
    pub(super) fn literal(
        &mut self,
        literal: Literal,
        ty: TypeId,
        like: Option<&Value<'s>>,
        span: Span,
    ) -> Result<Value<'s>, Gap> {
        let (sort, value) = match (literal, &self.specs.models[ty], like) {
            (Literal::Bool(value), Model::Bool, _) => (Sort::Bool, value.into()),
            (Literal::Int(value), Model::Int, _) if value.magnitude <= i128::MAX as u128 => {
                (Sort::Int, value.bits())
            }
            (Literal::Int(value), &Model::Bits(Some(width @ ..=128)), _) => {
                (Sort::Bits(width), value.bits())
            }
            (Literal::Bool(value), &Model::Bits(Some(width)), _) => {
                (Sort::Bits(width), value.into())
            }
            (Literal::Int(value), Model::Bits(None), Some(&Value::Scalar(like))) => {
                (self.terms.sort(like), value.bits())
            }
            _ => {
                let message = format!(
                    "`{}` has no `model` that a literal can be given",
                    self.program.types[ty].name
                );
                return Err(Gap::new(GapKind::Unspecified, span, message));
            }
        };
        if let (Literal::Int(number), Sort::Bits(bits @ ..128)) = (literal, sort) {
            let model = IntType {
                name: "",
                signed: false,
                bits,
            };
            let fits = match self.program.types[ty].int_type() {
                Some(IntType { signed, .. }) => IntType { signed, ..model }.wrap(value) == number,
                None => model.admits(number),
            };
            if !fits {
                let message = format!("{number} does not fit its model, a `(bv {bits})`");
                return Err(Gap::new(GapKind::Unsupported, span, message));
            }
        }
        Ok(Value::Scalar(self.terms.constant(sort, value)))
    }

    pub(super) fn constant(&mut self, id: ConstId, span: Span) -> Result<Value<'s>, Gap> {
        let name = &self.program.constants[id].name;
        if let Ok(value) = name[1..].parse() {
            return self.literal(
                Literal::Bool(value),
                self.program.constants[id].ty,
                None,
                span,
            );
        }
        let model = self.specs.constants.get(&id).ok_or_else(|| {
            Gap::new(
                GapKind::Unspecified,
                span,
                format!("`{name}` has no `model`"),
            )
        })?;
        Evaluator::new(
            self.program,
            self.specs,
            &mut self.terms,
            &Scope::default(),
            &Bindings::default(),
        )
        .constant(model)
    }
}
