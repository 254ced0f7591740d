; inherits: c
(init_declarator declarator: (identifier) @name value: (lambda_expression body: (_) @body)) @function
(template_declaration) @heading

(class_specifier name: (_) @name body: (_)) @scope
(struct_specifier name: (_) @name body: (_)) @scope
(union_specifier name: (_) @name body: (_)) @scope
