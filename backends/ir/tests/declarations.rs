//! What front ends declare around the instructions: global values, alias regions, source locations,
//! data and settings. Each text must also mean the same after it has been printed.

use isle_ir::{Builder, DataKind, Interpreter, MemFlags, Module, Opcode, Region, Signature};
use isle_ir::{SourceLoc, StackLimit, Stop, TrapCode, Type, parse, parse_expectations};

/// The module, which must print as text that reads back unchanged.
fn module(text: &str) -> Module {
    let module = parse(text).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(parse(&module.to_string()).as_ref(), Ok(&module), "{module}");
    module
}

/// Checks the `; run:` lines in one interpreter, in order.
fn passes(text: &str) {
    let module = module(text);
    let mut interpreter = Interpreter::new(&module);
    let expectations = parse_expectations(text, &module).unwrap();
    assert!(!expectations.is_empty());
    for each in expectations {
        let results = interpreter.call(each.function, &each.args).unwrap();
        assert!(
            each.outcome.accepts(Ok(&results)),
            "line {}: {results:x?}",
            each.line
        );
    }
}

/// Copies 16 bytes of a WebAssembly memory to its start, and gives the first byte.
const WEBASSEMBLY: &str = r#"
function u0:1(i64 vmctx, i64, i32) -> i32 tail {
    region0 = 8 "VMContext+0x8"
    region1 = 134217728 "PublicMemory"
    gv0 = vmctx
    gv1 = load.i64 notrap aligned readonly can_move region0 gv0+8
    gv2 = load.i64 notrap aligned gv1+24
    gv3 = load.i64 notrap aligned readonly can_move region0 gv0+16
    stack_limit = gv2

                    block0(v0: i64, v1: i64, v2: i32):
@001f                   v3 = uextend.i64 v2
@001f                   v4 = global_value.i64 gv3
@001f                   v5 = icmp_imm ugt v3, 16
@001f                   v6 = iadd v4, v3
@001f                   v7 = iconst.i64 0
@001f                   v8 = select_spectre_guard v5, v7, v6  ; v7 = 0
@001f                   v9 = load.i8x16 little region1 v8
                        v10 -> v9
@0024                   store little user7 region1 v10, v4
                        v11 = uload8.i32 notrap v4
@0029                   return v11
}"#;

#[test]
fn a_webassembly_function_keeps_what_it_declares() {
    let function = &module(WEBASSEMBLY).functions[0];
    let limit = StackLimit {
        param: 0,
        loads: vec![8, 24],
    };
    assert_eq!(function.stack_limit, Some(limit));
    let nodes = function.nodes.iter().zip(&function.locations);
    let accesses: Vec<_> = nodes
        .filter(|(node, _)| node.op.format().address_operand().is_some())
        .map(|(node, &location)| {
            let (accesses, flags) = (&function.accesses, node.flags());
            (accesses.trap_code(flags), accesses.region(flags), location)
        })
        .collect();
    assert_eq!(
        accesses,
        [
            (None, Some(Region(0)), SourceLoc(0x1f)),
            (Some(TrapCode::HEAP_OOB), Some(Region(1)), SourceLoc(0x1f)),
            (TrapCode::user(7), Some(Region(1)), SourceLoc(0x24)),
            (None, None, SourceLoc::NONE),
        ]
    );
}

#[test]
fn a_webassembly_function_runs_within_its_limits() {
    let module = module(WEBASSEMBLY);
    let call = |stack_limit: u64, index: u64| {
        let mut interpreter = Interpreter::new(&module);
        let heap = interpreter.allocate(&Vec::from_iter(100..132));
        let store =
            interpreter.allocate([0, 0, 0, stack_limit].map(u64::to_le_bytes).as_flattened());
        let context = interpreter.allocate([0, store, heap].map(u64::to_le_bytes).as_flattened());
        interpreter.call(0, &[context, 0, index])
    };
    assert_eq!(call(0, 16), Ok(vec![116]));
    assert_eq!(call(0, 17), Err(Stop::BadAddress(0)));
    assert_eq!(call(u64::MAX, 16), Err(Stop::Trap(TrapCode::STK_OVF)));
}

#[test]
fn regions_beyond_the_table_are_dropped_and_trap_codes_are_not() {
    let mut accesses = isle_ir::Accesses::default();
    for number in 0..5000 {
        let flags = accesses.describe(MemFlags::READONLY, TrapCode::INT_OVF, Some(Region(number)));
        assert!(flags.contains(MemFlags::READONLY));
        assert_eq!(accesses.trap_code(flags), Some(TrapCode::INT_OVF));
        assert_eq!(
            accesses.region(flags),
            (number < 1792).then_some(Region(number))
        );
    }
}

