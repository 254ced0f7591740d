-- Works as a user would, and prints what it saw as JSON. Any wait that runs out is an error.
local seen = {}

local function await(what, find)
  local found
  assert(vim.wait(60000, function()
    found = find()
    return found ~= nil and found ~= false
  end, 20), "never saw " .. what)
  return found
end

local function await_file(ending)
  await(ending, function() return vim.endswith(vim.api.nvim_buf_get_name(0), ending) end)
end

local function back_to_the_paste()
  vim.cmd.buffer("payments.py")
  vim.api.nvim_win_set_cursor(0, { 2, 6 })
end

local function act(title)
  back_to_the_paste()
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return vim.startswith(action.title, title) end })
end

vim.ui.select = function(items, options, choose)
  seen.offered = vim.tbl_map(options.format_item, items)
  choose(items[1], 1)
end

vim.cmd.edit("payments.py")
local payments = vim.api.nvim_get_current_buf()
await("the server", function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
vim.cmd.read("../paste.py")
seen.warning = await("the warning", function() return vim.diagnostic.get(payments)[1] end)
seen.lens = await("the lens", function() return vim.lsp.codelens.get({ bufnr = payments })[1] end).lens.command.title

back_to_the_paste()
local position = vim.lsp.util.make_position_params(0, "utf-8")
seen.hover = select(2, next(vim.lsp.buf_request_sync(0, "textDocument/hover", position, 60000))).result.contents.value

vim.lsp.codelens.run()
await_file("billing.py")
act("Find clones")
await_file("billing.py")
act("Compare with")
await_file(".diff")
seen.diff = vim.api.nvim_get_current_line()

vim.cmd.bwipeout("billing.py")
vim.fn.writefile(vim.fn.readfile("billing.py"), "closed.py")
act("Scan the workspace")
await("a warning in a closed file", function() return vim.diagnostic.get(vim.fn.bufadd("closed.py"))[1] end)

vim.fn.delete("billing.py")
vim.fn.delete("closed.py")
await("the warning go", function() return #vim.diagnostic.get(payments) == 0 end)
io.stdout:write(vim.json.encode(seen))
