//! Cranelift's target and flags, in our terms.

use crate::{Declined, features};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::settings::{LibcallCallConv, OptLevel};
use isle_llc::{Arch, Cpu, Options};
use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat};

/// Flags that ask for code or data that we do not make.
const UNSUPPORTED_FLAGS: [&str; 4] = [
    "machine_code_cfg_info",
    "sign_return_address",
    "sign_return_address_all",
    "use_bti",
];

/// What a [`crate::Compiler`] needs to know of a `TargetIsa`.
#[derive(Clone)]
pub struct Settings {
    pub(crate) cpu: Cpu,
    pub(crate) options: Options,
    pub(crate) flags: cranelift_codegen::settings::Flags,
    pub(crate) heap_base_region: Option<&'static str>,
}

fn arch_of(isa: &dyn TargetIsa) -> Option<Arch> {
    let triple = isa.triple();
    let arch = match triple.architecture {
        Architecture::X86_64 => Arch::X64,
        Architecture::Aarch64(Aarch64Architecture::Aarch64) => Arch::Aarch64,
        _ => return None,
    };
    // Windows and Apple have other conventions and unwind tables.
    let is_elf = triple.binary_format == BinaryFormat::Elf;
    (is_elf && isa.pointer_bits() == 64).then_some(arch)
}

impl Settings {
    /// Fails if no function for `isa` can be ours.
    pub fn of(isa: &dyn TargetIsa) -> Result<Self, Declined> {
        let arch = arch_of(isa).ok_or_else(|| Declined::Target(isa.triple().to_string()))?;
        let flags = isa.flags();
        let [mut enabled, disabled] = [true, false].map(|value| {
            let all = flags.iter().chain(isa.isa_flags());
            Vec::from_iter(
                all.filter(|flag| flag.as_bool() == Some(value))
                    .map(|flag| flag.name),
            )
        });
        enabled.retain(|flag| !features::is_overruled(arch, flag, &disabled));
        if let Some(flag) = UNSUPPORTED_FLAGS.iter().find(|flag| enabled.contains(flag)) {
            return Err(Declined::Setting(flag));
        }
        // We probe every 4 KiB, which serves any larger guard too.
        if flags.enable_probestack() && flags.probestack_size_log2() < 12 {
            return Err(Declined::Setting("probestack_size_log2"));
        }
        if flags.libcall_call_conv() != LibcallCallConv::IsaDefault {
            return Err(Declined::Setting("libcall_call_conv"));
        }
        Ok(Self {
            cpu: features::cpu(arch, &enabled, &Cpu::native().features()),
            options: Options {
                optimize: flags.opt_level() != OptLevel::None,
                check_allocation: flags.regalloc_checker(),
                frame_pointers: true,
                absolute_addresses: !flags.is_pic(),
                ..Options::default()
            },
            flags: flags.clone(),
            heap_base_region: None,
        })
    }

    /// Also uses every feature of this machine's CPU, if the target has its architecture. The
    /// code may then crash on another machine, even on one that has all of Cranelift's flags.
    pub fn with_native_features(mut self) -> Self {
        let names = [self.cpu.features(), Cpu::native().features()].concat();
        self.cpu = features::with_known(self.cpu.arch(), names);
        self
    }

    /// The CPU features that the code may use.
    pub fn features(&self) -> Vec<&'static str> {
        self.cpu.features()
    }

    /// Promises that each `readonly` load in the alias region with this description gives the
    /// address of a heap whose length is in the next word, as [`MemFlags::HEAP_BASE`] defines.
    /// Loops over such a heap can then be vectorised, though their accesses may trap.
    ///
    /// [`MemFlags::HEAP_BASE`]: isle_llc::ir::MemFlags::HEAP_BASE
    pub fn with_heap_bases_in(mut self, region: &'static str) -> Self {
        self.heap_base_region = Some(region);
        self
    }
}
