//! Adds an image's `.eh_frame` section to its object, for debuggers and for exceptions.

use crate::{Arch, Error, Image};
use gimli::write::{Address, EhFrame, EndianVec, FrameTable, RelocateWriter};
use gimli::{DW_EH_PE_pcrel, DW_EH_PE_sdata4, LittleEndian};
use isle_aarch64::Aarch64;
use isle_backend::Target;
use isle_x64::X64;
use object::write::{Object, Relocation, SectionId, StandardSection};
use object::{RelocationFlags, elf};

/// The section, whose relocations all refer to the text.
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl Image {
    pub(crate) fn add_unwind_tables(
        &self,
        object: &mut Object<'_>,
        text: SectionId,
    ) -> Result<(), Error> {
        let (abi, r_type) = match self.cpu.arch() {
            Arch::X64 => (X64::ABI, elf::R_X86_64_PC32),
            Arch::Aarch64 => (Aarch64::ABI, elf::R_AARCH64_PREL32),
        };
        let mut table = FrameTable::default();
        let mut common = abi.common_unwind_entry();
        common.fde_address_encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
        let common = table.add_cie(common);
        let mut start = 0;
        for ((_, range), &end) in self.symbols.functions.iter().zip(&self.frame_site_ends) {
            let address = Address::Symbol {
                symbol: 0,
                addend: range.start as i64,
            };
            let sites = &self.frame_sites[std::mem::replace(&mut start, end)..end];
            table.add_fde(common, abi.unwind_entry(address, range.len() as u32, sites));
        }
        let mut section = EhFrame(Section {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        });
        table
            .write_eh_frame(&mut section)
            .expect("frames are made of whole words");

        let Section { bytes, relocations } = section.0;
        let id = object.section_id(StandardSection::EhFrame);
        object.set_section_data(id, bytes.into_vec(), 8);
        let symbol = object.section_symbol(text);
        for place in relocations {
            let (offset, addend, flags) = (
                place.offset as u64,
                place.addend,
                RelocationFlags::Elf { r_type },
            );
            object.add_relocation(
                id,
                Relocation {
                    offset,
                    symbol,
                    addend,
                    flags,
                },
            )?;
        }
        Ok(())
    }
}
