//! Random rules for a term `f`, over types small enough to try every value.

use crate::oracle::{Demand, HostTable, LeftSide, Tree, World, product};

const PRELUDE: &str = "
(use std)
(type Tri (enum A B C))
(type Pair (struct (l bool) (r bool)))
(type Shape (enum Dot (One (x bool)) (Two (a Tri) (b Tri))))
(type Nest (enum (Wrap (s Shape)) (Both (p Pair) (q Pair))))
(type Ext extern (enum X Y))
(extern const $K u8)
(commutative Pair 0 1)
(commutative Shape.Two 0 1)
(commutative Nest.Both 0 1)
";

/// Arguments are added only while the number of worlds stays below this.
const MAX_WORLDS: usize = 1000;

type Type = &'static str;

const BITS: Type = "(list bool)";

/// No example for the rules that are made here needs a longer list.
const LONGEST_LIST: usize = 7;

const TYPES: [Type; 13] = [
    "bool", "bool", "bool", "Tri", "Pair", "Shape", "Nest", "u8", "Ext", "i8", "i8", BITS, BITS,
];

fn cases(ty: Type) -> &'static [(&'static str, &'static [Type])] {
    match ty {
        "bool" => &[("false", &[]), ("true", &[])],
        "u8" => &[("0", &[]), ("1", &[]), ("$K", &[])],
        "i8" => &[("0", &[]), ("1", &[]), ("-1", &[])],
        BITS => &[("list", &[]), ("list", &["bool"])],
        "Ext" => &[("Ext.X", &[]), ("Ext.Y", &[])],
        "Tri" => &[("Tri.A", &[]), ("Tri.B", &[]), ("Tri.C", &[])],
        "Pair" => &[("Pair", &["bool", "bool"])],
        "Shape" => &[
            ("Shape.Dot", &[]),
            ("Shape.One", &["bool"]),
            ("Shape.Two", &["Tri", "Tri"]),
        ],
        _ => &[("Nest.Wrap", &["Shape"]), ("Nest.Both", &["Pair", "Pair"])],
    }
}

fn apply(head: &str, parts: &[String]) -> String {
    let is_atom = !head.starts_with(char::is_uppercase)
        && parts.is_empty()
        && !matches!(head, "host" | "list");
    if is_atom {
        head.into()
    } else {
        format!("({head} {})", parts.join(" "))
    }
}

/// Those that rules can name, and enough others for all four arguments to differ.
fn values(ty: Type) -> Vec<Tree> {
    if ty == BITS {
        let lists = (0..=LONGEST_LIST).flat_map(|length| product(vec![values("bool"); length]));
        return lists.map(|items| Tree::of_items(&items)).collect();
    }
    let unnamed: &[&str] = match ty {
        "u8" => &["2", "3", "4", "5"],
        "i8" => &["2", "3", "4", "5", "-2", "-3", "-4", "-5"],
        "Ext" => &[
            "(Undeclared1)",
            "(Undeclared2)",
            "(Undeclared3)",
            "(Undeclared4)",
        ],
        _ => &[],
    };
    let named = cases(ty).iter().flat_map(|&(head, fields)| {
        product(fields.iter().map(|field| values(field)))
            .into_iter()
            .map(move |parts| match parts[..] {
                [] => Tree::parse(&apply(head, &[])),
                _ => Tree::list(head, parts),
            })
    });
    named
        .chain(unnamed.iter().map(|text| Tree::parse(text)))
        .collect()
}

#[derive(Clone, Copy, Debug)]
pub struct Host {
    declaration: &'static str,
    is_extractor: bool,
    is_fallible: bool,
    input: Type,
    outputs: &'static [Type],
}

#[rustfmt::skip]
const HOSTS: [Host; 5] = [
    Host { declaration: "(decl host () Tri) (extern extractor host host)", is_extractor: true, is_fallible: true, input: "Tri", outputs: &[] },
    Host { declaration: "(decl host (bool) bool) (extern extractor host host)", is_extractor: true, is_fallible: true, input: "bool", outputs: &["bool"] },
    Host { declaration: "(decl host (Tri) bool) (extern extractor infallible host host)", is_extractor: true, is_fallible: false, input: "bool", outputs: &["Tri"] },
    Host { declaration: "(decl pure host (Pair) bool) (extern constructor host host)", is_extractor: false, is_fallible: false, input: "Pair", outputs: &["bool"] },
    Host { declaration: "(decl pure partial host (bool) Tri) (extern constructor host host)", is_extractor: false, is_fallible: true, input: "bool", outputs: &["Tri"] },
];

