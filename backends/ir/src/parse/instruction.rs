//! Instructions, and the shorthands that stand for two of them.

use super::Parser;
use super::scanner::Parsed;
use crate::{Edge, FloatCC, Format, IntCC, MemFlags, Node, Opcode, Span, TrapCode, Type};
use crate::{Region, SourceLoc, TypeClass, Value};

/// How a mnemonic departs from its opcode's own format.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shorthand {
    None,
    /// `iadd_imm v0, 1`
    Immediate,
    /// `irsub_imm v0, 1`
    ReversedImmediate,
    /// `band_not v0, v1`
    Inverted,
    /// `stack_load.i32 ss0+4`
    Stack,
}

fn mnemonic(word: &str) -> Option<(Opcode, Shorthand)> {
    use Opcode::*;
    if let Some(op) = Opcode::from_name(word) {
        return (!matches!(op, Param | Result)).then_some((op, Shorthand::None));
    }
    Some(match word {
        "global_value" => (SymbolValue, Shorthand::None),
        "stack_load" => (Load, Shorthand::Stack),
        "stack_store" => (Store, Shorthand::Stack),
        "irsub_imm" => (Isub, Shorthand::ReversedImmediate),
        "band_not" => (Band, Shorthand::Inverted),
        "bor_not" => (Bor, Shorthand::Inverted),
        "bxor_not" => (Bxor, Shorthand::Inverted),
        _ => match Opcode::from_name(word.strip_suffix("_imm")?)? {
            op @ (Iadd | Imul | Udiv | Sdiv | Urem | Srem | Band | Bor | Bxor | Ishl | Ushr
            | Sshr | Rotl | Rotr | Icmp) => (op, Shorthand::Immediate),
            _ => return None,
        },
    })
}

/// What stands before an instruction's operands.
#[derive(Clone, Copy)]
struct Head {
    op: Opcode,
    shorthand: Shorthand,
    suffix: Option<Type>,
    position: usize,
}

