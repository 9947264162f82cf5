//! Which widths a call may have, and what to make of one that has none.
//!
//! Every width is a constant on every path. Where one depends on an unknown, the path is split by its
//! value. Where a spec lets an extern give a result of several widths, as a register can hold a
//! value of any, each is tried, and those that fit what follows are proved.

use isle_sema::TermId;
use isle_syntax::Span;
use rustc_hash::FxHashMap;

use super::call::{Call, Role};
use super::path::Freedom;
use super::{Claim, Condition, Duty, Explorer, Fact, Path};
use crate::logic::{FALSE, Sort, Term};
use crate::spec::{
    Gap, GapKind, MAX_WIDTH, Model, Outcome, Scope, Shape, Signature, Size, Source, Value,
};

/// A term, and the values to try for it.
pub struct Split {
    pub on: Term,
    values: Vec<u32>,
}

/// Something that was found on a path with a choice of widths.
#[derive(Clone, Copy)]
enum Item {
    End,
    Misfit,
    /// The path could not be followed, so it might have come to the end.
    Stop,
    Other,
}

impl Item {
    fn of(claim: &Claim<'_>) -> Item {
        match &claim.duty {
            Duty::WellTyped(_)
            | Duty::Avoid(Gap {
                kind: GapKind::Mismatch,
                ..
            }) => Item::Misfit,
            Duty::Avoid(_) | Duty::Sized(_) if claim.goal == FALSE => Item::Stop,
            _ => Item::Other,
        }
    }
}

impl<'s> Explorer<'s> {
    /// How to give a constant to a clause that needs one.
    pub(super) fn way_to_split(&mut self, path: &Path<'s>, gap: &Gap) -> Option<Split> {
        let GapKind::NeedsConstant(term) = gap.kind else {
            return None;
        };
        let size = self.terms.integer_unknown(term);
        if let Some((on, count)) = self
            .terms
            .finite_variable(term)
            .filter(|_| size != Some(term))
        {
            return Some(Split {
                on,
                values: (0..count).collect(),
            });
        }
        let on = size.filter(|&size| {
            path.known
                .sizes
                .iter()
                .all(|&(tried, _)| path.resolve(tried, &mut self.terms) != size)
        })?;
        let bits = self
            .terms
            .bits_of_integer(on)
            .map(|bits| self.terms.width(bits));
        Some(Split {
            on,
            values: Size::usual_values(bits).to_vec(),
        })
    }

    /// The variables from `horizon` on are a clause's own unknowns. Each evaluation makes new ones, so
    /// trying their values would never give it a constant.
    pub(super) fn unless_split_is_futile(
        &mut self,
        path: &Path<'s>,
        gap: Gap,
        horizon: Term,
    ) -> Gap {
        let split = self.way_to_split(path, &gap);
        let variables = split.map_or(Vec::new(), |split| self.terms.variables_of(split.on));
        if variables.iter().all(|&variable| variable < horizon) {
            return gap;
        }
        let message = "this must be a constant, so it cannot depend on an unknown of the clause";
        Gap::new(GapKind::Unsupported, gap.span, message)
    }

    /// A path for each value, the first last; and the path for all other values, if there can be any.
    pub(super) fn cases(
        &mut self,
        path: Path<'s>,
        split: &Split,
        span: Span,
        freedom: Freedom,
    ) -> (Vec<Path<'s>>, Option<Path<'s>>) {
        let (sort, mut cases) = (self.terms.sort(split.on), Vec::new());
        let mut rest = (sort == Sort::Int).then(|| path.clone());
        for &value in split.values.iter().rev() {
            let (value, mut case) = (self.terms.constant(sort, value.into()), path.clone());
            let chosen = self.terms.equal(split.on, value);
            let other = self.terms.not(chosen);
            case.known
                .sizes
                .extend((sort == Sort::Int).then_some((split.on, value)));
            cases.extend(self.assume_fact(case, Fact::new(chosen, span), freedom));
            rest = rest.and_then(|rest| self.assume_fact(rest, Fact::new(other, span), freedom));
        }
        (cases, rest)
    }

