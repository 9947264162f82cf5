//! The terms that `(use std)` brings, by name: `u32_wrapping_add`, `i64_fits_i8`, `bool_not`.
//!
//! Most mean what the Rust method of the same name means.

use isle_syntax::Integer;

use crate::{FloatType, IntType};

/// A type that the standard library has operations on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StdType {
    /// `bool`
    Bool,
    /// An integer type.
    Int(IntType),
    /// `f32` or `f64`.
    Float(FloatType),
}

impl StdType {
    /// Its name, with which the names of its operations start.
    pub fn name(self) -> &'static str {
        match self {
            StdType::Bool => "bool",
            StdType::Int(int) => int.name,
            StdType::Float(float) => float.name(),
        }
    }
}

/// An operation on values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StdFunction {
    /// The type that starts its name.
    pub ty: StdType,
    /// What it does.
    pub op: StdOp,
}

macro_rules! operations {
    ($($group:ident { $($op:ident $name:literal)* })*) => {
        /// What a term of the standard library does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum StdOp {
            $($(#[doc = concat!("`T_", $name, "`")] $op,)*)*
            /// `T_as_U`: truncates, extends or saturates, like Rust's `as`.
            As(IntType),
            /// `T_as_f64`: rounds to the nearest.
            AsFloat(FloatType),
            /// `T_try_into_U`: the same number, if `U` has it.
            TryInto(IntType),
            /// `T_fits_U`: the extractor of the same number, if `U` has it.
            Fits(IntType),
            /// `(range LOW HIGH)`: an extractor with no outputs, which is not found by name.
            Range(Integer, Integer),
        }

        $(const $group: &[StdOp] = &[$(StdOp::$op),*];)*

        impl StdOp {
            /// The part of a term's name after its type; for a conversion, before the other type.
            pub fn name(self) -> &'static str {
                match self {
                    $($(StdOp::$op => $name,)*)*
                    StdOp::As(_) | StdOp::AsFloat(_) => "as_",
                    StdOp::TryInto(_) => "try_into_",
                    StdOp::Fits(_) => "fits_",
                    StdOp::Range(..) => "range",
                }
            }
        }
    };
}

operations! {
    LOGIC { And "and" Or "or" Xor "xor" Not "not" }
    EQUALITY { Eq "eq" Ne "ne" }
    ORDER { Lt "lt" Le "le" Gt "gt" Ge "ge" }
    INTEGER {
        Min "min" Max "max"
        WrappingAdd "wrapping_add" WrappingSub "wrapping_sub" WrappingMul "wrapping_mul"
        WrappingNeg "wrapping_neg" WrappingShl "wrapping_shl" WrappingShr "wrapping_shr"
        RotateLeft "rotate_left" RotateRight "rotate_right"
        SwapBytes "swap_bytes" ReverseBits "reverse_bits" IsPowerOfTwo "is_power_of_two"
        CountOnes "count_ones" LeadingZeros "leading_zeros" TrailingZeros "trailing_zeros"
    }
    CHECKED {
        CheckedAdd "checked_add" CheckedSub "checked_sub" CheckedMul "checked_mul"
        CheckedDiv "checked_div" CheckedRem "checked_rem" CheckedNeg "checked_neg"
        CheckedShl "checked_shl" CheckedShr "checked_shr" CheckedIlog2 "checked_ilog2"
    }
    PATTERNS { Nonzero "nonzero" PowerOfTwo "power_of_two" }
    FLOAT {
        Add "add" Sub "sub" Mul "mul" Div "div" Neg "neg" Abs "abs"
        IsNan "is_nan" IsFinite "is_finite" ToBits "to_bits" FromBits "from_bits"
    }
}

/// What a `decl` of the term would say.
#[derive(Clone, Debug)]
pub struct StdSignature {
    /// The types of its parameters.
    pub params: Vec<StdType>,
    /// The type of its result.
    pub result: StdType,
    /// Whether a call can fail.
    pub partial: bool,
    /// It is a fallible extractor, and has no constructor.
    pub extractor: bool,
}

