//! Writes formulas as SMT-LIB. Names are numbers in order of use, so that no text of the user's
//! reaches the solver, and formulas of one shape have one text.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Op, Sort, Term, Terms, float};

pub struct Script {
    /// Everything up to `(check-sat)`.
    pub text: String,
    /// The terms that are named `v0`, `v1` and so on: variables, and uses of unknown functions.
    pub unknowns: Vec<Term>,
}

fn bit_width(sort: Sort) -> Option<u32> {
    match sort {
        Sort::Bits(width) => Some(width),
        Sort::Tag(count) => Some(count.max(1).ilog2() + 1),
        Sort::Bool | Sort::Int => None,
    }
}

fn sort_name(sort: Sort) -> String {
    bit_width(sort).map_or_else(
        || format!("{sort:?}"),
        |width| format!("(_ BitVec {width})"),
    )
}

fn literal(sort: Sort, value: u128) -> String {
    match (bit_width(sort), value as i128) {
        (Some(width), _) => format!("(_ bv{value} {width})"),
        _ if sort == Sort::Bool => (value == 1).to_string(),
        (_, negative @ ..0) => format!("(- {})", negative.unsigned_abs()),
        _ => value.to_string(),
    }
}

/// Asks whether all the formulas can hold together.
pub fn script(terms: &Terms, formulas: &[Term]) -> Script {
    script_for_all(terms, formulas, &[])
}

/// Whether [`script_for_all`] can bind these variables. Unknown functions and float operations are
/// written as constants, which cannot depend on them.
pub fn can_bind(terms: &Terms, formulas: &[Term], bound: &[Term]) -> bool {
    let is_constant = |&part: &Term| matches!(terms.node(part).op, Op::Apply(_) | Op::Float(_));
    let mut constants = terms.parts(formulas).into_iter().filter(is_constant);
    constants.all(|part| !bound.iter().any(|&variable| terms.mentions(part, variable)))
}

/// Asks whether all the formulas can hold together whatever values the `bound` variables have.
pub fn script_for_all(terms: &Terms, formulas: &[Term], bound: &[Term]) -> Script {
    let parts = terms.parts(formulas);
    let has_integers = parts.iter().any(|&part| terms.sort(part) == Sort::Int);
    let has_products = parts.iter().any(|&part| terms.node(part).op == Op::Mul);
    let is_float = |&part: &Term| matches!(terms.node(part).op, Op::Float(_));
    let logic = match (
        has_integers || !bound.is_empty(),
        parts.iter().any(is_float),
    ) {
        (true, _) => "ALL",
        (false, true) => "QF_BVFP",
        (false, false) => "QF_BV",
    };
    let mut text = format!("(set-logic {logic})\n");
    let (mut unknowns, mut names) = (Vec::<Term>::new(), FxHashMap::<Term, String>::default());
    let (mut body, mut closers, mut claims) = (String::new(), 0, String::new());
    let (mut binders, mut ranges) = (String::new(), String::new());
    for part in parts {
        let node = terms.node(part);
        let name = match node.op {
            Op::Const(value) => literal(node.sort, value),
            Op::Var(_) if bound.contains(&part) => {
                let name = format!("b{}", names.len());
                let _ = write!(binders, "({name} {})", sort_name(node.sort));
                if let Sort::Tag(count) = node.sort {
                    let _ = write!(
                        ranges,
                        " (bvuge {name} {})",
                        literal(node.sort, count.into())
                    );
                }
                name
            }
            Op::Var(_) | Op::Apply(_) => {
                let name = format!("v{}", unknowns.len());
                let _ = writeln!(text, "(declare-const {name} {})", sort_name(node.sort));
                if let Sort::Tag(count) = node.sort {
                    let _ = write!(
                        claims,
                        " (bvult {name} {})",
                        literal(node.sort, count.into())
                    );
                }
                // All that is known of a function: equal arguments give equal results.
                for other in unknowns
                    .iter()
                    .filter(|&&other| terms.node(other).op == node.op)
                {
                    let (own, theirs) =
                        (&names[&node.args[0]], &names[&terms.node(*other).args[0]]);
                    let _ = write!(
                        claims,
                        " (=> (= {own} {theirs}) (= {name} {}))",
                        names[other]
                    );
                }
                unknowns.push(part);
                name
            }
            Op::Float(op) => {
                let name = format!("f{}", names.len());
                let _ = writeln!(text, "(declare-const {name} {})", sort_name(node.sort));
                let args: Vec<&str> = node.args().iter().map(|arg| &*names[arg]).collect();
                let (from, to) = (terms.width(node.args[0]), terms.width(part));
                claims.extend([" ", &float::smt::definition(op, from, &args, to, &name)]);
                name
            }
            // z3 turns `0 - x` into a product with -1. That helps it among other products, and
            // elsewhere can cost it seconds over a trifle.
            Op::Sub if !has_products && terms.value(node.args[0]) == Some(0) => {
                let (operand, one) = (&names[&node.args[1]], literal(node.sort, 1));
                let _ = writeln!(body, "(let ((t{closers} (bvadd (bvnot {operand}) {one})))");
                closers += 1;
                format!("t{}", closers - 1)
            }
            _ => {
                let _ = write!(body, "(let ((t{closers} ({}", operator(terms, part));
                node.args()
                    .iter()
                    .for_each(|arg| body.extend([" ", &names[arg]]));
                body += ")))\n";
                closers += 1;
                format!("t{}", closers - 1)
            }
        };
        names.insert(part, name);
    }
    formulas
        .iter()
        .for_each(|formula| claims.extend([" ", &names[formula]]));
    let mut whole = format!("{body}(and true true{claims}){}", ")".repeat(closers));
    if !binders.is_empty() {
        whole = format!("(forall ({binders}) (or false{ranges} {whole}))");
    }
    let _ = writeln!(text, "(assert {whole})");
    Script { text, unknowns }
}

