//! Looks for values that make formulas true by trying edge cases and random ones, or all if they are few.
//!
//! That is far quicker than a solver where many inputs will do, and it is not troubled by wide
//! products. Whenever a formula is false, some of its own variables get new values.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::{Op, Sort, Term, Terms, ones};

/// Values of variables, and of uses of unknown functions. One of over 128 bits is left out.
pub type Example = Vec<(Term, u128)>;

/// One attempt in this many is kept even if it is worse, so that the search cannot get stuck.
const RESTART_INTERVAL: usize = 64;

/// Bit patterns of floats: infinity, a NaN and 1, at 32 and 64 bits.
const FLOATS: [u128; 6] = [
    0x7f80_0000,
    0x7fc0_0001,
    0x3f80_0000,
    0x7ff << 52,
    0xfff << 51 | 1,
    0x3ff << 52,
];

/// Picks values for variables. It is seeded, so that runs agree.
pub struct Picker {
    random: fastrand::Rng,
    /// The constants of the formulas, and recent picks.
    familiar: Vec<u128>,
}

impl Picker {
    pub fn new(terms: &Terms, parts: &[Term], seed: u64) -> Picker {
        let constants = parts.iter().filter_map(|&part| terms.value(part));
        Picker {
            random: fastrand::Rng::with_seed(seed),
            familiar: constants.chain([0]).collect(),
        }
    }

    pub fn toss(&mut self) -> bool {
        self.random.bool()
    }

    pub fn pick(&mut self, sort: Sort) -> u128 {
        let random = &mut self.random;
        let width = match sort {
            Sort::Bool => return random.u128(..2),
            Sort::Tag(count) => return random.u128(..u128::from(count)),
            Sort::Int => 8,
            Sort::Bits(width) => width.min(128),
        };
        let familiar = self.familiar[random.usize(..self.familiar.len())];
        let value = match random.u32(..12) {
            0 => 0,
            1 => 1 << (width - 1),
            2 => 1 << random.u32(..width),
            3 => ones(random.u32(1..=width)),
            4 => random.u128(..u128::from(width) + 2),
            5 => random.u128(1..4).wrapping_neg(),
            6 | 7 => familiar,
            8 => familiar.wrapping_add(random.u128(..3)).wrapping_sub(1),
            9 => FLOATS[random.usize(..3) + 3 * usize::from(width > 32)],
            _ => random.u128(..) >> (128 - random.u32(width.div_ceil(2)..=width)),
        } & ones(width);
        self.familiar.push(value);
        if sort == Sort::Int {
            value as i8 as u128
        } else {
            value
        }
    }
}

/// Formulas laid out for evaluating many times.
struct Circuit<'t> {
    terms: &'t Terms,
    /// Each term, after its arguments, with their positions.
    parts: Vec<(Term, [usize; 3])>,
    positions: FxHashMap<Term, usize>,
    /// The low 128 bits of each part.
    values: Vec<u128>,
    /// The parts that have more, in full.
    wide: FxHashMap<usize, BigUint>,
    /// The results that unknown functions have given, by function and argument.
    calls: FxHashMap<(u32, BigUint), u128>,
}

