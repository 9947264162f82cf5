//! How long a list the search must consider.
//!
//! A pattern with two segments can match at any position, so a search that follows it down an
//! unknown list would never end. It stops at a length that is enough for these reasons.
//!
//! Take an input that meets a goal. In each list keep the items at both ends that any pattern can
//! reach from there, and those that a pattern which must match has found; drop the others. What had
//! to match still does. And what had to fail still does too, since a pattern that looks for single
//! items finds no more in fewer. So if there is an input, there is a short one.
//!
//! That fails for a pattern that must fail and looks for neighbours, as dropping items makes new
//! ones, and for rules that test the segments themselves. If the search then finds no short input,
//! it does not claim that there is none.

use crate::{ExprKind, Pattern, PatternKind, Program, Rule, VarId};

/// What the list patterns of one rule can see.
#[derive(Debug, Default)]
pub struct Reach {
    /// The most items in a row that are tied to an end of a list.
    anchored: usize,
    /// The number of items between two segments.
    floating: usize,
    has_neighbours: bool,
    tests_segments: bool,
    has_negated_cut: bool,
}

/// Where a pattern stands in a list, and after how many items.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Anchored(usize),
    Floating(usize),
}

const WHOLE: Position = Position::Anchored(0);

struct Survey<'a> {
    program: &'a Program,
    reach: Reach,
    segments: Vec<VarId>,
}

impl Reach {
    pub fn of(program: &Program, rule: &Rule) -> Reach {
        if program.list_types.is_empty() {
            return Reach::default();
        }
        let mut survey = Survey {
            program,
            reach: Reach::default(),
            segments: Vec::new(),
        };
        rule.args.iter().for_each(|arg| survey.visit(arg, WHOLE));
        for guard in &rule.guards {
            guard.expr.walk(&mut |expr| {
                survey.reach.tests_segments |= match expr.kind {
                    ExprKind::Var(var) => survey.segments.contains(&var),
                    _ => program.types[expr.ty].list().is_some(),
                };
            });
            survey.visit(&guard.pattern, WHOLE);
        }
        survey.reach
    }
}

impl Survey<'_> {
    fn visit(&mut self, pattern: &Pattern, position: Position) {
        let is_list = self.program.types[pattern.ty].list().is_some();
        let (Position::Anchored(count) | Position::Floating(count)) = position;
        match (&pattern.kind, position) {
            (PatternKind::Variant(_, parts), _) if is_list && !parts.is_empty() => {
                self.visit(&parts[0], WHOLE);
                return self.visit(
                    &parts[1],
                    match position {
                        Position::Anchored(_) => Position::Anchored(count + 1),
                        Position::Floating(_) => Position::Floating(count + 1),
                    },
                );
            }
            (PatternKind::And(parts) | PatternKind::Or(parts), _) => {
                return parts.iter().for_each(|part| self.visit(part, position));
            }
            (PatternKind::Variant(..), _) | (_, Position::Anchored(_)) => {
                self.reach.anchored = self.reach.anchored.max(count)
            }
            (_, Position::Floating(_)) => {
                self.reach.floating += count;
                self.reach.has_neighbours |= count > 1;
            }
        }
        match &pattern.kind {
            PatternKind::Extract(term, parts) if self.program.terms[*term].cut().is_some() => {
                self.reach.tests_segments |=
                    !matches!(parts[0].kind, PatternKind::Wildcard | PatternKind::Bind(_));
                parts
                    .iter()
                    .for_each(|part| self.visit(part, Position::Floating(0)));
            }
            PatternKind::Bind(var) if position != WHOLE => self.segments.push(*var),
            PatternKind::Wildcard | PatternKind::Bind(_) => {}
            PatternKind::Not(inner) => {
                self.negation(inner);
                self.reach.tests_segments |= position != WHOLE;
                self.visit(inner, position);
            }
            other => {
                let is_test = !matches!(other, PatternKind::Variant(..)) && position != WHOLE;
                self.reach.tests_segments |=
                    is_test || is_list && matches!(other, PatternKind::Equal(_));
                pattern
                    .children()
                    .iter()
                    .for_each(|part| self.visit(part, WHOLE));
            }
        }
    }

    /// "No item equals this one" may need an item for each item.
    fn negation(&mut self, inner: &Pattern) {
        let (mut cuts, mut compares) = (false, false);
        inner.walk(&mut |part| match part.kind {
            PatternKind::Extract(term, _) => cuts |= self.program.terms[term].cut().is_some(),
            PatternKind::Equal(_) => compares = true,
            _ => {}
        });
        self.reach.has_negated_cut |= cuts;
        self.reach.tests_segments |= cuts && compares;
    }
}

/// The length to stop at, and whether that is sure to be enough.
pub fn longest<'r>(
    matching: impl Iterator<Item = &'r Reach>,
    failing: impl Iterator<Item = &'r Reach>,
) -> (usize, bool) {
    let (mut anchored, mut found, mut is_enough) = (0, 0, true);
    for (reach, must_match) in matching
        .map(|reach| (reach, true))
        .chain(failing.map(|reach| (reach, false)))
    {
        anchored = reach.anchored.max(anchored);
        found += if must_match || reach.has_negated_cut {
            reach.floating
        } else {
            0
        };
        let may_have_to_fail = !must_match || reach.has_negated_cut;
        is_enough &= !(reach.tests_segments || reach.has_neighbours && may_have_to_fail);
    }
    // One more item keeps a list longer than any pattern without segments, and another lets two
    // lists differ.
    (2 * anchored + found + 2, is_enough)
}
