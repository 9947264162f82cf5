//! Counts the rules that fire in a host. With the option off, none of this is generated.

mod counts;

use isle_sema::Rule;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

pub use counts::{CountsError, Numbering};

impl Numbering {
    /// The statement that counts one firing.
    pub(crate) fn counter(&self, rule: &Rule) -> TokenStream {
        let number = self.number(rule.span).map(Literal::usize_unsuffixed);
        let number = number.into_iter();
        quote!(#(isle_coverage::count(#number);)*)
    }

    /// The module that keeps the counts and writes them. It is written without attributes.
    pub(crate) fn runtime(&self) -> String {
        format!(
            "pub mod isle_coverage {{\nconst RULES: usize = {};\nconst LINE_START: &str = {:?};\nconst FILE_NAME: &str = {:?};\n\n{}}}\n",
            self.rules(),
            self.line_start(),
            self.file_name(),
            include_str!("runtime.rs"),
        )
    }
}
