//! Orders moves that must act as if they all happened at once.

use super::{NONE, Scan};
use crate::{PReg, PRegSet, Place, RegClass, Shape, Width};

#[derive(Clone, Copy)]
pub(super) struct ParallelMove {
    from: Place,
    to: Place,
    class: RegClass,
    width: Width,
    /// The move that writes `from`, and how many unfinished moves read `to`.
    writer: u32,
    readers: u32,
    done: bool,
}

/// The register through which values go from memory to memory, and the constant that it holds.
#[derive(Clone, Copy)]
struct Shuttle {
    register: PReg,
    bits: Option<u64>,
}

/// Finds each move's writer, and counts its readers.
fn link(moves: &mut [ParallelMove]) {
    moves.sort_unstable_by_key(|each| each.to);
    moves.iter_mut().for_each(|each| each.readers = 0);
    for index in 0..moves.len() {
        let writer = moves.binary_search_by_key(&moves[index].from, |each| each.to);
        moves[index].writer = writer.map_or(NONE, |writer| writer as u32);
        if let Ok(writer) = writer {
            moves[writer].readers += 1;
        }
    }
}

impl Scan {
    /// Collects a move of `value`. No two moves may have one destination.
    #[inline]
    pub(super) fn add_move(&mut self, from: Place, to: Place, value: u32) {
        let value = &self.values[value as usize];
        if from != to {
            self.parallel.push(ParallelMove {
                from,
                to,
                class: value.class,
                width: value.width,
                writer: NONE,
                readers: 0,
                done: false,
            });
        }
    }

    /// Emits the collected moves. Registers that they do not name may serve as scratch, unless they
    /// are `busy`.
    #[inline]
    pub(super) fn flush_moves(&mut self, shape: &Shape, busy: PRegSet) {
        if !self.parallel.is_empty() {
            let mut moves = std::mem::take(&mut self.parallel);
            self.emit_unobstructed(&mut moves, shape, busy);
            moves.clear();
            self.parallel = moves;
        }
    }

    /// Most sets of moves only fill registers, and have no cycle. Masks are enough to order them.
    fn emit_unobstructed(
        &mut self,
        moves: &mut Vec<ParallelMove>,
        shape: &Shape,
        mut busy: PRegSet,
    ) {
        let mut sources = PRegSet::empty();
        let mut fills_registers = true;
        for each in moves.iter() {
            sources |= each.from.registers();
            busy |= each.to.registers();
            fills_registers &= each.to.is_register();
        }
        let mut count = usize::MAX;
        while fills_registers && moves.len() < count {
            count = moves.len();
            let obstacles = std::mem::take(&mut sources);
            moves.retain(|each| {
                let must_wait = !(each.to.registers() & obstacles).is_empty();
                if must_wait {
                    sources |= each.from.registers();
                } else {
                    self.emit_move(each.from, each.to, each.width);
                }
                must_wait
            });
        }
        if !moves.is_empty() {
            moves.sort_unstable_by_key(|each| each.class as u8);
            for moves in moves.chunk_by_mut(|a, b| a.class == b.class) {
                self.emit_class(moves, shape, busy | sources);
            }
        }
    }

    /// If values must go from memory to memory and no register is free, one is borrowed for all of
    /// them. A slot then stands in for it, as a source and as a destination.
    fn emit_class(&mut self, moves: &mut [ParallelMove], shape: &Shape, busy: PRegSet) {
        let class = moves[0].class;
        let usable = (self.caller_saved | self.callee_saved) & self.paid_for();
        let usable = (usable - self.half_saved) & PRegSet::of_class(class);
        let widest = if class == RegClass::Int {
            Width::Bytes8
        } else {
            self.widest
        };
        let mut free = (usable - busy).into_iter();
        link(moves);
        let needs_shuttle = |each: &ParallelMove| {
            !each.to.is_register() && (!each.from.is_register() || each.readers > 0)
        };
        let mut shuttle = Shuttle {
            register: PReg::NONE,
            bits: None,
        };
        let mut borrowed = None;
        if moves.iter().any(needs_shuttle) {
            shuttle.register = free.next().unwrap_or_else(|| {
                let register = usable
                    .first()
                    .expect("each class has a caller-saved register");
                let (lent, stand_in) = (Place::Register(register), self.scratch_slot(0));
                self.emit_move(lent, stand_in, widest);
                for place in moves
                    .iter_mut()
                    .flat_map(|each| [&mut each.from, &mut each.to])
                {
                    *place = if *place == lent { stand_in } else { *place };
                }
                link(moves);
                borrowed = Some((stand_in, lent));
                register
            });
        }
        for index in 0..moves.len() {
            self.emit_chain(moves, index, shape, &mut shuttle);
        }
        // Only cycles are left. One value of each steps aside.
        let spare = free.next();
        for index in 0..moves.len() {
            let ParallelMove {
                from,
                to,
                width,
                writer,
                done: false,
                ..
            } = moves[index]
            else {
                continue;
            };
            let aside = spare.map_or_else(|| self.scratch_slot(1), Place::Register);
            self.emit_any(from, aside, width, shape, &mut shuttle);
            moves[index].done = true;
            moves[writer as usize].readers = 0;
            self.emit_chain(moves, writer as usize, shape, &mut shuttle);
            self.emit_any(aside, to, width, shape, &mut shuttle);
        }
        if let Some((stand_in, lent)) = borrowed {
            self.emit_move(stand_in, lent, widest);
        }
    }

    /// Performs a move if nothing still reads its destination, and then those that it held up.
    fn emit_chain(
        &mut self,
        moves: &mut [ParallelMove],
        mut index: usize,
        shape: &Shape,
        shuttle: &mut Shuttle,
    ) {
        while let ParallelMove {
            from,
            to,
            width,
            writer,
            readers: 0,
            done: false,
            ..
        } = moves[index]
        {
            self.emit_any(from, to, width, shape, shuttle);
            moves[index].done = true;
            if writer == NONE {
                break;
            }
            index = writer as usize;
            moves[index].readers -= 1;
        }
    }

    fn emit_any(
        &mut self,
        from: Place,
        to: Place,
        width: Width,
        shape: &Shape,
        shuttle: &mut Shuttle,
    ) {
        if from.is_register() || to.is_register() {
            return self.emit_move(from, to, width);
        }
        let via = Place::Register(shuttle.register);
        let constant = match from {
            Place::Constant(index) => Some(shape.constants[index as usize].bits),
            _ => None,
        };
        if constant.is_none() || constant != shuttle.bits {
            self.emit_move(from, via, width);
        }
        shuttle.bits = constant;
        self.emit_move(via, to, width);
    }
}
