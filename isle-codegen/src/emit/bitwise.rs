//! Equality and hashing by bits, for floats and the generated types that hold them.

use isle_sema::{TypeId, TypeKind};
use proc_macro2::TokenStream;
use quote::quote;

use super::regions;
use super::spelling::{Spelling, ident};
use crate::derives::{field_types, is_primitive_float};
use crate::names;

impl Spelling<'_> {
    /// Whether Rust's `==` on the type is not ISLE's equality.
    pub fn is_bitwise(&self, ty: TypeId) -> bool {
        matches!(
            self.program.types[self.program.innermost(ty)].kind,
            TypeKind::Float(_)
        )
    }
}

/// The `impl`s of those of `traits` that cannot be derived, which are taken out of it.
pub(super) fn impls(
    spelling: &Spelling<'_>,
    id: TypeId,
    traits: &mut Vec<&str>,
) -> Vec<TokenStream> {
    let program = spelling.program;
    // A primitive is compared as the host would, unless that rules out the trait.
    let is_total = traits.contains(&"Eq") || traits.contains(&"Hash");
    let by_bits = |ty: TypeId| {
        spelling.is_bitwise(ty)
            || is_total && is_primitive_float(&program.types[program.innermost(ty)])
    };
    if !field_types(program, id).any(by_bits) {
        return Vec::new();
    }
    let (mut equal, mut hashed) = (Vec::new(), Vec::new());
    for (index, &variant) in program.types[id].variants().iter().enumerate() {
        let [(own, own_keys), (other, other_keys)] = ["own", "other"].map(|side| {
            let (bound, keys): (Vec<_>, Vec<_>) = (0..)
                .zip(&program.terms[variant].params)
                .map(|(position, field)| {
                    let name = ident(&format!("isle_{side}_{position}"));
                    let key = if by_bits(field.ty) {
                        quote!(isle_support::ByBits(#name))
                    } else {
                        quote!(#name)
                    };
                    ((position, quote!(#name)), key)
                })
                .unzip();
            (spelling.variant_pattern(variant, &bound), keys)
        });
        equal.push(quote!((#own, #other) => true #(&& #own_keys == #other_keys)*));
        hashed.push(quote!(#own => { state.write_usize(#index); #(isle_support::Hash::hash(&#own_keys, state);)* }));
    }
    let (name, lifetimes) = (
        ident(names::data_name(program, id).trim_start_matches("r#")),
        regions::data_lifetimes(spelling, id),
    );
    let by_hand = traits.extract_if(.., |name| matches!(*name, "PartialEq" | "Eq" | "Hash"));
    let implement = |derived: &str| {
        let methods = match derived {
            "PartialEq" => {
                quote!(fn eq(&self, other: &Self) -> bool { match (self, other) { #(#equal,)* _ => false } })
            }
            "Hash" => {
                quote!(fn hash<IsleHasher: core::hash::Hasher>(&self, state: &mut IsleHasher) { match self { #(#hashed)* } })
            }
            _ => TokenStream::new(),
        };
        let derived = ident(derived);
        quote!(impl #lifetimes isle_support::#derived for #name #lifetimes { #methods })
    };
    by_hand.map(implement).collect()
}
