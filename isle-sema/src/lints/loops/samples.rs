//! Makes a small input that a rule's pattern is likely to match.
//!
//! It need not be right: the interpreter has the last word. Variables get different values where
//! their types allow, since a rule that swaps two equal operands changes nothing.

use isle_syntax::Integer;
use rustc_hash::FxHashMap;

use crate::interpret::{Heap, Value};
use crate::stdlib::{StdFunction, StdOp};
use crate::{
    Expr, ExprKind, Extractor, Literal, Pattern, PatternKind, Program, RuleId, Table, TermId,
    TypeId, TypeKind, VarId,
};

/// The first number of each variety of input, and the distance to the next: small numbers,
/// zero first, powers of two first, and equal ones.
const NUMBERS: [(u128, u128); 4] = [(1, 1), (0, 1), (8, 8), (2, 0)];
pub(super) const VARIETIES: usize = NUMBERS.len();

/// A type whose smallest value has more nodes than this gets no samples.
const MAX_NODES: usize = 64;

pub(super) struct Sampler<'p> {
    program: &'p Program,
    /// How many nodes the smallest value of each type has.
    sizes: Table<TypeId, usize>,
}

impl<'p> Sampler<'p> {
    pub fn new(program: &'p Program) -> Sampler<'p> {
        let sizes = program.types.map(|ty| {
            if ty.variants().is_empty() {
                0
            } else {
                MAX_NODES
            }
        });
        let mut sampler = Sampler { program, sizes };
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for (id, ty) in program.types.iter() {
                let least = ty
                    .variants()
                    .iter()
                    .map(|&variant| sampler.size(variant))
                    .min();
                if let Some(size) = least.filter(|&size| size < sampler.sizes[id]) {
                    (sampler.sizes[id], is_settled) = (size, false);
                }
            }
        }
        sampler
    }

    fn size(&self, variant: TermId) -> usize {
        let fields = self.program.terms[variant].params.iter();
        1 + fields.map(|field| self.sizes[field.ty]).sum::<usize>()
    }

    /// Arguments for `rule`. With `next`, its variables are chosen so that its result is an input
    /// for that rule; none if the two do not fit.
    pub fn arguments(
        &self,
        heap: &mut Heap,
        rule: RuleId,
        next: Option<RuleId>,
        variety: usize,
    ) -> Option<Vec<Value>> {
        let mut sample = Sample {
            sampler: self,
            heap,
            variety,
            numbers_used: 0,
            values: FxHashMap::default(),
            demands: FxHashMap::default(),
        };
        if let Some(next) = next {
            let body = &self.program.rules[rule].body;
            if let (ExprKind::Call(built, _), PatternKind::Variant(wanted, _)) =
                (&body.kind, &self.program.rules[next].args[0].kind)
                && built != wanted
            {
                return None;
            }
            let wanted = sample.arguments(next)?[0];
            sample.values.clear();
            sample.aim(body, wanted)?;
        }
        sample.arguments(rule)
    }
}

struct Sample<'s, 'p> {
    sampler: &'s Sampler<'p>,
    heap: &'s mut Heap,
    variety: usize,
    numbers_used: u128,
    values: FxHashMap<VarId, Value>,
    /// The patterns that a variable is matched against after it is bound.
    demands: FxHashMap<VarId, &'p Pattern>,
}

