//! Signatures: what a function takes and gives, and how each value is passed.

use crate::Type;

/// How a narrow integer fills its register when it crosses a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extension {
    /// The upper bits may hold anything.
    #[default]
    None,
    /// `uext`: the upper bits are zero.
    Zero,
    /// `sext`: the upper bits are copies of the sign.
    Sign,
}

/// What a parameter means to the calling convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Nothing special.
    #[default]
    Normal,
    /// `vmctx`: an ordinary argument, from which global values and the stack limit start.
    VmContext,
    /// `sret`: the address of the memory for a structure that is returned.
    StructReturn,
    /// `sarg(N)`: the address of a structure of so many bytes, which is passed as a copy.
    StructArgument(u32),
    /// `low_half`: this `i64` and the next were one `i128`, and are passed as that would be.
    LowHalf,
}

/// A calling convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// The target's C convention. CLIF's `system_v`, `fast` and `cold` all mean it.
    #[default]
    C,
    /// Cranelift's `tail`, in which the callee pops its stack arguments.
    Tail,
}

/// A parameter or a result of a [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AbiParam {
    /// The type of its value.
    pub ty: Type,
    /// How it fills its register, if it is narrower.
    pub extension: Extension,
    /// What it means to the calling convention.
    pub purpose: Purpose,
}

impl From<Type> for AbiParam {
    fn from(ty: Type) -> Self {
        Self {
            ty,
            extension: Extension::None,
            purpose: Purpose::Normal,
        }
    }
}

/// Parameters, results, and how they are passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The parameters, in order.
    pub params: Vec<AbiParam>,
    /// The results, in order.
    pub results: Vec<AbiParam>,
    /// How both are passed.
    pub convention: Convention,
}

impl Signature {
    /// Plain parameters and results, in the C convention.
    pub fn new(params: &[Type], results: &[Type]) -> Self {
        let plain = |types: &[Type]| types.iter().map(|&ty| ty.into()).collect();
        Self {
            params: plain(params),
            results: plain(results),
            convention: Convention::C,
        }
    }

    /// Whether a call with one may reach a function with the other: the types agree, and so does
    /// all that decides where values are passed. Extensions may differ.
    pub fn has_types_of(&self, other: &Self) -> bool {
        let passing = |param: &AbiParam| match param.purpose {
            Purpose::VmContext => (param.ty, Purpose::Normal),
            purpose => (param.ty, purpose),
        };
        let same = |a: &[AbiParam], b: &[AbiParam]| a.iter().map(passing).eq(b.iter().map(passing));
        self.convention == other.convention
            && same(&self.params, &other.params)
            && same(&self.results, &other.results)
    }
}
