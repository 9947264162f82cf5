//! Chooses the shapes of a loop's trips, by writing some and seeing what they cost once simplified.

use super::plan::{Plan, Shape, Source};
use super::{masks, trip};
use crate::bitforms::Form;
use crate::edit::Editor;
use crate::job::Workspace;
use crate::prefix::Scalars;
use crate::{Options, Support};
use isle_ir::{BlockData, Function, Node, Opcode, Span, Tracer, Type, Value};

// All of these are in the unit of `Cost::work`.

/// Counting and branching, in either kind of loop.
const LOOP_WORK: u32 = 4;
/// One check ahead of the loop, and what a prefix does in any case.
const CHECK_WORK: u32 = 8;
/// Combining the lanes of a total.
const TOTAL_WORK: u32 = 32;
/// A trip takes up to four times as many elements, until it has so much to do.
const FULL_TRIP_WORK: u32 = 48;
const MAX_INTERLEAVING: u32 = 4;

/// A trip with more work than this is too slow for the few elements that a mask may leave it.
const MAX_MASKED_WORK: u32 = 96;
/// A trip of fewer elements is not worth a second loop.
const MIN_REST_LANES: u32 = 4;
const MAX_LANES: u32 = 256;

pub(super) struct Schedule {
    pub main: Shape,
    pub rest: Rest,
    /// With fewer turns the checks would not pay.
    pub least_turns: i64,
    /// The work for a fixed number of elements.
    price: u32,
}

/// What takes the turns that the main loop leaves.
#[derive(Clone, Copy)]
pub(super) enum Rest {
    /// The old loop.
    Scalar,
    /// Trips of this shape, and then the old loop.
    Shorter(Shape),
    /// Trips of this shape, whose vectors are as long as the main loop's. The last one is masked.
    Masked(Shape),
}

/// A shape, the work of its trip, and how much less that is than the old loop's.
#[derive(Clone, Copy)]
struct Candidate {
    shape: Shape,
    work: u32,
    saving: u32,
}

pub(super) struct Judge<'a> {
    pub support: &'a Support,
    pub options: &'a Options,
    pub trial: &'a mut Option<Box<Workspace>>,
}

impl Judge<'_> {
    /// Leaves the plan with the forms that the schedule is for. They are chosen without regard to
    /// narrow lanes, so plain operations may still beat them.
    pub fn best_schedule(&mut self, plan: &mut Plan) -> Option<Schedule> {
        let (plain, forms) = (self.schedule(plan), plan.find_forms(self.support));
        if forms.is_empty() {
            return plain;
        }
        let special = plan.use_forms(forms).and_then(|()| self.schedule(plan));
        match (plain, special) {
            (Some(plain), special)
                if special
                    .as_ref()
                    .is_none_or(|special| plain.price <= special.price) =>
            {
                plan.use_forms(Vec::new()).and(Some(plain))
            }
            (_, special) => special,
        }
    }

    /// None if there is no such trip, or if it does not pay.
    fn rate(&mut self, plan: &Plan, shape: Shape) -> Option<Candidate> {
        let code = isolated_trip(plan, Some(shape).filter(|&shape| fits(plan, shape))?)?;
        let (workspace, mut tracer) = (self.trial.get_or_insert_default(), Tracer::default());
        let mut job = workspace.job(&code, self.support, self.options, &mut tracer);
        job.simplify();
        let work = trip_work(job.body.function(), plan, self.support);
        let scalar = plan.scalar_work * shape.lanes + LOOP_WORK * plan.turns(shape) as u32;
        // The model is rough, so a trip must win by a fifth.
        (5 * (work + LOOP_WORK) <= 4 * scalar).then(|| Candidate {
            shape,
            work,
            saving: scalar - work - LOOP_WORK,
        })
    }

    /// The least trip with vectors as long as those of `first`, if it is worth masking.
    fn rate_masked(&mut self, plan: &Plan, first: Candidate) -> Option<Candidate> {
        let shape = shortest(plan, first.shape.bits, &[]);
        masks::can_mask(plan, shape, self.support).then_some(())?;
        let single = match shape == first.shape {
            true => first,
            false => self.rate(plan, shape)?,
        };
        (single.work <= MAX_MASKED_WORK).then_some(single)
    }

    fn schedule(&mut self, plan: &Plan) -> Option<Schedule> {
        let support = self.support;
        let lengths = || {
            [512, 256, 128]
                .into_iter()
                .filter(|&bits| bits <= support.vector_bits())
        };
        let shapes = || lengths().map(|bits| shortest(plan, bits, &plan.forms));
        let first = shapes().find_map(|shape| self.rate(plan, shape))?;

        let mut main = first.shape;
        let mut interleaving = 1;
        while first.work * interleaving < FULL_TRIP_WORK && interleaving < MAX_INTERLEAVING {
            interleaving *= 2;
            let lanes = first.shape.lanes * interleaving;
            main = Some(Shape { lanes, ..main })
                .filter(|&longer| fits(plan, longer))
                .unwrap_or(main);
        }
        let overhead =
            CHECK_WORK * (1 + plan.checks as u32) + TOTAL_WORK * plan.reductions.len() as u32;
        let to_pay =
            |last: Candidate| plan.turns(last.shape) * i64::from(overhead.div_ceil(last.saving));
        let schedule = |rest, least_turns| {
            (least_turns <= plan.likely_turns).then_some(Schedule {
                price: first.work * MAX_LANES / first.shape.lanes,
                main,
                rest,
                least_turns,
            })
        };
        if let Some(single) = self.rate_masked(plan, first) {
            let turn_work = plan.scalar_work * plan.copies as u32 + LOOP_WORK;
            let least_turns = match i64::from((overhead + single.work).div_ceil(turn_work)) {
                turns if turns <= plan.turns(single.shape) => turns,
                _ => to_pay(single),
            };
            return schedule(Rest::Masked(single.shape), least_turns);
        }

        let is_rest =
            |shape: &Shape| shape.lanes >= MIN_REST_LANES && 4 * shape.lanes <= main.lanes;
        let rest = shapes()
            .rev()
            .filter(is_rest)
            .find_map(|shape| match shape == first.shape {
                true => Some(first),
                false => self.rate(plan, shape),
            });
        match rest {
            Some(rest) => schedule(Rest::Shorter(rest.shape), to_pay(rest)),
            None => schedule(Rest::Scalar, to_pay(first).max(plan.turns(main))),
        }
    }
}

