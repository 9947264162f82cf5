//! Every operation at every type, on a target that has only the core, against the interpreter.

use crate::*;
use fastrand::Rng;
use isle_ir::eval::{from_lanes, lane, widen};
use isle_ir::{FloatCC, Format, IntCC, Type};

/// `extra` are further vector operations, with which other expansions apply.
fn core(extra: &[Opcode]) -> Support {
    use Opcode::*;
    let has = |op: Opcode, ty: Type| match op {
        _ if ty.is_long() => false,
        Param | Result | Load | Store | Bitcast | Vconst | Extractlane | Insertlane => true,
        AtomicLoad | AtomicStore | AtomicRmw | AtomicCas => true,
        SelectSpectreGuard => ty.is_int(),
        _ if ty.is_basic() => op.is_basic(),
        _ => ty.is_vector() && extra.contains(&op),
    };
    Support::new(has, Cost::typical)
}

/// A function that applies one operation to its parameters.
struct Case {
    op: Opcode,
    params: Vec<Type>,
    results: Vec<Type>,
    text: String,
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// What stands before and after the operands, in each form that the operation has.
fn immediates(op: Opcode, ty: Type, random: &mut Rng) -> Vec<(String, String)> {
    let before = |name: &str| (name.to_string(), String::new());
    let after = |text: String| (String::new(), format!(", {text}"));
    match op.format() {
        Format::IntCompare => IntCC::ALL.iter().map(|cc| before(cc.name())).collect(),
        Format::FloatCompare => FloatCC::ALL.iter().map(|cc| before(cc.name())).collect(),
        Format::ExtractLane | Format::InsertLane => vec![after((ty.lanes() - 1).to_string())],
        Format::Shuffle => {
            let mask = from_lanes(Type::I8X16, |_| random.u64(..32));
            vec![after(format!("{mask:#034x}"))]
        }
        _ => vec![before("")],
    }
}

/// Each choice of types for the operands.
fn operand_types(op: Opcode, ty: Type) -> Vec<Vec<Type>> {
    (0..op.arity()).fold(vec![vec![]], |choices, index| {
        let types = op.format().operand_class(index, ty).types();
        let types = types.filter(|&from| match op.format() {
            Format::Convert(_, width) => width.allows(from, ty),
            _ => true,
        });
        let longer = |choice: &Vec<Type>| {
            let longer = types.clone().map(|ty| [&choice[..], &[ty]].concat());
            longer.collect::<Vec<_>>()
        };
        choices.iter().flat_map(longer).collect()
    })
}

fn cases(op: Opcode, ty: Type, random: &mut Rng) -> Vec<Case> {
    let mut results = vec![op.format().node_type(ty)];
    results.extend(matches!(op.format(), Format::Overflow | Format::Carry).then_some(Type::I8));
    let names = list((0..results.len()).map(|index| format!("v1{index}")));
    let mut cases = Vec::new();
    for params in operand_types(op, ty) {
        let operands = list((0..params.len()).map(|index| format!("v{index}")));
        let declared = list(
            (0..)
                .zip(&params)
                .map(|(index, ty)| format!("v{index}: {ty}")),
        );
        for (before, after) in immediates(op, ty, random) {
            let text = format!(
                "function %f({}) -> {} {{
                block0({declared}):
                    {names} = {op}.{ty} {before} {operands}{after}
                    return {names}
                }}",
                list(&params),
                list(&results)
            );
            let (params, results) = (params.clone(), results.clone());
            cases.push(Case {
                op,
                params,
                results,
                text,
            });
        }
    }
    cases
}

fn argument(ty: Type, random: &mut Rng) -> u128 {
    let ty = if ty.bits() == 128 && !ty.is_vector() {
        Type::I64X2
    } else {
        ty
    };
    let one = ty.lane();
    from_lanes(ty, |_| match random.u8(..6) {
        0 => random.i64(-2..3) as u64,
        1 => one.sign_bit().wrapping_add_signed(random.i64(-2..3)),
        2 => random.u64(..) >> random.u32(..64),
        3 if one == Type::F32 => (random.i32(..) as f32 / 2f32.powi(random.i32(-2..30)))
            .to_bits()
            .into(),
        3 if one == Type::F64 => (random.i64(..) as f64 / 2f64.powi(random.i32(-2..60))).to_bits(),
        3 => random.u64(..130),
        _ => random.u64(..),
    })
}

impl Case {
    /// Arithmetic may give any NaN.
    fn comparable(&self, results: Vec<u64>) -> Vec<u64> {
        let ty = self.results[0];
        if !self.op.has_arbitrary_nan() {
            return results;
        }
        let bits = results
            .iter()
            .rev()
            .fold(0, |bits, &word| bits << 64 | u128::from(word));
        let lanes = (0..ty.lanes()).map(|index| lane(ty, bits, index));
        lanes
            .map(|bits| {
                if widen(ty.lane(), bits).is_nan() {
                    u64::MAX
                } else {
                    bits
                }
            })
            .collect()
    }

