//! Our functions and Cranelift's call each other, in each convention, with random signatures.

use crate::differential::{Batch, Config, parse};
use fastrand::Rng;
use isle_llc::run::{Call, Runner};
use isle_llc::{Compiler, Options};
use isle_testkit::cranelift::Cranelift;
use isle_testkit::list;

const TYPES: [&str; 8] = ["i128", "i8", "i16", "i32", "i64", "f32", "f64", "i32x4"];

/// A caller, whose result depends on every value that comes back, and its callee, which returns
/// some of its arguments. In the `tail` convention, the call goes by way of two tail calls: to a
/// function with more arguments, and from that to the callee.
fn functions(number: usize, rng: &mut Rng) -> [String; 3] {
    let convention = ["system_v", "tail"][number % 2];
    // In its C convention, Cranelift does not pass an `i128` as C does.
    let first = usize::from(convention != "tail");
    let kinds = [first..8, first..5, 5..8][number % 3].clone();
    let params: Vec<&str> = (0..rng.usize(1..24))
        .map(|_| TYPES[rng.usize(kinds.clone())])
        .collect();
    let returned: Vec<usize> = (0..rng.usize(1..24))
        .map(|_| rng.usize(..params.len()))
        .collect();
    let signature = format!(
        "({}) -> {} {convention}",
        list(&params),
        list(returned.iter().map(|&index| params[index]))
    );
    let callee = format!(
        "function %callee{number}{signature} {{\nblock0({}):\nreturn {}\n}}\n",
        list((params.iter().enumerate()).map(|(index, ty)| format!("v{index}: {ty}"))),
        list(returned.iter().map(|index| format!("v{index}"))),
    );

    let (mut called, mut relays) = ("callee", String::new());
    if convention == "tail" {
        let extra = rng.usize(..8).pow(3);
        let wider = signature.replacen('(', &format!("({}", "i64, ".repeat(extra)), 1);
        let typed = list((params.iter().enumerate()).map(|(index, ty)| format!("v{index}: {ty}")));
        let args = list((0..params.len()).map(|index| format!("v{index}")));
        called = "relay";
        relays = format!(
            "function %relay{number}{signature} {{\nfn0 = %wider{number}{wider}\nblock0({typed}):\n\
             v99 = iconst.i64 -1\nreturn_call fn0({}{args})\n}}\n\
             function %wider{number}{wider} {{\nsig0 = {signature}\nfn0 = %callee{number} sig0\nblock0({}{typed}):\n\
             v99 = func_addr.i64 fn0\nreturn_call_indirect sig0, v99({args})\n}}\n",
            "v99, ".repeat(extra),
            (0..extra)
                .map(|index| format!("v{}: i64, ", 100 + index))
                .collect::<String>(),
        );
    }

    let mut body = String::new();
    for offset in (0..400).step_by(8) {
        body += &format!(
            "v{0} = iconst.i64 {1}\nstore v{0}, v0+{offset}\n",
            1000 + offset,
            rng.i64(..)
        );
    }
    for (index, ty) in params.iter().enumerate() {
        body += &format!("v1{index:02} = load.{ty} v0+{}\n", 16 * index);
    }
    // The second call shows that the first left the stack pointer where it should.
    for first in [200, 300] {
        let results = (first..).take(returned.len());
        body += &format!(
            "{} = call fn0({})\n",
            list(results.clone().map(|result| format!("v{result}"))),
            list((0..params.len()).map(|index| format!("v1{index:02}")))
        );
        for result in results {
            body += &format!("store v{result}, v0+{}\n", 16 * (result - first));
        }
    }
    for offset in (0..400).step_by(8) {
        let (word, sum) = (2000 + offset, 3000 + offset);
        body += &format!(
            "v{word} = load.i64 v0+{offset}\nv{} = iadd v{sum}, v{word}\n",
            sum + 8
        );
    }
    let caller = format!(
        "function %caller{number}() -> i64 system_v {{\nss0 = explicit_slot 400\nfn0 = %{called}{number}{signature}\n\
         block0:\nv0 = stack_addr.i64 ss0\nv3000 = iconst.i64 0\n{body}return v3400\n}}\n"
    );
    [caller, callee, relays]
}

#[test]
fn cranelift_and_we_call_each_other() {
    let mut rng = Rng::with_seed(15);
    let pairs: Vec<[String; 3]> = (0..36).map(|number| functions(number, &mut rng)).collect();
    let [callers, callees, relays] =
        [0, 1, 2].map(|side| pairs.iter().map(|pair| &*pair[side]).collect::<String>());
    let batch = Batch::new(callers.clone() + &callees + &relays, |_| {
        let call = |function| Call {
            function,
            args: Vec::new(),
        };
        (0..pairs.len()).map(call).collect()
    });
    let mut runner = Runner::default();
    for config in Config::all().filter(|config| !config.features) {
        for (ours, theirs) in [(&callers, &callees), (&callees, &callers)] {
            let options = Options {
                check_allocation: true,
                frame_pointers: config.optimize,
                absolute_addresses: config.optimize,
                ..config.options()
            };
            let mut compiler = Compiler::new(config.cpu(), options);
            let mut image = compiler
                .compile_module(&parse(&(ours.clone() + &relays)))
                .unwrap();
            Cranelift::with_llvm_abi(config.arch, false, false, false)
                .add_to(&mut image, theirs)
                .unwrap();
            let endings = runner.run_image(image, &mut compiler, &batch.module, &batch.calls);
            batch.compare(&format!("{config:?}"), &endings.unwrap());
        }
    }
}

#[test]
fn a_structure_that_no_convention_passes_is_refused() {
    for (signature, reason) in [
        ("(i64 sret, i64 sret)", "another `sret`"),
        ("(i64 sret) -> i64, i64", "several results"),
        ("(i64 sarg(16)) tail", "`sarg` in this calling convention"),
    ] {
        let module = parse(&format!(
            "function %f() {{\nsig0 = {signature}\nblock0:\nreturn\n}}"
        ));
        for config in Config::all() {
            let error = config.compiler().compile(&module.functions[0]).unwrap_err();
            assert!(error.to_string().contains(reason), "{error}");
        }
    }
}
