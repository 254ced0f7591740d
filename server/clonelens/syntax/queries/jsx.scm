(jsx_text) @text @markup @prose
[(jsx_element) (jsx_self_closing_element)] @markup
(jsx_element [(jsx_expression) (html_character_reference)] @markup)
(jsx_element (jsx_expression) @spacer (#any-of? @spacer "{' '}" "{\" \"}"))
(jsx_attribute . (_) @label)
(jsx_opening_element name: (identifier) @label (#match? @label "^[a-z]"))
(jsx_closing_element name: (identifier) @label (#match? @label "^[a-z]"))
(jsx_self_closing_element name: (identifier) @label (#match? @label "^[a-z]"))
