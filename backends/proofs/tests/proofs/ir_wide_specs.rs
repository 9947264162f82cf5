//! The specs of the operations on `i128`, `f16`, `f128` and vectors, and of the atomic ones,
//! against the interpreter.

use isle_ir::eval::{atomic_update, evaluate_wide, from_lanes, lane, overflow_flag};
use isle_ir::{AtomicOp, Constants, FloatCC, Format, IntCC, Node, Opcode, Type};
use isle_test_kit::Dice;

use crate::samples::check;

const HARNESS: &str = "
    (decl multi sample (Value) Value) (spec (sample node) (provide true))
    (decl pure partial is (Value Type u128) Unit) (extern constructor is is)
    (spec (is x ty bits) (match (= (:ty x) ty) (= (low! x) (conv_to (width! ty) bits))))
    (decl pure partial holding (Type u128) Unit) (extern constructor holding holding)
    (spec (holding ty bits) (match (= (memory! (width! ty) (int2bv 64 16)) (conv_to (width! ty) bits))))
    (decl gave (Value u128) Value) (extern constructor gave gave)
    (spec (gave node bits) (require (is_result_of! node (conv_to (width! (:ty node)) bits))) (provide (= result node)))
    (decl flagged (Value bool) Value) (extern constructor flagged flagged)
    (spec (flagged node flag) (require (= (:flag node) flag)) (provide (= result node)))
    (decl left (Value u128) Value) (extern constructor left left)
    (spec (left node bits) (require (= (:stored node) bits)) (provide (= result node)))";

fn value(dice: &mut Dice, ty: Type) -> u128 {
    match ty.lane() {
        _ if ty.lane().bits() == 128 => {
            u128::from(dice.number(64)) << 64 | u128::from(dice.number(64))
        }
        Type::F32 | Type::F64 => from_lanes(ty, |_| dice.float(ty.lane().bits())),
        _ => from_lanes(ty, |_| dice.number(ty.lane().bits())),
    }
}

fn is(name: &str, ty: Type, bits: u128) -> String {
    format!("(if (is {name} ${ty:?} {bits}))")
}

/// One sample of an arithmetic operation, unless it is none or all its types are basic.
fn arithmetic(op: Opcode, ty: Type, dice: &mut Dice) -> Option<String> {
    use Format::*;
    let format = op.format();
    let (mut node, mut constants) = (
        Node::new(op, format.node_type(ty), &[]),
        Constants::default(),
    );
    let (mut before, mut after) = (String::new(), String::new());
    match format {
        Unary | Binary | Ternary | Shift | Select | Overflow | Carry | Convert(..) | Derive(_)
        | Combine(_) | Splat => {}
        IntCompare => {
            let (cc, x) = (dice.pick(IntCC::ALL), node.operand(0));
            (node, before) = (
                Node::icmp(cc, x, x).with_type(node.ty),
                format!("(IntCC.{cc:?})"),
            );
        }
        FloatCompare => {
            let (cc, x) = (dice.pick(FloatCC::ALL), node.operand(0));
            (node, before) = (
                Node::fcmp(cc, x, x).with_type(node.ty),
                format!("(FloatCC.{cc:?})"),
            );
        }
        ExtractLane | InsertLane => {
            node = node.with_lane(dice.below(ty.lanes()) as u8);
            after = node.lane().to_string();
        }
        Shuffle => {
            let mask = from_lanes(ty, |_| dice.below(32).into());
            (node, after) = (node.with_constant(constants.intern(mask)), mask.to_string());
        }
        _ => return None,
    }
    let mut types = Vec::new();
    for index in 0..op.arity() {
        let suits = |&from: &Type| !matches!(format, Convert(_, width) if !width.allows(from, ty));
        let choices: Vec<Type> = format
            .operand_class(index, ty)
            .types()
            .filter(suits)
            .collect();
        types.push((!choices.is_empty()).then(|| dice.pick(&choices))?);
    }
    if types.iter().chain([&node.ty]).any(|ty| ty.is_long()) {
        return None;
    }
    if op.is_basic() && types.iter().chain([&ty]).all(|ty| ty.is_basic()) {
        return None;
    }
    let (mut operands, mut names, mut guards) = ([0; 3], String::new(), String::new());
    for (index, &ty) in types.iter().enumerate() {
        operands[index] = value(dice, ty);
        names += &format!(" v{index}");
        guards += &is(&format!("v{index}"), ty, operands[index]);
    }
    let bits = evaluate_wide(&node, types[0], operands, &constants).unwrap();
    let mut outcome = format!("(gave node {bits})");
    if node.result_nodes() > 0 {
        outcome = format!("(flagged {outcome} {})", overflow_flag(op, ty, operands));
    }
    Some(format!(
        "(sample node @ ({op} ${:?} {before}{names} {after})) {guards} {outcome}",
        node.ty
    ))
}

/// Samples of an access that reads from the address 16.
fn reads(op: Opcode, ty: Type, dice: &mut Dice) -> Vec<String> {
    let held = match op.format() {
        Format::Load(Some(held)) => held,
        _ => ty,
    };
    let [old, x] = [held, ty].map(|ty| value(dice, ty));
    let sample = |operands: &str, guards: &str, outcome: &str| {
        let address = is("p", Type::I64, 16);
        format!(
            "(sample node @ ({op} ${ty:?} _ {operands})) {address} {guards} (if (holding ${held:?} {old})) {outcome}"
        )
    };
    let leaves = |new: u128| format!("(left (gave node {old}) {new})");
    match op.format() {
        Format::Load(None) if !ty.is_basic() => {
            vec![sample("p 0", "", &format!("(gave node {old})"))]
        }
        Format::Load(Some(_)) if ty.is_vector() => {
            let extended = from_lanes(ty, |index| match lane(held, old, index) {
                bits if op.name().starts_with('s') => held.lane().sign_extend(bits) as u64,
                bits => bits,
            });
            vec![sample("p 0", "", &format!("(gave node {extended})"))]
        }
        Format::AtomicLoad if ty.is_int() => vec![sample("p", "", &format!("(gave node {old})"))],
        Format::AtomicRmw if ty.is_int() => {
            Vec::from_iter(AtomicOp::ALL.iter().map(|&operation| {
                let new = atomic_update(operation, ty, old, x);
                sample(
                    &format!("(AtomicOp.{operation:?}) p x"),
                    &is("x", ty, x),
                    &leaves(new),
                )
            }))
        }
        Format::AtomicCas if ty.is_int() => {
            Vec::from([(old, x), (old ^ 1, old)].map(|(expected, new)| {
                sample(
                    "p e x",
                    &(is("e", ty, expected) + &is("x", ty, x)),
                    &leaves(new),
                )
            }))
        }
        _ => Vec::new(),
    }
}

#[test]
fn each_wide_operation_agrees_with_the_interpreter() {
    let mut dice = Dice::default();
    let mut samples = vec![format!(
        "(sample node @ (ineg $I8X2 x)) {} (gave node 1)",
        is("x", Type::I8X2, 1)
    )];
    for &op in Opcode::ALL {
        for ty in op.type_class().types().filter(|ty| !ty.is_long()) {
            samples.extend((0..2).filter_map(|_| arithmetic(op, ty, &mut dice)));
            samples.extend(reads(op, ty, &mut dice));
        }
    }
    check("wide", HARNESS, &samples);
}
