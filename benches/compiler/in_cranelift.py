"""Measures a copy of cranelift-codegen, built once on the peer and once on the shim."""

import itertools
import re
import shutil
import time
from pathlib import Path

from measure import ROOT, WORK, Cost, compare, output_of, rule_files, run

SHIM: Path = ROOT / "isle-codegen" / "cranelift-isle"


def project(name: str, on_shim: bool, features: str, main: Path | None = None) -> Path:
    folder: Path = WORK / f"{name}-{'islec' if on_shim else 'peer'}"
    if not (folder / "codegen").exists():
        shutil.copytree(Path(rule_files("opt")[0]).parents[1], folder / "codegen")
    (folder / "lib.rs").touch()
    target: str = f"[[bin]]\nname = 'driver'\npath = '{main}'" if main else "[lib]\npath = 'lib.rs'"
    (folder / "Cargo.toml").write_text(
        f"[package]\nname = 'driver'\nedition = '2024'\n{target}\n[workspace]\nexclude = ['codegen']\n[dependencies]\n"
        f"cranelift-codegen = {{ version = '=0.135.12', default-features = false, features = ['std', {features}] }}\n"
        + ("cranelift-reader = '0.135.8'\nmemmap2 = '0.9'\n" if main else "")
        + "[patch.crates-io]\ncranelift-codegen = { path = 'codegen' }\n"
        + (f"cranelift-isle = {{ path = '{SHIM}' }}\n" if on_shim else "")
    )
    return folder


def rebuild() -> None:
    """An edit at the top of a file, then `cargo build`."""
    folders: list[Path] = [project("rebuild", on_shim, "'x86', 'arm64'") for on_shim in (False, True)]
    numbers = itertools.count(int(time.time()) % 1_000_000 * 100)
    edits: dict[str, tuple[str, str]] = {
        "a new `simplify` rule": ("opts/arithmetic.isle", "(rule (simplify (iadd ty x (iconst_u ty {0}))) (isub ty x (iconst_s ty -{0})))"),
        "a new lowering rule": ("isa/x64/lower.isle", "(rule {0} (lower (iadd $I64 x (iconst _ (u64_from_imm64 {0})))) (x64_neg $I64 x))"),
        "a comment in the rules": ("opts/arithmetic.isle", ";; {0}"),
        "a comment in Rust": ("timing.rs", "// {0}"),
    }
    for label, (name, line) in edits.items():
        originals: list[tuple[Path, str]] = [(path, path.read_text()) for path in (folder / "codegen/src" / name for folder in folders)]

        def edit_and_build(side: int) -> Cost:
            path, _ = originals[side]
            path.write_text(line.format(next(numbers)) + "\n" + path.read_text())
            return run(["cargo", "build"], folders[side])

        try:
            for folder in folders:
                run(["cargo", "build"], folder)
            compare(f"Rebuild after {label}", 3, lambda: edit_and_build(0), lambda: edit_and_build(1))
        finally:
            for path, text in originals:
                path.write_text(text)


def instructions() -> None:
    """Instructions in the matchers and all that they call, as callgrind counts them."""
    entries: dict[str, tuple[str, str, str]] = {
        "lower": ("isa/x64/lower/isle.rs", r"pub\(crate\) fn lower(_branch)?\(", "*x64::lower::isle::lower*"),
        "simplify": ("egraph/mod.rs", r"fn (optimize_pure_enode|simplify_skeleton_inst)\(", "*optimize_pure_enode*"),
    }
    clif: list[Path] = sorted((ROOT / "../shared/clif").glob("*/*.clif"))
    counts: dict[str, list[int]] = {name: [] for name in entries}
    for on_shim in (False, True):
        folder: Path = project("instructions", on_shim, "'x86'", ROOT / "tests/cranelift/src/main.rs")
        for name, signature, _ in entries.values():
            path: Path = folder / "codegen/src" / name
            if "/* counted */" not in (text := path.read_text()):
                path.write_text(re.sub(signature, r"#[inline(never)] /* counted */ \g<0>", text))
        run(["cargo", "build", "--release"], folder)
        for name, (_, _, symbol) in entries.items():
            profile: Path = folder / f"{name}.callgrind"
            callgrind: list[str] = ["valgrind", "--tool=callgrind", f"--toggle-collect={symbol}", f"--callgrind-out-file={profile}"]
            run([*callgrind, folder / "target/release/driver", "speed", *clif], env={"ONLY_TARGET": "x86_64"})
            counts[name].append(int(output_of(["grep", "^summary:", profile]).split()[1]))
    for name, (peer, ours) in counts.items():
        print(f"| Instructions in `{name}` | {peer:,} | {ours:,} | {peer / ours:.3f}x |", flush=True)
