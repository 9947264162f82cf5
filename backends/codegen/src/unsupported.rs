//! Refuses what the target cannot compile, so that lowering never meets it.

use crate::abi::WORD;
use crate::frame::MAX_FRAME_SIZE;
use crate::{Abi, CompileError};
use isle_ir::{AbiParam, Function, Purpose};
use isle_opt::Support;

/// `function` has been through the expansions.
pub(crate) fn check(function: &Function, support: &Support, abi: &Abi) -> Result<(), CompileError> {
    let refuse = |what: String| Err(CompileError::Unsupported(what));
    for signature in function.signatures.iter().chain([&function.signature]) {
        // A result in memory has one register for its address.
        let is_sret = |param: &&AbiParam| param.purpose == Purpose::StructReturn;
        let structures = signature.params.iter().filter(is_sret).count();
        if structures > 1 || structures == 1 && signature.results.len() > 1 {
            return refuse("`sret` beside another `sret`, or beside several results".into());
        }
        let mut total = 0;
        for param in &signature.params {
            let Purpose::StructArgument(size) = param.purpose else {
                continue;
            };
            total += u64::from(size);
            if !abi.passing(signature.convention).has_struct_args {
                return refuse(
                    "`sarg` in this calling convention; pass the address of a copy".into(),
                );
            } else if size % WORD != 0 {
                return refuse(format!(
                    "`sarg({size})`, whose size is not a multiple of {WORD}"
                ));
            } else if total > MAX_FRAME_SIZE / 4 {
                return refuse("more than 256 MiB of `sarg` arguments".into());
            }
        }
    }
    match support.first_lacking(function) {
        Some(node) if node.op.effects().is_ordered() && node.ty.bits() == 128 => refuse(
            "atomic operations on 128 bits; they need x86-64 with the feature `cmpxchg16b`".into(),
        ),
        Some(node) => refuse(format!("`{}.{}`", node.op, node.ty)),
        None => Ok(()),
    }
}
