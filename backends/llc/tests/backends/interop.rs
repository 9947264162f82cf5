//! Our objects link with gcc's, and each side calls the other.

use crate::differential::{Config, parse};
use crate::tools::{executable, gnu, succeed, test_path};
use fastrand::Rng;
use isle_llc::{Arch, Compiler, Cpu, Options};
use isle_testkit::list;
use std::fs;
use std::path::Path;

#[derive(Clone, Copy)]
pub enum Linking {
    Pie,
    Static,
    SharedLibrary,
}

/// Links `clif` with the C program, runs it, and gives what it printed.
pub fn run_linked(config: Config, linking: Linking, clif: &str, c_program: &Path) -> String {
    let directory = tempfile::tempdir().unwrap();
    let [object, library, program] =
        ["ours.o", "libours.so", "program"].map(|name| directory.path().join(name));
    fs::write(
        &object,
        config
            .compiler()
            .compile_module(&parse(clif))
            .unwrap()
            .to_elf()
            .unwrap(),
    )
    .unwrap();
    let mut gcc = gnu("gcc", config.arch);
    gcc.args([
        "-fstack-clash-protection",
        "--param=stack-clash-protection-guard-size=12",
    ])
    .args(["-O1", "-Wall", "-Wl,--fatal-warnings", "-o"])
    .args([&program, c_program]);
    match linking {
        Linking::Pie => gcc.args(["-fPIE", "-pie"]).arg(&object),
        Linking::Static => gcc.arg("-static").arg(&object),
        Linking::SharedLibrary => {
            succeed(
                gnu("gcc", config.arch)
                    .args(["-shared", "-Wl,-z,text", "-o"])
                    .args([&library, &object]),
            );
            gcc.arg("-DSHARED_LIBRARY").arg(&library)
        }
    };
    succeed(gcc.arg("-lm"));
    succeed(&mut executable(&program, config.arch))
}

fn baseline_configs() -> impl Iterator<Item = Config> {
    Config::all().filter(|config| !config.features)
}

fn fixture(name: &str, config: Config, linking: Linking) -> String {
    let clif = fs::read_to_string(test_path(&format!("interop/{name}.clif"))).unwrap();
    run_linked(
        config,
        linking,
        &clif,
        &test_path(&format!("interop/{name}.c")),
    )
}

#[test]
fn objects_call_libc_however_they_are_linked() {
    for config in baseline_configs().filter(|config| config.optimize) {
        for linking in [Linking::Pie, Linking::Static, Linking::SharedLibrary] {
            assert_eq!(
                fixture("libc", config, linking),
                "-7 2 5 40\n6 25.0 1\n",
                "{config:?}"
            );
        }
    }
}

#[test]
fn calls_within_an_object_cannot_be_interposed() {
    for config in baseline_configs() {
        for linking in [Linking::Pie, Linking::Static, Linking::SharedLibrary] {
            let printed = fixture("own", config, linking);
            assert_eq!(printed, "280000003 1aaaaaaad 100000001 1\n", "{config:?}");
        }
    }
}

#[test]
fn variadic_functions_get_their_floats() {
    for config in baseline_configs() {
        let printed = fixture("variadic", config, Linking::Pie);
        assert_eq!(printed, "1.500000\n3 2 2 2 2 2 2 3 3\n", "{config:?}");
    }
}

#[test]
fn data_is_shared_with_c_and_each_thread_has_its_own() {
    for config in baseline_configs().filter(|config| config.optimize) {
        for linking in [Linking::Pie, Linking::Static, Linking::SharedLibrary] {
            assert_eq!(
                fixture("data", config, linking),
                "1151 1153 1157 9 4 103 1\n",
                "{config:?}"
            );
        }
    }
}

#[test]
fn structures_pass_both_ways() {
    for config in baseline_configs() {
        assert_eq!(fixture("structs", config, Linking::Pie), "5 10 15\n");
        if config.arch == Arch::X64 {
            assert_eq!(fixture("by_value", config, Linking::Pie), "54341\n");
        }
    }
}

/// Erratum 835769 is a 64-bit multiply-add just after a load. The linker moves it to a veneer.
#[test]
fn the_linker_fixes_cortex_a53_errata_in_code_and_leaves_data_alone() {
    let multiply_add = |name: &str| {
        format!(
            "function %{name}(i64, i64, i64) -> i64, i64 {{\nblock0(v0: i64, v1: i64, v2: i64):\n\
             v3 = load.i64 v2\nv4 = imul v0, v1\nv5 = iadd v4, v1\nreturn v5, v3\n}}\n"
        )
    };
    // The constant's two words are `ldr x2, [x2]` and `madd x0, x0, x1, x1`.
    let lookalike = "function %constant() -> f64 {\nblock0:\nv0 = f64const -0x1.10400f9400042p-591\nreturn v0\n}\n";
    let module = parse(&(multiply_add("before") + lookalike + &multiply_add("after")));
    let mut compiler = Compiler::new(Cpu::baseline(Arch::Aarch64), Options::default());
    let image = compiler.compile_module(&module).unwrap();

    let directory = tempfile::tempdir().unwrap();
    let [object, library] = ["ours.o", "libours.so"].map(|name| directory.path().join(name));
    fs::write(&object, image.to_elf().unwrap()).unwrap();
    let options = ["-shared", "--fix-cortex-a53-835769", "-o"];
    succeed(
        gnu("ld", Arch::Aarch64)
            .args(options)
            .args([&library, &object]),
    );
    let listing = succeed(gnu("objdump", Arch::Aarch64).arg("-d").arg(&library));
    let veneers = listing
        .lines()
        .filter(|line| line.contains("<__erratum_835769_veneer") && line.ends_with(">:"));
    assert_eq!(veneers.count(), 2, "{listing}");
    assert!(listing.contains(".word\t0x9b010400"), "{listing}");
}

