#include <thalweg/common.h>

const char *tw_status_name(tw_status status) {
    static const char *const names[] = {
        [TW_CONVERGED] = "converged", [TW_NO_MINIMUM] = "no-minimum",   [TW_LIMIT] = "limit",
        [TW_STALLED] = "stalled",     [TW_INTERRUPTED] = "interrupted",
    };
    return names[status];
}

const char *tw_version(void) {
    return TW_VERSION;
}
