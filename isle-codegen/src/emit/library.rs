//! Rust for the terms of `(use std)`, written where they are used.

use isle_sema::stdlib::{StdFunction, StdOp};
use proc_macro2::TokenStream;
use quote::quote;

use super::spelling::{ident, integer};

/// The pattern that a function is, if it is one.
pub(super) fn pattern(function: StdFunction) -> Option<TokenStream> {
    let StdOp::Range(low, high) = function.op else {
        return None;
    };
    let [low, high] = [low, high].map(|end| integer(end, ""));
    Some(quote!(#low..=#high))
}

fn with_one_nan(float: &str, value: TokenStream) -> TokenStream {
    let function = ident(&format!("one_nan_{float}"));
    quote!(isle_support::#function(#value))
}

pub(super) fn call(function: StdFunction, args: &[TokenStream]) -> TokenStream {
    let (ty, a, b) = (ident(function.ty.name()), &args[0], args.get(1));
    let is_power_of_two = || quote!((#a > 0 && #ty::count_ones(#a) == 1));
    match function.op {
        StdOp::And => quote!(#a & #b),
        StdOp::Or => quote!(#a | #b),
        StdOp::Xor => quote!(#a ^ #b),
        StdOp::Not => quote!(!#a),
        StdOp::Eq => quote!(#a == #b),
        StdOp::Ne => quote!(#a != #b),
        StdOp::Lt => quote!(#a < #b),
        StdOp::Le => quote!(#a <= #b),
        StdOp::Gt => quote!(#a > #b),
        StdOp::Ge => quote!(#a >= #b),
        StdOp::Min => quote!(core::cmp::min(#a, #b)),
        StdOp::Max => quote!(core::cmp::max(#a, #b)),
        StdOp::IsPowerOfTwo => is_power_of_two(),
        StdOp::PowerOfTwo => {
            let test = is_power_of_two();
            quote!(#test.then_some(#ty::trailing_zeros(#a)))
        }
        StdOp::Nonzero => quote!((#a != 0).then_some(#a)),
        StdOp::Add | StdOp::Sub | StdOp::Mul | StdOp::Div => {
            let operator = match function.op {
                StdOp::Add => quote!(+),
                StdOp::Sub => quote!(-),
                StdOp::Mul => quote!(*),
                _ => quote!(/),
            };
            with_one_nan(function.ty.name(), quote!(#a #operator #b))
        }
        StdOp::Neg => quote!(-#a),
        StdOp::AsFloat(to) => {
            let float = ident(to.name());
            with_one_nan(to.name(), quote!(#a as #float))
        }
        StdOp::Range(..) => {
            let range = pattern(function);
            quote!(match #a { #range => Some(()), _ => None })
        }
        StdOp::As(to) => {
            let to = ident(to.name);
            quote!(#a as #to)
        }
        StdOp::TryInto(to) | StdOp::Fits(to) => {
            let to = ident(to.name);
            quote!(<#to as core::convert::TryFrom<#ty>>::try_from(#a).ok())
        }
        method => {
            let method = ident(method.name());
            quote!(#ty::#method(#(#args),*))
        }
    }
}
