//! The rules' externs, other than the instructions. `isle/machine.isle` says what each means.

use crate::encode::ZR;
use crate::imm::{Bitmask, FloatImm, Imm12, VectorImm, steps_to_build};
use crate::instructions::MInst;
use crate::operands::{Condition, Flags, Test};
use crate::{Aarch64, Feature, shuffles};
use isle_backend::Lower;
use isle_backend::prelude::*;
use rules::{Element::*, *};

pub mod rules {
    include!(concat!(env!("OUT_DIR"), "/lower.rs"));
}

impl rules::Context for Lower<'_, Aarch64> {
    isle_backend::lowering_externs!();
    crate::instructions::instruction_externs!();

    isle_backend::externs! { self;
        holds(cond: &Cond, _flags: Flags) -> Condition = Condition(*cond);
        opposite(condition: Condition) -> Condition = condition.opposite();
        if_flags(condition: Condition) -> Test = Test::Flags(condition);
        if_nonzero(size: &Size, t: &Exact) -> Test = Test::Register { t: t.0, size: *size, nonzero: true };
        if_bit(t: Reg, bit: u32) -> Test = Test::Bit { t, bit: bit as u8, nonzero: true };
        negated(test: Test) -> Test = test.negated();
        imm12(value: u64) -> Option<Imm12> = Imm12::new(value);
        small(value: u32) -> Imm12 = Imm12::new(value.into()).expect("the number is small");
        bitmask(size: &Size, value: u64) -> Option<Bitmask> = Bitmask::new(value, size.bits());
        float_imm(size: &Size, bits: u64) -> Option<FloatImm> = FloatImm::new(bits, size.bits());
        offset_fits(element: &Element, offset: i64) -> bool = element.reaches(offset);
        companion(op: &Opcode, x: Value, y: Value) -> Option<Value> = self.companion_of_root(*op, [x, y]);
        vector_imm(bits: u64) -> Option<VectorImm> = VectorImm::new(bits);
        lanes(ty: Type) -> Option<Element> = Element::of_lane(ty);
        full_lanes(ty: Type) -> Option<Element> = Element::of_lane(ty).filter(|_| ty.bits() == 128);
        float_lanes(ty: Type) -> Option<Size> = Element::of_lane(ty).filter(|_| ty.lane().is_float()).map(Element::size);
        as_permutation(mask: u128, index_bits: u8) -> Option<Permutation> = shuffles::as_permutation(mask, index_bits);
        as_window(mask: u128, index_bits: u8) -> Option<u32> = shuffles::as_window(mask, index_bits);
        as_mirroring(mask: u128) -> Option<Mirroring> = shuffles::as_mirroring(mask);
        as_broadcast(mask: u128) -> Option<LaneOf> = shuffles::as_broadcast(mask);
        source_of_lane(mask: u128, lane: &Element, index: u32) -> Option<u32> = shuffles::source_of_lane(mask, *lane, index);
    }

    fn selection(&mut self) -> &mut Selection {
        self.selection.get_or_insert_default()
    }

    fn run_of_ones(&mut self, size: &Size, lsb: u32, width: u32) -> Bitmask {
        Bitmask::new(((1 << width) - 1) << lsb, size.bits()).expect("a run of ones is a bitmask")
    }

    fn constant_length(&mut self, value: u64) -> u32 {
        let mut length = 0;
        steps_to_build(value, |_, _| length += 1);
        length
    }
}
