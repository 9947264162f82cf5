//! `cheapest` terms, on random grammars and graphs. `ISLEC_GRAMMARS=1000` tries more of them.

mod grammar;

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use isle_sema::interpret::{Heap, Host, Interpreter, Machine, Value};
use isle_sema::{Checked, IntType, Literal, Program, TermId};
use isle_syntax::Sources;

use crate::rustc::Crate;
use grammar::{BruteForce, Match, Node, OPS, Rule, TERMS};

const GRAMMARS_IN_A_CRATE: u64 = 25;

/// The arguments of each call of `emit` and `start`. A call's result is its position, from 1.
type Log = Vec<Vec<u32>>;

fn number(value: u32) -> Value {
    Value::from(IntType::named("u32").unwrap().wrap(value.into()))
}

struct Recorder<'a> {
    program: &'a Program,
    graph: &'a [Node],
    log: Log,
}

fn plain(value: &Value) -> u32 {
    let Value::Literal(Literal::Int(value)) = value else {
        panic!("{value:?}")
    };
    value.bits() as u32
}

impl Host for Recorder<'_> {
    fn construct(&mut self, _: &mut Heap, term: TermId, args: &[Value]) -> Option<Vec<Value>> {
        if self.program.terms[term].name == "weight" {
            return Some(vec![number(grammar::weight(plain(&args[0])))]);
        }
        self.log.push(args.iter().map(plain).collect());
        Some(vec![number(self.log.len() as u32)])
    }

    fn extract(&mut self, heap: &mut Heap, _: TermId, input: Value) -> Option<Vec<Vec<Value>>> {
        let (op, fields) = &self.graph[plain(&input) as usize];
        let fields: Vec<_> = fields.iter().copied().map(number).collect();
        Some(vec![vec![
            heap.intern(self.program.term_names[OPS[*op]], &fields),
        ]])
    }
}

fn check(text: &str) -> (Sources, Checked) {
    let sources = Sources::parse(&[("g.isle", text)]);
    let checked = isle_codegen::check(&sources, &Default::default());
    assert!(
        !checked.has_errors(),
        "{text}{}",
        checked.diagnostics[0].render(&sources)
    );
    (sources, checked)
}

fn interpret(checked: &Checked, graph: &[Node], term: usize) -> Log {
    let (program, interpreter) = (&checked.program, Interpreter::new(checked));
    let mut host = Recorder {
        program,
        graph,
        log: Log::new(),
    };
    let root = number(graph.len() as u32 - 1);
    let term = program.term_names[&format!("t{term}")];
    Machine::new(&interpreter, &mut host, Heap::default())
        .call(term, &[root])
        .unwrap();
    host.log
}

/// Checks that the effects are those of one cheapest cover, and no others.
fn check_cover(oracle: &mut BruteForce<'_>, term: usize, log: &Log) {
    let (grammar, graph) = (oracle.grammar, oracle.graph);
    let root = graph.len() as u32 - 1;
    assert_eq!(log.is_empty(), oracle.least(term, root).is_none());
    // For each result: its term and node, and the cost of its cover.
    let mut results: HashMap<u32, ((usize, u32), u32)> = HashMap::new();
    let (mut unused, mut started, mut done) = (HashSet::new(), HashSet::new(), HashSet::new());
    for (entry, result) in log.iter().zip(1..) {
        let [number, cost, node, ref operands @ ..] = entry[..] else {
            started.insert((entry[0], entry[1]));
            continue;
        };
        let rule = &grammar[number as usize];
        let operands: Vec<u32> = operands
            .iter()
            .copied()
            .filter(|&operand| operand != 0)
            .collect();
        let taken = Match {
            cost,
            operands: operands.iter().map(|operand| results[operand].0).collect(),
        };
        assert!(
            rule.matches(graph, node).contains(&taken),
            "{entry:?} is no match"
        );
        let total = operands
            .iter()
            .fold(cost, |sum, operand| sum.saturating_add(results[operand].1));
        assert_eq!(
            Some(total),
            oracle.least(rule.term, node),
            "{entry:?} is not the cheapest"
        );
        assert!(done.insert((rule.term, node)), "{entry:?} is a repeat");
        // A chain rule may lose a tie by leading round in a circle.
        let is_rival = |other: &&Rule| {
            other.term == rule.term && other.priority > rule.priority && !other.is_chain()
        };
        for rival in grammar
            .iter()
            .filter(is_rival)
            .flat_map(|rival| rival.matches(graph, node))
        {
            let mut parts = rival
                .operands
                .iter()
                .map(|&(term, node)| oracle.least(term, node));
            let rival_total =
                parts.try_fold(rival.cost, |sum, part| Some(sum.saturating_add(part?)));
            assert_ne!(
                rival_total,
                Some(total),
                "{entry:?} should have lost the tie"
            );
        }
        results.insert(result, ((rule.term, node), total));
        started.remove(&(number, node));
        unused.retain(|earlier| !operands.contains(earlier));
        unused.insert(result);
    }
    assert!(started.is_empty() && unused.iter().all(|last| results[last].0 == (term, root)));
}

