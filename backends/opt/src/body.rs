//! The function that the passes work on, which is copied only once one of them changes it.

use crate::Flow;
use isle_ir::{Block, Function, Opcode, Signature};
use rustc_hash::FxHashSet;

/// The memory of a body, kept between functions.
#[derive(Default)]
pub(crate) struct Storage {
    function: Function,
    flow: Flow,
    shrunk: Vec<Block>,
}

/// The function as the passes so far have left it. Its control flow is always up to date.
pub(crate) struct Body<'a> {
    /// The caller's function, until a pass changes something.
    source: Option<&'a Function>,
    storage: &'a mut Storage,
}

/// A body as it once was.
pub(crate) struct Snapshot(Function, Vec<Block>);

impl Body<'_> {
    #[inline]
    pub fn function(&self) -> &Function {
        self.source.unwrap_or(&self.storage.function)
    }

    #[inline]
    pub fn flow(&self) -> &Flow {
        &self.storage.flow
    }

    /// The blocks in which a bit trick has been replaced.
    pub fn shrunk_blocks(&self) -> &[Block] {
        &self.storage.shrunk
    }

    pub fn add_shrunk_blocks(&mut self, blocks: impl IntoIterator<Item = Block>) {
        self.storage.shrunk.extend(blocks);
    }

    pub fn forget_shrunk_loops(&mut self, headers: &FxHashSet<Block>) {
        let Storage { flow, shrunk, .. } = self.storage;
        shrunk.retain(|&block| {
            flow.header(block)
                .is_none_or(|header| !headers.contains(&header))
        });
    }

    /// Lets `write` replace the code, and bring the control flow in line with it. Declarations stay.
    /// Blocks keep their numbers, unless some have become unreachable: those are dropped.
    #[inline]
    pub fn rewrite(&mut self, write: impl FnOnce(&mut Function, &mut Flow)) {
        let Storage { function, flow, .. } = self.storage;
        if let Some(source) = self.source.take() {
            copy_declarations(source, function);
        }
        write(function, flow);
        if flow.order().len() < function.blocks.len() {
            self.storage.drop_unreachable_blocks();
        }
    }

    /// Changes anything but the code, which a pass must just have rewritten.
    pub fn edit_declarations(&mut self, edit: impl FnOnce(&mut Function)) {
        debug_assert!(self.source.is_none());
        edit(&mut self.storage.function);
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(self.function().clone(), self.storage.shrunk.clone())
    }

    pub fn restore(&mut self, Snapshot(function, shrunk): Snapshot) {
        self.storage.flow.compute(&function);
        (self.source, self.storage.function, self.storage.shrunk) = (None, function, shrunk);
    }

    pub fn is_unchanged(&self) -> bool {
        self.source.is_some()
    }
}

impl Storage {
    /// A body that starts as `source`.
    pub fn open<'a>(&'a mut self, source: &'a Function) -> Body<'a> {
        self.flow.compute(source);
        self.shrunk.clear();
        Body {
            source: Some(source),
            storage: self,
        }
    }

    /// What the last body has become, if it was changed, and its control flow in any case.
    pub fn contents(&self) -> (&Function, &Flow) {
        (&self.function, &self.flow)
    }

    /// The blocks that are left keep their order, so the layout of the code does too.
    fn drop_unreachable_blocks(&mut self) {
        let Self {
            function,
            flow,
            shrunk,
        } = self;
        let mut numbers = vec![Block(0); function.blocks.len()];
        let mut count = 0;
        for (block, number) in (0..).map(Block).zip(&mut numbers) {
            if flow.cfg.is_reachable(block) {
                *number = Block(count);
                function.blocks[number.index()] = function[block];
                count += 1;
                for param in &mut function.nodes[function.blocks[block.index()].params.range()] {
                    debug_assert_eq!(param.op, Opcode::Param);
                    *param = param.with_id(number.0);
                }
            }
        }
        function.blocks.truncate(count as usize);
        shrunk.retain(|&block| flow.cfg.is_reachable(block));
        let destinations = function.edges.iter_mut().map(|edge| &mut edge.block);
        destinations
            .chain(shrunk)
            .for_each(|block| *block = numbers[block.index()]);
        flow.compute(function);
    }
}

/// Copies all but the code, into memory that `to` has already where it can.
fn copy_declarations(from: &Function, to: &mut Function) {
    let Function {
        name,
        signature,
        slots,
        signatures,
        externals,
        symbols,
        accesses,
        stack_limit,
        settings,
        nodes: _,
        blocks: _,
        edges: _,
        lists: _,
        locations: _,
        constants: _,
    } = from;
    to.name.clone_from(name);
    copy_signature(signature, &mut to.signature);
    to.slots.clone_from(slots);
    to.signatures
        .resize_with(signatures.len(), Signature::default);
    for (from, to) in signatures.iter().zip(&mut to.signatures) {
        copy_signature(from, to);
    }
    to.externals.clone_from(externals);
    to.symbols.clone_from(symbols);
    to.settings = *settings;
    to.accesses.clone_from(accesses);
    to.stack_limit.clone_from(stack_limit);
}

fn copy_signature(from: &Signature, to: &mut Signature) {
    let Signature {
        params,
        results,
        convention,
    } = from;
    to.convention = *convention;
    to.params.clone_from(params);
    to.results.clone_from(results);
}
