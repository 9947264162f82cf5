//! An input that a search has found, as ISLE text.
//!
//! It is a call, `(f (E.A 0) true)`, where ISLE can write the values. Where only the host can, it
//! is a pattern, `(f a @ (small 3) _)`, with conditions in words beside it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::world::{Answer, Call, Callee, FALSE, Shape, TRUE, Value, World};
use crate::clauses::Case;

/// Lists of cases are cut to this many.
const MAX_LISTED: usize = 4;

#[derive(Clone, Debug)]
pub struct Witness {
    pub args: Vec<String>,
    pub conditions: Vec<String>,
    /// No input is smaller.
    pub is_smallest: bool,
}

/// A size that no input in this world is below: its variants, literals and successful calls.
pub fn least_size(world: &World) -> u32 {
    fn size(world: &World, value: Value) -> u32 {
        match world.shape(value) {
            _ if !world.budget.spend(1) => 1,
            Shape::Unknown { ty, excluded, .. } => {
                world.budget.spend(excluded.len());
                world.domains.measure(ty, excluded).least_size
            }
            Shape::Known { fields, .. } => fields
                .iter()
                .map(|field| size(world, field))
                .fold(1, u32::saturating_add),
        }
    }
    let successes = world
        .calls()
        .filter(|call| world.budget.spend(1) && succeeds(world, call) == Some(true))
        .count();
    world
        .args
        .iter()
        .map(|arg| size(world, arg))
        .fold(successes as u32, u32::saturating_add)
}

fn succeeds(world: &World, call: &Call) -> Option<bool> {
    match (
        world.is(call.succeeds, TRUE),
        world.is(call.succeeds, FALSE),
    ) {
        (Answer::Yes, _) | (_, Answer::No) => Some(true),
        (Answer::No, _) => Some(false),
        _ => None,
    }
}

/// Counts a mention of the value, and at its first those of its fields.
fn mention(world: &World, value: Value, mentions: &mut FxHashMap<Value, u32>) {
    let count = mentions.entry(world.root(value)).or_default();
    *count += 1;
    if let (1, Shape::Known { fields, .. }) = (*count, world.shape(value)) {
        fields
            .iter()
            .for_each(|field| mention(world, field, mentions));
    }
}

/// The calls whose results matter, oldest first.
pub fn host_facts<'w>(world: &'w World) -> Vec<&'w Call> {
    let mut mentions = FxHashMap::default();
    let outputs = world.calls().flat_map(|call| call.outputs.iter());
    for value in world
        .args
        .iter()
        .chain(outputs)
        .chain(world.unequal().flatten())
    {
        mention(world, value, &mut mentions);
    }
    let mut facts = Vec::new();
    for call in world.calls() {
        let matters = |output| !world.shape(output).is_free() || mentions[&world.root(output)] > 1;
        if succeeds(world, call).is_some() || call.outputs.iter().any(matters) {
            call.inputs
                .iter()
                .for_each(|&input| mention(world, input, &mut mentions));
            facts.push(call);
        }
    }
    facts.reverse();
    facts
}

pub fn describe(world: &World, is_smallest: bool) -> Witness {
    let mut printer = Printer {
        world,
        facts: host_facts(world),
        needs_name: FxHashSet::default(),
        names: FxHashMap::default(),
        shown: FxHashSet::default(),
        rests: FxHashSet::default(),
        excluding: Vec::new(),
    };
    // The first pass only finds out which values are spoken of again.
    printer.print();
    let (args, conditions) = printer.print();
    Witness {
        args,
        conditions,
        is_smallest,
    }
}

struct Printer<'w> {
    world: &'w World<'w>,
    facts: Vec<&'w Call>,
    needs_name: FxHashSet<Value>,
    names: FxHashMap<Value, String>,
    /// The values whose pattern has been written.
    shown: FxHashSet<Value>,
    /// The unknown ends of lists that have been written.
    rests: FxHashSet<Value>,
    /// The unknown ones among them that exclude some cases.
    excluding: Vec<Value>,
}

