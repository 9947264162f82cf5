//! The spec of each IR operation against the interpreter.

use isle_ir::{FloatCC, Format, IntCC, Interpreter, Module, Opcode, Stop, TrapCode, Type};
use isle_test_kit::Dice;

use crate::samples::check;

const HARNESS: &str = "
    (decl multi sample (Value) Value) (spec (sample node) (provide true))
    (decl pure partial is (Value Type u64) Unit) (extern constructor is is)
    (spec (is x ty bits) (match (= (:ty x) ty) (= (low! x) (conv_to (width! ty) bits))))
    (decl pure partial holding (u64 u64) Unit) (extern constructor holding holding)
    (macro (holds_at n address bits) (= (memory! n address) (conv_to n bits)))
    (spec (holding at bits) (match (holds_at! 8 at bits) (holds_at! 16 at bits) (holds_at! 32 at bits) (holds_at! 64 at bits)))
    (decl gave (Value u64) Value) (extern constructor gave gave)
    (spec (gave node bits) (require (is_zero! (:trap node)) (is_result_of! node (conv_to (width! (:ty node)) bits))) (provide (= result node)))
    (decl flagged (Value bool) Value) (extern constructor flagged flagged)
    (spec (flagged node flag) (require (= (:flag node) flag)) (provide (= result node)))
    (decl trapped (Value u8) Value) (extern constructor trapped trapped)
    (spec (trapped node code) (require (= (:trap node) code)) (provide (= result node)))
    (decl wrote (Value u64 u64) Value) (extern constructor wrote wrote)
    (spec (wrote node at bits) (require (= (:address node) at) (= (unsigned! node) bits)) (provide (= result node)))";

fn constant(ty: Type) -> String {
    format!("${ty:?}")
}

fn function(params: &[Type], results: &str, body: &str) -> Option<Module> {
    let types: Vec<&str> = params.iter().map(|ty| ty.name()).collect();
    let named: Vec<String> = types
        .iter()
        .enumerate()
        .map(|(index, ty)| format!("v{index}: {ty}"))
        .collect();
    isle_ir::parse(&format!(
        "function %f({}) -> {results} {{\nblock0({}):\n{body}\n}}",
        types.join(", "),
        named.join(", ")
    ))
    .ok()
}

fn trap_number(code: TrapCode) -> u8 {
    match code {
        TrapCode::INT_DIVZ => 0xfe,
        TrapCode::BAD_TOINT => 0xfb,
        _ => 0xfc,
    }
}

/// The operands' types, and each way to write the instruction and its pattern, up to the operands.
fn shapes(op: Opcode, ty: Type, other: Type) -> Option<(Vec<Type>, Vec<[String; 2]>)> {
    let plain = vec![[op.to_string(), String::new()]];
    let conditions = |names: Vec<[String; 2]>| {
        names
            .into_iter()
            .map(|[text, pattern]| [format!("{op} {text}"), pattern])
            .collect()
    };
    Some(match op.format() {
        Format::Shift => (vec![ty, other], plain),
        Format::Checksum => (vec![other, ty], plain),
        Format::Select => (vec![other, ty, ty], plain),
        Format::Convert(..) => (vec![other], vec![[format!("{op}.{ty}"), String::new()]]),
        Format::IntCompare if ty == Type::I8 => (
            vec![other; 2],
            conditions(
                IntCC::ALL
                    .iter()
                    .map(|cc| [cc.to_string(), format!("(IntCC.{cc:?})")])
                    .collect(),
            ),
        ),
        Format::FloatCompare if ty == Type::I8 => (
            vec![other; 2],
            conditions(
                FloatCC::ALL
                    .iter()
                    .map(|cc| [cc.to_string(), format!("(FloatCC.{cc:?})")])
                    .collect(),
            ),
        ),
        Format::Unary
        | Format::Binary
        | Format::Ternary
        | Format::Overflow
        | Format::BinaryTrap
            if ty == other =>
        {
            (vec![ty; op.arity()], plain)
        }
        _ => return None,
    })
}