impl<'t> Circuit<'t> {
    /// Every variable starts at zero.
    fn new(terms: &'t Terms, parts: &[Term]) -> Circuit<'t> {
        let positions: FxHashMap<Term, usize> = parts.iter().copied().zip(0..).collect();
        let with_args = |&part: &Term| {
            let args = terms.node(part).args;
            (
                part,
                args.map(|arg| positions.get(&arg).map_or(0, |&at| at)),
            )
        };
        Circuit {
            terms,
            parts: parts.iter().map(with_args).collect(),
            values: vec![0; parts.len()],
            positions,
            wide: FxHashMap::default(),
            calls: FxHashMap::default(),
        }
    }

    /// The first of the formulas that is false. An error holds one that cannot be evaluated.
    fn first_false(
        &mut self,
        formulas: &[Term],
        picker: &mut Picker,
    ) -> Result<Option<Term>, Term> {
        let mut evaluated = 0;
        self.calls.clear();
        for &formula in formulas {
            let position = self.positions[&formula];
            for part in evaluated..=position {
                self.evaluate(part, picker).ok_or(formula)?;
            }
            evaluated = evaluated.max(position + 1);
            if self.values[position] == 0 {
                return Ok(Some(formula));
            }
        }
        Ok(None)
    }

    fn example(&self) -> Example {
        let parts = self.parts.iter().map(|&(part, _)| part);
        let is_unknown = |&(part, _): &(Term, u128)| {
            matches!(self.terms.node(part).op, Op::Var(_) | Op::Apply(_))
        };
        parts
            .zip(self.values.iter().copied())
            .filter(is_unknown)
            .collect()
    }

    fn full(&self, position: usize) -> BigUint {
        let wide = self.wide.get(&position).cloned();
        wide.unwrap_or_else(|| self.values[position].into())
    }

    /// None if an integer overflows.
    fn evaluate(&mut self, position: usize, picker: &mut Picker) -> Option<()> {
        let (term, args) = self.parts[position];
        let node = self.terms.node(term);
        let is_wide = |term: &Term| matches!(self.terms.sort(*term), Sort::Bits(129..));
        self.values[position] = match node.op {
            Op::Var(_) => return Some(()),
            Op::Const(value) => value,
            Op::Apply(function) => *self
                .calls
                .entry((function, self.full(args[0])))
                .or_insert_with(|| picker.pick(node.sort)),
            _ if is_wide(&term) || node.args().iter().any(is_wide) => {
                let value = self
                    .terms
                    .compute_wide(&node, args.map(|arg| self.full(arg)))?;
                let low = u128::try_from(&value & BigUint::from(u128::MAX)).ok()?;
                if is_wide(&term) {
                    self.wide.insert(position, value);
                }
                low
            }
            _ => self
                .terms
                .compute(&node, args.map(|arg| self.values[arg]))?,
        };
        if let Sort::Bits(width) = node.sort {
            self.values[position] &= ones(width);
        }
        Some(())
    }
}

impl Terms {
    /// Values that make all the formulas true, if about `effort` operations find some.
    pub fn sample(&self, formulas: &[Term], effort: usize, seed: u64) -> Option<Example> {
        let parts = self.parts(formulas);
        let (mut circuit, mut picker) =
            (Circuit::new(self, &parts), Picker::new(self, &parts, seed));
        let mut variables: FxHashMap<Term, Vec<Term>> = FxHashMap::default();
        // The position of the latest formula that a kept attempt failed at, and the values to restore.
        let (mut progress, mut replaced) = (0, Vec::new());
        let (mut spent, mut attempt) = (0, 0);
        while spent < effort || attempt < 4 {
            let (Ok(Some(mut failed)) | Err(mut failed)) =
                circuit.first_false(formulas, &mut picker)
            else {
                return Some(circuit.example());
            };
            spent += circuit.positions[&failed] + 100;
            attempt += 1;
            // Values that meet the assumptions are hard to find, so a change that loses them is
            // mostly undone.
            if circuit.positions[&failed] < progress && attempt % RESTART_INTERVAL != 0 {
                for &(position, value) in &replaced {
                    circuit.values[position] = value;
                }
                failed = parts[progress];
            }
            progress = circuit.positions[&failed];
            replaced.clear();
            let own = variables
                .entry(failed)
                .or_insert_with(|| self.variables_of(failed));
            for variable in own.iter() {
                if attempt % 4 == 1 || picker.toss() && (attempt % 2 == 0 || picker.toss()) {
                    let position = circuit.positions[variable];
                    replaced.push((position, circuit.values[position]));
                    circuit.values[position] = picker.pick(self.sort(*variable));
                }
            }
        }
        None
    }

    /// Tries all values, if that takes at most `effort` operations. Gives an example if there is one.
    pub fn try_all(&self, formulas: &[Term], effort: usize) -> Option<Option<Example>> {
        let (parts, mut ranges, mut total) = (self.parts(formulas), Vec::new(), 1usize);
        for (position, &part) in parts.iter().enumerate() {
            let count = match (self.node(part).op, self.sort(part)) {
                (Op::Var(_), Sort::Bool) => 2,
                (Op::Var(_), Sort::Tag(count)) => count as usize,
                (Op::Var(_), Sort::Bits(width @ ..24)) => 1 << width,
                (Op::Var(_) | Op::Apply(_), _) => return None,
                _ => continue,
            };
            ranges.push((position, count));
            total = total
                .checked_mul(count)
                .filter(|&total| total <= effort / parts.len())?;
        }
        let (mut circuit, mut picker) = (Circuit::new(self, &parts), Picker::new(self, &[], 0));
        for mut number in 0..total {
            for &(position, count) in &ranges {
                circuit.values[position] = (number % count) as u128;
                number /= count;
            }
            if circuit.first_false(formulas, &mut picker).ok()?.is_none() {
                return Some(Some(circuit.example()));
            }
        }
        Some(None)
    }
}
