#include <thalweg/fit.h>
#include <thalweg/minimize.h>

const char *tw_status_name(tw_status status) {
    static const char *const names[] = {
        [TW_CONVERGED] = "converged", [TW_NO_MINIMUM] = "no-minimum", [TW_INFEASIBLE] = "infeasible",
        [TW_LIMIT] = "limit",         [TW_STALLED] = "stalled",       [TW_INTERRUPTED] = "interrupted",
        [TW_TRAINED] = "trained",
    };
    return names[status];
}

const char *tw_method_name(tw_method method) {
    static const char *const names[] = {
        [TW_METHOD_AUTO] = "auto",
        [TW_METHOD_NORMAL] = "normal",
        [TW_METHOD_QR] = "qr",
        [TW_METHOD_LBFGS] = "lbfgs",
        [TW_METHOD_RANDOM] = "random",
        [TW_METHOD_GD] = "gd",
        [TW_METHOD_MOMENTUM] = "momentum",
        [TW_METHOD_CG] = "cg",
        [TW_METHOD_NEWTON] = "newton",
        [TW_METHOD_TRUST_REGION] = "trust-region",
        [TW_METHOD_BFGS] = "bfgs",
        [TW_METHOD_NELDER_MEAD] = "nelder-mead",
        [TW_METHOD_INTERIOR] = "interior",
        [TW_METHOD_SGD] = "sgd",
        [TW_METHOD_ADAM] = "adam",
        [TW_METHOD_SQP] = "sqp",
    };
    return (size_t)method < sizeof names / sizeof *names ? names[method] : NULL;
}

const char *tw_schedule_name(tw_schedule schedule) {
    static const char *const names[] = {
        [TW_SCHEDULE_AUTO] = "auto",
        [TW_SCHEDULE_CONSTANT] = "constant",
        [TW_SCHEDULE_LINEAR] = "linear",
        [TW_SCHEDULE_CUBIC] = "cubic",
        [TW_SCHEDULE_COSINE] = "cosine",
        [TW_SCHEDULE_INVERSE] = "inverse",
        [TW_SCHEDULE_INVERSE_SQRT] = "inverse-sqrt",
    };
    return (size_t)schedule < sizeof names / sizeof *names ? names[schedule] : NULL;
}

const char *tw_model_name(tw_model model) {
    static const char *const names[] = {
        [TW_LINEAR] = "linear", [TW_LOGISTIC] = "logistic",     [TW_POISSON] = "poisson",
        [TW_CURVE] = "curve",   [TW_LIKELIHOOD] = "likelihood", [TW_MLP] = "mlp",
    };
    return (size_t)model < sizeof names / sizeof *names ? names[model] : NULL;
}

const char *tw_point_kind_name(tw_point_kind kind) {
    static const char *const names[] = {
        [TW_POINT_UNCHECKED] = "unchecked",   [TW_POINT_MINIMUM] = "minimum",
        [TW_POINT_MAXIMUM] = "maximum",       [TW_POINT_SADDLE] = "saddle",
        [TW_POINT_DEGENERATE] = "degenerate", [TW_POINT_NOT_CRITICAL] = "not-critical",
    };
    return names[kind];
}

const char *tw_version(void) {
    return TW_VERSION;
}
