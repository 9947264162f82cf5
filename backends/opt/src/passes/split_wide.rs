//! Passes every `i128` as two `i64`s, low first: through signatures, block parameters and memory.
//!
//! What is left of the type is arithmetic on `iconcat`s of those halves, which the rules of
//! `isle/wide/pairs.isle` then take apart.

use crate::edit::Editor;
use crate::job::Job;
use isle_ir::{
    AbiParam, Block, Format, Function, Node, Opcode, Purpose, Signature, Span, Type, Value,
};

pub fn run(job: &mut Job<'_>) {
    let (function, flow) = (job.body.function(), job.body.flow());
    if !mentions_i128(function) {
        return;
    }
    let editor = job.editor.open(function);
    for &block in flow.order() {
        split_params(editor, block);
        for inst in function[block].body.values() {
            split_instruction(editor, function, inst);
        }
    }
    job.commit();
    job.body.edit_declarations(split_signatures);
}

fn mentions_i128(function: &Function) -> bool {
    let has_wide = |params: &[AbiParam]| params.iter().any(|param| param.ty == Type::I128);
    let is_wide =
        |signature: &Signature| has_wide(&signature.params) || has_wide(&signature.results);
    // Without an early exit, the search takes many nodes at a step.
    let in_code =
        (function.nodes.iter()).fold(false, |found, node| found | (node.ty == Type::I128));
    in_code || is_wide(&function.signature) || function.signatures.iter().any(is_wide)
}

fn split_signatures(function: &mut Function) {
    if let Some(limit) = &mut function.stack_limit {
        let earlier = &function.signature.params[..limit.param as usize];
        limit.param += earlier
            .iter()
            .filter(|param| param.ty == Type::I128)
            .count() as u32;
    }
    let halves = |&param: &AbiParam| {
        let high = AbiParam::from(Type::I64);
        let low = AbiParam {
            purpose: Purpose::LowHalf,
            ..high
        };
        if param.ty == Type::I128 {
            vec![low, high]
        } else {
            vec![param]
        }
    };
    for Signature {
        params, results, ..
    } in function
        .signatures
        .iter_mut()
        .chain([&mut function.signature])
    {
        *params = params.iter().flat_map(halves).collect();
        *results = results.iter().flat_map(halves).collect();
    }
}

/// The types that stand for a value of this type.
fn parts(ty: Type) -> impl Iterator<Item = Type> {
    let (part, count) = if ty == Type::I128 {
        (Type::I64, 2)
    } else {
        (ty, 1)
    };
    std::iter::repeat_n(part, count)
}

/// Replaces the values `old` by the run of nodes from `new` on, joining halves before `anchor`.
fn rejoin(editor: &mut Editor, old: Span, mut new: Value, anchor: Value) {
    for value in old.values() {
        let mut whole = new;
        if editor[value].ty == Type::I128 {
            new = new.offset(1);
            whole = editor.insert(
                anchor,
                Node::new(Opcode::Iconcat, Type::I128, &[whole, new]),
            );
        }
        editor.replace(value, whole);
        new = new.offset(1);
    }
}

fn split_params(editor: &mut Editor, block: Block) {
    let (data, start) = (editor.function[block], editor.function.nodes.len());
    for param in data.params.values() {
        for ty in parts(editor[param].ty) {
            editor.push(editor[param].with_type(ty));
        }
    }
    editor.function.blocks[block.index()].params = Span::new(start, editor.function.nodes.len());
    rejoin(
        editor,
        data.params,
        Value(start as u32),
        Value(data.body.start),
    );
}

fn halves(editor: &mut Editor, anchor: Value, value: Value) -> [Value; 2] {
    let count = editor.insert(anchor, Node::constant(Type::I8, 64));
    let shifted = editor.insert(anchor, Node::new(Opcode::Ushr, Type::I128, &[value, count]));
    [value, shifted].map(|it| editor.insert(anchor, Node::new(Opcode::Ireduce, Type::I64, &[it])))
}

fn split_list(editor: &mut Editor, anchor: Value, list: &[Value]) -> Span {
    let start = editor.function.lists.len();
    for &value in list {
        if editor[value].ty == Type::I128 {
            let halves = halves(editor, anchor, value);
            editor.function.lists.extend(halves);
        } else {
            editor.function.lists.push(value);
        }
    }
    Span::new(start, editor.function.lists.len())
}

fn split_instruction(editor: &mut Editor, function: &Function, inst: Value) {
    let mut node = function[inst];
    let is_wide = node.ty == Type::I128;
    for edge in node.edges().range() {
        let args = function.list(function.edges[edge].args);
        editor.function.edges[edge].args = split_list(editor, inst, args);
    }
    if !node.list().is_empty() {
        node = node.with_span(split_list(editor, inst, function.list(node.list())));
    }
    match node.op.format() {
        Format::Call | Format::CallIndirect => return split_call(editor, function, inst, node),
        Format::Branch | Format::CondTrap if function[node.operand(0)].ty == Type::I128 => {
            let halves = halves(editor, inst, node.operand(0));
            node.operands_mut()[0] =
                editor.insert(inst, Node::new(Opcode::Bor, Type::I64, &halves));
            node.ty = Type::I64;
        }
        Format::Load(_) if is_wide => {
            let halves = word_accesses(editor, inst, 0).map(|load| editor.insert(inst, load));
            node = Node::new(Opcode::Iconcat, Type::I128, &halves);
        }
        Format::Store(_) if is_wide => {
            let halves = halves(editor, inst, node.operand(0));
            let [mut low, mut high] = word_accesses(editor, inst, 1);
            [low.operands_mut()[0], high.operands_mut()[0]] = halves;
            editor.insert(inst, low);
            node = high;
        }
        // It must stay one access, so its bits travel together.
        format if is_wide && format.address_operand().is_some() => {
            for operand in node.operands_mut() {
                if function[*operand].ty == Type::I128 {
                    *operand =
                        editor.insert(inst, Node::new(Opcode::Bitcast, Type::I64X2, &[*operand]));
                }
            }
            node.ty = Type::I64X2;
            if node.op.has_value() {
                node = Node::new(Opcode::Bitcast, Type::I128, &[editor.insert(inst, node)]);
            }
        }
        _ => {}
    }
    editor.function.nodes[inst.index()] = node;
}

/// The accesses to the halves of what `inst` accesses. Its address is this operand.
fn word_accesses(editor: &mut Editor, inst: Value, address: usize) -> [Node; 2] {
    let low = editor[inst].with_type(Type::I64);
    let eight = editor.insert(inst, Node::constant(Type::I64, 8));
    let further = Node::new(Opcode::Iadd, Type::I64, &[low.operand(address), eight]);
    let mut high = low;
    high.operands_mut()[address] = editor.insert(inst, further);
    [low, high]
}

fn split_call(editor: &mut Editor, function: &Function, inst: Value, call: Node) {
    let results = function.results(inst);
    let types: Vec<Type> = (results
        .values()
        .flat_map(|result| parts(function[result].ty)))
    .collect();
    // A call with too many results keeps its type, and is refused like any other operation.
    let Ok(count) = u16::try_from(types.len()) else {
        return;
    };
    let made = editor.insert(inst, call.with_result_count(count));
    for ty in types {
        editor.insert(inst, Node::new(Opcode::Result, ty, &[made]));
    }
    editor.remove(inst);
    rejoin(editor, results, made.offset(1), inst);
}
