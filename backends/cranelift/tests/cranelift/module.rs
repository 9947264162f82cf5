//! Our functions and Cranelift's, side by side in a `JITModule` and an `ObjectModule`.

use crate::isa_with;
use cranelift_codegen::Context;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{
    DataDescription, FuncId, Linkage, Module, ModuleError, default_libcall_names,
};
use cranelift_object::{ObjectBuilder, ObjectModule};
use isle_cranelift::IsleModule;
use isle_testkit::list;
use std::process::Command;

fn jit(settings: &str) -> IsleModule<JITModule> {
    let isa = isa_with(cranelift_native::builder().unwrap(), settings);
    IsleModule::new(JITModule::new(JITBuilder::with_isa(
        isa,
        default_libcall_names(),
    )))
}

/// Declares and defines a function. Those after it know the first as `u0:0`, and so on.
fn define(module: &mut impl Module, name: &str, text: &str) -> Result<FuncId, Box<ModuleError>> {
    let function = cranelift_reader::parse_functions(text)
        .expect(text)
        .remove(0);
    let id = module.declare_function(name, Linkage::Export, &function.signature)?;
    module.define_function(id, &mut Context::for_function(function))?;
    Ok(id)
}

/// Passes `count` values of mixed types to a function that returns them in reverse.
fn reverses(
    convention: &str,
    count: usize,
    settings: &str,
    [caller_is_ours, callee_is_ours]: [bool; 2],
) {
    let kinds = [
        ("i64", 8),
        ("f32", 4),
        ("i8", 1),
        ("i32x4", 16),
        ("i32", 4),
        ("f64", 8),
        ("i16", 2),
        ("i128", 16),
    ];
    // Cranelift's `system_v` has no `i128` by default.
    let kinds = &kinds[..kinds.len() - usize::from(convention != "tail")];
    let kind = |index: usize| kinds[(index + count) % kinds.len()];
    let types = (0..count).map(|index| kind(index).0);
    let signature = format!(
        "({}) -> {} {convention}",
        list(types.clone()),
        list(types.rev())
    );
    let values = |first: usize| (first..first + count).map(|index| format!("v{index}"));
    let callee = format!(
        "function u0:0{signature} {{ block0({}): return {} }}",
        list((0..count).map(|index| format!("v{index}: {}", kind(index).0))),
        list(values(0).rev()),
    );
    let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let caller = format!(
        "function u0:1(i64, i64) system_v {{ fn0 = u0:0{signature}
         block0(v200: i64, v201: i64): {} {} = call fn0({}) {} return }}",
        each(&|index| format!("v{index} = load.{} v200+{}\n", kind(index).0, 16 * index)),
        list(values(100).rev()),
        list(values(0)),
        each(&|index| format!("\nstore v{}, v201+{}", 100 + index, 16 * index)),
    );
    let mut module = jit(settings);
    let mut define_in = |is_ours, name, text| match is_ours {
        true => define(&mut module, name, text).unwrap(),
        false => define(&mut *module, name, text).unwrap(),
    };
    define_in(callee_is_ours, "callee", &callee);
    let id = define_in(caller_is_ours, "caller", &caller);
    assert!(module.tally().declined.is_empty(), "{}", module.tally());
    module.finalize_definitions().unwrap();
    let input: Vec<u128> = (0..count)
        .map(|index| (u128::MAX / 251 * (index as u128 + 1)) >> (128 - 8 * kind(index).1))
        .collect();
    let mut output = vec![0; count];
    // SAFETY: this is the caller's signature, and it stays within `count` items of each.
    unsafe {
        let run: extern "C" fn(*const u128, *mut u128) =
            std::mem::transmute(module.get_finalized_function(id));
        run(input.as_ptr(), output.as_mut_ptr());
        module.into_inner().free_memory();
    }
    assert_eq!(
        input, output,
        "{signature}, {settings}, {caller_is_ours}, {callee_is_ours}"
    );
}

#[test]
fn ours_and_cranelifts_call_each_other() {
    for convention in ["system_v", "tail"] {
        for count in 1..28 {
            let level = ["none", "speed"][count % 2];
            let settings = format!("enable_multi_ret_implicit_sret opt_level={level}");
            for ours in [[true, false], [false, true], [true, true]] {
                reverses(convention, count, &settings, ours);
            }
        }
    }
}

