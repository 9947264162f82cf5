//! Links an image so that it runs at any page-aligned address, once a loader has filled its slots.
//!
//! Each symbol that is imported, or whose address is loaded, gets 16 bytes after the text: a stub
//! that jumps through a slot, and the slot. So an import may be at any distance.

use crate::image::Address;
use crate::{Arch, Image};
use isle_backend::RelocKind;
use rustc_hash::FxHashMap;

pub(crate) struct Linked<'a> {
    pub bytes: Vec<u8>,
    pub slots: Vec<Slot<'a>>,
}

/// Eight bytes that must be given an absolute address.
pub(crate) struct Slot<'a> {
    pub offset: usize,
    pub address: Address<'a>,
}

const STUB_SIZE: usize = 8;

fn stub(arch: Arch) -> [u8; STUB_SIZE] {
    match arch {
        // jmp [rip + 2]; ud2
        Arch::X64 => [0xff, 0x25, 0x02, 0x00, 0x00, 0x00, 0x0f, 0x0b],
        // ldr x16, .+8; br x16
        Arch::Aarch64 => [0x50, 0x00, 0x00, 0x58, 0x00, 0x02, 0x1f, 0xd6],
    }
}

impl Image {
    pub(crate) fn link(&self) -> Linked<'_> {
        let (mut bytes, mut slots) = (self.text.clone(), Vec::new());
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        let mut stubs = FxHashMap::default();
        for place in &self.relocations {
            let address = self.resolve(place);
            if place.kind == RelocKind::Absolute64 {
                let offset = place.offset as usize;
                slots.push(Slot { offset, address });
                continue;
            }
            let mut stub_offset = || {
                *stubs.entry(address).or_insert_with(|| {
                    let start = bytes.len();
                    bytes.extend(stub(self.cpu.arch()));
                    bytes.extend([0; 8]);
                    slots.push(Slot {
                        offset: start + STUB_SIZE,
                        address,
                    });
                    start
                })
            };
            let target = match address {
                _ if !place.kind.is_call() => stub_offset() + STUB_SIZE,
                Address::Own(offset) => offset,
                Address::Import(_) => stub_offset(),
            };
            let field = bytes[place.offset as usize..]
                .first_chunk_mut()
                .expect("a relocation is within its function");
            let bits = field_bits(
                place.kind,
                place.offset.into(),
                target as i64 + place.addend,
            );
            *field = (u32::from_le_bytes(*field) | bits).to_le_bytes();
        }
        Linked { bytes, slots }
    }
}

/// What to set in the word at `place` so that it refers to `target`. The limit on an image's size
/// keeps every distance within its field.
fn field_bits(kind: RelocKind, place: i64, target: i64) -> u32 {
    match kind {
        RelocKind::X64Call | RelocKind::X64GotPcRel => (target - place) as u32,
        RelocKind::Aarch64Call => ((target - place) >> 2) as u32 & 0x03ff_ffff,
        RelocKind::Aarch64GotPage => {
            let pages = ((target >> 12) - (place >> 12)) as u32;
            (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5
        }
        RelocKind::Absolute64 => unreachable!("the loader fills it"),
        RelocKind::Aarch64GotLow12 => (target as u32 & 0xfff) >> 3 << 10,
    }
}
