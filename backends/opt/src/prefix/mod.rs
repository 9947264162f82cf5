//! Builds a *prefix*: code ahead of a counted loop that takes many of its turns at once.
//!
//! ```text
//! left = how many turns are sure to run
//! if left >= 16 and the checks pass { do { 16 turns; left -= 16 } while left >= 16 }
//! the loop as it was, from where the prefix has stopped
//! ```
//!
//! The old loop takes the turns that remain, or all of them if a check fails. So it is always the
//! old loop that traps or leaves early. Only if its one test comes last can a prefix take the final
//! turn too, and then go straight to the exit.

mod checks;
mod count;
mod exit;
mod scalars;

pub(crate) use checks::{Stream, can_rule_out_faults};
pub(crate) use scalars::Scalars;

use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::edit::{Editor, jump};
use exit::Exits;
use isle_ir::{Block, Edge, Function, IntCC, Node, Opcode, Span, Value};

/// Stands for the block to which a failed check leads. Blocks are laid out much in the order of their
/// numbers, so that one is made last: it then falls through to the old loop, and the checks to the prefix.
const FALLBACK: Block = Block(u32::MAX);

/// The prefixes of one function. After the last, call [`Self::finish`], and commit and simplify.
pub(crate) struct Prefixes<'a> {
    function: &'a Function,
    editor: &'a mut Editor,
    exits: Exits,
}

/// Writes one block at a time. Each method ends the current block, or leaves it open.
pub(crate) struct Prefix<'a> {
    pub code: Scalars<'a>,
    /// How many more turns the prefix may take, as an `i64`.
    pub left: Value,
    function: &'a Function,
    exits: &'a mut Exits,
    block: Block,
    /// The parameters of the current block. Its body follows them.
    params: Span,
    /// The position of the prefix's first edge.
    first_edge: usize,
    /// The one way into the old loop. It has the header's parameters.
    reentry: Block,
    /// Whether `left` may be too large to multiply by a step.
    may_be_huge: bool,
    /// Whether `left` is known to count every turn that is left, and whether it has become zero.
    is_count_exact: bool,
    has_taken_all: bool,
    /// If the prefix may take the final turn, the loop's values that are used after it.
    results: Option<Vec<Value>>,
}

impl<'a> Prefixes<'a> {
    pub fn new(function: &'a Function, editor: &'a mut Editor) -> Self {
        Self {
            function,
            editor: editor.open(function),
            exits: Exits::default(),
        }
    }

    /// Starts a prefix that runs only if at least `least` turns are left, and no index wraps in them.
    /// It must take at least one turn.
    pub fn begin<'b>(
        &'b mut self,
        turn: &'b Turn,
        induction: &'b Induction,
        least: i64,
    ) -> Prefix<'b> {
        let function = self.function;
        let initial = function.list(function.edges[turn.entry].args);
        let given = |_: &mut Editor, param: Value| {
            (initial.get(param.index()).copied()).unwrap_or(turn.origin(param))
        };
        let mut prefix = Prefix {
            first_edge: self.editor.function.edges.len(),
            code: Scalars::new(self.editor, turn, induction, given),
            left: Value(0),
            results: self.exits.results(function, turn, induction),
            function,
            exits: &mut self.exits,
            block: turn.header,
            params: Span::default(),
            reentry: turn.header,
            may_be_huge: false,
            is_count_exact: false,
            has_taken_all: false,
        };
        prefix.code.editor.locate_at(turn.tests[0].branch);
        let [first, reentry] = [(); 2].map(|()| prefix.new_block());
        prefix.code.editor.function.edges[turn.entry] = Edge {
            block: first,
            args: Span::default(),
        };
        prefix.reentry = reentry;
        let state: Vec<Value> = prefix.open(reentry, initial).values().collect();
        prefix.jump(turn.header, &state);
        prefix.open(first, &[]);
        prefix.count_turns(least);
        prefix.require_no_wrapping();
        prefix
    }

    pub fn finish(self) {
        self.exits.rename(&mut self.editor.function);
    }
}

