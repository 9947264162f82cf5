//! Errors, literals, shorthands and dominators.

use isle_ir::{Block, Cfg, Edge, Interpreter, Literal, Span, Type, parse, parse_expectations};

fn function(body: &str) -> String {
    format!("function %f(i32, f64) -> i32 {{\nblock0(v0: i32, v1: f64):\n{body}\n}}")
}

#[test]
fn errors_say_where_and_why() {
    let cases = [
        (
            "v2 = iadd v0, v1\nreturn v2",
            "3:6: operand 2 of `iadd` has type f64, but i32 is expected",
        ),
        (
            "v2 = iadd v1, v1\nreturn v0",
            "3:6: `iadd` is not defined for type f64",
        ),
        (
            "v2 = splot.i32x4 v0",
            "3:6: unknown or unsupported instruction `splot`",
        ),
        (
            "v2 = uextend.i256 v0",
            "3:14: unknown or unsupported type `i256`",
        ),
        (
            "v2 = uextend.i8 v0\nreturn v0",
            "3:6: the result of `uextend`, i8, must be wider than its operand, i32",
        ),
        ("v2 = iconst.i8 300", "3:16: 300 does not fit i8"),
        (
            "v2 = ireduce.i8 v0\nv3 = icmp_imm ult v2, 300",
            "4:23: 300 does not fit i8",
        ),
        (
            "v2 = udiv_imm v0, 0x100000001",
            "3:19: 0x100000001 does not fit i32",
        ),
        (
            "v2 = load.i32 region0 v0",
            "3:15: `region0` is not declared",
        ),
        (
            "v2 = load.i32 big v0",
            "3:15: `big`: big-endian accesses are not supported",
        ),
        (
            "; a\rreturn v0",
            "3:4: a carriage return without a line feed; end lines with LF or CRLF",
        ),
        ("return v9", "3:8: `v9` is not defined"),
        ("v2 -> v3\nv3 -> v2\nreturn v2", "3:7: `v3` is not defined"),
        ("v0 = ineg v0", "3:1: `v0` is defined twice"),
        ("jump block7", "3:6: `block7` is not defined"),
        (
            "jump block0(v0, v1)",
            "3:1: the entry block cannot be a destination",
        ),
        (
            "v2 = ineg v0",
            "2:1: the block does not end with a jump, branch, return or trap",
        ),
        (
            "return v0\nreturn v0",
            "3:1: `return` must be the last instruction of its block",
        ),
        (
            "return v1",
            "3:1: the returned values have types (f64), but (i32) are expected",
        ),
        (
            "brif v0, block1, block2\nblock1:\nv2 = ineg v0\njump block2\nblock2:\nreturn v2",
            "8:1: operand 1 is not defined on every path to here",
        ),
        (
            "@001f v2 = ineg v1\nreturn v0",
            "3:12: `ineg` is not defined for type f64",
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(parse(&function(body)).unwrap_err().to_string(), expected);
    }
}

#[test]
fn shorthands_forward_uses_and_windows_text() {
    let text = "\u{feff}; é\r\nfunction %f(i8) -> i8 {\r\n\tss3 = explicit_slot 4\r\nblock5(v0: i8):\r\n\
        jump block2\nblock1:\nv7 = band_not.i8 v4000000000, v0\nreturn v7\n\
        block2:\nv1 = irsub_imm v0, 100\nstack_store v1, ss3+1\nv4000000000 = stack_load.i8 ss3+1\njump block1\n}";
    let module = parse(text).unwrap();
    for module in [parse(&module.to_string()).unwrap(), module] {
        assert_eq!(Interpreter::new(&module).call(0, &[5]), Ok(vec![95 & !5]));
    }
}

fn random(state: &mut u64) -> u64 {
    *state = state
        .wrapping_mul(6364136223846793005)
        .wrapping_add(1442695040888963407);
    *state ^ *state >> 32
}

#[test]
fn literals_read_back() {
    let mut state = 1;
    for round in 0..20_000 {
        let bits = random(&mut state) >> (round % 64);
        let bits = u128::from(bits) | u128::from(random(&mut state) << (round % 61)) << 64;
        for &ty in Type::ALL.iter().filter(|ty| !ty.is_vector()) {
            for bits in [bits, !bits] {
                let literal = Literal(ty, bits & ty.wide_mask());
                assert_eq!(Literal::parse(ty, &literal.to_string()), Ok(literal));
            }
        }
    }
    assert_eq!(
        Literal::parse(Type::F32, "-0x18.p-3").unwrap().1,
        (-3f32).to_bits().into()
    );
    assert!(Literal::parse(Type::F32, "0x1.000001p0").is_err());
    assert!(Literal::parse(Type::F32, "0x1p128").is_err());
}

#[test]
fn dominators_agree_with_their_definition() {
    let mut state = 2;
    let mut cfg = Cfg::default();
    for count in (2..14).cycle().take(3000) {
        let mut edge = |_| Edge {
            block: Block(1 + (random(&mut state) % (count - 1)) as u32),
            args: Span::default(),
        };
        let edges: Vec<Edge> = (0..2 * count).map(&mut edge).collect();
        let exits = |block: Block| Span {
            start: 2 * block.0,
            end: 2 * block.0 + 2,
        };
        cfg.compute(count as usize, &edges, exits);
        for &removed in cfg.order() {
            let mut reached = vec![removed];
            let mut pending = vec![Block(0)];
            while let Some(block) = pending.pop() {
                if !reached.contains(&block) {
                    reached.push(block);
                    pending.extend(edges[exits(block).range()].iter().map(|edge| edge.block));
                }
            }
            for &block in cfg.order() {
                assert_eq!(
                    cfg.dominates(removed, block),
                    block == removed || !reached.contains(&block)
                );
            }
        }
    }
}

#[test]
fn a_stack_access_stays_in_its_slot() {
    let parsed = |line: &str| {
        parse(&format!(
            "function %f(i32) {{\nss0 = explicit_slot 8\nblock0(v0: i32):\n{line}\nreturn\n}}"
        ))
    };
    assert!(parsed("stack_store v0, ss0+4").is_ok());
    for line in [
        "stack_store v0, ss0+5",
        "stack_store v0, ss0-4",
        "v1 = stack_load.i64 ss0+1",
    ] {
        assert!(
            parsed(line)
                .unwrap_err()
                .message
                .contains("outside the slot"),
            "{line}"
        );
    }
}

#[test]
fn a_special_parameter_is_named() {
    let error = parse("function %f(i64 stack) {").unwrap_err();
    assert_eq!(
        error.to_string(),
        "1:17: unknown or unsupported kind of parameter `stack`"
    );
}

#[test]
fn a_call_must_agree_with_the_definition_in_its_file() {
    let callee = "function %g(f64) -> f64 {\nblock0(v0: f64):\nreturn v0\n}\n";
    let caller = "function %f(i64) -> i64 {\nfn0 = %g(i64) -> i64\nblock0(v0: i64):\n\
                  v1 = call fn0(v0)\nreturn v1\n}\n";
    for (text, line) in [([callee, caller], 6), ([caller, callee], 2)] {
        assert_eq!(
            parse(&text.concat()).unwrap_err().to_string(),
            format!(
                "{line}:1: this file defines `%g` with another signature: (f64) -> f64 system_v"
            )
        );
    }
}

const TWO_FUNCTIONS: &str = "function %f(i8) -> i8 {\nblock0(v0: i8):\nreturn v0\n}\n\
                             function %g(i8) -> i8 {\nblock0(v0: i8):\nreturn v0\n}\n";

/// The positions of the functions that the file's expectations call.
fn callees(text: &str) -> Result<Vec<usize>, String> {
    let expectations =
        parse_expectations(text, &parse(text).unwrap()).map_err(|error| error.message)?;
    Ok(expectations.iter().map(|each| each.function).collect())
}

#[test]
fn after_test_run_a_line_calls_the_function_above_it() {
    let text = format!("{TWO_FUNCTIONS}; run: %f(1) == 1\n");
    assert_eq!(callees(&text), Ok(vec![0]));
    assert_eq!(callees(&format!("test interpret\n{text}")), Ok(vec![0]));
    let text = format!("\u{feff}test run\n{text}; must-trap: %absent(1) user1");
    assert_eq!(callees(&text), Ok(vec![1, 1]));
}

#[test]
fn a_misspelt_expectation_is_an_error_and_prose_is_not() {
    for line in [
        "run %f(1) == 2",
        "run : %f(1) == 2",
        "Run: %f(1) == 2",
        "RUN",
        "rnu: %f(1) == 2",
        "runs:%f(1) == 2",
        "run u0:1(1) == 2",
        "must_trap: %f(1) user1",
        "must trap: %f (1) user1",
    ] {
        let message = callees(&format!("{TWO_FUNCTIONS}; {line}")).unwrap_err();
        assert!(message.contains("would not be checked"), "{line}");
    }
    for line in [
        "print: %f(1)",
        "so %f(1) == 1",
        "run it (twice)",
        "runs of %f(1) are slow",
    ] {
        assert_eq!(
            callees(&format!("{TWO_FUNCTIONS}; {line}")),
            Ok(vec![]),
            "{line}"
        );
    }
}
