#include "web_page.h"

static const unsigned char html[] = {
#embed "page/page.html" suffix(,)
    0};

static const unsigned char style[] = {
#embed "page/page.css" suffix(,)
#embed "page/records.css" suffix(,)
#embed "page/status.css" suffix(,)
    0};

// The scripts share one scope, and run in this order. scripts/lint-page reads this list.
static const unsigned char script[] = {
#embed "page/basics.js" suffix(,)
#embed "page/requests.js" suffix(,)
#embed "page/unread.js" suffix(,)
#embed "page/differences.js" suffix(,)
#embed "page/charts.js" suffix(,)
#embed "page/card.js" suffix(,)
#embed "page/records.js" suffix(,)
#embed "page/inputs.js" suffix(,)
#embed "page/panels.js" suffix(,)
#embed "page/feeds.js" suffix(,)
#embed "page/sinks.js" suffix(,)
#embed "page/layout.js" suffix(,)
#embed "page/graph.js" suffix(,)
#embed "page/views.js" suffix(,)
#embed "page/keys.js" suffix(,)
#embed "page/connection.js" suffix(,)
    0};

const char *const web_page_html = (const char *)html;
const char *const web_page_style = (const char *)style;
const char *const web_page_script = (const char *)script;
