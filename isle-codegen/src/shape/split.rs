//! Cuts a trie into functions of bounded size and depth.
//!
//! rustc's time grows faster than a function's size, and it redoes only the functions that change.
//! Cuts follow the trie, bottom up, so an edit to one rule moves no cut outside its own subtree.

use isle_sema::clauses::{Case, Clauses, Place, PlaceId};
use isle_sema::{Program, TermId};
use rustc_hash::FxHashSet;

use super::memo::{Repeats, find_repeats};
use super::{Body, Source, Stmt};
use crate::trie::Node;

const MAX_DEPTH: usize = 16;
const MAX_ARMS: usize = 256;

/// Some statements, and what decides whether they move to a function of their own.
#[derive(Default)]
struct Piece {
    body: Body,
    /// Roughly, the number of tests and calls.
    size: usize,
    depth: usize,
    /// The calls and arguments outside it whose `once` values it moves. Another function might
    /// fail to match, and could not give them back.
    pins: Vec<PlaceId>,
    /// It defines something for the statements after it.
    defines: bool,
}

impl Piece {
    fn absorb(&mut self, other: Piece) -> Body {
        self.size += other.size;
        self.depth = self.depth.max(other.depth);
        for pin in other.pins {
            if !self.pins.contains(&pin) {
                self.pins.push(pin);
            }
        }
        other.body
    }

    fn append(&mut self, other: Piece) {
        let body = self.absorb(other);
        self.body.extend(body);
    }

    fn is_movable(&self) -> bool {
        self.pins.is_empty() && !self.defines
    }

    fn move_out(&mut self) {
        if self.is_movable() && self.size > 1 {
            *self = Piece {
                body: vec![Stmt::Part(std::mem::take(&mut self.body))],
                size: 1,
                ..Piece::default()
            };
        }
    }

    /// A test with one body for each of the pieces.
    fn test(pieces: Vec<Piece>, stmt: impl FnOnce(Vec<Body>) -> Stmt) -> Piece {
        let mut whole = Piece {
            size: 1,
            ..Piece::default()
        };
        let bodies = pieces
            .into_iter()
            .map(|piece| whole.absorb(piece))
            .collect();
        Piece {
            body: vec![stmt(bodies)],
            depth: whole.depth + 1,
            ..whole
        }
    }
}

struct Splitter<'a> {
    clauses: &'a Clauses,
    action_sizes: &'a [usize],
    max_size: usize,
    repeats: Repeats,
    slots: FxHashSet<PlaceId>,
}

pub(crate) fn split(
    program: &Program,
    term: TermId,
    clauses: &Clauses,
    trie: &[Node],
    action_sizes: &[usize],
    max_size: usize,
) -> Body {
    let repeats = if clauses.clauses.len() > 1 || clauses.places.values().any(|info| info.reordered)
    {
        find_repeats(program, clauses, program.terms[term].flags.multi, trie)
    } else {
        Repeats::default()
    };
    Splitter {
        clauses,
        action_sizes,
        max_size: max_size.max(4),
        repeats,
        slots: FxHashSet::default(),
    }
    .block(trie)
    .body
}

