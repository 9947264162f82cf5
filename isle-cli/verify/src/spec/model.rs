//! The types of specifications, and the one that stands for each ISLE type.

use std::sync::Arc;

use isle_sema::{Program, TypeId, TypeKind};
use isle_syntax::{Diagnostic, Sexp, Span};
use rustc_hash::FxHashMap;

use super::{MAX_WIDTH, Read, malformed, name, pairs};

/// A model with more parts than this is left opaque.
const MAX_PARTS: usize = 4096;

#[derive(Clone, Debug)]
pub enum Model {
    Bool,
    Int,
    /// Of this width, or of any.
    Bits(Option<u32>),
    /// Values can be passed on and compared, and no more.
    Opaque,
    /// `_`, which in a signature stands for the ISLE type's own model.
    Auto,
    /// Gone once it is resolved.
    Named(String, Span),
    /// `Unit` has no fields.
    Struct(Arc<[(String, Model)]>),
    /// The fields of each variant.
    Enum(TypeId, Arc<[Vec<Model>]>),
}

impl Model {
    pub fn read(form: Sexp<'_>) -> Read<Model> {
        let call = form
            .call()
            .map(|(head, items)| (head.text(), items.collect::<Vec<_>>()));
        Ok(
            match (
                form.text(),
                call.as_ref().map(|(head, items)| (*head, &items[..])),
            ) {
                ("Bool", _) => Model::Bool,
                ("Int", _) => Model::Int,
                ("Unit", _) => Model::Struct(Arc::new([])),
                ("!", _) => Model::Opaque,
                ("_", _) => Model::Auto,
                (_, Some(("bv", []))) => Model::Bits(None),
                (_, Some(("bv", [width]))) => match width.text().parse() {
                    Ok(bits @ 1..=MAX_WIDTH) => Model::Bits(Some(bits)),
                    _ => return Err(malformed(*width, &format!("a width from 1 to {MAX_WIDTH}"))),
                },
                (_, Some(("named", [ty]))) => Model::Named(name(*ty)?, ty.span()),
                (_, Some(("struct", fields))) => {
                    let field = |key, model| Ok((name(key)?, Model::read(model)?));
                    Model::Struct(pairs(fields.iter().copied(), "`(field type)`", field)?.into())
                }
                _ => {
                    return Err(malformed(
                        form,
                        "a type: `Bool`, `Int`, `(bv N)`, `(bv)`, `(struct ...)`, `(named T)` or `Unit`",
                    ));
                }
            },
        )
    }

    /// Counts this model and those inside it that pass the test.
    pub fn count(&self, test: &impl Fn(&Model) -> bool) -> usize {
        let inside: usize = match self {
            Model::Struct(fields) => fields.iter().map(|(_, field)| field.count(test)).sum(),
            Model::Enum(_, variants) => variants
                .iter()
                .flatten()
                .map(|field| field.count(test))
                .sum(),
            _ => 0,
        };
        inside + usize::from(test(self))
    }

    pub fn open_widths(&self) -> usize {
        self.count(&|part| matches!(part, Model::Bits(None) | Model::Auto))
    }
}

/// Replaces names by models.
pub struct Resolver<'a> {
    pub program: &'a Program,
    pub declared: &'a FxHashMap<TypeId, Model>,
    pub resolved: FxHashMap<TypeId, Model>,
    pub errors: &'a mut Vec<Diagnostic>,
}

impl Resolver<'_> {
    pub fn resolve(&mut self, model: &Model) -> Model {
        match model {
            Model::Named(name, span) => match self.program.type_names.get(name) {
                Some(&ty) => self.of_type(ty),
                None => {
                    self.errors.push(
                        Diagnostic::error("unknown-name", format!("there is no type `{name}`"))
                            .at(*span),
                    );
                    Model::Opaque
                }
            },
            Model::Struct(fields) => Model::Struct(
                fields
                    .iter()
                    .map(|(name, field)| (name.clone(), self.resolve(field)))
                    .collect(),
            ),
            other => other.clone(),
        }
    }

    pub fn of_type(&mut self, id: TypeId) -> Model {
        if let Some(known) = self.resolved.get(&id) {
            return known.clone();
        }
        // A type that contains itself finds this.
        self.resolved.insert(id, Model::Opaque);
        let (program, declared) = (self.program, self.declared);
        let ty = &program.types[id];
        let model = match (declared.get(&id), &ty.kind) {
            (Some(model), _) => self.resolve(model),
            (_, TypeKind::Bool) => Model::Bool,
            (_, TypeKind::Primitive(rust)) if rust == "bool" => Model::Bool,
            (_, TypeKind::Enum(variants)) if !variants.is_empty() => {
                let fields = |&variant| {
                    program.terms[variant]
                        .params
                        .iter()
                        .map(|field| self.of_type(field.ty))
                        .collect()
                };
                Model::Enum(id, variants.iter().map(fields).collect())
            }
            (_, &TypeKind::Struct(term)) => {
                let term = &program.terms[term];
                let names = term
                    .variant()
                    .map_or(&[][..], |variant| &variant.field_names);
                let field = |index: usize| {
                    let name = names
                        .get(index)
                        .map_or(index.to_string(), |(name, _)| name.clone());
                    (name, self.of_type(term.params[index].ty))
                };
                Model::Struct((0..term.params.len()).map(field).collect())
            }
            _ => ty
                .int_type()
                .map_or(Model::Opaque, |int| Model::Bits(Some(int.bits))),
        };
        let model = if model.count(&|_| true) > MAX_PARTS {
            Model::Opaque
        } else {
            model
        };
        self.resolved.insert(id, model.clone());
        model
    }
}
