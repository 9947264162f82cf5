//! The optional parts of x86-64, beyond SSE2.

isle_backend::features! {
    architecture "x86_64", detected by is_x86_feature_detected, always with ["sse", "sse2"];
    features {
        Sse3 "sse3";
        Ssse3 "ssse3" needs Sse3;
        Sse41 "sse4.1" needs Ssse3;
        Sse42 "sse4.2" needs Sse41;
        Popcnt "popcnt";
        Lzcnt "lzcnt";
        Bmi1 "bmi1";
        Bmi2 "bmi2";
        Avx "avx" needs Sse42;
        Avx2 "avx2" needs Avx;
        Fma "fma" needs Avx;
        Pclmulqdq "pclmulqdq";
        Vpclmulqdq "vpclmulqdq" needs Pclmulqdq;
        Gfni "gfni";
        Cmpxchg16b "cmpxchg16b";
        Avx512f "avx512f" needs Avx2;
        Avx512vl "avx512vl" needs Avx512f;
        Avx512dq "avx512dq" needs Avx512f;
        Avx512bw "avx512bw" needs Avx512f;
        Avx512bitalg "avx512bitalg" needs Avx512bw;
        Avx512vbmi "avx512vbmi" needs Avx512bw;
        Avx512vpopcntdq "avx512vpopcntdq" needs Avx512f;
    }
    tunings {
        /// AMD's cores before Zen 3 take up to hundreds of cycles over `pdep` and `pext`.
        SlowPdep "slow-pdep" where host_is_slow_at_pdep();
    }
}

impl Features {
    /// The length of the longest vectors that the rules use.
    pub(crate) fn vector_bits(self) -> u32 {
        use Feature::*;
        if [Avx512vl, Avx512bw, Avx512dq]
            .iter()
            .all(|&feature| self.has(feature))
        {
            512
        } else if self.has(Avx2) {
            256
        } else {
            128
        }
    }

    /// Whether the CPU has `pdep` and `pext`, and runs them in hardware.
    pub fn has_fast_pdep(self) -> bool {
        self.has(Feature::Bmi2) && !self.has(Feature::SlowPdep)
    }
}

/// From the vendor's first four letters and the signature in leaves 0 and 1 of `cpuid`.
#[cfg(any(target_arch = "x86_64", test))]
fn is_slow_at_pdep(vendor: [u8; 4], signature: u32) -> bool {
    const ZEN_3: u32 = 0x19;
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    matches!(&vendor, b"Auth" | b"Hygo") && family < ZEN_3
}

#[cfg(target_arch = "x86_64")]
fn host_is_slow_at_pdep() -> bool {
    // SAFETY: every x86-64 CPU has these leaves. Newer versions of Rust know that.
    #[allow(unused_unsafe)]
    let [vendor, version] = [0, 1].map(|leaf| unsafe { std::arch::x86_64::__cpuid(leaf) });
    is_slow_at_pdep(vendor.ebx.to_le_bytes(), version.eax)
}

#[cfg(test)]
mod tests {
    use super::is_slow_at_pdep;

    #[test]
    fn pdep_is_slow_on_amd_before_zen_3() {
        let (excavator, zen_2, dhyana) = (0x0066_0f01, 0x0083_0f10, 0x0090_0f01);
        let (zen_3, zen_5, haswell) = (0x00a2_0f10, 0x00b0_0f21, 0x0003_06c3);
        assert!(is_slow_at_pdep(*b"Auth", excavator) && is_slow_at_pdep(*b"Auth", zen_2));
        assert!(is_slow_at_pdep(*b"Hygo", dhyana));
        assert!(!is_slow_at_pdep(*b"Auth", zen_3) && !is_slow_at_pdep(*b"Auth", zen_5));
        assert!(!is_slow_at_pdep(*b"Genu", haswell));
    }
}
