(function_declaration name: (_) @name body: (_) @body) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name
  body: (_) @body) @function
(short_var_declaration
  left: (expression_list . (_) @name .)
  right: (expression_list . (func_literal body: (_) @body) .)) @function
(assignment_statement
  left: (expression_list . (_) @name .)
  right: (expression_list . (func_literal body: (_) @body) .)) @function
(var_spec . name: (_) @name value: (expression_list . (func_literal body: (_) @body) .)) @function
(keyed_element key: (_) @name value: (literal_element (func_literal body: (_) @body))) @function
(func_literal body: (_) @body) @unnamed

(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string

(statement_list (_) @statement)

(short_var_declaration left: (_) @pattern)
(range_clause left: (_) @pattern ":=")
(receive_statement left: (_) @pattern ":=")
(type_switch_statement alias: (_) @pattern)
(parameter_declaration (identifier) @binding)
(variadic_parameter_declaration name: (_) @binding)
(var_spec (identifier) @binding)
(const_spec (identifier) @binding)
(keyed_element key: (literal_element (identifier) @label))
(qualified_type package: (_) @label)
