//! The command line, and bad input.

use crate::differential::Config;
use crate::tools::{llc, own_files, stderr, stdout, succeed};
use fastrand::Rng;
use isle_llc::{Arch, ir};
use std::fs;
use std::process::{Command, Output};
use tempfile::TempDir;

const ADD: &str = "function %add(i32, i32) -> i32 {\nblock0(v0: i32, v1: i32):\n    v2 = iadd v0, v1\n    return v2\n}\n";

/// A directory that holds `f.clif`.
struct Project(TempDir);

impl Project {
    fn new(text: impl AsRef<[u8]>) -> Self {
        let directory = TempDir::new().unwrap();
        fs::write(directory.path().join("f.clif"), text).unwrap();
        Self(directory)
    }

    fn command(&self, args: &str) -> Command {
        let mut command = llc();
        command.args(args.split_whitespace()).current_dir(&self.0);
        command
    }

    fn fails(&self, args: &str, status: i32) -> Output {
        let output = self.command(args).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{args}: {}",
            stderr(&output)
        );
        output
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

#[test]
fn the_ir_can_be_dumped_after_any_pass() {
    let project = Project::new(ADD.replace("iadd v0, v1", "isub v0, v0"));
    let output = project.fails("f.clif --dump-after simplify,unroll", 0);
    let dumps = stderr(&output);
    let headings: Vec<_> = dumps.lines().filter(|line| line.starts_with(';')).collect();
    assert_eq!(headings, ["; after simplify", "; after unroll"]);
    assert!(
        dumps.contains("iconst.i32 0") && !dumps.contains("isub"),
        "{dumps}"
    );
    assert_eq!(stdout(&output), succeed(&mut project.command("f.clif")));
    let refusal = stderr(&project.fails("f.clif --dump-after nothing", 2));
    assert!(
        refusal.contains("no pass `nothing`") && refusal.contains("simplify"),
        "{refusal}"
    );
}

#[test]
fn each_kind_of_output() {
    let project = Project::new(
        format!("\u{feff}; é\n{ADD}")
            .replace('\n', "\r\n")
            .replace("    ", "\t"),
    );
    assert!(succeed(&mut project.command("f.clif --target aarch64")).contains("add w0, w0, w1"));
    assert!(succeed(&mut project.command("f.clif --target aarch64 --name-rules")).contains("iadd"));
    assert!(
        ir::parse(&succeed(
            &mut project.command("f.clif --emit ir -O0 --no-swar")
        ))
        .is_ok()
    );
    assert_eq!(
        succeed(&mut project.command("f.clif --emit obj -o f.o")),
        ""
    );
    assert!(
        fs::read(project.0.path().join("f.o"))
            .unwrap()
            .starts_with(b"\x7fELF")
    );
    assert_eq!(project.file_count(), 2);
    let input = fs::File::open(project.0.path().join("f.clif")).unwrap();
    assert!(
        succeed(
            project
                .command("- --target x86_64 --cpu pclmulqdq,bmi2")
                .stdin(input)
        )
        .contains("ret")
    );
}

#[test]
fn bad_input_gets_a_located_error_and_no_output() {
    let slot = "function %big() {\nss0 = explicit_slot 900000000\nss1 = explicit_slot 900000000\nblock0:\nreturn\n}";
    let cases: [(Vec<u8>, &str); 9] = [
        (ADD.replace("iadd", "swizzle").into(), "f.clif:3:10"),
        (ADD.replace("v1: i32", "v1: i256").into(), "f.clif:2:21"),
        (ADD.replace("iadd", "fadd").into(), "f.clif:3:"),
        (ADD.replace("v0, v1\n", "v0, v7\n").into(), "f.clif:3:19"),
        (ADD.replace("    return v2\n", "").into(), "f.clif:"),
        (ADD.repeat(2).into(), "f.clif:6:10"),
        (b"; fine\n; \xff".into(), "f.clif:2:3"),
        ("(".repeat(1 << 20).into(), "f.clif:1:1"),
        (slot.into(), "f.clif:"),
    ];
    for (text, place) in cases {
        let project = Project::new(text);
        let output = project.fails("f.clif --emit obj -o f.o", 1);
        assert!(
            stderr(&output).contains(place) && output.stderr.len() < 1000,
            "{place}: {}",
            stderr(&output)
        );
        assert_eq!((project.file_count(), output.stdout.len()), (1, 0));
    }
}

#[test]
fn a_failure_leaves_the_old_output() {
    let project = Project::new("function");
    fs::write(project.0.path().join("f.o"), "old").unwrap();
    project.fails("f.clif --emit obj -o f.o", 1);
    assert_eq!(
        fs::read_to_string(project.0.path().join("f.o")).unwrap(),
        "old"
    );
}

#[test]
fn files_that_cannot_be_used() {
    let project = Project::new(ADD);
    assert!(stderr(&project.fails("absent.clif", 1)).contains("cannot read absent.clif"));
    assert!(stderr(&project.fails("f.clif -o absent/f.s", 1)).contains("cannot write absent/f.s"));
    assert_eq!(
        stdout(&project.fails("run absent.clif", 1)),
        "0 passed, 1 failed\n"
    );
}

#[test]
fn wrong_usage() {
    let project = Project::new(ADD);
    for args in [
        "",
        "run",
        "f.clif run f.clif",
        "f.clif -O3",
        "f.clif --target mips",
        "f.clif --cpu warp",
        "f.clif -o ./f.clif",
    ] {
        assert!(!project.fails(args, 2).stderr.is_empty());
    }
    assert!(stderr(&project.fails("f.clif --target aarch64 --cpu bmi2", 2)).contains("aes"));
}

#[test]
fn run_reports_each_failure_and_goes_on() {
    let project = Project::new(format!(
        "{ADD}; run: %add(1, 2) == 4
        function %read(i64) -> i8 {{\nblock0(v0: i64):\nv1 = load.i8 v0\nreturn v1\n}}
        ; run: %read(0) == 0
        function %leave(i32) {{\nfn0 = %_exit(i32)\nblock0(v0: i32):\ncall fn0(v0)\ntrap user1\n}}
        ; must-trap: %leave(0) user1
        function %quotient(i8, i8) -> i8 {{\nblock0(v0: i8, v1: i8):\nv2 = sdiv v0, v1\nreturn v2\n}}
        ; must-trap: %quotient(1, 0) int_ovf
        ; must-trap: %quotient(1, 0) int_divz
        ; run: %add(1, 2) == 3"
    ));
    for arch in Arch::ALL {
        let output = project.fails(&format!("run f.clif --target {arch}"), 1);
        assert_eq!(stdout(&output), "2 passed, 4 failed\n");
        for message in [
            "f.clif:6: %add(1, 2): expected 4, got 3",
            "got a memory fault at %read+0x0",
            "got the process ended",
            "expected trap int_ovf, got trap int_divz",
        ] {
            assert!(
                stderr(&output).contains(message),
                "{arch}: {}",
                stderr(&output)
            );
        }
    }
}

#[test]
fn what_run_cannot_compile_or_link_counts_as_failed() {
    let lines = "; run: %add(1, 2) == 3\n; run: %add(2, 2) == 4\n";
    let undefined = "function %f() {\nfn0 = %no_such_function()\nblock0:\ncall fn0()\nreturn\n}\n";
    for (text, place) in [
        (ADD.replace("iadd", "swizzle"), "f.clif:3:10"),
        (format!("{undefined}{ADD}"), "f.clif:2:7"),
    ] {
        for arch in Arch::ALL {
            let output = Project::new(format!("{text}{lines}"))
                .fails(&format!("run f.clif --target {arch}"), 1);
            assert_eq!(stdout(&output), "0 passed, 2 failed\n");
            assert!(stderr(&output).contains(place), "{}", stderr(&output));
        }
    }
}

#[test]
fn misspelt_run_lines_fail() {
    let lines = "; run %add(1, 1) == 3\n; run : %add(1, 1) == 3\n; Run: %add(1, 1) == 3\n\
                 ; must_trap: %add(1, 1) user1\n";
    let output = Project::new(format!("{ADD}{lines}")).fails("run f.clif", 1);
    assert_eq!(stdout(&output), "0 passed, 4 failed\n");
    assert!(stderr(&output).contains("f.clif:6:3"));
}

#[test]
fn a_missing_emulator_is_explained() {
    let foreign = Arch::ALL
        .into_iter()
        .find(|&arch| arch != Arch::HOST)
        .unwrap();
    let project = Project::new(format!("{ADD}; run: %add(1, 2) == 3"));
    let output = project
        .command(&format!("run f.clif --target {foreign}"))
        .env("PATH", "")
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr(&output).contains("qemu-user"));
}

