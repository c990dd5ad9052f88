// The files in ../page, as text.

// The document. It has the placeholders {{nonce}}, {{style}} and {{script}}.
extern const char *const web_page_html;
extern const char *const web_page_style;
// All scripts, joined into one module.
extern const char *const web_page_script;
