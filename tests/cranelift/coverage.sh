#!/usr/bin/env bash
# Prints which of Cranelift's x64 rules the functions in ../shared/clif reach: at both levels of
# optimisation, for a baseline processor and for one with AVX2.
set -euo pipefail
cd "$(dirname "$0")/../.."
declare -r repository=$PWD folder=$PWD/target/tmp/cranelift-coverage

mkdir -p "$folder"
cat >"$folder/Cargo.toml" <<END
[package]
name = "driver"
edition = "2024"
[[bin]]
name = "driver"
path = "$repository/tests/cranelift/src/main.rs"
[workspace]
[profile.dev]
debug = false
$(sed -n '/^\[dependencies\]/,/^$/{s/all-arch/x86/;p}' tests/cranelift/Cargo.toml)
[features]
run = []
[patch.crates-io]
cranelift-isle = { path = "$repository/isle-codegen/cranelift-isle" }
END
cargo build --quiet -p isle-cli --target-dir target
cd "$folder"
ISLEC_COVERAGE=1 cargo build --quiet --target-dir target
rm -rf counts
for level in none speed; do
    ISLEC_COUNTS=counts ONLY_TARGET=x86_64 target/debug/driver $level \
        "$repository"/../shared/clif/{cranelift,regressions}/*.clif >/dev/null 2>&1
done
"$repository/target/debug/islec" cover counts --set x64 "$@"
