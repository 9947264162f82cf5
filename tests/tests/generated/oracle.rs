//! What the interpreter says that a program does.

use isle_sema::interpret::{FaultKind, Heap, Host, Interpreter, Machine, Value};
use isle_sema::{
    ConstId, Expr, ExprKind, Guard, IntType, Literal, Pattern, PatternKind, Program, Rule, RuleId,
    Table, Term, TermId, TypeId, TypeKind, Var,
};

use crate::world::{Behaviour, Dice, FLOATS, SAMPLE_DEPTH, STRINGS, World};

/// Cases that need more than this are left out.
const FUEL: u64 = 5_000;
const MAX_TEXT: usize = 3_000;

/// One call of a term, on arguments made from a seed.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub term: TermId,
    pub seed: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Just "panic", if no rule of a total term matched.
    pub results: Vec<String>,
    /// The impure extern calls, in order.
    pub effects: Vec<String>,
    /// The other extern calls, sorted.
    pub queries: Vec<String>,
    /// Known only to the interpreter.
    pub fired: Vec<RuleId>,
}

impl Outcome {
    pub fn panicked(&self) -> bool {
        self.results == ["panic"]
    }
}

pub fn constructor_behaviour(term: &Term) -> Behaviour {
    Behaviour {
        impure: !term.flags.pure,
        fallible: term.flags.partial,
        multi: term.flags.multi,
        stateful: false,
    }
}

pub fn extractor_behaviour(term: &Term) -> Behaviour {
    Behaviour {
        impure: false,
        fallible: !term.extractor_is_total(),
        multi: term.flags.multi,
        stateful: term.name.starts_with("stateful"),
    }
}

/// A constant's value is the number after the last `_` of its name, or else 9.
pub fn constant_bits(program: &Program, id: ConstId) -> u128 {
    let digits = program.constants[id].name.rsplit('_').next();
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(9)
}

fn atom(program: &Program, ty: TypeId, bits: u128) -> Value {
    let ty = &program.types[ty];
    let held = match &ty.kind {
        TypeKind::Str => {
            return Value::Literal(Literal::Str(STRINGS[bits as usize % STRINGS.len()]));
        }
        TypeKind::Float(float) => {
            return Value::Literal(Literal::Float(
                float.round(FLOATS[bits as usize % FLOATS.len()]),
            ));
        }
        TypeKind::Bool => return Value::from(bits & 1 == 1),
        TypeKind::Primitive(rust) if rust == "Alias" => "i16",
        _ => "u8",
    };
    let int = ty.int_type().or(IntType::named(held)).unwrap();
    Value::from(int.wrap(bits))
}

/// The same value as `Sample::sample` gives in the compiled host.
fn sample(program: &Program, heap: &mut Heap, ty: TypeId, mut dice: Dice, depth: u32) -> Value {
    let variants = program.types[ty].variants();
    if variants.is_empty() {
        return atom(program, ty, dice.bits(program.types[ty].name == "u64"));
    }
    if let Some(list) = program.types[ty].list() {
        if dice.list_variant(depth) == 0 {
            return heap.intern(list.empty(), &[]);
        }
        let item = sample(
            program,
            heap,
            list.element,
            dice.part(),
            depth.saturating_sub(1),
        );
        let rest = sample(program, heap, ty, dice.rest(), depth);
        return heap.intern(list.pair(), &[item, rest]);
    }
    let variant = variants[dice.variant(variants.len(), depth)];
    let fields = values(program, heap, variant, dice, depth.saturating_sub(1));
    heap.intern(variant, &fields)
}

/// One value for each parameter of a term.
fn values(
    program: &Program,
    heap: &mut Heap,
    term: TermId,
    mut dice: Dice,
    depth: u32,
) -> Vec<Value> {
    let params = program.terms[term].params.iter();
    Vec::from_iter(params.map(|param| sample(program, heap, param.ty, dice.part(), depth)))
}

/// The call's text, unless it is too long.
fn show_call(program: &Program, heap: &Heap, name: &str, args: &[Value]) -> Option<String> {
    let args = Vec::from_iter(args.iter().map(|&arg| heap.print(program, arg)));
    Some(crate::generate::text::list(name, &args)).filter(|text| is_plain(text))
}

fn is_plain(text: &str) -> bool {
    text.len() < MAX_TEXT && !text.contains("(let ((v0 ")
}

struct WorldHost<'p> {
    program: &'p Program,
    world: World,
}

