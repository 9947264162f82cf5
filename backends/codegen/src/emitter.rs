//! The code buffer. References to labels are kept out of the bytes until every size is known.
//!
//! All start at their shortest, and those that do not reach grow until none changes.

use crate::machine::Origin;
use crate::{Branch, Code, CompileError, Frame, JumpTable, Label, RelocKind, Relocation};
use crate::{Site, SiteKind, SymbolId, TrapSite};
use isle_ir::{Function, SourceLoc, TrapCode};
use rustc_hash::FxHashMap;

/// After this many rounds of growth, the rest is settled at once by assuming the worst.
const MAX_ROUNDS: usize = 10;
const MAX_CODE_SIZE: u64 = 1 << 27;
const FUNCTION_ALIGNMENT: u32 = 16;
/// Processors fetch and cache code in lines of so many bytes.
const LINE_SIZE: u32 = 64;

/// A place in the code: so many bytes and so many references from the start.
#[derive(Clone, Copy, Default)]
struct Position {
    bytes: u32,
    references: u32,
}

#[derive(Clone, Copy)]
enum Binding {
    Unbound,
    Code(Position),
    Pool(u32),
    /// An empty block stands for the block that it jumps to, which is not empty.
    Same(Label),
}

struct Reference<B> {
    branch: B,
    label: Label,
    /// Where it goes among the bytes.
    at: u32,
    size: u8,
}

