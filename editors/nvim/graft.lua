-- Starts Graft's language server for .rules files. Needs Neovim 0.11 and `graft` on the PATH.
vim.filetype.add({ extension = { rules = "graft" } })
vim.lsp.config("graft", { cmd = { "graft", "lsp" }, filetypes = { "graft" } })
vim.lsp.enable("graft")

vim.api.nvim_create_autocmd("FileType", {
  pattern = "graft",
  command = [[setlocal commentstring=#\ %s expandtab shiftwidth=2]],
})
