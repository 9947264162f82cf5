//! Runs one node.

use super::{Activation, Interpreter, Stop, Transfer, stack_use};
use super::{FIRST_FUNCTION_ADDRESS, FIRST_LIBRARY_ADDRESS, LIBRARY};
use crate::eval::{Blocks, evaluate_long, overflow_flag, signed};
use crate::eval::{
    atomic_update, chosen_edge, evaluate, evaluate_wide, from_lanes, lane, set_bits,
};
use crate::{Format, Function, Node, Opcode, Signature, Span, Type, Value};

impl<'a> Interpreter<'a> {
    pub(super) fn step(
        &mut self,
        frame: &mut Activation<'a>,
    ) -> Result<Option<Transfer<'a>>, Stop> {
        let (function, inst) = (frame.function, frame.position);
        let node = &function[inst];
        frame.position = inst.offset(1);
        let mut operands = [0; 3];
        for (bits, operand) in operands.iter_mut().zip(node.operands()) {
            *bits = frame.values[operand.index()];
        }
        let x = operands[0];
        let first = node.operands().first();
        let from = first.map_or(node.ty, |&first| function[first].ty);
        frame.values[inst.index()] = match node.op.format() {
            Format::Param | Format::Result => return Ok(None),
            format if format.is_call() => return self.call_from(frame, inst),
            Format::MaskedLoad | Format::MaskedStore => {
                return self.access_lanes(frame, inst).map(|()| None);
            }
            _ if (node.ty.is_long() || from.is_long()) && !node.op.effects().ends() => {
                return self.step_long(frame, inst, from).map(|()| None);
            }
            format if format.address_operand().is_some() => {
                self.access(function, node, operands)?
            }
            Format::StackAddr => {
                let slot = frame.slots[node.slot().index()];
                slot.wrapping_add_signed(node.offset().into()).into()
            }
            Format::FuncAddr => self.function_address(function, node)?.into(),
            Format::Symbol => {
                let name = &*function.symbols[node.symbol().index()].name;
                let address = self.addresses.get(name);
                (*address.ok_or_else(|| Stop::UnknownData(name.into()))?).into()
            }
            Format::Nullary => u128::from(match node.op {
                Opcode::GetPinnedReg => self.pinned_register,
                Opcode::GetStackPointer => self.stack_pointer(),
                Opcode::GetFramePointer => self.stack_pointer() + stack_use(function) as u64 - 16,
                // Code has no addresses here, so this is only something other than zero.
                _ => FIRST_LIBRARY_ADDRESS - 1,
            }),
            Format::Consume => {
                self.pinned_register = x as u64;
                return Ok(None);
            }
            Format::Marker if node.op == Opcode::Debugtrap => return Err(Stop::Breakpoint),
            Format::Marker => return Ok(None),
            Format::CondTrap if (x == 0) != (node.op == Opcode::Trapz) => return Ok(None),
            Format::Trap | Format::CondTrap => return Err(Stop::Trap(node.trap_code())),
            Format::Jump | Format::Branch => {
                let edges = &function.edges[node.edges().range()];
                frame.follow(edges[chosen_edge(node, x.try_into().unwrap_or(1))]);
                return Ok(None);
            }
            Format::Return => return Ok(Some(Transfer::Return(frame.read(node.list())))),
            format => {
                if matches!(format, Format::Overflow | Format::Carry) {
                    frame.values[inst.index() + 1] =
                        overflow_flag(node.op, node.ty, operands).into();
                }
                evaluate_wide(node, from, operands, &function.constants).map_err(Stop::Trap)?
            }
        };
        Ok(None)
    }

    /// Runs a node that takes or gives a long vector. Its first operand has the type `from`.
    fn step_long(
        &mut self,
        frame: &mut Activation<'a>,
        inst: Value,
        from: Type,
    ) -> Result<(), Stop> {
        let node = &frame.function[inst];
        let mut operands = [Blocks::default(); 3];
        for (blocks, &operand) in operands.iter_mut().zip(node.operands()) {
            for (block, place) in blocks.iter_mut().zip(frame.places(operand).cycle()) {
                *block = frame.values[place];
            }
        }
        let mut result = Blocks::default();
        if let Some(base) = node.op.format().address_operand() {
            let start = (operands[base][0] as u64).wrapping_add_signed(node.offset().into());
            // An access that would fault changes nothing.
            self.memory.bytes(start, node.ty.bytes() as usize)?;
            for index in 0..node.ty.blocks() {
                let (ty, address) = (node.ty.block(), start + 16 * index as u64);
                match node.op {
                    Opcode::Load => result[index] = self.memory.load(ty, address)?,
                    _ => self.memory.store(ty, address, operands[0][index])?,
                }
            }
        } else {
            let constants = &frame.function.constants;
            result = evaluate_long(node, from, operands, constants).map_err(Stop::Trap)?;
        }
        frame.write(Span::new(inst.index(), inst.index() + 1), &result);
        Ok(())
    }

    /// Runs a masked load or store.
    fn access_lanes(&mut self, frame: &mut Activation<'a>, inst: Value) -> Result<(), Stop> {
        let node = &frame.function[inst];
        let is_store = node.op == Opcode::MaskedStore;
        let [start, mask] = [0, 1]
            .map(|index| frame.values[node.operand(index + usize::from(is_store)).index()] as u64);
        let stored: Vec<usize> = frame.places(node.operand(0)).collect();
        let (ty, one, mut result) = (node.ty.block(), node.ty.lane(), Blocks::default());
        for index in set_bits(mask).take_while(|&index| index < node.ty.lanes()) {
            let address = start.wrapping_add((index * one.bytes()).into());
            let (block, index) = ((index / ty.lanes()) as usize, index % ty.lanes());
            if is_store {
                let bits = lane(ty, frame.values[stored[block]], index);
                self.memory.store(one, address, bits.into())?;
            } else {
                result[block] |= self.memory.load(one, address)? << (index * one.bits());
            }
        }
        frame.write(Span::new(inst.index(), inst.index() + 1), &result);
        Ok(())
    }

    /// Runs a load, a store or an atomic operation, and gives what it read.
    fn access(
        &mut self,
        function: &Function,
        node: &Node,
        operands: [u128; 3],
    ) -> Result<u128, Stop> {
        use Opcode::*;
        let [x, y, z] = operands;
        let stored = function.access_type(node);
        let displaced = |base: u128| (base as u64).wrapping_add_signed(node.access_offset().into());
        if !node.op.has_value() {
            return self.memory.store(stored, displaced(y), x).map(|()| 0);
        }
        let address = displaced(x);
        let old = self.memory.load(stored, address)?;
        let new = match node.op {
            AtomicRmw => atomic_update(node.atomic_op(), stored, old, y),
            AtomicCas if old == y => z,
            // A failed comparison still needs memory that it may write.
            AtomicCas => old,
            Sload8 | Sload16 | Sload32 => {
                return Ok(signed(stored, old) as u128 & node.ty.wide_mask());
            }
            Sload8x8 | Sload16x4 | Sload32x2 => {
                let extended = |index| stored.lane().sign_extend(lane(stored, old, index)) as u64;
                return Ok(from_lanes(node.ty, extended));
            }
            Uload8x8 | Uload16x4 | Uload32x2 => {
                return Ok(from_lanes(node.ty, |index| lane(stored, old, index)));
            }
            _ => return Ok(old),
        };
        self.memory.store(stored, address, new).map(|()| old)
    }

    fn function_address(&self, function: &Function, node: &Node) -> Result<u64, Stop> {
        let name = &*function.externals[node.func_ref().index()].name;
        let address = self.addresses.get(name).copied();
        address.ok_or_else(|| Stop::BadCall(format!("%{name}")))
    }

    fn call_from(
        &self,
        frame: &mut Activation<'a>,
        call: Value,
    ) -> Result<Option<Transfer<'a>>, Stop> {
        let (function, node) = (frame.function, &frame.function[call]);
        let signature = function.call_signature(node);
        let mut args = frame.read(node.list());
        let address = match node.op {
            Opcode::Call | Opcode::ReturnCall => self.function_address(function, node)?,
            _ => args.remove(0) as u64,
        };
        let position = |first: u64| address.wrapping_sub(first) as usize;
        let is_tail = node.op.effects().ends();
        if let Some(&(name, op, ty)) = LIBRARY.get(position(FIRST_LIBRARY_ADDRESS)) {
            if is_tail || !signature.has_types_of(&Signature::new(&vec![ty; op.arity()], &[ty])) {
                return Err(Stop::BadCall(format!("%{name}")));
            }
            let operands = [0, 1, 2].map(|index| args.get(index).map_or(0, |&arg| arg as u64));
            let result = evaluate(&Node::new(op, ty, &[]), ty, operands).map_err(Stop::Trap)?;
            frame.write(function.results(call), &[result.into()]);
            return Ok(None);
        }
        match self.module.functions.get(position(FIRST_FUNCTION_ADDRESS)) {
            Some(callee) if !callee.signature.has_types_of(signature) => {
                Err(Stop::BadCall(format!("%{}", callee.name)))
            }
            Some(callee) if is_tail => Ok(Some(Transfer::TailCall(callee, args))),
            Some(callee) => Ok(Some(Transfer::Call(callee, args))),
            None => Err(Stop::BadCall("at this address".into())),
        }
    }
}