fn tables(host: Option<Host>) -> Vec<HostTable> {
    let Some(host) = host else {
        return vec![[].into()];
    };
    let successes = product(host.outputs.iter().map(|ty| values(ty)))
        .into_iter()
        .map(Some);
    let results: Vec<_> = successes.chain(host.is_fallible.then_some(None)).collect();
    let rows = |input: Tree| {
        results
            .iter()
            .map(|result| (input.clone(), result.clone()))
            .collect()
    };
    product(values(host.input).into_iter().map(rows))
        .into_iter()
        .map(HostTable::from)
        .collect()
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub priority: i64,
    pub args: Vec<String>,
    /// Each pattern with its expression.
    pub guards: Vec<(String, String)>,
}

impl Rule {
    pub fn left_side(&self) -> LeftSide {
        let demand = |(pattern, expr): &(String, String)| {
            Demand::Matches(Tree::parse(expr), Tree::parse(pattern))
        };
        LeftSide {
            pattern: Tree::parse(&apply("f", &self.args)),
            demands: self.guards.iter().map(demand).collect(),
        }
    }

    pub fn text(&self) -> String {
        let guards: Vec<String> = self
            .guards
            .iter()
            .map(|(pattern, expr)| format!("(if-let {pattern} {expr})"))
            .collect();
        format!(
            "(rule {} {} {} 0)",
            self.priority,
            apply("f", &self.args),
            guards.join(" ")
        )
    }
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub host: Option<Host>,
    pub params: Vec<Type>,
    pub rules: Vec<Rule>,
}

impl Sample {
    /// The types and externs, on one line.
    pub fn prelude(&self) -> String {
        PRELUDE.replace('\n', " ") + self.host.map_or("", |host| host.declaration)
    }

    /// Rule `n` is on line `n + 2`.
    pub fn text(&self) -> String {
        let rules: Vec<String> = self.rules.iter().map(Rule::text).collect();
        format!(
            "{} (decl f ({}) u8)\n{}",
            self.prelude(),
            self.params.join(" "),
            rules.join("\n")
        )
    }

    pub fn worlds(&self) -> Vec<World> {
        let tables = tables(self.host);
        let calls = product(self.params.iter().map(|ty| values(ty)))
            .into_iter()
            .map(|args| Tree::list("f", args));
        calls
            .flat_map(|call| {
                tables.iter().map(move |host| World {
                    call: call.clone(),
                    host: host.clone(),
                })
            })
            .collect()
    }
}

/// Makes its choices from given bytes, so that smaller bytes give a simpler program.
pub struct Generator {
    choices: std::vec::IntoIter<u8>,
    host: Option<Host>,
    bound: Vec<(String, Type)>,
}

impl Generator {
    pub fn new(choices: Vec<u8>) -> Generator {
        Generator {
            choices: choices.into_iter(),
            host: None,
            bound: Vec::new(),
        }
    }