impl StdFunction {
    fn of_type(ty: StdType) -> impl Iterator<Item = StdFunction> {
        type Conversion = fn(IntType) -> StdOp;
        let (groups, conversions): (&[&[StdOp]], &[Conversion]) = match ty {
            StdType::Bool => (&[LOGIC, EQUALITY], &[]),
            StdType::Int(_) => (
                &[LOGIC, EQUALITY, ORDER, INTEGER, CHECKED, PATTERNS],
                &[StdOp::As, StdOp::TryInto, StdOp::Fits],
            ),
            StdType::Float(_) => (&[EQUALITY, ORDER, FLOAT], &[StdOp::As]),
        };
        let to_integers = IntType::ALL
            .into_iter()
            .flat_map(move |to| conversions.iter().map(move |op| op(to)));
        let to_floats = FloatType::ALL
            .into_iter()
            .filter(move |_| ty != StdType::Bool)
            .map(StdOp::AsFloat);
        let operations = groups
            .concat()
            .into_iter()
            .chain(to_integers)
            .chain(to_floats);
        operations.map(move |op| StdFunction { ty, op })
    }

    fn types() -> impl Iterator<Item = StdType> {
        IntType::ALL
            .into_iter()
            .map(StdType::Int)
            .chain([StdType::Bool])
            .chain(FloatType::ALL.map(StdType::Float))
    }

    /// Every term of the standard library.
    pub fn all() -> impl Iterator<Item = StdFunction> {
        StdFunction::types().flat_map(StdFunction::of_type)
    }

    /// The term with this name.
    pub fn named(name: &str) -> Option<StdFunction> {
        let (prefix, _) = name.split_once('_')?;
        let ty = StdFunction::types().find(|ty| ty.name() == prefix)?;
        StdFunction::of_type(ty).find(|function| function.name() == name)
    }

    /// Its name in rules, such as `u32_wrapping_add`.
    pub fn name(self) -> String {
        let target = match self.op {
            StdOp::As(to) | StdOp::TryInto(to) | StdOp::Fits(to) => to.name,
            StdOp::AsFloat(to) => to.name(),
            _ => "",
        };
        format!("{}_{}{target}", self.ty.name(), self.op.name())
    }

    /// Whether a float goes in or comes out.
    pub fn has_floats(self) -> bool {
        matches!(
            (self.ty, self.op),
            (StdType::Float(_), _) | (_, StdOp::AsFloat(_))
        )
    }

    /// Its parameters and result.
    pub fn signature(self) -> StdSignature {
        use StdOp::*;
        let (own, count) = (
            self.ty,
            StdType::Int(IntType::named("u32").expect("it is built in")),
        );
        let bits = match self.ty {
            StdType::Float(float) => StdType::Int(float.bits_type()),
            _ => own,
        };
        let (params, result) = match self.op {
            Add | Sub | Mul | Div => (vec![own, own], own),
            Neg | Abs => (vec![own], own),
            ToBits => (vec![own], bits),
            FromBits => (vec![bits], own),
            AsFloat(to) => (vec![own], StdType::Float(to)),
            And | Or | Xor | Min | Max | WrappingAdd | WrappingSub | WrappingMul | CheckedAdd
            | CheckedSub | CheckedMul | CheckedDiv | CheckedRem => (vec![own, own], own),
            Eq | Ne | Lt | Le | Gt | Ge => (vec![own, own], StdType::Bool),
            Not | WrappingNeg | CheckedNeg | SwapBytes | ReverseBits | Nonzero => (vec![own], own),
            WrappingShl | WrappingShr | RotateLeft | RotateRight | CheckedShl | CheckedShr => {
                (vec![own, count], own)
            }
            IsPowerOfTwo | IsNan | IsFinite => (vec![own], StdType::Bool),
            CountOnes | LeadingZeros | TrailingZeros | CheckedIlog2 => (vec![own], count),
            As(to) | TryInto(to) => (vec![own], StdType::Int(to)),
            PowerOfTwo => (vec![count], own),
            Fits(to) => (vec![StdType::Int(to)], own),
            Range(..) => (Vec::new(), own),
        };
        let partial = CHECKED.contains(&self.op) || matches!(self.op, TryInto(_));
        StdSignature {
            params,
            result,
            partial,
            extractor: matches!(self.op, Nonzero | PowerOfTwo | Fits(_) | Range(..)),
        }
    }
}
