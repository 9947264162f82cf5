//! Edges, and branches that lead only to a trap.
//!
//! When it optimises, Cranelift makes such a branch a conditional trap, which has the branch's
//! source location and not the trap's. We do the same, so that backtraces agree.

use super::{Importer, vocabulary};
use cranelift_codegen::ir::{self as clif, InstructionData};
use isle_llc::ir::{Block, Edge, Node, Opcode, Span, TrapCode, Type};

/// The trap that ends `block`, if nothing before it has an effect.
pub(super) fn only_trap(source: &clif::Function, block: clif::Block) -> Option<TrapCode> {
    let mut backwards = source.layout.block_insts(block).rev();
    let InstructionData::Trap { code, .. } = source.dfg.insts[backwards.next()?] else {
        return None;
    };
    let is_pure = |inst| match source.dfg.insts[inst] {
        InstructionData::Load { flags, .. } => {
            let flags = source.dfg.mem_flags[flags];
            flags.notrap() && flags.readonly() && flags.can_move()
        }
        data => {
            let op = vocabulary::opcode(data.opcode());
            op.is_some_and(|op| op.effects().is_pure()) && source.dfg.inst_results(inst).len() == 1
        }
    };
    backwards.all(is_pure).then(|| vocabulary::trap_code(code))
}

impl Importer {
    #[inline]
    fn block(&self, source: &clif::Function, destination: clif::BlockCall) -> Block {
        self.blocks[destination.block(&source.dfg.value_lists).as_u32() as usize]
    }

    pub(super) fn edges(
        &mut self,
        source: &clif::Function,
        destinations: &[clif::BlockCall],
    ) -> Span {
        let start = self.function.edges.len();
        for &destination in destinations {
            // Only `try_call` passes anything but values.
            let args = destination.args(&source.dfg.value_lists);
            let args = self.append(source, args.filter_map(|arg| arg.as_value()));
            let block = self.block(source, destination);
            self.function.edges.push(Edge { block, args });
        }
        Span::new(start, self.function.edges.len())
    }

    /// Completes a `brif`, or appends a conditional trap and gives the jump that follows it.
    pub(super) fn branch(
        &mut self,
        source: &clif::Function,
        brif: Node,
        [taken, otherwise]: [clif::BlockCall; 2],
    ) -> Node {
        let trap_at = |destination| {
            *self
                .only_traps
                .get(self.block(source, destination).index())?
        };
        let (op, code, rest) = match (trap_at(taken), trap_at(otherwise)) {
            (_, Some(code)) => (Opcode::Trapz, code, taken),
            (Some(code), _) => (Opcode::Trapnz, code, otherwise),
            _ => return brif.with_span(self.edges(source, &[taken, otherwise])),
        };
        self.function
            .push(Node::new(op, brif.ty, brif.operands()).with_trap_code(code));
        Node::new(Opcode::Jump, Type::I8, &[]).with_span(self.edges(source, &[rest]))
    }
}
