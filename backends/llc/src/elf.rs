//! Writes an image as a position-independent ELF object.

use crate::image::Address;
use crate::{Arch, Error, Image};
use isle_backend::{Linkage, RelocKind};
use isle_ir::{Data, DataKind};
use object::write::{
    Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection,
};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind};
use object::{SymbolFlags, SymbolKind, SymbolScope, elf};
use rustc_hash::FxHashMap;

impl Image {
    /// An object in which each function and each of the data is a global symbol. Other names are left to the linker.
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
            let (mut data_starts, mut in_code) = (self.data_starts.iter().peekable(), false);
            for (_, range) in &self.symbols.functions {
                if !std::mem::replace(&mut in_code, true) {
                    object.add_symbol(local("$x", range.start));
                }
                if let Some(&start) = data_starts.next_if(|start| range.contains(start)) {
                    object.add_symbol(local("$d", start));
                    in_code = false;
                }
            }
        }
        let data = self.add_data_symbols(&mut object);
        let mut aliases = FxHashMap::default();
        for place in &self.relocations {
            // In a shared library a global name may turn out to be another library's, and a local
            // alias cannot. Other addresses must equal those that C code takes.
            let is_bound = place.kind.is_call() || place.linkage == Linkage::Colocated;
            let address = self.resolve(&place.symbol, place.linkage);
            let symbol = match address {
                Address::Import(name) if self.definition(name).is_some() => {
                    return Err(Error::HidesLibrary(name.into()));
                }
                Address::Import(name) => global(&mut object, name, place.kind.is_thread_local()),
                _ if !is_bound => global(&mut object, &place.symbol, false),
                _ => *aliases.entry(address).or_insert_with(|| {
                    let defined = global(&mut object, &place.symbol, false);
                    let defined = object.symbol(defined);
                    let is_thread_local = defined.kind == SymbolKind::Tls;
                    object.add_symbol(Symbol {
                        kind: if is_thread_local {
                            SymbolKind::Tls
                        } else {
                            SymbolKind::Label
                        },
                        section: defined.section,
                        ..local(&format!(".L{}", place.symbol), defined.value as usize)
                    })
                }),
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
        self.add_data_addresses(&mut object, &data)?;
        self.add_unwind_tables(&mut object, text)?;
        Ok(object.write()?)
    }

    /// Gives the section and offset of each of the data.
    fn add_data_symbols(&self, object: &mut Object<'_>) -> Vec<(SectionId, u64)> {
        let place = |data: &Data| {
            let is_zero = data.addresses.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
            let (section, kind) = match data.kind {
                DataKind::ReadOnly if data.addresses.is_empty() => {
                    (StandardSection::ReadOnlyData, SymbolKind::Data)
                }
                DataKind::ReadOnly => (StandardSection::ReadOnlyDataWithRel, SymbolKind::Data),
                DataKind::Writable if is_zero => {
                    (StandardSection::UninitializedData, SymbolKind::Data)
                }
                DataKind::Writable => (StandardSection::Data, SymbolKind::Data),
                DataKind::ThreadLocal => (StandardSection::Tls, SymbolKind::Tls),
            };
            let symbol = object.add_symbol(Symbol {
                kind,
                ..undefined(&data.name)
            });
            let (id, align) = (object.section_id(section), data.align.into());
            let offset = match section {
                StandardSection::UninitializedData => {
                    object.add_symbol_bss(symbol, id, data.bytes.len() as u64, align)
                }
                _ => object.add_symbol_data(symbol, id, &data.bytes, align),
            };
            (id, offset)
        };
        self.data.iter().map(place).collect()
    }

    fn add_data_addresses(
        &self,
        object: &mut Object<'_>,
        places: &[(SectionId, u64)],
    ) -> Result<(), Error> {
        let r_type = relocation_type(RelocKind::Absolute64, self.cpu.arch());
        for (data, &(section, start)) in self.data.iter().zip(places) {
            for address in &data.addresses {
                let name = match self.resolve(&address.symbol, Linkage::Any) {
                    Address::Import(name) => name,
                    _ => &address.symbol,
                };
                let relocation = Relocation {
                    offset: start + u64::from(address.offset),
                    symbol: global(object, name, false),
                    addend: address.addend,
                    flags: RelocationFlags::Elf { r_type },
                };
                object.add_relocation(section, relocation)?;
            }
        }
        Ok(())
    }
}

fn global(object: &mut Object<'_>, name: &str, is_thread_local: bool) -> SymbolId {
    let known = object.symbol_id(name.as_bytes());
    let kind = if is_thread_local {
        SymbolKind::Tls
    } else {
        SymbolKind::Text
    };
    known.unwrap_or_else(|| {
        object.add_symbol(Symbol {
            kind,
            ..undefined(name)
        })
    })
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
        RelocKind::X64Tls => elf::R_X86_64_TLSGD,
        RelocKind::Aarch64TlsPage => elf::R_AARCH64_TLSDESC_ADR_PAGE21,
        RelocKind::Aarch64TlsLoad => elf::R_AARCH64_TLSDESC_LD64_LO12,
        RelocKind::Aarch64TlsAdd => elf::R_AARCH64_TLSDESC_ADD_LO12,
        RelocKind::Aarch64TlsCall => elf::R_AARCH64_TLSDESC_CALL,
        RelocKind::Aarch64Jump => elf::R_AARCH64_JUMP26,
        RelocKind::Aarch64Call => elf::R_AARCH64_CALL26,
        RelocKind::Aarch64GotPage => elf::R_AARCH64_ADR_GOT_PAGE,
        RelocKind::Aarch64GotLow12 => elf::R_AARCH64_LD64_GOT_LO12_NC,
    }
}
