//! Maps the numbers in the text to ids. Values and blocks may be used before they are defined.

use super::scanner::{Parsed, Scanner};
use crate::{Block, Function, Node, Value};
use rustc_hash::FxHashMap;

/// Values from here up stand for an entry of `Names::pending`.
const FIRST_PENDING: u32 = 1 << 31;

/// A map from numbers to ids: an array for the usual small numbers, and a table for the rest.
#[derive(Default)]
pub(super) struct NumberMap {
    small: Vec<Option<u32>>,
    large: FxHashMap<u32, u32>,
    next: u32,
    len: u32,
}

impl NumberMap {
    fn clear(&mut self) {
        self.small.clear();
        self.large.clear();
        self.next = 0;
        self.len = 0;
    }

    /// How many numbers have an id.
    pub fn len(&self) -> u32 {
        self.len
    }

    /// One more than the highest number in use.
    pub fn next_number(&self) -> u32 {
        self.next
    }

    #[inline]
    fn get(&self, number: u32) -> Option<u32> {
        let small = self.small.get(number as usize).copied().flatten();
        small.or_else(|| self.large.get(&number).copied())
    }

    /// Gives false if the number already has an id.
    #[inline(always)]
    pub fn insert(&mut self, number: u32, id: u32) -> bool {
        self.next = self.next.max(number.saturating_add(1));
        self.len += 1;
        match self.small.get_mut(number as usize) {
            Some(entry) if self.large.is_empty() => entry.replace(id).is_none(),
            _ => self.insert_far(number, id),
        }
    }

    fn insert_far(&mut self, number: u32, id: u32) -> bool {
        let index = number as usize;
        let is_new = self.get(number).is_none();
        if (self.small.len()..self.small.len() + 256).contains(&index) {
            self.small.resize(index + 32, None);
        }
        match self.small.get_mut(index) {
            Some(entry) => *entry = Some(id),
            None => drop(self.large.insert(number, id)),
        }
        is_new
    }

    /// Reads a name that must have been declared.
    #[inline]
    pub fn read(&self, prefix: &str, scanner: &mut Scanner<'_>) -> Parsed<u32> {
        let position = scanner.position;
        let number = scanner.numbered(prefix)?;
        self.get(number).ok_or_else(|| {
            scanner.error_at(position, format!("`{prefix}{number}` is not declared"))
        })
    }
}

#[derive(Clone, Copy)]
struct Mention {
    number: u32,
    position: usize,
    defined: bool,
}

#[derive(Default)]
pub(super) struct Names {
    pub slots: NumberMap,
    pub signatures: NumberMap,
    pub externals: NumberMap,
    pub regions: NumberMap,
    pub globals: NumberMap,
    pub constants: NumberMap,
    values: NumberMap,
    blocks: NumberMap,
    /// For each block, its definition, or else its first use.
    block_mentions: Vec<Mention>,
    /// Uses of values that were not yet defined.
    pending: Vec<Mention>,
}

impl Names {
    pub fn clear(&mut self) {
        let Self {
            slots,
            signatures,
            externals,
            regions,
            globals,
            constants,
            values,
            blocks,
            ..
        } = self;
        [
            slots, signatures, externals, regions, globals, constants, values, blocks,
        ]
        .into_iter()
        .for_each(NumberMap::clear);
        self.block_mentions.clear();
        self.pending.clear();
    }

    #[inline(always)]
    pub fn value(&mut self, scanner: &mut Scanner<'_>) -> Parsed<Value> {
        let position = scanner.position;
        let number = scanner.numbered("v")?;
        Ok(Value(self.values.get(number).unwrap_or_else(|| {
            self.pending.push(Mention {
                number,
                position,
                defined: false,
            });
            FIRST_PENDING + (self.pending.len() as u32 - 1)
        })))
    }

    #[inline]
    pub fn define_value(
        &mut self,
        number: u32,
        value: Value,
        position: usize,
        scanner: &Scanner<'_>,
    ) -> Parsed<()> {
        if self.values.insert(number, value.0) {
            return Ok(());
        }
        Err(scanner.error_at(position, format!("`v{number}` is defined twice")))
    }

    /// The value that `value` stands for, if it is defined by now.
    #[inline]
    pub fn known(&self, mut value: Value) -> Option<Value> {
        const MAX_ALIAS_CHAIN: usize = 64;
        for _ in 0..MAX_ALIAS_CHAIN {
            let Some(index) = value.0.checked_sub(FIRST_PENDING) else {
                return Some(value);
            };
            value = Value(self.values.get(self.pending[index as usize].number)?);
        }
        None
    }

    pub fn block(&mut self, scanner: &mut Scanner<'_>) -> Parsed<Block> {
        let position = scanner.position;
        let number = scanner.numbered("block")?;
        Ok(Block(self.blocks.get(number).unwrap_or_else(|| {
            let id = self.block_mentions.len() as u32;
            self.block_mentions.push(Mention {
                number,
                position,
                defined: false,
            });
            self.blocks.insert(number, id);
            id
        })))
    }

    pub fn define_block(&mut self, scanner: &mut Scanner<'_>) -> Parsed<Block> {
        let position = scanner.position;
        let block = self.block(scanner)?;
        let mention = &mut self.block_mentions[block.index()];
        if mention.defined {
            return Err(scanner.error_at(
                position,
                format!("`block{}` is defined twice", mention.number),
            ));
        }
        *mention = Mention {
            position,
            defined: true,
            ..*mention
        };
        Ok(block)
    }

    pub fn block_count(&self) -> usize {
        self.block_mentions.len()
    }

    pub fn block_position(&self, block: Block) -> usize {
        self.block_mentions[block.index()].position
    }

    /// Fills in the early uses, once the function has been read.
    pub fn resolve(&self, function: &mut Function, scanner: &Scanner<'_>) -> Parsed<()> {
        let undefined = |prefix: &str, mention: &Mention| {
            scanner.error_at(
                mention.position,
                format!("`{prefix}{}` is not defined", mention.number),
            )
        };
        if let Some(mention) = self.block_mentions.iter().find(|mention| !mention.defined) {
            return Err(undefined("block", mention));
        }
        if self.pending.is_empty() {
            return Ok(());
        }
        let resolved = (FIRST_PENDING..)
            .zip(&self.pending)
            .map(|(id, mention)| self.known(Value(id)).ok_or_else(|| undefined("v", mention)));
        let resolved = resolved.collect::<Parsed<Vec<Value>>>()?;
        let operands = function.nodes.iter_mut().flat_map(Node::operands_mut);
        for value in operands.chain(&mut function.lists) {
            if let Some(index) = value.0.checked_sub(FIRST_PENDING) {
                *value = resolved[index as usize];
            }
        }
        Ok(())
    }
}
