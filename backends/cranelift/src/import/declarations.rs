//! All that precedes a function's blocks: signatures, externals, slots and the stack limit.

use super::{Importer, vocabulary};
use crate::{Declined, Settings};
use cranelift_codegen::ir::{self as clif, ArgumentExtension, ArgumentPurpose, GlobalValueData};
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::settings::TlsModel;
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
        self.function.settings.pinned_register = settings.flags.enable_pinned_reg();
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
        let is_thread_local =
            |global: &_| matches!(global, GlobalValueData::Symbol { tls: true, .. });
        if source.global_values.values().any(is_thread_local)
            && settings.flags.tls_model() != TlsModel::ElfGd
        {
            return Err(Declined::Feature(
                "thread-local data, and `tls_model` is not `elf_gd`",
            ));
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
    if is_passed_differently(ours, settings) {
        return Err(Declined::Feature(
            "a signature that Cranelift passes in its own way",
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

/// Whether Cranelift might put some value elsewhere than we do, who follow the ABI's documents.
fn is_passed_differently(signature: &Signature, settings: &Settings) -> bool {
    let words = |params: &[AbiParam]| -> u32 {
        let integers = params.iter().filter(|param| param.ty.is_int());
        integers.map(|param| param.ty.bits().div_ceil(64)).sum()
    };
    // The two differ over an `i128` that does not fit in the registers that are left.
    let may_overflow = |params: &[AbiParam], registers: u32| {
        params.iter().any(|param| param.ty == Type::I128) && words(params) > registers
    };
    let Signature {
        params, results, ..
    } = signature;
    match (settings.cpu.arch(), signature.convention) {
        (Arch::X64, Convention::Tail) => false,
        (Arch::X64, _) => {
            let may_have_hidden_pointer = results.len() > 2;
            // With this flag, a third result is in rcx.
            settings.flags.enable_llvm_abi_extensions() && words(results) > 2
                || may_overflow(params, 6 - u32::from(may_have_hidden_pointer))
                || may_overflow(results, 2)
        }
        // An `i128` starts at an even register, so each word beside it may take two.
        (Arch::Aarch64, convention) => [params, results].into_iter().any(|list| {
            let registers: u32 = if convention == Convention::Tail { 6 } else { 8 };
            let narrow = list
                .iter()
                .filter(|it| it.ty.is_int() && it.ty != Type::I128);
            may_overflow(list, registers.saturating_sub(narrow.count() as u32))
        }),
    }
}
