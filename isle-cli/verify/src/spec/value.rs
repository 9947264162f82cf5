//! Symbolic values: trees of structs and enums with a formula at each leaf.

use std::rc::Rc;

use isle_sema::{Program, TypeId};

use super::{Model, Shape};
use crate::logic::{Op, Sort, TRUE, Term, Terms};

#[derive(Clone, Debug)]
pub enum Value<'s> {
    Scalar(Term),
    /// A bit vector of this many lanes, the first in its low bits.
    Vector(Term, u32),
    /// Of a type without a model. The term only tells one value from another.
    Opaque(Term),
    Struct(Rc<[(&'s str, Value<'s>)]>),
    /// A tag, and the fields of each variant that the value may be.
    Enum(TypeId, Term, Rc<[(u32, Vec<Value<'s>>)]>),
}

impl<'s> Value<'s> {
    /// The widths that a result may have besides the usual ones.
    pub const UNUSUAL_SHAPES: [Shape; 2] = [Shape::scalar(1), Shape::scalar(128)];

    pub fn vector(bits: Term, lanes: u32) -> Value<'s> {
        if lanes == 1 {
            Value::Scalar(bits)
        } else {
            Value::Vector(bits, lanes)
        }
    }

    /// Any values of the models, with these shapes for the widths that they leave open.
    pub fn instance(models: &'s [Model], shapes: &[Shape], terms: &mut Terms) -> Vec<Value<'s>> {
        let mut shapes = shapes.iter().copied();
        let mut widths = || shapes.next().expect("there is one for each open width");
        models
            .iter()
            .map(|model| Value::fresh(model, &mut widths, terms))
            .collect()
    }

    /// Any value of a model that is not expected to leave a width open.
    pub fn any(model: &'s Model, terms: &mut Terms) -> Value<'s> {
        Value::fresh(model, &mut || Shape::scalar(64), terms)
    }

    fn fresh(model: &'s Model, widths: &mut impl FnMut() -> Shape, terms: &mut Terms) -> Value<'s> {
        let shape = match model {
            Model::Bool => return Value::Scalar(terms.fresh(Sort::Bool)),
            Model::Int => return Value::Scalar(terms.fresh(Sort::Int)),
            Model::Size(size) => {
                let bits = terms.fresh(Sort::Bits(size.bits()));
                return Value::Scalar(terms.make(Op::BitsToInt, Sort::Int, &[bits]));
            }
            Model::Bits(shape) => *shape,
            Model::AnyBits(_) => widths(),
            Model::Opaque | Model::Auto | Model::Named(..) => {
                return Value::Opaque(terms.fresh(Sort::Bits(32)));
            }
            Model::Struct(fields) => {
                return Value::Struct(
                    fields
                        .iter()
                        .map(|(name, field)| (&name[..], Value::fresh(field, widths, terms)))
                        .collect(),
                );
            }
            Model::Enum(ty, variants) => {
                let tag = terms.fresh(Sort::Tag(variants.len() as u32));
                let with_fields = (0..)
                    .zip(&variants[..])
                    .filter(|(_, fields)| !fields.is_empty());
                let fresh = |(index, fields): (u32, &'s Vec<Model>)| {
                    (
                        index,
                        fields
                            .iter()
                            .map(|field| Value::fresh(field, widths, terms))
                            .collect(),
                    )
                };
                return Value::Enum(*ty, tag, with_fields.map(fresh).collect());
            }
        };
        Value::vector(terms.fresh(Sort::Bits(shape.width)), shape.lanes)
    }

    /// Its one formula, unless it is opaque or has parts.
    pub fn term(&self) -> Option<Term> {
        match *self {
            Value::Scalar(term) | Value::Vector(term, _) => Some(term),
            _ => None,
        }
    }

    pub fn lanes(&self) -> u32 {
        if let &Value::Vector(_, lanes) = self {
            lanes
        } else {
            1
        }
    }

    /// None unless it is a bit vector.
    pub fn shape(&self, terms: &Terms) -> Option<Shape> {
        match terms.sort(self.term()?) {
            Sort::Bits(width) => Some(Shape {
                width,
                lanes: self.lanes(),
            }),
            _ => None,
        }
    }

    /// The shapes of the parts whose widths the model leaves open.
    pub fn open_shapes(&self, model: &Model, terms: &Terms) -> Vec<Shape> {
        let shapes = std::cell::RefCell::new(Vec::new());
        self.fits_with(model, terms, &|_, shape| {
            shapes.borrow_mut().push(shape);
            true
        });
        shapes.into_inner()
    }

    /// Whether some part that both values always have is a bit vector of another shape in each.
    pub fn differs_in_shape(&self, other: &Value<'s>, terms: &Terms) -> bool {
        match (self, self.shape(terms).zip(other.shape(terms))) {
            (_, Some((own, theirs))) => own != theirs,
            (Value::Struct(fields), _) => fields.iter().any(|(name, field)| {
                other
                    .field(name)
                    .is_some_and(|theirs| field.differs_in_shape(theirs, terms))
            }),
            _ => false,
        }
    }

    /// Whether each bit vector in it has the shape of that in the example, in any variant that it may be.
    pub fn has_shapes_of(&self, example: &Value<'s>, terms: &Terms) -> bool {
        match self {
            Value::Struct(fields) => fields.iter().all(|(name, field)| {
                let theirs = example.field(name);
                theirs.is_none_or(|theirs| field.has_shapes_of(theirs, terms))
            }),
            Value::Enum(_, _, variants) => variants.iter().all(|(index, fields)| {
                let mut pairs = fields.iter().zip(example.variant_fields(*index));
                pairs.all(|(field, theirs)| field.has_shapes_of(theirs, terms))
            }),
            _ => !self.differs_in_shape(example, terms),
        }
    }

    pub fn leaves(&self) -> Vec<Term> {
        let mut leaves = Vec::new();
        self.map(&mut |term| {
            leaves.push(term);
            term
        });
        leaves
    }

    pub fn variant(
        program: &Program,
        ty: TypeId,
        index: u32,
        fields: Vec<Value<'s>>,
        terms: &mut Terms,
    ) -> Value<'s> {
        let tag = terms.constant(
            Sort::Tag(program.types[ty].variants().len() as u32),
            index.into(),
        );
        Value::Enum(ty, tag, Rc::new([(index, fields)]))
    }

    pub fn field(&self, name: &str) -> Option<&Value<'s>> {
        let Value::Struct(fields) = self else {
            return None;
        };
        fields
            .iter()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value)
    }

    /// Empty too if the value cannot be that variant.
    pub fn variant_fields(&self, index: u32) -> &[Value<'s>] {
        let Value::Enum(_, _, variants) = self else {
            return &[];
        };
        variants
            .iter()
            .find(|(own, _)| *own == index)
            .map_or(&[], |(_, fields)| fields)
    }

    pub fn fits(&self, model: &Model, terms: &Terms) -> bool {
        self.fits_with(model, terms, &|_, _| true)
    }

    /// Where the model leaves a width open, `allows` is given its usual ones and the value's shape.
    pub fn fits_with(
        &self,
        model: &Model,
        terms: &Terms,
        allows: &dyn Fn(&[u32], Shape) -> bool,
    ) -> bool {
        match (self, model) {
            (_, Model::Opaque | Model::Auto | Model::Named(..)) => true,
            (_, Model::Bits(shape)) => self.shape(terms) == Some(*shape),
            (_, Model::AnyBits(usual)) => {
                self.shape(terms).is_some_and(|shape| allows(usual, shape))
            }
            (&Value::Scalar(term), Model::Bool) => terms.sort(term) == Sort::Bool,
            (&Value::Scalar(term), Model::Int | Model::Size(_)) => terms.sort(term) == Sort::Int,
            (Value::Struct(_), Model::Struct(fields)) => fields.iter().all(|(name, model)| {
                self.field(name)
                    .is_some_and(|field| field.fits_with(model, terms, allows))
            }),
            (Value::Enum(ty, _, variants), Model::Enum(expected, models)) => {
                ty == expected
                    && variants.iter().all(|(index, fields)| {
                        let mut fields = fields.iter().zip(&models[*index as usize]);
                        fields.all(|(field, model)| field.fits_with(model, terms, allows))
                    })
            }
            _ => false,
        }
    }

    /// The same bits, as scalars.
    pub fn without_lanes(self) -> Value<'s> {
        match self {
            Value::Vector(bits, _) => Value::Scalar(bits),
            Value::Struct(fields) => {
                let plain =
                    |(name, field): &(&'s str, Value<'s>)| (*name, field.clone().without_lanes());
                Value::Struct(fields.iter().map(plain).collect())
            }
            value => value,
        }
    }

    pub fn map(&self, change: &mut impl FnMut(Term) -> Term) -> Value<'s> {
        match self {
            Value::Scalar(term) => Value::Scalar(change(*term)),
            Value::Vector(term, lanes) => Value::Vector(change(*term), *lanes),
            Value::Opaque(term) => Value::Opaque(change(*term)),
            Value::Struct(fields) => Value::Struct(
                fields
                    .iter()
                    .map(|(name, field)| (*name, field.map(change)))
                    .collect(),
            ),
            Value::Enum(ty, tag, variants) => {
                let tag = change(*tag);
                let variants = variants.iter().map(|(index, fields)| {
                    (
                        *index,
                        fields.iter().map(|field| field.map(change)).collect(),
                    )
                });
                Value::Enum(*ty, tag, variants.collect())
            }
        }
    }

    /// None if the two differ in type.
    pub fn equal(&self, other: &Value<'s>, terms: &mut Terms) -> Option<Term> {
        match (self, other) {
            (
                &(Value::Scalar(a) | Value::Vector(a, _)),
                &(Value::Scalar(b) | Value::Vector(b, _)),
            )
            | (&Value::Opaque(a), &Value::Opaque(b)) => {
                (terms.sort(a) == terms.sort(b)).then(|| terms.equal(a, b))
            }
            (Value::Struct(own), Value::Struct(theirs)) if own.len() == theirs.len() => {
                own.iter().try_fold(TRUE, |all, (name, field)| {
                    let equal = field.equal(other.field(name)?, terms)?;
                    Some(terms.and(all, equal))
                })
            }
            (Value::Enum(ty, tag, variants), Value::Enum(other_ty, other_tag, _))
                if ty == other_ty =>
            {
                let mut all = terms.equal(*tag, *other_tag);
                let known = if terms.value(*other_tag).is_some() {
                    *other_tag
                } else {
                    *tag
                };
                for (index, fields) in &variants[..] {
                    for (a, b) in fields.iter().zip(other.variant_fields(*index)) {
                        let (chosen, equal) =
                            (terms.is(known, (*index).into()), a.equal(b, terms)?);
                        let holds = terms.implies(chosen, equal);
                        all = terms.and(all, holds);
                    }
                }
                Some(all)
            }
            _ => None,
        }
    }

    /// This value if the condition holds, and otherwise the other. None if they differ in type.
    pub fn or_else(
        &self,
        condition: Term,
        other: &Value<'s>,
        terms: &mut Terms,
    ) -> Option<Value<'s>> {
        Some(match (self, other) {
            // Otherwise the lanes would depend on whether the condition is known.
            _ if self.lanes() != other.lanes() => return None,
            (
                &(Value::Scalar(a) | Value::Vector(a, _)),
                &(Value::Scalar(b) | Value::Vector(b, _)),
            ) if terms.sort(a) == terms.sort(b) => {
                Value::vector(terms.ite(condition, a, b), self.lanes())
            }
            (&Value::Opaque(a), &Value::Opaque(b)) => Value::Opaque(terms.ite(condition, a, b)),
            (Value::Struct(own), Value::Struct(theirs)) if own.len() == theirs.len() => {
                let merge = |(name, field): &(&'s str, Value<'s>)| {
                    Some((*name, field.or_else(condition, other.field(name)?, terms)?))
                };
                Value::Struct(own.iter().map(merge).collect::<Option<_>>()?)
            }
            (Value::Enum(ty, tag, own), Value::Enum(other_ty, other_tag, theirs))
                if ty == other_ty =>
            {
                let mut variants = own.to_vec();
                for (index, fields) in &theirs[..] {
                    let Some((_, merged)) = variants.iter_mut().find(|(own, _)| own == index)
                    else {
                        variants.push((*index, fields.clone()));
                        continue;
                    };
                    for (a, b) in merged.iter_mut().zip(fields) {
                        *a = a.or_else(condition, b, terms)?;
                    }
                }
                // Open widths are listed in the order of the declaration.
                variants.sort_by_key(|&(index, _)| index);
                Value::Enum(*ty, terms.ite(condition, *tag, *other_tag), variants.into())
            }
            _ => return None,
        })
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self, Value::Opaque(_))
    }

    pub fn type_name(&self, program: &Program, terms: &Terms) -> String {
        match self {
            Value::Scalar(term) | Value::Vector(term, _) => match self.shape(terms) {
                Some(shape) => format!("(bv {shape})"),
                None => format!("{:?}", terms.sort(*term)),
            },
            Value::Opaque(_) => "!".to_owned(),
            Value::Struct(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, field)| format!(" ({name} {})", field.type_name(program, terms)));
                format!("(struct{})", fields.collect::<String>())
            }
            Value::Enum(ty, ..) => program.types[*ty].name.clone(),
        }
    }

    /// As a spec would write it, with `_` for whatever is not constant.
    pub fn show(&self, program: &Program, terms: &Terms) -> String {
        match self {
            Value::Scalar(term) | Value::Vector(term, _) => {
                match (terms.sort(*term), terms.value(*term)) {
                    (_, None) => "_".to_owned(),
                    (Sort::Bool, Some(value)) => (value == 1).to_string(),
                    (Sort::Bits(width), Some(value)) if width % 4 == 0 => {
                        format!("#x{value:00$x}", width as usize / 4)
                    }
                    (Sort::Bits(width), Some(value)) => format!("#b{value:00$b}", width as usize),
                    (_, Some(value)) => (value as i128).to_string(),
                }
            }
            Value::Opaque(term) => terms
                .value(*term)
                .map_or("_".to_owned(), |number| format!("<{number}>")),
            Value::Struct(fields) => {
                let shown = fields
                    .iter()
                    .map(|(name, field)| (name, field.show(program, terms)));
                let known = shown
                    .filter(|(_, text)| text != "_")
                    .map(|(name, text)| format!(" ({name} {text})"));
                format!("(struct{})", known.collect::<String>())
            }
            Value::Enum(ty, tag, _) => terms.value(*tag).map_or("_".to_owned(), |index| {
                let fields = self
                    .variant_fields(index as u32)
                    .iter()
                    .map(|field| format!(" {}", field.show(program, terms)));
                let variant = program.types[*ty].variants()[index as usize];
                format!(
                    "({}{})",
                    program.terms[variant].name,
                    fields.collect::<String>()
                )
            }),
        }
    }
}
