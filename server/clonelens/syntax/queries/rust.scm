(function_item name: (_) @name body: (_) @body) @function
(let_declaration pattern: (identifier) @name value: (closure_expression body: (_) @body)) @function
(closure_expression body: (_) @body) @unnamed

(impl_item type: (_) @name) @scope
(trait_item name: (_) @name) @scope
(mod_item name: (_) @name body: (_)) @scope

; Macros such as cfg_if! wrap ordinary items, and a macro's own rules may define functions.
(macro_rule right: (token_tree) @embedded (#match? @embedded "fn [$a-z_]"))
(macro_invocation (token_tree . "{") @embedded (#match? @embedded "fn [a-z_]"))

[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
(attribute_item) @decorator @annotation
(use_declaration) @annotation
(let_declaration ":" @annotation type: (_) @annotation)

(block (_) @statement)

(let_declaration pattern: (_) @pattern)
(let_condition pattern: (_) @pattern)
(for_expression pattern: (_) @pattern)
(parameter pattern: (_) @pattern)
(closure_parameters (_pattern) @pattern)
(match_pattern . (_) @pattern)
(field_initializer field: (_) @label)
(field_pattern name: (field_identifier) @label)
(macro_invocation macro: (_) @label)
[(shorthand_field_identifier) (shorthand_field_initializer)] @shorthand
