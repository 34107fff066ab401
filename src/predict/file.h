/* What writing and reading a model's file share. docs/predict.md describes the format. */
#ifndef TW_PREDICT_FILE_H
#define TW_PREDICT_FILE_H

#include "predict/json.h"
#include "predict/predictor.h"

enum {
    TW_MODEL_VERSION = 1,
    TW_NETWORK_VERSION = 2 /* only a network's file has it, so that older programs still read the others */
};

#define TW_MODEL_FORMAT "thalweg model"
#define TW_DATE_UNIT "days since 1970-01-01"

/* By the values of tw_date_order. It ends with NULL. */
extern const char *const tw_date_order_words[];

#endif
