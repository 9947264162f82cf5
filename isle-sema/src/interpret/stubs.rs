//! The host of a test: it knows only what the test's stubs and trees say.

use isle_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Heap, Host, Interpreter, Machine, Value};
use crate::{ConstId, Expr, Program, TermId, Test};

pub(super) struct Stubs<'p> {
    program: &'p Program,
    /// The results of each call, by term, whether it is the extractor, and inputs.
    calls: FxHashMap<(TermId, bool, Vec<Value>), Vec<Vec<Value>>>,
    constants: FxHashMap<ConstId, Value>,
}

/// A node of the host is the call that would make it: `(def (Op.Const 5))` is the id of which the
/// extractor `def` gives `(Op.Const 5)`. So equal trees are one node.
impl Host for Stubs<'_> {
    fn construct(&mut self, heap: &mut Heap, term: TermId, args: &[Value]) -> Option<Vec<Value>> {
        match self.calls.get(&(term, false, args.to_vec())) {
            Some(results) => Some(results.concat()),
            None => (self.program.stands_for_id(term)).then(|| vec![heap.intern(term, args)]),
        }
    }

    fn extract(&mut self, heap: &mut Heap, term: TermId, input: Value) -> Option<Vec<Vec<Value>>> {
        let stubbed = self.calls.get(&(term, true, vec![input])).cloned();
        let node = heap.data(input).filter(|node| node.variant == term);
        stubbed.or_else(|| Some(vec![node?.fields.to_vec()]))
    }

    fn constant(&mut self, _: &mut Heap, id: ConstId) -> Value {
        *self.constants.get(&id).unwrap_or(&Value::Const(id))
    }
}

fn bad_stub(message: &str, span: Span) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(Code::BadStub, message).at(span))
}

impl<'p> Stubs<'p> {
    pub fn new(program: &'p Program) -> Stubs<'p> {
        Stubs {
            program,
            calls: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    /// Evaluates a test's stubs, constants first; each may use those before it. Gives the heap
    /// that their values are in.
    pub fn fill(
        &mut self,
        interpreter: &Interpreter,
        test: &Test,
        fuel: u64,
    ) -> Result<Heap, Box<Diagnostic>> {
        let mut heap = Heap::default();
        let mut values = |stubs: &mut Stubs, exprs: &[Expr]| {
            let mut machine = Machine::new(interpreter, stubs, std::mem::take(&mut heap));
            machine.fuel = fuel;
            let one = |expr| match machine.evaluate(test.vars.len(), expr).as_deref() {
                Ok(&[value]) => Ok(value),
                Ok(_) => Err(bad_stub("in a stub, this must give one value", expr.span)),
                Err(fault) => Err(machine.report(fault)),
            };
            let values: Result<Vec<Value>, _> = exprs.iter().map(one).collect();
            heap = machine.heap;
            values
        };
        for (id, expr) in &test.constants {
            let value = values(self, std::slice::from_ref(expr))?[0];
            if self.constants.insert(*id, value).is_some() {
                return Err(bad_stub(
                    "an earlier stub gives this constant a value",
                    expr.span,
                ));
            }
        }
        for stub in &test.stubs {
            let key = (stub.term, stub.extractor, values(self, &stub.inputs)?);
            let outputs = stub.outputs.as_deref().map(|exprs| values(self, exprs));
            if self.calls.contains_key(&key) && !interpreter.program.terms[stub.term].flags.multi {
                return Err(bad_stub(
                    "an earlier stub stands in for the same call",
                    stub.span,
                ));
            }
            self.calls
                .entry(key)
                .or_default()
                .extend(outputs.transpose()?);
        }
        Ok(heap)
    }
}
