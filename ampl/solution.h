/* Between a result and AMPL's terms. A dual is the objective's rate of change with a limit, whether the
 * objective is minimised or maximised. */
#ifndef AMPL_SOLUTION_H
#define AMPL_SOLUTION_H

#include "model.h"

#include <getstub.h>
#include <thalweg/minimize.h>

/* The point and the duals that came with the model. The arrays belong to the ASL. */
tw_minimize_result given_solution(const nl_model *model);

/* Writes STUB.sol, or prints the outcome, as the command line asked. */
void write_solution(const nl_model *model, const tw_minimize_result *result, Option_Info *info);

#endif
