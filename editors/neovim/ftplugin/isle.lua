-- Editing options for ISLE, and the language server. `vim.g.islec` names the program, if it is
-- not `islec` on the PATH.

vim.bo.commentstring = ";; %s"
vim.bo.comments = ":;;;;,:;;,:;"
vim.bo.iskeyword = "33-39,42-58,60-63,65-126,128-255"
vim.bo.expandtab = true
vim.bo.shiftwidth = 2

---@type string
local program = vim.g.islec or "islec"
if vim.fn.executable(program) == 0 then
  return
end

-- One server finds the rule sets of every file, so all buffers share it.
local config = { name = "islec", cmd = { program, "lsp" }, root_dir = vim.fn.getcwd() }

---@type integer|nil
local client = vim.g.islec_client
if not (client and vim.lsp.get_client_by_id(client)) then
  -- Neovim has had `vim.lsp.start` since 0.8.
  client = (vim.lsp.start or vim.lsp.start_client)(config)
  vim.g.islec_client = client
end
if client then
  vim.lsp.buf_attach_client(0, client)
  vim.bo.omnifunc = "v:lua.vim.lsp.omnifunc"
end
