//! Checks shape, types and dominance. Later stages assume all three.

use crate::{AbiParam, Block, Cfg, Format, Function, Node, Opcode, StackSlot, Type};
use crate::{Convention, Purpose, Value, Width};
use std::fmt;

/// The part of a function that is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Its parameters or results.
    Signature,
    /// A stack slot.
    Slot(StackSlot),
    /// A block as a whole.
    Block(Block),
    /// One instruction.
    Instruction(Value),
}

/// Why a function is not well formed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    /// Where the fault is.
    pub place: Place,
    /// What is wrong, for the user.
    pub message: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Place::Signature => write!(f, "{}", self.message),
            Place::Slot(slot) => write!(f, "{slot}: {}", self.message),
            Place::Block(block) => write!(f, "{block}: {}", self.message),
            Place::Instruction(inst) => write!(f, "{inst}: {}", self.message),
        }
    }
}

impl std::error::Error for VerifyError {}

/// Checks that `function` is well formed.
pub fn verify(function: &Function) -> Result<(), VerifyError> {
    Verifier::default().verify(function)
}

type Check = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

fn at(place: Place) -> impl FnOnce(String) -> VerifyError {
    move |message| VerifyError { place, message }
}

/// Scratch space, kept between the functions of a file.
#[derive(Default)]
pub(crate) struct Verifier {
    cfg: Cfg,
    homes: Vec<Option<Block>>,
}

impl Verifier {
    pub(crate) fn verify(&mut self, function: &Function) -> Result<(), VerifyError> {
        check_declarations(function).map_err(at(Place::Signature))?;
        for (index, slot) in function.slots.iter().enumerate() {
            if !slot.align.is_power_of_two() || slot.align > 16 {
                let message = "a stack slot's alignment must be 1, 2, 4, 8 or 16".into();
                return Err(at(Place::Slot(StackSlot(index as u32)))(message));
            }
        }
        self.homes.clear();
        self.homes.resize(function.nodes.len(), None);
        let blocks = (0..function.blocks.len() as u32).map(Block);
        for block in blocks.clone() {
            self.check_block(function, block)
                .map_err(at(Place::Block(block)))?;
        }
        for block in blocks.clone() {
            let last = function.terminator(block);
            check_edges(function, &function[last]).map_err(at(Place::Instruction(last)))?;
        }
        let exits = |block| function[function.terminator(block)].edges();
        // Within one block, dominance is only order.
        if function.blocks.len() > 1 {
            self.cfg
                .compute(function.blocks.len(), &function.edges, exits);
        }
        for block in blocks {
            for inst in function[block].body.values() {
                self.check_instruction(function, block, inst)
                    .map_err(at(Place::Instruction(inst)))?;
            }
        }
        Ok(())
    }

    fn check_block(&mut self, function: &Function, block: Block) -> Check {
        let data = function[block];
        ensure!(data.body.start < data.body.end, "the block is empty");
        for nodes in [data.params, data.body] {
            let homes = self.homes.get_mut(nodes.range());
            ensure!(
                nodes.is_empty()
                    || homes.is_some_and(|homes| homes
                        .iter_mut()
                        .all(|home| home.replace(block).is_none())),
                "the block does not own its nodes"
            );
        }
        let is_param =
            |value: Value| function[value].op == Opcode::Param && function[value].block() == block;
        ensure!(
            data.params.values().all(is_param),
            "a parameter is not a parameter node"
        );
        ensure!(
            function[function.terminator(block)].op.effects().ends(),
            "the block does not end with a jump, branch, return or trap"
        );
        if block == Block(0) {
            let found = data.params.values().map(|param| function[param].ty);
            check_types(
                "the entry block's parameters",
                found,
                types(&function.signature.params),
            )?;
        }
        Ok(())
    }

    #[inline(always)]
    fn check_input(&self, function: &Function, block: Block, inst: Value, input: Value) -> Check {
        let home = self.homes.get(input.index()).copied().flatten();
        let Some(home) = home.filter(|_| function[input].op.has_value()) else {
            return Err("an operand is not a value".into());
        };
        let available = if home == block {
            input < inst || function[input].op == Opcode::Param
        } else {
            !self.cfg.is_reachable(block) || self.cfg.dominates(home, block)
        };
        if available {
            Ok(())
        } else {
            Err(unavailable(function, inst, input))
        }
    }

    fn check_instruction(&self, function: &Function, block: Block, inst: Value) -> Check {
        let node = &function[inst];
        let op = node.op;
        if op == Opcode::Result {
            let owner = node.operand(0);
            let owned = owner < inst && inst.0 - owner.0 <= function[owner].result_nodes();
            ensure!(owned, "a result node follows no instruction that has it");
            return Ok(());
        }
        for &input in node.operands() {
            self.check_input(function, block, inst, input)?;
        }
        if is_plain(function, node) {
            return Ok(());
        }
        if !op.has_value() {
            let is_last = inst == function.terminator(block);
            ensure!(
                !op.effects().ends() || is_last,
                "`{op}` must be the last instruction of its block"
            );
            ensure!(
                function.lists.get(node.list().range()).is_some(),
                "the arguments are missing"
            );
            for input in function.inputs(node).skip(op.arity()) {
                self.check_input(function, block, inst, input)?;
            }
        }
        for result in (1..=node.result_nodes()).map(|index| inst.offset(index)) {
            let present = result.0 < function[block].body.end
                && function[result].op == Opcode::Result
                && function[result].operand(0) == inst;
            ensure!(present, "a result node is missing");
        }
        check_types_of_node(function, node)?;
        check_immediates(function, node)?;
        check_lists(function, inst, node)
    }
}