impl<'p> Sample<'_, 'p> {
    fn arguments(&mut self, rule: RuleId) -> Option<Vec<Value>> {
        let rule = &self.sampler.program.rules[rule];
        self.demands.clear();
        rule.walk_patterns(&mut |pattern| {
            if let PatternKind::On(var, inner) = &pattern.kind {
                self.demands.insert(*var, inner);
            }
        });
        for guard in &rule.guards {
            if let ExprKind::Var(var) = guard.expr.kind {
                self.demands.insert(var, &guard.pattern);
            }
        }
        rule.args
            .iter()
            .map(|pattern| self.matching(pattern))
            .collect()
    }

    /// Gives variables the values with which an expression would build `wanted`.
    fn aim(&mut self, expr: &Expr, wanted: Value) -> Option<()> {
        match &expr.kind {
            ExprKind::Var(var) => _ = self.values.entry(*var).or_insert(wanted),
            ExprKind::Call(built, args)
                if self.sampler.program.terms[*built].variant().is_some() =>
            {
                let fields = self
                    .heap
                    .data(wanted)
                    .filter(|data| data.variant == *built)
                    .map(|data| data.fields.clone());
                for (arg, &field) in args.iter().zip(fields.as_deref().unwrap_or_default()) {
                    self.aim(arg, field);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn matching(&mut self, pattern: &'p Pattern) -> Option<Value> {
        match &pattern.kind {
            PatternKind::Literal(literal) => Some(Value::Literal(*literal)),
            PatternKind::Const(id) => Some(Value::Const(*id)),
            PatternKind::Bind(var) | PatternKind::Equal(var) => {
                let value = match (self.values.get(var), self.demands.remove(var)) {
                    (Some(&known), _) => known,
                    (_, Some(demand)) => self.matching(demand)?,
                    _ => self.any(pattern.ty)?,
                };
                self.values.insert(*var, value);
                Some(value)
            }
            PatternKind::Variant(variant, fields) => {
                let fields: Option<Vec<Value>> =
                    fields.iter().map(|field| self.matching(field)).collect();
                Some(self.heap.intern(*variant, &fields?))
            }
            PatternKind::Or(parts) => self.matching(&parts[self.variety % parts.len()]),
            PatternKind::And(parts) => {
                let tests_value = |part: &&Pattern| {
                    !matches!(
                        part.kind,
                        PatternKind::Wildcard
                            | PatternKind::Bind(_)
                            | PatternKind::Swap(..)
                            | PatternKind::On(..)
                    )
                };
                let value = match parts.iter().find(tests_value).or(parts.first()) {
                    Some(part) => self.matching(part)?,
                    None => self.any(pattern.ty)?,
                };
                for part in parts {
                    if let PatternKind::Bind(var) = part.kind {
                        self.values.insert(var, value);
                    }
                }
                Some(value)
            }
            PatternKind::Extract(term, parts) => match &self.sampler.program.terms[*term].extractor
            {
                Some(Extractor::Std(StdFunction {
                    op: StdOp::Range(low, high),
                    ..
                })) => Some([*low, *high][self.variety % 2].into()),
                // The run before the cut is empty.
                Some(Extractor::Cut(_)) => self.matching(&parts[1]),
                _ => self.any(pattern.ty),
            },
            _ => self.any(pattern.ty),
        }
    }

    /// One of the smallest values of a type.
    fn any(&mut self, id: TypeId) -> Option<Value> {
        let Sampler { program, sizes } = self.sampler;
        let ty = &program.types[id];
        if !ty.variants().is_empty() {
            let is_smallest = |&&variant: &&TermId| {
                sizes[id] < MAX_NODES && self.sampler.size(variant) == sizes[id]
            };
            let mut smallest: Vec<TermId> =
                ty.variants().iter().filter(is_smallest).copied().collect();
            // Those with fields can differ from each other; the others must take turns.
            smallest.sort_by_key(|&variant| program.terms[variant].params.is_empty());
            let turn = match program.terms[*smallest.first()?].params.is_empty() {
                true => self.number() as usize,
                false => self.variety,
            };
            let variant = smallest[turn % smallest.len()];
            let fields: Option<Vec<Value>> = program.terms[variant]
                .params
                .iter()
                .map(|field| self.any(field.ty))
                .collect();
            return Some(self.heap.intern(variant, &fields?));
        }
        let number = self.number();
        let integer = ty.int_type().map_or(
            Integer {
                negative: false,
                magnitude: number,
            },
            |int| int.wrap(number),
        );
        match ty.kind {
            TypeKind::Bool => Some((number % 2 == 1).into()),
            TypeKind::Int(_) | TypeKind::Primitive(_) => {
                Some(Value::Literal(Literal::Int(integer)))
            }
            TypeKind::Float(float) => {
                Some(Value::Literal(Literal::Float(float.round(number as f64))))
            }
            TypeKind::Str => Some(Value::Literal(Literal::string(&format!("s{number}")))),
            _ => None,
        }
    }

    fn number(&mut self) -> u128 {
        let (first, distance) = NUMBERS[self.variety];
        self.numbers_used += 1;
        first + distance * (self.numbers_used - 1)
    }
}
