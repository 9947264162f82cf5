//! Measures right sides, and finds those that several clauses share.

use isle_sema::Program;
use isle_sema::clauses::{Action, Clauses, Place, PlaceId, Yield};
use rustc_hash::FxHashMap;

use crate::fingerprint::Fingerprint;

/// A smaller right side costs less to repeat than to call.
const MIN_SHARED_CALLS: usize = 2;

/// How often a right side uses the value of each place that it computes or is given.
pub(crate) fn use_counts(clauses: &Clauses, action: &Action) -> FxHashMap<PlaceId, u32> {
    fn reach(clauses: &Clauses, place: PlaceId, uses: u32, counts: &mut FxHashMap<PlaceId, u32>) {
        if let Some(count) = counts.get_mut(&place) {
            return *count += uses;
        }
        counts.insert(place, uses);
        clauses.places[place]
            .place
            .inputs()
            .for_each(|input| reach(clauses, input, 1, counts));
    }
    let mut counts = action.inputs.iter().map(|&input| (input, 0)).collect();
    action
        .effects
        .iter()
        .for_each(|&effect| reach(clauses, effect, 0, &mut counts));
    reach(clauses, action.result, 1, &mut counts);
    counts
}

/// A right side with its places renumbered in order of use, so that equal ones compare equal.
#[derive(Default)]
struct Outline {
    numbers: FxHashMap<PlaceId, PlaceId>,
    places: Vec<(Place, isle_sema::TypeId)>,
    roots: Vec<PlaceId>,
    calls: usize,
    loops: bool,
}

impl Outline {
    fn of(clauses: &Clauses, action: &Action) -> Outline {
        let mut outline = Outline::default();
        for (position, &input) in action.inputs.iter().enumerate() {
            outline.add(clauses, input, Place::Arg(position as u32));
        }
        outline.roots = action
            .effects
            .iter()
            .chain([&action.result])
            .map(|&root| outline.number(clauses, root))
            .collect();
        outline
    }

    fn add(&mut self, clauses: &Clauses, original: PlaceId, place: Place) -> PlaceId {
        let number = PlaceId(self.places.len() as u32);
        self.places.push((place, clauses.places[original].ty));
        self.numbers.insert(original, number);
        number
    }

    fn number(&mut self, clauses: &Clauses, original: PlaceId) -> PlaceId {
        if let Some(&number) = self.numbers.get(&original) {
            return number;
        }
        let mut place = clauses.places[original].place.clone();
        match &mut place {
            Place::Call { args, .. } => {
                self.calls += 1;
                self.loops |= clauses.places[original].yields == Yield::Many;
                args.iter_mut()
                    .for_each(|arg| *arg = self.number(clauses, *arg));
            }
            Place::Output { of, .. } => *of = self.number(clauses, *of),
            _ => {}
        }
        self.add(clauses, original, place)
    }

    fn fingerprint(&self, program: &Program) -> Fingerprint {
        let places = self
            .places
            .iter()
            .fold(Fingerprint::default(), |print, (place, ty)| {
                let inputs = place
                    .inputs()
                    .fold(print.place(program, place), |print, input| {
                        print.number(input.0.into())
                    });
                inputs.text(&program.types[*ty].name)
            });
        self.roots
            .iter()
            .fold(places, |print, root| print.number(root.0.into()))
    }
}

/// What is known of the right side of one clause.
#[derive(Clone, Copy)]
pub(crate) struct ActionShape {
    /// The number of statements that it adds where it fires.
    pub size: usize,
    /// If it is a function of its own: the first clause with the same right side, and a name for it
    /// that depends on nothing else.
    pub shared: Option<(usize, Fingerprint)>,
}

/// Right sides that repeat become functions. In a `multi` term all but the smallest do: its loops
/// mostly turn once and fire nothing, and an optimiser would hoist their work out.
pub(crate) fn shared_actions(
    program: &Program,
    clauses: &Clauses,
    multi: bool,
) -> Vec<ActionShape> {
    if let [_] = clauses.clauses[..] {
        return vec![ActionShape {
            size: 1,
            shared: None,
        }];
    }
    let outlines: Vec<Outline> = clauses
        .clauses
        .iter()
        .map(|clause| Outline::of(clauses, &clause.action))
        .collect();
    let mut alike: FxHashMap<_, (usize, usize)> = FxHashMap::default();
    for (index, outline) in outlines
        .iter()
        .enumerate()
        .filter(|(_, outline)| outline.calls >= MIN_SHARED_CALLS)
    {
        alike
            .entry((&outline.places, &outline.roots))
            .or_insert((index, 0))
            .1 += 1;
    }
    let shape = |(outline, clause): (&Outline, &isle_sema::clauses::Clause)| {
        let movable = outline.calls >= MIN_SHARED_CALLS
            && !outline.loops
            && clause.action.consumed.is_empty();
        match movable.then(|| alike[&(&outline.places, &outline.roots)]) {
            Some((first, uses)) if multi || uses > 1 => ActionShape {
                size: 1,
                shared: Some((first, outline.fingerprint(program))),
            },
            _ => ActionShape {
                size: outline.calls.max(1),
                shared: None,
            },
        }
    };
    outlines.iter().zip(&clauses.clauses).map(shape).collect()
}
