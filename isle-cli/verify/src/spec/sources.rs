//! Finds what gives each output of a spec its width.
//!
//! Only a few widths can be tried for a `(bv)`. That loses nothing if the spec takes the width from
//! the call's inputs. Any other width is a guess, and what holds at the guessed ones need not hold.

use rustc_hash::FxHashSet;

use super::expr::Kind;
use super::operators::Operator;
use super::{Expr, Model, Spec, Specs};

/// A parameter or `result`, then the fields that lead to a part of it.
type Part<'s> = Vec<&'s str>;

/// An expression of the inputs alone, from which an output takes its width.
pub enum Source<'s> {
    /// The output is as wide as this.
    Value(&'s Expr),
    /// This is the number of bits.
    Width(&'s Expr),
}

#[derive(Default)]
pub struct OutputWidths<'s> {
    pub sources: Vec<Source<'s>>,
    /// The parts of the outputs that have an open width, and no source for it.
    pub guessed: Vec<Part<'s>>,
}

impl Specs {
    /// Looks only at clauses that always apply, so it may call a width guessed that is not.
    pub(crate) fn output_widths<'s>(
        &'s self,
        spec: &'s Spec,
        names: &[&'s str],
        models: &'s [Model],
    ) -> OutputWidths<'s> {
        let mut widths = OutputWidths::default();
        for (name, model) in names.iter().zip(models) {
            open_parts(model, vec![name], &mut widths.guessed);
        }
        // An unknown takes whichever width is wanted, and a state may be an output.
        let is_of_inputs = |expr: &'s Expr| {
            !names.iter().any(|name| expr.names(name))
                && self.states_named(vec![expr]).is_empty()
                && !self.uses(expr, |kind| matches!(kind, Kind::With(..)))
        };
        // Where lanes matter, only an `=` of two variables that are bit vectors gives them the same lanes.
        let gives_lanes = |side: &Expr| {
            let mut outputs = names.iter().zip(models);
            matches!(side.kind, Kind::Var(_))
                && outputs.all(|(name, model)| {
                    !side.is_variable(name) || matches!(model, Model::AnyBits(_) | Model::Bits(_))
                })
        };

        // Each group has one width, and the source of that if it has one.
        let mut groups: Vec<(Vec<&Expr>, Option<Source<'s>>)> = Vec::new();
        let mut clauses: Vec<&Expr> = spec.provides.iter().collect();
        while let Some(clause) = clauses.pop() {
            clauses.extend(clause.conjuncts());
            let Kind::Call(operator @ (Operator::Equal | Operator::Compare(_)), sides) =
                &clause.kind
            else {
                continue;
            };
            let is_equation = clause.size_equation().is_some();
            let measured: Vec<&Expr> = sides
                .iter()
                .filter_map(|side| match &side.kind {
                    Kind::Call(Operator::WidthOf, of) if is_equation && !self.has_lanes => {
                        Some(&of[0])
                    }
                    _ => None,
                })
                .collect();
            groups.push(if measured.is_empty() {
                let alike: Vec<&Expr> = match (self.has_lanes, operator) {
                    (false, _) => sides.iter().flat_map(operands_of_one_width).collect(),
                    (true, Operator::Equal) if sides.iter().all(gives_lanes) => {
                        sides.iter().collect()
                    }
                    (true, _) => continue,
                };
                let source = alike.iter().copied().find(|expr| is_of_inputs(expr));
                (alike, source.map(Source::Value))
            } else {
                let source = sides.iter().find(|side| is_of_inputs(side));
                (measured, source.map(Source::Width))
            });
        }

        let mut fixed: Vec<Part<'s>> = Vec::new();
        let is_fixed =
            |fixed: &[Part<'s>], own: &Part<'s>| fixed.iter().any(|f| own.starts_with(f));
        while let Some(position) = groups.iter().position(|(members, source)| {
            let mut parts = members.iter().copied().filter_map(part);
            source.is_some() || parts.any(|own| is_fixed(&fixed, &own))
        }) {
            let (members, source) = groups.swap_remove(position);
            let parts = members.into_iter().filter_map(part);
            let open: Vec<Part<'s>> = parts.filter(|own| widths.includes(own)).collect();
            widths.sources.extend(source.filter(|_| !open.is_empty()));
            fixed.extend(open);
        }
        widths.guessed.retain(|own| !is_fixed(&fixed, own));
        widths
    }

    /// Whether some spec, model or signature can tell a vector from a scalar of its width.
    pub(super) fn speaks_of_lanes(&self) -> bool {
        let is_about_lanes =
            |kind: &Kind| matches!(kind, Kind::Lanes(..) | Kind::Call(Operator::LanesOf, _));
        let mut clauses = self.terms.values().flat_map(Spec::clauses);
        let mut found = clauses.any(|clause| self.uses(clause, is_about_lanes));
        let listed = self
            .signatures
            .values()
            .flatten()
            .flat_map(|own| &own.models);
        let of_states = self.states.iter().map(|state| &state.model);
        for model in self.models.values().chain(listed).chain(of_states) {
            model.walk(&mut |part| found |= matches!(part, Model::Bits(shape) if shape.lanes > 1));
        }
        found
    }

    /// Whether the expression, or a macro that it comes to, has a form of such a kind.
    fn uses(&self, expr: &Expr, is_sought: impl Fn(&Kind) -> bool) -> bool {
        let (mut pending, mut expanded) = (vec![expr], FxHashSet::default());
        while let Some(expr) = pending.pop() {
            match &expr.kind {
                kind if is_sought(kind) => return true,
                Kind::Macro(name, _) if expanded.insert(name) => {
                    pending.extend(self.macros.get(name).map(|(_, body)| body));
                }
                _ => {}
            }
            pending.extend(expr.children());
        }
        false
    }
}

impl OutputWidths<'_> {
    /// Whether the part is a guessed one, or holds one.
    fn includes(&self, part: &[&str]) -> bool {
        self.guessed.iter().any(|own| own.starts_with(part))
    }

    /// Whether the expression uses a value whose width is guessed.
    pub fn is_guessed_in(&self, expr: &Expr) -> bool {
        match part(expr) {
            Some(own) => self.includes(&own),
            None => expr.children().into_iter().any(|e| self.is_guessed_in(e)),
        }
    }
}

fn open_parts<'s>(model: &'s Model, part: Part<'s>, found: &mut Vec<Part<'s>>) {
    match model {
        Model::Struct(fields) => {
            for (name, field) in fields.iter() {
                open_parts(field, [&part[..], &[&name[..]]].concat(), found);
            }
        }
        _ => found.extend(model.is_open().then_some(part)),
    }
}

fn part(expr: &Expr) -> Option<Part<'_>> {
    match &expr.kind {
        Kind::Var(name) => Some(vec![name]),
        Kind::Field(name, of) => Some([part(of)?, vec![name]].concat()),
        _ => None,
    }
}

/// Looks through the operators whose operands are as wide as their result.
fn operands_of_one_width(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        Kind::Call(Operator::Unary(_) | Operator::Binary(_), operands) => {
            operands.iter().flat_map(operands_of_one_width).collect()
        }
        _ => vec![expr],
    }
}
