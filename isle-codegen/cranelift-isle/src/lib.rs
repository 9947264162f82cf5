//! islec behind the build API of `cranelift-isle`.

isle_codegen::stand_in!();