/// A line of a listing, other than an instruction.
#[derive(Clone, Copy)]
pub(crate) enum Note {
    Block(Label),
    Rule(&'static str),
}

/// Collects the code of one function.
pub struct Emitter<B> {
    /// The stack frame of the function being emitted.
    pub frame: Frame,
    /// The code so far, without the references to labels.
    pub bytes: Vec<u8>,
    /// The block that will be emitted after this one.
    pub(crate) next_block: Option<Label>,
    /// That of the instruction in hand.
    pub(crate) origin: Origin,
    labels: Vec<Binding>,
    references: Vec<Reference<B>>,
    /// The total size of the references before each one.
    growth: Vec<u32>,
    /// For each loop that may be aligned: the reference that pads it, and where the loop ends.
    aligned_loops: Vec<(usize, Position)>,
    pool: Vec<u8>,
    pool_alignment: u32,
    constants: FxHashMap<(u128, usize), Label>,
    tables: Vec<(u32, JumpTable)>,
    /// Where the pool has the addresses of symbols.
    pooled_symbols: Vec<(u32, SymbolId)>,
    symbol_labels: FxHashMap<SymbolId, Label>,
    trap_labels: Vec<(TrapCode, SourceLoc, Label)>,
    sites: Vec<(Position, SiteKind, SourceLoc)>,
    relocations: Vec<(Position, RelocKind, SymbolId, i64)>,
    notes: Vec<(Position, Note)>,
}

impl<B: Branch> Emitter<B> {
    pub(crate) fn new() -> Self {
        Self {
            frame: Frame::default(),
            bytes: Vec::new(),
            next_block: None,
            origin: Origin::default(),
            labels: Vec::new(),
            references: Vec::new(),
            growth: Vec::new(),
            aligned_loops: Vec::new(),
            pool: Vec::new(),
            pool_alignment: 1,
            constants: FxHashMap::default(),
            tables: Vec::new(),
            trap_labels: Vec::new(),
            pooled_symbols: Vec::new(),
            symbol_labels: FxHashMap::default(),
            sites: Vec::new(),
            relocations: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The code that `emit` makes by itself, without its constants, for comparing with an
    /// assembler's. The default label and all trap stubs are at its start.
    pub fn in_isolation(emit: impl FnOnce(&mut Self)) -> Vec<u8> {
        let (mut out, mut code) = (Self::new(), Code::default());
        out.reset(1);
        out.bind(Label::default());
        emit(&mut out);
        while let Some((_, stub)) = out.take_trap_label() {
            out.labels[stub.index()] = Binding::Code(Position::default());
        }
        out.relax();
        out.write_code(&mut code);
        code.bytes
    }

    /// Starts a function whose blocks are the first `block_count` labels.
    pub(crate) fn reset(&mut self, block_count: usize) {
        self.bytes.clear();
        self.labels.clear();
        self.labels.resize(block_count, Binding::Unbound);
        self.references.clear();
        self.aligned_loops.clear();
        self.pool.clear();
        self.pool_alignment = 1;
        self.constants.clear();
        self.tables.clear();
        self.trap_labels.clear();
        self.origin = Origin::default();
        self.pooled_symbols.clear();
        self.symbol_labels.clear();
        self.sites.clear();
        self.relocations.clear();
        self.notes.clear();
    }

    #[inline]
    fn here(&self) -> Position {
        Position {
            bytes: self.bytes.len() as u32,
            references: self.references.len() as u32,
        }
    }

    /// A label that has no position yet.
    pub fn new_label(&mut self) -> Label {
        self.labels.push(Binding::Unbound);
        Label(self.labels.len() as u32 - 1)
    }

    /// Gives a label the current position.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label.index()] = Binding::Code(self.here());
    }

    pub(crate) fn forward(&mut self, label: Label, to: Label) {
        self.labels[label.index()] = Binding::Same(self.destination(to));
    }

    #[inline]
    pub(crate) fn destination(&self, label: Label) -> Label {
        match self.labels[label.index()] {
            Binding::Same(other) => other,
            _ => label,
        }
    }

    /// Appends a branch, or any other reference to a label.
    #[inline]
    pub fn branch(&mut self, branch: B, label: Label) {
        let (label, at) = (self.destination(label), self.bytes.len() as u32);
        self.references.push(Reference {
            branch,
            label,
            at,
            size: branch.size(0),
        });
    }

    /// Ends a block with a jump, unless `label` comes next.
    #[inline]
    pub fn jump(&mut self, label: Label) {
        if self.next_block != Some(self.destination(label)) {
            self.branch(B::JUMP, label);
        }
    }

    /// Ends a block with a conditional branch, falling through where it can.
    #[inline]
    pub fn two_way(&mut self, branch: B, taken: Label, not_taken: Label) {
        if self.next_block == Some(self.destination(taken)) {
            self.branch(branch.inverted(), not_taken);
        } else {
            self.branch(branch, taken);
            self.jump(not_taken);
        }
    }

    /// Comes before the first block of a loop that should lie in as few lines as it can.
    pub(crate) fn start_aligned_loop(&mut self, top: Label) {
        if let Some(nops) = B::NOPS {
            self.aligned_loops
                .push((self.references.len(), self.here()));
            self.branch(nops, top);
            // Branches are sized as if the padding were as long as it can be.
            self.references.last_mut().expect("it was just added").size = LINE_SIZE as u8 - 1;
        }
    }

    pub(crate) fn end_aligned_loop(&mut self) {
        let here = self.here();
        if let Some((_, end)) = self.aligned_loops.last_mut() {
            *end = here;
        }
    }

    /// A label after the function's blocks that raises this trap. Traps of the same code and source
    /// location share one.
    pub fn trap_label(&mut self, code: TrapCode) -> Label {
        let location = self.origin.location;
        let mut recent = (self.trap_labels.iter().rev()).take_while(|stub| stub.1 == location);
        if let Some(&(.., label)) = recent.find(|stub| stub.0 == code) {
            return label;
        }
        let label = self.new_label();
        self.trap_labels.push((code, location, label));
        label
    }

    /// One of those labels, whose location becomes the current one.
    pub(crate) fn take_trap_label(&mut self) -> Option<(TrapCode, Label)> {
        let (code, location, label) = self.trap_labels.pop()?;
        self.origin.location = location;
        Some((code, label))
    }

    #[inline]
    pub(crate) fn mark(&mut self, kind: SiteKind) {
        self.sites.push((self.here(), kind, self.origin.location));
    }

    /// Records that a signal from the next instruction means this trap.
    pub fn mark_trap(&mut self, code: TrapCode) {
        self.mark(SiteKind::Trap(code));
    }

    /// Records that the next instruction performs the load or store that its rule matched.
    #[inline]
    pub fn mark_access(&mut self) {
        if let Some((code, location)) = self.origin.fault {
            self.sites
                .push((self.here(), SiteKind::Access(code), location));
        }
    }

    fn pool_label(&mut self, alignment: usize) -> Label {
        self.pool_alignment = self.pool_alignment.max(alignment as u32);
        self.pool
            .resize(self.pool.len().next_multiple_of(alignment), 0);
        self.labels.push(Binding::Pool(self.pool.len() as u32));
        Label(self.labels.len() as u32 - 1)
    }

    /// A constant of 1, 2, 4, 8 or 16 bytes after the code, aligned to its size.
    pub fn constant(&mut self, bytes: &[u8]) -> Label {
        self.pooled(bytes, bytes.len())
    }

    /// A constant of 16, 32 or 64 bytes, each 16 of which are `block`.
    pub fn repeated_constant(&mut self, block: [u8; 16], size: usize) -> Label {
        self.pooled(&block, size)
    }

    fn pooled(&mut self, bytes: &[u8], size: usize) -> Label {
        let mut padded = [0; 16];
        padded[..bytes.len()].copy_from_slice(bytes);
        let key = (u128::from_le_bytes(padded), size);
        if let Some(&label) = self.constants.get(&key) {
            return label;
        }
        let label = self.pool_label(size);
        self.pool.extend(bytes.iter().cycle().take(size));
        self.constants.insert(key, label);
        label
    }

    /// A table after the code. Each entry is an `i32`: the distance from the table to a block.
    pub fn jump_table(&mut self, table: JumpTable) -> Label {
        let label = self.pool_label(4);
        self.tables.push((self.pool.len() as u32, table));
        self.pool.resize(self.pool.len() + 4 * table.0.len(), 0);
        label
    }

    /// A word after the code, which the linker sets to the symbol's address.
    pub(crate) fn pooled_address(&mut self, symbol: SymbolId) -> Label {
        if let Some(&label) = self.symbol_labels.get(&symbol) {
            return label;
        }
        let label = self.pool_label(8);
        self.pooled_symbols.push((self.pool.len() as u32, symbol));
        self.pool.extend([0; 8]);
        self.symbol_labels.insert(symbol, label);
        label
    }

    /// Records a relocation at the next byte.
    pub fn relocate(&mut self, kind: RelocKind, symbol: SymbolId, addend: i64) {
        self.relocations.push((self.here(), kind, symbol, addend));
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.notes.push((self.here(), note));
    }

    /// The notes with their final offsets, once the function is finished.
    pub(crate) fn notes(&self) -> impl Iterator<Item = (u32, Note)> {
        self.notes
            .iter()
            .map(|&(position, note)| (self.offset(position), note))
    }

    #[inline]
    fn offset(&self, position: Position) -> u32 {
        position.bytes + self.growth[position.references as usize]
    }

    fn pool_start(&self) -> u32 {
        self.offset(self.here())
            .next_multiple_of(self.pool_alignment)
    }

    #[inline]
    fn label_offset(&self, label: Label) -> i64 {
        i64::from(match self.labels[self.destination(label).index()] {
            Binding::Code(position) => self.offset(position),
            Binding::Pool(offset) => self.pool_start() + offset,
            _ => unreachable!("{label:?} is used but never bound"),
        })
    }

    #[inline]
    fn distance(&self, index: usize) -> i64 {
        let reference = &self.references[index];
        self.label_offset(reference.label) - i64::from(reference.at + self.growth[index])
    }

    fn sum_sizes(&mut self, size: impl Fn(&Reference<B>) -> u8) {
        let mut total = 0;
        self.growth.clear();
        self.growth.push(0);
        self.growth.extend(self.references.iter().map(|reference| {
            total += u32::from(size(reference));
            total
        }));
    }

    /// Grows the references that do not reach, and gives whether there were any.
    fn grow(&mut self, slack: i64) -> bool {
        let mut grew = false;
        for index in 0..self.references.len() {
            let distance = self.distance(index);
            let reference = &mut self.references[index];
            let needed = reference.branch.size(distance + distance.signum() * slack);
            grew |= needed > reference.size;
            reference.size = reference.size.max(needed);
        }
        grew
    }

    fn relax(&mut self) {
        for _ in 0..MAX_ROUNDS {
            self.sum_sizes(|reference| reference.size);
            if !self.grow(0) {
                return;
            }
        }
        self.sum_sizes(|reference| {
            (reference.size).max(reference.branch.size(MAX_CODE_SIZE as i64))
        });
        self.grow(self.pool_alignment.into());
        self.sum_sizes(|reference| reference.size);
    }

    /// Starts a loop at a new line if it then lies in fewer, and otherwise drops its padding.
    fn shrink_padding(&mut self) {
        let mut saved = 0;
        for &(index, end) in &self.aligned_loops {
            let padding = &self.references[index];
            let (start, most) = (padding.at + self.growth[index], u32::from(padding.size));
            let (length, used) = (self.offset(end) - start - most, (start - saved) % LINE_SIZE);
            let is_straddling = (used + length).div_ceil(LINE_SIZE) > length.div_ceil(LINE_SIZE);
            let size = if is_straddling { LINE_SIZE - used } else { 0 };
            self.references[index].size = size as u8;
            saved += most - size;
        }
        self.sum_sizes(|reference| reference.size);
    }

    pub(crate) fn finish(
        &mut self,
        table_entries: &[Label],
        function: &Function,
        code: &mut Code,
    ) -> Result<(), CompileError> {
        if (self.bytes.len() + self.pool.len() + 16 * self.references.len()) as u64 >= MAX_CODE_SIZE
        {
            return Err(CompileError::CodeTooLarge);
        }
        self.relax();
        if !self.aligned_loops.is_empty() {
            self.shrink_padding();
        }
        self.write_code(code);
        self.write_pool(table_entries, code);
        self.write_sites(code);
        self.write_relocations(function, code);
        Ok(())
    }

    fn write_sites(&self, code: &mut Code) {
        code.sites.clear();
        code.traps.clear();
        code.sites
            .extend(self.sites.iter().map(|&(at, kind, location)| {
                let offset = self.offset(at);
                if let SiteKind::Trap(trap) = kind {
                    code.traps.push(TrapSite { offset, code: trap });
                }
                Site {
                    offset,
                    kind,
                    location,
                }
            }));
    }

    fn write_relocations(&self, function: &Function, code: &mut Code) {
        let relocation = |offset, kind, symbol: SymbolId, addend| Relocation {
            offset,
            kind,
            symbol: symbol.name(function),
            declaration: symbol,
            linkage: symbol.linkage(function),
            addend,
        };
        code.relocations.clear();
        for &(at, kind, symbol, addend) in &self.relocations {
            code.relocations
                .push(relocation(self.offset(at), kind, symbol, addend));
        }
        for &(offset, symbol) in &self.pooled_symbols {
            code.relocations.push(relocation(
                self.pool_start() + offset,
                RelocKind::Absolute64,
                symbol,
                0,
            ));
        }
    }

    fn write_code(&self, code: &mut Code) {
        code.bytes.clear();
        let mut copied = 0;
        for (index, reference) in self.references.iter().enumerate() {
            code.bytes
                .extend_from_slice(&self.bytes[copied..reference.at as usize]);
            copied = reference.at as usize;
            reference
                .branch
                .encode(reference.size, self.distance(index), &mut code.bytes);
        }
        code.bytes.extend_from_slice(&self.bytes[copied..]);
        code.code_size = code.bytes.len() as u32;
        code.alignment = match self.aligned_loops.len() {
            0 => FUNCTION_ALIGNMENT.max(self.pool_alignment),
            _ => LINE_SIZE,
        };
        assert_eq!(
            code.code_size,
            self.offset(self.here()),
            "a branch is not of its stated size"
        );
    }

    fn write_pool(&self, table_entries: &[Label], code: &mut Code) {
        let pool_start = self.pool_start();
        code.bytes.resize(pool_start as usize, B::PADDING);
        code.bytes.extend_from_slice(&self.pool);
        for &(offset, table) in &self.tables {
            let start = pool_start + offset;
            let fields = code.bytes[start as usize..].chunks_exact_mut(4);
            for (field, &label) in fields.zip(&table_entries[table.0.range()]) {
                field.copy_from_slice(
                    &((self.label_offset(label) - i64::from(start)) as i32).to_le_bytes(),
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two bytes reach 100; four reach anywhere. The first byte is the size.
    #[derive(Clone, Copy)]
    struct Hop;

    impl Branch for Hop {
        const JUMP: Self = Self;
        const PADDING: u8 = 0;

        fn inverted(self) -> Self {
            self
        }

        fn size(self, distance: i64) -> u8 {
            if distance.abs() <= 100 { 2 } else { 4 }
        }

        fn encode(self, size: u8, distance: i64, out: &mut Vec<u8>) {
            assert!(size >= self.size(distance));
            out.push(size);
            out.extend(&distance.to_le_bytes()[..usize::from(size) - 1]);
        }
    }

    /// Each branch just reaches over the next one, until that grows. The last one must.
    #[test]
    fn growth_that_cascades_is_settled() {
        for count in [3, 10 * MAX_ROUNDS] {
            let mut emitter = Emitter::new();
            emitter.reset(count);
            for index in 0..count as u32 {
                emitter.branch(Hop, Label(index));
                index
                    .checked_sub(1)
                    .inspect(|&previous| emitter.bind(Label(previous)));
                emitter.bytes.extend([0; 96]);
            }
            emitter.bytes.extend([0; 4]);
            emitter.bind(Label(count as u32 - 1));
            let mut code = Code::default();
            emitter
                .finish(&[], &Function::default(), &mut code)
                .unwrap();
            assert_eq!(code.bytes.len(), 100 * count + 4);
            assert!(
                code.bytes
                    .chunks_exact(100)
                    .all(|chunk| chunk[..4] == [4, 104, 0, 0])
            );
        }
    }
}
