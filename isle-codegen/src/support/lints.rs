// A host may `expect` the lints that cranelift-isle's code sets off, and be warned if one is not.
// Allowing `warnings` silences just those of them that the host does not expect.
#[allow(warnings)] pub fn isle_expected_lints(isle_unused: ()) { use self::isle_support::Vec; struct isle_lower; if let _ = ().clone() { match 0 { _ => {} _ => {} } } }
