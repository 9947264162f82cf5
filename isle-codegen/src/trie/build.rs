//! Builds the trie from clauses in the order of their ranks.
//!
//! Each round takes the first clause that is left, picks the one of its tests that most others
//! share, and gathers under that test the clauses that may move up to it:
//!
//! ```text
//! 1. a is 0, e(b)        switch a
//! 2. a is 1, b is 7        0: e(b)? fire 1;  b is 7? fire 4
//! 3. b is 9                1: b is 7? fire 2
//! 4. a is 0, b is 7      b is 9? fire 3
//! ```
//!
//! **Priorities survive**, because a clause moves past a better one only if no input matches both:
//! 4 passes 3, as `b` cannot be 7 and 9. Named constants do not count as different here, since the
//! host may give two one value. Only those that share a switch must differ, and the generated code
//! asserts that.
//!
//! **Calls stay behind their guards.** Tests of variants, constants and equalities may run early. A
//! call is made only for a clause that could go first, and has passed every test written before it.

use std::collections::BTreeMap;

use isle_sema::clauses::{
    Case, Choice, Clause, Clauses, Condition, Place, PlaceId, PlaceInfo, Step, Yield,
};
use isle_sema::{Matcher, Program, Table, TermId, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Arm, Block, Node, always_fires};

/// A round looks past at most this many clauses that stay behind, which keeps building linear.
const MAX_PASSED: usize = 256;

/// How many other clauses are asked whether they could make a call that the first wants early.
const MAX_SPONSORS: usize = 64;

/// A place with named constants among more cases than this gets a switch.
const MAX_COMPARED: usize = 8;

/// Steps with one key can share a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Switch(PlaceId),
    Is(PlaceId, Case),
    Equal(PlaceId, PlaceId),
    Yields(PlaceId),
}

/// The places that are compared with each of their few constants in turn. That is as quick as a
/// switch, and right even if the host makes two of them equal.
fn compared_one_by_one(clauses: &Clauses) -> Table<PlaceId, bool> {
    let mut cases: FxHashMap<PlaceId, FxHashSet<Case>> = FxHashMap::default();
    let is_named = |case: &Case| matches!(case, Case::Const(_));
    let all = || {
        clauses.all_steps().filter_map(|step| {
            if let Condition::Is(case) = step.condition {
                Some((step.place, case))
            } else {
                None
            }
        })
    };
    cases.extend(
        all()
            .filter(|(_, case)| is_named(case))
            .map(|(place, _)| (place, FxHashSet::default())),
    );
    for (place, case) in all() {
        cases.entry(place).and_modify(|seen| seen.extend([case]));
    }
    clauses
        .places
        .ids()
        .map(|place| {
            cases
                .get(&place)
                .is_some_and(|seen| seen.len() <= MAX_COMPARED)
        })
        .collect()
}

fn places_of(step: &Step) -> impl Iterator<Item = PlaceId> + use<> {
    let other = if let Condition::Equals(other) = step.condition {
        Some(other)
    } else {
        None
    };
    other.into_iter().chain([step.place])
}

/// A clause, with the steps that it has yet to pass.
struct Candidate {
    clause: usize,
    steps: Vec<Step>,
}

/// What the builder knows of a clause beyond its steps.
struct Standing {
    rank: u32,
    /// The first clause of its rule with the same right side.
    leaf: usize,
    /// Set if its rule has both loops and several clauses. Those clauses must stay
    /// together until they part ways, so they take their steps as written, and count only on the
    /// facts that they all share.
    rigid_facts: Option<Vec<(PlaceId, Case)>>,
}

struct Builder<'a> {
    program: &'a Program,
    places: &'a Table<PlaceId, PlaceInfo>,
    clauses: &'a [Clause],
    choices: &'a BTreeMap<PlaceId, Choice>,
    standings: Vec<Standing>,
    multi: bool,
    /// Some rule has several clauses.
    has_alternatives: bool,
    /// The places that must have passed their tests before a place exists.
    needs: Table<PlaceId, Vec<PlaceId>>,
    one_by_one: Table<PlaceId, bool>,
    passed: Table<PlaceId, bool>,
    /// For each call in scope, how many nodes have asked whether it gave a result.
    computed: Table<PlaceId, Option<u32>>,
}

