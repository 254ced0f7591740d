(method name: (_) @name body: (_) @body) @function
(singleton_method name: (_) @name body: (_) @body) @function
(assignment left: (_) @name right: (lambda body: (_ body: (_) @body))) @function
(assignment
  left: (_) @name
  right: (call method: (identifier) @_maker block: (_ body: (_) @body))
  (#any-of? @_maker "lambda" "proc")) @function
(call
  method: (identifier) @_maker
  arguments: (argument_list . (_) @name)
  block: (_ body: (_) @body)
  (#eq? @_maker "define_method")) @function

(class name: (_) @name) @scope
(module name: (_) @name) @scope

(comment) @comment
[(string) (bare_string) (bare_symbol) (simple_symbol) (delimited_symbol) (regex) (subshell) (character)] @string
(heredoc_body) @text
