//! Decides which extractor macros stand for their specs.
//!
//! A macro is expanded, as the compiler expands it, whenever everything in its body has a meaning.
//! Its spec is then not used, and so cannot mislead. Only a macro that has a spec, and whose body
//! needs an extractor that has none, is trusted like an extern. Its expansion is folded back:
//!
//! ```text
//! (inst_data T (Data.Binary (Opcode.Add) (pair X Y)))  =>  (add t x y), then T on t, X on x, Y on y
//! ```
//!
//! That is right only if the expansion behaves like one call of an extractor. So the body must be a
//! plain tree of tests, which matches in one way and tests each argument at most once.

use isle_sema::{
    ExprKind, Extractor, Guard, Pattern, PatternKind, Program, Rule, Table, TermId, Var, VarId,
};

use crate::spec::{Model, Spec, Specs};

/// The macro that a pattern is the expansion of, or an argument of with its position; and the
/// pattern itself.
pub fn marked<'p>(
    program: &Program,
    pattern: &'p Pattern,
) -> Option<(TermId, Option<usize>, &'p Pattern)> {
    let (PatternKind::And(_), [mark, inner]) = (&pattern.kind, pattern.children()) else {
        return None;
    };
    let &(term, position) = program.macro_marks.get(&mark.span)?;
    matches!(mark.kind, PatternKind::Wildcard).then_some((term, position, inner))
}

/// The terms that a rule calls or matches, macros included.
pub fn terms_used(program: &Program, rule: &Rule) -> Vec<TermId> {
    let mut terms = Vec::new();
    rule.walk_patterns(&mut |pattern| {
        if let PatternKind::Extract(term, _) | PatternKind::Variant(term, _) = pattern.kind {
            terms.push(term);
        }
        terms.extend(marked(program, pattern).map(|(term, ..)| term));
    });
    rule.walk_exprs(&mut |expr| {
        if let ExprKind::Call(term, _) = expr.kind {
            terms.push(term);
        }
    });
    terms
}

fn has_part(pattern: &Pattern, is_sought: impl Fn(&PatternKind) -> bool) -> bool {
    let mut found = false;
    pattern.walk(&mut |part| found |= is_sought(&part.kind));
    found
}

/// Whether the pattern cannot match without a test of the value, or of something found in it.
fn needs_value(program: &Program, pattern: &Pattern) -> bool {
    let mut parts = pattern.children().iter();
    let needs = |part| needs_value(program, part);
    match pattern.kind {
        // A repeated variable may be compared with itself, which takes no test.
        PatternKind::Literal(_) | PatternKind::Const(_) => true,
        PatternKind::Extract(id, _) => !program.terms[id].extractor_is_total() || parts.any(needs),
        PatternKind::Variant(id, _) => !program.is_struct(id) || parts.any(needs),
        PatternKind::And(_) => parts.any(needs),
        PatternKind::Or(_) => parts.all(needs),
        _ => false,
    }
}

/// The first step of the left side that has a call which waits until its result is needed, and which
/// owes or assumes something. Folding from there on could move that call, or decide whether it is made.
/// Step 0 is the arguments, and each guard is one more.
fn first_delicate_step(program: &Program, specs: &Specs, rule: &Rule) -> usize {
    let is_demanding = |id: TermId| {
        let demands = |spec: &Spec| {
            !spec.requires.is_empty() || !spec.states.is_empty() || !spec.modifies.is_empty()
        };
        specs.faulty.contains_key(&id) || specs.terms.get(&id).is_some_and(demands)
    };
    let in_pattern = |pattern: &Pattern| {
        has_part(pattern, |kind| match *kind {
            PatternKind::Extract(id, _) => {
                program.terms[id].extractor_is_total() && is_demanding(id)
            }
            PatternKind::Variant(id, _) => program.is_struct(id) && is_demanding(id),
            _ => false,
        })
    };
    let in_guard = |guard: &Guard| {
        let mut found = false;
        guard.expr.walk(&mut |expr| {
            if let ExprKind::Call(id, _) = expr.kind {
                let term = &program.terms[id];
                let can_fail = term.flags.partial || term.flags.multi;
                found |= !can_fail && (!term.rules.is_empty() || is_demanding(id));
            }
        });
        // A call's result is never the same place as a part of the arguments.
        let is_compared = match (&guard.pattern.kind, &guard.expr.kind) {
            (&PatternKind::Equal(var), ExprKind::Call(..)) => rule.args.iter().any(|arg| {
                has_part(
                    arg,
                    |kind| matches!(*kind, PatternKind::Bind(own) if own == var),
                )
            }),
            _ => false,
        };
        found && !is_compared && !needs_value(program, &guard.pattern) || in_pattern(&guard.pattern)
    };
    let steps = std::iter::once(rule.args.iter().any(in_pattern));
    let mut steps = steps.chain(rule.guards.iter().map(in_guard));
    steps.position(|found| found).unwrap_or(usize::MAX)
}

pub fn fold_trusted(program: &Program, specs: &Specs, rule: &mut Rule) {
    let first = first_delicate_step(program, specs, rule);
    let args = rule.args.iter_mut().map(|pattern| (first == 0, pattern));
    let guards = (1..).zip(&mut rule.guards);
    let guards = guards.map(|(step, guard)| (first <= step, &mut guard.pattern));
    let patterns: Vec<_> = args.chain(guards).collect();
    // Folding changes which values are known to be one, and so whether comparing them makes the call.
    let is_affected =
        |kind: &PatternKind| matches!(kind, PatternKind::Or(_) | PatternKind::Equal(_));
    if patterns
        .iter()
        .any(|(is_delicate, pattern)| *is_delicate && has_part(pattern, is_affected))
    {
        return;
    }
    let is_not = |kind: &PatternKind| matches!(kind, PatternKind::Not(_));
    let has_negation = patterns
        .iter()
        .any(|(_, pattern)| has_part(pattern, is_not));
    for (is_delicate, pattern) in patterns {
        let mut folder = Folder {
            program,
            specs,
            is_delicate,
            has_negation,
            vars: &mut rule.vars,
        };
        folder.fold(pattern);
    }
}

