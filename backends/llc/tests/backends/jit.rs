//! Code that is loaded into this process.

use crate::differential::parse;
use isle_llc::ir::TrapCode;
use isle_llc::{Arch, Compiler, Cpu, Error, Image, Jit, Options};

const CALLS_HOST: &str = "
function %twice(i64) -> i64 {
    fn0 = %step(i64) -> i64
block0(v0: i64):
    v1 = call fn0(v0)
    v2 = call fn0(v1)
    return v2
}
function %stop() {
block0:
    trap user7
}";

fn image(cpu: Cpu, text: &str) -> Image {
    Compiler::new(cpu, Options::default())
        .compile_module(&parse(text))
        .unwrap()
}

extern "C" fn step(x: i64) -> i64 {
    3 * x + 1
}

fn loaded() -> Jit {
    Jit::with_imports(&image(Cpu::native(), CALLS_HOST), |name| {
        (name == "step").then_some(step as *const u8)
    })
    .unwrap()
}

#[test]
fn code_calls_the_host() {
    let jit = loaded();
    // SAFETY: this is the function's signature, and `jit` outlives the call.
    let twice: extern "C" fn(i64) -> i64 =
        unsafe { std::mem::transmute(jit.address("twice").unwrap()) };
    assert_eq!(twice(5), 49);
    assert_eq!(jit.address("step"), None);
}

#[test]
fn traps_are_found_by_address() {
    let jit = loaded();
    assert_eq!(jit.trap_at(jit.address("stop").unwrap()), TrapCode::user(7));
    assert_eq!(jit.trap_at(jit.address("twice").unwrap()), None);
    assert_eq!(jit.trap_at(std::ptr::null()), None);
}

#[test]
fn code_is_not_writable() {
    let jit = loaded();
    let address = jit.address("twice").unwrap() as usize;
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let permissions = maps.lines().find_map(|line| {
        let (range, rest) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).unwrap());
        (start..end).contains(&address).then_some(&rest[..3])
    });
    assert_eq!(permissions, Some("r-x"));
}

#[test]
fn what_cannot_run_is_refused() {
    let undefined = Jit::with_imports(&image(Cpu::native(), CALLS_HOST), |_| None);
    assert!(matches!(undefined, Err(Error::Undefined(name)) if name == "step"));
    let foreign = Arch::ALL
        .into_iter()
        .find(|&arch| arch != Arch::HOST)
        .unwrap();
    assert!(matches!(
        Jit::new(&image(Cpu::baseline(foreign), "")),
        Err(Error::ForeignCode(_))
    ));
    assert!(Jit::new(&image(Cpu::native(), "")).is_ok());
}

#[test]
fn a_call_must_agree_with_its_callee() {
    let mut module = parse(CALLS_HOST);
    module.functions[1].name = "step".into();
    let image = Compiler::new(Cpu::native(), Options::default()).compile_module(&module);
    assert!(matches!(image, Err(Error::MismatchedCall { callee, .. }) if callee == "step"));
}