impl Printer<'_> {
    fn print(&mut self) -> (Vec<String>, Vec<String>) {
        self.names.clear();
        self.shown.clear();
        self.rests.clear();
        let world = self.world;
        let args = world.args.iter().map(|arg| self.pattern(arg)).collect();
        let mut conditions: Vec<String> = self
            .facts
            .clone()
            .into_iter()
            .filter_map(|call| self.condition(call))
            .collect();
        for [a, b] in world.unequal() {
            if let Answer::Depends(_) = world.equal_in_shape(a, b) {
                conditions.push(format!(
                    "`{}` differs from `{}`",
                    self.expression(a),
                    self.expression(b)
                ));
            }
        }
        for value in std::mem::take(&mut self.excluding) {
            conditions.push(self.exclusions(value));
        }
        (args, conditions)
    }

    fn name(&mut self, value: Value) -> String {
        self.needs_name.insert(value);
        let count = self.names.len();
        let fresh = || match u8::try_from(count) {
            Ok(letter @ 0..26) => char::from(b'a' + letter).to_string(),
            _ => format!("v{count}"),
        };
        self.names.entry(value).or_insert_with(fresh).clone()
    }

    fn case(&self, case: Case, fields: Vec<String>) -> String {
        let program = self.world.domains.program;
        match case {
            Case::Variant(variant) => list(&program.terms[variant].name, fields),
            Case::Literal(literal) => literal.to_string(),
            Case::Const(constant) => program.constants[constant].name.clone(),
        }
    }

    fn callee(&self, call: &Call, parts: Vec<String>) -> String {
        let program = self.world.domains.program;
        match call.callee {
            Callee::Extractor(term) | Callee::Constructor(term) => {
                list(&program.terms[term].name, parts)
            }
            Callee::Less(int) => list(&format!("{}_lt", int.name), parts),
            Callee::Constant(constant) | Callee::Number(constant) => {
                program.constants[constant].name.clone()
            }
        }
    }

    fn is_match_on(&self, call: &Call, value: Value) -> bool {
        matches!(call.callee, Callee::Extractor(_))
            && self.world.root(call.inputs[0]) == value
            && succeeds(self.world, call) != Some(false)
    }

    fn pattern(&mut self, value: Value) -> String {
        let value = self.world.root(value);
        if !self.shown.insert(value) {
            return self.expression(value);
        }
        let name = self.needs_name.contains(&value).then(|| self.name(value));
        let mut parts = Vec::new();
        match self.world.shape(value) {
            Shape::Unknown {
                excluded, bounds, ..
            } => {
                self.excluding
                    .extend((!excluded.is_empty()).then_some(value));
                parts
                    .extend(bounds.map(|bounds| format!("(range {} {})", bounds.low, bounds.high)));
            }
            Shape::Known { case, .. } if self.is_list(case) => {
                parts.push(self.list(value, Self::pattern, true))
            }
            Shape::Known { case, fields } => {
                let fields = fields.iter().map(|field| self.pattern(field)).collect();
                parts.push(self.case(case, fields));
            }
        }
        let matches: Vec<&Call> = self
            .facts
            .iter()
            .copied()
            .filter(|call| self.is_match_on(call, value))
            .collect();
        parts.extend(matches.into_iter().map(|call| self.extraction(call)));
        let tests = if parts.len() > 1 {
            Some(list("and", parts))
        } else {
            parts.pop()
        };
        match (name, tests) {
            (Some(name), Some(tests)) => format!("{name} @ {tests}"),
            (name, tests) => name.or(tests).unwrap_or_else(|| "_".into()),
        }
    }

    fn is_list(&self, case: Case) -> bool {
        matches!(case, Case::Variant(variant) if self.world.domains.program.list_of(variant).is_some())
    }

    fn list(
        &mut self,
        value: Value,
        write: fn(&mut Self, Value) -> String,
        in_pattern: bool,
    ) -> String {
        let (items, tails) = self.world.spine(value);
        let end = tails[items.len()];
        let mut parts: Vec<String> = items.into_iter().map(|item| write(self, item)).collect();
        if let Shape::Unknown { excluded, .. } = self.world.shape(end) {
            // Only a name can stand after the dots, so extractors that match the rest are conditions.
            let is_new = in_pattern && self.rests.insert(end) && !self.shown.contains(&end);
            self.excluding
                .extend((is_new && !excluded.is_empty()).then_some(end));
            let is_named = !is_new || self.needs_name.contains(&end);
            parts.push(format!(
                "..{}",
                if is_named {
                    self.name(end)
                } else {
                    String::new()
                }
            ));
        }
        list("list", parts)
    }

    fn extraction(&mut self, call: &Call) -> String {
        let outputs = call
            .outputs
            .iter()
            .map(|output| self.pattern(output))
            .collect();
        self.callee(call, outputs)
    }

    fn expression(&mut self, value: Value) -> String {
        match self.world.shape(value) {
            Shape::Known { case, .. } if self.is_list(case) => {
                self.list(value, Self::expression, false)
            }
            Shape::Known { case, fields } if self.world.budget.spend(1) => {
                let fields = fields.iter().map(|field| self.expression(field)).collect();
                self.case(case, fields)
            }
            _ => self.name(self.world.root(value)),
        }
    }

    /// None for an extractor that is written in a pattern already.
    fn condition(&mut self, call: &Call) -> Option<String> {
        let fails = succeeds(self.world, call) == Some(false);
        let is_extractor = matches!(call.callee, Callee::Extractor(_));
        if is_extractor && !fails && self.shown.contains(&self.world.root(call.inputs[0])) {
            return None;
        }
        let inputs: Vec<String> = call
            .inputs
            .iter()
            .map(|&input| self.expression(input))
            .collect();
        Some(match (is_extractor, fails) {
            (true, true) => {
                let wildcards = call.outputs.iter().map(|_| "_".into()).collect();
                format!(
                    "`{}` does not match `{}`",
                    inputs[0],
                    self.callee(call, wildcards)
                )
            }
            (true, false) => format!("`{}` matches `{}`", inputs[0], self.extraction(call)),
            (false, true) => format!("`{}` fails", self.callee(call, inputs)),
            (false, false) => {
                let result: String = call
                    .outputs
                    .iter()
                    .map(|output| self.pattern(output))
                    .collect();
                format!("`{}` gives `{result}`", self.callee(call, inputs))
            }
        })
    }

    fn exclusions(&mut self, value: Value) -> String {
        let Shape::Unknown { excluded, .. } = self.world.shape(value) else {
            unreachable!("only unknown values exclude cases");
        };
        let program = self.world.domains.program;
        let written = |&case: &Case| {
            let mut wildcards: Vec<String> = super::domain::field_types(program, case)
                .map(|_| "_".into())
                .collect();
            if let Some(rest) = wildcards.last_mut().filter(|_| self.is_list(case)) {
                *rest = "..".into();
            }
            format!("`{}`", self.case(case, wildcards))
        };
        let listed: Vec<String> = excluded.iter().take(MAX_LISTED).map(written).collect();
        let more = match excluded.len() - listed.len() {
            0 => String::new(),
            count => format!(" or {count} other values that the rules name"),
        };
        format!(
            "`{}` is not {}{more}",
            self.name(value),
            listed.join(" or ")
        )
    }
}

pub fn list(head: &str, items: Vec<String>) -> String {
    let items: String = items.iter().flat_map(|item| [" ", item]).collect();
    format!("({head}{items})")
}
