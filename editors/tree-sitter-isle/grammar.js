/// <reference types="tree-sitter-cli/dsl" />
// @ts-check

// Like the compiler's own grammar, this one knows S-expressions only. The queries tell the
// forms apart.

/** @type {string} */
const LETTER = "[^\\s();@]";

module.exports = grammar({
  name: "isle",
  extras: () => [/[\s\uFEFF]/],
  rules: {
    source_file: ($) => repeat($._item),
    _item: ($) =>
      choice($.list, $.constant, $.number, $.string, $.name, "@", $.line_comment, $.block_comment, $._commented_list),

    list: ($) => seq("(", repeat($._item), ")"),
    // `(;;` is a parenthesis and a line comment, unless it is `(;;)`.
    _commented_list: ($) => alias($._list_after_comment, $.list),
    _list_after_comment: ($) =>
      seq(alias(/\(;;([^)\r\n][^\r\n]*|\r?\n)/, $.line_comment), repeat($._item), ")"),

    constant: () => new RegExp(`\\$${LETTER}*`),
    number: () => new RegExp(`(-?[0-9]|#[xb])${LETTER}*`),
    // A string ends with its line at the latest.
    string: () => /"([^"\\\r\n]|\\[^\r\n])*"?/,
    name: () => new RegExp(`[^\\s();@"]${LETTER}*`),

    line_comment: () => /;[^\r\n]*/,
    block_comment: ($) => seq("(;", repeat(choice($._inner_comment, /[^;(]+/, /[;(]/)), ";)"),
    _inner_comment: ($) => seq("(;", repeat(choice($._inner_comment, /[^;(]+/, /[;(]/)), ";)"),
  },
});
