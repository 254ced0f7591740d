; inherits: ecmascript jsx
(field_definition
  property: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function

(formal_parameters (identifier) @binding)
