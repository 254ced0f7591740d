; inherits: ecmascript
(public_field_definition
  name: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]) @function

(abstract_class_declaration name: (_) @name) @scope
(internal_module name: (_) @name) @scope

[(type_annotation)
 (type_predicate_annotation)
 (asserts_annotation)
 (type_arguments)
 (type_parameters)
 (type_alias_declaration)
 (interface_declaration)] @annotation
["as" "satisfies"] @annotates_rest
(non_null_expression "!" @annotation)
(optional_parameter "?" @annotation)

(required_parameter pattern: (identifier) @binding)
(optional_parameter pattern: (identifier) @binding)
