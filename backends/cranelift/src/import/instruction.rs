//! One instruction, by its format. A new operation of a known format needs nothing here.

use super::{Importer, vocabulary};
use crate::Declined;
use cranelift_codegen::ir::{self as clif, GlobalValueData, InstructionData};
use isle_llc::ir::{MemFlags, Node, Opcode, Region, Span, Symbol, TrapCode, Type};

impl Importer {
    #[inline]
    pub(super) fn import_instruction(
        &mut self,
        source: &clif::Function,
        inst: clif::Inst,
    ) -> Result<(), Declined> {
        use InstructionData::*;
        let data = &source.dfg.insts[inst];
        let Some(op) = vocabulary::opcode(data.opcode()) else {
            return match data.opcode() {
                clif::Opcode::Nop => Ok(()),
                clif::Opcode::Isplit => self.split(source, inst),
                other => Err(Declined::Operation(other)),
            };
        };
        let results = source.dfg.inst_results(inst);
        let (own_result, further_results) = results.split_at(op.has_value().into());
        // A node without a value has the type of its first operand, if it has operands.
        let typed = (own_result.first())
            .or_else(|| data.arguments(&source.dfg.value_lists)[..op.arity()].first());
        let ty = typed.map_or(Ok(Type::I8), |&value| vocabulary::type_of(source, value))?;
        macro_rules! node {
            ($operands:expr) => {
                Node::new(
                    op,
                    ty,
                    &$operands.map(|operand| self.value(source, operand)),
                )
            };
        }
        let bare = Node::new(op, ty, &[]);
        let node = match *data {
            NullAry { .. } => bare,
            Unary { arg, .. } => node!([arg]),
            Binary { args, .. } => node!(args),
            Ternary { args, .. } => node!(args),
            UnaryImm { imm, .. } => Node::constant(ty, imm.bits() as u64),
            UnaryIeee16 { imm, .. } => Node::constant(ty, imm.bits().into()),
            UnaryIeee32 { imm, .. } => Node::constant(ty, imm.bits().into()),
            UnaryIeee64 { imm, .. } => Node::constant(ty, imm.bits()),
            UnaryConst {
                constant_handle, ..
            } => self.with_bytes(bare, source.dfg.constants.get(constant_handle)),
            Shuffle { args, imm, .. } => {
                let node = node!(args);
                self.with_bytes(node, &source.dfg.immediates[imm])
            }
            BinaryImm8 { arg, imm, .. } => node!([arg]).with_lane(imm),
            TernaryImm8 { args, imm, .. } => node!(args).with_lane(imm),
            IntCompare { args, cond, .. } => {
                let [x, y] = args.map(|operand| self.value(source, operand));
                Node::icmp(vocabulary::int_condition(cond), x, y).with_type(ty)
            }
            FloatCompare { args, cond, .. } => {
                let [x, y] = args.map(|operand| self.value(source, operand));
                Node::fcmp(vocabulary::float_condition(cond), x, y).with_type(ty)
            }
            Trap { code, .. } => bare.with_trap_code(vocabulary::trap_code(code)),
            CondTrap { arg, code, .. } => node!([arg]).with_trap_code(vocabulary::trap_code(code)),
            IntAddTrap { args, code, .. } => {
                node!(args).with_trap_code(vocabulary::trap_code(code))
            }
            Load {
                arg, flags, offset, ..
            } => node!([arg])
                .with_flags(self.flags(source, flags)?)
                .with_offset(offset.into()),
            Store {
                args,
                flags,
                offset,
                ..
            } => node!(args)
                .with_flags(self.flags(source, flags)?)
                .with_offset(offset.into()),
            // Its flags give only the order of lanes, which must not be big-endian.
            LoadNoOffset { arg, flags, .. } if op == Opcode::Bitcast => {
                self.flags(source, flags).map(|_| node!([arg]))?
            }
            LoadNoOffset { arg, flags, .. } => node!([arg]).with_flags(self.flags(source, flags)?),
            StoreNoOffset { args, flags, .. } => node!(args).with_flags(self.flags(source, flags)?),
            AtomicCas { args, flags, .. } => node!(args).with_flags(self.flags(source, flags)?),
            AtomicRmw {
                args,
                flags,
                op: kind,
                ..
            } => node!(args)
                .with_flags(self.flags(source, flags)?)
                .with_atomic_op(vocabulary::atomic(kind)),
            StackAddr {
                stack_slot, offset, ..
            } => bare.with_id(stack_slot.as_u32()).with_offset(offset.into()),
            FuncAddr { func_ref, .. } => bare.with_id(func_ref.as_u32()),
            UnaryGlobalValue { global_value, .. } => self.symbol(source, global_value, bare)?,
            Call { func_ref, .. } => self.call(source, inst, bare.with_id(func_ref.as_u32()))?,
            CallIndirect { sig_ref, .. } => {
                self.call(source, inst, bare.with_id(sig_ref.as_u32()))?
            }
            MultiAry { .. } => bare.with_span(self.list(source, inst)),
            Jump { destination, .. } => bare.with_span(self.edges(source, &[destination])),
            Brif { arg, blocks, .. } => {
                let node = node!([arg]);
                self.branch(source, node, blocks)
            }
            BranchTable { arg, table, .. } => node!([arg])
                .with_span(self.edges(source, source.dfg.jump_tables[table].all_branches())),
            _ => return Err(Declined::Operation(data.opcode())),
        };
        let mut value = self.function.push(node);
        if let [result] = *own_result {
            if self.wants_canonical_nans && op.has_arbitrary_nan() {
                value = self.function.push_canonical_nan(value);
            }
            self.values[result.as_u32() as usize] = value;
        }
        for &result in further_results {
            let ty = vocabulary::type_of(source, result)?;
            self.values[result.as_u32() as usize] =
                self.function.push(Node::new(Opcode::Result, ty, &[value]));
        }
        if !op.effects().is_pure() && !source.srclocs.is_empty() {
            self.locate(source.srcloc(inst));
        }
        Ok(())
    }