    fn below(&mut self, count: usize) -> usize {
        usize::from(self.choices.next().unwrap_or(0)) * count / 256
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn sample(mut self, max_params: usize) -> Sample {
        self.host = (self.below(2) == 1).then(|| self.pick(&HOSTS));
        let (mut params, mut worlds) = (Vec::new(), tables(self.host).len());
        for _ in 0..=self.below(max_params) {
            // Repeated types make for equalities, and the host's for calls.
            let ty = match (self.below(3), params.last(), self.host) {
                (1, Some(&last), _) => last,
                (2, _, Some(host)) => host.input,
                _ => self.pick(&TYPES),
            };
            if params.is_empty() || worlds * values(ty).len() <= MAX_WORLDS {
                worlds *= values(ty).len();
                params.push(ty);
            }
        }
        let priorities = self.pick(&[1, 2, 4, 16]);
        let rules = (0..2 + self.below(5))
            .map(|_| self.rule(&params, priorities))
            .collect();
        Sample {
            host: self.host,
            params,
            rules,
        }
    }

    fn rule(&mut self, params: &[Type], priorities: usize) -> Rule {
        self.bound.clear();
        let args = params.iter().map(|ty| self.pattern(ty, 3, true)).collect();
        let guards = (0..self.pick(&[0, 0, 0, 1, 1, 2]))
            .filter_map(|_| self.guard())
            .collect();
        Rule {
            priority: self.below(priorities) as i64,
            args,
            guards,
        }
    }

    /// A test by the standard library, of a kind on which the analysis is exact.
    fn comparison(&mut self) -> Option<String> {
        let (variable, literal) = (self.variable("i8")?, self.pick(cases("i8")).0);
        let order = self.pick(&["lt", "le", "gt", "ge", "eq", "ne"]);
        Some(match self.below(5) {
            0 | 1 => format!("(i8_{order} {variable} {literal})"),
            2 => format!("(i8_{order} {literal} {variable})"),
            3 => format!(
                "(i8_{} {variable} {})",
                self.pick(&["eq", "ne"]),
                self.variable("i8")?
            ),
            _ => {
                let operation = self.pick(&["and", "or", "xor", "eq"]);
                format!(
                    "(bool_{operation} (i8_{order} {variable} {literal}) {})",
                    self.expression("bool")
                )
            }
        })
    }

    fn guard(&mut self) -> Option<(String, String)> {
        if self.below(4) > 0
            && let Some(comparison) = self.comparison()
        {
            return Some((self.pattern("bool", 0, true), comparison));
        }
        let (expr, ty) = match self.host.filter(|host| !host.is_extractor) {
            Some(host) => (
                apply("host", &[self.expression(host.input)]),
                host.outputs[0],
            ),
            None if self.bound.is_empty() => return None,
            None => self.pick(&self.bound.clone()),
        };
        Some((self.pattern(ty, 2, true), expr))
    }

    fn variable(&mut self, ty: Type) -> Option<String> {
        let names: Vec<String> = self
            .bound
            .iter()
            .filter(|(_, bound)| *bound == ty)
            .map(|(name, _)| name.clone())
            .collect();
        (!names.is_empty()).then(|| self.pick(&names))
    }

    fn expression(&mut self, ty: Type) -> String {
        self.variable(ty).unwrap_or_else(|| {
            let (head, fields) = self.pick(cases(ty));
            apply(
                head,
                &fields
                    .iter()
                    .map(|field| self.expression(field))
                    .collect::<Vec<_>>(),
            )
        })
    }

    fn fresh(&mut self, ty: Type) -> String {
        let name = format!("v{}", self.bound.len());
        self.bound.push((name.clone(), ty));
        name
    }

    fn patterns(&mut self, head: &str, types: &[Type], depth: usize, may_bind: bool) -> String {
        let parts: Vec<String> = types
            .iter()
            .map(|ty| self.pattern(ty, depth, may_bind))
            .collect();
        apply(head, &parts)
    }

    fn pattern(&mut self, ty: Type, depth: usize, may_bind: bool) -> String {
        let extractor = self
            .host
            .filter(|host| host.is_extractor && host.input == ty);
        let inner = depth.saturating_sub(1);
        match (self.below(if depth == 0 { 10 } else { 22 }), extractor) {
            (0 | 1, _) => "_".into(),
            (2..=4, _) if may_bind => self.fresh(ty),
            (5 | 6, _) => self
                .variable(ty)
                .unwrap_or_else(|| if may_bind { self.fresh(ty) } else { "_".into() }),
            (7..=9 | 12..=17 | 20 | 21, _) if ty == BITS && depth > 0 => {
                let shape = self.pick(&[
                    "", "i", "ii", "i.", "ii.", ".i", "i.i", ".i.", ".i.", ".ii.", ".i.i.", "i.i.",
                ]);
                let parts = shape.chars().map(|part| match part {
                    'i' => self.pattern("bool", 0, may_bind),
                    _ if may_bind && self.below(4) == 3 => format!("..{}", self.fresh(BITS)),
                    _ => "..".into(),
                });
                apply("list", &Vec::from_iter(parts))
            }
            (10, _) => self.patterns("or", &[ty, ty], inner, false),
            (11, _) if may_bind => {
                format!("(and {} {})", self.fresh(ty), self.pattern(ty, inner, true))
            }
            (12, _) if may_bind && ty == "Pair" => {
                let (left, right) = (
                    self.pattern("bool", inner, false),
                    self.pattern("bool", inner, false),
                );
                format!(
                    "(or (Pair {0} {right}) (Pair {left} {0}))",
                    self.fresh("bool")
                )
            }
            (13..=15, _) if matches!(ty, "Pair" | "Shape" | "Nest") => {
                let &(head, fields) = cases(ty).last().unwrap();
                format!("(comm {})", self.patterns(head, fields, inner, may_bind))
            }
            (18 | 19, _) => self.patterns("not", &[ty], depth - 1, false),
            (12..=17 | 20 | 21, _) if ty == "i8" => {
                let mut ends = [(); 2].map(|()| self.pick(&[-1, 0, 1]));
                ends.sort();
                let ends = self.pick(&[ends, ends, [-128, ends[0]], [ends[1], 127]]);
                format!("(range {} {})", ends[0], ends[1])
            }
            (12..=16, Some(host)) => self.patterns("host", host.outputs, inner, may_bind),
            _ => {
                let (head, fields) = self.pick(cases(ty));
                self.patterns(head, fields, inner, may_bind)
            }
        }
    }
}