fn operator(terms: &Terms, term: Term) -> String {
    let node = terms.node(term);
    let name = match node.op {
        Op::Extract(low) => return format!("(_ extract {} {low})", low + terms.width(term) - 1),
        Op::SignExtend => {
            return format!(
                "(_ sign_extend {})",
                terms.width(term) - terms.width(node.args[0])
            );
        }
        Op::IntToBits => return format!("(_ int2bv {})", terms.width(term)),
        Op::Const(_) | Op::Var(_) | Op::Apply(_) | Op::Float(_) => unreachable!("these are named"),
        Op::Not => "not",
        Op::And => "and",
        Op::Or => "or",
        Op::Ite => "ite",
        Op::Eq => "=",
        Op::IntAdd => "+",
        Op::IntSub => "-",
        Op::IntMul => "*",
        Op::IntLe => "<=",
        Op::BitsToInt => "bv2nat",
        Op::BitNot => "bvnot",
        Op::BitAnd => "bvand",
        Op::BitOr => "bvor",
        Op::BitXor => "bvxor",
        Op::Add => "bvadd",
        Op::Sub => "bvsub",
        Op::Mul => "bvmul",
        Op::Udiv => "bvudiv",
        Op::Urem => "bvurem",
        Op::Sdiv => "bvsdiv",
        Op::Srem => "bvsrem",
        Op::Shl => "bvshl",
        Op::Lshr => "bvlshr",
        Op::Ashr => "bvashr",
        Op::Ult => "bvult",
        Op::Slt => "bvslt",
        Op::Concat => "concat",
    };
    name.to_owned()
}

/// Reads the reply to `(get-value (v0 v1 ...))`. A value of more than 128 bits is `None`.
pub fn values(reply: &str) -> Vec<Option<u128>> {
    let value = |entry: &str| {
        let mut words = entry
            .split(['(', ')', ' ', '\n'])
            .filter(|word| !word.is_empty())
            .skip(1);
        let word = words.next()?;
        match word.split_at_checked(2) {
            Some(("#x", digits)) => u128::from_str_radix(digits, 16).ok(),
            Some(("#b", digits)) => u128::from_str_radix(digits, 2).ok(),
            _ if word == "-" => words
                .next()?
                .parse::<i128>()
                .ok()
                .map(|magnitude| -magnitude as u128),
            _ => word
                .parse::<bool>()
                .map(u128::from)
                .or(word.parse::<i128>().map(|int| int as u128))
                .ok(),
        }
    };
    reply.split("(v").skip(1).map(value).collect()
}
