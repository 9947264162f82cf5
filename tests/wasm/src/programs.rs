//! Real modules, and work for each to do. The short names of exports are those of the versions
//! that `get-modules` fetches.

use crate::guest::Guest;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use wasmtime::{Module, Result, ensure, error::Context};

pub struct Program {
    pub name: &'static str,
    /// See [`Guest::new`].
    grow: &'static str,
    work: fn(&mut Guest) -> Result<String>,
}

const fn program(
    name: &'static str,
    grow: &'static str,
    work: fn(&mut Guest) -> Result<String>,
) -> Program {
    Program { name, grow, work }
}

pub const PROGRAMS: &[Program] = &[
    program("zstd", "e", zstd),
    program("lua", "", lua),
    program("quickjs", "k", quickjs),
    program("sqlite", "l", sqlite),
    program("resvg", "", resvg),
    program("ruby", "", ruby),
];

impl Program {
    /// The module, from the folder that `WASM_MODULES` names or else where `get-modules` puts it.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let fetched = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/wasm-modules");
        let folder = std::env::var_os("WASM_MODULES").unwrap_or(fetched.into());
        let path = PathBuf::from(folder).join(self.name).with_extension("wasm");
        std::fs::read(&path)
            .with_context(|| format!("cannot read {}; run tests/wasm/get-modules", path.display()))
    }

    /// Does the program's work in a new instance, and gives its output.
    pub fn run(&self, module: &Module) -> Result<String> {
        (self.work)(&mut Guest::new(module, self.grow, None)?)
    }
}

/// Runs a WASI command that may read `folder`, and gives what it prints.
pub fn run_command(module: &Module, folder: &Path) -> Result<String> {
    let mut guest = Guest::new(module, "", Some(folder))?;
    guest.call("_start", &[])?;
    Ok(guest.printed())
}

fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// Compresses a real file, SQLite's module, at several levels and restores it.
fn zstd(guest: &mut Guest) -> Result<String> {
    let [start, malloc, compress, decompress] = ["g", "s", "m", "r"];
    guest.call(start, &[])?;
    let sample = PROGRAMS.iter().find(|program| program.name == "sqlite");
    let data = sample.expect("it is listed").bytes()?;
    let size = data.len() as i32;
    let input = guest.put(malloc, &data)?;
    let packed = guest.call(malloc, &[2 * size])?;
    let restored = guest.call(malloc, &[size])?;
    let mut output = String::new();
    for level in [1, 2, 3, 4, 5, 6, 7, 9, 12, 16] {
        let length = guest.call(compress, &[packed, 2 * size, input, size, level])?;
        for _ in 0..4 {
            guest.call(decompress, &[restored, size, packed, length])?;
        }
        ensure!(guest.memory(restored).starts_with(&data), "level {level}");
        let hash = digest(&guest.memory(packed)[..length as usize]);
        writeln!(output, "{length} {hash:x}")?;
    }
    Ok(output)
}

fn lua(guest: &mut Guest) -> Result<String> {
    guest.call("__wasm_call_ctors", &[])?;
    let state = guest.call("luaL_newstate", &[])?;
    guest.call("luaL_openlibs", &[state])?;
    let script = guest.put("malloc", include_str!("../programs/work.lua"))?;
    guest.call("luaL_loadstring", &[state, script])?;
    guest.call("lua_callk", &[state, 0, 1, 0, 0])?;
    let text = guest.call("lua_tolstring", &[state, -1, 0])?;
    guest.c_string(text)
}

fn quickjs(guest: &mut Guest) -> Result<String> {
    let [start, malloc, new_runtime, new_context, eval, to_string] =
        ["u", "v", "K", "N", "pa", "$"];
    guest.call(start, &[])?;
    let runtime = guest.call(new_runtime, &[])?;
    let context = guest.call(new_context, &[runtime, 0])?;
    let source = include_str!("../programs/work.js");
    let (script, name) = (guest.put(malloc, source)?, guest.put(malloc, "work.js")?);
    let value = guest.call(eval, &[context, script, source.len() as i32, name, 0, 0])?;
    let text = guest.call(to_string, &[context, value])?;
    guest.c_string(text)
}

fn sqlite(guest: &mut Guest) -> Result<String> {
    const ROW: i32 = 100;
    const DONE: i32 = 101;
    let [start, malloc, open, prepare, step, column_text] = ["P", "La", "Ka", "U", "V", "_"];
    guest.call(start, &[])?;
    let (name, place) = (guest.put(malloc, ":memory:")?, guest.put(malloc, [0; 4])?);
    guest.call(open, &[name, place])?;
    let database = guest.word(place);
    let mut output = String::new();
    for sql in include_str!("../programs/work.sql").split_terminator(";\n") {
        let text = guest.put(malloc, sql)?;
        guest.call(prepare, &[database, text, -1, place, 0])?;
        let statement = guest.word(place);
        let mut status = guest.call(step, &[statement])?;
        while status == ROW {
            let text = guest.call(column_text, &[statement, 0])?;
            writeln!(output, "{}", guest.c_string(text)?)?;
            status = guest.call(step, &[statement])?;
        }
        ensure!(status == DONE, "status {status} from {sql}");
    }
    Ok(output)
}

/// Draws a picture, and encodes it as a PNG in the guest's memory.
fn resvg(guest: &mut Guest) -> Result<String> {
    let picture = include_str!("../programs/work.svg");
    let length = picture.len() as i32;
    let address = guest.call("__wbindgen_malloc", &[length + 1, 1])?;
    guest.write(address, picture);
    guest.offer_string(address, length);
    let results = guest.call("__wbindgen_add_to_stack_pointer", &[-16])?;
    let mut object = 0;
    for name in ["resvg_new", "resvg_render", "renderedimage_asPng"] {
        let count = if name == "resvg_new" { 5 } else { 2 };
        guest.call(name, &[results, object, 0, 0, 0][..count])?;
        ensure!(guest.word(results + 8) == 0, "`{name}` failed");
        object = guest.word(results);
    }
    Ok(format!("{:x}", digest(guest.memory(0))))
}

fn ruby(guest: &mut Guest) -> Result<String> {
    fn put(guest: &mut Guest, bytes: &[u8]) -> Result<[i32; 2]> {
        let length = bytes.len() as i32;
        let address = guest.call("cabi_realloc", &[0, 0, 4, length + 1])?;
        Ok([guest.write(address, bytes), length])
    }
    guest.call("_initialize", &[])?;
    let arguments = ["ruby", "--disable-gems", "-EUTF-8", "-e_=0"];
    let mut list = Vec::new();
    for argument in arguments {
        list.extend(put(guest, argument.as_bytes())?.map(i32::to_le_bytes));
    }
    let [list, _] = put(guest, list.as_flattened())?;
    let init = "ruby-init: func(args: list<string>) -> ()";
    guest.call(init, &[list, arguments.len() as i32])?;
    let script = put(guest, include_bytes!("../programs/work.rb"))?;
    let eval = "rb-eval-string-protect: func(str: string) -> tuple<handle<rb-abi-value>, s32>";
    let outcome = guest.call(eval, &script)?;
    ensure!(guest.word(outcome + 4) == 0, "the script raised an error");
    Ok(guest.printed())
}