impl Parser<'_> {
    /// Reads an instruction or an alias.
    pub(super) fn statement(&mut self) -> Parsed<()> {
        self.result_names.clear();
        let mut location = None;
        if self.scanner.eat("@") {
            let hexadecimal = |digits| u32::from_str_radix(digits, 16).ok();
            location = Some(SourceLoc(
                self.scanner.word("source location", hexadecimal)?,
            ));
            self.locate_new_nodes(SourceLoc::NONE);
        }
        let position = self.scanner.position;
        if let Some(number) = self.scanner.eat_numbered("v") {
            if self.scanner.eat("->") {
                let value = self.value()?;
                return self
                    .names
                    .define_value(number, value, position, &self.scanner);
            }
            self.result_names.push((number, position));
            while self.scanner.eat(",") {
                let position = self.scanner.position;
                self.result_names
                    .push((self.scanner.numbered("v")?, position));
            }
            self.scanner.expect("=")?;
        }
        let position = self.scanner.position;
        let (op, shorthand) = self.scanner.word("instruction", mnemonic)?;
        let suffix = if self.scanner.eat(".") {
            Some(self.scanner.ty()?)
        } else {
            None
        };
        let node = self.operands(Head {
            op,
            shorthand,
            suffix,
            position,
        })?;
        let inst = self.function.push_instruction(node);
        self.positions
            .nodes
            .resize(self.function.nodes.len(), position as u32);

        if let Some(location) = location {
            self.locate_new_nodes(location);
        }

        let results = self.function.results(inst);
        if results.len() != self.result_names.len() {
            let (expected, found) = (results.len(), self.result_names.len());
            let message = format!("`{op}` has {expected} result(s) here, but {found} are named");
            return Err(self.scanner.error_at(position, message));
        }
        for (result, &(number, position)) in results.values().zip(&self.result_names) {
            self.names
                .define_value(number, result, position, &self.scanner)?;
        }
        Ok(())
    }

    #[inline]
    fn value(&mut self) -> Parsed<Value> {
        self.names.value(&mut self.scanner)
    }

    /// The controlling type: written after the opcode, or else that of `operand`.
    #[inline]
    fn control_type(&self, head: Head, operand: Option<Value>) -> Parsed<Type> {
        let only = match head.op.type_class() {
            TypeClass::Only(ty) => Some(ty),
            _ => None,
        };
        let inferred = || Some(self.function[self.names.known(operand?)?].ty);
        head.suffix.or_else(inferred).or(only).ok_or_else(|| {
            let op = head.op;
            let reason = if operand.is_some() {
                "its operand is not defined above, so "
            } else {
                ""
            };
            self.scanner.error_at(
                head.position,
                format!("{reason}`{op}` needs a type, as in `{op}.i32`"),
            )
        })
    }

    fn operands(&mut self, head: Head) -> Parsed<Node> {
        let op = head.op;
        let plain = Node::new(op, Type::I8, &[]);
        Ok(match op.format() {
            Format::Const => {
                let ty = self.control_type(head, None)?;
                let mut node = Node::constant(ty, self.scanner.literal(ty)?);
                node.op = op;
                node
            }
            Format::IntCompare => {
                let cc = self.scanner.word("integer condition", IntCC::from_name)?;
                let compared = self.comparison(head)?;
                Node::icmp(cc, compared.operand(0), compared.operand(1))
            }
            Format::FloatCompare => {
                let cc = self.scanner.word("float condition", FloatCC::from_name)?;
                let compared = self.comparison(head)?;
                Node::fcmp(cc, compared.operand(0), compared.operand(1))
            }
            Format::BinaryTrap | Format::CondTrap => {
                let node = self.values(head)?;
                self.scanner.expect(",")?;
                node.with_trap_code(self.trap_code()?)
            }
            Format::Trap => plain.with_trap_code(self.trap_code()?),
            Format::Load(_) | Format::Store(_) if head.shorthand == Shorthand::Stack => {
                self.stack_access(head)?
            }
            Format::Load(_) | Format::Store(_) => {
                let flags = self.memory_flags("v")?;
                self.values(head)?
                    .with_flags(flags)
                    .with_offset(self.offset()?)
            }
            Format::Convert(..) => {
                // Only `bitcast` has flags, and they matter only between vector types.
                while op == Opcode::Bitcast && self.scanner.eat_keyword("little") {}
                self.values(head)?
            }
            Format::Nullary => Node::new(op, self.control_type(head, None)?, &[]),
            Format::Symbol => self.global_use(op)?,
            Format::StackAddr => self.stack_address(self.control_type(head, None)?)?,
            Format::FuncAddr => {
                let node = Node::new(op, self.control_type(head, None)?, &[]);
                node.with_id(self.names.externals.read("fn", &mut self.scanner)?)
            }
            Format::Call | Format::CallIndirect => self.call(plain)?,
            Format::Jump | Format::Branch => self.branch(head)?,
            Format::Return => {
                let start = self.function.lists.len();
                let mut more = self.scanner.peek() == b'v';
                while more {
                    let value = self.value()?;
                    self.function.lists.push(value);
                    more = self.scanner.eat(",");
                }
                plain.with_span(Span::new(start, self.function.lists.len()))
            }
            _ => self.values(head)?,
        })
    }

    /// Reads the node's own operands.
    #[inline]
    fn values(&mut self, head: Head) -> Parsed<Node> {
        let mut values = [self.value()?, Value(0), Value(0)];
        for index in 1..head.op.arity() {
            self.scanner.expect(",")?;
            values[index] = match head.shorthand {
                Shorthand::None => self.value()?,
                _ => self.implied_operand(head, values[0])?,
            };
        }
        let ty = match head.op {
            Opcode::Fpromote => head.suffix.unwrap_or(Type::F64),
            Opcode::Fdemote => head.suffix.unwrap_or(Type::F32),
            op => self.control_type(head, op.controlling_operand().map(|index| values[index]))?,
        };
        if head.shorthand == Shorthand::ReversedImmediate {
            values.swap(0, 1);
        }
        Ok(Node::new(head.op, ty, &values))
    }

    /// Makes the instruction that a shorthand leaves out.
    fn implied_operand(&mut self, head: Head, first: Value) -> Parsed<Value> {
        let ty = self.control_type(head, Some(first))?;
        let node = match head.shorthand {
            Shorthand::Inverted => Node::new(Opcode::Bnot, ty, &[self.value()?]),
            // A count is taken modulo the width, so its high bits do not matter.
            _ if head.op.format() == Format::Shift => {
                Node::constant(ty.as_int(), self.scanner.literal(Type::I64)?)
            }
            _ => Node::constant(ty.as_int(), self.scanner.literal(ty.as_int())?),
        };
        Ok(self.function.push(node))
    }

    /// A comparison node does not keep its suffix, so the verifier cannot check it.
    fn comparison(&mut self, head: Head) -> Parsed<Node> {
        let node = self.values(head)?;
        match self
            .names
            .known(node.operand(0))
            .map(|first| self.function[first].ty)
        {
            Some(ty) if ty != node.ty => {
                let message = format!("the operands have type {ty}, not {}", node.ty);
                Err(self.scanner.error_at(head.position, message))
            }
            _ => Ok(node),
        }
    }

    /// Reads flags up to a name with this prefix.
    pub(super) fn memory_flags(&mut self, prefix: &str) -> Parsed<MemFlags> {
        let Self { scanner, names, .. } = self;
        let (mut flags, mut code, mut region) = (MemFlags::NONE, TrapCode::HEAP_OOB, None);
        while scanner.clone().eat_numbered(prefix).is_none() {
            if let Some(flag) = scanner.eat_word(MemFlags::from_name) {
                flags = flags | flag;
            } else if scanner.clone().eat_numbered("region").is_some() {
                region = Some(Region(names.regions.read("region", scanner)?));
            } else {
                code = scanner.word("memory flag or value", TrapCode::from_name)?;
            }
        }
        Ok(self.function.accesses.describe(flags, code, region))
    }

    fn trap_code(&mut self) -> Parsed<TrapCode> {
        self.scanner.word("trap code", TrapCode::from_name)
    }

    pub(super) fn offset(&mut self) -> Parsed<i32> {
        match self.scanner.peek() {
            b'+' | b'-' => self.scanner.integer("an offset that fits 32 signed bits"),
            _ => Ok(0),
        }
    }

    fn stack_address(&mut self, ty: Type) -> Parsed<Node> {
        let slot = self.names.slots.read("ss", &mut self.scanner)?;
        Ok(Node::new(Opcode::StackAddr, ty, &[])
            .with_id(slot)
            .with_offset(self.offset()?))
    }

    fn stack_access(&mut self, head: Head) -> Parsed<Node> {
        let stored = if head.op == Opcode::Store {
            Some(self.value()?)
        } else {
            None
        };
        if stored.is_some() {
            self.scanner.expect(",")?;
        }
        let position = self.scanner.position;
        let address = self.stack_address(Type::I64)?;
        let ty = self.control_type(head, stored)?;
        let size = self.function.slots[address.slot().index()].size;
        if !u32::try_from(address.offset()).is_ok_and(|offset| offset + ty.bytes() <= size) {
            let message = format!("this {ty} lies outside the slot's {size} bytes");
            return Err(self.scanner.error_at(position, message));
        }
        let address = self.function.push(address);
        let node = match stored {
            Some(stored) => Node::new(head.op, ty, &[stored, address]),
            None => Node::new(head.op, ty, &[address]),
        };
        Ok(node.with_flags(MemFlags::NOTRAP))
    }

    /// Reads values up to a closing parenthesis, into the function's lists.
    fn arguments(&mut self) -> Parsed<()> {
        let Self {
            scanner,
            names,
            function,
            ..
        } = self;
        scanner.list(")", |scanner| {
            names.value(scanner).map(|value| function.lists.push(value))
        })
    }

    fn call(&mut self, node: Node) -> Parsed<Node> {
        let start = self.function.lists.len();
        let id = if node.op == Opcode::Call {
            self.names.externals.read("fn", &mut self.scanner)?
        } else {
            let signature = self.names.signatures.read("sig", &mut self.scanner)?;
            self.scanner.expect(",")?;
            let callee = self.value()?;
            self.function.lists.push(callee);
            signature
        };
        self.scanner.expect("(")?;
        self.arguments()?;
        let node = node
            .with_id(id)
            .with_span(Span::new(start, self.function.lists.len()));
        Ok(node.with_result_count(self.function.call_signature(&node).results.len() as u16))
    }

    fn edge(&mut self) -> Parsed<()> {
        let block = self.names.block(&mut self.scanner)?;
        let start = self.function.lists.len();
        if self.scanner.eat("(") {
            self.arguments()?;
        }
        let args = Span::new(start, self.function.lists.len());
        self.function.edges.push(Edge { block, args });
        Ok(())
    }

    fn branch(&mut self, head: Head) -> Parsed<Node> {
        let mut node = Node::new(head.op, Type::I8, &[]);
        let start = self.function.edges.len();
        if head.op != Opcode::Jump {
            node = self.values(head)?;
            self.scanner.expect(",")?;
            self.edge()?;
            self.scanner.expect(",")?;
        }
        if head.op == Opcode::BrTable {
            self.scanner.expect("[")?;
            while !self.scanner.eat("]") {
                self.edge()?;
                if self.scanner.peek() != b']' {
                    self.scanner.expect(",")?;
                }
            }
        } else {
            self.edge()?;
        }
        Ok(node.with_span(Span::new(start, self.function.edges.len())))
    }
}