pub fn build(program: &Program, term: TermId, matcher: &Matcher) -> Block {
    let (places, clauses) = (&matcher.clauses.places, &matcher.clauses.clauses[..]);
    // Every matching rule of a `cheapest` term is a candidate.
    let multi = program.terms[term].flags.multi || program.terms[term].flags.cheapest;
    let mut builder = Builder {
        program,
        places,
        clauses,
        choices: &matcher.clauses.choices,
        standings: standings(matcher, multi),
        multi,
        has_alternatives: clauses.len() > matcher.ranks.len(),
        needs: needs(program, places),
        one_by_one: compared_one_by_one(&matcher.clauses),
        passed: places.map(|_| false),
        computed: places.map(|_| None),
    };
    let mut candidates: Vec<_> = clauses
        .iter()
        .enumerate()
        .map(|(clause, Clause { steps, .. })| Candidate {
            clause,
            steps: steps.clone(),
        })
        .collect();
    candidates.sort_by_key(|candidate| builder.standings[candidate.clause].rank);
    builder.block(candidates)
}

fn standings(matcher: &Matcher, multi: bool) -> Vec<Standing> {
    let mut standings = Vec::new();
    for (of_rule, &rank) in matcher
        .clauses
        .clauses
        .chunk_by(|a, b| a.rule == b.rule)
        .zip(&matcher.ranks)
    {
        let loops = |clause: &Clause| {
            clause
                .steps
                .iter()
                .any(|step| matcher.clauses.places[step.place].reordered)
        };
        let rigid_facts = (!multi && of_rule.len() > 1 && of_rule.iter().any(loops)).then(|| {
            of_rule[0]
                .facts
                .iter()
                .copied()
                .filter(|fact| of_rule.iter().all(|other| other.facts.contains(fact)))
                .collect::<Vec<_>>()
        });
        let mut leaves = FxHashMap::default();
        for clause in of_rule {
            let own = standings.len();
            let leaf = if of_rule.len() == 1 {
                own
            } else {
                *leaves
                    .entry((&clause.action, multi.then_some(&clause.bindings)))
                    .or_insert(own)
            };
            standings.push(Standing {
                rank,
                leaf,
                rigid_facts: rigid_facts.clone(),
            });
        }
    }
    standings
}

fn needs(program: &Program, places: &Table<PlaceId, PlaceInfo>) -> Table<PlaceId, Vec<PlaceId>> {
    let mut needs: Table<PlaceId, Vec<PlaceId>> = Table::default();
    for info in places.values() {
        let own = match info.place {
            Place::Field { of, variant, .. } if !program.is_struct(variant) => vec![of],
            Place::Output { of, .. } if places[of].yields != Yield::One => vec![of],
            // Only a right side has these, and no test waits for them.
            Place::Call { instance: 1.., .. } => Vec::new(),
            _ => {
                let mut inherited: Vec<PlaceId> = info
                    .place
                    .inputs()
                    .flat_map(|input| needs[input].iter().copied())
                    .collect();
                inherited.sort_unstable();
                inherited.dedup();
                inherited
            }
        };
        needs.push(own);
    }
    needs
}

/// The candidates of one block, as a list from which rounds take some.
struct Queue {
    slots: Vec<Option<Candidate>>,
    /// The next slot that is still full; `next[0]` is the head, and slot `i` is at `i + 1`.
    next: Vec<usize>,
    /// How many candidates could take a step with each key now.
    demand: FxHashMap<Key, usize>,
}

impl Queue {
    fn iter(&self) -> impl Iterator<Item = &Candidate> {
        std::iter::successors(Some(self.next[0]), |&slot| self.next.get(slot + 1).copied())
            .map_while(|slot| self.slots.get(slot)?.as_ref())
    }
}

