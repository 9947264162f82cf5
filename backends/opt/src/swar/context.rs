//! The externs of the rules in `isle/swar/`.

use super::bytes::{Byte, byte_search};
use super::forms::{Algebra, MatrixId};
use super::kinds::{self, Shape};
use super::logic::{Partner, truth_table};
use super::matrix::alignment;
use super::product::{Product, product};
use super::{Search, sum};
use isle_ir::Node;
use isle_ir::prelude::*;

pub(super) mod rules {
    include!(concat!(env!("OUT_DIR"), "/swar.rs"));
}

type ConstructorVec<T> = Vec<T>;
const MAX_ISLE_RETURNS: usize = 16;

/// A value, seen as a function of one earlier value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    pub root: Value,
    pub input: Value,
    /// If given, the segment is this form of the input, and has only its type from the root.
    pub known: Option<(Algebra, MatrixId)>,
}

/// A value, seen as the xor or the sum of two segments with known forms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair(pub [Segment; 2]);

#[derive(Clone, Copy, Debug)]
pub struct Linear(MatrixId, Shape);

impl Search<'_> {
    fn node(&self, value: Value) -> &Node {
        self.graph.node(value)
    }

    fn constants(&self) -> &isle_ir::Constants {
        &self.graph.body.constants
    }

    fn truth_table(&self, Segment { root, input, known }: Segment) -> Option<(Partner, u8)> {
        known.is_none().then_some(())?;
        truth_table(self.graph.body, root, input)
    }

    fn view(&self, Linear(id, shape): Linear) -> kinds::Linear<'_> {
        shape.view(&self.forms[id])
    }
}