    fn check(&self, optimizers: &mut [Optimizer], random: &mut Rng, tracer: &mut Tracer) {
        let source = parse(&self.text);
        let calls: Vec<Vec<u64>> = (0..24)
            .map(|_| {
                let words = |&ty: &Type| {
                    let bits = argument(ty, random);
                    [bits as u64, (bits >> 64) as u64]
                        .into_iter()
                        .take(ty.bits().div_ceil(64) as usize)
                };
                self.params.iter().flat_map(words).collect()
            })
            .collect();
        let results = |function: &Function| {
            let module = Module::from(vec![function.clone()]);
            let mut interpreter = Interpreter::new(&module);
            let results = calls
                .iter()
                .map(|args| self.comparable(interpreter.call(0, args).unwrap()));
            results.collect::<Vec<_>>()
        };
        let expected = results(&source);
        for optimizer in optimizers {
            let made = optimizer.run(&source, tracer);
            let function = made.function;
            isle_ir::verify(function).unwrap_or_else(|error| panic!("{error}\n{source}{function}"));
            assert_eq!(
                made.support.first_lacking(function),
                None,
                "{source}{function}"
            );
            for ((args, actual), expected) in calls.iter().zip(results(function)).zip(&expected) {
                assert_eq!(&actual, expected, "{args:x?}\n{source}{function}");
            }
        }
    }
}

#[test]
fn wide_operations_are_right_with_only_the_core_and_use_every_rule() {
    let mut tracer = Tracer {
        enabled: true,
        ..Tracer::default()
    };
    each_operation(&mut tracer);
    combinations(&mut tracer);
    let files = [
        include_str!("../../isle/wide/carries.isle"),
        include_str!("../../isle/wide/counts.isle"),
        include_str!("../../isle/wide/lanes.isle"),
        include_str!("../../isle/wide/pairs.isle"),
        include_str!("../../isle/wide/vectors.isle"),
    ];
    let rules = files.iter().flat_map(|text| text.split("\n(rule").skip(1));
    let names = rules.filter_map(|rule| rule.split_whitespace().next());
    let silent: Vec<_> = names
        .filter(|&name| !tracer.fired.iter().any(|rule| rule.name == Some(name)))
        .collect();
    assert!(silent.is_empty(), "these never fire: {silent:?}");
}

fn each_operation(tracer: &mut Tracer) {
    let mut random = Rng::with_seed(1);
    let mut optimizers = [
        (false, &[][..]),
        (true, &[]),
        (true, &[Opcode::Icmp, Opcode::Splat, Opcode::X86Pshufb]),
    ]
    .map(|(optimize, extra)| {
        Optimizer::new(
            core(extra),
            Options {
                optimize,
                ..OPTIONS
            },
        )
    });
    let mut checked = 0;
    for &op in Opcode::ALL {
        if !op.effects().is_pure() || op.arity() == 0 || op == Opcode::Result {
            continue;
        }
        for ty in op.type_class().types() {
            for case in cases(op, ty, &mut random) {
                let mut types = case.params.iter().chain(&case.results);
                // The tests of the targets run each operation on long vectors.
                if !types.clone().any(|ty| ty.is_long())
                    && (!op.is_basic() || types.any(|ty| !ty.is_basic()))
                {
                    case.check(&mut optimizers, &mut random, tracer);
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 1300, "{checked}");
}

/// Wide values in memory, block parameters and calls, and the rules that look at several nodes.
fn combinations(tracer: &mut Tracer) {
    let source = isle_ir::parse(
        "function %f(i128, i8, i128) -> i128, i16x8, f16, f128 {
            ss0 = explicit_slot 32
            fn0 = %g(i8, i128) -> i128, i8, i128
        block0(v0: i128, v1: i8, v2: i128):
            stack_store v0, ss0+8
            v3, v4, v5 = call fn0(v1, v2)
            trapz v5, user1
            brif v3, block1(v4, v3), block1(v1, v5)
        block1(v6: i8, v7: i128):
            stack_store v6, ss0+17
            v8 = stack_load.i128 ss0+8
            v10 = stack_addr.i64 ss0
            atomic_store v7, v10
            v30 = atomic_rmw.i128 add v10, v8
            v31 = atomic_cas v10, v30, v2
            v32 = atomic_load.i128 v10
            v9 = iadd v31, v32
            v20 = sload8x8 v10+12
            v21 = uload16x4 v10+9
            v22 = bitcast.i16x8 little v21
            v23 = bitcast.i64x2 little v22
            v24 = bitcast.i16x8 little v23
            v25 = iconst.i32 7
            v28 = splat.i32x4 v25
            v26 = bitcast.i16x8 little v28
            v27 = iadd v24, v26
            v11 = bxor v20, v27
            v12 = f16const 0x1.8p0
            v13 = f128const -0x1.8p3
            return v9, v11, v12, v13
        }
        function %g(i8, i128) -> i128, i8, i128 {
        block0(v0: i8, v1: i128):
            v10, v11 = isplit v1
            v12 = sextend.i128 v10
            v13 = sextend.i128 v11
            v14 = imul v12, v13
            v15 = uextend.i128 v10
            v16 = uextend.i128 v11
            v17 = imul v15, v16
            v18 = bxor v14, v17
            v2 = ishl v18, v0
            v3 = icmp_imm slt v14, 0
            return v2, v3, v1
        }",
    )
    .unwrap();
    let mut random = Rng::with_seed(2);
    for optimize in [false, true] {
        let options = Options {
            optimize,
            ..OPTIONS
        };
        let mut optimizer = Optimizer::new(core(&[]), options);
        let functions = source
            .functions
            .iter()
            .map(|it| optimizer.run(it, tracer).function.clone());
        let split = Module::from(functions.collect::<Vec<_>>());
        for function in &split.functions {
            isle_ir::verify(function).unwrap();
            assert_eq!(core(&[]).first_lacking(function), None);
        }
        for _ in 0..200 {
            let mut args = [0; 5].map(|_| if random.bool() { random.u64(..) } else { 0 });
            args[2] %= 256;
            let [expected, actual] =
                [&source, &split].map(|it| Interpreter::new(it).call(0, &args));
            assert_eq!(actual, expected, "{args:x?}");
        }
    }
}
