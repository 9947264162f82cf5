//! Compiled functions laid end to end, with their references to each other still open.

use crate::{Code, Cpu, Error};
use isle_backend::{Linkage, Relocation, Site, SiteKind, TrapSite};
use isle_ir::{Data, TrapCode};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// Half the reach of an aarch64 call, which leaves the other half for stubs.
pub(crate) const MAX_TEXT_SIZE: usize = 64 << 20;

/// The code and data of a module, ready for [`crate::Jit::new`] or [`Image::to_elf`].
#[derive(Clone)]
pub struct Image {
    pub(crate) cpu: Cpu,
    pub(crate) text: Vec<u8>,
    pub(crate) alignment: usize,
    pub(crate) symbols: Symbols,
    /// Their offsets are in `text`.
    pub(crate) relocations: Vec<Relocation>,
    /// Where the constants and jump tables start, for each function that has any.
    pub(crate) data_starts: Vec<usize>,
    /// The sites that unwind tables follow, and where each function's end.
    pub(crate) frame_sites: Vec<Site>,
    pub(crate) frame_site_ends: Vec<usize>,
    pub(crate) data: Vec<Data>,
    data_positions: FxHashMap<String, usize>,
}

/// Where an image's functions and traps are.
#[derive(Clone, Default)]
pub(crate) struct Symbols {
    pub functions: Vec<(Arc<str>, Range<usize>)>,
    offsets: FxHashMap<Arc<str>, usize>,
    /// In order of offset.
    traps: Vec<TrapSite>,
}

impl Symbols {
    pub fn offset(&self, name: &str) -> Option<usize> {
        self.offsets.get(name).copied()
    }

    pub fn trap_at(&self, offset: usize) -> Option<TrapCode> {
        let index = self
            .traps
            .binary_search_by_key(&offset, |site| site.offset as usize)
            .ok()?;
        Some(self.traps[index].code)
    }

    /// The function that holds `offset`, and the offset within it.
    #[cfg(feature = "run")]
    pub fn locate(&self, offset: usize) -> Option<(&str, usize)> {
        let (name, range) = self
            .functions
            .iter()
            .find(|(_, range)| range.contains(&offset))?;
        Some((name, offset - range.start))
    }
}

/// What a symbol stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Address<'a> {
    /// An offset in the text.
    Own(usize),
    /// A position in `Image::data`.
    Data(usize),
    Import(&'a str),
}

impl Image {
    /// An empty image, for code that is compiled for `cpu`.
    pub fn new(cpu: Cpu) -> Self {
        Self {
            cpu,
            text: Vec::new(),
            alignment: 16,
            symbols: Symbols::default(),
            relocations: Vec::new(),
            data_starts: Vec::new(),
            frame_sites: Vec::new(),
            frame_site_ends: Vec::new(),
            data: Vec::new(),
            data_positions: FxHashMap::default(),
        }
    }

    /// Appends a function, and gives its offset.
    pub fn add(&mut self, name: &str, code: &Code) -> Result<usize, Error> {
        let start = self.text.len().next_multiple_of(code.alignment as usize);
        if start + code.bytes.len() > MAX_TEXT_SIZE {
            return Err(Error::TooLarge);
        }
        if self.definition(name).is_some() {
            return Err(Error::Duplicate(name.into()));
        }
        self.alignment = self.alignment.max(code.alignment as usize);
        self.text.resize(start, 0);
        self.text.extend(&code.bytes);
        if code.bytes.len() > code.code_size as usize {
            self.data_starts.push(start + code.code_size as usize);
        }

        let name = Arc::<str>::from(name);
        self.symbols.offsets.insert(name.clone(), start);
        self.symbols.functions.push((name, start..self.text.len()));
        let moved = |offset: u32| start as u32 + offset;
        let traps = code.traps.iter().map(|site| TrapSite {
            offset: moved(site.offset),
            ..*site
        });
        self.symbols.traps.extend(traps);
        let relocations = code.relocations.iter().map(|place| Relocation {
            offset: moved(place.offset),
            ..place.clone()
        });
        self.relocations.extend(relocations);
        let of_frame = |site: &&Site| matches!(site.kind, SiteKind::Frame(_) | SiteKind::Body);
        self.frame_sites.extend(code.sites.iter().filter(of_frame));
        self.frame_site_ends.push(self.frame_sites.len());
        Ok(start)
    }

    /// Adds data that functions and other data may refer to by its name.
    pub fn add_data(&mut self, data: &Data) -> Result<(), Error> {
        if self.definition(&data.name).is_some() {
            return Err(Error::Duplicate(data.name.clone()));
        }
        self.data_positions
            .insert(data.name.clone(), self.data.len());
        self.data.push(data.clone());
        Ok(())
    }

    pub(crate) fn definition(&self, name: &str) -> Option<Address<'static>> {
        let data = || self.data_positions.get(name).copied().map(Address::Data);
        self.symbols.offset(name).map(Address::Own).or_else(data)
    }

    pub(crate) fn resolve<'a>(&self, name: &'a str, linkage: Linkage) -> Address<'a> {
        let own = self
            .definition(name)
            .filter(|_| linkage != Linkage::Library);
        own.unwrap_or_else(|| Address::Import(c_name(name)))
    }
}

/// CLIF has names of its own for some functions of the C library.
fn c_name(symbol: &str) -> &str {
    match symbol {
        "CeilF32" => "ceilf",
        "CeilF64" => "ceil",
        "FloorF32" => "floorf",
        "FloorF64" => "floor",
        "TruncF32" => "truncf",
        "TruncF64" => "trunc",
        "NearestF32" => "nearbyintf",
        "NearestF64" => "nearbyint",
        "FmaF32" => "fmaf",
        "FmaF64" => "fma",
        "Memcpy" => "memcpy",
        "Memmove" => "memmove",
        "Memset" => "memset",
        "Memcmp" => "memcmp",
        "ElfTlsGetAddr" => "__tls_get_addr",
        _ => symbol,
    }
}
