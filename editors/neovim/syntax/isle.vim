" ISLE, for Vim and Neovim.

if exists("b:current_syntax")
  finish
endif

syntax iskeyword 33-39,42-58,60-63,65-126,128-255
syntax sync fromstart

" Of two matches that start at one place, the later wins.
syntax match isleTerm "(\@1<=\k\+"
syntax match isleType "\<\u\k*"
syntax match isleConstant "\<\$\k\+"
syntax match isleNumber "\<\%(-\=\d\|#[xb]\)\k*"
syntax match isleOperator "@\|\<=>\>\|\<_\>"
syntax match isleKeyword "(\@1<=\%(let\|match\|if-let\|if\|when\|unless\|and\|or\|comm\|enum\|struct\|primitive\|ref\|region\|within\|stub\|via\|fails\|provide\|require\)\>"
syntax match isleDefinition "\%(^(\)\@1<=\%(rule\|decl\|type\|extractor\|extern\|convert\|commutative\|region\|use\|test\|allow\|warn\|deny\|spec\|model\|form\|instantiate\|attr\|macro\|state\)\>" nextgroup=isleModifier skipwhite
syntax match isleModifier "\%(pure\|multi\|partial\|rec\|constructor\|extractor\|const\|infallible\)\>" contained nextgroup=isleModifier skipwhite
syntax keyword isleStorage extern nodebug once contained
syntax match isleTypeName "\%(^(type\s\+\)\@20<=\k\+\%(\s\+\%(extern\|nodebug\|once\)\>\)*" contains=isleStorage
syntax keyword isleBoolean true false #t #f
syntax keyword isleType bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize

syntax match isleComment ";.*" contains=@Spell
" `(;;` is a parenthesis and a line comment, unless it is `(;;)`.
syntax region isleBlockComment matchgroup=isleBlockComment start="(;\%(;\%([^)]\|$\)\)\@!" end=";)" contains=isleInnerComment,@Spell
syntax region isleInnerComment matchgroup=isleInnerComment start="(;" end=";)" contained contains=isleInnerComment

highlight default link isleTerm Function
highlight default link isleType Type
highlight default link isleTypeName Type
highlight default link isleConstant Constant
highlight default link isleNumber Number
highlight default link isleBoolean Boolean
highlight default link isleOperator Operator
highlight default link isleKeyword Keyword
highlight default link isleDefinition Statement
highlight default link isleModifier StorageClass
highlight default link isleStorage StorageClass
highlight default link isleComment Comment
highlight default link isleBlockComment Comment
highlight default link isleInnerComment Comment

let b:current_syntax = "isle"
