//! Runs a rule's matcher against a partly known input, in three-valued logic.

use std::ops::Range;

use super::domain::Host;
use super::library::{self, Outcome};
use super::matcher::{Matcher, Op, Register, Swaps};
use super::world::{Answer, Callee, Question, Shape, TRUE, Value, Values, World};
use crate::List;
use crate::clauses::Case;

#[derive(Clone, Copy, Debug)]
pub enum Verdict<'m> {
    Matches,
    /// With the swaps that had a part in the failure. Trying another order of any other is futile.
    Fails(Swaps),
    Waits(Wait<'m>),
}

/// An undecided test on the first way through the rule that has not failed.
#[derive(Clone, Copy, Debug)]
pub struct Wait<'m> {
    pub question: Question,
    /// If not empty, the question is about one of these cases, and any of them would do.
    pub one_of: &'m [Case],
    /// There is no other way, so the rule fails if the answer is no.
    pub is_decisive: bool,
    /// The answer can almost surely be no, without helping any other rule to match.
    pub is_easily_denied: bool,
    /// How many tests on that way were seen to be undecided.
    pub undecided: u32,
}

#[derive(Clone, Copy, Debug)]
struct Content {
    /// None for a field of a value whose case is undecided, and for whatever an obliging host
    /// gives. Tests of it are skipped.
    value: Option<Value>,
    /// The swaps that decided which value this is.
    swaps: Swaps,
}

/// Room for runs, kept to save allocations.
#[derive(Default)]
pub struct Runner {
    registers: Vec<Content>,
    operands: Vec<Value>,
}

impl Runner {
    /// With `insist`, decisive tests are made to pass rather than waited for.
    pub fn run<'m>(
        &mut self,
        matcher: &'m Matcher,
        world: &mut World,
        insist: bool,
    ) -> Verdict<'m> {
        self.registers.clear();
        self.registers.extend(world.args.iter().map(|arg| Content {
            value: Some(arg),
            swaps: 0,
        }));
        self.registers.resize(
            matcher.registers,
            Content {
                value: None,
                swaps: 0,
            },
        );
        world.budget.spend(1 + matcher.registers / 32);
        Run {
            runner: self,
            ops: &matcher.ops,
            world,
            insist,
            trusted: false,
        }
        .from(0, true)
    }
}

struct Run<'m, 'r, 'w> {
    runner: &'r mut Runner,
    ops: &'m [Op],
    world: &'r mut World<'w>,
    insist: bool,
    /// Some test has been passed over, as one of an obliging host's is.
    trusted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test<'m> {
    Single,
    /// Of whether a call succeeds.
    Success,
    OneOf(&'m [Case]),
    /// The rule may go on after either answer.
    Either,
}

/// One stretch of a run, between choices.
struct Way<'m> {
    is_last: bool,
    wait: Option<Wait<'m>>,
}