fn graph_text(graph: &[Node]) -> String {
    let node = |(op, fields): &Node| {
        fields
            .iter()
            .fold(op.to_string(), |text, field| format!("{text} {field}"))
    };
    graph.iter().map(node).collect::<Vec<_>>().join(",") + "\n"
}

#[test]
fn the_cheapest_cover_runs_in_any_order_of_rules() {
    let count = crate::setting("ISLEC_GRAMMARS", 50);
    let mut covered = 0;
    for first in (0..count).step_by(GRAMMARS_IN_A_CRATE as usize) {
        let mut rng = Rng::with_seed(first);
        // The long ones are deeper than the search recurses.
        let lengths = (1..13).chain(3..13).chain([100, 300]);
        let graphs: Vec<_> = lengths
            .map(|length| grammar::random_graph(&mut rng, length))
            .collect();
        let (host, mut names, mut expected) = (Crate::new(), String::new(), Vec::new());
        for seed in first..first + GRAMMARS_IN_A_CRATE {
            let grammar = grammar::random_grammar(&mut Rng::with_seed(seed));
            let [text, shuffled] = [(); 2].map(|()| grammar::program(&grammar, &mut rng));
            let [(_, checked), (sources, other)] = [&text, &shuffled].map(|text| check(text));
            let options = isle_codegen::Options {
                compact: seed % 2 == 0,
                split_size: 16 << (seed % 5),
                ..Default::default()
            };
            host.write(
                &format!("g{seed}.rs"),
                &isle_codegen::generate(&sources, &other, &options),
            );
            names += &format!(" g{seed}");
            for graph in &graphs {
                let mut oracle = BruteForce {
                    grammar: &grammar,
                    graph,
                    known: HashMap::new(),
                };
                for term in 0..TERMS {
                    let log = interpret(&checked, graph, term);
                    let case = format!("grammar {seed}, t{term} on {}{text}", graph_text(graph));
                    let verdict = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                        check_cover(&mut oracle, term, &log)
                    }));
                    assert!(verdict.is_ok(), "{case}{log:?}");
                    covered += u64::from(!log.is_empty());
                    expected.push((format!("{log:?}"), case));
                }
            }
        }
        host.write(
            "main.rs",
            &format!("{}grammars!({names});", include_str!("host.rs.txt")),
        );
        host.build("2021").unwrap();
        let printed = host.run(
            &graphs
                .iter()
                .map(|graph| graph_text(graph))
                .collect::<String>(),
        );
        assert_eq!(printed.lines().count(), expected.len());
        for (line, (log, case)) in printed.lines().zip(&expected) {
            assert_eq!(line, log, "{case}");
        }
    }
    assert!(covered > count * 30, "only {covered} inputs had a cover");
}
