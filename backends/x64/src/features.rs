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
            .fold(Self(0), Self::with)
    }

    pub fn from_names(names: &[&str]) -> Result<Self, String> {
        names.iter().try_fold(Self(0), |features, &name| {
            match Feature::ALL.iter().find(|feature| feature.name() == name) {
                Some(&feature) => Ok(features.with(feature)),
                None if matches!(name, "sse" | "sse2") => Ok(features),
                None => {
                    let known: Vec<&str> =
                        Feature::ALL.iter().map(|feature| feature.name()).collect();
                    Err(format!(
                        "unknown x86-64 feature `{name}`; the features are {}",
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

    /// The features of this set that the running CPU lacks.
    pub fn missing_on_host(self) -> Vec<&'static str> {
        let missing = Feature::ALL
            .iter()
            .filter(|&&feature| self.has(feature) && !feature.is_on_host());
        missing.map(|feature| feature.name()).collect()
    }
}