/// A quick way to accept the commonest nodes, which have no lists and no further results.
#[inline]
fn is_plain(function: &Function, node: &Node) -> bool {
    let operand = |index: usize| function[node.operand(index)].ty;
    let has_right_operands = match node.op.format() {
        Format::Const => node.bits() <= node.ty.mask(),
        Format::Unary => operand(0) == node.ty,
        Format::Binary => operand(0) == node.ty && operand(1) == node.ty,
        Format::Shift => operand(0) == node.ty && operand(1).is_int(),
        Format::Convert(class, width) => {
            class.contains(operand(0)) && width.allows(operand(0), node.ty)
        }
        _ => false,
    };
    has_right_operands && node.op.type_class().contains(node.ty)
}

#[cold]
fn unavailable(function: &Function, inst: Value, input: Value) -> String {
    let earlier = function
        .inputs(&function[inst])
        .take_while(|&other| other != input);
    format!(
        "operand {} is not defined on every path to here",
        1 + earlier.count()
    )
}

fn check_declarations(function: &Function) -> Check {
    ensure!(!function.blocks.is_empty(), "the function has no blocks");
    let declared = function
        .externals
        .iter()
        .all(|f| f.signature.index() < function.signatures.len());
    ensure!(declared, "a function's signature is not declared");
    ensure!(
        [0, function.nodes.len()].contains(&function.locations.len()),
        "there must be one source location for each node, or none"
    );
    let signatures = function.signatures.iter().chain([&function.signature]);
    for list in signatures.flat_map(|signature| [&signature.params, &signature.results]) {
        let is_i64 = |index: usize| list.get(index).is_some_and(|param| param.ty == Type::I64);
        for (index, param) in list.iter().enumerate() {
            match param.purpose {
                Purpose::Normal | Purpose::VmContext => {}
                Purpose::LowHalf => ensure!(
                    is_i64(index) && is_i64(index + 1),
                    "`low_half` marks the first of two i64s"
                ),
                _ => ensure!(
                    is_i64(index),
                    "`{param}` is an address, so its type must be i64"
                ),
            }
        }
    }
    let signatures = function.signatures.iter().chain([&function.signature]);
    let mut results = signatures.flat_map(|signature| &signature.results);
    ensure!(
        !results.any(|result| matches!(result.purpose, Purpose::StructArgument(_))),
        "`sarg` is for parameters, not results"
    );
    if let Some(limit) = &function.stack_limit {
        let param = function.signature.params.get(limit.param as usize);
        ensure!(
            param.is_some_and(|param| param.ty == Type::I64 && param.purpose == Purpose::VmContext),
            "the stack limit must start from a `vmctx` parameter of type i64"
        );
    }
    Ok(())
}

fn check_edges(function: &Function, last: &Node) -> Check {
    let edges = function.edges.get(last.edges().range()).unwrap_or_default();
    let right_count = match last.op {
        Opcode::Jump => edges.len() == 1,
        Opcode::Brif => edges.len() == 2,
        Opcode::BrTable => !edges.is_empty(),
        _ => true,
    };
    ensure!(
        right_count,
        "`{}` has the wrong number of destinations",
        last.op
    );
    for edge in edges {
        ensure!(
            edge.block.index() < function.blocks.len(),
            "a destination does not exist"
        );
        ensure!(
            edge.block != Block(0),
            "the entry block cannot be a destination"
        );
        ensure!(
            function.lists.get(edge.args.range()).is_some(),
            "the block arguments are missing"
        );
    }
    Ok(())
}

fn types(params: &[AbiParam]) -> impl Iterator<Item = Type> + Clone {
    params.iter().map(|param| param.ty)
}

fn check_types(
    what: &str,
    found: impl Iterator<Item = Type> + Clone,
    expected: impl Iterator<Item = Type> + Clone,
) -> Check {
    ensure!(
        found.clone().eq(expected.clone()),
        "{what} have types ({}), but ({}) are expected",
        found.map(Type::name).collect::<Vec<_>>().join(", "),
        expected.map(Type::name).collect::<Vec<_>>().join(", ")
    );
    Ok(())
}