impl rules::Context for Search<'_> {
    isle_ir::prelude_externs!();

    isle_ir::externs! { self;
        supports(op: &Opcode, ty: Type) -> bool = self.support.has(*op, ty) && self.might_pay(*op);
        make_constant(ty: Type, bits: u64) -> Value = self.graph.draft(Node::constant(ty, bits));
        make_unary(op: &Opcode, ty: Type, x: Value) -> Value = self.graph.draft(Node::new(*op, ty, &[x]));
        make_binary(op: &Opcode, ty: Type, x: Value, y: Value) -> Value = self.graph.draft(Node::new(*op, ty, &[x, y]));
        make_ternary(op: &Opcode, ty: Type, x: Value, y: Value, z: Value) -> Value = self.graph.draft(Node::new(*op, ty, &[x, y, z]));
        make_icmp(_ty: Type, cc: &IntCC, x: Value, y: Value) -> Value = self.graph.draft(Node::icmp(*cc, x, y));
        make_fcmp(_ty: Type, cc: &FloatCC, x: Value, y: Value) -> Value = self.graph.draft(Node::fcmp(*cc, x, y));

        segment_type(segment: Segment) -> Type = self.node(segment.root).ty;
        pair_type(pair: Pair) -> Type = self.node(pair.0[0].root).ty;
        map_type(map: Linear) -> Type = map.1.ty;
        rotation(map: Linear) -> Option<(u32, u64)> = self.view(map).rotation();
        swapped_bytes(map: Linear) -> Option<(u32, u64)> = self.view(map).swapped_bytes();
        reversed_bits(map: Linear) -> Option<(u32, u64)> = self.view(map).reversed_bits();
        ordered_move(map: Linear) -> Option<(u64, u64)> = self.view(map).ordered_move();
        swapped_move(map: Linear) -> Option<(u64, u64)> = self.view(map).swapped_move();
        move_then_swap(map: Linear) -> Option<(u64, u64)> = self.view(map).move_then_swap();
        transposed_map(map: Linear) -> Option<u64> = self.view(map).transposed_map();
        swapped_transposed_map(map: Linear) -> Option<u64> = self.view(map).swapped_transposed_map();
        spaced_copies(map: Linear) -> Option<(u64, u64)> = self.view(map).spaced_copies();
        parity(map: Linear) -> Option<(u64, u64)> = self.view(map).parity();
        xor_multiple(map: Linear) -> Option<(u64, u64, u64, u64)> = self.view(map).xor_multiple();
        byte_map(map: Linear) -> Option<u64> = self.view(map).byte_map();
        swapped_byte_map(map: Linear) -> Option<u64> = self.view(map).swapped_byte_map();
        right_crc(map: Linear) -> Option<(u64, u64, u32)> = self.view(map).right_crc();
        left_crc(map: Linear) -> Option<(u64, u64, u32, u32)> = self.view(map).left_crc();
        right_reciprocal(polynomial: u64, steps: u32) -> u64 = kinds::right_reciprocal(polynomial, steps);
        left_reciprocal(polynomial: u64, width: u32, steps: u32) -> u64 = kinds::left_reciprocal(polynomial, width, steps);
    }

    fn affine(&mut self, segment: Segment) -> Option<(Type, Value, Linear, u64)> {
        let id = self.form(segment, Algebra::Affine)?;
        let shape = Shape::of(&self.forms[id])?;
        Some((
            shape.ty,
            segment.input,
            Linear(id, shape),
            self.forms[id].constant,
        ))
    }

    fn affine_of_xor(
        &mut self,
        Pair([a, b]): Pair,
    ) -> Option<(Value, Value, u32, u64, Linear, u64)> {
        let ids = [
            self.form(a, Algebra::Affine)?,
            self.form(b, Algebra::Affine)?,
        ];
        let constant = self.forms[ids[0]].constant ^ self.forms[ids[1]].constant;
        [(0, 1), (1, 0)].into_iter().find_map(|(main, other)| {
            let shape = Shape::of(&self.forms[ids[main]])?;
            let (count, keep) =
                alignment(&self.forms[ids[main]], &self.forms[ids[other]], shape.ty)?;
            let (x, y) = ([a, b][main].input, [a, b][other].input);
            Some((x, y, count, keep, Linear(ids[main], shape), constant))
        })
    }

    fn xor_of_segments(&mut self, Pair([a, b]): Pair) -> Option<(Segment, Segment)> {
        self.form(a, Algebra::Affine).map(|_| (a, b))
    }

    fn added_to(&mut self, Pair([a, b]): Pair) -> Option<(Value, Segment)> {
        let ids = [self.form(a, Algebra::Sum)?, self.form(b, Algebra::Sum)?];
        let constant = self.forms[ids[0]].constant;
        let (total, other) = [(0, 1), (1, 0)].into_iter().find(|&(total, _)| {
            let mut weights = (0..).zip(self.forms[ids[total]].columns());
            self.node([a, b][total].input).ty == self.node(a.root).ty
                && weights.all(|(bit, &weight)| weight == 1 << bit)
        })?;
        let mut rest = self.forms[ids[other]].clone();
        rest.constant = constant;
        let rest = self.known_segment(a.root, [a, b][other].input, Algebra::Sum, rest);
        Some(([a, b][total].input, rest))
    }

    fn counted_bits(&mut self, segment: Segment) -> Option<(Value, u64, u64, u64)> {
        let id = self.form(segment, Algebra::Sum)?;
        let (mask, weight) = sum::counted_bits(&self.forms[id])?;
        Some((segment.input, mask, weight, self.forms[id].constant))
    }

    fn logic_with_decrement(&mut self, segment: Segment) -> Option<(Value, u8)> {
        let (partner, table) = self.truth_table(segment)?;
        (partner == Partner::Decrement).then_some((segment.input, table))
    }

    fn logic_of_two(&mut self, segment: Segment) -> Option<(Value, Value, u8)> {
        match self.truth_table(segment)? {
            (Partner::Other(other), table) => Some((segment.input, other, table)),
            (Partner::Decrement, _) => None,
        }
    }

    fn xor_product(&mut self, root: Value) -> Option<(Value, u64, Value, u64, u32, u64, Value)> {
        self.survey[root].has_many_terms().then_some(())?;
        let Product {
            x,
            y,
            drop,
            keep,
            rest,
        } = product(self.graph.body, root, &mut self.fuel)?;
        let rest = rest.unwrap_or_else(|| self.graph.draft(Node::constant(self.node(root).ty, 0)));
        Some((x.0, x.1, y.0, y.1, drop, keep, rest))
    }

    fn byte_search(&mut self, root: Value) -> Option<(IntCC, Value, Value)> {
        self.survey[root].has_many_terms().then_some(())?;
        let search = byte_search(self.graph.body, root, &mut self.fuel)?;
        let byte = match search.byte {
            Byte::Constant(byte) => self.graph.draft(Node::constant(I8, byte.into())),
            Byte::Of(value) => value,
        };
        Some((search.cc, search.word, byte))
    }
}
