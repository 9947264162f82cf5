mod rules {
    include!(concat!(env!("OUT_DIR"), "/simplifier.rs"));
}
pub use rules::*;