    fn with_bytes(&mut self, node: Node, bytes: &clif::ConstantData) -> Node {
        let bits = (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        node.with_constant(self.function.constants.intern(bits))
    }

    /// We have no `isplit`: its halves are reductions, one of them after a shift.
    fn split(&mut self, source: &clif::Function, inst: clif::Inst) -> Result<(), Declined> {
        let (whole, halves) = (source.dfg.inst_args(inst)[0], source.dfg.inst_results(inst));
        let (ty, half) = (
            vocabulary::type_of(source, whole)?,
            vocabulary::type_of(source, halves[0])?,
        );
        let low = self.value(source, whole);
        let count = self
            .function
            .push(Node::constant(Type::I8, half.bits().into()));
        let high = self
            .function
            .push(Node::new(Opcode::Ushr, ty, &[low, count]));
        for (result, part) in halves.iter().zip([low, high]) {
            let node = Node::new(Opcode::Ireduce, half, &[part]);
            self.values[result.as_u32() as usize] = self.function.push(node);
        }
        Ok(())
    }

    fn list(&mut self, source: &clif::Function, inst: clif::Inst) -> Span {
        self.append(source, source.dfg.inst_args(inst).iter().copied())
    }

    #[inline]
    pub(super) fn append(
        &mut self,
        source: &clif::Function,
        list: impl Iterator<Item = clif::Value>,
    ) -> Span {
        let start = self.function.lists.len();
        for value in list {
            let value = self.value(source, value);
            self.function.lists.push(value);
        }
        Span::new(start, self.function.lists.len())
    }

    fn call(
        &mut self,
        source: &clif::Function,
        inst: clif::Inst,
        node: Node,
    ) -> Result<Node, Declined> {
        if source.dfg.user_stack_map_entries(inst).is_some() {
            return Err(Declined::Feature("stack maps"));
        }
        let count = u16::try_from(source.dfg.inst_results(inst).len())
            .map_err(|_| Declined::Feature("a call with over 65,535 results"))?;
        Ok(node
            .with_span(self.list(source, inst))
            .with_result_count(count))
    }

    fn symbol(
        &mut self,
        source: &clif::Function,
        global: clif::GlobalValue,
        node: Node,
    ) -> Result<Node, Declined> {
        let GlobalValueData::Symbol {
            ref name,
            offset,
            colocated,
            tls,
        } = source.global_values[global]
        else {
            return Err(Declined::Feature("a global value that is not a symbol"));
        };
        self.data.push(name.clone());
        let name = self.no_name.clone();
        let address = node.with_id(self.function.symbols.len() as u32);
        self.function.symbols.push(Symbol {
            name,
            colocated,
            tls,
        });
        if offset.bits() == 0 {
            return Ok(address);
        }
        let terms = [address, Node::constant(Type::I64, offset.bits() as u64)];
        let terms = terms.map(|term| self.function.push(term));
        Ok(Node::new(Opcode::Iadd, Type::I64, &terms))
    }

    #[inline]
    fn flags(&mut self, source: &clif::Function, id: clif::MemFlags) -> Result<MemFlags, Declined> {
        match self.flags.get(id.as_u32() as usize) {
            Some(&Some(known)) => Ok(known),
            _ => self.import_flags(source, id),
        }
    }

    fn import_flags(
        &mut self,
        source: &clif::Function,
        id: clif::MemFlags,
    ) -> Result<MemFlags, Declined> {
        let theirs = source.dfg.mem_flags[id];
        if theirs.explicit_endianness() == Some(clif::Endianness::Big) {
            return Err(Declined::Feature("a big-endian access"));
        }
        let region = theirs.alias_region();
        let description = region.map(|region| &*source.dfg.alias_regions[region].description);
        // A heap that may move has its bounds checked at each access, so its length is of no use.
        let is_heap_base =
            theirs.readonly() && description.is_some() && description == self.heap_base_region;
        let promises = [
            (is_heap_base, MemFlags::HEAP_BASE),
            (theirs.notrap(), MemFlags::NOTRAP),
            (theirs.aligned(), MemFlags::ALIGNED),
            (theirs.readonly(), MemFlags::READONLY),
            (theirs.can_move(), MemFlags::CAN_MOVE),
        ];
        let made = promises.into_iter().filter(|promise| promise.0);
        let ours = self.function.accesses.describe(
            made.fold(MemFlags::NONE, |all, promise| all | promise.1),
            theirs
                .trap_code()
                .map_or(TrapCode::HEAP_OOB, vocabulary::trap_code),
            region.map(|region| Region(region.as_u32())),
        );
        let index = id.as_u32() as usize;
        self.flags.resize(self.flags.len().max(index + 1), None);
        self.flags[index] = Some(ours);
        Ok(ours)
    }
}