fn arithmetic(
    op: Opcode,
    ty: Type,
    other: Type,
    dice: &mut Dice,
    samples: &mut Vec<String>,
) -> Option<()> {
    let (params, spellings) = shapes(op, ty, other)?;
    let names: Vec<String> = (0..params.len()).map(|index| format!("v{index}")).collect();
    let (results, defined) = if op.format() == Format::Overflow {
        (format!("{ty}, i8"), "v8, v9")
    } else {
        (ty.to_string(), "v8")
    };
    let (code, code_pattern) = if op.format() == Format::BinaryTrap {
        (", int_ovf", "$INT_OVF")
    } else {
        ("", "")
    };
    for [instruction, condition] in spellings {
        let module = function(
            &params,
            &results,
            &format!(
                "{defined} = {instruction} {}{code}\nreturn {defined}",
                names.join(", ")
            ),
        )?;
        let extreme = (ty == other).then(|| [ty.sign_bit(), u64::MAX, 0]);
        let (first, is_plain) = (params[0], condition.is_empty());
        let count = if first.is_float() && is_plain { 20 } else { 5 };
        let roll = if first.is_float() {
            Dice::floats
        } else {
            Dice::operands
        };
        for operands in (0..count).map(|_| roll(dice, first.bits())).chain(extreme) {
            let args: Vec<u64> = params
                .iter()
                .zip(operands)
                .map(|(ty, bits)| bits & ty.mask())
                .collect();
            let outcome = match Interpreter::new(&module).call(0, &args).as_deref() {
                Ok([bits]) => format!("(gave node {bits})"),
                Ok([bits, flag]) => format!("(flagged (gave node {bits}) {})", *flag == 1),
                Err(&Stop::Trap(code)) => format!("(trapped node {})", trap_number(code)),
                other => panic!("{op}: {other:?}"),
            };
            let guards: String = (0..args.len())
                .map(|index| {
                    format!(
                        "(if (is v{index} {} {}))",
                        constant(params[index]),
                        args[index]
                    )
                })
                .collect();
            samples.push(format!(
                "(sample node @ ({op} {} {condition} {} {code_pattern})) {guards} {outcome}",
                constant(ty),
                names.join(" ")
            ));
        }
    }
    Some(())
}

fn memory_and_control(
    op: Opcode,
    ty: Type,
    dice: &mut Dice,
    samples: &mut Vec<String>,
) -> Option<()> {
    let body = match op.format() {
        Format::Load(_) => format!("v2 = {op}.{ty} v0-8\nreturn v2"),
        Format::Store(_) => format!("{op} v1, v0-8\nreturn v1"),
        Format::CondTrap => format!("{op} v1, int_ovf\nreturn v1"),
        _ if op == Opcode::Brif => {
            "brif v1, block1, block2\nblock1:\nreturn v1\nblock2:\ntrap int_ovf".to_owned()
        }
        _ => return None,
    };
    let module = function(&[Type::I64, ty], ty.name(), &body)?;
    for bits in (0..6).map(|_| dice.number(ty.bits())).chain([0]) {
        let mut interpreter = Interpreter::new(&module);
        let before = if matches!(op.format(), Format::Load(_)) {
            bits
        } else {
            0
        };
        let at = interpreter.allocate(&before.to_le_bytes());
        let outcome = interpreter.call(0, &[at + 8, bits & ty.mask()]);
        let after = u64::from_le_bytes(interpreter.memory(at, 8).unwrap().try_into().unwrap());
        let (base, ty) = (format!("(if (is base $I64 {}))", at + 8), constant(ty));
        let given = format!("(if (is x {ty} {bits}))");
        samples.push(match op.format() {
            Format::Load(_) => format!("(sample node @ ({op} {ty} _ base -8)) {base} (if (holding {at} {bits})) (gave node {})", outcome.unwrap()[0]),
            Format::Store(_) => format!("(sample node @ ({op} _ x base -8)) {base} {given} (wrote node {at} {after})"),
            Format::CondTrap => format!("(sample node @ ({op} x $INT_OVF)) {given} (trapped node {})", outcome.map_or(0xfc, |_| 0)),
            _ => format!("(sample node @ (brif x)) {given} (flagged node {})", outcome.is_ok()),
        });
    }
    Some(())
}

#[test]
fn each_operation_agrees_with_the_interpreter() {
    let (mut dice, mut untested) = (Dice::default(), Vec::new());
    let mut samples =
        vec!["(sample node @ (ineg $I8 x)) (if (is x $I8 1)) (gave node 1)".to_owned()];
    let unseen_by_rules = ["param", "result", "call", "call_indirect", "jump", "return"];
    for &op in Opcode::ALL
        .iter()
        .filter(|op| op.is_basic() && !unseen_by_rules.contains(&op.name()))
    {
        let before = samples.len();
        for &ty in Type::BASIC {
            memory_and_control(op, ty, &mut dice, &mut samples);
            Type::BASIC
                .iter()
                .for_each(|&other| _ = arithmetic(op, ty, other, &mut dice, &mut samples));
        }
        untested.extend((samples.len() == before).then_some(op.name()));
    }
    assert_eq!(
        untested,
        [
            "iconst",
            "f32const",
            "f64const",
            "stack_addr",
            "func_addr",
            "trap",
            "br_table"
        ]
    );
    check("simplify", HARNESS, &samples);
}
