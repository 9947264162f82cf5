//! Finds the cheapest rule for each *goal*: a `cheapest` term with its arguments.
//!
//! The interpreter uses this file, and generated code holds a copy of it. The caller opens a goal,
//! offers each way in which a rule matches, with the sum of its own cost and those of its operands,
//! and closes the goal. It costs an operand in the same manner, when it first meets it.
//!
//! Nearly always the operands are *settled* by then, and the least offer simply wins. But an operand
//! may be a goal that is still open, if terms call each other in a cycle; or it may have been put
//! off, so that a deep input needs no deep stack. Such an offer is kept until all the goals that it
//! depends on have been closed, which is found as in Tarjan's algorithm for strongly connected
//! components. Those goals are then settled together, cheapest first, by Knuth's generalisation of
//! Dijkstra's algorithm.

use super::{BinaryHeap, Reverse, Vec};

/// How many goals may be open at once. One that is met below that is put off.
const MAX_OPEN: u32 = 128;
const SETTLED: u32 = u32::MAX;
/// Goals count from 1, so one that depends on goal 0 waits until the very end.
const AT_THE_END: u32 = 0;

/// A cost in the upper half and a rule's number in the lower, so that the least is the best.
type Offer = u64;
const NO_OFFER: Offer = u64::MAX;

fn offer_of(cost: u32, rule: u32) -> Offer {
    (cost as u64) << 32 | rule as u64
}

fn cost_of(offer: Offer) -> u32 {
    (offer >> 32) as u32
}

#[derive(Clone, Copy)]
struct Goal {
    best: Offer,
    /// The first unsettled goal that it is known to depend on, which may be itself; or `SETTLED`.
    waits_for: u32,
    /// Counts the goals that are settled together, and is 0 for any other.
    turn: u32,
}

/// An offer that has unsettled operands.
#[derive(Clone, Copy)]
struct Kept {
    goal: u32,
    /// Without those operands.
    offer: Offer,
    operands: u32,
    /// While goals are being settled: the offer with the operands so far, and how many are left.
    total: Offer,
    missing: u32,
}

/// The cost of one way to match a rule, as far as it has been added up.
#[derive(Clone, Copy)]
pub struct Sum {
    goal: u32,
    cost: u32,
    is_covered: bool,
    kept: Option<u32>,
    /// The greatest cost, and then turn, of an operand.
    latest: (u32, u32),
}

impl Sum {
    /// Starts an offer for a goal, with the rule's own cost.
    #[inline]
    pub fn new(goal: u32, cost: u32) -> Sum {
        Sum {
            goal,
            cost,
            is_covered: true,
            kept: None,
            latest: (0, 0),
        }
    }
}

/// The goals met so far, and the best offer for each.
#[derive(Default)]
pub struct Costs {
    goals: Vec<Goal>,
    open: u32,
    kept: Vec<Kept>,
    /// Each unsettled operand, with the position of the kept offer that needs it.
    needs: Vec<(u32, u32)>,
    ready: BinaryHeap<Reverse<(bool, Offer, Reverse<u32>)>>,
    turns: u32,
}

impl Costs {
    /// Forgets every goal, and keeps the memory.
    pub fn clear(&mut self) {
        self.goals.clear();
        self.kept.clear();
        self.needs.clear();
        (self.open, self.turns) = (0, 0);
    }

    #[inline]
    fn goal(&mut self, goal: u32) -> &mut Goal {
        &mut self.goals[goal as usize - 1]
    }

    /// Opens a new goal, unless too many are open. Then it is put off, and the caller must `reopen`
    /// it when none is, and `finish` after the last such.
    #[inline]
    pub fn try_open(&mut self) -> (u32, bool) {
        if self.open < MAX_OPEN {
            return (self.open(), true);
        }
        self.goals.push(Goal {
            best: NO_OFFER,
            waits_for: AT_THE_END,
            turn: 0,
        });
        (self.goals.len() as u32, false)
    }

    #[inline]
    fn open(&mut self) -> u32 {
        let goal = self.goals.len() as u32 + 1;
        self.goals.push(Goal {
            best: NO_OFFER,
            waits_for: goal,
            turn: 0,
        });
        self.open += 1;
        goal
    }

    /// Opens a goal that was put off.
    pub fn reopen(&mut self) {
        self.open += 1;
    }

    /// Whether any goal is open.
    #[inline]
    pub fn is_costing(&self) -> bool {
        self.open > 0
    }

    /// Adds the cost of an operand, which is another goal, to an offer.
    #[inline(always)]
    pub fn add(&mut self, sum: &mut Sum, operand: u32) {
        let Goal {
            best,
            waits_for,
            turn,
        } = *self.goal(operand);
        if waits_for == SETTLED {
            sum.cost = sum.cost.saturating_add(cost_of(best));
            sum.is_covered &= best != NO_OFFER;
            if (cost_of(best), turn) > sum.latest {
                sum.latest = (cost_of(best), turn);
            }
        } else {
            sum.kept = Some(self.add_unsettled(sum.goal, sum.kept, operand, waits_for));
        }
    }

    #[cold]
    fn add_unsettled(&mut self, goal: u32, kept: Option<u32>, operand: u32, waits_for: u32) -> u32 {
        let kept = kept.unwrap_or_else(|| self.keep(goal, NO_OFFER));
        self.kept[kept as usize].operands += 1;
        self.needs.push((operand, kept));
        if waits_for < self.goal(goal).waits_for {
            self.goal(goal).waits_for = waits_for;
        }
        kept
    }

