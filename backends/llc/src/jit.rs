//! Loads an image into this process. No page is ever both writable and executable.

use crate::image::Symbols;
use crate::{Arch, Error, Image};
use isle_ir::TrapCode;
use memmap2::{MmapMut, MmapRaw};
use rustc_hash::FxHashMap;
use std::ffi::CString;

/// Executable code. Dropping it unmaps the code, so it must outlive every call.
pub struct Jit {
    memory: MmapRaw,
    symbols: Symbols,
    data: FxHashMap<String, usize>,
}

impl Jit {
    /// Loads `image`, looking for the functions that it lacks in this process and the C library.
    pub fn new(image: &Image) -> Result<Self, Error> {
        Self::with_imports(image, Self::process_symbol)
    }

    /// Loads `image`, asking `import` for the address of each function that it lacks.
    pub fn with_imports(
        image: &Image,
        mut import: impl FnMut(&str) -> Option<*const u8>,
    ) -> Result<Self, Error> {
        if image.cpu.arch() != Arch::HOST {
            return Err(Error::ForeignCode(image.cpu.arch()));
        }
        let missing = image.cpu.missing_on_host();
        if !missing.is_empty() {
            return Err(Error::MissingFeatures(missing));
        }
        let linked = image.link()?;
        let mut memory = MmapMut::map_anon(linked.bytes.len())?;
        memory.copy_from_slice(&linked.bytes);
        for slot in &linked.slots {
            let (name, offset) = linked.content(slot);
            let base = match name {
                None => memory.as_ptr(),
                Some(name) => import(name).ok_or_else(|| Error::Undefined(name.into()))?,
            };
            memory[slot.offset..][..8]
                .copy_from_slice(&(base as i64).wrapping_add(offset).to_le_bytes());
        }
        protect(&mut memory[..linked.read_only_end], libc::PROT_READ)?;
        protect(
            &mut memory[..linked.code_end],
            libc::PROT_READ | libc::PROT_EXEC,
        )?;
        #[cfg(target_arch = "aarch64")]
        flush_instruction_cache(&memory[..linked.code_end]);
        let names = image.data.iter().map(|data| data.name.clone());
        Ok(Self {
            memory: memory.into(),
            symbols: image.symbols.clone(),
            data: names.zip(linked.data_offsets).collect(),
        })
    }

    /// The address of a function of this process or of the C library, `libm` included.
    pub fn process_symbol(name: &str) -> Option<*const u8> {
        let name = CString::new(name).ok()?;
        // SAFETY: the strings end in NUL, and a null handle is `RTLD_DEFAULT`. `libm` stays loaded.
        let find = |library| {
            Some(unsafe { libc::dlsym(library, name.as_ptr()) })
                .filter(|address| !address.is_null())
        };
        let libm = || unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY) };
        Some(
            find(libc::RTLD_DEFAULT)
                .or_else(|| find(libm()))?
                .cast_const()
                .cast(),
        )
    }

    /// The entry of the function with this name (without `%`), or the start of the data.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        let offset = self
            .symbols
            .offset(name)
            .or_else(|| self.data.get(name).copied())?;
        Some(self.base().wrapping_add(offset))
    }

    /// For a signal handler: the trap that the instruction at `pc` stands for, if any.
    pub fn trap_at(&self, pc: *const u8) -> Option<TrapCode> {
        self.symbols
            .trap_at((pc as usize).checked_sub(self.base() as usize)?)
    }

    pub(crate) fn base(&self) -> *const u8 {
        self.memory.as_ptr()
    }
}

fn protect(pages: &mut [u8], access: libc::c_int) -> std::io::Result<()> {
    // SAFETY: the pages start a mapping of ours, and nothing writes to them afterwards.
    match unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), access) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}

#[cfg(target_arch = "aarch64")]
fn flush_instruction_cache(code: &[u8]) {
    unsafe extern "C" {
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let range = code.as_ptr_range();
    // SAFETY: the range is mapped.
    unsafe { __clear_cache(range.start, range.end) }
}