    /// Splits a path on which a clause needs a constant.
    pub(super) fn split(&mut self, path: Path<'s>, mut gap: Gap) -> Vec<Path<'s>> {
        let Some(split) = self.way_to_split(&path, &gap) else {
            self.stop(&path, gap);
            return Vec::new();
        };
        let (cases, rest) = self.cases(path, &split, gap.span, Freedom::NONE);
        if let Some(rest) = rest {
            let mut variables = self.terms.variables_of(split.on).into_iter();
            let message = variables.find_map(|variable| self.unfixed_width(variable));
            gap.message = message
                .unwrap_or("this must be a constant, and the rule does not fix it".to_owned());
            self.claim(Duty::Sized(gap), &rest, Condition::plain(FALSE), &[]);
        }
        cases
    }

    fn unfixed_width(&self, variable: Term) -> Option<String> {
        let &(term, name) = self.origins.get(&variable)?;
        let term = &self.program.terms[term].name;
        Some(format!(
            "the spec of `{term}` does not fix the width of its `{name}`"
        ))
    }

    /// Ends a path on which the right side has a value of the wrong width. If the path has used a size
    /// that a spec says nothing of, real inputs may not take it.
    pub(super) fn ill_typed(&mut self, path: &Path<'s>, gap: Gap) {
        let is_used = |&&size: &&Term| {
            path.history
                .iter()
                .any(|&formula| self.terms.mentions(formula, size))
        };
        match path
            .unsaid
            .iter()
            .filter(is_used)
            .find_map(|&size| self.unfixed_width(size))
        {
            Some(message) => self.stop(path, Gap { message, ..gap }),
            None => self.claim(Duty::WellTyped(gap), path, Condition::plain(FALSE), &[]),
        }
    }

    pub(super) fn has_open_widths(&self, term: TermId) -> bool {
        let term = &self.program.terms[term];
        let mut types = term
            .params
            .iter()
            .map(|param| param.ty)
            .chain([term.result]);
        types.any(|ty| self.specs.models[ty].is_open())
    }

    /// Whether only the spec says what the call does, and no rules.
    pub(super) fn is_extern(&self, call: &Call<'_, 's>) -> bool {
        call.role == Role::Extractor || self.program.terms[call.id].rules.is_empty()
    }

    /// Whether neither rules nor an `instantiate` say which widths the call's outputs can have.
    pub(super) fn has_unlisted_outputs(&self, call: &Call<'_, 's>) -> bool {
        let is_open =
            |signature: &&Signature| call.divide(&signature.models).1.iter().any(Model::is_open);
        call.given.is_none() && self.is_extern(call) && call.signatures.iter().any(is_open)
    }

    /// The widths that a pattern's input gives to what it finds, which must be among those tried.
    /// Fails if a width can only be guessed, and the guess could narrow what other values may be.
    pub(super) fn widths_from_inputs(
        &mut self,
        call: &Call<'_, 's>,
        path: &Path<'s>,
        scope: &Scope<'s>,
    ) -> Outcome<Vec<Shape>> {
        let (spec, mut shapes) = (call.spec, Vec::new());
        if !self.has_unlisted_outputs(call) {
            return Ok(shapes);
        }
        let names: Vec<&str> = spec.names().collect();
        for &signature in &call.signatures {
            let models = call.divide(&signature.models).1;
            let widths = self
                .specs
                .output_widths(spec, call.divide(&names).1, models);
            if call.role == Role::Constructor {
                // The calls that follow choose a result's width, but nothing else may hang on it.
                let is_only_output = matches!(models, [Model::AnyBits(_)])
                    && spec.updates.is_empty()
                    && spec.modifies.is_empty();
                let mut provides = spec.provides.iter();
                match provides.find(|clause| !is_only_output && widths.is_guessed_in(clause)) {
                    Some(clause) => return Err(self.unlisted_widths(call.id, clause.span)),
                    None => continue,
                }
            }
            if let Some(part) = widths.guessed.first() {
                let message = format!(
                    "the spec of `{}` does not take the width of `{}` from its input; list the widths with `instantiate`",
                    self.program.terms[call.id].name, part[0]
                );
                return Err(Gap::new(GapKind::Unsupported, spec.span, message));
            }
            for source in widths.sources {
                let mut evaluator = self.evaluator(path, scope);
                shapes.extend(match source {
                    Source::Value(expr) => evaluator.shapes(expr)?,
                    Source::Width(expr) => {
                        let width = evaluator.size(expr)?.clamp(1, MAX_WIDTH.into());
                        vec![Shape::scalar(width as u32)]
                    }
                });
            }
        }
        Ok(shapes)
    }

    pub(super) fn unlisted_widths(&self, term: TermId, span: Span) -> Gap {
        let message = format!(
            "the spec of `{}` may ask for widths that are not tried; list them with `instantiate`",
            self.program.terms[term].name
        );
        Gap::new(GapKind::Unsupported, span, message)
    }

    /// When no result that was tried fits, the arguments are at fault only if no other would.
    pub(super) fn refuse_untried_results(
        &mut self,
        term: TermId,
        models: &'s [Model],
        span: Span,
        mut fits: impl FnMut(&mut Self, Vec<Value<'s>>) -> bool,
    ) -> Outcome<()> {
        let open = models.iter().map(Model::open_widths).sum::<usize>();
        let may_fit = match open {
            0 => false,
            1 if !self.specs.has_lanes => (1..=MAX_WIDTH).any(|width| {
                let result = Value::instance(models, &[Shape::scalar(width)], &mut self.terms);
                fits(self, result)
            }),
            // There are too many shapes to try.
            _ => true,
        };
        match may_fit {
            true => Err(self.unlisted_widths(term, span)),
            false => Ok(()),
        }
    }

    pub(super) fn is_excluded(&self, signature: &Signature) -> bool {
        signature
            .tags
            .iter()
            .any(|tag| self.subject.excluded_tags.contains(tag))
    }

    /// A tag leaves out cases of the rule's own patterns, and none of a term that it calls.
    pub(super) fn fitting_signatures(&self, call: &Call<'_, 's>) -> Vec<&'s Signature> {
        let is_own_pattern =
            call.role == Role::Extractor && self.stack.is_empty() && self.undecided.is_empty();
        let fits = |signature: &&Signature| {
            let mut inputs = call.inputs.iter().zip(call.divide(&signature.models).0);
            inputs.all(|(value, model)| value.fits(model, &self.terms))
                && !(is_own_pattern && self.is_excluded(signature))
        };
        self.specs.signatures[&call.id]
            .iter()
            .filter(fits)
            .collect()
    }

    fn shapes(&self, values: &[Value<'s>], types: &[isle_sema::TypeId]) -> Vec<Shape> {
        let shapes =
            |(value, &ty): (&Value<'s>, _)| value.open_shapes(&self.specs.models[ty], &self.terms);
        values.iter().zip(types).flat_map(shapes).collect()
    }

    /// The widths of the inputs that their types leave open.
    pub(super) fn input_shapes(&self, call: &Call<'_, 's>) -> Vec<Shape> {
        self.shapes(call.inputs, &self.types_of(call).0)
    }

    pub(super) fn output_shapes(&self, call: &Call<'_, 's>, outputs: &[Value<'s>]) -> Vec<Shape> {
        self.shapes(outputs, &self.types_of(call).1)
    }

    /// The shapes of the results for which the callee's rules are proved, on arguments of these widths.
    pub(super) fn proved_results(&mut self, call: &Call<'_, 's>) -> Vec<Vec<Shape>> {
        let key = (call.id, self.input_shapes(call));
        if !self.has_open_widths(call.id) {
            return Vec::from_iter(call.signatures.first().map(|_| Vec::new()));
        }
        if let Some(known) = self.coverage.get(&key) {
            return known.clone();
        }
        let mut proved = Vec::new();
        for signature in &call.signatures {
            let params = call.divide(&signature.models).0;
            let is_usual =
                |usual: &[u32], shape: Shape| shape.lanes == 1 && usual.contains(&shape.width);
            let args = || call.inputs.iter().zip(params);
            let shapes: Vec<Shape> = args()
                .flat_map(|(arg, model)| arg.open_shapes(model, &self.terms))
                .collect();
            // A value of one variant does not show the widths of the others.
            let is_whole = shapes.len() == params.iter().map(Model::open_widths).sum::<usize>();
            if is_whole && args().all(|(arg, model)| arg.fits_with(model, &self.terms, &is_usual)) {
                // As the proofs do, and with nothing known of the values.
                let args = Value::instance(params, &shapes, &mut self.terms);
                let results = self.results_allowed(call.id, call.spec, signature, &args);
                for result in results.into_iter().flatten() {
                    proved.push(self.output_shapes(call, &[result]));
                }
            }
        }
        self.coverage.insert(key, proved.clone());
        proved
    }

    /// Whether the term's signatures know of all the call's widths, if not in this combination.
    pub(super) fn is_within_listed_widths(&self, call: &Call<'_, 's>, sizes: &[Shape]) -> bool {
        let (term, mut listed) = (&self.program.terms[call.id], Vec::new());
        let types = term
            .params
            .iter()
            .map(|param| param.ty)
            .chain([term.result]);
        for (position, _) in types
            .enumerate()
            .filter(|&(_, ty)| self.specs.models[ty].is_open())
        {
            for signature in &self.specs.signatures[&call.id] {
                signature.models[position].walk(&mut |model| match model {
                    Model::Bits(shape) => listed.push(*shape),
                    Model::AnyBits(usual) => {
                        listed.extend(usual.iter().copied().map(Shape::scalar))
                    }
                    _ => {}
                });
            }
        }
        let shapes = [&self.input_shapes(call), sizes].concat();
        !listed.is_empty() && shapes.iter().all(|shape| listed.contains(shape))
    }

    pub(super) fn no_signature(&self, call: &Call<'_, 's>) -> Gap {
        let widths: Vec<String> = self
            .input_shapes(call)
            .iter()
            .map(Shape::to_string)
            .collect();
        let name = &self.program.terms[call.id].name;
        let message = format!(
            "no signature of `{name}` takes arguments of {} bits",
            widths.join(" and ")
        );
        Gap::new(GapKind::Mismatch, call.site.span, message)
    }

    /// Ends a path on which a call's widths do not fit its spec. That is the rule's fault only if the
    /// call is on a right side, and the spec is sound and knows of those widths.
    pub(super) fn misfit(
        &mut self,
        call: &Call<'_, 's>,
        path: &Path<'s>,
        mut gap: Gap,
        sizes: &[Shape],
    ) {
        if let Some(fault) = &call.spec.ill_typed {
            return self.stop(
                path,
                Gap {
                    kind: GapKind::Faulty,
                    ..fault.clone()
                },
            );
        }
        if gap.span != call.site.span {
            let name = &self.program.terms[call.id].name;
            gap.message = format!(
                "the widths of this `{name}` do not fit its spec: {}",
                gap.message
            );
            gap.span = call.site.span;
        }
        let is_input = |&&(value, _): &&(Term, TermId)| {
            call.inputs.iter().any(|input| input.term() == Some(value))
        };
        if let Some(&(value, source)) = path.dictated.iter().find(is_input) {
            let [source, name] = [source, call.id].map(|term| &self.program.terms[term].name);
            let width = self.terms.width(value);
            gap.message = format!(
                "the spec of `{source}` gives {width} bits, which that of `{name}` does not take here"
            );
            self.stop(path, gap);
        } else if self.case.is_some()
            && call.role == Role::Constructor
            && self.is_within_listed_widths(call, sizes)
        {
            self.ill_typed(path, gap);
        } else {
            self.stop(path, gap);
        }
    }

    /// An extern is taken to give a width that fits what follows, so this drops the misfits of the
    /// others. If none fits, the one that comes to the end most often keeps its misfits. A width that
    /// misfits on only some paths must still be right on the rest.
    pub(super) fn settle_choices(&mut self) {
        #[derive(Default)]
        struct Tally {
            ends: usize,
            misfits: usize,
            /// Those that no later choice could have avoided.
            sure_misfits: usize,
            gaps: usize,
        }
        let found = &mut self.found;
        // Ends first, then claims. A later choice is settled before those that led to it.
        let paths: Vec<&Path<'s>> = found
            .ends
            .iter()
            .chain(found.claims.iter().map(|claim| &claim.path))
            .collect();
        let ends = std::iter::repeat_n(Item::End, found.ends.len());
        let kinds: Vec<Item> = ends.chain(found.claims.iter().map(Item::of)).collect();
        let mut is_kept = vec![true; paths.len()];
        let mut is_avoidable = vec![false; paths.len()];
        let mut members = vec![Vec::new(); self.choices.len()];
        for (item, path) in paths.iter().enumerate() {
            path.choices
                .iter()
                .for_each(|&(choice, taken)| members[choice as usize].push((item, taken)));
        }
        for (members, &widths) in members.iter().zip(&self.choices).rev() {
            let mut tallies = FxHashMap::<usize, Tally>::default();
            for &(item, taken) in members.iter().filter(|&&(item, _)| is_kept[item]) {
                let tally = tallies.entry(taken).or_default();
                match kinds[item] {
                    Item::End => tally.ends += 1,
                    Item::Misfit => {
                        tally.misfits += 1;
                        tally.sure_misfits += usize::from(!is_avoidable[item]);
                    }
                    Item::Stop => tally.gaps += 1,
                    Item::Other => {}
                }
            }
            let fits = |tally: &Tally| tally.misfits == 0 && tally.ends > 0;
            let merit = |(&taken, tally): (&usize, &Tally)| {
                (
                    tally.ends,
                    tally.misfits + tally.gaps > 0,
                    tally.misfits == 0,
                    taken,
                )
            };
            let best = tallies.iter().map(merit).max().map(|(.., taken)| taken);
            let best = best.filter(|_| !tallies.values().any(fits));
            let never_fits = |tally: &Tally| tally.sure_misfits > 0 && tally.ends == 0;
            let may_fit = tallies.values().filter(|tally| never_fits(tally)).count() < widths;
            for &(item, taken) in members {
                is_avoidable[item] |= may_fit;
                is_kept[item] &= Some(taken) == best
                    || match kinds[item] {
                        Item::End | Item::Stop => true,
                        Item::Misfit => false,
                        Item::Other => !tallies.get(&taken).is_some_and(never_fits),
                    };
            }
        }
        let mut is_kept = is_kept.into_iter();
        found.ends.retain(|_| is_kept.next() == Some(true));
        found.claims.retain(|_| is_kept.next() == Some(true));
    }
}
