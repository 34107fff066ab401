/* Reporting a failed call. */
#ifndef TW_BASE_ERROR_H
#define TW_BASE_ERROR_H

#include <thalweg/common.h>

/* Fills in `error`, if there is one. */
void tw_error_set(tw_error *error, tw_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, as an expression whose value is the code: `return TW_FAIL(error, TW_ERROR_INPUT, ...)`. */
#define TW_FAIL(error, code, ...) (tw_error_set(error, code, __VA_ARGS__), (code))

static inline tw_code tw_out_of_memory(tw_error *error) {
    return TW_FAIL(error, TW_ERROR_MEMORY, "out of memory; use fewer rows or columns, or a larger machine");
}

/* Returns from the calling function if `call` fails. */
#define TW_TRY(call)                                                                                         \
    do {                                                                                                     \
        const tw_code tried = (call);                                                                        \
        if (tried != TW_OK) {                                                                                \
            return tried;                                                                                    \
        }                                                                                                    \
    } while (0)

#endif
