; Where two patterns capture one node, the later wins.

(name) @variable
(list . (name) @function)

((name) @type
  (#match? @type "^([A-Z].*|bool|[ui](8|16|32|64|128|size))$"))

((name) @constant.builtin
  (#any-of? @constant.builtin "true" "false" "#t" "#f" "_"))

(list . (name) @keyword
  (#any-of? @keyword
    "let" "match" "if-let" "if" "when" "unless" "and" "or" "comm" "enum" "struct" "primitive"
    "ref" "region" "within" "stub" "via" "fails" "provide" "require"))

(source_file (list . (name) @keyword))

(source_file
  (list (name) @keyword
    (#any-of? @keyword
      "pure" "multi" "partial" "rec" "constructor" "extractor" "const" "infallible" "extern"
      "nodebug" "once" "always" "=>")))

(constant) @constant
(number) @constant.numeric
"@" @operator
["(" ")"] @punctuation.bracket
[(line_comment) (block_comment)] @comment
