(function_definition name: (_) @name body: (_) @body) @function
(method_declaration name: (_) @name body: (_) @body) @function
(property_hook (name) @name body: (_) @body) @function
(assignment_expression
  left: (_) @name
  right: [(anonymous_function body: (_) @body) (arrow_function body: (_) @body)]) @function
(anonymous_function body: (_) @body) @unnamed
(arrow_function body: (_) @body) @unnamed

(class_declaration name: (_) @name) @scope
(trait_declaration name: (_) @name) @scope
(enum_declaration name: (_) @name) @scope
(property_declaration (property_element name: (_) @name) (property_hook_list)) @scope

(comment) @comment
[(string) (encapsed_string) (heredoc) (nowdoc) (shell_command_expression)] @string
(text) @text
(attribute_list) @annotation @decorator
(simple_parameter type: (_) @annotation)

(program (statement) @statement)
(compound_statement (_) @statement)
(colon_block (_) @statement)
(case_statement (statement) @statement)
(default_statement (statement) @statement)

; Every variable is a local one, but for the superglobals.
((variable_name) @binding (#not-match? @binding "^.(_[A-Z]|GLOBALS)"))
(global_declaration (variable_name) @unbound)
