//! The optional parts of aarch64, beyond Armv8-A with NEON.

isle_backend::features! {
    architecture "aarch64", detected by is_aarch64_feature_detected, always with ["neon"];
    features {
        /// Includes the 64-bit `pmull`.
        Aes "aes";
        Crc "crc";
        /// The atomic read-modify-write instructions.
        Lse "lse";
        Dotprod "dotprod";
    }
    tunings {
        /// A speculation barrier follows each Spectre guard, as with Cranelift's `use_csdb`.
        Csdb "csdb";
    }
}
