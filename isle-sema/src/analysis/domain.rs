//! Which values a type has: how many, and which is the smallest.

use std::cell::RefCell;

use isle_syntax::Integer;
use rustc_hash::FxHashMap;

use crate::clauses::Case;
use crate::{Literal, Program, TypeId, TypeKind};

/// Below this depth of fields, a type is taken to have countless values, all of them large.
const MEASURED_DEPTH: u8 = 12;

/// What a search supposes of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// Its functions may give anything, and its enums may have variants that are not declared.
    Arbitrary,
    /// As `Arbitrary`, but no constant in a pattern equals a variant, a boolean or another constant.
    /// That excuses an overlap; it must never show that a rule cannot match.
    Unambiguous,
    /// As `Arbitrary`, and every type has values that ISLE cannot name. So each variant, struct and
    /// literal is a real test, and a rule is within another only if it makes that one's tests.
    Boundless,
    /// Its functions may give anything, but its enums are as declared.
    AsDeclared,
    /// Its enums are as declared, and every test of its functions or constants passes. An input
    /// that no rule matches even so is a gap whatever the host does.
    Obliging,
}

/// Both figures saturate.
#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub values: u32,
    /// The number of variants and literals in the smallest value.
    pub least_size: u32,
}

pub struct Domains<'a> {
    pub program: &'a Program,
    pub host: Host,
    measured: RefCell<FxHashMap<(TypeId, u8), Measure>>,
}

impl<'a> Domains<'a> {
    pub fn new(program: &'a Program, host: Host) -> Domains<'a> {
        Domains {
            program,
            host,
            measured: RefCell::default(),
        }
    }

    /// How many variants or literals it takes to cover the type, if any number can.
    pub fn case_count(&self, ty: TypeId) -> Option<usize> {
        let ty = &self.program.types[ty];
        match &ty.kind {
            _ if self.host == Host::Boundless => None,
            TypeKind::Bool | TypeKind::List(_) => Some(2),
            TypeKind::Struct(_) => Some(1),
            TypeKind::Enum(_)
                if ty.external && matches!(self.host, Host::Arbitrary | Host::Unambiguous) =>
            {
                None
            }
            TypeKind::Enum(variants) => Some(variants.len()).filter(|&count| count > 0),
            _ => ty.int_type().and_then(|int| 1usize.checked_shl(int.bits)),
        }
    }

    /// Whether rules are unlikely to name every case of the type.
    pub fn is_wide(&self, ty: TypeId) -> bool {
        self.program.types[ty].int_type().is_some() || self.case_count(ty).is_none()
    }

    /// The cases that ISLE can write, in order.
    fn cases(&self, ty: TypeId) -> impl Iterator<Item = Case> {
        let ty = &self.program.types[ty];
        let booleans = matches!(ty.kind, TypeKind::Bool).then_some([false, true]);
        let integers = ty
            .int_type()
            .map(|int| (0..=int.mask()).map(move |bits| int.wrap(bits)));
        let integers = integers
            .into_iter()
            .flatten()
            .map(|value: Integer| Literal::Int(value));
        let floats = match ty.kind {
            TypeKind::Float(float) => {
                Some((0..1 << 24).map(move |n| Literal::Float(float.round(n.into()))))
            }
            _ => None,
        };
        let strings = matches!(ty.kind, TypeKind::Str)
            .then(|| (0..).map(|n| Literal::string(&format!("s{n}"))));
        let literals = booleans
            .into_iter()
            .flatten()
            .map(Literal::Bool)
            .chain(integers)
            .chain(floats.into_iter().flatten())
            .chain(strings.into_iter().flatten());
        let variants = ty.variants().iter().copied().map(Case::Variant);
        variants.chain(literals.map(Case::Literal))
    }

    /// The case with the smallest value, and that value's size. `excluded` is sorted.
    pub fn smallest_case(&self, ty: TypeId, excluded: &[Case]) -> Option<(Case, u32)> {
        let mut smallest: Option<(Case, u32)> = None;
        for case in self
            .cases(ty)
            .filter(|case| excluded.binary_search(case).is_err())
        {
            let size = self.measure_case(case, MEASURED_DEPTH).least_size;
            if smallest.is_none_or(|(_, least)| size < least) {
                smallest = Some((case, size));
            }
            if size == 1 {
                break;
            }
        }
        smallest
    }

    /// Measures the values of `ty` outside the sorted cases `excluded`.
    pub fn measure(&self, ty: TypeId, excluded: &[Case]) -> Measure {
        if excluded.is_empty() {
            self.measure_type(ty, MEASURED_DEPTH)
        } else {
            self.measure_rest(ty, excluded, MEASURED_DEPTH)
        }
    }

    fn measure_type(&self, ty: TypeId, depth: u8) -> Measure {
        if let Some(&measure) = self.measured.borrow().get(&(ty, depth)) {
            return measure;
        }
        let measure = self.measure_rest(ty, &[], depth);
        self.measured.borrow_mut().insert((ty, depth), measure);
        measure
    }

    fn measure_rest(&self, ty: TypeId, excluded: &[Case], depth: u8) -> Measure {
        let Some(count) = self.case_count(ty) else {
            return Measure {
                values: u32::MAX,
                least_size: 1,
            };
        };
        if self.program.types[ty].variants().is_empty() {
            let values = u32::try_from(count - written_out(excluded)).unwrap_or(u32::MAX);
            return Measure {
                values,
                least_size: 1,
            };
        }
        let mut total = Measure {
            values: 0,
            least_size: u32::MAX,
        };
        for case in self
            .cases(ty)
            .filter(|case| excluded.binary_search(case).is_err())
        {
            let measure = self.measure_case(case, depth);
            total.values = total.values.saturating_add(measure.values);
            total.least_size = total.least_size.min(measure.least_size);
        }
        total
    }

    fn measure_case(&self, case: Case, depth: u8) -> Measure {
        let mut total = Measure {
            values: 1,
            least_size: 1,
        };
        for ty in field_types(self.program, case) {
            let Some(depth) = depth.checked_sub(1) else {
                return Measure {
                    values: u32::MAX,
                    least_size: u32::MAX,
                };
            };
            let field = self.measure_type(ty, depth);
            total.values = total.values.saturating_mul(field.values);
            total.least_size = total.least_size.saturating_add(field.least_size);
        }
        total
    }
}

pub fn field_types(program: &Program, case: Case) -> impl ExactSizeIterator<Item = TypeId> {
    let fields = match case {
        Case::Variant(variant) => &program.terms[variant].params[..],
        Case::Literal(_) | Case::Const(_) => &[],
    };
    fields.iter().map(|field| field.ty)
}

/// How many of the sorted `cases` are variants or literals. Constants never help to cover a type.
pub fn written_out(cases: &[Case]) -> usize {
    cases.partition_point(|case| !matches!(case, Case::Const(_)))
}