fn check_types_of_node(function: &Function, node: &Node) -> Check {
    let (op, format) = (node.op, node.op.format());
    let ty = function.controlling_type(node);
    ensure!(
        op.type_class().contains(ty),
        "`{op}` is not defined for type {ty}"
    );
    ensure!(
        node.ty == format.node_type(ty),
        "the result of `{op}.{ty}` cannot have type {}",
        node.ty
    );
    for (index, &operand) in node.operands().iter().enumerate() {
        let (class, found) = (format.operand_class(index, ty), function[operand].ty);
        if !class.contains(found) {
            let fault = match class.single() {
                Some(expected) => format!("has type {found}, but {expected} is expected"),
                None => format!("cannot have type {found}"),
            };
            return Err(format!("operand {} of `{op}` {fault}", index + 1));
        }
    }
    if let Format::Convert(_, width) = format {
        let from = function[node.operand(0)].ty;
        let relation = match width {
            Width::Wider => "be wider than",
            Width::Narrower => "be narrower than",
            Width::Same => "be as wide as",
            Width::WiderLanes => "have as many lanes as, and wider lanes than,",
            Width::NarrowerLanes => "have as many lanes as, and narrower lanes than,",
            Width::Free | Width::Lanewise => "have lanes as many and as wide as those of",
        };
        ensure!(
            width.allows(from, ty),
            "the result of `{op}`, {ty}, must {relation} its operand, {from}"
        );
    }
    Ok(())
}

fn check_immediates(function: &Function, node: &Node) -> Check {
    let (op, ty) = (node.op, function.controlling_type(node));
    let constant = || {
        function
            .constants
            .get(node.constant_ref())
            .ok_or("the constant is not declared")
    };
    match op.format() {
        Format::Param => return Err("a parameter is among the instructions".into()),
        Format::Const => ensure!(node.bits() <= ty.mask(), "the constant does not fit {ty}"),
        Format::WideConst => ensure!(
            constant()? <= ty.wide_mask(),
            "the constant does not fit {ty}"
        ),
        Format::Shuffle => {
            let is_valid = constant()?.to_le_bytes().iter().all(|&index| index < 32);
            ensure!(is_valid, "each byte of a shuffle's mask must be below 32");
        }
        Format::ExtractLane | Format::InsertLane => {
            ensure!(
                u32::from(node.lane()) < ty.lanes(),
                "{ty} has no lane {}",
                node.lane()
            );
        }
        Format::AtomicLoad | Format::AtomicStore if node.offset() != 0 => {
            return Err("an atomic access has no offset".into());
        }
        Format::StackAddr => {
            ensure!(
                node.slot().index() < function.slots.len(),
                "the stack slot is not declared"
            );
        }
        Format::FuncAddr | Format::Call | Format::TailCall => {
            ensure!(
                node.func_ref().index() < function.externals.len(),
                "the function is not declared"
            );
        }
        Format::CallIndirect | Format::TailCallIndirect => {
            ensure!(
                node.sig_ref().index() < function.signatures.len(),
                "the signature is not declared"
            );
        }
        Format::Symbol => {
            let symbol = function.symbols.get(node.symbol().index());
            let is_tls = symbol.ok_or("the symbol is not declared")?.tls;
            ensure!(
                is_tls == (op == Opcode::TlsValue),
                "`tls_value` is for the symbols that are declared `tls`, and `symbol_value` for the others"
            );
        }
        _ if matches!(op, Opcode::GetPinnedReg | Opcode::SetPinnedReg) => {
            ensure!(
                function.settings.pinned_register,
                "`{op}` needs `set enable_pinned_reg`"
            );
        }
        format => ensure!(
            format.address_operand().is_none() || function.accesses.knows(node.flags()),
            "the memory flags are not from this function"
        ),
    }
    Ok(())
}

fn check_call(function: &Function, inst: Value, node: &Node) -> Check {
    let (op, signature) = (node.op, function.call_signature(node));
    let is_indirect = matches!(op, Opcode::CallIndirect | Opcode::ReturnCallIndirect);
    let expected = is_indirect
        .then_some(Type::I64)
        .into_iter()
        .chain(types(&signature.params));
    let args = function
        .list(node.list())
        .iter()
        .map(|&arg| function[arg].ty);
    check_types("the arguments", args, expected)?;
    if !op.effects().ends() {
        let results = function
            .results(inst)
            .values()
            .map(|result| function[result].ty);
        return check_types("the results", results, types(&signature.results));
    }
    ensure!(
        [signature.convention, function.signature.convention] == [Convention::Tail; 2],
        "`{op}` needs the `tail` convention, in the caller and in the callee"
    );
    check_types(
        "the callee's results",
        types(&signature.results),
        types(&function.signature.results),
    )
}

/// Checks the values that a node passes on, and its further results.
fn check_lists(function: &Function, inst: Value, node: &Node) -> Check {
    let type_of = |value: &Value| function[*value].ty;
    let op = node.op;
    if op.format().is_call() {
        return check_call(function, inst, node);
    }
    if op == Opcode::Return {
        let results = function.list(node.list()).iter().map(type_of);
        return check_types(
            "the returned values",
            results,
            types(&function.signature.results),
        );
    }
    if node.result_nodes() > 0 {
        ensure!(
            function[inst.offset(1)].ty == Type::I8,
            "an overflow flag has type i8"
        );
    }
    for edge in &function.edges[node.edges().range()] {
        let params = function[edge.block]
            .params
            .values()
            .map(|param| type_of(&param));
        check_types(
            "the block arguments",
            function.list(edge.args).iter().map(type_of),
            params,
        )?;
    }
    Ok(())
}
