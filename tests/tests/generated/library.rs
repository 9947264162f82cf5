//! Every term of `(use std)` gives the same in Rust and in the interpreter, at the edges of its type.

use std::fmt::Write;

use isle_sema::interpret::apply_std;
use isle_sema::stdlib::{StdFunction, StdType};
use isle_sema::{Float, IntType, Literal};

use crate::rustc::Crate;
use crate::subject::Subject;
use crate::world::Dice;

/// What goes into the function, and what comes out.
fn shape(function: StdFunction) -> (Vec<StdType>, StdType) {
    let signature = function.signature();
    match signature.extractor {
        true => (vec![signature.result], signature.params[0]),
        false => (signature.params, signature.result),
    }
}

/// A partial term that passes its arguments on to the function.
fn wrapper(number: usize, function: StdFunction) -> String {
    let ((inputs, output), name) = (shape(function), function.name());
    let types = Vec::from_iter(inputs.iter().map(|ty| ty.name())).join(" ");
    let vars = ["a", "a b"][inputs.len() - 1];
    let rule = match function.signature().extractor {
        true => format!("(f{number} ({name} a)) a"),
        false => format!("(f{number} {vars}) ({name} {vars})"),
    };
    format!(
        "(decl partial f{number} ({types}) {}) (rule {rule})",
        output.name()
    )
}

/// The neighbours of the powers of two where some type or shift count ends, and their negations.
fn edges(ty: StdType, dice: &mut Dice) -> Vec<Literal> {
    let int = match ty {
        StdType::Bool => return vec![Literal::Bool(false), Literal::Bool(true)],
        StdType::Int(int) => int,
        StdType::Float(ty) => {
            let values = [
                0.0,
                1e-320,
                1e-40,
                0.1,
                1.0,
                1.5,
                255.5,
                16_777_217.0,
                1e19,
                3e38,
                1e300,
                f64::INFINITY,
                f64::NAN,
            ];
            let sign = 1 << (ty.bits_type().bits - 1);
            let bits = values
                .map(|value| ty.round(value).bits)
                .into_iter()
                .flat_map(|bits| [bits, bits | sign]);
            return Vec::from_iter(bits.map(|bits| Literal::Float(Float { ty, bits })));
        }
    };
    let widths = IntType::ALL
        .iter()
        .flat_map(|other| [other.bits - 1, other.bits]);
    let powers = widths
        .chain([0, 1, 3, 4, 5, 6])
        .filter(|&power| power < int.bits);
    let near = powers.flat_map(|power| [(1u128 << power) - 1, 1 << power]);
    let random = (0..3).map(|_| u128::from(dice.roll()) << 64 | u128::from(dice.roll()));
    let values = near.flat_map(|bits| [bits, !bits]).chain(random);
    let mut values = Vec::from_iter(values.map(|bits| Literal::Int(int.wrap(bits))));
    values.sort();
    values.dedup();
    values
}

/// Floats cross to the compiled program and back as their bits.
fn as_bits(literal: Literal) -> String {
    match literal {
        Literal::Float(float) => float.bits.to_string(),
        other => other.to_string(),
    }
}

#[test]
fn every_std_function_agrees_with_the_interpreter() {
    let functions = Vec::from_iter(StdFunction::all());
    let wrappers = functions
        .iter()
        .enumerate()
        .map(|(number, &f)| wrapper(number, f));
    let subject = Subject::new("std", wrappers.chain(["(use std)".into()]).collect());
    let (mut arms, mut input, mut expected) = (String::new(), String::new(), Vec::new());
    let mut dice = Dice::new(0);
    for (number, &function) in functions.iter().enumerate() {
        let (inputs, output) = shape(function);
        let args = inputs.iter().zip(1..).map(|(ty, n)| match ty {
            StdType::Float(float) => format!(", {}::from_bits(read(words[{n}]))", float.name()),
            _ => format!(", read(words[{n}])"),
        });
        let bits = if let StdType::Float(_) = output {
            ".map(|float| float.to_bits())"
        } else {
            ""
        };
        let _ = writeln!(
            arms,
            "{number} => show(&g::constructor_f{number}(&mut Cx{}){bits}),",
            String::from_iter(args)
        );
        let seconds = inputs
            .get(1)
            .map_or(vec![Literal::Bool(false)], |&ty| edges(ty, &mut dice));
        for first in edges(inputs[0], &mut dice) {
            for &second in &seconds {
                let _ = writeln!(input, "{number} {} {}", as_bits(first), as_bits(second));
                let args = &[first, second][..inputs.len()];
                expected.push((function, [first, second], apply_std(function, args)));
            }
        }
    }
    let built = Crate::new();
    built.write("g.rs", &subject.rust());
    let main = format!(
        "mod g;
        struct Cx;
        impl g::Context for Cx {{}}
        fn read<T: std::str::FromStr>(word: &str) -> T {{ word.parse().ok().unwrap() }}
        fn show(result: &dyn std::fmt::Debug) {{ println!(\"{{result:?}}\") }}
        fn main() {{
            for line in std::io::stdin().lines().map(Result::unwrap) {{
                let words = Vec::from_iter(line.split(' '));
                match read(words[0]) {{ {arms} _ => unreachable!() }}
            }}
        }}"
    );
    built.write("main.rs", &main);
    built
        .build("2024")
        .unwrap_or_else(|errors| panic!("{errors}"));
    let output = built.run(&input);
    assert_eq!(output.lines().count(), expected.len());
    for (line, (function, args, result)) in output.lines().zip(expected) {
        let result = result.map_or("None".into(), |value| format!("Some({})", as_bits(value)));
        assert_eq!(line, result, "{} of {args:?}", function.name());
    }
}
