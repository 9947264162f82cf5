//! Random modules give the same results, traps, globals and memory on both backends.
//!
//! `WASM_SEEDS=0..100000` runs more of them. A module that fails is saved, and its path shown.

use crate::engine;
use arbitrary::Unstructured;
use fastrand::Rng;
use isle_wasm_tests::Setup;
use isle_wasmtime::Choice;
use std::hash::{DefaultHasher, Hasher};
use wasmtime::{
    Engine, Error, Extern, Instance, Module, Store, StoreLimits, StoreLimitsBuilder, Trap, Val,
    ValType, WasmBacktrace,
};

const FUEL: u32 = 1000;
const MEMORY_BYTES: u32 = 1 << 17;

fn generate(random: &mut Rng, setup: Setup) -> Option<Vec<u8>> {
    let is_managed = random.u8(..8) == 0;
    let config = wasm_smith::Config {
        min_funcs: 1,
        max_funcs: 4,
        min_types: 1,
        max_types: 4,
        max_instructions: 300,
        min_memories: 1,
        max_memories: 2,
        max_memory32_bytes: MEMORY_BYTES.into(),
        max_memory64_bytes: MEMORY_BYTES.into(),
        max_table_elements: 20,
        max_globals: 6,
        max_data_segments: 2,
        max_element_segments: 2,
        max_elements: 8,
        max_tags: 2,
        max_imports: 0,
        export_everything: true,
        allow_start_export: false,
        canonicalize_nans: setup != Setup::CanonicalNans,
        // Otherwise most functions end at their first access or division.
        disallow_traps: !is_managed && random.bool(),
        simd_enabled: random.bool(),
        gc_enabled: is_managed,
        exceptions_enabled: is_managed,
        threads_enabled: false,
        wide_arithmetic_enabled: true,
        ..Default::default()
    };
    let mut entropy = vec![0; random.usize(500..4000)];
    random.fill(&mut entropy);
    let mut module = wasm_smith::Module::new(config, &mut Unstructured::new(&entropy)).ok()?;
    if setup != Setup::Fuel {
        module.ensure_termination(FUEL).ok()?;
    }
    Some(module.to_bytes())
}

fn argument(random: &mut Rng, ty: ValType) -> Option<Val> {
    let mut bits = || match random.u8(..4) {
        0 => random.u64(..16),
        1 => (1u64 << random.u32(..64)).wrapping_sub(random.u64(..9)),
        2 => random.u64(..16).wrapping_neg(),
        _ => random.u64(..),
    };
    match ty {
        ValType::I32 => Some(Val::I32(bits() as i32)),
        ValType::I64 => Some(Val::I64(bits() as i64)),
        ValType::F32 => Some(Val::F32(bits() as u32)),
        ValType::F64 => Some(Val::F64(bits())),
        ValType::V128 => Some(Val::V128(
            (u128::from(bits()) << 64 | u128::from(bits())).into(),
        )),
        ValType::Ref(_) => ty.default_value(),
    }
}

fn show(value: &Val) -> String {
    match value.ref_() {
        Some(reference) => format!("null: {}", reference.is_null()),
        None => format!("{value:x?}"),
    }
}

fn show_error(error: &Error) -> String {
    let frames = error
        .downcast_ref::<WasmBacktrace>()
        .map_or(&[][..], |it| it.frames());
    let mut places: Vec<_> = frames.iter().map(|frame| frame.module_offset()).collect();
    // Cranelift gives a load that it has folded the offset of the instruction that uses it, so
    // only the function is compared.
    if error.downcast_ref() == Some(&Trap::MemoryOutOfBounds)
        && let Some(place) = places.first_mut()
    {
        *place = Some(frames[0].func_index() as usize);
    }
    format!("{} at {places:x?}", error.root_cause())
}

