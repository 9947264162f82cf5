//! The loops as each compiler builds them, and the crates that compute the same checksums.

use crc_fast::CrcAlgorithm;
use isle_bench::{command, output};
use isle_llc::ir::Module;
use isle_llc::{Arch, Compiler, Cpu, Image, Jit, Options};
use isle_testkit::cranelift::Cranelift;
use libloading::Library;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::{env, fs, slice};

/// Takes the arrays `a`, `b` and `out`, and the size of `a` in bytes.
pub type Loop = unsafe extern "C" fn(*const u8, *const u8, *mut u8, usize) -> u64;

pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
pub const COMPILERS: [&str; 3] = ["gcc", "clang", "rustc"];
pub const CRATES: [&str; 2] = ["crc-fast", "crc32fast"];

pub enum Code {
    Jit(Jit),
    Library(Library),
    Crate(&'static [(&'static str, Loop)]),
}

impl Code {
    pub fn find(&self, name: &str) -> Option<Loop> {
        // SAFETY: every loop has this signature.
        unsafe {
            match self {
                Self::Jit(jit) => Some(std::mem::transmute::<*const u8, Loop>(jit.address(name)?)),
                Self::Library(library) => Some(*library.get(name.as_bytes()).ok()?),
                Self::Crate(loops) => Some(loops.iter().find(|each| each.0 == name)?.1),
            }
        }
    }

    fn jit(image: &Image) -> Self {
        Self::Jit(Jit::new(image).unwrap())
    }

    fn library(path: &Path) -> Self {
        // SAFETY: our libraries have no initialisers of their own.
        Self::Library(unsafe { Library::new(path) }.unwrap())
    }
}

macro_rules! checksums {
    ($($name:literal: $function:expr,)*) => {
        Code::Crate(const { &[$(($name, {
            unsafe extern "C" fn run(a: *const u8, _: *const u8, _: *mut u8, size: usize) -> u64 {
                // SAFETY: the caller passes an array of this size.
                $function(unsafe { slice::from_raw_parts(a, size) }).into()
            }
            run as Loop
        })),*] })
    };
}

fn crates() -> [Code; 2] {
    use CrcAlgorithm::*;
    let crc_fast = checksums! {
        "crc32_checksum": crc_fast::crc32_iso_hdlc,
        "crc32_table_checksum": crc_fast::crc32_iso_hdlc,
        "crc32c_checksum": crc_fast::crc32_iscsi,
        "crc64_xz_checksum": |data| crc_fast::checksum(Crc64Xz, data),
        "crc32_bzip2_checksum": |data| crc_fast::checksum(Crc32Bzip2, data),
        "crc16_genibus_checksum": |data| crc_fast::checksum(Crc16Genibus, data),
    };
    let crc32fast = checksums! {
        "crc32_checksum": crc32fast::hash,
        "crc32_table_checksum": crc32fast::hash,
    };
    [crc_fast, crc32fast]
}

/// The loops of `sources/` from one of [`COMPILERS`]. Its library is kept for later runs.
fn rival(name: &str) -> Code {
    let program = env::var(name.to_uppercase()).unwrap_or(name.into());
    let version = output(command(&program).arg("--version"));
    println!("{}", version.lines().next().unwrap_or(name));
    let arguments = match name {
        "rustc" => {
            "loops.rs --edition 2024 --crate-type cdylib -C opt-level=3 -C target-cpu=native"
        }
        _ => "loops.c -O3 -march=native -shared -fPIC",
    };
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("sources");
    let texts =
        ["loops.c", "loops.rs", "tricks.h"].map(|file| fs::read(sources.join(file)).unwrap());
    let inputs = (
        &program,
        version,
        arguments,
        texts,
        format!("{:?}", Cpu::native()),
    );
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(inputs);
    let library = Path::new(SCRATCH).join(format!("loops-{name}-{hash:x}.so"));
    if !library.exists() {
        let mut compile = command(&format!("{program} {arguments} -o"));
        output(compile.arg(&library).current_dir(sources));
    }
    Code::library(&library)
}

/// Our loops from an `isle-llc` command, which may be of another version or have other options.
fn from_command(line: &str, text: &Path) -> Code {
    let folder = tempfile::tempdir().unwrap();
    let [object, library] = ["loops.o", "loops.so"].map(|name| folder.path().join(name));
    output(
        command(line)
            .arg(text)
            .args(["--emit", "obj", "-o"])
            .arg(&object),
    );
    output(command("cc -shared -o").args([&library, &object]));
    Code::library(&library)
}

/// Each contestant, with its name. The first is the one that the ratios are for.
pub fn all(module: &Module) -> Vec<(String, Code)> {
    let mut all = Vec::new();
    let text = Path::new(SCRATCH).join("loops.clif");
    fs::write(&text, module.to_string()).unwrap();
    println!("Our loops are in {}.", text.display());
    for line in env::var("ISLE_LLC")
        .unwrap_or_default()
        .split_terminator(';')
    {
        all.push((
            format!("command {}", all.len() + 1),
            from_command(line, &text),
        ));
    }
    let as_written = Options {
        swar: false,
        vectorize: false,
        ..Options::default()
    };
    for (name, options) in [
        ("ours", Options::default()),
        ("ours, as written", as_written),
    ] {
        let image = Compiler::new(Cpu::native(), options).compile_module(module);
        all.push((name.into(), Code::jit(&image.unwrap())));
    }
    // Cranelift's image has no data, so it lacks the loop that reads a table.
    let functions = module.functions.iter().filter(|it| it.symbols.is_empty());
    let text: String = functions.map(ToString::to_string).collect();
    let image = Cranelift::new(Arch::HOST, true, true).image(&text).unwrap();
    all.push(("Cranelift".into(), Code::jit(&image)));
    all.extend(COMPILERS.map(|name| (name.into(), rival(name))));
    all.extend(CRATES.map(String::from).into_iter().zip(crates()));
    all
}
