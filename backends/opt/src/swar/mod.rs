//! Finds bit tricks by what they compute, and replaces them where that is cheaper.
//!
//! ```text
//! survey -> for each root, from the last: analyses -> rules offer drafts -> the cost model picks
//! ```
//!
//! It works on an optimised body, whose use counts are exact. If it changes anything, the result
//! goes through the optimiser again. Running out of fuel only loses an optimisation.

pub(crate) mod affine;
pub(crate) mod bits;
mod bytes;
mod context;
pub(crate) mod demand;
mod estimate;
pub(crate) mod forms;
mod frontier;
pub(crate) mod fuel;
mod graph;
mod joint;
pub(crate) mod kinds;
mod logic;
pub(crate) mod loops;
pub(crate) mod matrix;
mod product;
mod regroup;
pub(crate) mod scan;
mod setting;
mod sum;
mod survey;
pub(crate) mod tables;
mod window;

use crate::analysis::induction::Induction;
use crate::analysis::turn::Turn;
use crate::{Flow, Support};
use bits::{Bits, Evaluator};
use context::{Segment, rules};
use estimate::{Estimate, Setting, estimate};
use forms::{Algebra, Forms, MatrixId, Obstacle};
use fuel::Fuel;
use graph::{Edits, Graph};
use isle_ir::Tracer;
use isle_ir::{Block, Function, Opcode, Span, Value};
use matrix::Matrix;
use survey::{Survey, is_condition, is_followed};
use tables::Code;

/// How many values are considered as a root's input. Matrices are made for a few of the farthest,
/// and for all the nearest.
const MAX_INPUTS: usize = 256;
const FAR_FORMS: u32 = 8;
const NEAR_INPUTS: usize = 24;

/// How many of the inputs before a scan's first steps are tried as the word that it scans.
const MAX_SCANNED: usize = 4;

/// The memory of the search, kept between functions.
#[derive(Default)]
pub(crate) struct Recognizer {
    survey: Survey,
    forms: Forms,
    edits: Edits,
}

/// The state of the search, and the context of the rules.
struct Search<'a> {
    code: Code<'a>,
    graph: Graph<'a>,
    survey: &'a Survey,
    forms: &'a mut Forms,
    flow: &'a Flow,
    support: &'a Support,
    tracer: &'a mut Tracer,
    fuel: Fuel,
    may_vectorize: bool,
    /// The bits of each value that anything reads. Empty until something needs it.
    demanded: Vec<u64>,
    /// Whether a scan's formula holds only because some bits of its word are known. It may read bits
    /// that the old code did not, so no earlier value may lose any.
    rests_on_known_bits: bool,
    /// For the current root and each algebra, the earliest input that is still worth a try.
    floors: [Value; 2],
    forms_left: u32,
    /// No more nodes than this can be replaced by the offers now being made.
    extent: u32,
    offers: Vec<Value>,
}

impl Recognizer {
    /// Gives the replacements for the code's idioms, if it has any.
    pub fn run(
        &mut self,
        code: Code<'_>,
        flow: &Flow,
        support: &Support,
        may_vectorize: bool,
        tracer: &mut Tracer,
    ) -> Option<&Edits> {
        self.survey.run(code);
        self.survey.roots.first()?;
        self.forms.clear();
        let mut search = Search {
            code,
            graph: Graph::new(code.body, &mut self.edits),
            survey: &self.survey,
            forms: &mut self.forms,
            flow,
            support,
            tracer,
            fuel: Fuel::full(),
            may_vectorize,
            demanded: Vec::new(),
            rests_on_known_bits: false,
            floors: [Value(0); 2],
            forms_left: 0,
            extent: 0,
            offers: Vec::new(),
        };
        let mut inputs = Vec::new();
        for &root in self.survey.roots.iter().rev() {
            if !search.graph.is_dead(root) {
                search.improve(root, &mut inputs);
            }
        }
        self.edits.if_any()
    }

