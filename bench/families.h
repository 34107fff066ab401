/* The three families of random tables, and the true linear models behind their targets. */
#ifndef BENCH_FAMILIES_H
#define BENCH_FAMILIES_H

#include "stream.h"

typedef enum family {
    INDEPENDENT, /* standard normal columns: the best case for first-order methods */
    EMBEDDING,   /* rectified features with a decaying spectrum, like a network's last hidden layer */
    TABULAR,     /* those features in raw units, with heavy tails and rare indicators */
} family;

enum {
    SIGNALS = 10 /* independent ones, so that there is one for each class */
};

typedef struct recipe {
    family kind;
    int64_t columns;
    int64_t rank;    /* how many hidden factors the columns share */
    float *loadings; /* rank by columns */
    float *scale, *offset, *indicator_rate;
    double *truth;          /* the coefficients of each signal */
    double centre[SIGNALS]; /* the mean of the rows' products with them */
} recipe;

/* Uses stream 0. */
recipe recipe_create(family kind, int64_t columns);
void recipe_free(recipe *table);

/* Fills `cells`, in row order. */
void draw_rows(const recipe *table, stream *source, int64_t rows, float *cells);

/* A true model's value for a row. Over all rows its mean is about 0, and its standard deviation 2. */
double signal_of(const recipe *table, int signal, const float *row);

#endif
