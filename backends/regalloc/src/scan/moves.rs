//! Orders moves that must act as if they all happened at once.

use super::{Mask, Number, Scan, bit, members};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Register(Number),
    /// A position in `Spills::slots`.
    Slot(u32),
}

#[derive(Clone, Copy)]
struct Move {
    from: Place,
    to: Place,
    class: u8,
    /// The move that writes `from`, and how many unfinished moves read `to`.
    writer: Option<usize>,
    readers: u32,
    done: bool,
}

#[derive(Default)]
pub(super) struct Moves(Vec<Move>);

impl Moves {
    /// No two moves may have one destination.
    #[inline]
    pub fn add(&mut self, from: Place, to: Place, class: u8) {
        if from != to {
            self.0.push(Move {
                from,
                to,
                class,
                writer: None,
                readers: 0,
                done: false,
            });
        }
    }
}

impl Scan {
    /// Emits the collected moves. Registers outside `busy` may serve as scratch.
    #[inline]
    pub(super) fn flush_moves(&mut self, busy: Mask) {
        if !self.moves.0.is_empty() {
            let mut moves = std::mem::take(&mut self.moves.0);
            self.order_moves(&mut moves, busy);
            moves.clear();
            self.moves.0 = moves;
        }
    }

    fn order_moves(&mut self, moves: &mut [Move], busy: Mask) {
        moves.sort_unstable_by_key(|each| each.to);
        for index in 0..moves.len() {
            moves[index].writer = moves
                .binary_search_by_key(&moves[index].from, |each| each.to)
                .ok();
            if let Some(writer) = moves[index].writer {
                moves[writer].readers += 1;
            }
        }
        for index in 0..moves.len() {
            self.move_chain(moves, index, busy);
        }
        // Only cycles are left. One value of each steps aside.
        for index in 0..moves.len() {
            let Move {
                from,
                to,
                class,
                writer: Some(writer),
                done: false,
                ..
            } = moves[index]
            else {
                continue;
            };
            let scratch = members(self.scratch_registers(class) & !busy).next();
            let aside = scratch.map_or_else(|| self.scratch_slot(0), Place::Register);
            let busy = busy | scratch.map_or(0, bit);
            self.move_anywhere(from, aside, class, busy);
            moves[index].done = true;
            moves[writer].readers = 0;
            self.move_chain(moves, writer, busy);
            self.move_anywhere(aside, to, class, busy);
        }
    }

    /// Performs a move if nothing still reads its destination, and then those that it held up.
    fn move_chain(&mut self, moves: &mut [Move], mut index: usize, busy: Mask) {
        while let Move {
            from,
            to,
            class,
            writer,
            readers: 0,
            done: false,
        } = moves[index]
        {
            self.move_anywhere(from, to, class, busy);
            moves[index].done = true;
            let Some(writer) = writer else { break };
            moves[writer].readers -= 1;
            index = writer;
        }
    }

    fn scratch_registers(&self, class: u8) -> Mask {
        self.allocatable(class) & (self.caller_saved | self.registers.ever_used)
    }

    /// A move between slots goes through a register, borrowed if none is free.
    fn move_anywhere(&mut self, from: Place, to: Place, class: u8, busy: Mask) {
        if !matches!((from, to), (Place::Slot(_), Place::Slot(_))) {
            return self.emit_move(from, to);
        }
        let candidates = self.scratch_registers(class);
        let free = members(candidates & !busy).next();
        let via = Place::Register(free.unwrap_or(candidates.trailing_zeros() as Number));
        let shelter = free.is_none().then(|| self.scratch_slot(1));
        shelter.inspect(|&shelter| self.emit_move(via, shelter));
        self.emit_move(from, via);
        self.emit_move(via, to);
        shelter.inspect(|&shelter| self.emit_move(shelter, via));
    }
}
