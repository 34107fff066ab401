#include "io/sums.h"

enum {
    FEWEST_SUMMED_ROWS = 4,
    FEWEST_BARE_SUMMED_ROWS = 10, /* with no gap or label to set the row apart: 1, 2, 3, 4, 10 may be data */
};

tw_running_sum tw_running_sum_of(const double *numbers, int64_t count) {
    tw_running_sum sum = {0};
    for (int64_t i = 0; i < count; i++) {
        tw_running_sum_add(&sum, numbers[i]);
    }
    return sum;
}

void tw_running_sum_join(tw_running_sum *sum, tw_running_sum later) {
    if (later.has_last) {
        tw_running_sum_add(sum, later.last);
        sum->above += later.above;
        sum->terms += later.terms;
    }
}

/* The further columns are then not looked at. */
static bool is_plainly_data(const tw_last_row *row) {
    return row->others > row->sums + 1;
}

/* A sum is of at least three numbers, to within the rounding of a display. */
void tw_last_row_add_sum(tw_last_row *row, tw_running_sum sum) {
    if (isnan(sum.last)) {
        row->gaps++;
    } else if (!is_plainly_data(row)) {
        const bool is_sum =
            sum.terms >= 3 && sum.above != 0 && fabs(sum.last - sum.above) <= 1e-5 * fabs(sum.above);
        *(is_sum ? &row->sums : &row->others) += 1;
    }
}

void tw_last_row_add_column(tw_last_row *row, const tw_column *column, int64_t first, int64_t count) {
    if (column->fault || column->is_row_label || is_plainly_data(row)) {
        return;
    }
    if (column->levels) {
        row->labelled = true;
        row->gaps += ((const int32_t *)column->cells)[first + count - 1] == TW_MISSING_LEVEL;
        return;
    }
    tw_last_row_add_sum(row, tw_running_sum_of((const double *)column->cells + first, count));
}

bool tw_last_row_is_sums(const tw_last_row *row, int64_t rows) {
    if (rows <= FEWEST_SUMMED_ROWS) {
        return false;
    }
    if (row->sums < 2) {
        return row->sums == 1 && row->others == 0 && row->gaps > 0;
    }
    return row->sums >= row->others && (row->gaps > 0 || row->labelled || rows > FEWEST_BARE_SUMMED_ROWS);
}
