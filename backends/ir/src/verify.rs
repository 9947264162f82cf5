//! Checks shape, types and dominance. Later stages assume all three.

use crate::{AbiParam, Block, Cfg, Format, Function, Node, Opcode, StackSlot, Type};
use crate::{Purpose, TypeClass, Value, Width};
use std::fmt;

/// The part of a function that is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Signature,
    Slot(StackSlot),
    Block(Block),
    Instruction(Value),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub place: Place,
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
        self.cfg
            .compute(function.blocks.len(), &function.edges, exits);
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
        for value in data.params.values().chain(data.body.values()) {
            let home = self.homes.get_mut(value.index());
            ensure!(
                home.is_some_and(|home| home.replace(block).is_none()),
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

    #[inline]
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
        ensure!(
            available,
            "operand {} is not defined on every path to here",
            1 + function
                .inputs(&function[inst])
                .take_while(|&other| other != input)
                .count()
        );
        Ok(())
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
        check_operand_types(function, inst, node)
    }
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

fn check_operand_types(function: &Function, inst: Value, node: &Node) -> Check {
    let op = node.op;
    let type_of = |value: &Value| function[*value].ty;
    let operand = |index: usize| function[node.operand(index)].ty;
    let expect = |index: usize, class: TypeClass| {
        let found = operand(index);
        match class {
            _ if class.contains(found) => Ok(()),
            TypeClass::Only(ty) => Err(format!(
                "operand {} of `{op}` has type {found}, but {ty} is expected",
                index + 1
            )),
            _ => Err(format!(
                "operand {} of `{op}` cannot have type {found}",
                index + 1
            )),
        }
    };
    let is_compare = matches!(op.format(), Format::IntCompare | Format::FloatCompare);
    let ty = if is_compare { operand(0) } else { node.ty };
    ensure!(
        op.type_class().contains(ty),
        "`{op}` is not defined for type {ty}"
    );
    ensure!(
        !is_compare || node.ty == Type::I8,
        "a comparison has type i8"
    );
    let same = TypeClass::Only(ty);
    let address = TypeClass::Only(Type::I64);
    match op.format() {
        Format::Param | Format::Result => {
            return Err("a parameter is among the instructions".into());
        }
        Format::Const => ensure!(node.bits() <= ty.mask(), "the constant does not fit {ty}"),
        Format::Shift => expect(0, same).and(expect(1, TypeClass::Int))?,
        Format::Checksum => expect(0, TypeClass::Int).and(expect(1, same))?,
        Format::Select => expect(0, TypeClass::Int)
            .and(expect(1, same))
            .and(expect(2, same))?,
        Format::Convert(class, width) => {
            expect(0, class)?;
            let from = operand(0);
            let (allowed, relation) = match width {
                Width::Wider => (ty.bits() > from.bits(), "wider than"),
                Width::Narrower => (ty.bits() < from.bits(), "narrower than"),
                Width::Same => (ty.bits() == from.bits(), "as wide as"),
                Width::Free => (true, ""),
            };
            ensure!(
                allowed,
                "the result of `{op}`, {ty}, must be {relation} its operand, {from}"
            );
        }
        Format::Load(_) | Format::Store(_) if !function.accesses.knows(node.flags()) => {
            return Err("the memory flags are not from this function".into());
        }
        Format::Symbol => {
            let symbol = function.symbols.get(node.symbol().index());
            ensure!(symbol.is_some(), "the symbol is not declared");
        }
        Format::Load(_) => expect(0, address)?,
        Format::Store(_) => expect(0, same).and(expect(1, address))?,
        Format::StackAddr => {
            ensure!(
                node.slot().index() < function.slots.len(),
                "the stack slot is not declared"
            );
        }
        Format::FuncAddr | Format::Call if node.func_ref().index() >= function.externals.len() => {
            return Err("the function is not declared".into());
        }
        Format::CallIndirect if node.sig_ref().index() >= function.signatures.len() => {
            return Err("the signature is not declared".into());
        }
        Format::Call | Format::CallIndirect => {
            let signature = function.call_signature(node);
            let callee = (op == Opcode::CallIndirect).then_some(Type::I64);
            let args = function.list(node.list()).iter().map(type_of);
            check_types(
                "the arguments",
                args,
                callee.into_iter().chain(types(&signature.params)),
            )?;
            let results = function
                .results(inst)
                .values()
                .map(|result| type_of(&result));
            check_types("the results", results, types(&signature.results))?;
        }
        Format::Return => {
            let results = function.list(node.list()).iter().map(type_of);
            check_types(
                "the returned values",
                results,
                types(&function.signature.results),
            )?;
        }
        _ => (0..op.arity()).try_for_each(|index| expect(index, same))?,
    }
    if op.format() == Format::Overflow {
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