impl Host for WorldHost<'_> {
    fn construct(&mut self, heap: &mut Heap, id: TermId, args: &[Value]) -> Option<Vec<Value>> {
        let term = &self.program.terms[id];
        let call = show_call(self.program, heap, &term.name, args)?;
        let answers = self
            .world
            .answer(constructor_behaviour(term), call)
            .into_iter();
        let result =
            |mut dice: Dice| sample(self.program, heap, term.result, dice.part(), SAMPLE_DEPTH);
        Some(answers.map(result).collect())
    }

    fn extract(&mut self, heap: &mut Heap, id: TermId, input: Value) -> Option<Vec<Vec<Value>>> {
        let term = &self.program.terms[id];
        let call = show_call(self.program, heap, &format!("?{}", term.name), &[input])?;
        let answers = self
            .world
            .answer(extractor_behaviour(term), call)
            .into_iter();
        Some(Vec::from_iter(answers.map(|dice| {
            values(self.program, heap, id, dice, SAMPLE_DEPTH)
        })))
    }

    fn constant(&mut self, _: &mut Heap, id: ConstId) -> Value {
        let ty = self.program.constants[id].ty;
        atom(self.program, ty, constant_bits(self.program, id))
    }
}

impl Case {
    fn arguments(self, program: &Program) -> (Heap, Vec<Value>) {
        let (mut heap, dice) = (Heap::default(), Dice::new(self.seed));
        let args = values(program, &mut heap, self.term, dice, SAMPLE_DEPTH);
        (heap, args)
    }

    pub fn text(self, program: &Program) -> String {
        let (heap, args) = self.arguments(program);
        show_call(program, &heap, &program.terms[self.term].name, &args).unwrap_or_default()
    }

    /// None if the case is too large, or if what it does is unspecified.
    pub fn interpret(self, program: &Program, interpreter: &Interpreter) -> Option<Outcome> {
        let mut host = WorldHost {
            program,
            world: World::default(),
        };
        host.world.unordered = program.terms[self.term].flags.multi;
        let (heap, args) = self.arguments(program);
        let mut machine = Machine::new(interpreter, &mut host, heap);
        machine.fuel = FUEL;
        let results = match machine.call(self.term, &args) {
            Ok(results) => Vec::from_iter(results.iter().map(|&v| machine.heap.print(program, v))),
            Err(fault) => {
                let is_gap = matches!(fault.kind, FaultKind::NoRule);
                let is_certain = is_gap && !program.terms[fault.during[0].term].flags.pure;
                is_certain.then(|| vec!["panic".into()])?
            }
        };
        let fired = Vec::from_iter(machine.fired);
        results.iter().all(|text| is_plain(text)).then(|| Outcome {
            fired,
            results,
            effects: host.world.effects,
            queries: Vec::from_iter(host.world.queries),
        })
    }
}

/// A program with the same results, in which each call first takes every one of its rules as far
/// as it will go. An extern call that this program does not make is one that no rule's tests have
/// led to: generated code that made it could be calling a function outside its guard.
pub fn exploring(program: &Program, ranks: &Table<RuleId, u32>) -> (Program, Table<RuleId, u32>) {
    let (mut explorer, mut ranks) = (program.clone(), ranks.clone());
    for rule in program.rules.values() {
        let (ty, span) = (TypeId::BOOL, rule.span);
        let mut probe = rule.clone();
        probe.priority = i64::MAX;
        need_every_guard(&mut probe);
        probe.guards.push(Guard {
            span,
            pattern: Pattern {
                kind: PatternKind::Literal(Literal::Bool(true)),
                ty,
                span,
            },
            expr: Expr {
                kind: ExprKind::Literal(Literal::Bool(false)),
                ty,
                span,
            },
        });
        let id = explorer.rules.push(probe);
        explorer.terms[rule.term].rules.push(id);
        ranks.push(0);
    }
    (explorer, ranks)
}

/// Compares each guard's value with itself. Generated code may make a guard's call for an `or`, or
/// for a right side that fails, which then does without its value; the tests written before that call
/// have passed all the same.
fn need_every_guard(rule: &mut Rule) {
    for guard in &mut rule.guards {
        let (ty, span) = (guard.pattern.ty, guard.span);
        let var = rule.vars.push(Var {
            name: String::new(),
            ty,
            span,
            written: false,
        });
        let kinds = [
            PatternKind::Bind(var),
            PatternKind::Equal(var),
            guard.pattern.kind.clone(),
        ];
        guard.pattern.kind = PatternKind::And(kinds.map(|kind| Pattern { kind, ty, span }).into());
    }
}
