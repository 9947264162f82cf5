//! A target's optional instruction sets, under the names that Rust's `target_feature` gives them.

/// Defines a target's `Feature` enum, and `Features`, a set of them.
///
/// A feature may need one other, which it then implies. A tuning is not an instruction set: it only
/// changes which instructions are chosen. So `Features::ALL` has none, and no CPU lacks one.
#[macro_export]
macro_rules! features {
    (
        architecture $architecture:tt, detected by $detect:ident, always with $always:expr;
        features { $($(#[$doc:meta])* $feature:ident $name:tt $(needs $implied:ident)?;)* }
        tunings { $($(#[$why:meta])* $tuning:ident $label:literal $(where $suits_host:expr)?;)* }
    ) => {
        /// An optional instruction set, or a tuning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $feature,)*
            $($(#[$why])* $tuning,)*
        }

        impl Feature {
            /// The instruction sets, without the tunings.
            pub const ALL: &'static [Self] = &[$(Self::$feature),*];
            const TUNINGS: &'static [Self] = &[$(Self::$tuning),*];

            /// The name by which a user asks for it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$feature => $name,)*
                    $(Self::$tuning => $label,)*
                }
            }

            fn implied(self) -> &'static [Self] {
                match self {
                    $(Self::$feature => &[$(Self::$implied)?],)*
                    _ => &[],
                }
            }

            #[cfg(target_arch = $architecture)]
            fn is_on_host(self) -> bool {
                match self {
                    $(Self::$feature => std::arch::$detect!($name),)*
                    $(Self::$tuning => false $(|| $suits_host)?,)*
                }
            }

            #[cfg(not(target_arch = $architecture))]
            fn is_on_host(self) -> bool {
                false
            }
        }

        /// The features that code may use. The default is what every CPU of the architecture has.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Features(u32);

        impl Features {
            /// Every instruction set, and no tuning.
            pub const ALL: Self = Self((1 << Feature::ALL.len()) - 1);

            /// Only what every CPU of the architecture has.
            pub fn baseline() -> Self {
                Self(0)
            }

            /// Those of the CPU that runs this program: none, if it is of another architecture.
            pub fn native() -> Self {
                let known = Feature::ALL.iter().chain(Feature::TUNINGS).copied();
                known.filter(|feature| feature.is_on_host()).fold(Self(0), Self::with)
            }

            /// The named features and those that they imply. The error is a message for the user.
            pub fn from_names(names: &[&str]) -> Result<Self, String> {
                let known = || Feature::ALL.iter().chain(Feature::TUNINGS).copied();
                let list = |features: &[Feature]| {
                    features.iter().map(|feature| feature.name()).collect::<Vec<_>>().join(", ")
                };
                names.iter().try_fold(Self(0), |features, name| {
                    match known().find(|feature| feature.name() == *name) {
                        Some(feature) => Ok(features.with(feature)),
                        None if $always.contains(name) => Ok(features),
                        None => Err(format!(
                            "unknown {} feature `{name}`; the features are {}, and the tuning {}",
                            $architecture,
                            list(Feature::ALL),
                            list(Feature::TUNINGS),
                        )),
                    }
                })
            }

            /// Adds a feature, and those that it implies.
            pub fn with(self, feature: Feature) -> Self {
                let implied = feature.implied().iter().copied();
                implied.fold(Self(self.0 | 1 << feature as u32), Self::with)
            }

            /// Whether the feature is in the set.
            #[inline]
            pub fn has(self, feature: Feature) -> bool {
                self.0 >> feature as u32 & 1 != 0
            }

            /// The names of the features and tunings in the set.
            pub fn names(self) -> Vec<&'static str> {
                let known = Feature::ALL.iter().chain(Feature::TUNINGS);
                known.filter(|feature| self.has(**feature)).map(|feature| feature.name()).collect()
            }

            /// The features of this set that the running CPU lacks.
            pub fn missing_on_host(self) -> Vec<&'static str> {
                let is_missing = |feature: &&Feature| self.has(**feature) && !feature.is_on_host();
                Feature::ALL.iter().filter(is_missing).map(|feature| feature.name()).collect()
            }
        }
    };
}
