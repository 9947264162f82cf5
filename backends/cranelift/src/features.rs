//! Which of a CPU's features our code may use, given Cranelift's flags.
//!
//! Cranelift has no flag for some that we want, such as `pclmulqdq` and GFNI. When Wasmtime loads a
//! precompiled module, it checks only the flags against the CPU. So by default we use a feature
//! without a flag only if every processor that passes that check has it.

use isle_llc::{Arch, Cpu};

/// Cranelift's flags for CPU features, with our names for them. Others start with `has_` and then
/// have our name.
const RENAMED: [(&str, &str); 3] = [
    ("has_sse41", "sse4.1"),
    ("has_sse42", "sse4.2"),
    ("use_csdb", "csdb"),
];

/// A flag, and the features that come with it in every processor that LLVM 22 lists.
const IMPLIED: [(&str, &[&str]); 5] = [
    // Haswell, Excavator and later.
    ("has_avx2", &["pclmulqdq"]),
    // Skylake-X and later.
    ("has_avx512vl", &["avx512bw"]),
    // Alder Lake, Zen 5 and later.
    ("has_avx_vnni", &["gfni", "vpclmulqdq"]),
    // Ice Lake, Zen 4 and later.
    (
        "has_avx512bitalg",
        &["gfni", "vpclmulqdq", "avx512vpopcntdq"],
    ),
    // Armv8.1 requires both.
    ("has_lse", &["crc"]),
];

/// It makes us avoid instructions, and so is safe on any CPU.
const HOST_TUNING: &str = "slow-pdep";

fn our_name(flag: &'static str) -> Option<&'static str> {
    let renamed = RENAMED.iter().find(|pair| pair.0 == flag);
    renamed.map(|pair| pair.1).or(flag.strip_prefix("has_"))
}

/// Whether the flag's feature needs that of a flag which is off. Ours would bring it along, so that
/// `has_avx2` would give AVX code in spite of `has_avx=false`.
pub(crate) fn is_overruled(arch: Arch, flag: &'static str, off: &[&'static str]) -> bool {
    let brought = with_known(arch, Vec::from_iter(our_name(flag))).features();
    let mut forbidden = off.iter().copied().filter_map(our_name);
    forbidden.any(|name| brought.contains(&name))
}

/// The CPU for which to compile, given the flags that are set and the features of this machine.
pub(crate) fn cpu(arch: Arch, flags: &[&'static str], host: &[&'static str]) -> Cpu {
    let mut names: Vec<&str> = flags.iter().copied().filter_map(our_name).collect();
    for (flag, implied) in IMPLIED.iter().filter(|row| flags.contains(&row.0)) {
        // An emulator may be unlike any processor. If we run on such a one, believe it.
        let host_would_pass = our_name(flag).is_some_and(|name| host.contains(&name));
        names.extend(
            implied
                .iter()
                .filter(|name| !host_would_pass || host.contains(name)),
        );
    }
    names.extend(host.iter().filter(|&&name| name == HOST_TUNING));
    with_known(arch, names)
}

/// The baseline, and those of these features that the backend for `arch` knows.
pub(crate) fn with_known(arch: Arch, mut names: Vec<&str>) -> Cpu {
    names.retain(|name| Cpu::with_features(arch, &[name]).is_ok());
    Cpu::with_features(arch, &names).expect("each name is known")
}

#[cfg(test)]
mod tests {
    use super::{Arch, cpu, is_overruled};

    #[test]
    fn a_flag_that_is_off_overrules_those_that_need_it() {
        for flag in ["has_avx2", "has_fma", "has_avx512vl"] {
            assert!(is_overruled(Arch::X64, flag, &["has_avx"]));
        }
        assert!(is_overruled(Arch::X64, "has_avx", &["has_sse41"]));
        assert!(!is_overruled(Arch::X64, "has_avx", &["has_avx2", "is_pic"]));
        assert!(!is_overruled(Arch::X64, "has_bmi2", &["has_avx"]));
    }

    #[test]
    fn a_feature_without_a_flag_is_used_only_where_it_is_sure_to_be() {
        let has = |flag, host, feature| cpu(Arch::X64, &[flag], host).features().contains(&feature);
        assert!(has("has_avx2", &[], "pclmulqdq"));
        assert!(has("has_avx2", &["avx2", "pclmulqdq"], "pclmulqdq"));
        assert!(!has("has_avx2", &["avx2"], "pclmulqdq"));
        assert!(!has("has_sse42", &["sse4.2", "pclmulqdq"], "pclmulqdq"));
        assert!(!has("has_avx2", &["avx2", "gfni"], "gfni"));
        assert!(has("has_avx512bitalg", &["avx2"], "gfni"));
        assert!(has("has_bmi2", &["slow-pdep"], "slow-pdep"));
        assert_eq!(
            cpu(Arch::Aarch64, &["has_lse"], &["slow-pdep"]).features(),
            ["crc", "lse"]
        );
    }
}
