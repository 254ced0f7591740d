; What JavaScript and TypeScript share.
(function_declaration name: (_) @name body: (_) @body) @function
(generator_function_declaration name: (_) @name body: (_) @body) @function
(method_definition name: (_) @name body: (_) @body) @function
(class_static_block "static" @name body: (_) @body) @function
(function_expression name: (_) @name body: (_) @body) @function

(variable_declarator
  name: (identifier) @name
  value: [(arrow_function body: (_) @body)
          (function_expression !name body: (_) @body)
          (generator_function body: (_) @body)]) @function
(assignment_expression
  left: (_) @name
  right: [(arrow_function body: (_) @body)
          (function_expression !name body: (_) @body)
          (generator_function body: (_) @body)]) @function
(pair
  key: (_) @name
  value: [(arrow_function body: (_) @body)
          (function_expression !name body: (_) @body)
          (generator_function body: (_) @body)]) @function
(export_statement
  "default" @name
  value: [(arrow_function body: (_) @body)
          (function_expression !name body: (_) @body)
          (generator_function body: (_) @body)]) @function

; Bound through a wrapper, as in `const save = useCallback(() => {...})`, but not `items.map(...)`.
(variable_declarator
  name: (identifier) @name
  value: (call_expression
    function: (_) @_wrapper
    arguments: (arguments . [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]))
  (#match? @_wrapper "^(React[.])?[A-Za-z_$]+$")) @function

(arrow_function body: (_) @body) @unnamed
(function_expression !name body: (_) @body) @unnamed
(generator_function body: (_) @body) @unnamed

(class_declaration name: (_) @name) @scope
(class name: (_) @name) @scope

(comment) @comment
[(string) (template_string) (regex)] @string
(decorator) @decorator

(program (_) @statement)
(statement_block (_) @statement)
(switch_case (statement) @statement)
(switch_default (statement) @statement)

(variable_declarator name: (identifier) @binding)
(function_declaration name: (_) @binding)
(arrow_function parameter: (_) @binding)
(catch_clause parameter: (identifier) @binding)
(for_in_statement kind: _ left: (identifier) @binding)
(array_pattern (identifier) @binding)
(rest_pattern (identifier) @binding)
(assignment_pattern left: (identifier) @binding)
(pair_pattern value: (identifier) @binding)
(shorthand_property_identifier_pattern) @binding @shorthand
(shorthand_property_identifier) @shorthand
(pair key: (property_identifier) @label)
(pair_pattern key: (property_identifier) @label)
