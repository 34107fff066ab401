#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void tw_error_set(tw_error *error, tw_code code, const char *format, ...) {
    if (!error) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
}
