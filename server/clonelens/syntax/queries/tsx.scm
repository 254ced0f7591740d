; inherits: typescript
(jsx_text) @text
