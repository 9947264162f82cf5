//! Exceptions, debuggers and signal handlers walk through the frames of our objects.

use crate::differential::{Config, parse};
use crate::tools::{executable, gnu, succeed, test_path};
use isle_llc::{Arch, Compiler, Options};
use isle_testkit::list;
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// Each calls the next, and has another shape of frame: the size of its stack slot, how many
/// integers and floats live across the call, its number of parameters, and its convention.
const CHAIN: [(&str, u32, usize, usize, &str); 6] = [
    ("plain", 0, 0, 1, "system_v"),
    ("saving", 16, 12, 1, "system_v"),
    ("probed", 5000, 1, 10, "system_v"),
    ("probed_in_a_loop", 30_000, 3, 1, "system_v"),
    ("popping", 0, 2, 11, "tail"),
    ("innermost", 0, 0, 1, "tail"),
];

fn chain() -> String {
    let signature =
        |params: usize, convention: &str| format!("({}) {convention}", list(vec!["i64"; params]));
    let callees = CHAIN[1..]
        .iter()
        .chain([&("callback", 0, 0, 1, "system_v")]);
    let mut text = String::new();
    for (&(name, slot, live, params, convention), callee) in CHAIN.iter().zip(callees) {
        let each = |line: fn(usize) -> String| (0..live).map(line).collect::<String>();
        // The early return comes before the call, so the table must undo its epilogue.
        text += &format!(
            "function %{name}{} {{\nss0 = explicit_slot {slot}\nfn0 = %{}{}\nblock0({}):\n{}\
             brif v0, block1, block2\nblock1 cold:\ncall fn0({})\n{}return\nblock2:\nreturn\n}}\n",
            signature(params, convention),
            callee.0,
            signature(callee.3, callee.4),
            list((0..params).map(|index| format!("v{index}: i64"))),
            each(|index| format!(
                "v1{index:02} = load.i64 v0+{0}\nv2{index:02} = load.f64 v0+{0}\n",
                8 * index
            )),
            list(vec!["v0"; callee.3]),
            each(|index| format!("store v1{index:02}, v0+128\nstore v2{index:02}, v0+136\n")),
        );
    }
    // These two leave no frame behind. The first makes room for more arguments, and the second frees it.
    let wide = signature(12, "tail");
    text.replace("fn0 = %innermost(i64) tail", "fn0 = %growing(i64) tail")
        + &format!(
            "function %growing(i64) tail {{\nfn0 = %shrinking{wide}\nblock0(v0: i64):\nreturn_call fn0({})\n}}\n\
             function %shrinking{wide} {{\nfn0 = %innermost(i64) tail\nblock0({}):\nreturn_call fn0(v11)\n}}\n",
            list(["v0"; 12]),
            list((0..12).map(|index| format!("v{index}: i64"))),
        )
}

/// A folder with the chain linked into `program`.
fn build(config: Config, frame_pointers: bool) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let options = Options {
        frame_pointers,
        ..config.options()
    };
    let image = Compiler::new(config.cpu(), options).compile_module(&parse(&chain()));
    fs::write(
        folder.path().join("ours.o"),
        image.unwrap().to_elf().unwrap(),
    )
    .unwrap();
    succeed(
        gnu("g++", config.arch)
            .args([
                "-O2",
                "-Wall",
                "-Wl,--fatal-warnings",
                "-o",
                "program",
                "ours.o",
            ])
            .arg(test_path("interop/unwind.cpp"))
            .current_dir(&folder),
    );
    folder
}

fn builds() -> impl Iterator<Item = (Arch, TempDir)> {
    let configs = Config::all().filter(|config| !config.features);
    configs.map(|config| (config.arch, build(config, !config.optimize)))
}

#[test]
fn an_exception_passes_through_and_registers_are_restored() {
    for (arch, folder) in builds() {
        let printed = succeed(executable(&folder.path().join("program"), arch).arg("throw"));
        assert_eq!(printed, "caught 7, kept every value\n", "{arch}");
    }
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_signal_handler_unwinds_from_every_instruction() {
    for (_, folder) in builds().take_while(|build| build.0 == Arch::X64) {
        let printed = succeed(Command::new(folder.path().join("program")).arg("step"));
        assert_eq!(printed, "over 200 steps, 0 lost\n");
    }
}

#[test]
fn gdb_prints_the_whole_backtrace() {
    let config = Config::all()
        .find(|config| config.arch == Arch::HOST)
        .unwrap();
    let folder = build(config, false);
    let commands = ["break callback", "run throw", "backtrace"];
    let printed = succeed(
        Command::new("gdb")
            .args([
                "-nx",
                "-batch",
                "-iex",
                "set auto-load off",
                "-iex",
                "set disable-randomization off",
            ])
            .args(commands.iter().flat_map(|command| ["-ex", command]))
            .arg(folder.path().join("program")),
    );
    let frames = printed.lines().filter(|line| line.starts_with('#'));
    let names: Vec<&str> = frames.filter_map(|line| line.rsplit(' ').nth(1)).collect();
    let ours = CHAIN.iter().rev().map(|link| link.0);
    let expected: Vec<&str> = ["callback"]
        .into_iter()
        .chain(ours)
        .chain(["catching", "main"])
        .collect();
    assert_eq!(names, expected, "{printed}");
}
