//! Global values: `gv1 = load.i64 notrap gv0+8`. The IR has none. A use of one is read as the loads
//! and additions that it stands for.

use super::Parser;
use super::instruction::Access;
use super::scanner::Parsed;
use crate::{Node, Opcode, Purpose, StackLimit, Symbol, Type, Value};

/// It bounds the nodes that one use makes.
const MAX_CHAIN: usize = 64;

#[derive(Clone, Copy)]
enum Root {
    /// The position of the `vmctx` parameter.
    Context(u32),
    Symbol(u32),
}

#[derive(Clone, Copy)]
enum Step {
    Load(Type, Access, i32),
    Add(Type, u64),
}

#[derive(Clone)]
pub(super) struct Global {
    root: Root,
    steps: Vec<Step>,
}

impl Parser<'_> {
    /// Reads what follows `gv0 =`.
    pub(super) fn global_definition(&mut self) -> Parsed<Global> {
        let position = self.scanner.position;
        if self.scanner.eat_keyword("vmctx") {
            let mut params = self.function.signature.params.iter();
            let param = params.rposition(|param| param.purpose == Purpose::VmContext);
            let missing = "the function has no `vmctx` parameter";
            let param = param.ok_or_else(|| self.scanner.error_at(position, missing))?;
            return Ok(Global {
                root: Root::Context(param as u32),
                steps: Vec::new(),
            });
        }
        if self.scanner.eat_keyword("symbol") {
            self.positions.declarations.symbols.push(position);
            return self.symbol();
        }
        let is_load = self
            .scanner
            .word("kind of global value", |word| match word {
                "load" => Some(true),
                "iadd_imm" => Some(false),
                _ => None,
            })?;
        self.scanner.expect(".")?;
        let ty = self.scanner.ty()?;
        let access = self.access("gv")?;
        let mut global = self.global()?;
        if global.steps.len() == MAX_CHAIN {
            let message = format!("a global value may depend on at most {MAX_CHAIN} others");
            return Err(self.scanner.error_at(position, message));
        }
        global.steps.push(if is_load {
            Step::Load(ty, access, self.offset()?)
        } else {
            self.scanner.expect(",")?;
            Step::Add(ty, self.scanner.literal(Type::I64)? as u64)
        });
        Ok(global)
    }

    fn symbol(&mut self) -> Parsed<Global> {
        let colocated = self.scanner.eat_keyword("colocated");
        let tls = self.scanner.eat_keyword("tls");
        let name = self.scanner.symbol_name()?.into();
        let root = Root::Symbol(self.function.symbols.len() as u32);
        self.function.symbols.push(Symbol {
            name,
            colocated,
            tls,
        });
        let mut steps = Vec::new();
        if matches!(self.scanner.peek(), b'+' | b'-') {
            steps.push(Step::Add(
                Type::I64,
                self.scanner.literal(Type::I64)? as u64,
            ));
        }
        Ok(Global { root, steps })
    }

    fn global(&mut self) -> Parsed<Global> {
        let index = self.names.globals.read("gv", &mut self.scanner)?;
        Ok(self.globals[index as usize].clone())
    }

    /// Reads what follows `stack_limit =`.
    pub(super) fn stack_limit(&mut self) -> Parsed<StackLimit> {
        let position = self.scanner.position;
        let Global { root, steps } = self.global()?;
        let loads = steps.iter().map(|step| match *step {
            Step::Load(Type::I64, _, offset) => Some(offset),
            _ => None,
        });
        match (root, loads.collect()) {
            (Root::Context(param), Some(loads)) => Ok(StackLimit { param, loads }),
            _ => Err(self.scanner.error_at(
                position,
                "a stack limit must be `vmctx`, or be reached from it by `load.i64`",
            )),
        }
    }

    /// Reads a global value's name, appends all but the last of its nodes, and gives that one.
    /// `op` is the operation for a symbol, unless the symbol is to decide.
    pub(super) fn global_use(&mut self, op: Option<Opcode>) -> Parsed<Node> {
        let Global { root, mut steps } = self.global()?;
        let mut last = match root {
            Root::Symbol(symbol) => {
                let is_tls = self.function.symbols[symbol as usize].tls;
                let implied = if is_tls {
                    Opcode::TlsValue
                } else {
                    Opcode::SymbolValue
                };
                Node::new(op.unwrap_or(implied), Type::I64, &[]).with_id(symbol)
            }
            Root::Context(param) => {
                // The result must be a node of its own, so the bare context has zero added.
                if steps.is_empty() {
                    steps.push(Step::Add(Type::I64, 0));
                }
                // The entry block's parameters are the first nodes.
                self.step(steps.remove(0), Value(param))
            }
        };
        for step in steps {
            let base = self.function.push(last);
            last = self.step(step, base);
        }
        Ok(last)
    }

    fn step(&mut self, step: Step, base: Value) -> Node {
        match step {
            Step::Load(ty, (flags, code, region), offset) => Node::new(Opcode::Load, ty, &[base])
                .with_flags(self.function.accesses.describe(flags, code, region))
                .with_offset(offset),
            Step::Add(ty, bits) => {
                let addend = self.function.push(Node::constant(ty, bits));
                Node::new(Opcode::Iadd, ty, &[base, addend])
            }
        }
    }
}
