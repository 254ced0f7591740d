(function_definition name: (identifier) @name body: (block) @body) @function
(assignment
  left: [(identifier) (attribute)] @name
  right: [(lambda body: (_) @body) (parenthesized_expression (lambda body: (_) @body))]) @function
(assignment right: (assignment right: (lambda))) @heading
(class_definition name: (identifier) @name) @scope

(comment) @comment
(line_continuation) @comment
(block (expression_statement . [(string) (concatenated_string)] .) @comment)
(decorator) @decorator
(string) @string
(block) @block

(assignment ":" @annotation type: (type) @annotation right: (_))
(assignment type: (type) !right) @annotation
(typed_parameter ":" @annotation type: (type) @annotation)
(typed_default_parameter ":" @annotation type: (type) @annotation)
(function_definition "->" @annotation return_type: (type) @annotation)
[(import_statement) (import_from_statement)] @annotation