#[test]
fn callee_saved_registers_survive() {
    // Forty integers and forty floats are alive across a call, which takes every register there is.
    let mut body = String::new();
    for index in 0..40 {
        body += &format!(
            "v1{index:02} = load.i64 v0+{0}\nv2{index:02} = load.f64 v0+{0}\n",
            index * 8
        );
    }
    body += "call fn0()\n";
    for index in 0..40 {
        body += &format!(
            "store v1{index:02}, v0+{}\nstore v2{index:02}, v0+{}\n",
            320 + index * 8,
            640 + index * 8
        );
    }
    let clif = format!(
        "function %pressure(i64) {{\nfn0 = %scramble()\nblock0(v0: i64):\n{body}return\n}}"
    );
    for config in baseline_configs() {
        let printed = run_linked(config, Linking::Pie, &clif, &test_path("interop/saved.c"));
        assert_eq!(
            printed, "registers kept, values kept, stack aligned\n",
            "{config:?}"
        );
    }
}

#[test]
fn a_large_frame_cannot_step_over_the_guard_page() {
    for config in baseline_configs() {
        assert_eq!(
            fixture("probe", config, Linking::Pie),
            "every overflow hit the guard\n",
            "{config:?}"
        );
    }
}

/// A type in a CLIF signature, and in C.
const TYPES: [(&str, &str); 11] = [
    ("i8 sext", "int8_t"),
    ("i8 uext", "uint8_t"),
    ("i16 sext", "int16_t"),
    ("i16 uext", "uint16_t"),
    ("i32", "int32_t"),
    ("i64", "int64_t"),
    ("i128", "__int128"),
    ("f32", "float"),
    ("f64", "double"),
    ("i64x2", "vector"),
    ("f128", "_Float128"),
];

/// C calls `ours_N`, which passes the arguments in reverse to `theirs_N`, which checks each one.
fn relay(number: usize, rng: &mut Rng) -> (String, String, String) {
    let kinds = [0..11, 0..7, 5..7, 7..11][number % 4].clone();
    let params: Vec<(&str, &str)> = (0..=number)
        .map(|_| TYPES[rng.usize(kinds.clone())])
        .collect();
    let values: Vec<String> = params
        .iter()
        .map(|(_, c_type)| match (*c_type, rng.i64(..) >> 1) {
            ("vector", number) => format!("((vector){{{number}LL, ~{number}LL}})"),
            ("__int128" | "_Float128", number) => format!("({c_type}){number}LL * 0x123456789"),
            (_, number) => format!("({c_type}){number}LL"),
        })
        .collect();
    let (forward, backward) = (0..params.len(), (0..params.len()).rev());
    let returned = rng.usize(forward.clone());
    let (result, c_result) = params[returned];

    let clif = format!(
        "function %ours_{number}({}) -> {result} {{\nfn0 = %theirs_{number}({}) -> {result}\nblock0({}):\n\
         v100 = call fn0({})\nreturn v100\n}}\n",
        list(params.iter().map(|param| param.0)),
        list(params.iter().rev().map(|param| param.0)),
        list(
            forward
                .clone()
                .map(|index| format!("v{index}: {}", params[index].0.split(' ').next().unwrap()))
        ),
        list(backward.clone().map(|index| format!("v{index}"))),
    );
    let checks: String = forward
        .map(|index| format!("SAME(a{index}, {});\n", values[index]))
        .collect();
    let c = format!(
        "{c_result} ours_{number}({});\n{c_result} theirs_{number}({}) {{\n{checks}calls++;\nreturn a{returned};\n}}\n",
        list(params.iter().map(|param| param.1)),
        list(backward.map(|index| format!("{} a{index}", params[index].1))),
    );
    (
        clif,
        c,
        format!(
            "SAME(ours_{number}({}), {});\n",
            list(&values),
            values[returned]
        ),
    )
}

#[test]
fn mixed_arguments_pass_both_ways() {
    let mut rng = Rng::with_seed(5);
    let (clif, callees, calls): (String, String, String) =
        (0..36).map(|number| relay(number, &mut rng)).collect();
    let program = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let text = format!(
        "#include <assert.h>\n#include <stdint.h>\n#include <stdio.h>\n#include <string.h>\n\
         #define SAME(a, b) {{ __auto_type x = a; typeof(x) y = b; assert(!memcmp(&x, &y, sizeof x)); }}\n\
         typedef int64_t vector __attribute__((vector_size(16)));\nstatic int calls;\n{callees}\
         int main(void) {{\n{calls}printf(\"%d\\n\", calls);\n}}\n"
    );
    fs::write(&program, text).unwrap();
    for config in baseline_configs() {
        assert_eq!(
            run_linked(config, Linking::Pie, &clif, program.path()),
            "36\n",
            "{config:?}"
        );
    }
}
