//! The way back from generated code to the rules: comments, an index, tracing and logging.
//!
//! A comment names its rule but not its line, so that an edit elsewhere leaves the function as it
//! was. The index at the end of the file has the lines.

use isle_sema::{Origin, Rule};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::print::comment;
use super::spelling::{ident, string};
use super::term::Emitter;
use crate::fingerprint::Fingerprint;

const MAX_QUOTED: usize = 72;

/// Text that is safe inside either kind of comment.
pub(super) fn comment_text(text: &str) -> String {
    let keep = |c: char| {
        if c != '*' && (c.is_ascii_graphic() || c == ' ' || c.is_alphanumeric()) {
            c
        } else {
            '?'
        }
    };
    text.chars().map(keep).collect()
}

impl Emitter<'_> {
    /// The rule's tokens, without its layout and line comments.
    fn words(&self, span: isle_syntax::Span) -> impl Iterator<Item = &str> {
        self.shared.sources.text(span).lines().flat_map(|line| {
            line.split(';')
                .next()
                .unwrap_or_default()
                .split_ascii_whitespace()
        })
    }

    fn label(&self, rule: &Rule) -> String {
        match &rule.name {
            Some((name, _)) => comment_text(name),
            None => {
                let left_side = [rule.pattern_span]
                    .into_iter()
                    .chain(rule.guards.iter().map(|guard| guard.span));
                let start = Fingerprint::default().number(rule.priority as u64);
                format!(
                    "#{}",
                    left_side
                        .fold(start, |print, span| print
                            .words(self.shared.sources.text(span)))
                        .short()
                )
            }
        }
    }

    fn place_of(&self, rule: &Rule) -> (&str, usize) {
        let file = rule.span.file;
        (
            &self.shared.file_names[file.0 as usize].0,
            self.shared.sources.file(file).line(rule.span.start),
        )
    }

    pub fn rule_index(&self) -> String {
        let entry = |&rule| {
            let rule: &Rule = &self.shared.spelling.program.rules[rule];
            format!(
                "// {} {}:{}\n",
                self.label(rule),
                self.shared.file_names[rule.span.file.0 as usize].1,
                self.place_of(rule).1
            )
        };
        self.term.rules.iter().map(entry).collect()
    }

    /// Leaves the name of a step's rule where the driver can find it, to report a loop.
    fn firing(&self, rule: &Rule) -> TokenStream {
        let (file, line) = self.place_of(rule);
        let name = string(&match &rule.name {
            Some((name, _)) => format!("{name} ({file}:{line})"),
            None => format!("the rule at {file}:{line}"),
        });
        let cell = super::drivers::last_rule(&self.shared.spelling, self.term.result);
        quote!(let isle_firing = isle_support::Firing(&#cell, #name);)
    }

    /// What comes before a right side: the rule's comment, and any counting, logging and tracing.
    pub fn announce(&mut self, clause: usize) -> TokenStream {
        let (options, id) = (self.shared.options, self.clauses.clauses[clause].rule);
        let rule = &self.shared.spelling.program.rules[id];
        let mut note = format!("rule {}", self.label(rule));
        if !options.compact {
            let pattern = self
                .words(rule.pattern_span)
                .take(MAX_QUOTED)
                .collect::<Vec<_>>()
                .join(" ");
            let shown: String = pattern.chars().take(MAX_QUOTED).collect();
            note = format!(
                "{note}: {}{}",
                comment_text(&shown),
                if shown.len() < pattern.len() {
                    "..."
                } else {
                    ""
                }
            );
        }
        let mut statements = comment(&note);
        statements.extend(self.shared.coverage.iter().map(|rules| rules.counter(rule)));
        if (self.shared.rewrites.iter()).any(|rewrite| rewrite.steps.contains(&rule.term)) {
            statements.extend(self.firing(rule));
        }
        if matches!(self.term.origin, Origin::Match { .. }) || !(options.trace || options.logging) {
            return statements;
        }
        let (term, (file, line)) = (string(&self.term.name), self.place_of(rule));
        if options.logging {
            let place = string(&format!("{file} line {line}"));
            statements.extend(quote!(isle_log_rule(#term, #place);));
        }
        if let Some(method) = self.shared.trace_method.as_deref().map(ident) {
            let name = rule
                .name
                .as_ref()
                .map(|(name, _)| string(name))
                .map_or(quote!(None), |name| quote!(Some(#name)));
            let (context, file, line) = (
                self.shared.spelling.context(),
                string(file),
                Literal::usize_unsuffixed(line),
            );
            statements.extend(quote!(#context::#method(ctx, &RuleInfo { term: #term, name: #name, file: #file, line: #line });));
        }
        statements
    }
}
