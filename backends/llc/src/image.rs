//! Compiled functions laid end to end, with their references to each other still open.

use crate::{Code, Cpu, Error};
use isle_backend::{Linkage, Relocation, Site, SiteKind, TrapSite};
use isle_ir::TrapCode;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// Half the reach of an aarch64 call, which leaves the other half for stubs.
pub(crate) const MAX_TEXT_SIZE: usize = 64 << 20;

/// The code of a module, ready for [`crate::Jit::new`] or [`Image::to_elf`].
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
        }
    }

    /// Appends a function, and gives its offset.
    pub fn add(&mut self, name: &str, code: &Code) -> Result<usize, Error> {
        let start = self.text.len().next_multiple_of(code.alignment as usize);
        if start + code.bytes.len() > MAX_TEXT_SIZE {
            return Err(Error::TooLarge);
        }
        if self.symbols.offsets.contains_key(name) {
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

    pub(crate) fn resolve<'a>(&self, place: &'a Relocation) -> Address<'a> {
        match self.symbols.offset(&place.symbol) {
            Some(offset) if place.linkage != Linkage::Library => Address::Own(offset),
            _ => Address::Import(c_name(&place.symbol)),
        }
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
        _ => symbol,
    }
}
