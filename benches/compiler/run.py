#!/usr/bin/env python3
"""Times islec beside cranelift-isle, and prints the rows of docs/performance.md."""

import argparse
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from in_cranelift import SHIM, instructions, rebuild
from in_rustc import rustc
from measure import ROOT, SETS, WORK, Command, Cost, compare, rule_files, run, tool


def check() -> None:
    peer, islec = tool("isle-bench-compiler", "release"), tool("isle-cli", "release", "islec")
    for name in SETS:
        files: list[str] = rule_files(name)
        compare(f"`islec check`, {name}", 15, lambda: run([peer, "peer", *files]), lambda: run([islec, "check", *files]))
        compare(f"`islec`, {name}", 5, lambda: run([peer, "peer", *files]), lambda: run([islec, *files]))


def build_script() -> None:
    generator: Path = tool("isle-bench-compiler", "debug")
    for name in SETS:
        files: list[str] = rule_files(name)
        for label, env in (("", {}), (", unchanged", {"OUT_DIR": str(WORK)})):
            compare(f"Build script, {name}{label}", 3, lambda: run([generator, "peer", *files]), lambda: run([generator, "islec", *files], env=env))


def stress_file(shape: str, size: int) -> Path:
    path: Path = WORK / f"{shape}-{size}.isle"
    # Text held here would count towards the peak memory of every later child.
    with path.open("w") as file:
        subprocess.run(["python3", ROOT / "../shared/tools/stress.py", shape, str(size)], stdout=file, check=True)
    return path


def large_terms() -> None:
    peer, islec = tool("isle-bench-compiler", "release"), tool("isle-cli", "release", "islec")
    for shape, size in (("ints", 20_000), ("priorities", 1000)):
        path: Path = stress_file(shape, size)
        compare(f"`{shape} {size}`", 2, lambda: run([peer, "peer", path]), lambda: run([islec, path]))


def stress() -> None:
    islec: Path = tool("isle-cli", "release", "islec")
    sizes: dict[str, tuple[int, ...]] = {
        "ints": (10_000, 100_000),
        "variants": (10_000, 100_000),
        "chain": (10_000, 100_000),
        "priorities": (1000, 10_000),
        "columns": (200, 2000),
        "deep-pattern": (200, 100_000),
        "deep-expr": (200, 100_000),
        "parens": (100_000,),
        "macros": (7, 300),
        "macros-wide": (300,),
    }
    for shape, size in ((shape, size) for shape, each in sizes.items() for size in each):
        cost: Cost = run([islec, stress_file(shape, size)], may_fail=True)
        print(f"| `{shape} {size}` | | {cost} | { {0: 'compiles', 1: 'refused'}.get(cost.status, 'CRASHES')} |", flush=True)


def running() -> None:
    """The commands that have no peer, each on a small input and a large one."""
    islec, llc = tool("isle-cli", "release", "islec"), tool("isle-llc", "release")
    rules: Path = WORK / "running.isle"
    count_down: str = "(use std) (decl rec down (u32) u32) (rule 1 (down 0) 0) (rule (down n) (down (u32_wrapping_sub n 1)))\n"

    def row(label: str, command: Command) -> None:
        print(f"| {label} | | {min(run(command) for _ in range(5))} | |", flush=True)

    for size in (10, 1_000_000):
        rules.write_text(count_down)
        row(f"`islec eval`, {size:,} calls", [islec, "eval", rules, "-e", f"(down {size})"])
    for size in (10, 20_000):
        rules.write_text(count_down + "".join(f"(test t{number} (down {number % 50}) => 0)\n" for number in range(size)))
        row(f"`islec test`, {size:,} tests", [islec, "test", rules])
    clif: list[Path] = sorted((ROOT / "../shared/clif").glob("*/*.clif"))
    for files in (clif[:1], clif):
        row(f"`isle-llc run`, {len(files)} of the CLIF files", [llc, "run", *files])


def first_build() -> None:
    """What the generator and its libraries add to a clean build."""

    def build(source: str) -> Cost:
        folder: Path = WORK / "first-build"
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "src").mkdir(parents=True)
        (folder / "src/lib.rs").touch()
        (folder / "build.rs").write_text("fn main() {}")
        (folder / "Cargo.toml").write_text(f"[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[build-dependencies]\ncranelift-isle = {source}")
        run(["cargo", "fetch"], folder)
        return run(["cargo", "build"], folder)

    compare("First build of the generator", 1, lambda: build("'=0.135.12'"), lambda: build(f"{{ path = '{SHIM}' }}"))


ROWS: dict[str, Callable[[], None]] = {
    row.__name__.replace("_", "-"): row for row in (check, build_script, large_terms, stress, running, first_build, rebuild, instructions, rustc)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    chosen: list[str] = parser.parse_args().rows or list(ROWS)
    if unknown := set(chosen) - set(ROWS):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    print("| Work | cranelift-isle | islec | Ratio |\n|---|---|---|---|")
    for name in chosen:
        ROWS[name]()


if __name__ == "__main__":
    main()
