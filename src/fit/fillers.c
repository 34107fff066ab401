/* Rounding is judged by a column's length. A cell such as 1e15, written for a missing value, can be nearly
 * all of that length, and columns that share it then look collinear however their other cells differ. Such a
 * verdict is refused, and the cell is named. */
#include "base/error.h"
#include "base/integers.h"
#include "base/sort.h"
#include "base/text.h"
#include "fit/fitter.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    SAMPLE = 63
};

/* The lower quartile of the gaps between a few cells, in order of size; 0 if they are all equal. Fillers in
 * any number of rows add only one or two gaps. */
static double usual_gap(const tw_design *design, const tw_column *column) {
    const int64_t count = tw_min(SAMPLE, design->all_rows);
    double cells[SAMPLE] = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = tw_design_own_row(design, design->all_rows * i / count);
        if (row >= 0) {
            tw_design_load(design, column, row, 1, &cells[i]);
        }
    }
    if (tw_team_sum(design->team, cells, count, NULL) != TW_OK) {
        return 0;
    }
    tw_sort(count, cells);
    int64_t gaps = 0;
    for (int64_t i = 1; i < count; i++) {
        const double gap = cells[i] - cells[i - 1];
        if (gap > 1e3 * tw_metric_rounding(column) * fabs(cells[i])) { /* else they differ by rounding */
            cells[gaps++] = gap;
        }
    }
    tw_sort(gaps, cells);
    return gaps > 0 ? cells[gaps / 4] : 0;
}

static tw_code refuse(const tw_fitter *fit, const tw_column *column, double filler) {
    double first = INFINITY; /* row that has it */
    for (int64_t row = 0; isinf(first) && row < fit->design.rows; row++) {
        double cell = 0;
        tw_design_load(&fit->design, column, row, 1, &cell);
        first = cell == filler ? (double)tw_design_data_row(&fit->design, row) : first;
    }
    TW_TRY(tw_team_least(fit->design.team, &first, 1, fit->rows.error));
    return TW_FAIL(fit->rows.error, TW_ERROR_INPUT,
                   "data row %" PRId64 ", column '%s': %g so dwarfs the other cells that the column cannot "
                   "be told from the earlier ones; if it stands for a missing value, leave the cell empty",
                   (int64_t)first + 1, tw_excerpt_of_name(column->name).text, filler);
}

tw_code tw_fit_refuse_fillers(tw_fitter *fit) {
    const tw_survey *survey = &fit->rows.survey;
    for (int64_t j = 1; j < fit->design.size; j++) {
        const tw_design_term *term = &fit->design.terms[j];
        const double gap = fit->collinear[j] && !term->level ? usual_gap(&fit->design, term->column) : 0;
        if (gap == 0) {
            continue;
        }
        TW_TRY(tw_rows_survey(&fit->rows));
        const double wildest =
            -survey->least[j] > survey->greatest[j] ? survey->least[j] : survey->greatest[j];
        if (tw_metric_rounding(term->column) * fabs(wildest) >
            0.05 * gap * sqrt((double)fit->design.all_rows)) {
            return refuse(fit, term->column, wildest);
        }
    }
    return TW_OK;
}
