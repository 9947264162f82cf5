//! The optional parts of the architecture that rules may use.

/// A CPU's features, named as in Rust's `target_feature`. The default is plain Armv8-A.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features {
    /// Includes the 64-bit `pmull`.
    pub aes: bool,
    pub crc: bool,
}

impl Features {
    pub const ALL: Self = Self {
        aes: true,
        crc: true,
    };

    pub fn baseline() -> Self {
        Self::default()
    }

    /// The features of this machine: none, if it is of another architecture.
    pub fn native() -> Self {
        #[cfg(target_arch = "aarch64")]
        return Self {
            aes: std::arch::is_aarch64_feature_detected!("aes"),
            crc: std::arch::is_aarch64_feature_detected!("crc"),
        };
        #[cfg(not(target_arch = "aarch64"))]
        Self::baseline()
    }

    pub fn from_names(names: &[&str]) -> Result<Self, String> {
        let mut features = Self::baseline();
        for &name in names {
            match name {
                "aes" => features.aes = true,
                "crc" => features.crc = true,
                "neon" => {}
                _ => {
                    return Err(format!(
                        "unknown aarch64 feature `{name}`; the known ones are aes, crc, neon"
                    ));
                }
            }
        }
        Ok(features)
    }

    /// The names of those that this machine lacks.
    pub fn missing_on_host(self) -> Vec<&'static str> {
        let host = Self::native();
        [
            ("aes", self.aes && !host.aes),
            ("crc", self.crc && !host.crc),
        ]
        .into_iter()
        .filter_map(|(name, missing)| missing.then_some(name))
        .collect()
    }
}
