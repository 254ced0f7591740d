; Comments, strings and directives come from the preprocessor pass.
(function_definition declarator: (_) @declarator body: (_) @body) @function
