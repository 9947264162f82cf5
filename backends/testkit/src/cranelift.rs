//! Cranelift, as an oracle and as the peer in benchmarks. Its code goes into our images.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, Function, UserFuncName};
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, CompiledCode, Context, FinalizedRelocTarget};
use isle_backend::{Code, Linkage, RelocKind, Relocation, SymbolId, TrapSite};
use isle_ir::TrapCode;
use isle_llc::{Arch, Cpu, Image};

/// Cranelift's names for the x86-64 features that it uses most, and Linux's.
const X64_FEATURES: [(&str, &str); 10] = [
    ("has_sse3", "pni"),
    ("has_ssse3", "ssse3"),
    ("has_sse41", "sse4_1"),
    ("has_sse42", "sse4_2"),
    ("has_popcnt", "popcnt"),
    ("has_lzcnt", "abm"),
    ("has_bmi1", "bmi1"),
    ("has_bmi2", "bmi2"),
    ("has_avx", "avx"),
    ("has_fma", "fma"),
];

pub struct Cranelift {
    arch: Arch,
    isa: OwnedTargetIsa,
    context: Context,
}

impl Cranelift {
    /// `opt_level=speed`, or else `none` with the single-pass allocator. Its verifier is off. Like
    /// ours, its code is position-independent and probes large frames.
    pub fn new(arch: Arch, optimize: bool, native: bool) -> Self {
        Self::with_llvm_abi(arch, optimize, native, true)
    }

    /// LLVM's extensions let System V pass an `i128`, but also return a third integer in rcx.
    pub fn with_llvm_abi(arch: Arch, optimize: bool, native: bool, llvm_abi: bool) -> Self {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", if optimize { "speed" } else { "none" }),
            (
                "regalloc_algorithm",
                if optimize {
                    "backtracking"
                } else {
                    "single_pass"
                },
            ),
            ("enable_verifier", "false"),
            // Its tail calls need them, and it keeps them in any case.
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
            ("is_pic", "true"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("enable_llvm_abi_extensions", &llvm_abi.to_string()),
            ("enable_multi_ret_implicit_sret", "true"),
        ] {
            flags.set(name, value).unwrap();
        }
        let mut isa = isa::lookup_by_name(&format!("{arch}-unknown-linux-gnu")).unwrap();
        if native && arch == Arch::X64 {
            let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap();
            for (setting, _) in X64_FEATURES
                .iter()
                .filter(|(_, flag)| cpuinfo.split(' ').any(|word| word == *flag))
            {
                isa.enable(setting).unwrap();
            }
        }
        Self {
            arch,
            isa: isa.finish(settings::Flags::new(flags)).unwrap(),
            context: Context::new(),
        }
    }

    pub fn parse(text: &str) -> Vec<Function> {
        cranelift_reader::parse_functions(text).expect("Cranelift reads the text")
    }

    /// Compiles in a context that is reused.
    pub fn compile(&mut self, function: Function) -> Result<&CompiledCode, CodegenError> {
        self.context.clear();
        self.context.func = function;
        self.context
            .compile(&*self.isa, &mut Default::default())
            .map_err(|error| error.inner)
    }

    pub fn accepts(&mut self, text: &str) -> bool {
        let functions = cranelift_reader::parse_functions(text);
        functions.is_ok_and(|functions| {
            functions
                .into_iter()
                .all(|function| self.compile(function).is_ok())
        })
    }

    pub fn image(&mut self, text: &str) -> Result<Image, CodegenError> {
        let mut image = Image::new(Cpu::baseline(self.arch));
        self.add_to(&mut image, text)?;
        Ok(image)
    }

    pub fn add_to(&mut self, image: &mut Image, text: &str) -> Result<(), CodegenError> {
        for function in Self::parse(text) {
            let UserFuncName::Testcase(name) = &function.name else {
                panic!("{} has no name", function.name)
            };
            let name = name.to_string();
            image
                .add(&name[1..], &code(self.compile(function)?))
                .unwrap();
        }
        Ok(())
    }
}

fn code(compiled: &CompiledCode) -> Code {
    let buffer = &compiled.buffer;
    let relocations = buffer.relocs().iter().map(|place| Relocation {
        offset: place.offset,
        kind: match place.kind {
            Reloc::X86CallPCRel4 | Reloc::X86CallPLTRel4 | Reloc::X86PCRel4 => RelocKind::X64Call,
            Reloc::X86GOTPCRel4 => RelocKind::X64GotPcRel,
            Reloc::Arm64Call => RelocKind::Aarch64Call,
            Reloc::Aarch64AdrGotPage21 => RelocKind::Aarch64GotPage,
            Reloc::Aarch64Ld64GotLo12Nc => RelocKind::Aarch64GotLow12,
            other => panic!("no counterpart of {other}"),
        },
        symbol: match &place.target {
            FinalizedRelocTarget::ExternalName(ExternalName::TestCase(name)) => {
                name.to_string()[1..].into()
            }
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(name)) => {
                name.to_string().into()
            }
            other => panic!("no counterpart of {other:?}"),
        },
        // An image goes by the name alone.
        declaration: SymbolId::Function(Default::default()),
        linkage: Linkage::Any,
        addend: place.addend,
    });
    let traps = buffer.traps().iter().map(|site| TrapSite {
        offset: site.offset,
        code: TrapCode::from_name(&site.code.to_string()).expect("trap codes have the same names"),
    });
    Code {
        bytes: buffer.data().to_vec(),
        code_size: buffer.total_size(),
        alignment: buffer.alignment.max(16),
        relocations: relocations.collect(),
        sites: Vec::new(),
        traps: traps.collect(),
    }
}
