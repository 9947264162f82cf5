//! The specs of `(use std)` against the interpreter.

use std::fmt::Write;

use isle_sema::Literal;
use isle_sema::interpret::apply_std;
use isle_sema::stdlib::{StdFunction, StdType};

use crate::run::verify;

fn edge_values(ty: StdType) -> Vec<Literal> {
    let int = match ty {
        StdType::Bool => return vec![Literal::Bool(false), Literal::Bool(true)],
        StdType::Int(int) => int,
        StdType::Float(ty) => {
            return [-0.0, 0.1, -200.5, 3e9, 2e38, f64::NAN]
                .map(|value| Literal::Float(ty.round(value)))
                .to_vec();
        }
    };
    let top = 1 << (int.bits - 1);
    [
        0,
        2,
        u128::MAX,
        top,
        top - 1,
        0x0123_4567_89ab_cdef_0f1e_2d3c_4b5a_6913,
    ]
    .map(|bits| Literal::Int(int.wrap(bits)))
    .to_vec()
}

/// Each function gets rules that give `true` just if the spec gives the interpreter's results.
#[test]
fn every_function_agrees_with_the_interpreter() {
    let (mut text, mut count) = ("(use std)\n".to_owned(), 0);
    for function in StdFunction::all().filter(|function| !function.ty.name().ends_with("size")) {
        let (name, signature) = (function.name(), function.signature());
        let inputs = if signature.extractor {
            vec![signature.result]
        } else {
            signature.params.clone()
        };
        let output = if signature.extractor {
            signature.params[0]
        } else {
            signature.result
        };
        let mut lists = vec![Vec::new()];
        for &ty in &inputs {
            lists = lists
                .iter()
                .flat_map(|list| {
                    edge_values(ty)
                        .into_iter()
                        .map(move |value| [&list[..], &[value]].concat())
                })
                .collect();
        }
        let (types, params): (Vec<_>, Vec<_>) =
            inputs.iter().map(|ty| ty.name()).zip(["a", "b"]).unzip();
        let (types, params) = (types.join(" "), params.join(" "));
        let guard = if signature.extractor {
            format!("({name} r) a")
        } else {
            format!("r ({name} {params})")
        };
        let (is_equal, output) = match output {
            StdType::Float(ty) => (
                format!(
                    "({}_eq ({1}_to_bits r) ({1}_to_bits expected))",
                    ty.bits_type().name,
                    ty.name()
                ),
                ty.name(),
            ),
            _ => (format!("({}_eq r expected)", output.name()), output.name()),
        };
        writeln!(
            text,
            "(decl pure gives_{name} (bool {output} {types}) bool)"
        )
        .unwrap();
        writeln!(text, "(rule 1 (gives_{name} succeeds expected {params}) (if-let {guard}) (bool_and succeeds {is_equal}))").unwrap();
        if signature.partial || signature.extractor {
            writeln!(
                text,
                "(rule (gives_{name} succeeds _ {params}) (bool_not succeeds))"
            )
            .unwrap();
        }
        writeln!(
            text,
            "(decl multi all_{name} () bool) (spec (all_{name}) (provide result))"
        )
        .unwrap();
        // Few in a rule: each whose arithmetic is too wide to fold doubles its paths.
        for (index, some) in lists.chunks(3).enumerate() {
            let all = some.iter().fold("true".to_owned(), |all, args| {
                let result = apply_std(function, args);
                let expected = result.map_or("0".to_owned(), |value| value.to_string());
                let args: String = args.iter().map(|arg| format!(" {arg}")).collect();
                format!(
                    "(bool_and {all} (gives_{name} {} {expected}{args}))",
                    result.is_some()
                )
            });
            writeln!(text, "(rule proved_{name}_{index} (all_{name}) {all})").unwrap();
            count += 1;
        }
    }
    let run = verify(&text, &["-A", "unused-variable", "-A", "duplicate-rule"]);
    assert_eq!(
        run.matches_names()
            .verdicts
            .iter()
            .filter(|verdict| verdict.rule != "-")
            .count(),
        count
    );
}
