//! Optional instruction sets, under the names that Rust's `target_feature` gives them.

macro_rules! features {
    ($($variant:ident $name:tt $(needs $implied:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $($variant),* }

        impl Feature {
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            fn implied(self) -> &'static [Self] {
                match self { $(Self::$variant => &[$(Self::$implied)?]),* }
            }

            #[cfg(target_arch = "x86_64")]
            fn is_on_host(self) -> bool {
                match self { $(Self::$variant => std::arch::is_x86_feature_detected!($name)),* }
            }

            #[cfg(not(target_arch = "x86_64"))]
            fn is_on_host(self) -> bool {
                false
            }
        }
    };
}

features! {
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
    Gfni "gfni";
}

/// The features that the code may use, beyond plain x86-64 with SSE2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u32);

/// Not an instruction set, but a warning: AMD's cores before Zen 3 take up to hundreds of cycles
/// over `pdep` and `pext`.
const SLOW_PDEP: u32 = 1 << 31;

/// From the vendor's first four letters and the signature in leaves 0 and 1 of `cpuid`.
#[cfg(any(target_arch = "x86_64", test))]
fn is_slow_at_pdep(vendor: [u8; 4], signature: u32) -> bool {
    const ZEN_3: u32 = 0x19;
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    matches!(&vendor, b"Auth" | b"Hygo") && family < ZEN_3
}

fn host_tuning() -> u32 {
    #[cfg(target_arch = "x86_64")]
    {
        // SAFETY: every x86-64 CPU has these leaves. Newer versions of Rust know that.
        #[allow(unused_unsafe)]
        let [vendor, version] = [0, 1].map(|leaf| unsafe { std::arch::x86_64::__cpuid(leaf) });
        if is_slow_at_pdep(vendor.ebx.to_le_bytes(), version.eax) {
            return SLOW_PDEP;
        }
    }
    0
}

impl Features {
    pub const ALL: Self = Self((1 << Feature::ALL.len()) - 1);

    pub fn baseline() -> Self {
        Self(0)
    }

    /// Those of the CPU that runs this program.
    pub fn native() -> Self {
        Feature::ALL
            .iter()
            .copied()
            .filter(|feature| feature.is_on_host())
            .fold(Self(host_tuning()), Self::with)
    }

    pub fn from_names(names: &[&str]) -> Result<Self, String> {
        names.iter().try_fold(Self(0), |features, &name| {
            match Feature::ALL.iter().find(|feature| feature.name() == name) {
                Some(&feature) => Ok(features.with(feature)),
                None if name == "slow-pdep" => Ok(Self(features.0 | SLOW_PDEP)),
                None if matches!(name, "sse" | "sse2") => Ok(features),
                None => {
                    let known: Vec<&str> =
                        Feature::ALL.iter().map(|feature| feature.name()).collect();
                    Err(format!(
                        "unknown x86-64 feature `{name}`; the features are {}, and the tuning slow-pdep",
                        known.join(", ")
                    ))
                }
            }
        })
    }

    /// Adds a feature, and those that it implies.
    pub fn with(self, feature: Feature) -> Self {
        feature
            .implied()
            .iter()
            .copied()
            .fold(Self(self.0 | 1 << feature as u32), Self::with)
    }

    #[inline]
    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    pub fn has_fast_pdep(self) -> bool {
        self.has(Feature::Bmi2) && self.0 & SLOW_PDEP == 0
    }

    /// The features of this set that the running CPU lacks.
    pub fn missing_on_host(self) -> Vec<&'static str> {
        let missing = Feature::ALL
            .iter()
            .filter(|&&feature| self.has(feature) && !feature.is_on_host());
        missing.map(|feature| feature.name()).collect()
    }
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
