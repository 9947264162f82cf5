//! The types of specifications, and the one that stands for each ISLE type.

use std::fmt;
use std::sync::Arc;

use isle_sema::{Program, TypeId, TypeKind};
use isle_syntax::{Sexp, Span};
use rustc_hash::FxHashMap;

use super::{MAX_WIDTH, Read, distinct, keys, malformed, name, pairs};

/// A model with more parts than this is left opaque.
const MAX_PARTS: usize = 4096;
/// What a `(bv)` may be where no `instantiate` says.
const DEFAULT_WIDTHS: [u32; 4] = [8, 16, 32, 64];
const MAX_INSTANCES: usize = 4096;

/// The width of a bit vector, and the number of lanes that it is divided into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    pub lanes: u32,
    pub width: u32,
}

impl Shape {
    pub const fn scalar(width: u32) -> Shape {
        Shape { width, lanes: 1 }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => write!(out, "{}", self.width),
            lanes => write!(out, "{} x {lanes}", self.width / lanes),
        }
    }
}

/// What an `Int` counts, if some spec equates it with a size of a bit vector.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Width,
    Lanes,
}

impl Size {
    /// The integer is taken to fit in this many bits.
    pub const fn bits(self) -> u32 {
        match self {
            Size::Width => 16,
            Size::Lanes => 8,
        }
    }

    /// The values to try one by one for an integer of so many bits, where a spec needs a constant.
    pub fn usual_values(bits: Option<u32>) -> [u32; 5] {
        if bits == Some(Size::Lanes.bits()) {
            [1, 2, 4, 8, 16]
        } else {
            [8, 16, 32, 64, 128]
        }
    }
}

#[derive(Clone, Debug)]
pub enum Model {
    Bool,
    Int,
    Size(Size),
    Bits(Shape),
    /// Of any width. These are tried where no `instantiate` names others.
    AnyBits(Arc<[u32]>),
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

fn width(form: Sexp<'_>) -> Read<u32> {
    let width = form.text().parse().ok();
    width
        .filter(|width| (1..=MAX_WIDTH).contains(width))
        .ok_or_else(|| malformed(form, &format!("a width from 1 to {MAX_WIDTH}")))
}

impl Model {
    pub fn read(form: Sexp<'_>) -> Read<Model> {
        let call = form
            .call()
            .map(|(head, items)| (head.text(), items.collect::<Vec<_>>()));
        let call = call.as_ref().map(|(head, items)| (*head, &items[..]));
        Ok(match (form.text(), call) {
            ("Bool", _) => Model::Bool,
            ("Int", _) => Model::Int,
            ("Unit", _) => Model::Struct(Arc::new([])),
            ("!", _) => Model::Opaque,
            ("_", _) => Model::Auto,
            (_, Some(("bv", []))) => Model::AnyBits(Arc::new(DEFAULT_WIDTHS)),
            (_, Some(("bv", [list]))) if list.items().next().is_some() => {
                Model::AnyBits(list.items().map(width).collect::<Read<_>>()?)
            }
            (_, Some(("bv", &[bits]))) => Model::Bits(Shape::scalar(width(bits)?)),
            (_, Some(("bv", &[bits, times, lanes]))) if times.text() == "x" => {
                let (bits, lanes) = (width(bits)?, width(lanes)?);
                if bits * lanes > MAX_WIDTH {
                    return Err(malformed(form, &format!("at most {MAX_WIDTH} bits in all")));
                }
                Model::Bits(Shape {
                    width: bits * lanes,
                    lanes,
                })
            }
            (_, Some(("named", [ty]))) => Model::Named(name(*ty)?, ty.span()),
            (_, Some(("struct", fields))) => {
                distinct(keys(fields.iter().copied()))?;
                let field = |key, model| Ok((name(key)?, Model::read(model)?));
                Model::Struct(pairs(fields.iter().copied(), "`(field type)`", field)?.into())
            }
            _ => {
                let types = "a type: `Bool`, `Int`, `(bv N)`, `(bv)`, `(struct ...)`, `(named T)` or `Unit`";
                return Err(malformed(form, types));
            }
        })
    }

    /// Visits this model, then those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Model)) {
        visit(self);
        match self {
            Model::Struct(fields) => fields.iter().for_each(|(_, field)| field.walk(visit)),
            Model::Enum(_, variants) => variants
                .iter()
                .flatten()
                .for_each(|field| field.walk(visit)),
            _ => {}
        }
    }

    pub fn open_widths(&self) -> usize {
        let mut count = 0;
        self.walk(&mut |part| count += usize::from(matches!(part, Model::AnyBits(_))));
        count
    }

    pub fn is_open(&self) -> bool {
        self.open_widths() > 0
    }