/// All that can be seen of calling each function twice. Ends early if the stack overflows, which
/// depends on the size of frames.
fn observe(engine: &Engine, bytes: &[u8], mut random: Rng) -> Vec<String> {
    let module = Module::new(engine, bytes).unwrap();
    let limits = StoreLimitsBuilder::new().memory_size(4 * MEMORY_BYTES as usize);
    let mut store = Store::new(engine, limits.table_elements(100).build());
    store.limiter(|limits: &mut StoreLimits| limits);
    store.set_epoch_deadline(1);
    let _unless_fuel_is_off = store.set_fuel(100_000);
    let instance = match Instance::new(&mut store, &module, &[]) {
        Ok(instance) => instance,
        Err(error) => return vec![show_error(&error)],
    };
    let exports: Vec<Extern> = instance
        .exports(&mut store)
        .map(|it| it.into_extern())
        .collect();
    let functions = exports.iter().filter_map(|it| it.clone().into_func());
    let mut seen = Vec::new();
    for function in functions.clone().chain(functions) {
        let ty = function.ty(&store);
        let arguments: Option<Vec<Val>> = ty.params().map(|ty| argument(&mut random, ty)).collect();
        let Some(arguments) = arguments else { continue };
        let mut results = vec![Val::I32(0); ty.results().len()];
        let _unless_fuel_is_off = store.set_fuel(FUEL.into());
        match function.call(&mut store, &arguments, &mut results) {
            Ok(()) => seen.push(format!(
                "returned {:?}",
                Vec::from_iter(results.iter().map(show))
            )),
            Err(error) if error.downcast_ref() == Some(&Trap::StackOverflow) => return seen,
            Err(error) => seen.push(show_error(&error)),
        }
        store.take_pending_exception();
        seen.push(format!("fuel {:?}", store.get_fuel().ok()));
    }
    for export in exports {
        match export {
            Extern::Global(global) => seen.push(show(&global.get(&mut store))),
            Extern::Memory(memory) => {
                let mut hasher = DefaultHasher::new();
                hasher.write(memory.data(&store));
                seen.push(format!("memory {:x}", hasher.finish()));
            }
            _ => {}
        }
    }
    seen
}

#[test]
fn random_modules_agree() {
    let seeds = std::env::var("WASM_SEEDS").unwrap_or("0..400".into());
    let (first, end) = seeds.split_once("..").expect("WASM_SEEDS is FIRST..END");
    let engines = Setup::ALL.map(|setup| {
        let mut config = setup.config();
        config
            .relaxed_simd_deterministic(true)
            .wasm_wide_arithmetic(true);
        config
            .wasm_gc(true)
            .wasm_function_references(true)
            .wasm_exceptions(true);
        [Choice::Isle, Choice::Cranelift].map(|choice| engine(choice, &config))
    });
    let (mut modules, mut returns, mut compiled, mut declined) = (0, 0, 0, 0);
    let mut failures = Vec::new();
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let index = seed as usize % Setup::ALL.len();
        let mut random = Rng::with_seed(seed);
        let Some(bytes) = generate(&mut random, Setup::ALL[index]) else {
            continue;
        };
        let [ours, theirs] =
            (engines[index].each_ref()).map(|it| observe(&it.0, &bytes, random.clone()));
        if let Some((ours, theirs)) = ours.iter().zip(&theirs).find(|pair| pair.0 != pair.1) {
            let path = std::env::temp_dir().join(format!("smith-{seed}.wasm"));
            std::fs::write(&path, &bytes).unwrap();
            let setup = Setup::ALL[index];
            println!(
                "{}, {setup:?}\n  ours: {ours}\n  Cranelift's: {theirs}",
                path.display()
            );
            failures.push(seed);
        }
        let tally = engines[index][0].1.take();
        modules += 1;
        returns += ours.iter().filter(|it| it.starts_with("returned")).count();
        compiled += tally.compiled;
        declined += tally.declined.len();
    }
    println!(
        "{modules} modules, {returns} calls returned, {compiled} functions ours, {declined} declined"
    );
    assert_eq!(failures, [0; 0]);
    assert!(
        returns >= modules / 4 && declined <= compiled / 10,
        "too little was tested"
    );
}
