; Where two patterns capture one node, the later wins.
; A test keeps the lists of keywords in step with the compiler's table of forms.

(name) @variable
(list . (name) @function)

((name) @type
  (#match? @type "^([A-Z].*|bool|str|f32|f64|[ui](8|16|32|64|128|size))$"))

((name) @constant.builtin
  (#any-of? @constant.builtin "true" "false" "#t" "#f" "_"))

(list . (name) @keyword
  (#any-of? @keyword "and" "comm" "cost" "derive" "enum" "fails" "if" "if-let" "length" "let" "list" "map" "match" "never" "not" "or" "primitive" "provide" "range" "ref" "region" "require" "rewrite" "struct" "stub" "switch" "unless" "via" "when" "with" "within"))

(source_file (list . (name) @keyword))

(source_file
  (list (_) (name) @keyword.storage
    (#any-of? @keyword.storage "always" "cheapest" "const" "constructor" "extern" "extractor" "infallible" "multi" "nodebug" "once" "partial" "pure" "rec")))

((name) @operator
  (#any-of? @operator "=>" ".."))

(constant) @constant
(number) @constant.numeric
(string) @string
"@" @operator
["(" ")"] @punctuation.bracket
[(line_comment) (block_comment)] @comment
