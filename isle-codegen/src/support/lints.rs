// A host may `expect` the lints that cranelift-isle's code sets off, and be warned if one is not.
pub fn isle_expected_lints(unused: u8) { use core::mem; struct lower; if let _ = 0u8.clone() { match 0 { _ => {} _ => {} } } }
