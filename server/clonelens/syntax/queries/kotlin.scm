(function_declaration name: (_) @name (function_body) @body) @function
(secondary_constructor "constructor" @name (block) @body) @function
(anonymous_initializer "init" @name (block) @body) @function
(getter "get" @name (function_body) @body) @function
(setter "set" @name (function_body) @body) @function
(property_declaration
  (variable_declaration . (identifier) @name)
  [(lambda_literal) @body (anonymous_function (function_body) @body)]) @function
(lambda_literal) @body @unnamed
(anonymous_function (function_body) @body) @unnamed

(class_declaration name: (_) @name) @scope
(object_declaration name: (_) @name) @scope
(property_declaration (variable_declaration . (identifier) @name) [(getter) (setter)]) @scope

[(line_comment) (block_comment)] @comment
[(string_literal) (multiline_string_literal) (character_literal)] @string
(annotation) @annotation @decorator
(variable_declaration ":" @annotates_rest)

(source_file (_) @statement)
(block (_) @statement)
(lambda_literal (statement) @statement)

(variable_declaration . (identifier) @binding)
(parameter . (identifier) @binding)
(function_declaration name: (_) @binding)
(catch_block (identifier) @binding)
(setter (identifier) @binding)
(value_argument . (identifier) @label "=")
