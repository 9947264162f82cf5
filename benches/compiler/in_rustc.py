"""Measures rustc on generated code alone.

The host is a stand-in, the same for both generators: every primitive is an integer, extern enums
are generated like any other, and every extern is a call that the optimiser cannot see into.
"""

import re
from pathlib import Path

from measure import SETS, WORK, Cost, output_of, report, rule_files, run, tool

BUILT_IN: re.Pattern[str] = re.compile(r"bool|[ui](8|16|32|64|128|size)")

PRELUDE: str = """
extern crate alloc;
pub mod g { include!(env!("RULES")); }
use g::*;
pub struct Host;
const MAX_ISLE_RETURNS: usize = 8;
type ConstructorVec<T> = Vec<T>;
#[inline(never)]
fn unknown<T>(_: &dyn Sync) -> T {
    fn never<T>() -> T { unreachable!() }
    std::hint::black_box(never as fn() -> T)()
}
"""


def self_contained(name: str) -> str:
    rules: str = "\n".join(re.sub(r";.*", "", Path(file).read_text()) for file in rule_files(name))
    rules = re.sub(r"extern\s+\(enum\s*\)", "(enum (Opaque (bits u64)))", rules)
    return re.sub(r"(\(type\s+\S+)(\s+(extern|nodebug))+", r"\1", rules)


def implement(method: re.Match[str]) -> str:
    return f"{method[1]} {{ unknown(&({''.join(f'{arg},' for arg in re.findall(r'(arg[0-9]+) :', method[1]))})) }}"


def host(rules: str, code: str, entry: str) -> str:
    primitives: set[str] = {name for name in re.findall(r"\(primitive\s+(\w+)\)", rules) if not BUILT_IN.fullmatch(name)}
    aliases: dict[str, str] = dict(re.findall(r"\(type\s+(\w+)\s+\(primitive\s+(\w+)\)", rules))
    constants: dict[str, str] = dict(re.findall(r"\(extern\s+const\s+\$(\w+)\s+(\w+)\)", rules))
    (members,) = re.findall(r"pub trait Context \{(.*)\}", code)
    members = re.sub(r"(type \w+) : .*?Output = (.*?) > ;", r"\1 = ContextIterWrapper<Vec<\2>, Self>;", members)
    members = re.sub(r"(fn [^;]*);", implement, members)
    (params,) = re.findall(rf"pub fn constructor_{entry} < C : Context > \(ctx : & mut C , \w+ : (\w+)", code)
    sink: str = ", &mut Vec::new()" if entry == "simplify" else ""
    return "\n".join([
        PRELUDE,
        *(f"pub type {name} = i64;" for name in sorted(primitives)),
        *(f"const {name}: {aliases.get(ty, ty)} = {number};" for number, (name, ty) in enumerate(constants.items())),
        f"impl Context for Host {{ {members} }}",
        f"pub fn entry(input: {params}) {{ std::hint::black_box(constructor_{entry}(&mut Host, input{sink})); }}",
    ])


def rustc() -> None:
    """A clean compile of each set, beside both forms of the peer's code."""
    generator: Path = tool("isle-bench-compiler", "release")
    for name in SETS:
        folder: Path = WORK / f"rustc-{name}"
        folder.mkdir(parents=True, exist_ok=True)
        rules: str = self_contained(name)
        (folder / "rules.isle").write_text(rules)
        forms: dict[str, str] = {form: output_of([generator, form, "rules.isle"], folder) for form in ("islec", "peer", "peer-split")}
        (folder / "host.rs").write_text(host(rules, forms["islec"], "simplify" if name == "opt" else "lower"))
        for profile, flag in (("debug", "-Cdebuginfo=2"), ("release", "-Copt-level=3")):
            costs: dict[str, Cost] = {}
            for form, code in forms.items():
                # The peer splits only multi terms, which most sets lack.
                if form != "peer-split" or code != forms["peer"]:
                    (folder / f"{form}.rs").write_text(code)
                    command: list[str] = ["rustc", "host.rs", "--edition=2021", "--crate-type=lib", "--cap-lints=allow", flag]
                    costs[form] = run(command, folder, {"RULES": f"{form}.rs"})
            ours: Cost = costs.pop("islec")
            for form, cost in costs.items():
                report(f"rustc on `{name}`, {profile}{', peer split' if form == 'peer-split' else ''}", cost, ours)
