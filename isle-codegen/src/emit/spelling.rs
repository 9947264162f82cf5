//! Tokens for the types, names and literals of a program.

use isle_sema::clauses::Case;
use isle_sema::{
    ConstId, Extractor, Literal, Param, PatternKind, Program, RegionId, Table, Term, TermId,
    TypeId, TypeKind,
};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;
use rustc_hash::FxHashSet;

use crate::derives::is_primitive_float;
use crate::names;

pub(crate) fn ident(name: &str) -> Ident {
    if names::is_keyword(name) {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}

/// A name, path or type that validation has accepted.
pub(crate) fn path(text: &str) -> TokenStream {
    if names::is_identifier(text) {
        return TokenTree::from(ident(text)).into();
    }
    text.parse().expect("it was validated")
}

/// A string literal, in which all but printable ASCII is escaped.
pub(crate) fn string(text: &str) -> proc_macro2::Literal {
    format!("\"{}\"", text.escape_default())
        .parse()
        .expect("it is escaped")
}

pub(crate) fn integer(value: isle_syntax::Integer, suffix: &str) -> TokenStream {
    let digits = match value.magnitude {
        small @ ..1000 => format!("{small}{suffix}"),
        large => format!(
            "{large:#x}{}{suffix}",
            if suffix.is_empty() { "" } else { "_" }
        ),
    };
    let number: proc_macro2::Literal = digits.parse().expect("these are digits");
    if value.negative {
        quote!(-#number)
    } else {
        quote!(#number)
    }
}

/// Derives standard traits, by paths that no macro of the host can hide.
pub(crate) fn derive<'n>(traits: impl IntoIterator<Item = &'n str>) -> TokenStream {
    let traits = traits.into_iter().map(ident);
    quote!(#[derive(#(isle_support::#traits),*)])
}

/// One item as it is, and any other number as a tuple.
pub(crate) fn tuple(items: &[TokenStream]) -> TokenStream {
    match items {
        [only] => only.clone(),
        _ => quote!((#(#items),*)),
    }
}

pub(crate) struct Spelling<'a> {
    pub program: &'a Program,
    /// The name of the type parameter for the host's context.
    context: String,
    copy: Table<TypeId, bool>,
    /// Names that would be read as constants or structs in a pattern.
    pub values: FxHashSet<&'a str>,
}

impl<'a> Spelling<'a> {
    pub fn new(program: &'a Program) -> Spelling<'a> {
        let mut context = "C".to_owned();
        let types = program.types.ids().map(|ty| names::type_name(program, ty));
        let constants = program
            .constants
            .values()
            .map(|constant| constant.name.clone());
        let spelled: Vec<String> = types
            .chain(constants.filter(|path| path.contains(':')))
            .collect();
        while spelled
            .iter()
            .any(|rust| names::words(rust).any(|word| word == context))
        {
            context.push('x');
        }
        let fieldless = |ty: &isle_sema::Type| {
            ty.variants()
                .iter()
                .all(|&variant| program.terms[variant].params.is_empty())
        };
        let mut copy = program.types.map(|ty| match ty.kind {
            _ if ty.once => false,
            _ if ty.region.is_some() => true,
            TypeKind::Enum(_) | TypeKind::Struct(_) => !ty.external && fieldless(ty),
            TypeKind::Primitive(_) => ty.int_type().is_some(),
            _ if ty.is_sequence() => false,
            _ => true,
        });
        // Matching goes on after a host's extractor is given a primitive, so that must be `Copy`.
        for rule in program.rules.values() {
            rule.walk_patterns(&mut |pattern| {
                if let PatternKind::Extract(term, _) = pattern.kind
                    && let Some(Extractor::Extern { .. }) = program.terms[term].extractor
                {
                    let ty = &program.types[pattern.ty];
                    copy[pattern.ty] |= matches!(ty.kind, TypeKind::Primitive(_)) && !ty.once;
                }
            });
        }
        let constants = program
            .constants
            .values()
            .map(|constant| &constant.name[1..]);
        let structs = program
            .types
            .values()
            .filter(|ty| matches!(ty.kind, TypeKind::Struct(_)) || ty.region.is_some())
            .map(|ty| ty.name.as_str());
        Spelling {
            program,
            context,
            copy,
            values: constants.chain(structs).collect(),
        }
    }

    pub fn context(&self) -> Ident {
        ident(&self.context)
    }

    /// Whether the type is certainly `Copy`. Other primitives are moved, or cloned if they must be.
    pub fn is_copy(&self, ty: TypeId) -> bool {
        self.copy[ty]
    }

    /// Whether a value that is only looked at goes by reference.
    pub fn is_lent(&self, ty: TypeId) -> bool {
        let ty = &self.program.types[ty];
        ty.once || ty.is_sequence() || ty.is_data() && ty.region.is_none()
    }

    /// Whether the code needs the support for strings, lists and floats.
    pub fn has_data_types(&self) -> bool {
        let needs_it = |ty: &isle_sema::Type| {
            ty.is_sequence() || matches!(ty.kind, TypeKind::Float(_)) || is_primitive_float(ty)
        };
        self.program.types.values().any(needs_it)
    }

    pub fn param_is_lent(&self, param: Param) -> bool {
        if self.program.types[param.ty].once {
            param.borrowed
        } else {
            self.is_lent(param.ty)
        }
    }

    pub fn lifetime(&self, region: RegionId) -> TokenStream {
        format!("'{}", self.program.regions[region].name)
            .parse()
            .expect("it was validated")
    }

    /// `<'a, 'b>`, or nothing.
    pub fn lifetimes(&self, regions: &[RegionId]) -> TokenStream {
        let lifetimes = regions.iter().map(|&region| self.lifetime(region));
        if regions.is_empty() {
            TokenStream::new()
        } else {
            quote!(<#(#lifetimes),*>)
        }
    }

    pub fn lifetimes_of(&self, types: impl IntoIterator<Item = TypeId>) -> Vec<RegionId> {
        let mut regions: Vec<_> = types
            .into_iter()
            .flat_map(|ty| self.program.types[ty].lifetimes.iter().copied())
            .collect();
        regions.sort();
        regions.dedup();
        regions
    }

    /// Every region's lifetime with what it outlives, each followed by a comma.
    pub fn region_bounds(&self) -> TokenStream {
        let regions = &self.program.regions;
        let bounded = regions.ids().map(|outer| {
            let mut inner = regions
                .iter()
                .filter(|(_, region)| region.within == Some(outer))
                .map(|(id, _)| self.lifetime(id))
                .peekable();
            let lifetime = self.lifetime(outer);
            if inner.peek().is_some() {
                quote!(#lifetime: #(#inner)+*)
            } else {
                lifetime
            }
        });
        quote!(#(#bounded,)*)
    }

    pub fn context_trait(&self) -> TokenStream {
        let lifetimes = self.lifetimes(&self.program.regions.ids().collect::<Vec<_>>());
        quote!(Context #lifetimes)
    }

    /// The generic parameters of every generated function, without the brackets.
    pub fn generics(&self) -> TokenStream {
        let (regions, context, bound) =
            (self.region_bounds(), self.context(), self.context_trait());
        quote!(#regions #context: #bound)
    }

    /// A type without its lifetimes.
    pub fn bare_type(&self, id: TypeId) -> TokenStream {
        let ty = &self.program.types[id];
        match &ty.kind {
            TypeKind::Primitive(rust) => self
                .type_alias(id)
                .map_or_else(|| path(rust), |alias| quote!(#alias)),
            TypeKind::Str => quote!(isle_support::String),
            TypeKind::List(list) => {
                let element = self.ty(list.element);
                quote!(isle_support::Vec<#element>)
            }
            _ => path(&ty.name),
        }
    }

    pub fn ty(&self, id: TypeId) -> TokenStream {
        let (ty, mut tokens) = (&self.program.types[id], self.bare_type(id));
        if !ty.lifetimes.is_empty() && !ty.is_sequence() {
            tokens.extend(self.lifetimes(&ty.lifetimes));
        }
        tokens
    }

    pub fn passed(&self, ty: TypeId, lent: bool) -> TokenStream {
        if !lent {
            return self.ty(ty);
        }
        let referent = self.referent(ty);
        quote!(&#referent)
    }

    /// What a reference to a value of the type points to.
    fn referent(&self, ty: TypeId) -> TokenStream {
        match self.program.types[ty].kind {
            TypeKind::Str => quote!(str),
            TypeKind::List(list) => {
                let element = self.ty(list.element);
                quote!([#element])
            }
            _ => self.ty(ty),
        }
    }

    pub fn param(&self, param: Param) -> TokenStream {
        self.passed(param.ty, self.param_is_lent(param))
    }

    /// What one turn of a loop hands to the next for a parameter. One that is lent is `None` if it
    /// stays as it is, so that it is never copied: the host's type may not be `Clone`.
    pub fn carried(&self, param: Param) -> TokenStream {
        let ty = self.ty(param.ty);
        if self.program.types[param.ty].is_sequence() {
            quote!(isle_support::Next<#ty>)
        } else if self.param_is_lent(param) {
            quote!(Option<#ty>)
        } else {
            ty
        }
    }

    /// What a term's extractor gives.
    pub fn outputs(&self, term: &Term) -> TokenStream {
        let output = |(position, param): (usize, &Param)| match self.program.host_region {
            _ if term.cut().is_some() => self.passed(param.ty, true),
            Some(host) if term.lent_outputs.contains(&position) => {
                let (lifetime, referent) = (self.lifetime(host), self.referent(param.ty));
                quote!(&#lifetime #referent)
            }
            _ => self.ty(param.ty),
        };
        tuple(&Vec::from_iter(term.params.iter().enumerate().map(output)))
    }

    /// What the constructor of a term that is not `multi` returns.
    pub fn result(&self, term: &Term) -> TokenStream {
        let ty = self.ty(term.result);
        if term.flags.partial {
            quote!(Option<#ty>)
        } else {
            ty
        }
    }

    pub fn literal(&self, ty: TypeId, literal: Literal) -> TokenStream {
        match literal {
            Literal::Bool(value) => quote!(#value),
            Literal::Int(value) => integer(
                value,
                self.program.types[ty].int_type().map_or("", |int| int.name),
            ),
            Literal::Float(value) => format!("{value}{}", value.ty.name())
                .parse()
                .expect("a literal is finite"),
            Literal::Str(text) => TokenTree::from(string(text)).into(),
        }
    }

    pub fn constant(&self, constant: ConstId) -> TokenStream {
        match self.constant_alias(constant) {
            Some(alias) => quote!(#alias),
            None => path(&self.program.constants[constant].name[1..]),
        }
    }

    /// A case as a pattern that binds nothing. That of a float matches its bits.
    pub fn case(&self, ty: TypeId, case: Case) -> TokenStream {
        match case {
            Case::Variant(variant) => self.variant_pattern(variant, &[]),
            Case::Literal(Literal::Float(value)) => integer(u128::from(value.bits).into(), ""),
            Case::Literal(literal) => self.literal(ty, literal),
            Case::Const(constant) => self.constant(constant),
        }
    }

    fn variant_path(&self, id: TermId) -> TokenStream {
        let term = &self.program.terms[id];
        let ty = &self.program.types[term.result];
        let data = if ty.region.is_some() {
            ident(&names::data_name(self.program, term.result))
        } else {
            ident(&ty.name)
        };
        match term.variant().filter(|_| !self.program.is_struct(id)) {
            Some(variant) => {
                let name = ident(&variant.name);
                quote!(#data::#name)
            }
            None => quote!(#data),
        }
    }

    fn field_names(&self, variant: TermId) -> &[(String, isle_syntax::Span)] {
        self.program.terms[variant]
            .variant()
            .map_or(&[], |variant| &variant.field_names)
    }

    pub fn field(&self, variant: TermId, index: u32) -> TokenStream {
        match self.field_names(variant).get(index as usize) {
            Some((name, _)) => path(name),
            None => TokenTree::from(proc_macro2::Literal::u32_unsuffixed(index)).into(),
        }
    }

    /// `name: value`, or just `name` where the value is spelled the same.
    fn field_entry(name: &str, value: &TokenStream) -> TokenStream {
        let field = ident(name);
        let mut tokens = value.clone().into_iter();
        match (tokens.next(), tokens.next()) {
            (Some(TokenTree::Ident(only)), None) if only == field => quote!(#field),
            _ => quote!(#field: #value),
        }
    }

    /// A variant or struct with all its fields; for a type in a region, its data.
    pub fn variant_value(&self, variant: TermId, fields: &[TokenStream]) -> TokenStream {
        let (path, names) = (self.variant_path(variant), self.field_names(variant));
        let entries = names
            .iter()
            .zip(fields)
            .map(|((name, _), value)| Self::field_entry(name, value));
        match (fields.len(), names.len()) {
            (0, _) => path,
            (_, 0) => quote!(#path(#(#fields),*)),
            _ => quote!(#path { #(#entries),* }),
        }
    }

    /// A pattern for a variant or struct, with patterns for some fields in ascending order.
    pub fn variant_pattern(&self, variant: TermId, fields: &[(u32, TokenStream)]) -> TokenStream {
        if let Some(list) = self.program.list_of(variant) {
            return list_pattern(variant == list.empty(), fields);
        }
        let (path, names, count) = (
            self.variant_path(variant),
            self.field_names(variant),
            self.program.terms[variant].params.len(),
        );
        if count == 0 {
            return path;
        }
        if names.is_empty() {
            let all = spread(fields, count);
            return quote!(#path(#(#all),*));
        }
        let entries = fields
            .iter()
            .map(|(index, pattern)| Self::field_entry(&names[*index as usize].0, pattern));
        let entries = entries.chain((fields.len() < count).then(|| quote!(..)));
        quote!(#path { #(#entries),* })
    }

    /// A value of the variant's type, which for a type in a region means interning it.
    pub fn build(&self, variant: TermId, fields: &[TokenStream]) -> TokenStream {
        let term = &self.program.terms[variant];
        // The host may keep a string or a list in any type that can be made from one.
        let stored = fields.iter().zip(&term.params).map(|(field, param)| {
            match self.program.types[term.result].external
                && self.program.types[param.ty].is_sequence()
            {
                true => quote!(isle_support::From::from(#field)),
                false => field.clone(),
            }
        });
        let data = self.variant_value(variant, &Vec::from_iter(stored));
        let Some(region) = self.program.types[self.program.terms[variant].result].region else {
            return data;
        };
        let (context, arena) = (self.context(), ident(&self.program.regions[region].name));
        quote!(#context::#arena(ctx).intern(#data))
    }
}

/// Patterns for all of `count` positions, with `_` in those not given.
pub(crate) fn spread(given: &[(u32, TokenStream)], count: usize) -> Vec<TokenStream> {
    let at = |position: usize| {
        given
            .iter()
            .find(|(index, _)| *index as usize == position)
            .map_or_else(|| quote!(_), |(_, pattern)| pattern.clone())
    };
    (0..count).map(at).collect()
}

/// The pattern for the empty list, or for an item and the rest with those of the two that are bound.
fn list_pattern(is_empty: bool, bound: &[(u32, TokenStream)]) -> TokenStream {
    let item = &spread(bound, 1)[0];
    let rest = bound
        .iter()
        .find(|(position, _)| *position == 1)
        .map(|(_, rest)| quote!(#rest @));
    if is_empty {
        quote!([])
    } else {
        quote!([#item, #rest ..])
    }
}

/// The function through which rules call a `multi` extern.
pub(super) fn iterator_function(function: &str) -> proc_macro2::Ident {
    ident(&format!("isle_each_{function}"))
}
