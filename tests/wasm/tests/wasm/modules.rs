//! Real modules do real work, with the same output as on Cranelift.

use crate::engine;
use isle_wasm_tests::PROGRAMS;
use isle_wasmtime::Choice;
use wasmtime::{Config, Module};

/// The output on a backend. Functions are compiled in parallel, as by default.
fn output(name: &str, choice: Choice) -> String {
    let program = PROGRAMS.iter().find(|it| it.name == name).unwrap();
    let (engine, record) = engine(choice, &Config::new());
    let module = Module::new(&engine, program.bytes().unwrap()).unwrap();
    let tally = record.take();
    if choice == Choice::Isle {
        println!("{name}: {tally}");
        assert!(tally.compiled > 100 && tally.declined.is_empty(), "{tally}");
    }
    program.run(&module).unwrap()
}

macro_rules! agree {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let name = stringify!($name);
            assert_eq!(output(name, Choice::Isle), output(name, Choice::Cranelift));
        }
    )*};
}

agree!(zstd lua quickjs sqlite resvg);

/// An unoptimised Cranelift takes minutes over Ruby, so this is its output, written down.
#[test]
fn ruby() {
    assert_eq!(
        output("ruby", Choice::Isle),
        "121393 35 2549 200 21082008.974 341406877\n"
    );
}
