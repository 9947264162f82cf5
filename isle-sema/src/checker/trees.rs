//! Lets a test write a tree where the host would have the id of a node.
//!
//! Given `(decl def (Op) NodeId)` with an extern extractor, an `Op` in a test converts to a `NodeId`
//! by a call of `def`. The interpreter keeps that call as the value, and undoes it when a rule asks
//! `def` about it.

use crate::{Program, TermId, TypeId};

impl Program {
    /// Whether a term's extractor leads from the id of a host's node to the node itself.
    pub fn leads_to_node(&self, term: TermId) -> bool {
        let term = &self.terms[term];
        term.extern_extractor().is_some()
            && !self.types[term.result].is_data()
            && matches!(&term.params[..], [node] if self.types[node.ty].is_data())
    }

    /// Whether a term's extern constructor hands the host a node, such as an instruction, for an id.
    pub fn takes_node(&self, term: TermId) -> bool {
        let term = &self.terms[term];
        term.extern_constructor().is_some()
            && matches!(self.types[term.result].kind, crate::TypeKind::Primitive(_))
            && matches!(&term.params[..], [node] if self.types[node.ty].is_data())
            && !term.flags.pure
            && !term.flags.partial
            && !term.flags.multi
    }

    /// Whether a call of the term can stand for the id that the host would give.
    pub fn stands_for_id(&self, term: TermId) -> bool {
        self.leads_to_node(term) || self.takes_node(term)
    }

    /// The extractors that lead from this type of id to this type of node.
    pub(super) fn node_extractors(&self, node: TypeId, id: TypeId) -> Vec<TermId> {
        let leads_there = |&term: &TermId| {
            self.terms[term].result == id
                && self.leads_to_node(term)
                && self.terms[term].params[0].ty == node
        };
        self.terms.ids().filter(leads_there).collect()
    }
}

impl super::rules::Body<'_, '_> {
    /// The term that converts between two types here.
    pub fn converter(&self, from: TypeId, to: TypeId) -> Option<TermId> {
        let program = &self.checker.program;
        let declared = program.converters.get(&(from, to)).copied();
        declared.or_else(
            || match self.in_test.then(|| program.node_extractors(from, to))?[..] {
                [only] => Some(only),
                _ => None,
            },
        )
    }

    /// Whether a test calls this term to make a node, though it has no constructor.
    pub fn stands_for_node(&self, term: TermId) -> bool {
        let declared = &self.checker.program.terms[term];
        self.in_test && declared.constructor.is_none() && declared.extern_extractor().is_some()
    }
}
