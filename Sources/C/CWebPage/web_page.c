#include "web_page.h"