impl Builder<'_> {
    fn key(&self, step: &Step) -> Key {
        match step.condition {
            Condition::Is(case) if self.one_by_one[step.place] => Key::Is(step.place, case),
            Condition::Is(_) => Key::Switch(step.place),
            Condition::Equals(other) => Key::Equal(step.place, other),
            Condition::Yields => Key::Yields(step.place),
        }
    }

    fn block(&mut self, mut candidates: Vec<Candidate>) -> Block {
        let mut demand = FxHashMap::default();
        if candidates.len() > 1 {
            for step in candidates
                .iter()
                .flat_map(|candidate| self.ready_steps(candidate))
            {
                *demand.entry(self.key(step)).or_insert(0) += 1;
            }
        }
        if self.multi && candidates.len() > 1 {
            // Any order will do, so the most shared tests go first.
            candidates.sort_by_cached_key(|candidate| {
                let usable = self
                    .ready_steps(candidate)
                    .filter(|step| Some(*step) == candidate.steps.first() || !self.calls(step));
                std::cmp::Reverse(usable.map(|step| demand[&self.key(step)]).max())
            });
        }
        let mut queue = Queue {
            next: (0..=candidates.len()).collect(),
            slots: candidates.into_iter().map(Some).collect(),
            demand,
        };
        let mut block = Vec::new();
        while self.multi || !always_fires(&block) {
            let Some(first) = queue.iter().next() else {
                break;
            };
            if first.steps.is_empty() {
                let leaf = self.standings[first.clause].leaf;
                for place in self.clauses[leaf].needed_to_fire(self.program) {
                    self.compute(place, &mut block);
                }
                block.push(Node::Fire(leaf));
                queue.next[0] = queue.next[queue.next[0] + 1];
            } else {
                let step = self.choose(first, &queue);
                let group = self.gather(&mut queue, self.key(&step));
                self.test(step, group, &mut block);
            }
        }
        self.end_scope(block)
    }

    /// Forgets the block's calls, and moves each that is asked about only once into its test.
    fn end_scope(&mut self, block: Block) -> Block {
        let mut kept = Vec::with_capacity(block.len());
        let mut nodes = block.into_iter().peekable();
        while let Some(node) = nodes.next() {
            if let Node::Compute(call) = node
                && self.computed[call].take() == Some(1)
                && let Some(Node::Yields {
                    place, computed, ..
                }) = nodes.peek_mut()
                && *place == call
            {
                *computed = false;
                continue;
            }
            kept.push(node);
        }
        kept
    }

    fn ready_steps<'c>(&self, candidate: &'c Candidate) -> impl Iterator<Item = &'c Step> {
        let rigid = self.standings[candidate.clause].rigid_facts.is_some();
        let exists = |place: PlaceId| {
            // The order of these loops decides which binding is found first.
            !self.places[place].place.is_backtracking()
                && self.needs[place].iter().all(|&need| self.passed[need])
        };
        let later = candidate
            .steps
            .iter()
            .skip(1)
            .filter(move |step| !rigid && places_of(step).all(exists));
        candidate.steps.first().into_iter().chain(later)
    }

    /// Collects the calls that must be made before a place has its value, inputs first.
    fn missing_calls(&self, place: PlaceId, missing: &mut Vec<PlaceId>) {
        if self.computed[place].is_some() || self.passed[place] || missing.contains(&place) {
            return;
        }
        let place_kind = &self.places[place].place;
        place_kind
            .inputs()
            .for_each(|input| self.missing_calls(input, missing));
        if matches!(
            place_kind,
            Place::Call { .. } | Place::Extract { .. } | Place::Orders { .. } | Place::Cuts { .. }
        ) {
            missing.push(place);
        }
    }

    fn calls_for(&self, step: &Step) -> Vec<PlaceId> {
        let mut missing = Vec::new();
        places_of(step).for_each(|place| self.missing_calls(place, &mut missing));
        missing
    }

    fn calls(&self, step: &Step) -> bool {
        !self.calls_for(step).is_empty()
    }

    fn choose(&self, first: &Candidate, queue: &Queue) -> Step {
        let demand = |step: &Step| queue.demand.get(&self.key(step)).copied().unwrap_or(0);
        let mut best = first.steps[0];
        if queue.demand.is_empty() {
            return best;
        }
        for step in self.ready_steps(first).skip(1) {
            if demand(step) > demand(&best) && self.may_run_early(step, queue) {
                best = *step;
            }
        }
        best
    }

    /// Whether the step makes no call but those that some clause, free to go first, makes next.
    fn may_run_early(&self, step: &Step, queue: &Queue) -> bool {
        let calls = self.calls_for(step);
        let sponsors = |(position, other): (usize, &Candidate)| {
            other.steps.first().is_some_and(|next| {
                let its_calls = self.calls_for(next);
                calls.iter().all(|call| its_calls.contains(call))
            }) && queue
                .iter()
                .take(position)
                .all(|earlier| self.may_pass(other, earlier))
        };
        calls.is_empty() || queue.iter().take(MAX_SPONSORS).enumerate().any(sponsors)
    }

    fn may_pass(&self, later: &Candidate, earlier: &Candidate) -> bool {
        let (a, b) = (earlier.clause, later.clause);
        let unordered = self.standings[a].rank == self.standings[b].rank
            && self.clauses[a].rule != self.clauses[b].rule;
        let facts = |clause: usize| {
            self.standings[clause]
                .rigid_facts
                .as_ref()
                .unwrap_or(&self.clauses[clause].facts)
        };
        self.multi || unordered || contradict(facts(a), facts(b))
    }

    /// Takes from the queue the clauses that can share the test, each with its step for it.
    fn gather(&self, queue: &mut Queue, wanted: Key) -> Vec<(Step, Candidate)> {
        let mut unseen = queue.demand.get(&wanted).copied().unwrap_or(1);
        let (mut group, mut behind, mut link) = (Vec::new(), Vec::<usize>::new(), 0);
        while unseen > 0 && behind.len() <= MAX_PASSED && queue.next[link] < queue.slots.len() {
            let slot = queue.next[link];
            let waiting = |slot: usize| queue.slots[slot].as_ref().expect("linked slots are full");
            let candidate = waiting(slot);
            let step = self
                .ready_steps(candidate)
                .find(|step| self.key(step) == wanted)
                .copied();
            unseen -= usize::from(step.is_some());
            let Some(step) = step.filter(|_| {
                behind
                    .iter()
                    .all(|&earlier| self.may_pass(candidate, waiting(earlier)))
            }) else {
                behind.push(slot);
                link = slot + 1;
                continue;
            };
            let mut candidate = queue.slots[slot].take().expect("linked slots are full");
            queue.next[link] = queue.next[slot + 1];
            for ready in self.ready_steps(&candidate) {
                queue
                    .demand
                    .entry(self.key(ready))
                    .and_modify(|demand| *demand -= 1);
            }
            candidate.steps.retain(|other| *other != step);
            group.push((step, candidate));
        }
        group
    }

    fn compute(&mut self, place: PlaceId, block: &mut Block) {
        let mut missing = Vec::new();
        self.missing_calls(place, &mut missing);
        for call in missing
            .into_iter()
            .filter(|&call| self.is_kept(call))
            .collect::<Vec<_>>()
        {
            self.computed[call] = Some(0);
            block.push(Node::Compute(call));
        }
    }

    /// Whether a call's result can be kept for later tests. A loop's cannot, nor can an optional
    /// `once` value, which the first test takes.
    fn is_kept(&self, call: PlaceId) -> bool {
        match self.places[call].yields {
            Yield::One => true,
            Yield::Optional => !self.places[call].gives_once(self.program),
            Yield::Many => false,
        }
    }

    fn test(&mut self, step: Step, mut group: Vec<(Step, Candidate)>, block: &mut Block) {
        places_of(&step).for_each(|place| self.compute(place, block));
        let place = step.place;
        let candidates = |group: Vec<(Step, Candidate)>| {
            group.into_iter().map(|(_, candidate)| candidate).collect()
        };
        if let Condition::Equals(other) = step.condition {
            return block.push(Node::Equal {
                a: other,
                b: place,
                body: self.block(candidates(group)),
            });
        }
        self.passed[place] = true;
        let node = if self.choices.contains_key(&place) {
            Node::Choose {
                place,
                alternatives: self.alternatives(place),
                body: self.block(candidates(group)),
            }
        } else if step.condition == Condition::Yields {
            let computed = self.ask(place);
            Node::Yields {
                place,
                computed,
                body: self.block(candidates(group)),
            }
        } else {
            let case = |step: &Step| {
                if let Condition::Is(case) = step.condition {
                    case
                } else {
                    unreachable!("one key, one kind of test")
                }
            };
            group.sort_by_key(|(step, _)| case(step));
            let mut arms = Vec::new();
            while let Some((last, _)) = group.last() {
                let last = case(last);
                let members = group.split_off(group.partition_point(|(step, _)| case(step) < last));
                arms.push(Arm {
                    cases: vec![last],
                    body: self.block(candidates(members)),
                });
            }
            arms.reverse();
            Node::Switch {
                place,
                exhaustive: self.case_count(place) == Some(arms.len()),
                arms: self.merge_alike(arms),
            }
        };
        self.passed[place] = false;
        block.push(node);
    }

    fn alternatives(&mut self, place: PlaceId) -> Vec<Block> {
        let alternatives = self.choices[&place].alternatives.iter().enumerate();
        alternatives
            .map(|(index, alternative)| {
                self.chain(
                    &alternative.steps,
                    &alternative.outputs,
                    Node::Pick(place, index),
                )
            })
            .collect()
    }

    /// The tests of one alternative, as written, and then `leaf`.
    fn chain(&mut self, steps: &[Step], outputs: &[PlaceId], leaf: Node) -> Block {
        let mut block = Vec::new();
        let Some((step, rest)) = steps.split_first() else {
            outputs
                .iter()
                .for_each(|&output| self.compute(output, &mut block));
            block.push(leaf);
            return self.end_scope(block);
        };
        let place = step.place;
        places_of(step).for_each(|place| self.compute(place, &mut block));
        // A later test of the clause may have run early, on this very place.
        let passed = self.passed[place];
        self.passed[place] |= !matches!(step.condition, Condition::Equals(_));
        let body = self.chain(rest, outputs, leaf);
        self.passed[place] = passed;
        block.push(match step.condition {
            Condition::Is(case) => Node::Switch {
                place,
                arms: vec![Arm {
                    cases: vec![case],
                    body,
                }],
                exhaustive: self.case_count(place) == Some(1),
            },
            Condition::Equals(other) => Node::Equal {
                a: other,
                b: place,
                body,
            },
            Condition::Yields if self.choices.contains_key(&place) => Node::Choose {
                place,
                alternatives: self.alternatives(place),
                body,
            },
            Condition::Yields => Node::Yields {
                place,
                computed: self.ask(place),
                body,
            },
        });
        self.end_scope(block)
    }

    /// Whether a call's result is in scope; if so, notes one more test of it.
    fn ask(&mut self, call: PlaceId) -> bool {
        self.computed[call]
            .as_mut()
            .map(|asked| *asked += 1)
            .is_some()
    }

    fn case_count(&self, place: PlaceId) -> Option<usize> {
        let ty = &self.program.types[self.places[place].ty];
        match &ty.kind {
            TypeKind::Bool | TypeKind::List(_) => Some(2),
            TypeKind::Enum(variants) if !ty.external => Some(variants.len()),
            _ => None,
        }
    }

    fn merge_alike(&self, arms: Vec<Arm>) -> Vec<Arm> {
        if arms.len() < 2 || !self.has_alternatives {
            return arms;
        }
        let mut first_with = FxHashMap::default();
        let targets: Vec<usize> = arms
            .iter()
            .map(|arm| {
                let fresh = first_with.len();
                *first_with.entry(&arm.body).or_insert(fresh)
            })
            .collect();
        let mut merged: Vec<Arm> = Vec::new();
        for (arm, target) in arms.into_iter().zip(targets) {
            match merged.get_mut(target) {
                Some(earlier) => earlier.cases.extend(arm.cases),
                None => merged.push(arm),
            }
        }
        merged
    }
}

/// Whether two sorted lists of facts certainly exclude each other.
fn contradict(mut a: &[(PlaceId, Case)], mut b: &[(PlaceId, Case)]) -> bool {
    while let ([(place_a, case_a), rest_a @ ..], [(place_b, case_b), rest_b @ ..]) = (a, b) {
        let named = matches!(case_a, Case::Const(_)) || matches!(case_b, Case::Const(_));
        if place_a == place_b && case_a != case_b && !named {
            return true;
        }
        (a, b) = (
            if place_a <= place_b { rest_a } else { a },
            if place_b <= place_a { rest_b } else { b },
        );
    }
    false
}
