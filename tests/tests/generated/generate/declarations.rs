//! The types, externs, converters and macros of a program.

use super::text::{Spelling, atoms, either, list, spell};
use super::{BOOL, COUNTER, Converter, Effects, FINGERPRINT, Generator, Role, Term, Ty, Type};

const REGIONS: [&str; 3] = ["", " (region ast)", " (region scratch)"];

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

impl Generator {
    pub(super) fn declare(&mut self) {
        self.add_type("bool", "true false #t #f");
        self.add_int("u64");
        self.add_int("u32");
        let int = self.dice.one_of(&[
            "u8", "u8", "i8", "i8", "i16", "i64", "usize", "i128", "u128",
        ]);
        self.add_int(int);
        if self.dice.chance(35) {
            self.add_type("str", r#""" "a" "a" "b" "\u{e9}\"\\""#);
        }
        if self.dice.chance(25) {
            self.add_type("f64", "0.0 0.0 -0.0 1.5 1e300");
        }
        let regions = self.dice.one_of(&[0, 0, 0, 1, 1, 2]);
        let headers = ["(region ast)", "(region scratch (within ast))"];
        headers[..regions].iter().for_each(|line| self.line(*line));
        let has_once = self.dice.chance(30);
        self.declare_primitives(regions, has_once);
        for _ in 0..2 + self.dice.below(3) {
            self.declare_list();
            self.declare_data(regions);
        }
        self.declare_list();
        for _ in 0..self.dice.below(4) {
            self.declare_constant();
        }
        self.declare_library();
        for ty in 0..self.types.len() {
            self.declare_extern("digest", vec![ty], FINGERPRINT, Effects::default());
        }
        for _ in 0..2 + self.dice.below(5) {
            self.declare_constructor();
        }
        for _ in 0..2 + self.dice.below(5) {
            self.declare_extractor();
        }
        for _ in 0..self.dice.below(3) {
            self.declare_converter();
        }
        for _ in 0..self.dice.below(4) {
            self.declare_macro();
        }
    }

    pub(super) fn line(&mut self, line: impl Into<String>) {
        self.lines.push((line.into(), None));
    }

    pub(super) fn add_type(&mut self, name: &str, atoms: &str) -> Ty {
        self.types.push(Type {
            name: name.into(),
            atoms: words(atoms),
            ..Type::default()
        });
        self.types.len() - 1
    }

    fn add_int(&mut self, name: &str) {
        let all_ones = if name.ends_with('8') && name.len() == 2 {
            "0xff"
        } else {
            "-1"
        };
        let ty = self.add_type(name, &format!("0 0 1 1 2 128 -1 {all_ones}"));
        self.types[ty].is_int = true;
    }

    /// The Rust types are those of `runtime.rs`.
    fn declare_primitives(&mut self, regions: usize, has_once: bool) {
        let kinds = [
            ("Alias", "0 1 2 -1", self.dice.chance(20)),
            ("u16", "0 1 2 -1", self.dice.chance(10)),
            ("Opaque", "", self.dice.chance(25)),
            ("Token", "", has_once),
            ("Symbol", "", regions > 0 && self.dice.chance(25)),
        ];
        for (rust, literals, _) in kinds.into_iter().filter(|kind| kind.2) {
            let name = self.name("P");
            let ty = self.add_type(&name, literals);
            self.types[ty].once = rust == "Token";
            self.types[ty].region = usize::from(rust == "Symbol");
            let once = if self.types[ty].once { " once" } else { "" };
            let region = REGIONS[self.types[ty].region];
            self.line(format!("(type {name}{once}{region} (primitive {rust}))"));
            self.declare_extern("make", Vec::new(), ty, Effects::default());
            if rust == "Opaque" {
                self.add_constant(ty, 1);
                self.add_constant(ty, 2);
            }
        }
    }

    fn declare_data(&mut self, regions: usize) {
        let name = self.name("T");
        let ty = self.add_type(&name, "");
        let region = self.dice.below(regions + 1);
        self.types[ty].region = region;
        self.types[ty].is_data = true;
        let is_struct = self.dice.chance(20);
        let is_extern = region == 0 && self.dice.chance(20);
        let max_fields = self.dice.one_of(&[0, 2, 2, 3]);
        let count = if is_struct {
            1
        } else {
            self.dice.one_of(&[1, 2, 2, 3, 3, 4, 9])
        };
        let mut variants = Vec::new();
        for index in 0..count {
            // Only a region type holds itself, and its first variant ends the recursion.
            let candidates = (0..=ty).chain([ty, ty]).filter(|&field| {
                let field_type = &self.types[field];
                (field != ty || region > 0 && index > 0)
                    && !(field_type.once && region > 0)
                    && (field_type.region <= region || region == 0)
                    && !(field_type.region > 0 && is_extern)
            });
            let candidates: Vec<Ty> = candidates.collect();
            let mut params = Vec::new();
            for _ in 0..self.dice.below(max_fields + 1) {
                let repeated = params.last().copied().filter(|_| self.dice.chance(50));
                params.push(repeated.unwrap_or(self.dice.one_of(&candidates)));
            }
            let variant = self.name("V");
            let (fields, term) = (self.fields(&params), format!("{name}.{variant}"));
            variants.push(match () {
                _ if is_struct => list("struct", &fields),
                _ if fields.is_empty() && self.dice.chance(50) => variant,
                _ => list(&variant, &fields),
            });
            self.add_matcher(Term {
                name: if is_struct { name.clone() } else { term },
                params,
                result: ty,
                role: Role::Variant,
                ..Term::default()
            });
        }
        let fields = self.terms.iter().filter(|term| term.result == ty);
        for field in fields.flat_map(|term| term.params.clone()) {
            self.types[ty].once |= self.types[field].once;
            self.types[ty].region = self.types[ty].region.max(self.types[field].region);
        }
        let body = if is_struct {
            variants.remove(0)
        } else {
            list("enum", &variants)
        };
        let external = if is_extern { " extern" } else { "" };
        let region = REGIONS[region];
        self.line(format!("(type {name}{external}{region} {body})"));
    }

    fn fields(&mut self, params: &[Ty]) -> Vec<String> {
        // A lone `(list T)` would be a field named `list`.
        let named =
            self.dice.chance(70) || matches!(params, &[only] if self.types[only].element.is_some());
        let fields = params.iter().map(|&ty| {
            let ty = self.types[ty].name.clone();
            if named {
                format!("({} {ty})", self.name("field"))
            } else {
                ty
            }
        });
        fields.collect()
    }

    /// Adds a term that patterns can use, and perhaps makes it commutative.
    fn add_matcher(&mut self, mut term: Term) {
        let pairs = [[0, 1], [0, 2], [1, 2]].into_iter().filter(|&[a, b]| {
            b < term.params.len()
                && term.params[a] == term.params[b]
                && !self.types[term.params[a]].once
        });
        if let Some([a, b]) = self.dice.pick(pairs).filter(|_| self.dice.chance(70)) {
            let is_macro = matches!(term.role, Role::Macro { .. });
            let always = !is_macro && self.dice.chance(25);
            term.commutative = Some(([a, b], always));
            let suffix = if always { " always" } else { "" };
            let line = format!("(commutative {} {a} {b}{suffix})", term.name);
            let line = if is_macro { line } else { either(&line, "") };
            self.lines.push((line, Some(term.name.clone())));
        }
        self.terms.push(term);
    }

    /// Constants take their value from the end of their name, or else are 9. No literal is 8 or 9.
    fn declare_constant(&mut self) {
        let ty = self.dice.one_of(&[COUNTER, COUNTER + 1]);
        let earlier = self.types[ty]
            .atoms
            .iter()
            .filter(|atom| atom.starts_with('$'))
            .count();
        match earlier {
            _ if self.aliasing => {
                let value = self.dice.one_of(&[8, 8, 1]);
                self.add_constant(ty, value)
            }
            0 | 1 => self.add_constant(ty, 9 - earlier),
            _ => {}
        }
    }

    fn add_constant(&mut self, ty: Ty, value: usize) {
        let name = match value {
            9 => format!("${}", self.name("constant")),
            _ => format!("$K{}_{value}", self.lines.len()),
        };
        let line = format!("(extern const {name} {})", self.types[ty].name);
        self.lines.push((line, Some(name.clone())));
        self.types[ty].atoms.push(name);
    }

    fn declare_library(&mut self) {
        let position = |name: &str| self.types.iter().position(|ty| ty.name == name);
        let functions = isle_sema::stdlib::StdFunction::all();
        let functions = functions.filter(|function| position(function.ty.name()).is_some());
        let usable = functions.filter_map(|function| {
            let signature = function.signature();
            let params = signature.params.iter().map(|ty| position(ty.name()));
            Some(Term {
                name: function.name(),
                params: params.collect::<Option<_>>()?,
                result: position(signature.result.name())?,
                effects: Effects {
                    partial: signature.partial,
                    ..Effects::default()
                },
                role: match signature.extractor {
                    true => Role::Extractor { stateful: false },
                    false => Role::Constructor,
                },
                commutative: None,
            })
        });
        let usable: Vec<Term> = usable.collect();
        let tests: Vec<Term> = usable
            .iter()
            .filter(|term| term.result == BOOL)
            .cloned()
            .collect();
        for pool in [&usable, &usable, &usable, &usable, &usable, &tests, &tests] {
            self.terms.push(self.dice.one_of(pool));
        }
    }

    pub(super) fn random_type(&mut self) -> Ty {
        let mut dice = crate::world::Dice::new(self.dice.roll());
        self.any_type(&mut dice)
    }

    pub(super) fn random_params(&mut self, counts: &[usize]) -> Vec<Ty> {
        let mut params = Vec::new();
        for _ in 0..self.dice.one_of(counts) {
            let repeated = params.last().copied().filter(|_| self.dice.chance(35));
            params.push(repeated.unwrap_or_else(|| self.random_type()));
        }
        params
    }

    /// A `decl`. A constructor borrows some of its `once` parameters.
    pub(super) fn signature(&mut self, term: &Term, recursive: bool) -> String {
        let is_constructor = matches!(term.role, Role::Constructor);
        let flags = [
            (is_constructor && !term.effects.impure, "pure "),
            (term.effects.multi, "multi "),
            (term.effects.partial, "partial "),
            (recursive, "rec "),
        ];
        let flags: String = flags
            .iter()
            .filter(|flag| flag.0)
            .map(|flag| flag.1)
            .collect();
        let params = term.params.iter().map(|&ty| match &self.types[ty] {
            ty if ty.once && is_constructor && self.dice.chance(60) => format!("(ref {})", ty.name),
            ty if ty.can_be_lent()
                && matches!(term.role, Role::Extractor { .. })
                && self.dice.chance(40) =>
            {
                format!("(ref {})", ty.name)
            }
            ty => ty.name.clone(),
        });
        let params = params.collect::<Vec<_>>().join(" ");
        let result = &self.types[term.result].name;
        format!("(decl {flags}{} ({params}) {result})", term.name)
    }

    fn declare_extern(&mut self, prefix: &str, params: Vec<Ty>, result: Ty, effects: Effects) {
        let term = Term {
            name: self.name(prefix),
            params,
            result,
            effects,
            ..Term::default()
        };
        let (decl, name) = (self.signature(&term, false), &term.name);
        let line = format!("{decl} (extern constructor {name} {})", either("", name));
        self.lines.push((line, Some(name.clone())));
        self.terms.push(term);
    }

    fn declare_constructor(&mut self) {
        let multi = self.dice.chance(15);
        let effects = Effects {
            impure: self.dice.chance(45),
            partial: !multi && self.dice.chance(40),
            multi,
        };
        let (params, any) = (self.random_params(&[0, 1, 1, 2]), self.random_type());
        let result = self.dice.one_of(&[any, any, BOOL, FINGERPRINT]);
        self.declare_extern("make", params, result, effects);
    }

    fn declare_extractor(&mut self) {
        let kind = self.dice.below(10);
        let (multi, infallible, stateful) = (kind < 2, (2..4).contains(&kind), kind == 4);
        let term = Term {
            name: match stateful {
                true => format!("stateful{}", self.lines.len()),
                false => self.name("take"),
            },
            params: self.random_params(&[0, 1, 1, 1, 2, 2]),
            result: self.random_type(),
            effects: Effects {
                multi,
                ..Effects::default()
            },
            role: Role::Extractor { stateful },
            commutative: None,
        };
        let (decl, name) = (self.signature(&term, false), term.name.clone());
        let infallible = if infallible { "infallible " } else { "" };
        let line = format!("{decl} (extern extractor {infallible}{name} {name})");
        self.add_matcher(term);
        self.lines.push((line, Some(name)));
    }

    fn declare_converter(&mut self) {
        let (from, to) = (self.random_type(), self.random_type());
        let is_same = |other: &Converter| other.term.params == [from] && other.term.result == to;
        if from == to || self.converters.iter().any(is_same) {
            return;
        }
        let effects = Effects {
            impure: self.dice.chance(40),
            partial: self.dice.chance(15),
            multi: false,
        };
        self.declare_extern("convert", vec![from], to, effects);
        let term = self.terms[self.terms.len() - 1].clone();
        let has_extractor = !self.types[from].once && self.dice.chance(50);
        let (name, from, to) = (&term.name, &self.types[from].name, &self.types[to].name);
        let mut line = format!("(convert {from} {to} {name})");
        if has_extractor {
            line += &format!(" (extern extractor {name} undo{})", self.lines.len());
        }
        self.line(line);
        self.converters.push(Converter {
            term,
            has_extractor,
        });
    }

    /// A random pattern, with some of its variables for parameters.
    fn declare_macro(&mut self) {
        let (result, seed) = (self.random_type(), self.dice.roll());
        self.vars_of_rule.clear();
        let (body, bound) = self.within(
            |context| context.in_macro = true,
            |this| (this.pattern(result, seed, 2), this.context.scope.clone()),
        );
        let sugar = spell(&body, Spelling::Sugar);
        let (params, locals): (Vec<_>, Vec<_>) = bound.into_iter().partition(|(name, _)| {
            atoms(&sugar).filter(|atom| atom == name).count() == 1
                && !sugar.contains(&format!("{name} @"))
                && self.dice.chance(80)
        });
        let (params, types): (Vec<_>, _) = params.into_iter().unzip();
        let name = format!("macro{}", self.lines.len());
        let definition = format!("(extractor {} {body})", list(&name, &params));
        let term = Term {
            name: name.clone(),
            params: types,
            result,
            role: Role::Macro {
                params,
                locals: locals.into_iter().map(|local| local.0).collect(),
                body,
            },
            ..Term::default()
        };
        let line = format!("{} {definition}", self.signature(&term, false));
        self.add_matcher(term);
        self.lines.push((line, Some(name)));
    }
}
