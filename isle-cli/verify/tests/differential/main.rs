//! The verifier against exhaustive runs of the interpreter, on generated programs.
//!
//! The term `root` is run on every input, and its spec is the table of all that was seen. Then one
//! row is struck out for about half of its rules. Those rules are now wrong on one input each, and so
//! is any rule that broke a `require` or mixed up widths. None of them may be proved.
//!
//! `ISLEC_PROGRAMS` and `ISLEC_SEED` say how many programs to try, and from which seed.

mod generate;
mod host;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use isle_sema::interpret::{Heap, Interpreter, Machine, Value};
use isle_sema::{Checked, Options, Program, RuleId};
use isle_syntax::Sources;
use isle_verify::cache::Cache;
use isle_verify::{Settings, Specs, Subject, Verdict, solver, verify};

use generate::{Generated, Type};
use host::{Host, number, value};

/// What one rule of `root` was seen to do.
#[derive(Default)]
struct Behaviour {
    /// Rows of the spec's table, by the set of rules that fired.
    rows: BTreeMap<Vec<RuleId>, BTreeSet<String>>,
    broke_a_spec: bool,
}

#[derive(Debug, Default)]
struct Tally {
    programs: usize,
    wrong: usize,
    wrong_and_refuted: usize,
    right: usize,
    right_and_proved: usize,
    /// Only where the specs leave something open, or a documented limit applies.
    right_and_refuted: usize,
}

fn check(text: &str, options: &Options) -> Option<(Sources, Checked)> {
    let sources = Sources::parse(&[("generated.isle", text)]);
    let checked = isle_sema::check(&sources, options);
    (!checked.has_errors()).then_some((sources, checked))
}

/// The values that the `require` of [`Type::domain`] allows.
fn domain(ty: Type, program: &Program, heap: &mut Heap) -> Vec<Value> {
    let mut variant = |name: &str, fields: &[u32]| {
        let fields: Vec<Value> = fields.iter().copied().map(value).collect();
        heap.intern(program.term_names[name], &fields)
    };
    match ty {
        Type::Byte => (0..4).chain(128..132).map(value).collect(),
        Type::Bool => vec![false.into(), true.into()],
        Type::Word => (0..4)
            .map(|bits| host::word(2, bits))
            .chain((0..16).map(|bits| host::word(4, bits)))
            .collect(),
        Type::Tree => {
            let mut trees = vec![variant("Tree.Leaf", &[])];
            for a in 0..2 {
                trees.push(variant("Tree.One", &[a]));
                trees.extend((0..2).map(|b| variant("Tree.Two", &[a, b])));
            }
            trees
        }
    }
}

/// A formula that says that `name` has this value.
fn equation(name: &str, ty: Type, found: Value, program: &Program, heap: &Heap) -> String {
    let byte = |value: Value| format!("#x{:02x}", number(value));
    match (ty, heap.data(found)) {
        (Type::Word, _) => format!(
            "(= (widthof {name}) {}) (= (zero_ext 8 {name}) #x{:02x})",
            number(found) >> 8,
            number(found) & 255
        ),
        (Type::Bool, _) => format!("(= {name} {})", found == true.into()),
        (_, Some(data)) => {
            let fields: String = data
                .fields
                .iter()
                .map(|&field| format!(" {}", byte(field)))
                .collect();
            format!("(= {name} ({}{fields}))", program.terms[data.variant].name)
        }
        _ => format!("(= {name} {})", byte(found)),
    }
}

/// By the number of the rule, which is part of its result. Also the table for `middle`.
fn observe(generated: &Generated, checked: &Checked) -> (BTreeMap<u32, Behaviour>, String) {
    let (program, interpreter) = (&checked.program, Interpreter::new(checked));
    let (root, host) = (program.term_names["root"], Host::new(program));
    let (mut behaviours, mut shared) = (BTreeMap::<u32, Behaviour>::new(), &host);
    let mut machine = Machine::new(&interpreter, &mut shared, Heap::default());
    let [xs, ys] = generated
        .params
        .map(|ty| domain(ty, program, &mut machine.heap));
    for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
        for start in 0..1 + u32::from(generated.has_states) {
            host.reset(start);
            machine.fired.clear();
            let results = machine.call(root, &[x, y]).unwrap_or_default();
            let mut fired = Vec::from_iter(machine.fired.iter().copied());
            fired.sort_unstable();
            for &rule in fired.iter().filter(|_| host.broke_a_spec.get()) {
                let number = program.terms[root]
                    .rules
                    .iter()
                    .position(|&own| own == rule);
                number.inspect(|&number| {
                    behaviours.entry(number as u32).or_default().broke_a_spec = true
                });
            }
            for result in results {
                let fields = &machine.heap.data(result).expect("a struct").fields;
                let named = [
                    ("x", generated.params[0], x),
                    ("y", generated.params[1], y),
                    ("(:rule result)", Type::Byte, fields[0]),
                    ("(:value result)", Type::Byte, fields[1]),
                ];
                let mut row = named
                    .map(|(name, ty, found)| equation(name, ty, found, program, &machine.heap))
                    .join(" ");
                if generated.has_states {
                    row += &format!(" (= cell #x{start:02x})");
                }
                if generated.has_states && !generated.is_multi {
                    row += &format!(
                        " (= (next cell) #x{:02x}) (= trapped {})",
                        host.cell.get(),
                        host.trapped.get()
                    );
                }
                let rows = &mut behaviours.entry(number(fields[0])).or_default().rows;
                rows.entry(fired.clone())
                    .or_default()
                    .insert(format!("(and {row})"));
            }
        }
    }
    let mut middle = String::new();
    for x in domain(Type::Byte, program, &mut machine.heap) {
        let result = machine
            .call(program.term_names["middle"], &[x])
            .expect("it has a rule for every input");
        middle += &format!(" (#x{:02x} #x{:02x})", number(x), number(result[0]));
    }
    (behaviours, middle)
}

