//! Random steps on random trees. The generated driver and the interpreter's must agree, on loops
//! too, and must give what plain recursion gives.

use isle_sema::interpret::{FaultKind, Heap, Host, Interpreter, Machine, Value};
use isle_sema::{Options, TermId};
use isle_syntax::Sources;
use isle_test_kit::Dice;

use crate::host::prints;

const PROGRAMS: usize = 30;
const TREES: usize = 6;

const TYPES: &str = "(use std) (allow rule-loop hidden-rule) (region r)
(type E (region r) (enum X Y (U E) (B E E) (L (items (list E))) (Q P)))
(type P (region r) (enum Z (F E P) (M (items (list P)))))
(decl pure rec hash_e (E) u32) (decl pure rec hash_p (P) u32)
;; A guard that keeps a rule from being refused as shadowed.
(decl pure always (u8) bool) (rule (always _) true)
(decl pure mix (u32 u32 u32) u32)
(rule (mix tag a b) (u32_xor tag (u32_wrapping_add (u32_wrapping_mul (u32_rotate_left a 5) 40503) (u32_rotate_left b 13))))
(rule (hash_e e) (match e ((E.X) 1) ((E.Y) 2) ((E.U a) (mix 3 (hash_e a) 0)) ((E.B a b) (mix 4 (hash_e a) (hash_e b)))
    ((E.Q p) (mix 5 (hash_p p) 0)) ((E.L (list)) 6) ((E.L (list a ..rest)) (mix 7 (hash_e a) (hash_e (E.L rest))))))
(rule (hash_p p) (match p ((P.Z) 8) ((P.F e p2) (mix 9 (hash_e e) (hash_p p2)))
    ((P.M (list)) 10) ((P.M (list a ..rest)) (mix 11 (hash_p a) (hash_p (P.M rest))))))
";

