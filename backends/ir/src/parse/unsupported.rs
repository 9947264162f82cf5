//! The parts of CLIF that we do not read, so that an error can name them.

/// The message for a word that belongs to one of those parts.
pub(super) fn explain(word: &str) -> Option<String> {
    let is_numbered = |prefix: &str| {
        let number = word.strip_prefix(prefix);
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let is_vector = word.split_once('x').is_some_and(|(lane, lanes)| {
        crate::Type::from_name(lane).is_some() && lanes.parse::<u32>().is_ok()
    });
    let feature = match word {
        "try_call" | "try_call_indirect" | "get_exception_handler_address" => "exceptions",
        "stack_map" => "stack maps",
        "stack_switch" => "switches of stack",
        "windows_fastcall" | "apple_aarch64" => "the Windows and Apple conventions",
        "big" => "big-endian accesses",
        "dyn_scale_target_const" | "extract_vector" | "explicit_dynamic_slot" => "dynamic vectors",
        _ if word.starts_with("dynamic_stack_") || word.ends_with("xN") => "dynamic vectors",
        _ if is_numbered("dt") || is_numbered("dss") => "dynamic vectors",
        _ if is_vector && crate::Type::from_name(word).is_none() => {
            "vectors of `f16`, or of more than 512 bits,"
        }
        _ => return None,
    };
    Some(format!("`{word}`: {feature} are not supported"))
}