fn try_program(seed: u64, settings: &Settings<'_>, tally: &mut Tally) {
    let mut random = fastrand::Rng::with_seed(seed);
    let generated = generate::program(&mut random);
    let (_, checked) = check(&generated.text, &Options::default()).expect("it has no errors");
    let (behaviours, middle) = observe(&generated, &checked);
    let (mut rows, mut struck, mut wrong) = (BTreeSet::<&String>::new(), Vec::new(), Vec::new());
    for (&rule, behaviour) in &behaviours {
        rows.extend(behaviour.rows.values().flatten());
        // Each path through the helpers is as likely as another, however few inputs take it.
        let row = random
            .choice(behaviour.rows.values())
            .and_then(|rows| random.choice(rows));
        let row = row.filter(|_| !behaviour.broke_a_spec && random.bool());
        struck.extend(row);
        wrong.extend((behaviour.broke_a_spec || row.is_some()).then_some(rule));
    }
    let rows: Vec<&str> = rows
        .into_iter()
        .filter(|row| !struck.contains(row))
        .map(String::as_str)
        .collect();
    let [x, y] =
        [("x", 0), ("y", 1)].map(|(name, position)| generated.params[position].domain(name));
    let states = if generated.has_states {
        "(updates cell) (require (= (extract 7 1 cell) #b0000000))"
    } else {
        ""
    };
    let text = format!(
        "{}(spec (middle x) (require {}) (provide (= result (switch x{middle}))))\n\
         (spec (root x y) (require {x} {y}) {states} (provide (or false\n{})))\n",
        generated.text,
        Type::Byte.domain("x"),
        rows.join("\n")
    );
    let options = Options {
        mark_macros: true,
        ..Options::default()
    };
    let (sources, checked) = check(&text, &options).expect("specs change nothing");
    let specs = Specs::read(&sources, &checked.program, &options);
    assert!(
        specs.diagnostics.is_empty(),
        "seed {seed}: {:?}",
        specs.diagnostics
    );
    let rules = checked.program.terms[checked.program.term_names["root"]]
        .rules
        .clone();
    let subject = Subject::new(checked, specs, Vec::new());
    tally.programs += 1;
    for (number, outcome) in (0..).zip(verify(&subject, &sources, &rules, settings, &|_| ())) {
        let (is_proved, is_refuted) = (
            outcome.verdict.is_proved(),
            matches!(outcome.verdict, Verdict::Refuted(_)),
        );
        if wrong.contains(&number) {
            assert!(
                !is_proved,
                "seed {seed}: the wrong rule r{number} is proved\n{text}\nwithout {struck:?}"
            );
            tally.wrong += 1;
            tally.wrong_and_refuted += usize::from(is_refuted);
        } else if behaviours.contains_key(&number) {
            if let (Verdict::Refuted(why), true) = (&outcome.verdict, generated.is_exact) {
                panic!(
                    "seed {seed}: the right rule r{number} is refuted\n{text}\n{}",
                    why.render(&sources)
                );
            }
            tally.right += 1;
            tally.right_and_proved += usize::from(is_proved);
            tally.right_and_refuted += usize::from(is_refuted);
        }
    }
}

#[test]
fn no_wrong_rule_is_proved() {
    let setting =
        |name, default| std::env::var(name).map_or(default, |text| text.parse().expect("a number"));
    let solver = solver::Program::find(None).expect("z3 or cvc5 is installed");
    let mut tally = Tally::default();
    for seed in (setting("ISLEC_SEED", 0)..).take(setting("ISLEC_PROGRAMS", 60) as usize) {
        let cache = &Cache::new(&solver.version);
        let settings = Settings {
            solver: &solver,
            cache,
            timeout: Duration::from_secs(20),
            jobs: 1,
        };
        try_program(seed, &settings, &mut tally);
    }
    eprintln!("{tally:?}");
    // A verifier that gave up on everything would pass the rest.
    assert!(tally.right_and_proved * 10 > tally.right * 7, "{tally:?}");
    assert!(tally.wrong_and_refuted * 10 > tally.wrong * 8, "{tally:?}");
}
