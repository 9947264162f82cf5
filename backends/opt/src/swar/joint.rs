//! Expressions of more than one input: two words, or several loads that together make a word.

use super::context::{Pair, Segment, rules};
use super::forms::{Algebra, joint_form};
use super::matrix::Matrix;
use super::{Search, frontier};
use isle_ir::Value;

/// How many pairs of inputs are tried for one root, from the farthest.
const MAX_PAIRS: usize = 4;

impl Search<'_> {
    /// Replaces `root` if it is better computed from one wide load than from its narrow ones.
    pub(super) fn improve_loads(&mut self, root: Value) -> Option<()> {
        let code = self.code;
        let pieces = frontier::pieces(code, root, &mut self.fuel)?;
        let joint = joint_form(code, root, &pieces.loads, Algebra::Affine, &mut self.fuel)?;
        // Each load has columns for its whole type, of which only those in memory are in use.
        let (mut rest, mut columns) = (joint.columns(), Vec::new());
        for load in pieces.loads.iter().map(|&load| &code.body[load]) {
            columns.extend(&rest[..code.body.access_type(load).bits() as usize]);
            rest = &rest[load.ty.bits() as usize..];
        }
        let mut matrix = Matrix::new(columns);
        matrix.constant = joint.constant;
        let input = self.graph.draft_wide_load(pieces);
        let segment = self.known_segment(root, input, Algebra::Affine, matrix);
        self.take_best(root, |search, offers| {
            rules::constructor_idiom_of_one(search, segment, offers)
        })
        .then_some(())
    }

    /// Replaces `root` if it is an idiom of two inputs whose steps are interleaved.
    pub(super) fn improve_pair(&mut self, root: Value) -> Option<()> {
        let pairs = frontier::pairs(self.code, root, &mut self.fuel);
        let mut attempts = (pairs.into_iter().rev().take(MAX_PAIRS))
            .flat_map(|inputs| [Algebra::Affine, Algebra::Sum].map(|algebra| (inputs, algebra)));
        attempts.find_map(|(inputs, algebra)| {
            let mut joint = joint_form(self.code, root, &inputs, algebra, &mut self.fuel)?;
            if algebra == Algebra::Affine {
                let id = self.forms.keep(joint.clone());
                joint = self.without_leftovers(root, id).unwrap_or(joint);
            }
            let split = self.code.body[inputs[0]].ty.bits() as usize;
            let mut first = joint.part(0..split);
            first.constant = joint.constant;
            let second = joint.part(split..joint.columns().len());
            let pair = Pair([
                self.known_segment(root, inputs[0], algebra, first),
                self.known_segment(root, inputs[1], algebra, second),
            ]);
            self.extent = root.0 - inputs[0].0;
            self.take_best(root, |search, offers| {
                rules::constructor_idiom_of_two(search, pair, offers)
            })
            .then_some(())
        })
    }

    pub(super) fn known_segment(
        &mut self,
        root: Value,
        input: Value,
        algebra: Algebra,
        matrix: Matrix,
    ) -> Segment {
        let known = Some((algebra, self.forms.keep(matrix)));
        Segment { root, input, known }
    }
}