fn fits(plan: &Plan, shape: Shape) -> bool {
    plan.turns(shape) <= plan.longest_trip && shape.lanes <= MAX_LANES
}

/// The least trip that fills registers of this length, takes whole turns, and gives these forms whole groups.
fn shortest(plan: &Plan, bits: u32, forms: &[Form]) -> Shape {
    let groups = forms
        .iter()
        .map(|form| form.group as u32 * bits / form.lane.bits());
    let (mut lanes, full) = (
        plan.copies as u32,
        groups.fold(bits / plan.narrowest(), u32::max),
    );
    while lanes % full != 0 {
        lanes *= 2;
    }
    Shape { bits, lanes }
}

/// What the old loop spends on one element, apart from counting.
pub(super) fn element_work(plan: &Plan, support: &Support) -> u32 {
    let work_of = |&value: &Value| {
        let node = &plan.turn.code[value];
        match plan.source(value) {
            Source::Counter(_) => (support.cost)(Opcode::Iadd).work,
            // Arithmetic on floats runs in the vector units, however few its lanes.
            Source::Operation if node.ty.is_float() && node.op.effects().is_pure() => {
                let ty = Type::vector(node.ty, 128 / node.ty.bits()).expect("floats have vectors");
                support
                    .vector_work(node.op, ty)
                    .max((support.cost)(node.op).work)
            }
            _ => (support.cost)(node.op).work + extra_work(node.op),
        }
    };
    let steps = plan
        .reductions
        .iter()
        .map(|sum| sum.terms.len() as u32 * (support.cost)(sum.op).work);
    plan.order
        .iter()
        .chain(&plan.stores)
        .map(work_of)
        .chain(steps)
        .sum()
}

/// Fewer units can make an access, or move a lane between kinds of register, than can add.
fn extra_work(op: Opcode) -> u32 {
    match op.effects() {
        _ if matches!(op, Opcode::Extractlane | Opcode::Insertlane) => 3,
        effects if effects.writes() => 3,
        effects if effects.reads() => 1,
        _ => 0,
    }
}

/// A trip as a function, whose parameters are what is carried over, and then those of the turn.
fn isolated_trip(plan: &Plan, shape: Shape) -> Option<Function> {
    let (mut editor, turn) = (Editor::default(), &plan.turn.code);
    let param = |editor: &mut Editor, ty: Type| editor.push(Node::new(Opcode::Param, ty, &[]));
    let carried = trip::carried_types(plan, shape).into_iter();
    let carried: Vec<Value> = carried.map(|ty| param(&mut editor, ty)).collect();
    let given = |editor: &mut Editor, value: Value| param(editor, turn[value].ty);
    let mut code = Scalars::new(&mut editor, &plan.turn, &plan.induction, given);
    let params = code.editor.function.nodes.len();
    let carried = trip::write(&mut code, plan, shape, &carried, None)?;
    let mut function = editor.function;
    let results = Span::append(&mut function.lists, carried);
    function.push(Node::new(Opcode::Return, Type::I8, &[]).with_span(results));
    function.blocks.push(BlockData {
        params: Span::new(0, params),
        body: Span::new(params, function.nodes.len()),
        cold: false,
    });
    Some(function)
}

/// What a value of an isolated trip depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Varies {
    /// It will be made before the loop.
    Never,
    /// It is a scalar, and most likely part of an address.
    WithCounters,
    WithData,
}

fn trip_work(trip: &Function, plan: &Plan, support: &Support) -> u32 {
    let mut kinds = vec![Varies::WithData; plan.reductions.len() + plan.delays.len()];
    kinds.resize(kinds.len() + plan.turn.next.len(), Varies::WithCounters);
    let mut work = 0;
    for node in &trip.nodes[kinds.len()..] {
        let kind = node
            .operands()
            .iter()
            .map(|operand| kinds[operand.index()])
            .max();
        let kind = match kind.unwrap_or(Varies::Never) {
            Varies::WithCounters if node.ty.is_vector() || node.op.effects().reads() => {
                Varies::WithData
            }
            kind => kind,
        };
        if kind == Varies::WithData {
            let types = [node.ty, trip.controlling_type(node)];
            work += extra_work(node.op);
            work += match types.into_iter().find(|ty| ty.is_vector()) {
                Some(ty) => support.vector_work(node.op, ty),
                None => (support.cost)(node.op).work,
            };
        }
        kinds.push(kind);
    }
    work
}
