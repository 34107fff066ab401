/* A column's name in another letter case would become a parameter of a formula, and the fit would be of a
 * model that nobody meant. */
#include "terms/maker.h"

#include "base/error.h"
#include "curve/curve.h"
#include "lang/parameters.h"

#include <math.h>

/* A start or a bound shows that parameter j is meant as one. */
static tw_code check_is_meant(const tw_maker *maker, const tw_row_formula *formula, int64_t j,
                              const tw_column *column) {
    const tw_formula_options given = {
        .start = maker->options->curve.start, .bounds = maker->options->curve.bounds, .threads = 1};
    tw_formula *settings = NULL;
    TW_TRY(tw_formula_of_parameters(formula->parameters, "0", &given, &settings, maker->error));
    const tw_problem *problem = tw_formula_problem(settings);
    const bool is_meant =
        !isnan(problem->start[j]) || isfinite(problem->lower[j]) || isfinite(problem->upper[j]);
    tw_formula_free(settings);
    if (is_meant) {
        return TW_OK;
    }
    const tw_excerpt written = tw_excerpt_of_name(formula->parameters[j]);
    return TW_FAIL(
        maker->error, TW_ERROR_INPUT,
        "the formula has '%s', but the column is '%s'; spell it so, or give %s a --start if it is a "
        "parameter",
        written.text, tw_excerpt_of_name(column->name).text, written.text);
}

tw_code tw_maker_check_parameters(const tw_maker *maker) {
    const tw_table *table = maker->terms->source;
    tw_row_formula *formula = NULL;
    tw_code code = tw_row_formula_of_fit(table, maker->options, &formula, maker->error);
    for (int64_t j = 0; code == TW_OK && j < formula->parameter_count; j++) {
        const int64_t index = tw_table_index(table, formula->parameters[j]);
        if (index >= 0 && strlen(formula->parameters[j]) > 1) { /* T is often a parameter beside a column t */
            code = check_is_meant(maker, formula, j, &table->columns[index]);
        }
    }
    tw_row_formula_free(formula);
    return code;
}
