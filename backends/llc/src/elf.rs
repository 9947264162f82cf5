//! Writes an image as a position-independent ELF object.

use crate::image::Address;
use crate::{Arch, Error, Image};
use isle_backend::RelocKind;
use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind};
use object::{SymbolFlags, SymbolKind, SymbolScope, elf};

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
        for place in &self.relocations {
            let name = match self.resolve(&place.symbol) {
                Address::Own(_) => &place.symbol,
                Address::Import(name) if self.symbols.offset(name).is_some() => {
                    return Err(Error::HidesLibrary(name.into()));
                }
                Address::Import(name) => name,
            };
            let symbol = object
                .symbol_id(name.as_bytes())
                .unwrap_or_else(|| object.add_symbol(undefined(name)));
            let flags = RelocationFlags::Elf {
                r_type: relocation_type(place.kind),
            };
            let relocation = Relocation {
                offset: place.offset.into(),
                symbol,
                addend: place.addend,
                flags,
            };
            object.add_relocation(text, relocation)?;
        }
        Ok(object.write()?)
    }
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

fn relocation_type(kind: RelocKind) -> elf::RelocationType {
    match kind {
        RelocKind::X64Call => elf::R_X86_64_PLT32,
        RelocKind::X64GotPcRel => elf::R_X86_64_GOTPCREL,
        RelocKind::Aarch64Call => elf::R_AARCH64_CALL26,
        RelocKind::Aarch64GotPage => elf::R_AARCH64_ADR_GOT_PAGE,
        RelocKind::Aarch64GotLow12 => elf::R_AARCH64_LD64_GOT_LO12_NC,
    }
}
