//! The terms that `(use std)` brings, by name: `u32_wrapping_add`, `i64_fits_i8`, `bool_not`.
//!
//! Most mean what the Rust method of the same name means.

use isle_syntax::Integer;

use crate::IntType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StdType {
    Bool,
    Int(IntType),
}

impl StdType {
    pub fn name(self) -> &'static str {
        match self {
            StdType::Bool => "bool",
            StdType::Int(int) => int.name,
        }
    }
}

/// An operation on values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StdFunction {
    pub ty: StdType,
    pub op: StdOp,
}

macro_rules! operations {
    ($($op:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum StdOp {
            $($op,)*
            /// `T_as_U`: truncates or extends, like Rust's `as`.
            As(IntType),
            /// `T_try_into_U`: the same number, if `U` has it.
            TryInto(IntType),
            /// `T_fits_U`: the extractor of the same number, if `U` has it.
            Fits(IntType),
            /// `(range LOW HIGH)`: an extractor with no outputs, which is not found by name.
            Range(Integer, Integer),
        }

        impl StdOp {
            const PLAIN: &[StdOp] = &[$(StdOp::$op),*];

            /// The part of a term's name after its type; for a conversion, before the other type.
            pub fn name(self) -> &'static str {
                match self {
                    $(StdOp::$op => $name,)*
                    StdOp::As(_) => "as_",
                    StdOp::TryInto(_) => "try_into_",
                    StdOp::Fits(_) => "fits_",
                    StdOp::Range(..) => "range",
                }
            }
        }
    };
}

operations! {
    And "and" Or "or" Xor "xor" Not "not" Eq "eq" Ne "ne"
    Lt "lt" Le "le" Gt "gt" Ge "ge" Min "min" Max "max"
    WrappingAdd "wrapping_add" WrappingSub "wrapping_sub" WrappingMul "wrapping_mul"
    WrappingNeg "wrapping_neg" WrappingShl "wrapping_shl" WrappingShr "wrapping_shr"
    RotateLeft "rotate_left" RotateRight "rotate_right"
    SwapBytes "swap_bytes" ReverseBits "reverse_bits" IsPowerOfTwo "is_power_of_two"
    CountOnes "count_ones" LeadingZeros "leading_zeros" TrailingZeros "trailing_zeros"
    CheckedAdd "checked_add" CheckedSub "checked_sub" CheckedMul "checked_mul"
    CheckedDiv "checked_div" CheckedRem "checked_rem" CheckedNeg "checked_neg"
    CheckedShl "checked_shl" CheckedShr "checked_shr" CheckedIlog2 "checked_ilog2"
    Nonzero "nonzero" PowerOfTwo "power_of_two"
}

/// What a `decl` of the term would say.
#[derive(Clone, Debug)]
pub struct StdSignature {
    pub params: Vec<StdType>,
    pub result: StdType,
    pub partial: bool,
    /// It is a fallible extractor, and has no constructor.
    pub extractor: bool,
}

impl StdFunction {
    fn of_type(ty: StdType) -> impl Iterator<Item = StdFunction> {
        let (plain, targets) = match ty {
            StdType::Bool => (&StdOp::PLAIN[..6], &[][..]),
            StdType::Int(_) => (StdOp::PLAIN, &IntType::ALL[..]),
        };
        let conversions = targets
            .iter()
            .flat_map(|&to| [StdOp::As(to), StdOp::TryInto(to), StdOp::Fits(to)]);
        plain
            .iter()
            .copied()
            .chain(conversions)
            .map(move |op| StdFunction { ty, op })
    }

    fn types() -> impl Iterator<Item = StdType> {
        IntType::ALL
            .into_iter()
            .map(StdType::Int)
            .chain([StdType::Bool])
    }

    pub fn all() -> impl Iterator<Item = StdFunction> {
        StdFunction::types().flat_map(StdFunction::of_type)
    }

    pub fn named(name: &str) -> Option<StdFunction> {
        let (prefix, _) = name.split_once('_')?;
        let ty = StdFunction::types().find(|ty| ty.name() == prefix)?;
        StdFunction::of_type(ty).find(|function| function.name() == name)
    }

    pub fn name(self) -> String {
        let target = match self.op {
            StdOp::As(to) | StdOp::TryInto(to) | StdOp::Fits(to) => to.name,
            _ => "",
        };
        format!("{}_{}{target}", self.ty.name(), self.op.name())
    }

    pub fn signature(self) -> StdSignature {
        use StdOp::*;
        let (own, count) = (self.ty, StdType::Int(IntType::ALL[2]));
        let (params, result) = match self.op {
            And | Or | Xor | Min | Max | WrappingAdd | WrappingSub | WrappingMul | CheckedAdd
            | CheckedSub | CheckedMul | CheckedDiv | CheckedRem => (vec![own, own], own),
            Eq | Ne | Lt | Le | Gt | Ge => (vec![own, own], StdType::Bool),
            Not | WrappingNeg | CheckedNeg | SwapBytes | ReverseBits | Nonzero => (vec![own], own),
            WrappingShl | WrappingShr | RotateLeft | RotateRight | CheckedShl | CheckedShr => {
                (vec![own, count], own)
            }
            IsPowerOfTwo => (vec![own], StdType::Bool),
            CountOnes | LeadingZeros | TrailingZeros | CheckedIlog2 => (vec![own], count),
            As(to) | TryInto(to) => (vec![own], StdType::Int(to)),
            PowerOfTwo => (vec![count], own),
            Fits(to) => (vec![StdType::Int(to)], own),
            Range(..) => (Vec::new(), own),
        };
        let partial = self.op.name().starts_with("checked") || matches!(self.op, TryInto(_));
        StdSignature {
            params,
            result,
            partial,
            extractor: matches!(self.op, Nonzero | PowerOfTwo | Fits(_) | Range(..)),
        }
    }
}
