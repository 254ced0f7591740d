(function_definition name: (identifier) @name body: (block) @body) @function
(assignment
  left: [(identifier) (attribute)] @name
  right: [(lambda body: (_) @body) (parenthesized_expression (lambda body: (_) @body))]) @function
(assignment right: (assignment right: (lambda))) @heading
(lambda body: (_) @body) @unnamed
(class_definition name: (identifier) @name) @scope

(comment) @comment
(line_continuation) @comment
(block (expression_statement . [(string) (concatenated_string)] .) @comment)
(decorator) @decorator
(string) @string
(block) @indented

(assignment ":" @annotation type: (type) @annotation right: (_))
(assignment type: (type) !right) @annotation
(typed_parameter ":" @annotation type: (type) @annotation)
(typed_default_parameter ":" @annotation type: (type) @annotation)
(function_definition "->" @annotation return_type: (type) @annotation)
[(import_statement) (import_from_statement)] @annotation

(module (_) @statement)
(block (_) @statement)

(assignment left: (identifier) @binding)
(for_statement left: (identifier) @binding)
(for_in_clause left: (identifier) @binding)
(named_expression name: (_) @binding)
(function_definition name: (_) @binding)
(pattern_list (identifier) @binding)
(tuple_pattern (identifier) @binding)
(list_pattern (identifier) @binding)
(list_splat_pattern (identifier) @binding)
(dictionary_splat_pattern (identifier) @binding)
(parameters (identifier) @binding)
(lambda_parameters (identifier) @binding)
(default_parameter name: (_) @binding)
(typed_default_parameter name: (_) @binding)
(typed_parameter . (identifier) @binding)
(case_pattern (dotted_name . (identifier) @binding .))
[(as_pattern_target) (splat_pattern)] @pattern
(global_statement (identifier) @unbound)
(nonlocal_statement (identifier) @unbound)
(keyword_argument name: (_) @label)
