//! Checks `(rewrite step... E)`, which becomes a call of a term made for it.

use isle_syntax::forms::Form;
use isle_syntax::{Code, Diagnostic, Items, Sexp, Span};

use super::rules::{Body, name_of};
use crate::{Constructor, Expr, Flags, Origin, Param, Rewrite, Term, TermId, TypeId};

impl<'a> Body<'_, 'a> {
    pub fn rewrite_expr(&mut self, span: Span, items: Items<'a>, expected: Option<TypeId>) -> Expr {
        let items: Vec<Sexp<'a>> = items.collect();
        let is_steps = |names: &[Sexp<'_>]| {
            !names.is_empty() && names.iter().all(|name| name.atom().is_some())
        };
        let Some((&tree, names)) = items.split_last().filter(|(_, names)| is_steps(names)) else {
            self.error(
                Code::Syntax,
                span,
                format!("expected `{}`", Form::Rewrite.syntax().usage),
            );
            return self.faulty_expr(span);
        };
        let steps: Vec<Option<TermId>> = names.iter().map(|&name| self.step(name)).collect();
        let tree = self.expr(tree, None);
        let steps = steps.into_iter().collect::<Option<Vec<TermId>>>();
        let Some(rewrite) = steps.and_then(|steps| self.plan_rewrite(&tree, names, steps)) else {
            return self.faulty_expr(span);
        };
        let terms = &mut self.checker.program.terms;
        let flags = Flags {
            pure: rewrite.steps.iter().all(|&step| terms[step].flags.pure),
            ..Flags::default()
        };
        let words: Vec<&str> = names.iter().map(|name| name.text()).collect();
        let name = format!("{} {}", Form::Rewrite.word(), words.join(" "));
        let params = vec![Param {
            ty: tree.ty,
            borrowed: false,
        }];
        let origin = Origin::Rewrite { owner: self.owner };
        let mut term = Term::new(name, span, params, tree.ty, flags, origin);
        term.constructor = Some(Constructor::Rewrite(rewrite));
        let term = terms.push(term);
        let call = self.call(term, span, vec![tree]);
        self.convert(call, Form::Rewrite.word(), expected)
    }

    fn step(&mut self, name: Sexp<'a>) -> Option<TermId> {
        let id = self.checker.term_named(name_of(name))?;
        let program = &self.checker.program;
        if program.can_be_step(id) {
            return Some(id);
        }
        let term = &program.terms[id];
        let mut types = term
            .params
            .iter()
            .map(|param| param.ty)
            .chain([term.result]);
        if !term.is_undefined() && !types.any(|ty| ty == TypeId::UNKNOWN) {
            let error = Diagnostic::error(Code::BadRewrite, format!("`{name}` cannot be a step"))
                .at(name.span())
                .label(term.span, "declared here")
                .note("a step has rules, is not `multi`, and takes and gives one enum or struct of a region");
            self.fail(error);
        }
        None
    }

    fn plan_rewrite(
        &mut self,
        tree: &Expr,
        names: &[Sexp<'a>],
        steps: Vec<TermId>,
    ) -> Option<Rewrite> {
        let program = &self.checker.program;
        let root = &program.types[tree.ty].name;
        if !program.is_tree(tree.ty) {
            let message = format!(
                "only an enum or struct of a region can be rewritten, and this is a `{root}`"
            );
            if tree.ty != TypeId::UNKNOWN {
                self.error(Code::BadRewrite, tree.span, message);
            }
            return None;
        }
        let rewrite = Rewrite::new(program, tree.ty, steps);
        for (position, (name, &step)) in names.iter().zip(&rewrite.steps).enumerate() {
            let result = program.terms[step].result;
            let (ty, earlier) = (&program.types[result].name, &rewrite.steps[..position]);
            let message = if earlier
                .iter()
                .any(|&other| program.terms[other].result == result)
            {
                format!("`{ty}` has a step already, and each type takes only one")
            } else if !rewrite.looks_into(result) {
                format!("`{name}` would never apply: no `{ty}` can be seen inside a `{root}`")
            } else {
                continue;
            };
            self.error(Code::BadRewrite, name.span(), message);
            return None;
        }
        Some(rewrite)
    }
}
