//! All that precedes a function's blocks: signatures, externals, slots and the stack limit.

use super::{Importer, vocabulary};
use crate::{Declined, Settings};
use cranelift_codegen::ir::{self as clif, ArgumentExtension, ArgumentPurpose, GlobalValueData};
use cranelift_codegen::isa::CallConv;
use isle_llc::Arch;
use isle_llc::ir::{
    AbiParam, Convention, Extension, ExternalFunction, Purpose, SigRef, Signature, SlotData,
    StackLimit, Type,
};

impl Importer {
    /// Starts a new function.
    pub(super) fn declare(
        &mut self,
        source: &clif::Function,
        settings: &Settings,
    ) -> Result<(), Declined> {
        if source.dfg.values_labels.is_some() || !source.debug_tags.is_empty() {
            return Err(Declined::Feature("debug information"));
        }
        // The signatures are overwritten in place, to keep their memory.
        let mut signatures = std::mem::take(&mut self.function.signatures);
        self.function.clear();
        self.functions.clear();
        self.data.clear();
        signatures.resize_with(source.dfg.signatures.len(), Signature::default);
        for (theirs, ours) in source.dfg.signatures.values().zip(&mut signatures) {
            copy_signature(theirs, ours, settings)?;
        }
        self.function.signatures = signatures;
        copy_signature(&source.signature, &mut self.function.signature, settings)?;
        for external in source.dfg.ext_funcs.values() {
            if external.patchable {
                return Err(Declined::Feature("patchable calls"));
            }
            self.functions.push(external.name.clone());
            self.function.externals.push(ExternalFunction {
                name: self.no_name.clone(),
                signature: SigRef(external.signature.as_u32()),
                colocated: external.colocated,
            });
        }
        for slot in source.sized_stack_slots.values() {
            if slot.align_shift > 4 {
                return Err(Declined::Feature("a stack slot aligned to over 16 bytes"));
            }
            self.function.slots.push(SlotData {
                size: slot.size,
                align: 1 << slot.align_shift,
            });
        }
        if let Some(limit) = source.stack_limit {
            let unusual = Declined::Feature("a stack limit that is not loaded through `vmctx`");
            self.function.stack_limit = Some(stack_limit(source, limit).ok_or(unusual)?);
        }
        Ok(())
    }
}

fn stack_limit(source: &clif::Function, mut global: clif::GlobalValue) -> Option<StackLimit> {
    let mut loads = Vec::new();
    while let GlobalValueData::Load { base, offset, .. } = source.global_values[global] {
        loads.push(offset.into());
        global = base;
    }
    loads.reverse();
    let param = source
        .signature
        .special_param_index(ArgumentPurpose::VMContext)? as u32;
    (source.global_values[global] == GlobalValueData::VMContext)
        .then_some(StackLimit { param, loads })
}

fn copy_signature(
    theirs: &clif::Signature,
    ours: &mut Signature,
    settings: &Settings,
) -> Result<(), Declined> {
    ours.convention = match theirs.call_conv {
        CallConv::SystemV | CallConv::Fast => Convention::C,
        CallConv::Tail => Convention::Tail,
        other => return Err(Declined::Convention(other)),
    };
    for (from, to) in [
        (&theirs.params, &mut ours.params),
        (&theirs.returns, &mut ours.results),
    ] {
        to.clear();
        for param in from {
            to.push(abi_param(param)?);
        }
    }
    if ours.convention == Convention::C && departs_from_c(ours, settings) {
        return Err(Declined::Feature(
            "a signature that Cranelift does not pass as C does",
        ));
    }
    Ok(())
}

fn abi_param(param: &clif::AbiParam) -> Result<AbiParam, Declined> {
    Ok(AbiParam {
        ty: vocabulary::ty(param.value_type)?,
        extension: match param.extension {
            ArgumentExtension::None => Extension::None,
            ArgumentExtension::Uext => Extension::Zero,
            ArgumentExtension::Sext => Extension::Sign,
        },
        purpose: match param.purpose {
            ArgumentPurpose::Normal => Purpose::Normal,
            ArgumentPurpose::VMContext => Purpose::VmContext,
            ArgumentPurpose::StructReturn => Purpose::StructReturn,
            ArgumentPurpose::StructArgument(size) => Purpose::StructArgument(size),
        },
    })
}

/// Whether Cranelift would put some value elsewhere than the C convention, and we, do.
fn departs_from_c(signature: &Signature, settings: &Settings) -> bool {
    let words = |params: &[AbiParam]| -> u32 {
        let integers = params.iter().filter(|param| param.ty.is_int());
        integers.map(|param| param.ty.bits().div_ceil(64)).sum()
    };
    let is_x64 = settings.cpu.arch() == Arch::X64;
    let result_words = words(&signature.results);
    // With this flag, a third result is in rcx.
    if is_x64 && result_words > 2 && settings.flags.enable_llvm_abi_extensions() {
        return true;
    }
    // The two differ over the register that is left when an `i128` does not fit. One register is
    // set aside here for a hidden pointer or for alignment.
    let registers = if is_x64 { 6 } else { 8 };
    let is_wide = |param: &AbiParam| param.ty == Type::I128;
    let hidden = u32::from(!is_x64 || signature.results.len() > 1);
    signature.params.iter().any(is_wide) && words(&signature.params) + hidden > registers
}
