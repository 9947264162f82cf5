//! Checks `(ref T)` on a type that is not `once`, which makes an extractor lend its output.
//!
//! ```text
//! (decl def ((ref Op)) Node)      fn def(&mut self, arg0: Node) -> Option<&'host Op>;
//! ```

use isle_syntax::Code;
use isle_syntax::ast::Decl;

use super::Checker;
use crate::{Region, TypeId};

/// The region whose lifetime lent values have. A program may declare it too, to order it with others.
const HOST_REGION: &str = "host";

impl Checker<'_> {
    /// The term's externs must be known.
    pub(super) fn check_lending(&mut self, decl: &Decl<'_>) {
        let Some(&id) = self
            .program
            .term_names
            .get(decl.name.text)
            .filter(|&&id| self.program.terms[id].span == decl.name.span)
        else {
            return;
        };
        for (position, param) in decl
            .params
            .iter()
            .enumerate()
            .filter(|(_, param)| param.borrowed)
        {
            let (term, span) = (&self.program.terms[id], param.ty.span);
            let ty = &self.program.types[term.params[position].ty];
            let fault = if ty.once || term.params[position].ty == TypeId::UNKNOWN {
                continue;
            } else if term.extern_extractor().is_none() {
                format!(
                    "`ref` is for `once` types and the outputs of extern extractors, and this `{}` is neither",
                    ty.name
                )
            } else if !(ty.is_data() || ty.is_sequence()) || !ty.lifetimes.is_empty() {
                format!(
                    "an extractor lends only enums, structs, strings and lists that are in no region, and `{}` is none",
                    ty.name
                )
            } else {
                self.program.terms[id].lent_outputs.push(position);
                let regions = &mut self.program.regions;
                let declared = self.region_names.get(HOST_REGION).copied();
                self.program.host_region.get_or_insert_with(|| {
                    declared.unwrap_or_else(|| {
                        regions.push(Region {
                            name: HOST_REGION.to_owned(),
                            span,
                            within: None,
                        })
                    })
                });
                continue;
            };
            self.error(Code::BadDeclaration, span, fault);
        }
    }
}