/// A `main` that gives 42, through data, a function's address, a declined function and C's `abs`.
fn define_program<M: Module>(module: &mut IsleModule<M>) -> FuncId {
    let mut words = DataDescription::new();
    words.define([1, -20].map(i32::to_le_bytes).concat().into());
    let data = module
        .declare_data("words", Linkage::Export, true, false)
        .unwrap();
    module.define_data(data, &words).unwrap();
    let declined = "function u0:0(i32) -> i32 system_v {
        block0(v0: i32): sequence_point v1 = iadd v0, v0 return v1 }";
    let double = define(module, "double", declined).unwrap();
    let signature = module
        .declarations()
        .get_function_decl(double)
        .signature
        .clone();
    module
        .declare_function("abs", Linkage::Import, &signature)
        .unwrap();
    let main = "function u0:2() -> i32 system_v {
            gv0 = symbol userextname0+4
            gv1 = symbol colocated userextname0
            sig0 = (i32) -> i32 system_v
            fn0 = colocated userextname1 sig0
            fn1 = userextname2 sig0
        block0:
            v0 = symbol_value.i64 gv0
            v1 = load.i32 v0
            v2 = call fn1(v1)
            v3 = symbol_value.i64 gv1
            v4 = load.i32 v3
            v5 = iadd v2, v4
            v6 = call fn0(v5)
            v7 = func_addr.i64 fn1
            v8 = call_indirect sig0, v7(v6)
            return v8
        }";
    let mut function = cranelift_reader::parse_functions(main).unwrap().remove(0);
    for (namespace, index) in [(1, 0), (0, 0), (0, 1)] {
        function.declare_imported_user_function(cranelift_codegen::ir::UserExternalName {
            namespace,
            index,
        });
    }
    let id = module
        .declare_function("main", Linkage::Export, &function.signature)
        .unwrap();
    module
        .define_function(id, &mut Context::for_function(function))
        .unwrap();
    let tally = module.tally().to_string();
    assert_eq!(
        tally,
        "compiled 1 of 2 functions\n  declined 1: it uses `sequence_point`"
    );
    id
}

#[test]
fn a_program_runs_in_the_jit() {
    let mut module = jit("");
    let id = define_program(&mut module);
    module.finalize_definitions().unwrap();
    // SAFETY: this is its signature.
    let main: extern "C" fn() -> i32 =
        unsafe { std::mem::transmute(module.get_finalized_function(id)) };
    assert_eq!(main(), 42);
}

#[test]
fn a_program_links_from_an_object() {
    for (settings, linking) in [("is_pic", "-pie"), ("", "-no-pie")] {
        let isa = isa_with(cranelift_native::builder().unwrap(), settings);
        let builder = ObjectBuilder::new(isa, "program", default_libcall_names()).unwrap();
        let mut module = IsleModule::new(ObjectModule::new(builder));
        define_program(&mut module);
        let folder = tempfile::tempdir().unwrap();
        let (object, program) = (
            folder.path().join("program.o"),
            folder.path().join("program"),
        );
        std::fs::write(&object, module.into_inner().finish().emit().unwrap()).unwrap();
        let linked = Command::new("gcc")
            .arg(object)
            .args([linking, "-o"])
            .arg(&program)
            .output()
            .unwrap();
        assert!(
            linked.status.success(),
            "{}",
            String::from_utf8_lossy(&linked.stderr)
        );
        assert_eq!(Command::new(program).status().unwrap().code(), Some(42));
    }
}

#[test]
fn faults_get_cranelifts_errors() {
    let mut module = jit("");
    let invalid = define(
        &mut module,
        "f",
        "function u0:0() -> i32 system_v { block0: return }",
    );
    assert!(matches!(*invalid.unwrap_err(), ModuleError::Compilation(_)));
    let valid = "function u0:1() system_v { block0: return }";
    define(&mut module, "g", valid).unwrap();
    let again = define(&mut module, "g", valid);
    assert!(matches!(
        *again.unwrap_err(),
        ModuleError::DuplicateDefinition(_)
    ));
    assert_eq!(module.tally().to_string(), "compiled 1 of 1 functions");
}
