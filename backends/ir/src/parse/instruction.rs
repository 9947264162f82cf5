//! Instructions: their results, their types and their operands.

use super::Parser;
use super::scanner::Parsed;
use super::shorthand::{Head, Shorthand, mnemonic};
use crate::{AtomicOp, ConstRef, FloatCC, Format, IntCC, MemFlags, Node, Opcode, Region};
use crate::{SourceLoc, Span, TrapCode, Type, Value};

/// The promises of an access, its trap code and its alias region.
pub(super) type Access = (MemFlags, TrapCode, Option<Region>);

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
        let results = self.instruction(Head {
            op,
            shorthand,
            suffix,
            position,
        })?;
        self.positions
            .nodes
            .resize(self.function.nodes.len(), position as u32);

        if let Some(location) = location {
            self.locate_new_nodes(location);
        }

        if results.len() != self.result_names.len() {
            let (expected, found) = (results.len(), self.result_names.len());
            let name = self.scanner.word_at(position);
            let message = format!("`{name}` has {expected} result(s) here, but {found} are named");
            return Err(self.scanner.error_at(position, message));
        }
        for (result, &(number, position)) in results.values().zip(&self.result_names) {
            self.names
                .define_value(number, result, position, &self.scanner)?;
        }
        Ok(())
    }

    /// Appends the nodes of an instruction, and gives its results.
    #[inline]
    fn instruction(&mut self, head: Head) -> Parsed<Span> {
        let node = match head.shorthand {
            Shorthand::Nothing => return Ok(Span::default()),
            Shorthand::Split => return self.split(head),
            _ => self.operands(head)?,
        };
        let mut inst = self.function.push_instruction(node);
        if self.has_canonical_nans
            && node.op.has_arbitrary_nan()
            && node.op.type_class().contains(node.ty)
        {
            inst = self.function.push_canonical_nan(inst);
        }
        Ok(self.function.results(inst))
    }

    #[inline]
    pub(super) fn value(&mut self) -> Parsed<Value> {
        self.names.value(&mut self.scanner)
    }

    /// The controlling type: written after the opcode, or else that of `operand`.
    #[inline]
    pub(super) fn control_type(&self, head: Head, operand: Option<Value>) -> Parsed<Type> {
        let only = head.op.type_class().implied();
        let inferred = || Some(self.function[self.names.known(operand?)?].ty);
        head.suffix.or_else(inferred).or(only).ok_or_else(|| {
            let op = self.scanner.word_at(head.position);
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
                let mut node = Node::constant(ty, self.scanner.literal(ty)? as u64);
                node.op = op;
                node
            }
            Format::WideConst => {
                let ty = self.control_type(head, None)?;
                if ty.is_long() && op == Opcode::Vconst && self.scanner.peek() != b'c' {
                    return Ok(self.function.vector(ty, &self.scanner.blocks(ty)?));
                }
                Node::new(op, ty, &[]).with_constant(self.wide_constant(ty)?)
            }
            Format::IntCompare => {
                let cc = self.scanner.word("integer condition", IntCC::from_name)?;
                let compared = self.values(head)?;
                Node::icmp(cc, compared.operand(0), compared.operand(1)).with_type(compared.ty)
            }
            Format::FloatCompare => {
                let cc = self.scanner.word("float condition", FloatCC::from_name)?;
                let compared = self.values(head)?;
                Node::fcmp(cc, compared.operand(0), compared.operand(1)).with_type(compared.ty)
            }
            Format::ExtractLane | Format::InsertLane => {
                let node = self.values(head)?;
                self.scanner.expect(",")?;
                node.with_lane(self.scanner.integer("the number of a lane")?)
            }
            Format::Shuffle => {
                let node = self.values(head)?;
                self.scanner.expect(",")?;
                node.with_constant(self.wide_constant(Type::I8X16)?)
            }
            Format::MaskedLoad
            | Format::MaskedStore
            | Format::AtomicLoad
            | Format::AtomicStore
            | Format::AtomicCas => {
                let flags = self.memory_flags()?;
                self.values(head)?.with_flags(flags)
            }
            Format::AtomicRmw => {
                let flags = self.memory_flags()?;
                let operation = self.scanner.word("atomic operation", AtomicOp::from_name)?;
                self.values(head)?
                    .with_flags(flags)
                    .with_atomic_op(operation)
            }
            Format::Marker => plain,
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
                let flags = self.memory_flags()?;
                self.values(head)?
                    .with_flags(flags)
                    .with_offset(self.offset()?)
            }
            Format::Convert(..) => {
                // Only `bitcast` has flags, and both targets are little-endian.
                while op == Opcode::Bitcast && self.scanner.eat_keyword("little") {}
                self.values(head)?
            }
            Format::Nullary => Node::new(op, self.control_type(head, None)?, &[]),
            Format::Symbol => {
                self.global_use((head.shorthand != Shorthand::Global).then_some(op))?
            }
            Format::StackAddr => self.stack_address(self.control_type(head, None)?)?,
            Format::FuncAddr => {
                let node = Node::new(op, self.control_type(head, None)?, &[]);
                node.with_id(self.names.externals.read("fn", &mut self.scanner)?)
            }
            format if format.is_call() => self.call(plain)?,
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
    pub(super) fn values(&mut self, head: Head) -> Parsed<Node> {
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
        let format = head.op.format();
        // Such a node does not keep its suffix, so the verifier cannot check it.
        if format.derives_type() && head.suffix.is_some() {
            let known = self
                .names
                .known(values[0])
                .map(|first| self.function[first].ty);
            if let Some(found) = known.filter(|&found| found != ty) {
                let message = format!("the operands have type {found}, not {ty}");
                return Err(self.scanner.error_at(head.position, message));
            }
        }
        Ok(Node::new(head.op, format.node_type(ty), &values))
    }

    fn memory_flags(&mut self) -> Parsed<MemFlags> {
        let (flags, code, region) = self.access("v")?;
        Ok(self.function.accesses.describe(flags, code, region))
    }

    /// Reads flags, up to a name with this prefix or the operation of an `atomic_rmw`.
    #[inline]
    pub(super) fn access(&mut self, prefix: &str) -> Parsed<Access> {
        let Self { scanner, names, .. } = self;
        let (mut flags, mut code, mut region) = (MemFlags::NONE, TrapCode::HEAP_OOB, None);
        while !scanner.is_at_numbered(prefix) {
            if scanner.is_at_numbered("region") {
                region = Some(Region(names.regions.read("region", scanner)?));
            } else if let Some(flag) = scanner.eat_word(MemFlags::from_name) {
                flags = flags | flag;
            } else if scanner.clone().eat_word(AtomicOp::from_name).is_some() {
                break;
            } else {
                code = scanner.word("memory flag or value", TrapCode::from_name)?;
            }
        }
        Ok((flags, code, region))
    }

    fn trap_code(&mut self) -> Parsed<TrapCode> {
        self.scanner.word("trap code", TrapCode::from_name)
    }

    pub(super) fn offset(&mut self) -> Parsed<i32> {
        self.scanner
            .displacement("an offset that fits 32 signed bits")
    }

    /// Reads a literal, or the name of one that the function declares.
    fn wide_constant(&mut self, ty: Type) -> Parsed<ConstRef> {
        if self.scanner.peek() == b'c' {
            return self
                .names
                .constants
                .read("const", &mut self.scanner)
                .map(ConstRef);
        }
        Ok(self.function.constants.intern(self.scanner.literal(ty)?))
    }

    pub(super) fn stack_address(&mut self, ty: Type) -> Parsed<Node> {
        let slot = self.names.slots.read("ss", &mut self.scanner)?;
        Ok(Node::new(Opcode::StackAddr, ty, &[])
            .with_id(slot)
            .with_offset(self.offset()?))
    }
}
