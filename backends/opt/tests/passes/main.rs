//! What each pass does to a function. The tests of `isle-llc` run the results on both targets.

mod branches;
mod divisions;
mod expansions;
mod memory;
mod pipeline;

use isle_ir::{Block, Function, Interpreter, Module, Opcode, Tracer, Value};
use isle_opt::{Cost, Flow, Optimizer, Options, PassSet, Support};

const OPTIONS: Options = Options {
    optimize: true,
    swar: true,
    vectorize: true,
    dump_after: PassSet::NONE,
};

fn parse(text: &str) -> Function {
    let module = isle_ir::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module.functions.into_iter().next().unwrap()
}

fn everything() -> Support {
    Support::new(|_, _| true, Cost::typical)
}

/// The result must be a valid function, with a location for each node if the source has any.
fn optimized_for(support: Support, options: Options, source: &Function) -> Function {
    let (mut optimizer, mut tracer) = (Optimizer::new(support, options), Tracer::default());
    let function = optimizer.run(source, &mut tracer).function.clone();
    isle_ir::verify(&function).unwrap_or_else(|error| panic!("{error}\n{function}"));
    assert_eq!(function.locations.is_empty(), source.locations.is_empty());
    function
}

fn optimized(text: &str) -> Function {
    optimized_for(everything(), OPTIONS, &parse(text))
}

fn values(function: &Function, op: Opcode) -> Vec<Value> {
    let all = (0..function.nodes.len() as u32).map(Value);
    all.filter(|&value| function[value].op == op).collect()
}

fn count(function: &Function, op: Opcode) -> usize {
    values(function, op).len()
}

fn block_of(function: &Function, value: Value) -> Block {
    let holds = |&block: &Block| function[block].body.range().contains(&value.index());
    (0..).map(Block).find(holds).unwrap()
}

/// How many loops each node of this kind is in.
fn depths(function: &Function, op: Opcode) -> Vec<u32> {
    let mut flow = Flow::default();
    flow.compute(function);
    let depth = |value| flow.depth(block_of(function, value));
    values(function, op).into_iter().map(depth).collect()
}

fn assert_same_results(before: &Function, after: &Function, calls: impl Iterator<Item = Vec<u64>>) {
    let modules = [before, after].map(|function| Module::from(vec![function.clone()]));
    let mut interpreters = modules.each_ref().map(Interpreter::new);
    for args in calls {
        let [expected, actual] = interpreters.each_mut().map(|it| it.call(0, &args));
        assert_eq!(actual, expected, "{args:x?}\n{before}\n{after}");
    }
}