/// `#` stands for the number of the program.
const DRIVERS: &str = "
(decl pure rec e# (E) E) (decl pure rec p# (P) P) (rule -99 (e# e) e) (rule -99 (p# p) p)
(decl pure driven# (P) u32) (rule (driven# p) (hash_p (rewrite e# p# p)))
(decl pure plain# (P) u32) (rule (plain# p) (hash_p (plain_p# p)))
(decl pure rec plain_e# (E) E) (decl pure rec plain_p# (P) P)
(rule (plain_e# e)
      (let ((rebuilt E (match e ((E.U a) (E.U (plain_e# a))) ((E.B a b) (E.B (plain_e# a) (plain_e# b)))
                                ((E.L all) (E.L (map plain_e# all))) ((E.Q p) (E.Q (plain_p# p))) (_ e))))
        (match (e# rebuilt) (rebuilt rebuilt) (next (plain_e# next)))))
(rule (plain_p# p)
      (let ((rebuilt P (match p ((P.F e inner) (P.F (plain_e# e) (plain_p# inner))) ((P.M all) (P.M (map plain_p# all))) (_ p))))
        (match (p# rebuilt) (rebuilt rebuilt) (next (plain_p# next)))))
";

/// The shapes of each type, leaves first. `e` and `p` stand for children.
const SHAPES_OF_E: [&str; 6] = [
    "(E.X)",
    "(E.Y)",
    "(E.U e)",
    "(E.B e e)",
    "(E.L (list e e))",
    "(E.Q p)",
];
const SHAPES_OF_P: [&str; 4] = ["(P.Z)", "(P.M (list p))", "(P.F e p)", "(P.M (list p p))"];

/// A tree of the type `e` or `p`, in which `variable` may replace any child.
fn random_tree(
    dice: &mut Dice,
    ty: char,
    depth: usize,
    variable: &mut dyn FnMut(&mut Dice, char) -> Option<String>,
) -> String {
    let (shapes, leaves) = match ty {
        'e' => (&SHAPES_OF_E[..], 2),
        _ => (&SHAPES_OF_P[..], 1),
    };
    let shape = dice.pick(if depth == 0 {
        &shapes[..leaves]
    } else {
        shapes
    });
    let mut text = String::new();
    for letter in shape.chars() {
        match letter {
            'e' | 'p' => {
                text += &variable(dice, letter)
                    .unwrap_or_else(|| random_tree(dice, letter, depth - 1, variable))
            }
            _ => text.push(letter),
        }
    }
    text
}

fn random_rule(dice: &mut Dice, program: usize, number: usize) -> String {
    let (ty, mut bound) = (['e', 'p'][number % 2], Vec::new());
    let pattern = random_tree(dice, ty, 2, &mut |dice, ty| {
        let name = (dice.below(4) > 0).then(|| format!("{ty}_{}", bound.len()))?;
        bound.push(name.clone());
        Some(name)
    });
    let mut variable = |dice: &mut Dice, ty| {
        let fitting: Vec<&String> = bound.iter().filter(|name| name.starts_with(ty)).collect();
        fitting
            .get(dice.below(fitting.len() as u32 + 1) as usize)
            .map(|&name| name.clone())
    };
    let result = variable(dice, ty).unwrap_or_else(|| random_tree(dice, ty, 1, &mut variable));
    format!(
        "(rule r{program}_{number} {number} ({ty}{program} {pattern}) (when (always {number})) {result})\n"
    )
}

struct NoExterns;

impl Host for NoExterns {
    fn construct(&mut self, _: &mut Heap, _: TermId, _: &[Value]) -> Option<Vec<Value>> {
        None
    }

    fn extract(&mut self, _: &mut Heap, _: TermId, _: Value) -> Option<Vec<Vec<Value>>> {
        None
    }
}

#[test]
fn the_drivers_agree_with_each_other_and_with_plain_recursion() {
    let mut dice = Dice::default();
    let mut rules = TYPES.to_owned();
    for program in 0..PROGRAMS {
        rules += &DRIVERS.replace('#', &program.to_string());
        rules.extend((0..4).map(|number| random_rule(&mut dice, program, number)));
    }
    for number in 0..TREES {
        let parts = [(); 3]
            .map(|()| random_tree(&mut dice, 'p', 4, &mut |_, _| None))
            .join(" ");
        rules += &format!("(decl tree{number} () P) (rule (tree{number}) (P.M (list {parts})))\n");
    }
    let sources = Sources::parse(&[("g.isle", &rules)]);
    let checked = isle_sema::check(&sources, &Options::default());
    let errors = checked.diagnostics.iter().filter(|found| found.is_error());
    assert_eq!(
        errors
            .map(|error| error.render(&sources))
            .collect::<String>(),
        ""
    );

    let (interpreter, mut host) = (Interpreter::new(&checked), NoExterns);
    let mut machine = Machine::new(&interpreter, &mut host, Heap::default());
    machine.fuel = 5_000;
    let mut call =
        |name: String, args: &[Value]| machine.call(checked.program.term_names[&name], args);
    let (mut expected, mut calls) = (Vec::new(), String::new());
    for (program, number) in (0..PROGRAMS * TREES).map(|case| (case / TREES, case % TREES)) {
        let tree = call(format!("tree{number}"), &[]).unwrap();
        let plain = call(format!("plain{program}"), &tree).ok();
        expected.push(
            match call(format!("driven{program}"), &tree).map_err(|fault| fault.kind) {
                Ok(hash) => {
                    assert!(
                        plain.is_none_or(|plain| plain == hash),
                        "program {program}, tree {number}"
                    );
                    let [Value::Literal(hash)] = &hash[..] else {
                        panic!("{hash:?}")
                    };
                    format!("Ok({hash})")
                }
                Err(FaultKind::Endless { rules, .. }) => {
                    let name = |&rule| checked.program.rules[rule].name.clone().unwrap().0;
                    format!("Err({:?})", rules.iter().map(name).collect::<Vec<_>>())
                }
                // Rules that only grow would take long to reach their limit.
                Err(_) => continue,
            },
        );
        calls += &format!(
            "let tree = g::constructor_tree{number}(ctx);
            show(g::rewrite_P_by_e{program}_and_p{program}(ctx, tree).map(|tree| g::constructor_hash_p(ctx, tree)));\n"
        );
    }
    let loops = expected
        .iter()
        .filter(|line| line.starts_with("Err"))
        .count();
    assert!(
        loops > 10 && expected.len() - loops > 40,
        "{loops} of {}",
        expected.len()
    );
    let host = format!(
        "fn show(outcome: Result<u32, g::EndlessRewrite>) {{
            let names = |endless: g::EndlessRewrite| Vec::from_iter(endless.rules.iter().map(|rule| rule.split(' ').next().unwrap()));
            println!(\"{{:?}}\", outcome.map_err(names));
        }}
        fn main() {{ let arena = g::RArena::new(); let ctx = &mut &arena; {calls} }}"
    );
    assert_eq!(Vec::from_iter(prints(&rules, &host).lines()), expected);
}