/// qemu's oldest 64-bit CPU has nothing beyond SSE3, so it catches an instruction that needs more.
#[cfg(target_arch = "x86_64")]
#[test]
fn a_plain_cpu_runs_baseline_code_and_refuses_the_rest() {
    let on_plain_cpu = |cpu: &str| {
        let mut qemu = Command::new("qemu-x86_64");
        qemu.args([
            "-cpu",
            "qemu64",
            env!("CARGO_BIN_EXE_isle-llc"),
            "run",
            "--cpu",
            cpu,
        ]);
        qemu.args(own_files()).output().unwrap()
    };
    let output = on_plain_cpu("baseline");
    assert!(output.status.success(), "{}", stderr(&output));
    assert!(stderr(&on_plain_cpu("bmi2")).contains("this CPU lacks bmi2"));
}

/// Damaged programs are refused, or else are programs, which must compile.
#[test]
fn mutated_programs_never_panic() {
    let mut rng = Rng::with_seed(1);
    let files: Vec<String> = own_files()
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let functions: Vec<&str> = files
        .iter()
        .flat_map(|text| text.split_inclusive("\n}\n"))
        .collect();
    let mut compilers: Vec<_> = Config::all().map(Config::compiler).collect();
    let mut accepted = 0;
    for _ in 0..20_000 {
        let [text, donor] = [(); 2].map(|()| functions[rng.usize(..functions.len())]);
        let separators = if rng.bool() {
            &['\n'][..]
        } else {
            &[' ', '\n', ',', '.', '(', ')']
        };
        let [mut words, donor] =
            [text, donor].map(|text| text.split_inclusive(separators).collect::<Vec<_>>());
        let [at, other] = [(); 2].map(|()| rng.usize(..words.len()));
        match rng.u8(..3) {
            0 => words[at] = donor[rng.usize(..donor.len())],
            1 => words.swap(at, other),
            _ => words[at] = "",
        }
        let text = words.concat();
        if let Ok(module) = ir::parse(&text) {
            accepted += 1;
            let compiler = &mut compilers[accepted % 8];
            compiler
                .compile_module(&module)
                .unwrap_or_else(|error| panic!("{error}\n{text}"));
        }
    }
    assert!(accepted > 500);
}

#[test]
fn an_object_cannot_hide_a_library_function_that_it_needs() {
    let project = Project::new(
        "function %fmaf(f32) -> f32 {\nblock0(v0: f32):\nv1 = fma v0, v0, v0\nreturn v1\n}",
    );
    let output = project.fails("f.clif --target x86_64 --emit obj -o f.o", 1);
    let message = stderr(&output);
    assert!(
        message.contains("would hide") && message.contains("f.clif:1:10"),
        "{message}"
    );
    assert_eq!(project.file_count(), 1);
}
