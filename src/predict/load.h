/* What the steps of reading a model's file share. */
#ifndef TW_PREDICT_LOAD_H
#define TW_PREDICT_LOAD_H

#include "base/error.h"
#include "predict/file.h"

typedef struct tw_loader {
    const char *path;
    tw_predictor *predictor;
    tw_error *error;
    const tw_json *root;
} tw_loader;

static inline const tw_json *tw_load_member(const tw_loader *from, const char *key) {
    return tw_json_get(from->root, key);
}

static inline tw_code tw_load_refuse(const tw_loader *from, const char *what) {
    return TW_FAIL(from->error, TW_ERROR_INPUT, "%s is a damaged model: %s; fit and save it again",
                   from->path, what);
}

static inline tw_code tw_load_allocated(const tw_loader *from, const void *memory) {
    return memory ? TW_OK : tw_out_of_memory(from->error);
}

/* Fills in the recipe, which has been started, and the readings (load_recipe.c). */
tw_code tw_load_recipe(const tw_loader *from);

#endif
