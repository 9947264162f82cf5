autocmd BufRead,BufNewFile *.isle set filetype=isle
