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

(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
