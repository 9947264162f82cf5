//! Tests the bytes of several words at once, where the results are gathered into a mask with a bit for
//! each byte. That is how parsers find the quotes in 64 bytes of text.
//!
//! ```text
//! top_bits(f(w0)) | top_bits(f(w1)) << 8      becomes      vhigh_bits(f([w0 w1]))
//! ```
//!
//! The bit matrix of the mask shows which bits are gathered, however that is written. `f` may be any
//! tree of sums, shifts and bitwise operations that is the same for each word.

use crate::Support;
use crate::bitforms::affine::{Affine, Affines};
use crate::edit::Editor;
use crate::job::Job;
use isle_ir::Type::{I8, I32, I64, I64X2};
use isle_ir::{Function, MemFlags, Node, Opcode, Span, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A mask has a byte for each word.
const MAX_WORDS: usize = 8;

/// These bound the work for one block, and for one mask.
const MAX_BLOCK_NODES: usize = 4096;
const MAX_TEST_DEPTH: u32 = 24;

pub fn run(job: &mut Job<'_>) {
    let body = job.body.function();
    // Most functions have none, and one pass over all nodes is quicker than one for each block.
    if !body.nodes.iter().any(|node| may_gather(body, node)) {
        return;
    }
    let has_gathers = |nodes: &Span| {
        let mut gathers = body.nodes[nodes.range()]
            .iter()
            .filter(|node| may_gather(body, node));
        nodes.len() <= MAX_BLOCK_NODES && gathers.nth(1).is_some()
    };
    let blocks = body.blocks.iter().map(|block| block.body);
    let masks: Vec<Mask> = (blocks
        .filter(has_gathers)
        .flat_map(|nodes| masks(body, nodes)))
    .collect();
    if masks.is_empty() {
        return;
    }
    let editor = job.editor.open(body);
    for mask in &masks {
        mask.replace(body, job.support, editor);
    }
    job.commit();
    job.simplify();
}

/// Eight bits come together by a `pext`, or by a product with eight shifted copies.
#[inline]
fn may_gather(body: &Function, node: &Node) -> bool {
    matches!(node.op, Opcode::Pext | Opcode::Imul)
        && node.ty == I64
        && (body[node.operand(1)].as_constant()).is_some_and(|bits| bits.count_ones() == 8)
}

/// Says that bit `8 j + i` of `root`, xor `constant`, is bit `bit` of byte `i` of word `j`.
struct Mask {
    root: Value,
    words: Vec<Value>,
    bit: u32,
    constant: u64,
    /// The nodes of its block.
    block: Span,
}

fn masks(body: &Function, block: Span) -> Vec<Mask> {
    let values: Vec<Value> = block.values().collect();
    let affines = Affines::new(body, &values, MAX_WORDS);
    let (mut masks, mut taken) = (Vec::new(), FxHashSet::default());
    // From the last, so that a whole mask is found before its parts.
    for &root in values.iter().rev() {
        let mask = affines
            .derived(root)
            .and_then(|form| Mask::of(root, form, block));
        if let Some(mask) = mask.filter(|mask| !mask.words.iter().any(|word| taken.contains(word)))
        {
            taken.extend(mask.words.iter().copied());
            masks.push(mask);
        }
    }
    masks
}

impl Mask {
    fn of(root: Value, form: &Affine, block: Span) -> Option<Self> {
        let mut parts: Vec<(Value, &[u64])> = form.parts().collect();
        if form.matrix.unknown != 0 || !matches!(parts.len(), 2 | 4 | 8) {
            return None;
        }
        let bit = parts[0].1.iter().position(|&column| column != 0)? % 8;
        parts.sort_by_key(|(_, columns)| columns[bit]);
        let is_gathered = |(word, (_, columns)): (usize, &(Value, &[u64]))| {
            (0..64).all(|from| columns[from] == u64::from(from % 8 == bit) << (8 * word + from / 8))
        };
        parts.iter().enumerate().all(is_gathered).then(|| Self {
            root,
            words: parts.iter().map(|part| part.0).collect(),
            bit: bit as u32,
            constant: form.matrix.constant,
            block,
        })
    }

    /// If the words' trees turn out to differ, it leaves some dead nodes and nothing else.
    fn replace(&self, body: &Function, support: &Support, editor: &mut Editor) -> Option<()> {
        let bytes = |words: usize| Type::vector(I8, 8 * words as u32);
        let fits = |&words: &usize| {
            words <= self.words.len()
                && bytes(words).is_some_and(|ty| support.has(Opcode::VhighBits, ty))
        };
        let lanes = [8, 4, 2].into_iter().find(fits)?;
        let mut packer = Packer {
            body,
            editor,
            mask: self,
            ty: Type::vector(I64, lanes as u32)?,
            packed: FxHashMap::default(),
        };
        // If one vector has all the words, inverting that costs no more than inverting the mask, and
        // keeps it off any chain that the mask goes into.
        let is_inverted =
            lanes == self.words.len() && self.constant == u64::MAX >> (64 - 8 * lanes);
        let constant = if is_inverted { 0 } else { self.constant };
        let mut mask = packer.add(Node::constant(I64, constant));
        for (n, words) in self.words.chunks(lanes).enumerate() {
            let mut tested = packer.pack(words, MAX_TEST_DEPTH)?;
            if is_inverted {
                tested = packer.add(Node::new(Opcode::Bnot, packer.ty, &[tested]));
            }
            let at_top = packer.shift_left(tested, 7 - self.bit);
            let at_top = packer.add(Node::new(Opcode::Bitcast, bytes(lanes)?, &[at_top]));
            let signs = packer.add(Node::new(Opcode::VhighBits, I64, &[at_top]));
            let signs = packer.shift_left(signs, (8 * lanes * n) as u32);
            mask = packer.add(Node::new(Opcode::Bxor, I64, &[mask, signs]));
        }
        let ty = body[self.root].ty;
        if ty != I64 {
            mask = packer.add(Node::new(Opcode::Ireduce, ty, &[mask]));
        }
        packer.editor.replace(self.root, mask);
        Some(())
    }
}

/// Makes vectors whose lanes are given scalars.
struct Packer<'a> {
    body: &'a Function,
    editor: &'a mut Editor,
    mask: &'a Mask,
    ty: Type,
    packed: FxHashMap<Vec<Value>, Value>,
}

