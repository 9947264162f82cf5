//! An instance, with as much of a host as the programs need: WASI, and the few imports that
//! Emscripten's, wasm-bindgen's and Ruby's JavaScript would supply. All other imports return zero.

use std::path::Path;
use wasmtime::{Caller, Instance, Linker, Memory, Module, Result, Store, Val, format_err};
use wasmtime_wasi::p1::{self, WasiP1Ctx};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{FsPerms, I32Exit, WasiCtxBuilder};

struct Host {
    wasi: WasiP1Ctx,
    memory: Option<Memory>,
    /// The one JavaScript string that a guest can ask for: its address and length.
    string: [i32; 2],
}

pub struct Guest {
    store: Store<Host>,
    instance: Instance,
    stdout: MemoryOutputPipe,
}

fn resize_heap(mut caller: Caller<'_, Host>, size: u32) -> Result<i32> {
    let memory = caller.data().memory.expect("the guest has started");
    let pages = u64::from(size).div_ceil(1 << 16) * 5 / 4 - memory.size(&caller);
    memory.grow(&mut caller, pages).map(|_| 1)
}

/// Emscripten's call of a function that might `longjmp`. None of ours does.
fn invoke(mut caller: Caller<'_, Host>, index: u32, a: i32, b: i32) -> Result<()> {
    let table = caller.get_export("__indirect_function_table");
    let entry = table.and_then(|table| table.into_table()?.get(&mut caller, index.into()));
    let function = entry.and_then(|entry| entry.as_func()?.copied());
    let function = function.ok_or_else(|| format_err!("no function has the index {index}"))?;
    function.call(caller, &[a.into(), b.into()], &mut [])
}

fn get_string(mut caller: Caller<'_, Host>, place: u32, _object: i32) -> Result<()> {
    let memory = caller.data().memory.expect("the guest has started");
    let words = caller.data().string.map(i32::to_le_bytes);
    Ok(memory.write(&mut caller, place as usize, words.as_flattened())?)
}

impl Guest {
    /// `grow` is the short name, if any, under which the module imports `emscripten_resize_heap`.
    pub fn new(module: &Module, grow: &str, folder: Option<&Path>) -> Result<Self> {
        let stdout = MemoryOutputPipe::new(1 << 24);
        let mut wasi = WasiCtxBuilder::new();
        if let Some(folder) = folder {
            wasi.preopened_dir(folder, ".", FsPerms::ReadOnly)?;
        }
        let host = Host {
            wasi: wasi.stdout(stdout.clone()).arg("guest").build_p1(),
            memory: None,
            string: [0; 2],
        };
        let mut store = Store::new(module.engine(), host);
        let mut linker = Linker::new(module.engine());
        p1::add_to_linker_sync(&mut linker, |host: &mut Host| &mut host.wasi)?;
        linker.func_wrap("a", grow, resize_heap)?;
        linker.func_wrap("env", "emscripten_resize_heap", resize_heap)?;
        linker.func_wrap("env", "invoke_vii", invoke)?;
        linker.func_wrap("wbg", "__wbindgen_string_get", get_string)?;
        for name in ["resource_new_rb-abi-value", "resource_get_rb-abi-value"] {
            linker.func_wrap("canonical_abi", name, |handle: i32| handle)?;
        }
        let mut imported = None;
        for import in module.imports() {
            if let Some(ty) = import.ty().memory() {
                let memory = *imported.insert(Memory::new(&mut store, ty.clone())?);
                linker.define(&store, import.module(), import.name(), memory)?;
            }
        }
        linker.define_unknown_imports_as_default_values(&mut store, module)?;
        let instance = linker.instantiate(&mut store, module)?;
        let exported = instance.exports(&mut store).find_map(|it| it.into_memory());
        store.data_mut().memory = imported.or(exported);
        Ok(Self {
            store,
            instance,
            stdout,
        })
    }

    /// Calls an export whose parameters are `i32`s. Gives its `i32` result, or zero.
    pub fn call(&mut self, name: &str, arguments: &[i32]) -> Result<i32> {
        let function = self.instance.get_func(&mut self.store, name);
        let function = function.ok_or_else(|| format_err!("`{name}` is not exported"))?;
        let arguments: Vec<Val> = arguments.iter().map(|&word| word.into()).collect();
        let mut results = vec![Val::I32(0); function.ty(&self.store).results().len()];
        match function.call(&mut self.store, &arguments, &mut results) {
            Err(error) if matches!(error.downcast_ref(), Some(I32Exit(0))) => {}
            outcome => outcome?,
        }
        Ok(results.first().and_then(Val::i32).unwrap_or(0))
    }

    pub fn memory(&mut self, address: i32) -> &mut [u8] {
        let memory = self.store.data().memory.expect("the guest has a memory");
        &mut memory.data_mut(&mut self.store)[address as usize..]
    }

    /// Copies `bytes`, and a zero after them, to `address`, which it gives back.
    pub fn write(&mut self, address: i32, bytes: impl AsRef<[u8]>) -> i32 {
        let (bytes, memory) = (bytes.as_ref(), self.memory(address));
        memory[..bytes.len()].copy_from_slice(bytes);
        memory[bytes.len()] = 0;
        address
    }

    /// The same, to memory from the export `malloc`.
    pub fn put(&mut self, malloc: &str, bytes: impl AsRef<[u8]>) -> Result<i32> {
        let address = self.call(malloc, &[bytes.as_ref().len() as i32 + 1])?;
        Ok(self.write(address, bytes))
    }

    pub fn word(&mut self, address: i32) -> i32 {
        i32::from_le_bytes(*self.memory(address).first_chunk().expect("it is in bounds"))
    }

    pub fn c_string(&mut self, address: i32) -> Result<String> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.memory(address))?;
        Ok(text.to_str()?.into())
    }

    pub fn offer_string(&mut self, address: i32, length: i32) {
        self.store.data_mut().string = [address, length];
    }

    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.stdout.contents()).into()
    }
}