impl<'m> Run<'m, '_, '_> {
    /// `is_last` tells that every earlier way has failed, and no choice is left to go back to.
    fn from(&mut self, mut next: usize, is_last: bool) -> Verdict<'m> {
        let mut way = Way {
            is_last,
            wait: None,
        };
        let mut blamed = 0;
        while let Some(op) = self.ops.get(next) {
            next += 1;
            if !self.world.budget.spend(1) {
                return Verdict::Fails(0);
            }
            match *op {
                Op::Jump(target) => next = target,
                // Looking past an undecided test is only worth it while that is cheap.
                Op::Fork(_) | Op::Swap(..) | Op::Cut { .. } if way.wait.is_some() => break,
                Op::Cut {
                    list,
                    ty,
                    front,
                    back,
                } => {
                    return match self.each_cut(list, ty, (front, back), next) {
                        Verdict::Fails(swaps) => Verdict::Fails(blamed | swaps),
                        verdict => verdict,
                    };
                }
                Op::Not(_) if way.wait.is_some() => {}
                Op::Fork(other) => match self.from(next, false) {
                    Verdict::Fails(swaps) => (blamed, next) = (blamed | swaps, other),
                    verdict => return verdict,
                },
                Op::Swap(a, b, swap) => {
                    return match self.both_orders([a, b], swap, next, is_last) {
                        Verdict::Fails(swaps) => Verdict::Fails(blamed | swaps),
                        verdict => verdict,
                    };
                }
                _ => {
                    if let Err(swaps) = self.step(op, &mut way) {
                        return Verdict::Fails(blamed | swaps);
                    }
                }
            }
        }
        way.wait.map_or(Verdict::Matches, Verdict::Waits)
    }

    fn both_orders(
        &mut self,
        pair: [Register; 2],
        swap: Swaps,
        next: usize,
        is_last: bool,
    ) -> Verdict<'m> {
        let saved = pair.map(|register| self.runner.registers[register]);
        let swaps = saved[0].swaps | saved[1].swaps | swap;
        let [a, b] = saved.map(|content| Content { swaps, ..content });
        self.put(pair, [a, b]);
        let mut verdict = self.from(next, false);
        if let Verdict::Fails(first) = verdict
            && first & swap != 0
        {
            self.put(pair, [b, a]);
            verdict = match self.from(next, is_last) {
                Verdict::Fails(second) => Verdict::Fails(first | second),
                verdict => verdict,
            };
        }
        self.put(pair, saved);
        verdict
    }

    fn each_cut(
        &mut self,
        list: Register,
        ty: List,
        (front, back): (Option<Register>, Register),
        next: usize,
    ) -> Verdict<'m> {
        let (empty, pair) = (Case::Variant(ty.empty()), Case::Variant(ty.pair()));
        let Content { value, swaps } = self.tested(list);
        let Some(whole) = value else {
            self.fill(back - 1..back + 1, None, swaps);
            return self.from(next, false);
        };
        let (items, tails) = self.world.spine(whole);
        let end = tails[items.len()];
        if items.len() >= self.world.longest_list
            && matches!(self.world.is(end, pair), Answer::Depends(_))
        {
            self.world.overrun = Some(Question::Is(end, empty));
            return Verdict::Fails(0);
        }
        let mut blamed = swaps;
        for (position, &tail) in tails.iter().enumerate() {
            if let Some(front) = front {
                let last = self.world.build(empty, &[]);
                let value = items[..position]
                    .iter()
                    .rfold(last, |rest, &item| self.world.build(pair, &[item, rest]));
                self.runner.registers[front] = Content {
                    value: Some(value),
                    swaps,
                };
            }
            self.runner.registers[back] = Content {
                value: Some(tail),
                swaps,
            };
            match self.from(next, false) {
                Verdict::Fails(swaps) => blamed |= swaps,
                verdict => return verdict,
            }
        }
        let mut way = Way {
            is_last: false,
            wait: None,
        };
        if let Answer::Depends(question) = self.world.is(end, pair) {
            self.wait(&mut way, Test::Either, question);
        }
        way.wait.map_or(Verdict::Fails(blamed), Verdict::Waits)
    }

    fn put(&mut self, [a, b]: [Register; 2], contents: [Content; 2]) {
        [self.runner.registers[a], self.runner.registers[b]] = contents;
    }

    fn fill(&mut self, registers: Range<Register>, values: Option<Values>, swaps: Swaps) {
        let mut values = values.map(Values::iter);
        for content in &mut self.runner.registers[registers] {
            *content = Content {
                value: values.as_mut().and_then(Iterator::next),
                swaps,
            };
        }
    }

    /// Gathers the operands, and tells whether they are all there.
    fn gather(&mut self, registers: &[Register]) -> (bool, Swaps) {
        let Runner {
            registers: contents,
            operands,
        } = &mut *self.runner;
        operands.clear();
        operands.extend(
            registers
                .iter()
                .filter_map(|&register| contents[register].value),
        );
        let swaps = registers
            .iter()
            .fold(0, |swaps, &register| swaps | contents[register].swaps);
        (operands.len() == registers.len(), swaps)
    }

    /// The register's value, unless tests of it are passed over.
    fn tested(&mut self, register: Register) -> Content {
        let content = self.runner.registers[register];
        self.trusted |= content.value.is_none();
        content
    }

    fn negation(&mut self, ops: &'m [Op], way: &mut Way<'m>) -> Result<(), Swaps> {
        let mut inner = Run {
            runner: self.runner,
            ops,
            world: self.world,
            insist: false,
            trusted: false,
        };
        let (verdict, trusted) = (inner.from(0, true), inner.trusted);
        self.trusted |= trusted;
        match verdict {
            Verdict::Waits(wait) => self.wait(way, Test::Either, wait.question),
            Verdict::Matches if !trusted => return Err(Swaps::MAX),
            Verdict::Matches | Verdict::Fails(_) => {}
        }
        Ok(())
    }

    fn is_taken_on_trust(&mut self, case: Case) -> bool {
        let trusted = matches!(case, Case::Const(_)) && self.world.domains.host == Host::Obliging;
        self.trusted |= trusted;
        trusted
    }

    fn step(&mut self, op: &'m Op, way: &mut Way<'m>) -> Result<(), Swaps> {
        match *op {
            Op::Is {
                value,
                case,
                ref fields,
            } => {
                let Content { value, swaps } = self.tested(value);
                let mut found = None;
                if let Some(value) = value.filter(|_| !self.is_taken_on_trust(case)) {
                    self.test(way, Test::Single, |world| world.is(value, case))
                        .ok_or(swaps)?;
                    if let Shape::Known { fields, .. } = self.world.shape(value) {
                        found = Some(fields);
                    }
                }
                self.fill(fields.clone(), found, swaps);
            }
            Op::IsOneOf(value, ref cases) => {
                if let Content {
                    value: Some(value),
                    swaps,
                } = self.tested(value)
                {
                    self.test(way, Test::OneOf(cases), |world| {
                        world.is_one_of(value, cases)
                    })
                    .ok_or(swaps)?;
                }
            }
            Op::Equal(a, b) => {
                let (a, b) = (self.tested(a), self.tested(b));
                if let (Some(left), Some(right)) = (a.value, b.value) {
                    self.test(way, Test::Single, |world| world.equal(left, right))
                        .ok_or(a.swaps | b.swaps)?;
                }
            }
            Op::IsAlias(value, constant) => {
                let Content { value, swaps } = self.tested(value);
                let passes = match (value, self.world.domains.host) {
                    (None, _) | (_, Host::Obliging) => {
                        self.trusted = true;
                        Some(())
                    }
                    (Some(value), Host::Unambiguous) => self.test(way, Test::Single, |world| {
                        world.is(value, Case::Const(constant))
                    }),
                    (Some(value), Host::Arbitrary | Host::Boundless | Host::AsDeclared) => {
                        let other = self.world.constant(constant);
                        self.test(way, Test::Single, |world| world.equal(value, other))
                    }
                };
                passes.ok_or(swaps)?;
            }
            Op::Not(ref ops) => self.negation(ops, way)?,
            Op::Copy { from, to } => self.runner.registers[to] = self.runner.registers[from],
            Op::Build {
                case,
                ref fields,
                to,
            } => {
                let (complete, swaps) = self.gather(fields);
                let value = complete.then(|| self.world.build(case, &self.runner.operands));
                self.runner.registers[to] = Content { value, swaps };
            }
            Op::Call {
                callee,
                is_fallible,
                ref inputs,
                ref outputs,
            } => self.call(callee, is_fallible, inputs, outputs.clone(), way)?,
            Op::Fork(_) | Op::Jump(_) | Op::Swap(..) | Op::Cut { .. } => {
                unreachable!("`from` handles control")
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        callee: Callee,
        mut is_fallible: bool,
        inputs: &[Register],
        outputs: Range<Register>,
        way: &mut Way<'m>,
    ) -> Result<(), Swaps> {
        let (complete, swaps) = self.gather(inputs);
        let (host, program) = (self.world.domains.host, self.world.domains.program);
        self.fill(outputs.clone(), None, swaps);
        if !complete {
            self.trusted |= is_fallible;
            return Ok(());
        }
        if let Callee::Extractor(term) | Callee::Constructor(term) = callee
            && let Some(function) = library::understood(program, term)
            && host != Host::Boundless
        {
            match library::apply(self.world, function, &self.runner.operands) {
                Ok(Outcome::Fails) => return Err(swaps),
                Ok(Outcome::Gives(value)) => {
                    let output = self.runner.registers[outputs].first_mut();
                    output
                        .into_iter()
                        .for_each(|output| output.value = Some(value));
                    return Ok(());
                }
                Ok(Outcome::Succeeds) => is_fallible = false,
                Ok(Outcome::Opaque) => {}
                Err(question) => {
                    self.wait(way, Test::Either, question);
                    return Ok(());
                }
            }
        }
        self.trusted |= host == Host::Obliging && is_fallible;
        if host != Host::Obliging {
            let (succeeds, values) = self.world.call(callee, &self.runner.operands);
            if is_fallible {
                self.test(way, Test::Success, |world| world.is(succeeds, TRUE))
                    .ok_or(swaps)?;
            }
            self.fill(outputs, Some(values), swaps);
        }
        Ok(())
    }

    /// None if the test fails.
    fn test(
        &mut self,
        way: &mut Way<'m>,
        test: Test<'m>,
        ask: impl Fn(&World) -> Answer,
    ) -> Option<()> {
        // Nothing may be supposed after a wait, whose question must stay open.
        let insist =
            self.insist && way.is_last && way.wait.is_none() && !matches!(test, Test::OneOf(_));
        let question = loop {
            match ask(self.world) {
                Answer::Yes => return Some(()),
                Answer::No => return None,
                Answer::Depends(question) if insist => {
                    self.world.affirm(question).then_some(())?;
                }
                Answer::Depends(question) => break question,
            }
        };
        self.wait(way, test, question);
        Some(())
    }

    fn wait(&self, way: &mut Way<'m>, test: Test<'m>, question: Question) {
        let one_of = if let Test::OneOf(cases) = test {
            cases
        } else {
            &[]
        };
        let is_easily_denied = test == Test::Success
            || matches!(question, Question::Is(_, Case::Const(_)))
            || matches!(self.world.shape(question.subject()),
                Shape::Unknown { ty, bounds: None, .. } if test != Test::Either && self.world.domains.is_wide(ty));
        let fresh = Wait {
            question,
            one_of,
            is_decisive: way.is_last && test != Test::Either,
            is_easily_denied,
            undecided: 0,
        };
        let wait = way.wait.get_or_insert(fresh);
        if is_easily_denied && !wait.is_easily_denied && !self.insist {
            *wait = Wait {
                undecided: wait.undecided,
                ..fresh
            };
        }
        wait.undecided += 1;
    }
}