impl Splitter<'_> {
    fn block(&mut self, block: &[Node]) -> Piece {
        let mut slots = self.repeats.remove(&block.as_ptr()).unwrap_or_default();
        slots.retain(|&call| self.slots.insert(call));
        let mut pieces: Vec<Piece> = block.iter().map(|node| self.node(node)).collect();
        for slot in &slots {
            self.slots.remove(slot);
        }
        if self.thin_out(&mut pieces) {
            pieces = self.gather_runs(pieces);
        }
        let mut whole = Piece {
            body: slots.into_iter().map(Stmt::Memo).collect(),
            ..Piece::default()
        };
        pieces.into_iter().for_each(|piece| whole.append(piece));
        whole
            .pins
            .retain(|&pin| !block.contains(&Node::Compute(pin)));
        if whole.depth >= MAX_DEPTH {
            whole.move_out();
        }
        whole
    }

    /// If the pieces are too large together, moves out all but the small ones. Tells whether they
    /// are still too large.
    fn thin_out(&self, pieces: &mut [Piece]) -> bool {
        let too_large = |pieces: &[Piece]| {
            pieces.len() > 1 && pieces.iter().map(|piece| piece.size).sum::<usize>() > self.max_size
        };
        if too_large(pieces) {
            pieces
                .iter_mut()
                .filter(|piece| piece.size > self.max_size / 8)
                .for_each(Piece::move_out);
        }
        too_large(pieces)
    }

    /// Shortens a long list of small pieces, by moving runs of them out.
    fn gather_runs(&self, pieces: Vec<Piece>) -> Vec<Piece> {
        let count = pieces.len();
        let mut runs: Vec<Piece> = Vec::new();
        for piece in pieces {
            match runs.last_mut() {
                Some(run)
                    if run.is_movable()
                        && piece.is_movable()
                        && run.size + piece.size <= self.max_size =>
                {
                    run.append(piece)
                }
                _ => runs.push(piece),
            }
        }
        if self.thin_out(&mut runs) && runs.len() < count {
            self.gather_runs(runs)
        } else {
            runs
        }
    }

    fn node(&mut self, node: &Node) -> Piece {
        let only = |mut bodies: Vec<Body>| bodies.pop().unwrap_or_default();
        match *node {
            Node::Compute(place) => Piece {
                body: vec![Stmt::Compute {
                    place,
                    memo: self.slots.contains(&place),
                }],
                size: 1,
                defines: true,
                ..Piece::default()
            },
            Node::Fire(clause) => {
                let pins = self.clauses.clauses[clause]
                    .action
                    .inputs
                    .iter()
                    .filter(|input| self.clauses.clauses[clause].action.consumed.contains(input));
                Piece {
                    body: vec![Stmt::Fire(clause)],
                    size: self.action_sizes[clause],
                    pins: pins.map(|&place| self.origin(place)).collect(),
                    ..Piece::default()
                }
            }
            Node::Choose {
                place,
                ref alternatives,
                ref body,
            } => {
                let alternatives = alternatives
                    .iter()
                    .map(|alternative| self.block(alternative).body)
                    .collect();
                Piece::test(vec![self.block(body)], |bodies| Stmt::Choose {
                    place,
                    alternatives,
                    body: only(bodies),
                })
            }
            // It leaves the function or block of its choice, so it must stay there.
            Node::Pick(choice, index) => Piece {
                body: vec![Stmt::Pick(choice, index)],
                pins: vec![choice],
                ..Piece::default()
            },
            Node::Equal { a, b, ref body } => {
                Piece::test(vec![self.block(body)], |bodies| Stmt::Equal {
                    a,
                    b,
                    body: only(bodies),
                })
            }
            Node::Yields {
                place,
                computed,
                ref body,
            } => {
                let source = match (computed, self.slots.contains(&place)) {
                    (true, _) => Source::Computed,
                    (false, true) => Source::Memo,
                    (false, false) => Source::Call,
                };
                let mut piece = Piece::test(vec![self.block(body)], |bodies| Stmt::Yields {
                    place,
                    source,
                    body: only(bodies),
                });
                piece.pins.retain(|&pin| pin != place);
                piece
            }
            Node::Switch {
                place,
                ref arms,
                exhaustive,
            } => {
                let mut pieces: Vec<Piece> = arms.iter().map(|arm| self.block(&arm.body)).collect();
                self.thin_out(&mut pieces);
                self.switch(
                    place,
                    arms.iter().map(|arm| arm.cases.clone()).collect(),
                    pieces,
                    exhaustive,
                )
            }
        }
    }

    fn switch(
        &self,
        place: PlaceId,
        mut cases: Vec<Vec<Case>>,
        mut pieces: Vec<Piece>,
        exhaustive: bool,
    ) -> Piece {
        let named = || {
            cases
                .iter()
                .flatten()
                .any(|case| matches!(case, Case::Const(_)))
        };
        // Constants stay in one switch, where they are all checked to differ.
        if cases.len() <= MAX_ARMS || named() {
            return Piece::test(pieces, |bodies| Stmt::Switch {
                place,
                arms: cases.into_iter().zip(bodies).collect(),
                exhaustive,
            });
        }
        let middle = cases.len() / 2;
        let (upper_cases, upper_pieces) = (cases.split_off(middle), pieces.split_off(middle));
        let bound = upper_cases[0][0];
        let ordered =
            matches!(bound, Case::Literal(_)) && cases.iter().flatten().all(|&case| case < bound);
        let mut halves = vec![
            self.switch(place, cases, pieces, false),
            self.switch(place, upper_cases, upper_pieces, false),
        ];
        halves.iter_mut().for_each(Piece::move_out);
        if ordered {
            return Piece::test(halves, |mut bodies| Stmt::Below {
                place,
                bound,
                upper: bodies.remove(1),
                lower: bodies.remove(0),
            });
        }
        let mut whole = Piece::default();
        halves.into_iter().for_each(|half| whole.append(half));
        whole
    }

    /// The argument or call that owns a place.
    fn origin(&self, place: PlaceId) -> PlaceId {
        match self.clauses.places[place].place {
            Place::Field { of, .. } => self.origin(of),
            Place::Output { of, .. } => of,
            _ => place,
        }
    }
}
