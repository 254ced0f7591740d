(method_declaration name: (_) @name body: (_) @body) @function
(constructor_declaration name: (_) @name body: (_) @body) @function
(destructor_declaration "~" @name name: (_) @name body: (_) @body) @function
(local_function_statement name: (_) @name body: (_) @body) @function
(operator_declaration "operator" @name operator: _ @name body: (_) @body) @function
(conversion_operator_declaration "operator" @name type: (_) @name body: (_) @body) @function
(property_declaration name: (_) @name value: (arrow_expression_clause) @body) @function
(indexer_declaration "this" @name value: (arrow_expression_clause) @body) @function
(accessor_declaration name: _ @name body: (_) @body) @function
(variable_declarator
  name: (_) @name
  [(lambda_expression body: (_) @body) (anonymous_method_expression (block) @body)]) @function
(lambda_expression body: (_) @body) @unnamed
(anonymous_method_expression (block) @body) @unnamed

(class_declaration name: (_) @name) @scope
(struct_declaration name: (_) @name) @scope
(interface_declaration name: (_) @name) @scope
(record_declaration name: (_) @name) @scope
(property_declaration name: (_) @name accessors: (_)) @scope
(indexer_declaration "this" @name accessors: (_)) @scope
(event_declaration name: (_) @name) @scope

(attribute_list) @decorator
[(comment) (documentation_comment) (preproc_region) (preproc_endregion) (preproc_pragma)] @comment
[(string_literal)
 (verbatim_string_literal)
 (raw_string_literal)
 (interpolated_string_expression)
 (character_literal)] @string

(block (_) @statement)
(switch_section (statement) @statement)
(global_statement) @statement

(variable_declarator name: (_) @binding)
(parameter name: (_) @binding)
(parameter_list name: (_) @binding)
(local_function_statement name: (_) @binding)
(foreach_statement left: (_) @pattern)
(catch_declaration name: (_) @binding)
(declaration_expression name: (_) @binding)
(declaration_pattern name: (_) @binding)
(from_clause name: (_) @binding)
(let_clause name: (_) @binding)
(implicit_parameter) @binding
(parenthesized_variable_designation) @pattern
(argument name: (_) @label)
(initializer_expression (assignment_expression left: (identifier) @label))
