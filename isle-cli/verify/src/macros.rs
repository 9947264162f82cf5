//! Decides which extractor macros stand for their specs.
//!
//! A macro is expanded, as the compiler expands it, whenever everything in its body has a meaning.
//! Its spec is then not used, and so cannot mislead. Only a macro that has a spec, and whose body
//! needs an extractor that has none, is trusted like an extern. Its expansion is folded back:
//!
//! ```text
//! (inst_data T (Data.Binary (Opcode.Add) (pair X Y)))  =>  (add t x y), then T on t, X on x, Y on y
//! ```

use isle_sema::{Pattern, PatternKind, Program, Rule, Table, TermId, Var, VarId};

use crate::spec::{Model, Specs};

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

pub fn fold_trusted(program: &Program, specs: &Specs, rule: &mut Rule) {
    let mut folder = Folder {
        program,
        specs,
        vars: &mut rule.vars,
        ambiguous: Vec::new(),
    };
    let guards = rule.guards.iter_mut().map(|guard| &mut guard.pattern);
    for pattern in rule.args.iter_mut().chain(guards) {
        folder.fold(pattern, false);
    }
}

struct Folder<'a> {
    program: &'a Program,
    specs: &'a Specs,
    vars: &'a mut Table<VarId, Var>,
    /// The macros folded in this rule that can match one value in several ways.
    ambiguous: Vec<TermId>,
}

/// What a macro's own body holds.
#[derive(Default)]
struct Body<'p> {
    /// The arguments that every match tests, with their positions, in the order that they are tested.
    args: Vec<(usize, &'p Pattern)>,
    lacks_meaning: bool,
    is_ambiguous: bool,
    /// Some argument is tested in a way that an extractor's output would not be.
    is_irregular: bool,
}

impl Folder<'_> {
    fn fold(&mut self, pattern: &mut Pattern, is_negated: bool) {
        match &mut pattern.kind {
            PatternKind::Variant(_, parts)
            | PatternKind::Extract(_, parts)
            | PatternKind::And(parts)
            | PatternKind::Or(parts) => parts
                .iter_mut()
                .for_each(|part| self.fold(part, is_negated)),
            PatternKind::On(_, inner) => self.fold(inner, is_negated),
            PatternKind::Not(inner) => self.fold(inner, true),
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
        // Two uses of an extractor on one value are one call, but two expansions may differ.
        // The match that makes a `not` fail may differ from that of a later rule, too.
        let may_differ = body.is_ambiguous && (is_negated || self.ambiguous.contains(&term));
        if !body.lacks_meaning || body.is_irregular || may_differ {
            return;
        }
        self.ambiguous.extend(body.is_ambiguous.then_some(term));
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

    fn has_require(&self, pattern: &Pattern) -> bool {
        let is_demanding =
            |term| (self.specs.terms.get(term)).is_some_and(|spec| !spec.requires.is_empty());
        matches!(&pattern.kind, PatternKind::Extract(term, _) if is_demanding(term))
            || pattern
                .children()
                .iter()
                .any(|child| self.has_require(child))
    }

    fn survey<'p>(&self, term: TermId, pattern: &'p Pattern, body: &mut Body<'p>) {
        let specs = self.specs;
        if let Some((owner, Some(position), arg)) = marked(self.program, pattern)
            && owner == term
        {
            body.is_irregular |= arg.ty != self.program.terms[term].params[position].ty;
            return body.args.push((position, arg));
        }
        let is_test = match pattern.kind {
            PatternKind::Extract(inner, _) => !self.program.terms[inner].extractor_is_total(),
            PatternKind::Wildcard
            | PatternKind::Bind(_)
            | PatternKind::And(_)
            | PatternKind::Or(_)
            | PatternKind::On(..) => false,
            _ => true,
        };
        // Folding would put this test first, where it could meet a `require` that it really follows.
        body.is_irregular |= is_test && body.args.iter().any(|(_, arg)| self.has_require(arg));
        let is_opaque = matches!(specs.models[pattern.ty], Model::Opaque);
        match &pattern.kind {
            PatternKind::Wildcard
            | PatternKind::Bind(_)
            | PatternKind::Equal(_)
            | PatternKind::And(_)
            | PatternKind::On(..) => {}
            PatternKind::Literal(_) => body.lacks_meaning |= is_opaque,
            PatternKind::Const(constant) => {
                body.lacks_meaning |= !specs.constants.contains_key(constant)
            }
            PatternKind::Extract(inner, _) => {
                body.lacks_meaning |= !specs.has(*inner);
                body.is_ambiguous |= self.ambiguous.contains(inner);
            }
            PatternKind::Variant(variant, _) => {
                body.lacks_meaning |=
                    !specs.has(*variant) && (is_opaque || specs.remodelled.contains(&pattern.ty));
            }
            PatternKind::Swap(..) => body.is_ambiguous = true,
            PatternKind::Not(inner) => {
                let known = body.args.len();
                self.survey(term, inner, body);
                return body.is_irregular |= body.args.len() > known;
            }
            PatternKind::Or(alternatives) => {
                let (known, mut first) = (body.args.len(), None);
                // Backwards, so that the arguments are kept as the first alternative has them.
                for alternative in alternatives.iter().rev() {
                    body.args.truncate(known);
                    self.survey(term, alternative, body);
                    let mut positions: Vec<usize> = body.args[known..]
                        .iter()
                        .map(|&(position, _)| position)
                        .collect();
                    positions.sort_unstable();
                    body.is_irregular |= *first.get_or_insert(positions.clone()) != positions;
                }
                return body.is_ambiguous = true;
            }
        }
        for child in pattern.children() {
            self.survey(term, child, body);
        }
    }
}
