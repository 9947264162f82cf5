//! Writes the Rust host of a checked program, from the signatures that the manual promises.
//!
//! Module `pN` holds the generated code and what it imports. Module `hN` implements its externs
//! with `runtime.rs`, and calls its terms. Every region is `'static` there.

use std::collections::BTreeSet;
use std::fmt::Write;

use isle_codegen::names;
use isle_sema::{Constructor, Extractor, Origin, Program, Term, TermId, TypeId, TypeKind};

use crate::oracle::{constant_bits, constructor_behaviour, extractor_behaviour};
use crate::world::Behaviour;

/// The terms that a host can call.
pub fn entries(program: &Program) -> impl Iterator<Item = (TermId, &Term)> {
    let is_entry = |term: &Term| matches!(term.origin, Origin::Declared) && !term.rules.is_empty();
    program.terms.iter().filter(move |(_, term)| is_entry(term))
}

pub fn modules(program: &Program, number: usize, traced: bool) -> String {
    let host = Host { program, number };
    let (imports, samples) = (host.imports(), host.samples());
    let (context, entry) = (host.context(traced), host.entry());
    format!(
        "pub mod p{number} {{
            #[allow(unused_imports)]
            pub use crate::runtime::{{Alias, ConstructorVec, MAX_ISLE_RETURNS, Opaque, Symbol, Token}};
            {imports}
            pub mod g {{ include!(\"rules{number}.rs\"); }}
        }}
        #[allow(warnings, bindings_with_variant_name)]
        mod h{number} {{
            use crate::p{number}::{{self as p, g}};
            use crate::runtime::*;
            struct Cx;
            impl g::Length for Sink {{ fn len(&self) -> usize {{ MAX_ISLE_RETURNS - self.room }} }}
            {samples} {context} {entry}
        }}"
    )
}

struct Host<'p> {
    program: &'p Program,
    number: usize,
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// `(a, b)`, or a lone item bare.
fn tuple(items: impl IntoIterator<Item = String>) -> String {
    format!("({})", joined(items))
}

fn statics(count: usize) -> String {
    format!("<{}>", "'static, ".repeat(count))
}

impl Host<'_> {
    fn ty(&self, id: TypeId) -> String {
        let ty = &self.program.types[id];
        let path = match &ty.kind {
            TypeKind::Primitive(rust) if ty.int_type().is_none() => {
                format!("crate::runtime::{rust}")
            }
            TypeKind::Primitive(rust) => rust.clone(),
            TypeKind::Str => "::std::string::String".into(),
            TypeKind::List(list) => return format!("::std::vec::Vec<{}>", self.ty(list.element)),
            _ if ty.is_data() => self.path(id, false),
            _ => ty.name.clone(),
        };
        match ty.lifetimes.len() {
            0 => path,
            count => path + &statics(count),
        }
    }

    /// The type of a field of an extern type, which need not be what generated code would choose.
    fn stored(&self, id: TypeId, position: usize) -> String {
        match self.program.types[id].kind {
            TypeKind::Str | TypeKind::List(_) if position.is_multiple_of(2) => {
                format!("::std::boxed::Box<{}>", self.referent(id))
            }
            _ => self.ty(id),
        }
    }

    /// What a reference to a value points to.
    fn referent(&self, id: TypeId) -> String {
        match self.program.types[id].kind {
            TypeKind::Str => "str".into(),
            TypeKind::List(list) => format!("[{}]", self.ty(list.element)),
            _ => self.ty(id),
        }
    }

    /// Of a data type; or, `for_variants` of a region type, of what its values point to.
    fn path(&self, id: TypeId, for_variants: bool) -> String {
        let ty = &self.program.types[id];
        let module = if ty.external { "" } else { "::g" };
        let name = match for_variants {
            true => names::data_name(self.program, id),
            false => names::type_name(self.program, id),
        };
        format!("crate::p{}{module}::{name}", self.number)
    }

    /// `&` if a value goes in by reference.
    fn passing(&self, id: TypeId, borrowed: bool) -> &'static str {
        let ty = &self.program.types[id];
        if borrowed || ty.is_sequence() || ty.is_data() && !ty.once && ty.region.is_none() {
            "&"
        } else {
            ""
        }
    }

    /// A variant's fields in braces or parentheses, each given by `field`.
    fn fields(&self, variant: TermId, visibility: &str, field: impl Fn(usize) -> String) -> String {
        let term = &self.program.terms[variant];
        let named = &term.variant().unwrap().field_names;
        let fields = joined((0..term.params.len()).map(|index| match named.get(index) {
            Some((name, _)) => format!("{visibility}{}: {}", names::escaped(name), field(index)),
            None => format!("{visibility}{}", field(index)),
        }));
        match (fields.is_empty(), named.is_empty()) {
            (true, _) => fields,
            (false, true) => format!("({fields})"),
            (false, false) => format!("{{ {fields} }}"),
        }
    }

    /// A pattern or expression for a variant or struct.
    fn variant(&self, variant: TermId, field: impl Fn(usize) -> String) -> String {
        let term = &self.program.terms[variant];
        let mut path = self.path(term.result, true);
        if !self.program.is_struct(variant) {
            path += &format!("::{}", names::escaped(&term.variant().unwrap().name));
        }
        path + &self.fields(variant, "", field)
    }

    /// The extern types and constants.
    fn imports(&self) -> String {
        let mut out = String::new();
        for ty in self
            .program
            .types
            .values()
            .filter(|ty| ty.external && ty.is_data())
        {
            let fields = |variant: TermId, visibility| {
                let params = &self.program.terms[variant].params;
                self.fields(variant, visibility, |index| {
                    self.stored(params[index].ty, index)
                })
            };
            let name = names::escaped(&ty.name);
            let definition = if let TypeKind::Struct(term) = ty.kind {
                let fields = fields(term, "pub ");
                format!(
                    "struct {name}{fields}{}",
                    if fields.ends_with('}') { "" } else { ";" }
                )
            } else {
                let variants = ty.variants().iter().map(|&variant| {
                    let name = &self.program.terms[variant].variant().unwrap().name;
                    names::escaped(name) + &fields(variant, "")
                });
                format!("enum {name} {{ {} }}", joined(variants))
            };
            let derives = if ty.once { "Debug" } else { "Clone, Debug" };
            if !ty.once {
                let _ = writeln!(out, "crate::compare_as_text!({name});");
            }
            let _ = writeln!(
                out,
                "#[allow(warnings)] #[derive({derives})] pub {definition}"
            );
        }
        for (id, constant) in self.program.constants.iter() {
            let (ty, bits) = (self.ty(constant.ty), constant_bits(self.program, id));
            let value = match ty.ends_with("Opaque") {
                true => format!("{ty}({bits})"),
                false => bits.to_string(),
            };
            let name = names::escaped(&constant.name[1..]);
            let _ = writeln!(out, "#[allow(warnings)] pub const {name}: {ty} = {value};");
        }
        out
    }

    fn arena(&self, region: isle_sema::RegionId) -> String {
        format!("g::{}", names::arena(self.program, region))
    }

    fn samples(&self) -> String {
        let mut out = String::new();
        for (id, ty) in self.program.types.iter().filter(|(_, ty)| ty.is_data()) {
            let (mut builds, mut shows) = (String::new(), String::new());
            for (index, &variant) in ty.variants().iter().enumerate() {
                let term = &self.program.terms[variant];
                let build = self.variant(variant, |_| "field(&mut dice, depth)".into());
                let pattern = self.variant(variant, |index| format!("f{index}"));
                let items = joined((0..term.params.len()).map(|index| format!("f{index}")));
                let _ = writeln!(builds, "{index} => {build},");
                let _ = writeln!(
                    shows,
                    "{pattern} => show_list(out, {:?}, &[{items}]),",
                    term.name
                );
            }
            let (rust, count) = (self.ty(id), ty.variants().len());
            let (intern, data) = ty.region.map_or((String::new(), ""), |region| {
                (
                    format!("arena({}::new).intern", self.arena(region)),
                    ".data()",
                )
            });
            let _ = writeln!(
                out,
                "impl Sample for {rust} {{ fn sample(mut dice: Dice, depth: u32) -> Self {{
                    {intern}(match dice.variant({count}, depth) {{ {builds} _ => loop {{}} }})
                }} }}
                impl Show for {rust} {{ fn show(&self, out: &mut String) {{ match self{data} {{ {shows} }} }} }}"
            );
        }
        out
    }

    fn context(&self, traced: bool) -> String {
        let mut items = String::new();
        if traced {
            items += "fn rule_fired(&mut self, _: &'static g::RuleInfo) {}";
        }
        for (id, region) in self.program.regions.iter() {
            let (name, arena) = (names::escaped(&region.name), self.arena(id));
            let members = self
                .program
                .types
                .values()
                .filter(|ty| ty.region == Some(id) && ty.is_data());
            let lifetimes = match BTreeSet::from_iter(members.flat_map(|ty| &ty.lifetimes)).len() {
                0 => continue,
                count => statics(count),
            };
            let _ = writeln!(
                items,
                "fn {name}(&self) -> &'static {arena}{lifetimes} {{ arena({arena}::new) }}"
            );
        }
        for term in self.program.terms.values() {
            let params = Vec::from_iter(term.params.iter().map(|param| (param.ty, param.borrowed)));
            if let Some(Constructor::Extern(function)) = &term.constructor {
                let behaviour = constructor_behaviour(term);
                items += &self.method(
                    &function.name,
                    &term.name,
                    behaviour,
                    &params,
                    &[(term.result, false)],
                );
            }
            if let Some(Extractor::Extern { function, .. }) = &term.extractor {
                let input = (term.result, self.program.types[term.result].once);
                let outputs = Vec::from_iter(
                    (0..params.len()).map(|at| (params[at].0, term.lent_outputs.contains(&at))),
                );
                let (label, behaviour) = (format!("?{}", term.name), extractor_behaviour(term));
                items += &self.method(&function.name, &label, behaviour, &[input], &outputs);
            }
        }
        let lifetimes = statics(self.program.regions.len());
        format!("impl g::Context{lifetimes} for Cx {{ {items} }}")
    }

    fn method(
        &self,
        function: &str,
        label: &str,
        behaviour: Behaviour,
        inputs: &[(TypeId, bool)],
        outputs: &[(TypeId, bool)],
    ) -> String {
        let (mut params, mut args) = (String::new(), String::new());
        for (index, &(ty, borrowed)) in inputs.iter().enumerate() {
            let _ = write!(
                params,
                ", a{index}: {}{}",
                self.passing(ty, borrowed),
                self.referent(ty)
            );
            let _ = write!(args, "&a{index}, ");
        }
        let name = names::escaped(function);
        let output = tuple(outputs.iter().map(|&(ty, is_lent)| match is_lent {
            true => format!("&'static {}", self.referent(ty)),
            false => self.ty(ty),
        }));
        let value = tuple(outputs.iter().map(|&(ty, is_lent)| match is_lent {
            true => format!(
                "lent::<{}>(&mut dice) as &{}",
                self.ty(ty),
                self.referent(ty)
            ),
            false => "value(&mut dice)".into(),
        }));
        let ask = format!("ask({behaviour:?}, {label:?}, &[{args}])");
        if behaviour.multi {
            let returns = names::escaped(&format!("{function}_returns"));
            format!(
                "type {returns} = g::ContextIterWrapper<Vec<{output}>, Self>;
                fn {name}(&mut self{params}, out: &mut Self::{returns}) {{ for mut dice in {ask} {{ out.push({value}) }} }}\n"
            )
        } else if behaviour.fallible {
            format!(
                "fn {name}(&mut self{params}) -> Option<{output}> {{ let mut dice = {ask}.pop()?; Some({value}) }}\n"
            )
        } else {
            format!(
                "fn {name}(&mut self{params}) -> {output} {{ let mut dice = {ask}[0]; {value} }}\n"
            )
        }
    }

    fn entry(&self) -> String {
        let mut arms = String::new();
        for (id, term) in entries(self.program) {
            let args = term.params.iter().map(|param| {
                let passing = self.passing(param.ty, param.borrowed);
                format!("{passing}value::<{}>(dice), ", self.ty(param.ty))
            });
            let function = names::constructor(self.program, id);
            let call = format!("g::{function}(&mut Cx, {}", String::from_iter(args));
            let _ = match term.flags {
                flags if flags.multi => writeln!(arms, "{} => {call} sink),", id.0),
                flags if flags.partial => {
                    writeln!(
                        arms,
                        "{} => if let Some(result) = {call}) {{ give(&result) }},",
                        id.0
                    )
                }
                _ => writeln!(arms, "{} => give(&{call})),", id.0),
            };
        }
        format!(
            "pub fn entry(term: usize, dice: &mut Dice, sink: &mut Sink) {{ match term {{ {arms} _ => {{}} }} }}"
        )
    }
}
