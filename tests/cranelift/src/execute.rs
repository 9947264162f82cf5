//! Runs the `; run:` lines of a file as x86-64 code, and prints `run FILE NUMBER passed|failed`.

use std::fmt::Write;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{ExternalName, Function};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::{CompiledCode, FinalizedRelocTarget};
use cranelift_reader::{TestFile, parse_functions, parse_run_command};
use memmap2::{Mmap, MmapMut};

/// The room for one argument or result.
const SLOT: usize = 16;

/// A C function that calls `function` with arguments from an array, and puts its results there.
fn trampoline(function: &Function) -> Function {
    let signature = &function.signature;
    let names = |first: usize, count: usize| {
        (first..first + count)
            .map(|number| format!("v{number}"))
            .collect::<Vec<_>>()
    };
    let (args, results) = (
        names(1, signature.params.len()),
        names(1000, signature.returns.len()),
    );
    let mut text = format!(
        "function %trampoline(i64) system_v {{\nfn0 = {}{signature}\nblock0(v0: i64):\n",
        function.name
    );
    for (slot, (arg, param)) in args.iter().zip(&signature.params).enumerate() {
        writeln!(text, "{arg} = load.{} v0+{}", param.value_type, slot * SLOT).unwrap();
    }
    writeln!(
        text,
        "{}{} call fn0({})",
        results.join(", "),
        if results.is_empty() { "" } else { " =" },
        args.join(", ")
    )
    .unwrap();
    for (slot, result) in results.iter().enumerate() {
        writeln!(text, "store {result}, v0+{}", slot * SLOT).unwrap();
    }
    parse_functions(&(text + "return\n}")).unwrap().remove(0)
}

/// Puts functions in executable memory, and gives the offset of each.
fn link(functions: &[(String, CompiledCode)]) -> (Mmap, Vec<usize>) {
    let sizes = functions
        .iter()
        .map(|(_, code)| code.code_buffer().len().next_multiple_of(64));
    let offsets: Vec<usize> = sizes
        .clone()
        .scan(0, |next, size| Some(std::mem::replace(next, *next + size)))
        .collect();
    let mut memory = MmapMut::map_anon(sizes.sum::<usize>() + 1).unwrap();
    let base = memory.as_ptr() as i64;
    for ((_, code), &start) in functions.iter().zip(&offsets) {
        memory[start..][..code.code_buffer().len()].copy_from_slice(code.code_buffer());
        for reloc in code.buffer.relocs() {
            let FinalizedRelocTarget::ExternalName(ExternalName::TestCase(name)) = &reloc.target
            else {
                panic!("{reloc:?} is not in the file")
            };
            let callee = functions
                .iter()
                .position(|(defined, _)| *defined == name.to_string())
                .expect("the callee is in the file");
            let (at, to) = (
                start + reloc.offset as usize,
                offsets[callee] as i64 + reloc.addend,
            );
            match reloc.kind {
                Reloc::Abs8 => memory[at..][..8].copy_from_slice(&(base + to).to_le_bytes()),
                _ => memory[at..][..4].copy_from_slice(&((to - at as i64) as i32).to_le_bytes()),
            }
        }
    }
    (memory.make_exec().unwrap(), offsets)
}

fn call(memory: &Mmap, entry: usize, function: &Function, args: &[DataValue]) -> Vec<DataValue> {
    let mut slots = vec![0u8; SLOT * (args.len() + function.signature.returns.len())];
    args.iter()
        .zip(slots.chunks_mut(SLOT))
        .for_each(|(arg, slot)| arg.write_to_slice_le(slot));
    // SAFETY: this is the JIT's call. `entry` is a trampoline with this signature, in memory that is
    // executable, and there is a slot for each argument and result.
    unsafe {
        std::mem::transmute::<*const u8, extern "C" fn(*mut u8)>(memory[entry..].as_ptr())(
            slots.as_mut_ptr(),
        )
    };
    let results = function.signature.returns.iter().zip(slots.chunks(SLOT));
    results
        .map(|(result, slot)| DataValue::read_from_slice_le(slot, result.value_type))
        .collect()
}

pub fn run_lines(isa: &OwnedTargetIsa, stem: &str, file: &TestFile<'_>) {
    let functions = file.functions.iter().map(|(function, _)| function.clone());
    let all = functions
        .clone()
        .chain(functions.map(|function| trampoline(&function)));
    let Some(compiled) = all
        .map(|function| Some((function.name.to_string(), crate::compile(isa, &function)?)))
        .collect::<Option<Vec<_>>>()
    else {
        return;
    };
    let (memory, offsets) = link(&compiled);
    let mut number = 0;
    for (position, (function, details)) in file.functions.iter().enumerate() {
        for command in details
            .comments
            .iter()
            .filter_map(|comment| parse_run_command(comment.text, &function.signature).unwrap())
        {
            let entry = offsets[file.functions.len() + position];
            let verdict = command.run(|_, args| Ok(call(&memory, entry, function, args)));
            number += 1;
            println!(
                "run {stem} {number} {}",
                if verdict.is_ok() { "passed" } else { "failed" }
            );
        }
    }
}
