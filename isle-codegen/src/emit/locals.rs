//! The variables of one generated function.
//!
//! Everything is named on first use. So a pattern binds just the fields that its body turned out to
//! need, and a function's parameters are just what it could not find inside itself.

use isle_sema::clauses::PlaceId;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::ident;
use crate::names;

/// How an expression holds its value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hold {
    /// A variable that owns it.
    Owned,
    /// A reference to it.
    Reference,
    /// A reference to a reference to it. [`Locals::get`] gives the inner one.
    Indirect,
    /// A field of something else.
    Projection,
    /// It is made afresh wherever the expression is written.
    Temporary,
}

#[derive(Clone)]
pub(super) struct Value {
    pub tokens: TokenStream,
    pub hold: Hold,
}

impl Value {
    pub fn variable(name: &Ident, hold: Hold) -> Value {
        Value {
            tokens: quote!(#name),
            hold,
        }
    }

    pub fn borrowed(self) -> TokenStream {
        let tokens = self.tokens;
        if self.hold == Hold::Reference {
            tokens
        } else {
            quote!(&#tokens)
        }
    }

    /// The value itself, which copies or moves it unless it is only compared.
    pub fn direct(self) -> TokenStream {
        let tokens = self.tokens;
        if self.hold == Hold::Reference {
            quote!(*#tokens)
        } else {
            tokens
        }
    }

    pub fn cloned(self) -> TokenStream {
        if self.hold == Hold::Temporary {
            return self.tokens;
        }
        let original = self.borrowed();
        quote!(isle_support::Clone::clone(#original))
    }

    /// A reference to the data of a value in a region. The receiver is the handle itself, since a
    /// trait of the host could have a method `data` that takes a reference to it.
    pub fn interned_data(self) -> TokenStream {
        let tokens = self.tokens;
        if self.hold == Hold::Reference {
            quote!((*#tokens).data())
        } else {
            quote!(#tokens.data())
        }
    }

    pub fn borrowed_mutably(self) -> TokenStream {
        let tokens = self.tokens;
        if self.hold == Hold::Owned {
            quote!(&mut #tokens)
        } else {
            tokens
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Local {
    Value(PlaceId),
    /// The slot that remembers a call's result.
    Memo(PlaceId),
    /// The bindings that a `multi` term has given results for.
    Seen,
}

/// A pattern that is still being filled in.
pub(super) struct Binder {
    pub hold: Hold,
    pub bound: Vec<(u32, PlaceId)>,
    /// That of an enclosing test of the same place.
    outer: Option<Box<Binder>>,
}

pub(super) type Hidden = Option<(Value, Option<String>)>;

#[derive(Default)]
pub(super) struct Locals {
    values: FxHashMap<Local, (Value, Option<String>)>,
    names: FxHashSet<String>,
    /// Every name that has been in use.
    pub all_names: Vec<String>,
    /// By the place whose fields or outputs they bind.
    pub binders: FxHashMap<PlaceId, Binder>,
    pub params: Vec<Local>,
}

impl Locals {
    pub fn get(&self, local: Local) -> Option<Value> {
        let (value @ Value { tokens, hold }, _) = self.values.get(&local)?;
        Some(match hold {
            Hold::Indirect => Value {
                tokens: quote!((*#tokens)),
                hold: Hold::Reference,
            },
            _ => value.clone(),
        })
    }

    pub fn fresh_name(&mut self, hint: &str, avoid: &FxHashSet<&str>) -> String {
        let mut stem = names::snake_case(hint);
        if stem.starts_with("constructor_")
            || stem.starts_with("isle_")
            || stem.starts_with("rewrite_")
        {
            stem.insert_str(0, "the_");
        }
        let is_free = |name: &str| {
            !self.names.contains(name)
                && !avoid.contains(name)
                && !names::is_keyword(name)
                && !matches!(name, "ctx" | "result" | "returns" | "seen")
        };
        let name = if is_free(&stem) {
            stem
        } else {
            // Starting at the number of names in use skips the long runs of a large right side.
            let first = if self.names.len() > 64 {
                self.names.len()
            } else {
                2
            };
            (first..)
                .map(|number| format!("{stem}_{number}"))
                .find(|name| is_free(name))
                .expect("numbers do not run out")
        };
        self.names.insert(name.clone());
        self.all_names.push(name.clone());
        name
    }

    pub fn release_name(&mut self, name: &str) {
        self.names.remove(name);
    }

    pub fn declare(
        &mut self,
        local: Local,
        hint: &str,
        hold: Hold,
        avoid: &FxHashSet<&str>,
    ) -> Value {
        let name = self.fresh_name(hint, avoid);
        let value = Value::variable(&ident(&name), hold);
        self.values.insert(local, (value.clone(), Some(name)));
        value
    }

    /// Lets an expression stand for a local.
    pub fn alias(&mut self, local: Local, value: Value) {
        self.values.insert(local, (value, None));
    }

    /// Marks a variable that is about to be used for the only time.
    pub fn allow_move(&mut self, local: Local) {
        if let Some((
            value @ Value {
                hold: Hold::Owned, ..
            },
            _,
        )) = self.values.get_mut(&local)
        {
            value.hold = Hold::Temporary;
        }
    }

    /// Takes a local out of sight but keeps its name in use, until `restore`.
    pub fn hide(&mut self, local: Local) -> Hidden {
        self.values.remove(&local)
    }

    pub fn restore(&mut self, local: Local, hidden: Hidden) {
        self.end(local);
        self.values.extend(hidden.map(|hidden| (local, hidden)));
    }

    /// Ends a local's scope.
    pub fn end(&mut self, local: Local) -> Option<Value> {
        let (value, name) = self.values.remove(&local)?;
        name.inspect(|name| self.release_name(name));
        Some(value)
    }

    pub fn open(&mut self, place: PlaceId, hold: Hold) {
        let outer = self.binders.remove(&place).map(Box::new);
        self.binders.insert(
            place,
            Binder {
                hold,
                bound: Vec::new(),
                outer,
            },
        );
    }

    /// The variables that were bound to a place's parts, by position.
    pub fn close(&mut self, place: PlaceId) -> Vec<(u32, TokenStream)> {
        let Some(Binder {
            mut bound, outer, ..
        }) = self.binders.remove(&place)
        else {
            return Vec::new();
        };
        self.binders.extend(outer.map(|outer| (place, *outer)));
        bound.sort_unstable();
        bound
            .into_iter()
            .filter_map(|(index, part)| Some((index, self.end(Local::Value(part))?.tokens)))
            .collect()
    }
}
