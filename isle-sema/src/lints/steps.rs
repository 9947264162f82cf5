//! The ways in which the program's trees are rewritten, and the lint `hidden-children`.

use isle_syntax::{Code, Diagnostic};

use super::recursion::owner;
use crate::{ExprKind, Origin, PatternKind, Program, Rewrite, Rule, TermId};

/// Those of the `rewrite` forms, and one for each term that seems meant for the host to give to a
/// generated driver.
pub(crate) fn rewrites(program: &Program) -> Vec<Rewrite> {
    let mut found: Vec<Rewrite> = Vec::new();
    for rewrite in program.terms.values().filter_map(|term| term.rewrite()) {
        found.extend((!found.contains(rewrite)).then(|| rewrite.clone()));
    }
    let mut meant: Vec<TermId> = program
        .terms
        .ids()
        .filter(|&term| looks_like_step(program, term))
        .collect();
    if !meant.is_empty() {
        let mut has_other_use = program.terms.map(|_| false);
        found
            .iter()
            .flat_map(|rewrite| &rewrite.steps)
            .for_each(|&step| has_other_use[step] = true);
        for rule in program.rules.values() {
            rule.walk_exprs(&mut |expr| {
                if let ExprKind::Call(called, _) = expr.kind {
                    has_other_use[called] |= called != owner(program, rule.term);
                }
            });
        }
        meant.retain(|&term| !has_other_use[term]);
    }
    found.extend(
        meant
            .into_iter()
            .map(|step| Rewrite::new(program, program.terms[step].result, vec![step])),
    );
    found
}

/// A step must be able to leave a tree alone. A term that recurses walks the tree by itself.
fn looks_like_step(program: &Program, id: TermId) -> bool {
    let term = &program.terms[id];
    let gives_input_back = |rule: &Rule| matches!((&rule.args[0].kind, &rule.body.kind), (PatternKind::Bind(input), ExprKind::Var(output)) if input == output);
    program.can_be_step(id)
        && matches!(term.origin, Origin::Declared)
        && !term.flags.rec
        && (term.flags.partial
            || term
                .rules
                .iter()
                .any(|&rule| gives_input_back(&program.rules[rule])))
}

pub(crate) fn check_hidden_children(
    program: &Program,
    rewrites: &[Rewrite],
    diagnostics: &mut Vec<Diagnostic>,
) {
    for hidden in rewrites
        .iter()
        .flat_map(|rewrite| rewrite.hidden_fields(program))
    {
        let variant = &program.terms[hidden.variant];
        let held = &program.types[variant.params[hidden.position].ty];
        let names = variant
            .variant()
            .map_or(&[][..], |variant| &variant.field_names);
        let place = names
            .get(hidden.position)
            .map_or(variant.span, |(_, span)| *span);
        let message = format!(
            "rewriting cannot see into this `{}`, and would skip any `{}` inside it",
            held.name, program.types[hidden.tree].name
        );
        let advice = "give the children a type that the rules define, such as a `(list T)`; if it holds none, write `(allow hidden-children)`";
        let warning = Diagnostic::warning(Code::HiddenChildren, message)
            .at(place)
            .note(advice);
        diagnostics.push(held.span.into_iter().fold(warning, |warning, span| {
            warning.label(span, "only the host knows this type")
        }));
    }
}