    /// Gives the replacements that sort the code's unions of fields by source. It must be what `run`
    /// last saw, or what that became.
    pub fn regroup(&mut self, body: &Function) -> Option<&Edits> {
        self.survey.tangles.first()?;
        let tables = &tables::Tables::default();
        self.survey.run(Code { body, tables });
        let mut graph = Graph::new(body, &mut self.edits);
        regroup::regroup(&mut graph, &self.survey.tangles);
        self.edits.if_any()
    }
}

impl Search<'_> {
    /// Tries the longest expressions first, and stops at the first that can be improved.
    fn improve(&mut self, root: Value, inputs: &mut Vec<Value>) {
        self.fuel.refill();
        self.forms.limit_memory();
        self.extent = u32::MAX;
        if self.take_best(root, |search, offers| {
            rules::constructor_idiom(search, root, offers)
        }) {
            return;
        }
        let outline = self.survey[root];
        if outline.may_join_loads() && self.improve_loads(root).is_some()
            || outline.may_interleave() && self.improve_pair(root).is_some()
        {
            return;
        }
        (self.floors, self.forms_left) = ([Value(0); 2], FAR_FORMS);
        inputs.clear();
        if outline.has_one_input() {
            inputs.extend(
                self.survey
                    .inputs(self.graph.body, root)
                    .take(MAX_INPUTS)
                    .take_while(|_| self.fuel.burn().is_some()),
            );
        }
        let first_scanned = match outline.may_scan() && !is_condition(self.code.body, root) {
            true => inputs.partition_point(|&input| self.survey[input].may_scan()),
            false => inputs.len(),
        };
        let scanned = first_scanned..first_scanned + MAX_SCANNED;
        while let Some(input) = inputs.pop() {
            if inputs.len() < NEAR_INPUTS {
                self.forms_left = FAR_FORMS;
            }
            self.extent = outline.size().min(root.0 - input.0);
            let segment = Segment {
                root,
                input,
                known: None,
            };
            if self.take_best(root, |search, offers| {
                rules::constructor_idiom_of_one(search, segment, offers);
                if offers.is_empty()
                    && let Some(id) = search.forms.known(root, input, Algebra::Affine)
                    && let Some(matrix) = search.without_leftovers(root, id)
                {
                    let segment = search.known_segment(root, input, Algebra::Affine, matrix);
                    rules::constructor_idiom_of_one(search, segment, offers);
                }
                if scanned.contains(&inputs.len()) {
                    offers.extend(search.scan(root, input));
                }
            }) {
                return;
            }
        }
    }

    /// An offer for `root`, if it depends only on the zeros at one end of `input`.
    fn scan(&mut self, root: Value, input: Value) -> Option<Value> {
        let Code { body, tables } = self.code;
        let steps = Span::new(
            input.index().max(root.index().saturating_sub(63)),
            root.index() + 1,
        );
        let mut evaluator = Evaluator::new(body, Some(tables)).focused_on(steps);
        let formula = scan::formula(&mut evaluator, root, input, &mut self.fuel)?;
        // Few vector units count zeros, so there the steps are better as they are.
        let reads_table = || tables.loads().any(|load| (input..=root).contains(&load));
        (!self.may_be_vectorized(root, input) || reads_table()).then_some(())?;
        evaluator.reset();
        self.rests_on_known_bits |= evaluator.get(input) != Bits::any(body[input].ty);
        Some(formula.build(input, body[input].ty, &mut |node| self.graph.draft(node)))
    }

    /// Whether `root` is in a counted loop, and does not wait for its own last result.
    fn may_be_vectorized(&mut self, root: Value, input: Value) -> bool {
        let (body, flow) = (self.code.body, self.flow);
        let is_counted = |header: Block| {
            let start = |block: Block| body[block].params.start;
            let rank = flow
                .order()
                .partition_point(|&block| start(block) < start(header));
            let (blocks, entry) = flow.innermost_loop(&flow.order()[rank..])?;
            Induction::of(&Turn::of(body, flow, blocks, entry)?)
        };
        self.may_vectorize
            && setting::setting(body, flow, root, &[input], &mut self.fuel) == Setting::Stream
            && (flow.header(flow.block_of(body, root))).is_some_and(|at| is_counted(at).is_some())
    }

    /// The affine form `id` of `root` without the bits that nothing reads, if it has any. Only steps
    /// that test single bits and copy them to several places, as a CRC's do, are worth finding that
    /// out for.
    fn without_leftovers(&mut self, root: Value, id: MatrixId) -> Option<Matrix> {
        let body = self.code.body;
        (self.survey[root].tests_many_bits() && self.forms[id].varying_bits() > 0xff)
            .then_some(())?;
        (!self.rests_on_known_bits).then_some(())?;
        (self.forms[id].columns().iter()).find(|column| column.count_ones() > 1)?;
        if self.demanded.is_empty() {
            self.demanded = demand::demanded_bits(body);
        }
        let kept = demand::low_bytes_over(self.demanded[root.index()]);
        (self.forms[id].varying_bits() & !kept != 0).then_some(())?;
        let mut matrix = self.forms[id].clone();
        matrix.map_columns(|column| column & kept);
        // Another replacement may rest on the bits that are known, so those must not change.
        let known_ones = Evaluator::new(body, None).get(root).min();
        matrix.constant = matrix.constant & kept | known_ones & !kept;
        Some(matrix)
    }

    /// Whether the expression could be large enough for `op` to be an improvement.
    fn might_pay(&self, op: Opcode) -> bool {
        const WORK_PER_NODE: u32 = 3;
        (self.support.cost)(op).work < self.extent.saturating_mul(WORK_PER_NODE)
    }

    fn form(&mut self, segment: Segment, algebra: Algebra) -> Option<MatrixId> {
        let Segment { root, input, known } = segment;
        if let Some((its_algebra, id)) = known {
            return (its_algebra == algebra).then_some(id);
        }
        let is_hopeless = algebra == Algebra::Sum && self.survey[root].sums < 2;
        if is_hopeless || input < self.floors[algebra as usize] || self.forms_left == 0 {
            return None;
        }
        let form = self
            .forms
            .of(self.code, root, input, algebra, &mut self.fuel);
        match form {
            Ok(_) => self.forms_left -= 1,
            Err(Obstacle(obstacle)) => self.floors[algebra as usize] = obstacle,
        }
        form.ok()
    }

    /// Replaces `root` with the best of the values that `ask` offers, if that is an improvement.
    fn take_best(&mut self, root: Value, ask: impl FnOnce(&mut Self, &mut Vec<Value>)) -> bool {
        let mut offers = std::mem::take(&mut self.offers);
        ask(self, &mut offers);
        let best = offers
            .drain(..)
            .filter_map(|offer| self.judge(root, offer))
            .min_by_key(|verdict| verdict.rank);
        self.offers = offers;
        let Some(Verdict {
            offer, new, old, ..
        }) = best
        else {
            self.graph.discard_drafts();
            return false;
        };
        self.fuel.reward(old.owned.len());
        let drafts = new
            .owned
            .into_iter()
            .filter(|&value| self.graph.is_draft(value))
            .collect();
        self.graph.replace(root, offer, drafts, &old.owned);
        true
    }

    fn judge(&mut self, root: Value, offer: Value) -> Option<Verdict> {
        self.graph.count_uses();
        let Self {
            code,
            graph,
            fuel,
            support,
            ..
        } = self;
        let new = estimate(
            graph,
            offer,
            |value| !graph.is_draft(value),
            support.cost,
            fuel,
        )?;
        let is_inside = |value| {
            is_followed(graph.node(value))
                || code.tables.lookup(value).is_some()
                || graph.is_piece(value)
        };
        let is_input = |value| new.inputs.contains(&value) || !is_inside(value);
        let old = estimate(graph, root, is_input, support.cost, fuel)?;
        let setting = setting::setting(graph.body, self.flow, root, &new.inputs, fuel);
        new.beats(&old, setting).then(|| Verdict {
            rank: new.rank(setting),
            offer,
            new,
            old,
        })
    }
}

/// An offer that is better than what it would replace.
struct Verdict {
    rank: [u32; 3],
    offer: Value,
    new: Estimate,
    old: Estimate,
}
