//! The module that generated items live in, where no name of the host can change their meaning.
//!
//! Rules name the host's types and constants, so generated code must import everything from its
//! parent. That also brings in whatever else the host has: a constant `sp` would turn the variable
//! `sp` into a comparison, and a glob-imported variant `None` would replace Rust's. An explicit
//! import beats a glob, so the items go in a module that imports every name they rely on:
//!
//! ```text
//! use super::*;
//! pub use self::isle_rules::{Context, constructor_f};
//! mod isle_rules {
//!     use super::*;
//!     use super::isle_support::{core, Option, Some, None, u8};
//!     use super::isle_support::{variable as ctx, variable as sp};   // a function, which `let` may hide
//!     pub fn constructor_f<C: Context>(ctx: &mut C, sp: u8) -> Option<u8> { ... }
//! }
//! ```
//!
//! Imports cannot hide the host's macros, or the methods of its traits. So code in that module uses
//! no macro, and calls methods by their paths.

use std::collections::BTreeSet;

use isle_sema::{ConstId, IntType, TypeId, TypeKind};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Shared;
use super::print::print;
use super::spelling::{Spelling, ident, path};
use crate::fingerprint::Fingerprint;
use crate::names;

/// The lints that generated code allows, since its names and its unused parts come from the rules.
/// `warnings` covers every lint that only warns; the others are for hosts that deny them.
const LINTS: &str = "warnings, unused_comparisons, unused_qualifications, nonstandard_style, irrefutable_let_patterns, bindings_with_variant_name, missing_debug_implementations, unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction";

/// Lints that a host written for cranelift-isle may allow or `expect` itself. If it does, generated
/// code must not allow them, or rustc would report the expectation as unfulfilled.
const EXPECTABLE: &str = "unused, missing_docs, ";

/// The attribute that keeps an item from setting off lints.
pub(super) fn allow_lints() -> String {
    format!("#[allow({EXPECTABLE}{LINTS})]\n")
}

/// Whether a type or constant of the host is spelled with a word that means something else inside
/// `isle_rules`.
fn is_hidden(rust: &str) -> bool {
    names::words(rust).any(|word| matches!(word, "super" | "self" | "core"))
}

fn alias(kind: &str, name: &str) -> Ident {
    let (stem, hash) = (names::snake_case(name), Fingerprint::default().text(name));
    ident(&format!("isle_{kind}_{stem}_{}", hash.short()))
}

impl Spelling<'_> {
    /// The name that stands for a hidden primitive inside `isle_rules`.
    pub fn type_alias(&self, ty: TypeId) -> Option<Ident> {
        let ty = &self.program.types[ty];
        let TypeKind::Primitive(rust) = &ty.kind else {
            return None;
        };
        let hidden = is_hidden(rust) || rust == "Option" || names::TRAITS.contains(&&**rust);
        hidden.then(|| alias("type", &ty.name))
    }

    fn constant_type(&self, id: TypeId) -> TokenStream {
        let (ty, bare) = (&self.program.types[id], self.bare_type(id));
        let statics = ty.lifetimes.iter().map(|_| quote!('static));
        if ty.is_sequence() {
            self.passed(id, true)
        } else {
            quote!(#bare<#(#statics),*>)
        }
    }

    /// The name that stands for a hidden constant inside `isle_rules`.
    pub fn constant_alias(&self, constant: ConstId) -> Option<Ident> {
        let rust = &self.program.constants[constant].name[1..];
        let hidden =
            is_hidden(rust) || matches!(rust, "None" | "Some") || names::VARIABLES.contains(&rust);
        hidden.then(|| alias("constant", rust))
    }
}

/// The items that must be outside `isle_rules`, where names mean what the host takes them to mean.
pub(super) fn bridges(shared: &Shared<'_>) -> String {
    let (spelling, mut items) = (&shared.spelling, Vec::new());
    let program = spelling.program;
    for (id, ty) in program.types.iter() {
        if let (Some(alias), TypeKind::Primitive(rust)) = (spelling.type_alias(id), &ty.kind) {
            let parent = names::TRAITS.contains(&&**rust).then(|| quote!(super::));
            let (rust, lifetimes) = (path(rust), spelling.lifetimes(&ty.lifetimes));
            items.push(quote!(type #alias #lifetimes = #parent #rust #lifetimes;));
        }
    }
    for (id, constant) in program.constants.iter() {
        if let Some(alias) = spelling.constant_alias(id) {
            let (ty, value) = (
                spelling.constant_type(constant.ty),
                path(&constant.name[1..]),
            );
            items.push(quote!(const #alias: #ty = #value;));
        }
    }
    items.extend(shared.options.logging.then(|| {
        quote! {
            #[inline]
            fn isle_log_rule(isle_term: &isle_support::str, isle_place: &isle_support::str) {
                log::debug!("ISLE {} {}", isle_term, isle_place);
            }
        }
    }));
    // The manual has the host define this type, which only calls by rules need. The inner import finds
    // it if it is there, so that rustc does not call it unused.
    let gives_many = program
        .terms
        .values()
        .any(|term| term.flags.multi && !term.rules.is_empty());
    items.extend(gives_many.then(|| {
        quote! {
            const _: () = {
                type ConstructorVec<T> = T;
                { use super::*; let _: ConstructorVec<()>; }
            };
        }
    }));
    let text = |item| allow_lints() + &print(item, shared.options) + "\n";
    items.into_iter().map(text).collect()
}

/// Everything before the first item of `isle_rules`. Each list is one line, so that a change to it
/// moves no other.
pub(super) fn opening(shared: &Shared<'_>, exports: &[&str], variables: BTreeSet<&str>) -> String {
    let types = shared.spelling.program.types.values();
    let floats = types
        .filter(|ty| matches!(ty.kind, TypeKind::Float(_)))
        .map(|ty| &*ty.name);
    let numbers = Vec::from_iter(IntType::ALL.iter().map(|int| int.name).chain(floats)).join(", ");
    let all_variables = &variables | &names::VARIABLES.iter().copied().collect();
    let variables = all_variables
        .iter()
        .map(|name| format!("variable as {name}"));
    let expectable = if shared.options.host_allows_lints {
        ""
    } else {
        EXPECTABLE
    };
    format!(
        "{}pub use self::isle_rules::{{{}}};\n\n\
        #[allow({expectable}{LINTS})]\n\
        mod isle_rules {{\n\
        // These imports hide any items of the host that have the same names.\n\
        use super::isle_support::{{core, Option, Some, None, bool, str, {numbers}}};\n\
        use super::isle_support::{{{}}};\n\
        use super::*;\n\n",
        allow_lints(),
        exports.join(", "),
        variables.collect::<Vec<_>>().join(", "),
    )
}