const DATA: &str = r#"
data %table readonly, align = 8 {
    i16 1, -1
    string "a; run: b"
    zeros 3
    address %count+4, %next
}
data %count writable { i32 0, 40 }
data %own tls { f32x2 [0x1.0p0 0x1.8p0] }

function %next() -> i32 {
    gv0 = symbol colocated %table+16
block0:
    v0 = symbol_value.i64 gv0
    v1 = load.i64 v0
    v2 = iconst.i32 1
    v3 = atomic_rmw.i32 add v1, v2
    return v3
}
; run: %next() == 40
; run: %next() == 41

function %own_lane() -> f32 {
    gv0 = symbol tls %own
block0:
    v0 = tls_value.i64 gv0
    v1 = load.f32 v0+4
    return v1
}
; run: %own_lane() == 0x1.8p0

function %scribble() {
    gv0 = symbol %table
block0:
    v0 = global_value.i64 gv0
    store v0, v0
    return
}
"#;

#[test]
fn data_have_their_bytes_and_keep_what_is_written() {
    passes(DATA);
    let module = module(DATA);
    let table = &module.data[0];
    assert_eq!((table.kind, table.align), (DataKind::ReadOnly, 8));
    assert_eq!(
        table.bytes,
        [&b"\x01\0\xff\xffa; run: b"[..], &[0; 19]].concat()
    );
    let scribbled = Interpreter::new(&module).call(2, &[]);
    assert!(matches!(scribbled, Err(Stop::BadAddress(_))));
}

#[test]
fn set_lines_change_the_functions_below_them() {
    passes(
        "function %loose(f32) -> f32 {
         block0(v0: f32):
             v1 = fadd v0, v0
             return v1
         }
         ; run: %loose(-NaN:0x1) == -NaN:0x1
         set opt_level=speed enable_nan_canonicalization=true
         set enable_pinned_reg
         function %exact(f32, f64x2, i64) -> f32, f64x2, i64 {
         block0(v0: f32, v1: f64x2, v2: i64):
             set_pinned_reg v2
             v3 = fadd v0, v0
             v4 = sqrt v1
             v5 = get_pinned_reg.i64
             return v3, v4, v5
         }
         ; run: %exact(-NaN:0x1, [-NaN:0x2 0x4.0], 7) == [NaN, [NaN 0x2.0], 7]",
    );
}

#[test]
fn shorthands_at_128_bits_and_structures() {
    passes(
        "function %f(i128) -> i64, i64, i128 {
         block0(v0: i128):
             nop
             v1 = iadd_imm v0, -1
             v2, v3 = isplit v1
             v4 = band_imm v1, -1
             return v2, v3, v4
         }
         ; run: %f(0x5_0000000000000000) == [-1, 4, 0xffffffffffffffff]
         function %clobber(i64 sarg(8)) {
         block0(v0: i64):
             store v0, v0
             return
         }
         function %copied(i64) -> i64 {
             ss0 = explicit_slot 8
             fn0 = %clobber(i64 sarg(8))
         block0(v0: i64):
             stack_store v0, ss0
             v1 = stack_addr.i64 ss0
             call fn0(v1)
             v2 = stack_load.i64 ss0
             return v2
         }
         ; run: %copied(9) == 9",
    );
}

#[test]
fn the_builder_makes_wide_values() {
    let mut b = Builder::new("f", Signature::new(&[Type::I128], &[Type::I16, Type::I128]));
    let (x, ones) = (b.param(Builder::ENTRY, 0), b.iconst(Type::I128, -1));
    b.set_location(SourceLoc(3));
    let sum = b.binary(Opcode::Iadd, x, ones);
    let bytes = b.convert(Opcode::Bitcast, Type::I8X16, sum);
    let reversed = b.shuffle(bytes, bytes, std::array::from_fn(|index| 15 - index as u8));
    let widened = b.unary(Opcode::SwidenHigh, reversed);
    let lane = b.extractlane(widened, 7);
    b.ret(&[lane, sum]);
    let module = Module::from(vec![b.finish().unwrap()]);
    let locations = [ones, sum].map(|value| module.functions[0].location(value));
    assert_eq!(locations, [SourceLoc::NONE, SourceLoc(3)]);
    let results = Interpreter::new(&module).call(0, &[0, 1]);
    assert_eq!(results, Ok(vec![0xffff, u64::MAX, 0]));
}