    /// Whether a signature may give this model to a parameter whose type has the model `own`.
    pub fn refines(&self, own: &Model) -> bool {
        match (self, own) {
            (Model::Bits(shape), Model::Bits(expected)) => shape == expected,
            (Model::Size(size), Model::Size(expected)) => size == expected,
            (Model::Bits(_) | Model::AnyBits(_), Model::AnyBits(_))
            | (Model::Bool, Model::Bool)
            | (Model::Int, Model::Int | Model::Size(_))
            | (Model::Opaque, Model::Opaque) => true,
            (Model::Enum(ty, _), Model::Enum(expected, _)) => ty == expected,
            (Model::Struct(fields), Model::Struct(expected)) => {
                fields.len() == expected.len()
                    && expected.iter().all(|(name, own)| {
                        let mut fields = fields.iter();
                        fields.any(|(other, field)| other == name && field.refines(own))
                    })
            }
            _ => false,
        }
    }

    /// Each way to choose the widths that the models leave open, from their own and from `more`.
    /// None if there are too many.
    pub fn instances(models: &[Model], more: &[Shape]) -> Option<Vec<Vec<Shape>>> {
        let mut open = Vec::new();
        for model in models {
            model.walk(&mut |part| {
                if let Model::AnyBits(widths) = part {
                    open.push(widths);
                }
            });
        }
        open.into_iter()
            .try_fold(vec![Vec::new()], |instances, widths| {
                let mut shapes: Vec<Shape> = widths.iter().copied().map(Shape::scalar).collect();
                shapes.extend(more);
                shapes.sort_unstable();
                shapes.dedup();
                let longer = |chosen: &Vec<Shape>| {
                    let with = |shape: &Shape| [&chosen[..], &[*shape]].concat();
                    shapes.iter().map(with).collect::<Vec<_>>()
                };
                (instances.len() * shapes.len() <= MAX_INSTANCES)
                    .then(|| instances.iter().flat_map(longer).collect())
            })
    }
}

/// Replaces names by models.
pub struct Resolver<'a> {
    pub program: &'a Program,
    pub declared: &'a FxHashMap<TypeId, Model>,
    /// The fields of each type that are sizes.
    pub sizes: &'a FxHashMap<(TypeId, String), Size>,
    pub resolved: FxHashMap<TypeId, Model>,
    /// Each name that was met, and its type if there is one.
    pub names: Vec<(String, Span, Option<TypeId>)>,
}

impl Resolver<'_> {
    pub fn resolve(&mut self, model: &Model) -> Model {
        match model {
            Model::Named(name, span) => {
                let ty = self.program.type_names.get(name).copied();
                self.names.push((name.clone(), *span, ty));
                ty.map_or(Model::Opaque, |ty| self.of_type(ty))
            }
            Model::Struct(fields) => {
                let resolved =
                    |(name, field): &(String, Model)| (name.clone(), self.resolve(field));
                Model::Struct(fields.iter().map(resolved).collect())
            }
            Model::Auto => Model::AnyBits(Arc::new(DEFAULT_WIDTHS)),
            other => other.clone(),
        }
    }

    pub fn of_type(&mut self, id: TypeId) -> Model {
        if let Some(known) = self.resolved.get(&id) {
            return known.clone();
        }
        // A type that contains itself finds this.
        self.resolved.insert(id, Model::Opaque);
        let mut model = match self.declared.get(&id) {
            Some(model) => self.resolve(model),
            None => self.own_shape(id),
        };
        // The fields of a struct without a model hold real integers, which may be of any size.
        if let Model::Struct(fields) = &model
            && self.declared.contains_key(&id)
        {
            let sized = |(name, field): &(String, Model)| match (
                field,
                self.sizes.get(&(id, name.clone())),
            ) {
                (Model::Int, Some(&size)) => (name.clone(), Model::Size(size)),
                _ => (name.clone(), field.clone()),
            };
            model = Model::Struct(fields.iter().map(sized).collect());
        }
        let mut parts = 0;
        model.walk(&mut |_| parts += 1);
        if parts > MAX_PARTS {
            model = Model::Opaque;
        }
        self.resolved.insert(id, model.clone());
        model
    }

    /// The model of a type for which none is declared.
    fn own_shape(&mut self, id: TypeId) -> Model {
        let program = self.program;
        let ty = &program.types[id];
        match &ty.kind {
            TypeKind::Bool => Model::Bool,
            TypeKind::Float(float) => Model::Bits(Shape::scalar(float.bits_type().bits)),
            TypeKind::Primitive(rust) if rust == "bool" => Model::Bool,
            TypeKind::Enum(variants) if !variants.is_empty() => {
                let fields = |&variant| {
                    let params = program.terms[variant].params.iter();
                    params.map(|field| self.of_type(field.ty)).collect()
                };
                Model::Enum(id, variants.iter().map(fields).collect())
            }
            &TypeKind::Struct(term) => {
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
                .map_or(Model::Opaque, |int| Model::Bits(Shape::scalar(int.bits))),
        }
    }
}
