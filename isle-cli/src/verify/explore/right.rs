//! Runs the expressions of guards and right sides.

use isle_sema::{ConstId, Expr, ExprKind, Literal, Program, TermId, TypeId, VarId};
use isle_syntax::Span;

use super::call::{Call, Role};
use super::{Explorer, Path, Variables};
use crate::verify::logic::{Bindings, Sort};
use crate::verify::spec::{Evaluator, Gap, GapKind, Model, Scope, Value};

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
        let value = match &expr.kind {
            _ if !self.proceed() => return Vec::new(),
            ExprKind::Literal(literal) => self.literal(*literal, expr.ty, None, expr.span),
            ExprKind::Const(constant) => self.constant(*constant, expr.span),
            ExprKind::Var(id) => Ok(variables[id.0 as usize]
                .clone()
                .expect("a used variable is bound")),
            ExprKind::Call(term, args) => {
                let mut lists = vec![(path, Vec::new())];
                for arg in args {
                    for (path, list) in std::mem::take(&mut lists) {
                        let values = self.expression(arg, path, variables).into_iter();
                        lists.extend(values.map(|(path, value)| {
                            (path, list.iter().cloned().chain([value]).collect())
                        }));
                    }
                }
                return lists
                    .into_iter()
                    .flat_map(|(path, args)| self.construct(*term, args, expr.span, path))
                    .collect();
            }
            ExprKind::Let(bindings, body) => {
                let mut used = Vec::new();
                note_used(self.program, expr, true, &mut used);
                let scopes = self.bind(bindings, &used, path, variables);
                return scopes
                    .into_iter()
                    .flat_map(|(path, variables)| self.expression(body, path, &variables))
                    .collect();
            }
        };
        match value {
            Ok(value) => vec![(path, value)],
            Err(gap) => {
                self.give_up(path, gap);
                Vec::new()
            }
        }
    }

    fn bind(
        &mut self,
        bindings: &'s [(VarId, Expr)],
        used: &[VarId],
        path: Path<'s>,
        variables: &Variables<'s>,
    ) -> Results<'s, Variables<'s>> {
        let mut scopes = vec![(path, variables.clone())];
        for (id, definition) in bindings {
            for (path, variables) in std::mem::take(&mut scopes) {
                if !used.contains(id) {
                    scopes.extend(
                        self.effects(definition, path, &variables)
                            .into_iter()
                            .map(|path| (path, variables.clone())),
                    );
                    continue;
                }
                for (path, value) in self.expression(definition, path, &variables) {
                    let mut variables = variables.clone();
                    variables[id.0 as usize] = Some(value);
                    scopes.push((path, variables));
                }
            }
        }
        scopes
    }

    /// Runs an expression whose value is not needed. Its pure calls are not made, so cannot fail.
    fn effects(
        &mut self,
        expr: &'s Expr,
        path: Path<'s>,
        variables: &Variables<'s>,
    ) -> Vec<Path<'s>> {
        match &expr.kind {
            ExprKind::Call(term, _) if self.program.runs_in_order(*term) => self
                .expression(expr, path, variables)
                .into_iter()
                .map(|(path, _)| path)
                .collect(),
            ExprKind::Call(_, args) => args.iter().fold(vec![path], |paths, arg| {
                paths
                    .into_iter()
                    .flat_map(|path| self.effects(arg, path, variables))
                    .collect()
            }),
            ExprKind::Let(bindings, body) => {
                let mut used = Vec::new();
                note_used(self.program, expr, false, &mut used);
                let scopes = self.bind(bindings, &used, path, variables);
                scopes
                    .into_iter()
                    .flat_map(|(path, variables)| self.effects(body, path, &variables))
                    .collect()
            }
            _ => vec![path],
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
        } else if !term.rules.is_empty() {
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

/// Lists the variables whose values are computed, given whether the expression's is.
fn note_used(program: &Program, expr: &Expr, is_needed: bool, used: &mut Vec<VarId>) {
    match &expr.kind {
        ExprKind::Var(id) if is_needed => used.push(*id),
        ExprKind::Call(term, args) => {
            args.iter().for_each(|arg| {
                note_used(
                    program,
                    arg,
                    is_needed || program.runs_in_order(*term),
                    used,
                )
            });
        }
        ExprKind::Let(bindings, body) => {
            note_used(program, body, is_needed, used);
            for (id, definition) in bindings.iter().rev() {
                note_used(program, definition, used.contains(id), used);
            }
        }
        _ => {}
    }
}
