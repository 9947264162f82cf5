//! Which rules a run is about.

use isle_sema::{Origin, Program, Rule, RuleId, TermId};
use isle_syntax::Sources;
use rustc_hash::FxHashSet;

use crate::macros::terms_used;
use crate::subject::Subject;

/// Which rules to prove.
#[derive(Default)]
pub struct Selection {
    /// Verify only this rule, given by name or as FILE:LINE
    pub rules: Vec<String>,
    /// Verify only the rules of this term
    pub terms: Vec<String>,
}

fn is_called(rule: &Rule, sources: &Sources, wanted: &str) -> bool {
    let file = sources.file(rule.span.file);
    let is_at = |(name, line): (&str, &str)| {
        let lines = file.location(rule.span.start).line..=file.location(rule.span.end).line;
        std::path::Path::new(file.name()).ends_with(name)
            && line.parse().is_ok_and(|line| lines.contains(&line))
    };
    rule.name.as_ref().is_some_and(|(name, _)| name == wanted)
        || wanted.rsplit_once(':').is_some_and(is_at)
}

/// The arms of a `match` are part of the rule that holds it.
fn is_written(program: &Program, rule: &Rule) -> bool {
    !matches!(program.terms[rule.term].origin, Origin::Match { .. })
}

impl Selection {
    /// The rules asked for. A helper's rule is proved within its callers, so it brings them along.
    pub fn rules(&self, subject: &Subject, sources: &Sources) -> Result<Vec<RuleId>, String> {
        let (program, specs) = (&subject.program, &subject.specs);
        let all = || {
            program
                .rules
                .iter()
                .filter(|(_, rule)| is_written(program, rule))
        };
        if let Some(name) = self
            .rules
            .iter()
            .find(|name| !all().any(|(_, rule)| is_called(rule, sources, name)))
        {
            return Err(format!("there is no rule `{name}`"));
        }
        let is_of = |rule: &Rule, term: &String| program.terms[rule.term].name == *term;
        if let Some(name) = self
            .terms
            .iter()
            .find(|name| !all().any(|(_, rule)| is_of(rule, name)))
        {
            return Err(format!("there is no term `{name}` with rules"));
        }
        let is_named = |rule: &Rule| {
            self.rules.is_empty() && self.terms.is_empty()
                || self.rules.iter().any(|name| is_called(rule, sources, name))
                || self.terms.iter().any(|term| is_of(rule, term))
        };
        let is_helper = |term: TermId| specs.is_helper(program, term);
        let mut helpers: FxHashSet<TermId> = all()
            .filter(|(_, rule)| is_named(rule) && is_helper(rule.term))
            .map(|(_, rule)| rule.term)
            .collect();
        let uses = program.rules.map(|rule| terms_used(program, rule));
        let calls = |id: RuleId, helpers: &FxHashSet<TermId>| {
            uses[id].iter().any(|term| helpers.contains(term))
        };
        let mut known = 0;
        while known < helpers.len() {
            known = helpers.len();
            for (id, rule) in program.rules.iter() {
                if is_helper(rule.term) && calls(id, &helpers) {
                    helpers.insert(rule.term);
                }
            }
        }
        let is_excluded = |id: RuleId, rule: &Rule| {
            let own = rule
                .name
                .as_ref()
                .and_then(|(name, _)| specs.rule_attributes.get(name));
            let of_terms = uses[id]
                .iter()
                .chain([&rule.term])
                .filter_map(|term| specs.term_attributes.get(term));
            of_terms
                .chain(own)
                .flat_map(|attributes| &attributes.tags)
                .any(|tag| subject.excluded_tags.contains(tag))
        };
        let wanted = all().filter(|&(id, rule)| {
            (is_named(rule) || specs.has(rule.term) && calls(id, &helpers))
                && !is_excluded(id, rule)
        });
        Ok(wanted.map(|(id, _)| id).collect())
    }
}