impl Packer<'_> {
    fn add(&mut self, node: Node) -> Value {
        self.editor.insert(self.mask.root, node)
    }

    fn shift_left(&mut self, x: Value, count: u32) -> Value {
        if count == 0 {
            return x;
        }
        let count = self.add(Node::constant(I32, count.into()));
        self.add(Node::new(Opcode::Ishl, self.editor[x].ty, &[x, count]))
    }

    fn pack(&mut self, words: &[Value], depth: u32) -> Option<Value> {
        if let Some(&known) = self.packed.get(words) {
            return Some(known);
        }
        let vector = self.pack_anew(words, depth.checked_sub(1)?)?;
        self.packed.insert(words.to_vec(), vector);
        Some(vector)
    }

    fn pack_anew(&mut self, words: &[Value], depth: u32) -> Option<Value> {
        use Opcode::*;
        let (body, first) = (self.body, self.body[words[0]]);
        if words.iter().all(|&word| word == words[0]) {
            return Some(self.add(Node::new(Splat, self.ty, &words[..1])));
        }
        let is_alike = |&word: &Value| {
            body[word].op == first.op && self.mask.block.range().contains(&word.index())
        };
        words.iter().all(is_alike).then_some(())?;
        let operands = |index: usize| -> Vec<Value> {
            let operand = |&word: &Value| {
                let is_swapped = first.op.is_commutative()
                    && body[body[word].operand(0)].op != body[first.operand(0)].op;
                body[word].operand(index ^ usize::from(is_swapped))
            };
            words.iter().map(operand).collect()
        };
        let operands = match first.op {
            Load => return self.load_at_once(words).or_else(|| self.load_each(words)),
            Bnot | Ineg => vec![self.pack(&operands(0), depth)?],
            Band | Bor | Bxor | Iadd | Isub => {
                vec![
                    self.pack(&operands(0), depth)?,
                    self.pack(&operands(1), depth)?,
                ]
            }
            Ishl | Ushr if operands(1).iter().all(|&count| count == first.operand(1)) => {
                vec![self.pack(&operands(0), depth)?, first.operand(1)]
            }
            _ => return None,
        };
        Some(self.add(Node::new(first.op, self.ty, &operands)))
    }

    /// One load of neighbours that cannot fault, in the place of the last, if nothing is written before that.
    fn load_at_once(&mut self, loads: &[Value]) -> Option<Value> {
        let lowest = self.body[loads[0]];
        let follows = |(n, &load): (usize, &Value)| {
            let load = &self.body[load];
            (load.operand(0), load.flags()) == (lowest.operand(0), lowest.flags())
                && i64::from(load.offset()) == i64::from(lowest.offset()) + 8 * n as i64
        };
        let (first, last) = (*loads.iter().min()?, *loads.iter().max()?);
        let between = &self.body.nodes[first.index()..last.index()];
        let is_safe = !lowest.is_faulting_load()
            && loads.iter().enumerate().all(follows)
            && !between.iter().any(|node| node.op.effects().writes());
        let whole = lowest
            .with_type(self.ty)
            .with_flags(lowest.flags().without(MemFlags::ALIGNED));
        is_safe.then(|| self.editor.insert(last, whole))
    }

    /// Each load stays as it is, and so does its fault. Only its result goes to a vector register.
    fn load_each(&mut self, loads: &[Value]) -> Option<Value> {
        const LOW_LANES: u128 = 0x17161514_13121110_07060504_03020100;
        if let [_, _] = loads {
            let halves = [0, 1].map(|n| {
                let alone = Node::new(Opcode::ScalarToVector, I64X2, &[loads[n]]);
                let alone = self.editor.insert(loads[n].offset(1), alone);
                self.add(Node::new(Opcode::Bitcast, Type::I8X16, &[alone]))
            });
            let order = self.editor.function.constants.intern(LOW_LANES);
            let both =
                self.add(Node::new(Opcode::Shuffle, Type::I8X16, &halves).with_constant(order));
            return Some(self.add(Node::new(Opcode::Bitcast, I64X2, &[both])));
        }
        let (low, high) = loads.split_at(loads.len() / 2);
        let halves = [self.load_each(low)?, self.load_each(high)?];
        Some(self.add(Node::new(
            Opcode::Vconcat,
            Type::vector(I64, loads.len() as u32)?,
            &halves,
        )))
    }
}
