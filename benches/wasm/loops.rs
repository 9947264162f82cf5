//! The C program of `benches/swar/sources`, compiled to WebAssembly without SIMD, under Wasmtime on
//! our backends and under stock Wasmtime. The arguments are Criterion's, such as a filter.
//!
//! | Environment variable | Meaning |
//! |---|---|
//! | `CLANG` | The command for clang, which needs lld. `-O2` unless it names a level |
//! | `LOOPS` | A module to use in place of clang's, such as `loops.rs` built as a `cdylib` |

use isle_bench::{Races, Table, command, output, time};
use isle_wasmtime::Choice;
use std::path::{Path, PathBuf};
use std::{env, fs};
use wasmtime::{Config, Engine, Instance, Memory, Module, Result, Store, TypedFunc};

const CONTESTANTS: [(&str, Choice); 3] = [
    ("isle", Choice::Isle),
    ("isle-native", Choice::IsleNative),
    ("cranelift", Choice::Cranelift),
];

/// How the names of each table's loops end, and the bytes of input.
const GROUPS: [(&str, u32); 5] = [
    ("_stream", 8192),
    ("_plain", 8192),
    ("_chain", 8192),
    ("_job", 8192),
    ("_checksum", 65536),
];

/// The distance between the arrays. Its odd part keeps them off the same cache sets.
const SPACING: u32 = 65536 + 512;

fn compile_c() -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../swar/sources/loops.c");
    let module = Path::new(env!("CARGO_TARGET_TMPDIR")).join("loops.wasm");
    let clang = env::var("CLANG").unwrap_or("clang".into());
    let level = if clang.contains(" -O") { "" } else { "-O2" };
    let flags = "--target=wasm32 -ffreestanding -nostdlib -Wl,--no-entry,--export-all -o";
    output(command(&format!("{clang} {level} {flags}")).args([&module, &source]));
    module
}

struct Guest {
    store: Store<()>,
    instance: Instance,
    memory: Memory,
    /// Where the arrays `a`, `b` and `out` start, one after another.
    arrays: u32,
}

impl Guest {
    fn new(choice: Choice, bytes: &[u8]) -> Result<Self> {
        let engine = choice.apply(|| Engine::new(&Config::new())).0?;
        let mut store = Store::new(&engine, ());
        let instance = Instance::new(&mut store, &Module::new(&engine, bytes)?, &[])?;
        let memory = instance.get_memory(&mut store, "memory").unwrap();
        let arrays = memory.grow(&mut store, 4)? as u32 * 65536;
        fastrand::Rng::with_seed(1).fill(&mut memory.data_mut(&mut store)[arrays as usize..]);
        Ok(Self {
            store,
            instance,
            memory,
            arrays,
        })
    }

    /// A closure that runs the loop once.
    fn runner(&mut self, name: &str, size: u32) -> impl FnMut() -> u64 {
        let function: TypedFunc<_, u64> =
            self.instance.get_typed_func(&mut self.store, name).unwrap();
        let arguments = (
            self.arrays,
            self.arrays + SPACING,
            self.arrays + 2 * SPACING,
            size,
        );
        move || function.call(&mut self.store, arguments).unwrap()
    }

    /// The result of the loop, and the arrays after it.
    fn answer(&mut self, name: &str, size: u32) -> (u64, &[u8]) {
        let result = self.runner(name, size)();
        (
            result,
            &self.memory.data(&self.store)[self.arrays as usize..],
        )
    }
}

fn main() -> Result<()> {
    let bytes = fs::read(env::var_os("LOOPS").map_or_else(compile_c, PathBuf::from))?;
    let guests = CONTESTANTS
        .iter()
        .map(|contestant| Guest::new(contestant.1, &bytes));
    let mut guests = guests.collect::<Result<Vec<Guest>>>()?;
    let Guest {
        store, instance, ..
    } = &mut guests[0];
    let names: Vec<String> = instance
        .exports(store)
        .map(|export| export.name().into())
        .collect();
    let mut races = Races::from_args();
    let tables = GROUPS.map(|(suffix, size)| {
        let mut table = Table::new(
            "ns for 8 bytes",
            &CONTESTANTS.map(|contestant| contestant.0),
        )
        .against("Cranelift", &["cranelift"]);
        for name in names.iter().filter(|name| name.ends_with(suffix)) {
            let answers: Vec<_> = guests
                .iter_mut()
                .map(|guest| guest.answer(name, size))
                .collect();
            assert!(
                answers.iter().all(|it| *it == answers[0]),
                "{name}: the answers differ"
            );
            let seconds = races.run(name, guests.len(), |guest, calls| {
                time(calls, guests[guest].runner(name, size))
            });
            table.push_scaled(name, seconds, 8e9 / f64::from(size));
        }
        table
    });
    tables.iter().for_each(|table| print!("{table}"));
    Ok(())
}
