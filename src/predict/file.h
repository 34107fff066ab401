/* What writing and reading a model's file share. docs/predict.md describes the format. */
#ifndef TW_PREDICT_FILE_H
#define TW_PREDICT_FILE_H

#include "predict/predictor.h"

enum {
    TW_MODEL_VERSION = 1
};

#define TW_MODEL_FORMAT "thalweg model"
#define TW_DATE_UNIT "days since 1970-01-01"

/* By their enums' values. Each list ends with NULL. */
extern const char *const tw_model_words[];
extern const char *const tw_date_order_words[];

#endif
