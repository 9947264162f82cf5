//! Writes an image as a position-independent ELF object.

use crate::image::Address;
use crate::{Arch, Error, Image};
use isle_backend::{Linkage, RelocKind};
use object::write::{Object, Relocation, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind};
use object::{SymbolFlags, SymbolKind, SymbolScope, elf};
use rustc_hash::FxHashMap;

impl Image {
    /// An object in which each function is a global symbol. Other names are left to the linker.
    pub fn to_elf(&self) -> Result<Vec<u8>, Error> {
        let architecture = match self.cpu.arch() {
            Arch::X64 => Architecture::X86_64,
            Arch::Aarch64 => Architecture::Aarch64,
        };
        let mut object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
        let text = object.section_id(StandardSection::Text);
        object.set_section_data(text, &self.text[..], self.alignment as u64);
        // Without this note, linkers make the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);

        for (name, range) in &self.symbols.functions {
            object.add_symbol(Symbol {
                value: range.start as u64,
                size: range.len() as u64,
                section: SymbolSection::Section(text),
                ..undefined(name)
            });
        }
        let local = |name: &str, offset: usize| Symbol {
            value: offset as u64,
            kind: SymbolKind::Label,
            scope: SymbolScope::Compilation,
            section: SymbolSection::Section(text),
            ..undefined(name)
        };
        // Mapping symbols tell code from data. Linkers work around Cortex-A53 errata only in code.
        if self.cpu.arch() == Arch::Aarch64 {
            for (_, range) in &self.symbols.functions {
                object.add_symbol(local("$x", range.start));
            }
            for &start in &self.data_starts {
                object.add_symbol(local("$d", start));
            }
        }
        let mut aliases = FxHashMap::default();
        for place in &self.relocations {
            let symbol = match self.resolve(place) {
                // In a shared library a global name may turn out to be another library's function,
                // and a local alias cannot. Other addresses must equal those that C code takes.
                Address::Own(offset)
                    if place.kind.is_call() || place.linkage == Linkage::Colocated =>
                {
                    *aliases.entry(offset).or_insert_with(|| {
                        object.add_symbol(local(&format!(".L{}", place.symbol), offset))
                    })
                }
                Address::Own(_) => global(&mut object, &place.symbol),
                Address::Import(name) if self.symbols.offset(name).is_some() => {
                    return Err(Error::HidesLibrary(name.into()));
                }
                Address::Import(name) => global(&mut object, name),
            };
            let flags = RelocationFlags::Elf {
                r_type: relocation_type(place.kind, self.cpu.arch()),
            };
            let relocation = Relocation {
                offset: place.offset.into(),
                symbol,
                addend: place.addend,
                flags,
            };
            object.add_relocation(text, relocation)?;
        }
        self.add_unwind_tables(&mut object, text)?;
        Ok(object.write()?)
    }
}

fn global(object: &mut Object<'_>, name: &str) -> SymbolId {
    let known = object.symbol_id(name.as_bytes());
    known.unwrap_or_else(|| object.add_symbol(undefined(name)))
}

fn undefined(name: &str) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}

fn relocation_type(kind: RelocKind, arch: Arch) -> elf::RelocationType {
    match kind {
        RelocKind::Absolute64 if arch == Arch::X64 => elf::R_X86_64_64,
        RelocKind::Absolute64 => elf::R_AARCH64_ABS64,
        RelocKind::X64Call => elf::R_X86_64_PLT32,
        RelocKind::X64GotPcRel => elf::R_X86_64_GOTPCREL,
        RelocKind::Aarch64Call => elf::R_AARCH64_CALL26,
        RelocKind::Aarch64GotPage => elf::R_AARCH64_ADR_GOT_PAGE,
        RelocKind::Aarch64GotLow12 => elf::R_AARCH64_LD64_GOT_LO12_NC,
    }
}
