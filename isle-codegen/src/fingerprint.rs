//! Hashes for generated names. They are made of names in the rules, never of ids or positions, so
//! they are the same on every machine and after every unrelated edit.

use isle_sema::clauses::{Case, Place};
use isle_sema::{Literal, Program};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fingerprint(pub u64);

impl Fingerprint {
    pub fn number(self, number: u64) -> Fingerprint {
        let mixed = (self.0 ^ number)
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Fingerprint(mixed ^ mixed >> 29)
    }

    pub fn text(self, text: &str) -> Fingerprint {
        let mut print = self.number(text.len() as u64);
        for chunk in text.as_bytes().chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            print = print.number(u64::from_le_bytes(word));
        }
        print
    }

    /// Takes in source text, but not its layout or line comments.
    pub fn words(self, text: &str) -> Fingerprint {
        let (mut state, mut in_comment) = (self.0, false);
        for &byte in text.as_bytes() {
            in_comment = byte == b';' || in_comment && byte != b'\n' && byte != b'\r';
            if !in_comment && byte > b' ' {
                state = (state ^ byte as u64).wrapping_mul(0x100_0000_01b3);
            }
        }
        self.number(state)
    }

    fn literal(self, literal: Literal) -> Fingerprint {
        match literal {
            Literal::Bool(value) => self.number(value.into()),
            Literal::Float(value) => self.number(value.bits),
            Literal::Str(text) => self.text(text),
            Literal::Int(value) => self
                .number(value.bits() as u64)
                .number((value.bits() >> 64) as u64),
        }
    }

    pub fn case(self, program: &Program, case: Case) -> Fingerprint {
        match case {
            Case::Variant(term) => self.text(&program.terms[term].name),
            Case::Literal(literal) => self.literal(literal),
            Case::Const(constant) => self.text(&program.constants[constant].name),
        }
    }

    /// Takes in a place, but not its inputs.
    pub fn place(self, program: &Program, place: &Place) -> Fingerprint {
        match *place {
            Place::Arg(position) => self.number(0).number(position.into()),
            Place::Literal(_, literal) => self.number(1).literal(literal),
            Place::Const(constant) => self.case(program, Case::Const(constant)),
            Place::Field { variant, index, .. } => {
                self.text(&program.terms[variant].name).number(index.into())
            }
            Place::Extract { term, .. } | Place::Call { term, .. } => {
                self.text(&program.terms[term].name)
            }
            Place::Orders { .. } | Place::Cuts { .. } | Place::Choice { .. } => self.number(2),
            Place::Output { index, .. } => self.number(3).number(index.into()),
        }
    }

    pub fn short(self) -> String {
        format!("{:06x}", self.0 >> 40)
    }
}
