; inherits: ecmascript
(field_definition
  property: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function

(jsx_text) @text