struct Folder<'a> {
    program: &'a Program,
    specs: &'a Specs,
    is_delicate: bool,
    /// What a `not` tests depends on the `multi` calls before it, so none may be hidden.
    has_negation: bool,
    vars: &'a mut Table<VarId, Var>,
}

/// What a macro's own body holds.
#[derive(Default)]
struct Body<'p> {
    /// The arguments, with their positions, in the order that they are tested.
    args: Vec<(usize, &'p Pattern)>,
    lacks_meaning: bool,
    /// It has a test that needs its input, as a call of an extractor does.
    needs_input: bool,
    /// It does something that one call of an extractor would not.
    is_irregular: bool,
}

impl Folder<'_> {
    fn fold(&mut self, pattern: &mut Pattern) {
        match &mut pattern.kind {
            PatternKind::Variant(_, parts)
            | PatternKind::Extract(_, parts)
            | PatternKind::And(parts)
            | PatternKind::Or(parts) => parts.iter_mut().for_each(|part| self.fold(part)),
            PatternKind::On(_, inner) | PatternKind::Not(inner) => self.fold(inner),
            _ => {}
        }
        let Some((term, None, expansion)) = marked(self.program, pattern) else {
            return;
        };
        if !self.specs.has(term) {
            return;
        }
        let mut body = Body::default();
        self.survey(term, expansion, &mut body);
        if !body.lacks_meaning || body.is_irregular {
            return;
        }
        if self.is_delicate && !body.needs_input {
            return;
        }
        let Pattern { ty, span, .. } = *pattern;
        let (mut vars, mut outputs) = (Vec::new(), Vec::new());
        for param in &self.program.terms[term].params {
            let (name, ty) = (String::new(), param.ty);
            let var = self.vars.push(Var {
                name,
                ty,
                span,
                written: false,
            });
            vars.push(var);
            outputs.push(Pattern {
                kind: PatternKind::Bind(var),
                ty,
                span,
            });
        }
        let tests = body
            .args
            .iter()
            .map(|&(position, arg)| PatternKind::On(vars[position], Box::new(arg.clone())));
        let kinds = std::iter::once(PatternKind::Extract(term, outputs)).chain(tests);
        pattern.kind = PatternKind::And(kinds.map(|kind| Pattern { kind, ty, span }).collect());
    }

    /// Whether the pattern itself, and not just a part of it, has a `require`.
    fn is_demanding(&self, pattern: &Pattern) -> bool {
        let (PatternKind::Extract(term, _) | PatternKind::Variant(term, _)) = &pattern.kind else {
            return false;
        };
        let spec = self.specs.terms.get(term);
        self.specs.faulty.contains_key(term) || spec.is_some_and(|spec| !spec.requires.is_empty())
    }

    fn has_require(&self, pattern: &Pattern) -> bool {
        let mut found = false;
        pattern.walk(&mut |part| {
            found |= matches!(part.kind, PatternKind::Extract(..)) && self.is_demanding(part)
        });
        found
    }

    fn survey<'p>(&self, term: TermId, pattern: &'p Pattern, body: &mut Body<'p>) {
        let specs = self.specs;
        if let Some((owner, Some(position), arg)) = marked(self.program, pattern)
            && owner == term
        {
            body.is_irregular |= arg.ty != self.program.terms[term].params[position].ty
                || body.args.iter().any(|&(other, _)| other == position);
            return body.args.push((position, arg));
        }
        // Strings and lists have no model, but what their patterns mean is known.
        let is_opaque = matches!(specs.models[pattern.ty], Model::Opaque)
            && !self.program.types[pattern.ty].is_sequence();
        let is_test = match &pattern.kind {
            PatternKind::Wildcard
            | PatternKind::Bind(_)
            | PatternKind::And(_)
            | PatternKind::On(..) => false,
            PatternKind::Equal(_) => true,
            PatternKind::Literal(_) => {
                body.lacks_meaning |= is_opaque;
                true
            }
            PatternKind::Const(constant) => {
                body.lacks_meaning |= !specs.constants.contains_key(constant);
                true
            }
            &PatternKind::Extract(inner, _) => {
                let is_hosts = matches!(
                    self.program.terms[inner].extractor,
                    Some(Extractor::Extern { .. })
                );
                body.lacks_meaning |= is_hosts && !specs.has(inner);
                let inner_term = &self.program.terms[inner];
                body.is_irregular |=
                    inner_term.cut().is_some() || inner_term.flags.multi && self.has_negation;
                !inner_term.extractor_is_total()
            }
            &PatternKind::Variant(variant, _) => {
                body.lacks_meaning |=
                    !specs.has(variant) && (is_opaque || specs.remodelled.contains(&pattern.ty));
                true
            }
            PatternKind::Swap(..) | PatternKind::Not(_) | PatternKind::Or(_) => {
                body.is_irregular = true;
                true
            }
        };
        body.needs_input |= is_test
            && !matches!(pattern.kind, PatternKind::Variant(id, _) if self.program.is_struct(id));
        // Folding would hide the body's own `require`s. It would also put this test first, where it
        // could meet the `require` of an argument that it really follows.
        body.is_irregular |= self.is_demanding(pattern)
            || is_test && body.args.iter().any(|(_, arg)| self.has_require(arg));
        for child in pattern.children() {
            self.survey(term, child, body);
        }
    }
}