impl Prefix<'_> {
    /// Leaves all turns to the old loop unless `condition` holds. No turn may have been taken yet.
    pub fn require(&mut self, condition: Value) {
        self.require_or(condition, FALLBACK);
    }

    /// Goes to `otherwise` unless `condition` holds.
    pub fn require_or(&mut self, condition: Value, otherwise: Block) {
        if self.code.editor[condition].as_constant() == Some(1) {
            return;
        }
        let next = self.new_block();
        // In this order of edges, the code that follows is laid out next.
        let fails = self.code.compare(IntCC::Eq, condition, 0);
        self.branch(fails, (otherwise, &[]), (next, &[]));
        self.open(next, &[]);
    }

    /// Ends the current block by leaving all turns to the old loop. No turn may have been taken yet.
    pub fn give_up(&mut self) {
        self.jump(FALLBACK, &[]);
    }

    /// Keeps so many of the turns that are left, and the final one, for the old loop.
    pub fn leave_turns(&mut self, turns: i64) {
        self.left = self.code.add(self.left, -turns);
        self.results = None;
    }

    /// Steps the counters past all the turns that are left.
    pub fn skip_turns_left(&mut self) {
        for param in 0..self.code.state().len() {
            // A parameter that never changes has the step 0, and need not be an integer.
            let step = self.code.induction.step(Value(param as u32));
            if let Some(step) = step.filter(|&step| step != 0) {
                let counter = self.code.state()[param];
                let turns = self.code.resize(self.left, self.code.type_of(counter));
                let travel = self.code.with_constant(Opcode::Imul, turns, step);
                let counter = self.code.binary(Opcode::Iadd, counter, travel);
                self.code.set_state(param, counter);
            }
        }
        self.left = self.code.constant(self.code.type_of(self.left), 0);
        self.has_taken_all = true;
    }

    /// Runs what `write` writes only if so many turns are left. Gives what that gives, or else `carried`.
    pub fn if_left(
        &mut self,
        turns: i64,
        carried: &[Value],
        write: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let [inside, after] = [(); 2].map(|()| self.new_block());
        let is_enough = self.code.compare(IntCC::Uge, self.left, turns);
        self.branch(is_enough, (inside, &[]), (after, &self.position(carried)));
        self.open(inside, &[]);
        let carried = write(self);
        self.jump(after, &self.position(&carried));
        self.open_at_position(after, &carried)
    }

    /// A loop each of whose trips takes `turns` turns. At least so many must be left. `trip` gets
    /// what the last trip has carried over, and gives the same for the next. This steps the counters.
    pub fn repeat(
        &mut self,
        turns: i64,
        carried: &[Value],
        trip: impl FnOnce(&mut Scalars<'_>, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let [body, after] = [(); 2].map(|()| self.new_block());
        self.jump(body, &self.position(carried));
        let carried = self.open_at_position(body, carried);
        let carried = trip(&mut self.code, &carried);
        for param in 0..self.code.state().len() {
            let next = self.code.at(Value(param as u32), turns);
            self.code.set_state(param, next);
        }
        self.left = self.code.add(self.left, -turns);
        let is_enough = self.code.compare(IntCC::Uge, self.left, turns);
        self.branch(is_enough, (body, &self.position(&carried)), (after, &[]));
        self.open(after, &[]);
        carried
    }

    /// Ends the prefix. Parameters other than counters must have been brought up to date.
    pub fn resume(mut self) {
        let state = self.code.state().to_vec();
        match self.results.take() {
            Some(results) => self.resume_or_leave(&state, &results),
            None => self.jump(self.reentry, &state),
        }
        let (function, fallback) = (self.function, self.new_block());
        let edges = self.code.editor.function.edges[self.first_edge..].iter_mut();
        (edges.filter(|edge| edge.block == FALLBACK)).for_each(|edge| edge.block = fallback);
        self.open(fallback, &[]);
        let initial = function.list(function.edges[self.code.turn.entry].args);
        self.jump(self.reentry, initial);
    }

    /// All that says how far the loop has come, and then `more`.
    fn position(&self, more: &[Value]) -> Vec<Value> {
        [self.code.state(), &[self.left], more].concat()
    }

    /// Opens a block that takes a [position](Self::position), and gives its parameters for `more`.
    fn open_at_position(&mut self, block: Block, more: &[Value]) -> Vec<Value> {
        let mut params = self.open(block, &self.position(more)).values();
        for (index, param) in (0..self.code.state().len()).zip(&mut params) {
            self.code.set_state(index, param);
        }
        self.left = params.next().expect("a position has the turns left");
        params.collect()
    }

    /// A block that is yet to be [opened](Self::open).
    pub fn new_block(&mut self) -> Block {
        (self.code.editor).add_block(Span::default(), Span::default(), self.code.turn.header)
    }

    /// Makes `block` the current one, with parameters of the types of `like`.
    pub fn open(&mut self, block: Block, like: &[Value]) -> Span {
        let editor = &mut *self.code.editor;
        let start = editor.function.nodes.len();
        for &value in like {
            editor.push(Node::new(Opcode::Param, editor[value].ty, &[]).with_id(block.0));
        }
        (self.block, self.params) = (block, Span::new(start, editor.function.nodes.len()));
        self.params
    }

    fn edges(&mut self, ways: &[(Block, &[Value])]) -> Span {
        let Function { edges, lists, .. } = &mut self.code.editor.function;
        let edge = |&(block, args): &(Block, &[Value])| Edge {
            block,
            args: Span::append(lists, args.iter().copied()),
        };
        Span::append(edges, ways.iter().map(edge))
    }

    pub fn jump(&mut self, block: Block, args: &[Value]) {
        let edge = self.edges(&[(block, args)]).start;
        self.close(jump(edge as usize));
    }

    pub fn branch(&mut self, condition: Value, yes: (Block, &[Value]), no: (Block, &[Value])) {
        let (ways, ty) = (self.edges(&[yes, no]), self.code.type_of(condition));
        self.close(Node::new(Opcode::Brif, ty, &[condition]).with_span(ways));
    }

    fn close(&mut self, terminator: Node) {
        let end = self.code.editor.push(terminator).0 + 1;
        let data = &mut self.code.editor.function.blocks[self.block.index()];
        let start = self.params.end;
        (data.params, data.body) = (self.params, Span { start, end });
    }
}
