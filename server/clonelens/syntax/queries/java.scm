(method_declaration name: (_) @name body: (_) @body) @function
(constructor_declaration name: (_) @name body: (_) @body) @function
(compact_constructor_declaration name: (_) @name body: (_) @body) @function
(static_initializer "static" @name (block) @body) @function
(variable_declarator name: (_) @name value: (lambda_expression body: (_) @body)) @function
(lambda_expression body: (_) @body) @unnamed

(class_declaration name: (_) @name) @scope
(interface_declaration name: (_) @name) @scope
(enum_declaration name: (_) @name) @scope
(record_declaration name: (_) @name) @scope
(enum_constant name: (_) @name body: (_)) @scope

[(line_comment) (block_comment)] @comment
[(string_literal) (character_literal)] @string
[(annotation) (marker_annotation)] @annotation @decorator

(block (_) @statement)
(constructor_body (_) @statement)
(switch_block_statement_group (statement) @statement)

(variable_declarator name: (_) @binding)
(formal_parameter name: (_) @binding)
(catch_formal_parameter name: (_) @binding)
(enhanced_for_statement name: (_) @binding)
(resource name: (_) @binding)
(instanceof_expression name: (_) @binding)
(type_pattern (identifier) @binding)
(lambda_expression parameters: [(identifier) (inferred_parameters)] @pattern)