    fn keep(&mut self, goal: u32, offer: Offer) -> u32 {
        self.kept.push(Kept {
            goal,
            offer,
            operands: 0,
            total: offer,
            missing: 0,
        });
        self.kept.len() as u32 - 1
    }

    /// Of offers with one cost, that of the rule with the lowest number wins. Rules with the same
    /// cost and operands may share a sum.
    #[inline]
    pub fn offer(&mut self, rule: u32, sum: Sum) {
        let offer = offer_of(sum.cost, rule);
        let best = match sum.kept {
            Some(kept) => &mut self.kept[kept as usize].offer,
            None => &mut self.goal(sum.goal).best,
        };
        if sum.is_covered && offer < *best {
            *best = offer;
        }
    }

    /// Ends the offers for a goal, and settles it unless it waits for one that is still open.
    #[inline]
    pub fn close(&mut self, goal: u32) {
        self.open -= 1;
        let has_kept = self.kept.last().is_some_and(|kept| kept.goal >= goal);
        if has_kept || self.goal(goal).waits_for != goal {
            self.close_unsettled(goal);
        } else {
            self.goal(goal).waits_for = SETTLED;
        }
    }

    #[cold]
    fn close_unsettled(&mut self, goal: u32) {
        let Goal {
            best, waits_for, ..
        } = *self.goal(goal);
        self.keep(goal, best);
        if waits_for == goal {
            self.settle_from(goal);
        }
    }

    /// Settles the goals that were put off, and those that depend on them.
    #[inline]
    pub fn finish(&mut self) {
        if !self.kept.is_empty() {
            self.settle_from(AT_THE_END);
        }
    }

    /// Settles all unsettled goals from this one on. Their offers are the last that were kept.
    fn settle_from(&mut self, first_goal: u32) {
        let (mut first_kept, mut first_need) = (self.kept.len(), self.needs.len());
        while first_kept > 0 && self.kept[first_kept - 1].goal >= first_goal {
            first_kept -= 1;
        }
        while first_need > 0 && self.needs[first_need - 1].1 as usize >= first_kept {
            first_need -= 1;
        }
        self.needs[first_need..].sort_unstable();
        self.take_turns(first_kept, first_need, false);
        // A goal may have had its turn just before a better rule of the same cost became ready.
        let mut has_missed_a_tie = false;
        for position in first_kept..self.kept.len() {
            let Kept {
                goal,
                total,
                missing,
                ..
            } = self.kept[position];
            if missing == 0 && total < self.goal(goal).best {
                (self.goal(goal).best, has_missed_a_tie) = (total, true);
            }
        }
        if has_missed_a_tie {
            self.take_turns(first_kept, first_need, true);
        }
        self.kept.truncate(first_kept);
        self.needs.truncate(first_need);
    }

    /// Gives each goal the first of its offers whose operands have all had their turns, so that no
    /// winner depends on itself. With `favour_best`, a goal's present best offer goes before all
    /// others, and loses only if it leads round in a circle.
    fn take_turns(&mut self, first_kept: usize, first_need: usize, favour_best: bool) {
        for position in first_kept..self.kept.len() {
            let kept = &mut self.kept[position];
            (kept.total, kept.missing) = (kept.offer, kept.operands);
            let goal = kept.goal;
            (self.goal(goal).waits_for, self.goal(goal).turn) = (SETTLED, 0);
            self.queue_if_ready(position, favour_best);
        }
        while let Some(Reverse((_, offer, Reverse(goal)))) = self.ready.pop() {
            if self.goal(goal).turn != 0 {
                continue;
            }
            self.turns += 1;
            (self.goal(goal).best, self.goal(goal).turn) = (offer, self.turns);
            let mut need =
                first_need + self.needs[first_need..].partition_point(|need| need.0 < goal);
            while need < self.needs.len() && self.needs[need].0 == goal {
                let position = self.needs[need].1 as usize;
                let kept = &mut self.kept[position];
                let cost = cost_of(kept.total).saturating_add(cost_of(offer));
                (kept.total, kept.missing) = (offer_of(cost, kept.total as u32), kept.missing - 1);
                self.queue_if_ready(position, favour_best);
                need += 1;
            }
        }
    }

    fn queue_if_ready(&mut self, position: usize, favour_best: bool) {
        let Kept {
            goal,
            total,
            missing,
            ..
        } = self.kept[position];
        if missing == 0 && total != NO_OFFER && self.goal(goal).turn == 0 {
            let must_wait = favour_best && total != self.goal(goal).best;
            self.ready.push(Reverse((must_wait, total, Reverse(goal))));
        }
    }

    /// The cost and the rule that won a settled goal, unless no rule covers it.
    #[inline]
    pub fn winner(&self, goal: u32) -> Option<(u32, u32)> {
        let best = self.goals[goal as usize - 1].best;
        (best != NO_OFFER).then_some((cost_of(best), best as u32))
    }

    /// Whether this way to match the winning rule has the winning cost, without depending on its goal.
    #[inline]
    pub fn is_winning(&self, sum: Sum) -> bool {
        let Goal { best, turn, .. } = self.goals[sum.goal as usize - 1];
        sum.is_covered && sum.cost == cost_of(best) && (turn == 0 || sum.latest < (sum.cost, turn))
    }
}
