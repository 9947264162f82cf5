//! Passes the values that no register holds in parts, lowest first: through signatures, block
//! parameters and memory.
//!
//! An `i128` becomes two `i64`s, and a long vector becomes the longest vectors that the target has.
//! In a signature it becomes its 128-bit blocks, so that the convention does not depend on the CPU.
//!
//! What is left of such a type is arithmetic on the `iconcat` or `vconcat` of those parts, which the
//! simplifier then takes apart, by the rules of `isle/wide/pairs.isle` and by `rewrite/halves.rs`.

use crate::edit::Editor;
use crate::job::Job;
use isle_ir::{
    AbiParam, Block, Format, Function, Node, Opcode, Purpose, Signature, Span, Type, Value,
};

/// The length of the longest vector that stays whole.
#[derive(Clone, Copy)]
struct Limit(u32);

const IN_SIGNATURES: Limit = Limit(128);

impl Limit {
    /// The type of the halves, if a value of this type must be split.
    fn half(self, ty: Type) -> Option<Type> {
        match ty {
            Type::I128 => Some(Type::I64),
            _ if ty.bits() > self.0 => ty.halved(),
            _ => None,
        }
    }

    /// The types that stand for a value of this type.
    fn parts(self, ty: Type) -> std::iter::RepeatN<Type> {
        let halvings = std::iter::successors(Some(ty), |&ty| self.half(ty));
        let part = halvings.last().unwrap_or(ty);
        std::iter::repeat_n(part, (ty.bits() / part.bits()) as usize)
    }
}

pub fn run(job: &mut Job<'_>) {
    let (function, flow) = (job.body.function(), job.body.flow());
    let limit = Limit(job.support.vector_bits());
    if !has_work(function, limit) {
        return;
    }
    let editor = job.editor.open(function);
    for &block in flow.order() {
        let is_entry = block == Block(0);
        split_params(editor, block, if is_entry { IN_SIGNATURES } else { limit });
        for inst in function[block].body.values() {
            split_instruction(editor, function, inst, limit);
        }
    }
    job.commit();
    job.body.edit_declarations(split_signatures);
}

fn has_work(function: &Function, limit: Limit) -> bool {
    let is_wide = |ty: Type| (ty == Type::I128) | ty.is_long();
    let has_wide = |params: &[AbiParam]| params.iter().any(|param| is_wide(param.ty));
    let mut signatures = function.signatures.iter().chain([&function.signature]);
    let mut types = function.nodes.iter().map(|node| node.ty);
    // Without an early exit, the first search takes many nodes at a step.
    types.clone().fold(false, |found, ty| found | is_wide(ty))
        && types.any(|ty| limit.half(ty).is_some())
        || signatures.any(|signature| has_wide(&signature.params) || has_wide(&signature.results))
}

fn split_signatures(function: &mut Function) {
    if let Some(limit) = &mut function.stack_limit {
        let earlier = &function.signature.params[..limit.param as usize];
        let parts = earlier
            .iter()
            .flat_map(|param| IN_SIGNATURES.parts(param.ty));
        limit.param = parts.count() as u32;
    }
    let parts = |&param: &AbiParam| {
        if IN_SIGNATURES.half(param.ty).is_none() {
            return vec![param];
        }
        let mut parts = Vec::from_iter(IN_SIGNATURES.parts(param.ty).map(AbiParam::from));
        if param.ty == Type::I128 {
            parts[0].purpose = Purpose::LowHalf;
        }
        parts
    };
    for Signature {
        params, results, ..
    } in function
        .signatures
        .iter_mut()
        .chain([&mut function.signature])
    {
        *params = params.iter().flat_map(parts).collect();
        *results = results.iter().flat_map(parts).collect();
    }
}

/// A value of this type, made before `anchor` from the next of `parts`.
fn join(
    editor: &mut Editor,
    anchor: Value,
    ty: Type,
    parts: &mut impl Iterator<Item = Value>,
    limit: Limit,
) -> Value {
    let Some(half) = limit.half(ty) else {
        return parts.next().expect("there is a value for each part");
    };
    let halves = [(); 2].map(|()| join(editor, anchor, half, parts, limit));
    let op = if ty.is_vector() {
        Opcode::Vconcat
    } else {
        Opcode::Iconcat
    };
    editor.insert(anchor, Node::new(op, ty, &halves))
}

/// Replaces the values `old` by the run of nodes from `new` on, joining parts before `anchor`.
fn rejoin(editor: &mut Editor, old: Span, new: Value, anchor: Value, limit: Limit) {
    let mut parts = (new.0..).map(Value);
    for value in old.values() {
        let whole = join(editor, anchor, editor[value].ty, &mut parts, limit);
        editor.replace(value, whole);
    }
}

