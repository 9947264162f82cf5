//! Declares regions and types, with the terms of their variants.

use isle_syntax::ast::{self, Definition, DefinitionKind, Flags, Name, TypeBody};
use isle_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Checker, MAX_PARAMS};
use crate::{
    FloatType, IntType, Origin, Param, Region, Symbol, Table, Term, Type, TypeId, TypeKind, Variant,
};

/// The most regions in one program; each is a lifetime on every generated function.
const MAX_REGIONS: usize = 64;

/// A field of the type `holder`, whose own type is `held`.
#[derive(Clone, Copy)]
struct Holding {
    holder: TypeId,
    held: TypeId,
    span: Span,
}

pub(super) fn plain_type(name: &str, span: Option<Span>, kind: TypeKind) -> Type {
    Type {
        name: name.to_owned(),
        span,
        kind,
        external: false,
        nodebug: false,
        once: false,
        region: None,
        lifetimes: Vec::new(),
        derives: Vec::new(),
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_types(&mut self, definitions: impl Iterator<Item = &'a Definition<'a>>) {
        self.program
            .types
            .push(plain_type("{unknown}", None, TypeKind::Unknown));
        let integers = IntType::ALL.map(|int| (int.name, TypeKind::Int(int)));
        for (name, kind) in [("bool", TypeKind::Bool)].into_iter().chain(integers) {
            let ty = self.program.types.push(plain_type(name, None, kind));
            self.program.type_names.insert(name.to_owned(), ty);
        }
        let (mut regions, mut types) = (Vec::new(), Vec::new());
        for definition in definitions {
            match &definition.kind {
                DefinitionKind::Region { name, within } => regions.push((*name, *within)),
                DefinitionKind::Type(ty) => types.extend(self.declare_type(ty).map(|id| (id, ty))),
                _ => {}
            }
        }
        self.declare_regions(&regions);
        let mut holdings = Vec::new();
        for (id, ty) in types {
            self.define_type(id, ty, &mut holdings);
        }
        let lists = self.program.types.iter().filter_map(|(holder, ty)| {
            let list = ty.list()?;
            Some(Holding {
                holder,
                held: list.element,
                span: self.program.terms[list.pair()].span,
            })
        });
        let lists: Vec<Holding> = lists.collect();
        self.inherit_from_fields(&[&holdings[..], &lists].concat());
        lists
            .iter()
            .for_each(|list| self.refuse_once_items(list.held, list.span));
        self.check_region_fields(&holdings);
        self.check_sizes_are_finite(&holdings);
    }

    /// The built-in types that a program may hide with its own are declared when first named.
    pub(super) fn find_type(&mut self, name: &str) -> Option<TypeId> {
        if let Some(&ty) = self.program.type_names.get(name) {
            return Some(ty);
        }
        let kind = match FloatType::named(name) {
            Some(float) => TypeKind::Float(float),
            None => (name == "str").then_some(TypeKind::Str)?,
        };
        let ty = self.program.types.push(plain_type(name, None, kind));
        self.program.type_names.insert(name.to_owned(), ty);
        Some(ty)
    }

    fn declare_regions(&mut self, regions: &[(Name<'a>, Option<Name<'a>>)]) {
        let mut nested = Vec::new();
        for &(name, within) in regions {
            if let Some(&first) = self.region_names.get(name.text) {
                self.redefined(
                    format!("the region `{}` is defined twice", name.text),
                    name.span,
                    self.program.regions[first].span,
                );
            } else if self.program.regions.len() == MAX_REGIONS {
                return self.error(
                    Code::Limit,
                    name.span,
                    format!("more regions than the limit of {MAX_REGIONS}"),
                );
            } else {
                let region = self.program.regions.push(Region {
                    name: name.text.to_owned(),
                    span: name.span,
                    within: None,
                });
                self.region_names.insert(name.text, region);
                self.mention(name.span, Symbol::Region(region));
                nested.extend(within.map(|outer| (region, outer)));
            }
        }
        for (region, outer_name) in nested {
            match self.region_named(outer_name) {
                Some(outer) if self.program.outlives(region, outer) => {
                    let message = format!(
                        "the region `{}` would be within itself",
                        self.program.regions[region].name
                    );
                    self.error(Code::Region, outer_name.span, message);
                }
                outer => self.program.regions[region].within = outer,
            }
        }
    }

    fn declare_type(&mut self, ty: &ast::Type<'a>) -> Option<TypeId> {
        let name = ty.name;
        let Some(&first) = self.program.type_names.get(name.text) else {
            let id =
                self.program
                    .types
                    .push(plain_type(name.text, Some(name.span), TypeKind::Unknown));
            self.program.type_names.insert(name.text.to_owned(), id);
            self.mention(name.span, Symbol::Type(id));
            return Some(id);
        };
        let restates_itself = matches!(ty.body, TypeBody::Primitive(rust) if rust.text == name.text)
            && !ty.once
            && ty.region.is_none();
        match self.program.types[first].span {
            Some(first) => self.redefined(
                format!("the type `{}` is defined twice", name.text),
                name.span,
                first,
            ),
            None if restates_itself => {}
            None => self.error(
                Code::DuplicateDefinition,
                name.span,
                format!("`{}` is a built-in type", name.text),
            ),
        }
        None
    }

    fn define_type(&mut self, id: TypeId, ty: &ast::Type<'a>, holdings: &mut Vec<Holding>) {
        let kind = match &ty.body {
            TypeBody::Primitive(rust) => {
                if ty.external || ty.nodebug {
                    let message = "`extern` and `nodebug` do not apply to a primitive, which is always the host's";
                    self.error(Code::BadDeclaration, ty.name.span, message.to_owned());
                }
                TypeKind::Primitive(rust.text.to_owned())
            }
            TypeBody::Struct(fields) => {
                let term =
                    self.variant_term(id, ty.name.text.to_owned(), ty.name, 0, fields, holdings);
                term.map_or(TypeKind::Unknown, TypeKind::Struct)
            }
            TypeBody::Enum(variants) => {
                let mut terms = Vec::new();
                for variant in variants {
                    let name = format!("{}.{}", ty.name.text, variant.name.text);
                    terms.extend(self.variant_term(
                        id,
                        name,
                        variant.name,
                        terms.len() as u32,
                        &variant.fields,
                        holdings,
                    ));
                }
                TypeKind::Enum(terms)
            }
        };
        let region = ty.region.and_then(|name| self.region_named(name));
        if ty.region.is_some() && region.is_none() {
            // Its fields may be sound in the region that was meant.
            holdings.retain(|field| field.holder != id);
        }
        if region.is_some() && (ty.once || ty.external) {
            let word = if ty.once { "once" } else { "extern" };
            let message = format!(
                "`{}` cannot be `{word}`: a type in a region is a shared reference to a generated node",
                ty.name.text
            );
            self.error(Code::Region, ty.name.span, message);
        }
        self.program.types[id] = Type {
            external: ty.external,
            nodebug: ty.nodebug,
            once: ty.once,
            region,
            lifetimes: region.into_iter().collect(),
            derives: ty
                .derives
                .iter()
                .map(|name| (name.text.to_owned(), name.span))
                .collect(),
            ..plain_type(ty.name.text, Some(ty.name.span), kind)
        };
    }

    fn variant_term(
        &mut self,
        holder: TypeId,
        term_name: String,
        name: Name<'a>,
        index: u32,
        fields: &[ast::Field<'a>],
        holdings: &mut Vec<Holding>,
    ) -> Option<crate::TermId> {
        if let Some(&first) = self.program.term_names.get(&term_name) {
            self.redefined(
                format!("`{term_name}` is defined twice"),
                name.span,
                self.program.terms[first].span,
            );
            return None;
        }
        if fields.len() > MAX_PARAMS {
            self.error(
                Code::Limit,
                name.span,
                format!("`{term_name}` has more fields than the limit of {MAX_PARAMS}"),
            );
        }
        let mut seen = FxHashMap::default();
        let (mut params, mut field_names) = (Vec::new(), Vec::new());
        for field in fields {
            let held = self.type_of(field.ty);
            if field.ty.borrowed {
                let message = format!(
                    "a borrowed `{}` cannot be stored in a field",
                    field.ty.ty.text
                );
                self.error(Code::BorrowEscapes, field.ty.ty.span, message);
            }
            holdings.push(Holding {
                holder,
                held,
                span: field.ty.ty.span,
            });
            params.push(Param {
                ty: held,
                borrowed: false,
            });
            if let Some(name) = field.name {
                if let Some(first) = seen.insert(name.text, name.span) {
                    self.redefined(
                        format!("`{term_name}` has two fields named `{}`", name.text),
                        name.span,
                        first,
                    );
                }
                field_names.push((name.text.to_owned(), name.span));
            }
        }
        let origin = Origin::Variant(Variant {
            name: name.text.to_owned(),
            index,
            field_names,
        });
        let flags = Flags {
            pure: true,
            ..Flags::default()
        };
        let term = self.program.terms.push(Term::new(
            term_name.clone(),
            name.span,
            params,
            holder,
            flags,
            origin,
        ));
        self.program.term_names.insert(term_name, term);
        self.mention(name.span, Symbol::Term(term));
        Some(term)
    }

    /// A type is `once` if a field is, and points into every region that a field does.
    fn inherit_from_fields(&mut self, holdings: &[Holding]) {
        let types = &mut self.program.types;
        let mut holders: Table<TypeId, Vec<TypeId>> = types.map(|_| Vec::new());
        holdings
            .iter()
            .for_each(|field| holders[field.held].push(field.holder));
        let mut changed: Vec<TypeId> = types
            .ids()
            .filter(|&ty| types[ty].once || !types[ty].lifetimes.is_empty())
            .collect();
        while let Some(held) = changed.pop() {
            let (once, lifetimes) = (types[held].once, types[held].lifetimes.clone());
            for &holder in &holders[held] {
                let ty = &mut types[holder];
                let before = (ty.once, ty.lifetimes.len());
                ty.once |= once && ty.region.is_none();
                ty.lifetimes.extend(&lifetimes);
                ty.lifetimes.sort();
                ty.lifetimes.dedup();
                if before != (ty.once, ty.lifetimes.len()) {
                    changed.push(holder);
                }
            }
        }
    }

    fn check_region_fields(&mut self, holdings: &[Holding]) {
        for field in holdings {
            let program = &self.program;
            let (holder, held) = (&program.types[field.holder], &program.types[field.held]);
            let Some(own) = holder.region else { continue };
            let held_regions = if held.region.is_some() {
                held.region.as_slice()
            } else {
                &held.lifetimes
            };
            if held.once {
                let message = format!(
                    "`{}` is in a region, so it is shared and cannot hold the `once` type `{}`",
                    holder.name, held.name
                );
                self.error(Code::Region, field.span, message);
            } else if let Some(&shorter) = held_regions
                .iter()
                .find(|&&region| !program.outlives(region, own))
            {
                let (own, shorter) = (&program.regions[own].name, &program.regions[shorter].name);
                let message = format!(
                    "this `{}` would outlive its region `{shorter}`: `{}` is in the region `{own}`",
                    held.name, holder.name
                );
                let help = format!(
                    "a type may hold values of its own region, or of one that outlives it: `(region {own} (within {shorter}))`"
                );
                self.report(
                    Diagnostic::error(Code::Region, message)
                        .at(field.span)
                        .note(help),
                );
            }
        }
    }

    fn check_sizes_are_finite(&mut self, holdings: &[Holding]) {
        let types = &self.program.types;
        // A list holds no fields here, since its items are on the heap.
        let mut inline: Table<TypeId, Vec<Holding>> = types.map(|_| Vec::new());
        for &field in holdings
            .iter()
            .rev()
            .filter(|field| types[field.held].region.is_none() && !types[field.held].external)
        {
            inline[field.holder].push(field);
        }
        let mut on_path = types.map(|_| false);
        for root in types.ids() {
            let mut path = vec![root];
            while let Some(&ty) = path.last() {
                on_path[ty] = true;
                match inline[ty].pop() {
                    Some(field) if on_path[field.held] => {
                        let name = self.type_name(field.held);
                        let error = Diagnostic::error(Code::RecursiveType, format!("the type `{name}` contains itself, so it has no finite size"))
                            .at(field.span)
                            .note(format!("put it in a region: `(region ast)` and `(type {name} (region ast) ...)`"));
                        let error = self.with_list_field_note(error, field.held);
                        self.report(error);
                    }
                    Some(field) => path.push(field.held),
                    None => {
                        on_path[ty] = false;
                        path.pop();
                    }
                }
            }
        }
    }
}
