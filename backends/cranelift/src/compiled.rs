//! Our code, in the form that Cranelift's users read.

use crate::Settings;
use crate::import::Importer;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{self as clif, ExternalName, RelSourceLoc};
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::{CompiledCode, MachBuffer, RealReg};
use isle_backend::{
    Code, FrameStep, LibCall, Linkage, PReg, RegClass, RelocKind, Relocation, SiteKind, SymbolId,
};
use isle_llc::Arch;

/// The buffer wants a type of instruction, though it gets only bytes. Any that is built will do.
#[cfg(target_arch = "aarch64")]
type Buffer = MachBuffer<cranelift_codegen::isa::aarch64::inst::Inst>;
#[cfg(not(target_arch = "aarch64"))]
type Buffer = MachBuffer<cranelift_codegen::isa::x64::Inst>;

/// The return address and the frame pointer.
const FRAME_RECORD_SIZE: u32 = 16;

/// `code` is that of the function which `importer` holds.
pub(crate) fn convert(code: &Code, importer: &Importer, settings: &Settings) -> CompiledCode {
    let mut buffer = Buffer::new();
    copy_with_sites(code, &mut buffer);
    for relocation in &code.relocations {
        let target = match relocation.declaration {
            SymbolId::Function(id) => importer.functions[id.index()].clone(),
            SymbolId::Data(id) => importer.data[id.index()].clone(),
            SymbolId::Library(call) => ExternalName::LibCall(library_call(call)),
        };
        buffer.add_reloc_at_offset(
            relocation.offset,
            kind(relocation),
            &target,
            relocation.addend,
        );
    }
    let stencil = buffer.finish(&Default::default(), &mut Default::default());
    let mut buffer = stencil.apply_base_srcloc(clif::SourceLoc::new(0));
    buffer.alignment = (code.alignment).max(1 << settings.flags.log2_min_function_alignment());
    if settings.flags.unwind_info() {
        describe_prologue(code, settings.cpu.arch(), |step| {
            buffer.unwind_info.push(step)
        });
    }
    CompiledCode {
        buffer,
        vcode: None,
        value_labels_ranges: Default::default(),
        bb_starts: Vec::new(),
        bb_edges: Vec::new(),
    }
}

/// The buffer records a trap or a source location where its bytes end, so they go in piecemeal.
/// Only traps and calls are looked up, so each location just holds until the next.
fn copy_with_sites(code: &Code, buffer: &mut Buffer) {
    let mut current = None;
    for site in &code.sites {
        let (offset, trap) = match site.kind {
            SiteKind::Trap(code) | SiteKind::Access(code) => (site.offset, Some(code)),
            // A caller is found by the byte before its return address.
            SiteKind::Call => (site.offset - 1, None),
            _ => continue,
        };
        buffer.put_data(&code.bytes[buffer.cur_offset() as usize..offset as usize]);
        if current != Some(site.location) {
            if current.replace(site.location).is_some() {
                buffer.end_srcloc();
            }
            buffer.start_srcloc(RelSourceLoc::new(site.location.0));
        }
        if let Some(code) = trap.and_then(|code| code.byte().try_into().ok()) {
            buffer.add_trap(clif::TrapCode::from_raw(code));
        }
    }
    buffer.put_data(&code.bytes[buffer.cur_offset() as usize..]);
    if current.is_some() {
        buffer.end_srcloc();
    }
}

fn library_call(call: LibCall) -> clif::LibCall {
    match call {
        LibCall::FmaF32 => clif::LibCall::FmaF32,
        LibCall::FmaF64 => clif::LibCall::FmaF64,
        LibCall::ElfTlsGetAddr => clif::LibCall::ElfTlsGetAddr,
        LibCall::Memcpy => clif::LibCall::Memcpy,
    }
}

fn kind(relocation: &Relocation) -> Reloc {
    match relocation.kind {
        RelocKind::X64Call if relocation.linkage == Linkage::Colocated => Reloc::X86CallPCRel4,
        RelocKind::X64Call => Reloc::X86CallPLTRel4,
        RelocKind::X64GotPcRel => Reloc::X86GOTPCRel4,
        RelocKind::X64Tls => Reloc::ElfX86_64TlsGd,
        RelocKind::Aarch64TlsPage => Reloc::Aarch64TlsDescAdrPage21,
        RelocKind::Aarch64TlsLoad => Reloc::Aarch64TlsDescLd64Lo12,
        RelocKind::Aarch64TlsAdd => Reloc::Aarch64TlsDescAddLo12,
        RelocKind::Aarch64TlsCall => Reloc::Aarch64TlsDescCall,
        RelocKind::Aarch64Call | RelocKind::Aarch64Jump => Reloc::Arm64Call,
        RelocKind::Aarch64GotPage => Reloc::Aarch64AdrGotPage21,
        RelocKind::Aarch64GotLow12 => Reloc::Aarch64Ld64GotLo12Nc,
        RelocKind::Absolute64 => Reloc::Abs8,
    }
}

/// Cranelift's unwind data describes only a prologue: the frame record, and the registers below it.
fn describe_prologue(code: &Code, arch: Arch, mut add: impl FnMut((u32, UnwindInst))) {
    let prologue = code
        .sites
        .iter()
        .take_while(|site| site.kind != SiteKind::Body);
    let mut pushes = prologue.clone().filter_map(|site| match site.kind {
        SiteKind::Frame(FrameStep::Push(first, second)) => Some((site.offset, first, second)),
        _ => None,
    });
    let is_link = |kind| kind == SiteKind::Frame(FrameStep::SetFramePointer);
    let Some(link) = prologue.clone().find(|site| is_link(site.kind)) else {
        return;
    };
    let saves = pushes.clone().filter(|push| push.0 > link.offset);
    let record = (pushes
        .by_ref()
        .take_while(|push| push.0 < link.offset)
        .last())
    .expect("the frame pointer is saved before it is set");
    let push_size = if arch == Arch::X64 { 8 } else { 16 };
    let mut depth = saves.clone().count() as u32 * push_size;
    let offset_upward_to_caller_sp = FRAME_RECORD_SIZE;
    add((
        record.0,
        UnwindInst::PushFrameRegs {
            offset_upward_to_caller_sp,
        },
    ));
    add((
        link.offset,
        UnwindInst::DefineNewFrame {
            offset_upward_to_caller_sp,
            offset_downward_to_clobbers: depth,
        },
    ));
    for (offset, first, second) in saves {
        depth -= push_size;
        for (register, clobber_offset) in [first].into_iter().chain(second).zip([depth, depth + 8])
        {
            add((
                offset,
                UnwindInst::SaveReg {
                    clobber_offset,
                    reg: real(register),
                },
            ));
        }
    }
}

fn real(register: PReg) -> RealReg {
    let class = match register.class() {
        RegClass::Int => regalloc2::RegClass::Int,
        RegClass::Float => regalloc2::RegClass::Float,
    };
    regalloc2::PReg::new(register.hw_enc(), class).into()
}
