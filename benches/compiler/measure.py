"""Runs commands, and reports their times side by side."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parents[2]
WORK: Path = ROOT / "target" / "bench"
SETS: tuple[str, ...] = ("opt", "x64", "aarch64", "s390x", "riscv64", "pulley")

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    status: int

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s ({self.cpu_seconds:.3g} s CPU, {self.megabytes:.0f} MB)"


def run(command: Command, cwd: Path = ROOT, env: Mapping[str, str] | None = None, may_fail: bool = False) -> Cost:
    WORK.mkdir(parents=True, exist_ok=True)
    log: Path = WORK / f"log-{os.getpid()}"
    with log.open("w") as output:
        start: float = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env={**os.environ, **(env or {})}, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds: float = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode and not may_fail:
        raise SystemExit(f"{command[:4]} failed:\n{log.read_text()[-4000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, child.returncode)


def output_of(command: Command, cwd: Path = ROOT) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(label: str, rounds: int, peer: Callable[[], Cost], ours: Callable[[], Cost]) -> None:
    """Takes turns, and prints the quickest run of each."""
    runs: list[tuple[Cost, Cost]] = [(peer(), ours()) for _ in range(rounds)]
    report(label, min(first for first, _ in runs), min(second for _, second in runs))


def report(label: str, peer: Cost, ours: Cost) -> None:
    ratios: str = f"{peer.seconds / ours.seconds:.2f}x ({peer.cpu_seconds / ours.cpu_seconds:.2f}x CPU)"
    print(f"| {label} | {peer} | {ours} | {ratios} |", flush=True)


def tool(package: str, profile: str, name: str | None = None) -> Path:
    run(["cargo", "build", "-p", package, *(["--release"] if profile == "release" else [])])
    return ROOT / "target" / profile / (name or package)


def rule_files(name: str) -> list[str]:
    return output_of([tool("isle-corpus", "debug"), name]).splitlines()
