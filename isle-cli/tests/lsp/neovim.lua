-- A session in Cranelift's x64 rules, through the set-up in `editors/neovim`. It uses only the
-- editor's own commands, and works on Neovim 0.7 and later.

---@param what string
---@param happened fun(): boolean
local function wait_until(what, happened)
  assert(vim.wait(120000, happened, 20), "timed out waiting until " .. what)
end

---@param buffer integer
---@return string
local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), "\n")
end

---@return table[]
local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

--- Puts the cursor on the first call of a term.
---@param term string
local function go_to_call(term)
  vim.cmd("normal! gg")
  assert(vim.fn.search("(\\zs" .. term .. " ") > 0, "no call of " .. term)
end

---@param term string
---@return string
local function highlight_of_call(term)
  go_to_call(term)
  return vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col("."), 1), "name")
end

local function session()
  vim.cmd("edit " .. vim.fn.fnameescape(vim.env.LOWER))
  local lower = vim.api.nvim_get_current_buf()
  assert(highlight_of_call("x64_paddb") == "isleTerm")
  assert(highlight_of_call("if-let") == "isleKeyword")
  assert(highlight_of_call("rule") == "isleDefinition")
  wait_until("the server has started", function()
    local client = vim.lsp.get_client_by_id(vim.g.islec_client)
    return client ~= nil and client.initialized == true
  end)

  -- An error comes and goes, after characters of two and of four bytes.
  local faulty = "(; é (; 😀 ;) ;) (rule 99 (lower (iadd _ x _)) (no_such_term x))"
  vim.api.nvim_buf_set_lines(0, -1, -1, true, { faulty })
  assert(highlight_of_call("no_such_term") == "isleTerm")
  wait_until("the error comes", function() return #errors() > 0 end)
  local found = errors()[1]
  assert(#errors() == 1 and found.lnum == vim.fn.line("$") - 1, vim.inspect(errors()))
  assert(faulty:sub(found.col + 1, found.end_col) == "no_such_term", vim.inspect(found))
  vim.api.nvim_buf_set_lines(0, -2, -1, true, {})
  wait_until("the error goes", function() return #errors() == 0 end)

  -- With several places to offer, newer versions open a list instead of jumping.
  go_to_call("x64_paddb")
  vim.lsp.buf.definition()
  wait_until("the definitions are listed", function() return #vim.fn.getqflist() > 1 end)
  vim.cmd("cfirst")
  local other = vim.api.nvim_get_current_buf()
  assert(other ~= lower, "the definition is in another file")
  assert(vim.fn.getline("."):find("^%(decl x64_paddb "), vim.fn.getline("."))

  vim.api.nvim_set_current_buf(lower)
  go_to_call("put_in_xmm")
  vim.lsp.buf.rename("to_xmm_register")
  wait_until("the term is renamed", function() return text_of(lower):find("to_xmm_register") ~= nil end)
  vim.cmd("silent wall")
end

local finished, failure = pcall(session)
io.stderr:write(finished and "" or tostring(failure) .. "\n")
vim.cmd(finished and "qall!" or "cquit")
