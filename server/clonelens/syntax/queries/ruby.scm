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
(call method: (_) @callee block: (_ body: (_) @body) @unnamed)
(call method: (_) @callee arguments: (argument_list (lambda body: (_ body: (_) @body)) @unnamed))
(lambda body: (_ body: (_) @body)) @unnamed

(class name: (_) @name) @scope
(module name: (_) @name) @scope

(comment) @comment
[(string) (bare_string) (bare_symbol) (simple_symbol) (delimited_symbol) (regex) (subshell) (character)] @string
(heredoc_body) @text

(program (_) @statement)
(body_statement (_) @statement)
(block_body (_) @statement)
(then (_) @statement)
(else (_) @statement)
(do (_) @statement)
(begin (_) @statement)
(ensure (_) @statement)

(assignment left: (identifier) @binding)
(operator_assignment left: (identifier) @binding)
(left_assignment_list (identifier) @binding)
(destructured_left_assignment (identifier) @binding)
(for pattern: (identifier) @binding)
(method_parameters (identifier) @binding)
(block_parameters (identifier) @binding)
(lambda_parameters (identifier) @binding)
(optional_parameter name: (_) @binding)
(keyword_parameter name: (_) @binding)
[(splat_parameter)
 (hash_splat_parameter)
 (block_parameter)
 (destructured_parameter)
 (rest_assignment)
 (exception_variable)] @pattern
[(hash_key_symbol) (instance_variable) (class_variable)] @label