fn split_params(editor: &mut Editor, block: Block, limit: Limit) {
    let (data, start) = (editor.function[block], editor.function.nodes.len());
    for param in data.params.values() {
        for ty in limit.parts(editor[param].ty) {
            editor.push(editor[param].with_type(ty));
        }
    }
    editor.function.blocks[block.index()].params = Span::new(start, editor.function.nodes.len());
    rejoin(
        editor,
        data.params,
        Value(start as u32),
        Value(data.body.start),
        limit,
    );
}

/// Takes a value apart before `anchor`, and appends its parts.
fn split(editor: &mut Editor, anchor: Value, value: Value, limit: Limit, parts: &mut Vec<Value>) {
    let Some(half) = limit.half(editor[value].ty) else {
        return parts.push(value);
    };
    let steps = if half.is_vector() {
        [(Opcode::Vlow, value), (Opcode::Vhigh, value)]
    } else {
        let count = editor.insert(anchor, Node::constant(Type::I8, 64));
        let shifted = editor.insert(anchor, Node::new(Opcode::Ushr, Type::I128, &[value, count]));
        [(Opcode::Ireduce, value), (Opcode::Ireduce, shifted)]
    };
    for (op, operand) in steps {
        let value = editor.insert(anchor, Node::new(op, half, &[operand]));
        split(editor, anchor, value, limit, parts);
    }
}

fn parts_of(editor: &mut Editor, anchor: Value, values: &[Value], limit: Limit) -> Vec<Value> {
    let mut parts = Vec::new();
    for &value in values {
        split(editor, anchor, value, limit, &mut parts);
    }
    parts
}

fn split_list(editor: &mut Editor, anchor: Value, list: &[Value], limit: Limit) -> Span {
    let (start, parts) = (
        editor.function.lists.len(),
        parts_of(editor, anchor, list, limit),
    );
    editor.function.lists.extend(parts);
    Span::new(start, editor.function.lists.len())
}

fn split_instruction(editor: &mut Editor, function: &Function, inst: Value, limit: Limit) {
    let mut node = function[inst];
    let is_wide = limit.half(node.ty).is_some();
    for edge in node.edges().range() {
        let args = function.list(function.edges[edge].args);
        editor.function.edges[edge].args = split_list(editor, inst, args, limit);
    }
    if !node.list().is_empty() {
        node = node.with_span(split_list(
            editor,
            inst,
            function.list(node.list()),
            IN_SIGNATURES,
        ));
    }
    match node.op.format() {
        Format::Call | Format::CallIndirect => return split_call(editor, function, inst, node),
        Format::Branch | Format::CondTrap if function[node.operand(0)].ty == Type::I128 => {
            let halves = parts_of(editor, inst, node.operands(), limit);
            node.operands_mut()[0] =
                editor.insert(inst, Node::new(Opcode::Bor, Type::I64, &halves));
            node.ty = Type::I64;
        }
        Format::Load(_) if is_wide => {
            let mut loads = Vec::new();
            for load in part_accesses(editor, inst, 0, limit) {
                loads.push(editor.insert(inst, load));
            }
            let whole = join(editor, inst, node.ty, &mut loads.into_iter(), limit);
            return editor.replace(inst, whole);
        }
        Format::Store(_) if is_wide => {
            let parts = parts_of(editor, inst, &[node.operand(0)], limit);
            for (mut store, part) in part_accesses(editor, inst, 1, limit).into_iter().zip(parts) {
                store.set_operand(0, part);
                editor.insert(inst, store);
            }
            return editor.remove(inst);
        }
        // Only a target whose registers hold the vector has these.
        Format::MaskedLoad | Format::MaskedStore => {}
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

/// The accesses to the parts of what `inst` accesses. Its address is this operand.
fn part_accesses(editor: &mut Editor, inst: Value, address: usize, limit: Limit) -> Vec<Node> {
    let whole = editor[inst];
    let access = |(index, ty): (u32, Type)| {
        let mut part = whole.with_type(ty);
        if index > 0 {
            let distance =
                editor.insert(inst, Node::constant(Type::I64, (index * ty.bytes()).into()));
            let further = Node::new(Opcode::Iadd, Type::I64, &[whole.operand(address), distance]);
            part.set_operand(address, editor.insert(inst, further));
        }
        part
    };
    (0..).zip(limit.parts(whole.ty)).map(access).collect()
}

fn split_call(editor: &mut Editor, function: &Function, inst: Value, call: Node) {
    let results = function.results(inst);
    let types: Vec<Type> = (results
        .values()
        .flat_map(|result| IN_SIGNATURES.parts(function[result].ty)))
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
    rejoin(editor, results, made.offset(1), inst, IN_SIGNATURES);
}
