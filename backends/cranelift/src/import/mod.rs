//! Reads Cranelift's in-memory function into our IR, in one walk over its layout.
//!
//! Both IRs give an operation the same mnemonic and meaning, so the opcode table decides what can
//! be imported. The function must be valid CLIF.

mod branches;
mod declarations;
mod instruction;
mod vocabulary;

use crate::{Declined, Settings};
use cranelift_codegen::ir as clif;
use isle_llc::ir::{
    Block, BlockData, Function, MemFlags, Node, Opcode, SourceLoc, Span, TrapCode, Value,
};
use std::sync::Arc;

/// Marks an operand whose definition comes later in the layout. The other bits are Cranelift's
/// number for the value.
const PENDING: u32 = 1 << 31;

#[derive(Default)]
pub(crate) struct Importer {
    /// The function that was imported last.
    pub(crate) function: Function,
    /// Our value, block and flags for each of Cranelift's.
    values: Vec<Value>,
    blocks: Vec<Block>,
    flags: Vec<Option<MemFlags>>,
    /// For each of our blocks, the trap that is all that it does. Empty when not optimising.
    only_traps: Vec<Option<TrapCode>>,
    has_pending: bool,
    wants_canonical_nans: bool,
    heap_base_region: Option<&'static str>,
    /// What the function's externals and symbols stand for.
    pub(crate) functions: Vec<clif::ExternalName>,
    pub(crate) data: Vec<clif::ExternalName>,
    /// Relocations give the positions of those, so they need no names of their own.
    no_name: Arc<str>,
}

impl Importer {
    pub(crate) fn import(
        &mut self,
        source: &clif::Function,
        settings: &Settings,
    ) -> Result<(), Declined> {
        self.declare(source, settings)?;
        self.values.clear();
        self.values.resize(source.dfg.num_values(), Value(PENDING));
        self.blocks.resize(source.dfg.num_blocks(), Block(0));
        self.flags.clear();
        self.has_pending = false;
        self.wants_canonical_nans = settings.flags.enable_nan_canonicalization();
        self.heap_base_region = settings.heap_base_region;
        self.only_traps.clear();
        for (position, block) in source.layout.blocks().enumerate() {
            if settings.options.optimize {
                self.only_traps.push(branches::only_trap(source, block));
            }
            self.blocks[block.as_u32() as usize] = Block(position as u32);
        }
        for block in source.layout.blocks() {
            self.import_block(source, block)?;
        }
        if self.function.blocks.is_empty() {
            return Err(Declined::Feature("no blocks"));
        }
        if self.has_pending {
            self.resolve_pending()?;
        }
        Ok(())
    }

    fn import_block(
        &mut self,
        source: &clif::Function,
        block: clif::Block,
    ) -> Result<(), Declined> {
        let start = self.function.nodes.len();
        let id = self.function.blocks.len() as u32;
        for &param in source.dfg.block_params(block) {
            let node = Node::new(Opcode::Param, vocabulary::type_of(source, param)?, &[]);
            self.values[param.as_u32() as usize] = self.function.push(node.with_id(id));
        }
        let middle = self.function.nodes.len();
        for inst in source.layout.block_insts(block) {
            self.import_instruction(source, inst)?;
        }
        self.function.blocks.push(BlockData {
            params: Span::new(start, middle),
            body: Span::new(middle, self.function.nodes.len()),
            cold: source.layout.is_cold(block),
        });
        Ok(())
    }

    /// Gives a location to each node that has none yet. It matters only to those with an effect.
    fn locate(&mut self, location: clif::SourceLoc) {
        let Function {
            nodes, locations, ..
        } = &mut self.function;
        locations.resize(nodes.len(), SourceLoc(location.bits()));
    }

    #[inline]
    fn value(&mut self, source: &clif::Function, value: clif::Value) -> Value {
        match self.values[value.as_u32() as usize] {
            Value(PENDING) => self.alias_or_pending(source, value),
            known => known,
        }
    }

    fn alias_or_pending(&mut self, source: &clif::Function, value: clif::Value) -> Value {
        let original = source.dfg.resolve_aliases(value).as_u32();
        let known = self.values[original as usize];
        if known == Value(PENDING) {
            self.has_pending = true;
            return Value(PENDING | original);
        }
        self.values[value.as_u32() as usize] = known;
        known
    }

    fn resolve_pending(&mut self) -> Result<(), Declined> {
        let Function { nodes, lists, .. } = &mut self.function;
        let operands = nodes.iter_mut().flat_map(Node::operands_mut).chain(lists);
        for operand in operands.filter(|operand| operand.0 & PENDING != 0) {
            *operand = self.values[(operand.0 & !PENDING) as usize];
            if *operand == Value(PENDING) {
                return Err(Declined::Feature("a value that nothing defines"));
            }
        }
        Ok(())
    }
}
