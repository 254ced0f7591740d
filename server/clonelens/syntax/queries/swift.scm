(function_declaration name: _ @name body: (_) @body) @function
(init_declaration "init" @name body: (_) @body) @function
(deinit_declaration "deinit" @name body: (_) @body) @function
(property_declaration name: (_) @name computed_value: (computed_property (statements)) @body) @function
(subscript_declaration "subscript" @name (computed_property (statements)) @body) @function
(computed_getter (getter_specifier) @name (statements) @body) @function
(computed_setter (setter_specifier) @name (statements) @body) @function
(willset_clause "willSet" @name (statements) @body) @function
(didset_clause "didSet" @name (statements) @body) @function
(property_declaration name: (_) @name value: (lambda_literal (statements) @body)) @function
(lambda_literal (statements) @body) @unnamed

(class_declaration name: (_) @name) @scope
(property_declaration name: (_) @name [(computed_property) (willset_didset_block)]) @scope
(subscript_declaration "subscript" @name) @scope

[(comment) (multiline_comment)] @comment
[(line_string_literal) (multi_line_string_literal) (raw_string_literal) (regex_literal)] @string
(type_annotation) @annotation
(attribute) @annotation @decorator

(source_file (_) @statement)
(statements (_) @statement)

(property_declaration name: (_) @pattern)
(for_statement item: (_) @pattern)
(pattern bound_identifier: (_) @binding)
(pattern (value_binding_pattern) (pattern) @pattern)
(if_statement bound_identifier: (_) @binding)
(guard_statement bound_identifier: (_) @binding)
(while_statement bound_identifier: (_) @binding)
(parameter name: (simple_identifier) @binding)
(lambda_parameter name: (simple_identifier) @binding)
(parameter external_name: (_) @label)
(value_argument_label) @label
