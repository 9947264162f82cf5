" ISLE, for Vim and Neovim.

if exists("b:current_syntax")
  finish
endif

syntax iskeyword 33-39,42-58,60-63,65-126,128-255
syntax sync fromstart

" A test keeps these lists in step with the compiler's table of forms.
let s:definitions = 'allow\|attr\|commutative\|convert\|decl\|deny\|extern\|extractor\|form\|import\|instantiate\|macro\|model\|region\|rule\|spec\|state\|test\|type\|use\|warn'
let s:keywords = 'and\|comm\|cost\|derive\|enum\|fails\|if\|if-let\|length\|let\|list\|map\|match\|never\|not\|or\|primitive\|provide\|range\|ref\|region\|require\|rewrite\|struct\|stub\|switch\|unless\|via\|when\|with\|within'
let s:flags = 'always\|cheapest\|const\|constructor\|extern\|extractor\|infallible\|multi\|nodebug\|once\|partial\|pure\|rec'

" Of two matches that start at one place, the later wins.
syntax match isleTerm "(\@1<=\k\+"
syntax match isleType "\<\u\k*"
syntax match isleConstant "\<\$\k\+"
syntax match isleNumber "\<\%(-\=\d\|#[xb]\)\k*"
syntax match isleOperator "@\|\<=>\>\|\<_\>\|\<\.\."
execute 'syntax match isleKeyword "(\@1<=\%(' . s:keywords . '\)\>"'
execute 'syntax match isleDefinition "\%(^(\)\@1<=\%(' . s:definitions . '\)\>"'
" A flag stands in a definition's first line, before any inner list.
execute 'syntax match isleFlag "\%(^([^(;]*\s\)\@200<=\%(' . s:flags . '\)\>"'
syntax keyword isleBoolean true false #t #f
syntax keyword isleType bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 str

" A string ends with its line at the latest. A quote inside a name starts none.
syntax region isleString start=+\k\@1<!"+ skip=+\\.+ end=+"\|$+ contains=isleEscape
syntax match isleEscape "\\\%(x\x\x\|u{\x\+}\|.\)" contained

syntax match isleComment ";.*" contains=@Spell
" `(;;` is a parenthesis and a line comment, unless it is `(;;)`.
syntax region isleBlockComment matchgroup=isleBlockComment start="(;\%(;\%([^)]\|$\)\)\@!" end=";)" contains=isleInnerComment,@Spell
syntax region isleInnerComment matchgroup=isleInnerComment start="(;" end=";)" contained contains=isleInnerComment

highlight default link isleTerm Function
highlight default link isleType Type
highlight default link isleConstant Constant
highlight default link isleNumber Number
highlight default link isleString String
highlight default link isleEscape SpecialChar
highlight default link isleBoolean Boolean
highlight default link isleOperator Operator
highlight default link isleKeyword Keyword
highlight default link isleDefinition Statement
highlight default link isleFlag StorageClass
highlight default link isleComment Comment
highlight default link isleBlockComment Comment
highlight default link isleInnerComment Comment

let b:current_syntax = "isle"
