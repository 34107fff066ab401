/* What writing and reading a model's file share. docs/predict.md describes the format. */
#ifndef TW_PREDICT_FILE_H
#define TW_PREDICT_FILE_H

#include "predict/predictor.h"

#include <jansson.h>

enum {
    TW_MODEL_VERSION = 1,
    TW_NETWORK_VERSION = 2 /* only a network's file has it, so that older programs still read the others */
};

#define TW_MODEL_FORMAT "thalweg model"
#define TW_DATE_UNIT "days since 1970-01-01"

/* By the values of tw_date_order. It ends with NULL. */
extern const char *const tw_date_order_words[];

/* Each function that makes JSON gives NULL if memory runs out or a text is not UTF-8, and so does each that
 * is handed a NULL. */
static inline json_t *tw_appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) != 0) {
        json_decref(array);
        return NULL;
    }
    return array;
}

#endif
