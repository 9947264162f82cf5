//! Links an image so that it runs at any page-aligned address, once a loader has filled its slots.
//!
//! Each symbol that is imported, or whose address is loaded, gets 16 bytes after the text: a stub
//! that jumps through a slot, and the slot. So an import may be at any distance. Read-only data
//! comes next, and writable data last, each on pages of its own.

use crate::image::Address;
use crate::{Arch, Error, Image};
use isle_backend::{Linkage, RelocKind};
use isle_ir::DataKind;
use rustc_hash::FxHashMap;

/// The largest of any supported system.
const PAGE_SIZE: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Linked<'a> {
    pub bytes: Vec<u8>,
    pub slots: Vec<Slot<'a>>,
    /// Where the code ends, and where the read-only data does.
    pub code_end: usize,
    pub read_only_end: usize,
    /// The offset of each of the image's data.
    pub data_offsets: Vec<usize>,
}

/// Eight bytes that must be given an absolute address.
pub(crate) struct Slot<'a> {
    pub offset: usize,
    address: Address<'a>,
    addend: i64,
}

impl<'a> Linked<'a> {
    /// What `slot` must hold: an import's address, or else that of these bytes, plus an offset.
    pub fn content(&self, slot: &Slot<'a>) -> (Option<&'a str>, i64) {
        let (import, offset) = match slot.address {
            Address::Own(offset) => (None, offset),
            Address::Data(position) => (None, self.data_offsets[position]),
            Address::Import(name) => (Some(name), 0),
        };
        (import, slot.addend.wrapping_add(offset as i64))
    }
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
    pub(crate) fn link(&self) -> Result<Linked<'_>, Error> {
        if let Some(place) = self
            .relocations
            .iter()
            .find(|place| place.kind.is_thread_local())
        {
            return Err(Error::ThreadLocal(place.symbol.to_string()));
        }
        let mut linked = Linked::default();
        self.link_code(&mut linked);
        linked.data_offsets.resize(self.data.len(), 0);
        linked.code_end = self.link_data(&mut linked, |kind| kind == DataKind::ReadOnly);
        linked.read_only_end = self.link_data(&mut linked, |kind| kind != DataKind::ReadOnly);
        Ok(linked)
    }

    /// Appends the data that `belongs`, and gives where that starts.
    fn link_data<'a>(&'a self, linked: &mut Linked<'a>, belongs: fn(DataKind) -> bool) -> usize {
        let Linked { bytes, slots, .. } = linked;
        if !self.data.is_empty() {
            bytes.resize(bytes.len().next_multiple_of(PAGE_SIZE), 0);
        }
        let start = bytes.len();
        for (data, offset) in self.data.iter().zip(&mut linked.data_offsets) {
            if belongs(data.kind) {
                *offset = bytes.len().next_multiple_of(data.align as usize);
                bytes.resize(*offset, 0);
                bytes.extend(&data.bytes);
                slots.extend(data.addresses.iter().map(|place| Slot {
                    offset: *offset + place.offset as usize,
                    address: self.resolve(&place.symbol, Linkage::Any),
                    addend: place.addend,
                }));
            }
        }
        start
    }

    fn link_code<'a>(&'a self, Linked { bytes, slots, .. }: &mut Linked<'a>) {
        bytes.extend(&self.text);
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        let mut stubs = FxHashMap::default();
        for place in &self.relocations {
            let address = self.resolve(&place.symbol, place.linkage);
            if place.kind == RelocKind::Absolute64 {
                let offset = place.offset as usize;
                slots.push(Slot {
                    offset,
                    address,
                    addend: place.addend,
                });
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
                        addend: 0,
                    });
                    start
                })
            };
            let target = match address {
                _ if !place.kind.is_call() => stub_offset() + STUB_SIZE,
                Address::Own(offset) => offset,
                Address::Data(_) | Address::Import(_) => stub_offset(),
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
    }
}

/// What to set in the word at `place` so that it refers to `target`. The limit on an image's size
/// keeps every distance within its field.
fn field_bits(kind: RelocKind, place: i64, target: i64) -> u32 {
    match kind {
        RelocKind::X64Call | RelocKind::X64GotPcRel => (target - place) as u32,
        RelocKind::Aarch64Call | RelocKind::Aarch64Jump => {
            ((target - place) >> 2) as u32 & 0x03ff_ffff
        }
        RelocKind::Aarch64GotPage => {
            let pages = ((target >> 12) - (place >> 12)) as u32;
            (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5
        }
        RelocKind::Aarch64GotLow12 => (target as u32 & 0xfff) >> 3 << 10,
        _ => unreachable!("{kind:?} is not a distance"),
    }
}