#[test]
fn errors_name_the_fault() {
    let declared =
        |line: &str| format!("function %f(i64) {{\n{line}\nblock0(v0: i64):\nreturn\n}}");
    let used = |line: &str| {
        format!(
            "function %f(i64, i8x16) {{\ngv0 = symbol tls %t\nfn0 = %g() tail\n\
             block0(v0: i64, v1: i8x16):\n{line}\n}}"
        )
    };
    let ended = |line: &str| used(&format!("{line}\nreturn"));
    let cases = [
        (declared("sig0 = () -> i64 sarg(8)"), "not results"),
        (
            ended("") + "set enable_pinned_reg\nfunction %g() tail {\nblock0:\nreturn\n}",
            "needs that too",
        ),
        (
            "data %d tls { i8 1 } data %e readonly { address %d }".into(),
            "no single address",
        ),
        (
            format!(
                "{}\nfunction %g() {{\nblock0:\nreturn\n}}",
                ended("call fn0()")
            ),
            "another signature",
        ),
        (
            declared("fn0 = %f(i64 sarg(8))").replace("return", "call fn0(v0)\nreturn"),
            "another signature",
        ),
        (
            declared("dt0 = i32x4*gv0"),
            "dynamic vectors are not supported",
        ),
        (
            declared("sig0 = (i32x4xN)"),
            "dynamic vectors are not supported",
        ),
        (declared("sig0 = (i32x32)"), "more than 512 bits"),
        (declared("const0 = i64x4 [1 2 3 4]"), "at most 128 bits"),
        (used("v90 = vconst.i64x4 [1 2]"), "4 lanes, for i64x4"),
        (
            used(&format!("v90 = vconst.i64x4 0x1{:064}", 0)),
            "at most 256 bits",
        ),
        (
            used("v90 = vconst.i32x8 0x1\nv91 = vuextend.i64x4 v90\nreturn"),
            "as many lanes",
        ),
        (declared("sig0 = () windows_fastcall"), "Windows and Apple"),
        (declared("sig0 = (i32 sret)"), "its type must be i64"),
        (declared("gv0 = vmctx"), "has no `vmctx` parameter"),
        (
            declared("gv0 = symbol %s\nstack_limit = gv0"),
            "a stack limit must be `vmctx`",
        ),
        (
            used("try_call fn0(), sig0, block1, []"),
            "exceptions are not supported",
        ),
        (used("return_call fn0()"), "needs the `tail` convention"),
        (
            ended("call fn0(), stack_map=[i64 @ ss0+0]"),
            "stack maps are not supported",
        ),
        (
            ended("v2 = stack_switch v0, v0, v0"),
            "switches of stack are not supported",
        ),
        (
            ended("v2 = get_pinned_reg.i64"),
            "needs `set enable_pinned_reg`",
        ),
        (ended("v2 = symbol_value.i64 gv0"), "`tls_value` is for"),
        (ended("v2 = extractlane v1, 16"), "i8x16 has no lane 16"),
        (ended("v2 = shuffle v1, v1, 0x20"), "must be below 32"),
        (ended("v2 = vconst.i32x4 [1 2 3]"), "expected 4 lanes"),
        (
            ended("v2 = splat.i32x4 v0"),
            "has type i64, but i32 is expected",
        ),
        (ended("v2 = snarrow v1, v1"), "not defined for type i8x16"),
        (ended("v2 = iconst.i128 1"), "not defined for type i128"),
        (
            ended("v2 = fcvt_from_sint.f32x4 v1"),
            "lanes as many and as wide",
        ),
        (
            "data %d { i8 1 }".into(),
            "expected `readonly`, `writable` or `tls`",
        ),
        (
            "data %d tls { zeros 99999999999 }".into(),
            "at most 256 MiB",
        ),
        ("data %d tls, align = 3 {}".into(), "a power of two"),
        (
            format!("data %f tls {{}}\n{}", declared("")),
            "defined twice",
        ),
        (
            format!("data %t writable {{}}\n{}", ended("")),
            "this file defines `%t` as data that is not `tls`",
        ),
        (
            format!("data %g writable {{}}\n{}", ended("")),
            "this file defines `%g` as data",
        ),
        ("set enable_pinned_reg=maybe".into(), "truth value `maybe`"),
    ];
    for (text, expected) in cases {
        let error = parse(&text).expect_err(&text);
        assert!(error.message.contains(expected), "{text}\n{error}");
    }
}

#[test]
fn a_heap_has_its_length_after_its_base() {
    let text = "function %f(i64) -> i64 {
        block0(v0: i64):
            v1 = load.i64 notrap readonly heap_base v0+56
            v2 = load.i64 notrap v0+64
            return v1
        }";
    let nodes = &module(text).functions[0].nodes;
    assert_eq!(nodes[1].heap_length(), Some(nodes[2]));
    assert_eq!(nodes[2].heap_length(), None);
}
