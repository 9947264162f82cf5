// Runs the grammar in the tokenizer that VS Code uses.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, Registry, parseRawGrammar } from "vscode-textmate";

const GRAMMAR = "isle.tmLanguage.json";
const wasm: Buffer = readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const registry = new Registry({
  onigLib: loadWASM(wasm).then(() => ({ createOnigScanner, createOnigString })),
  loadGrammar: async () => parseRawGrammar(readFileSync(GRAMMAR, "utf8"), GRAMMAR),
});

/** The scope of the first `word` in a line, without `.isle`. */
async function scope(line: string, word: string): Promise<string | undefined> {
  const grammar = await registry.loadGrammar("source.isle");
  const at: number = line.indexOf(word);
  const token = grammar?.tokenizeLine(line, INITIAL).tokens.find((found) => found.endIndex > at);
  return token?.scopes.at(-1)?.replace(".isle", "");
}

const CASES: [line: string, word: string, scope: string][] = [
  ["(rule 1 (f $I8) x)", "rule", "keyword.other"],
  ["(rule -1 (f $I8) x)", "-1", "constant.numeric"],
  ["(rule 1 (f $I8) x)", "f", "entity.name.function"],
  ["(rule 1 (f $I8) x)", "$I8", "variable.other.constant"],
  ["(rule (f x2) (if-let y x2) y)", "2", "source"],
  ["(rule (f x) (if-let y x) y)", "if-let", "keyword.control"],
  ["(rule (f x) (iffy x))", "iffy", "entity.name.function"],
  ["(decl pure partial g (u8) Reg)", "partial", "storage.modifier"],
  ["(type T extern (enum A))", "extern", "storage.modifier"],
  ["(rule (f pure) pure)", "pure", "source"],
  ["(decl pure partial g (u8) Reg)", "u8", "entity.name.type"],
  ['(f "a \\" ; b" c)', "b", "string.quoted.double"],
  ['(f "a \\" ; b" c)', "c", "source"],
  ["(list a ..rest)", "..", "keyword.operator"],
  ["(f -0.5e9)", "e9", "constant.numeric"],
  ["(; a (; b ;) c ;) d", "c", "comment.block"],
  ["(; a (; b ;) c ;) d", "d", "source"],
  ["(;;) d", "d", "source"],
  ["(;; a ;) d", "d", "comment.line.semicolon"],
];

for (const [line, word, expected] of CASES) {
  test(`${word} in ${line}`, async () => assert.equal(await scope(line, word), expected));
}
