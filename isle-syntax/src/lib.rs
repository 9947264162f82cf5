//! The syntax of ISLE.
