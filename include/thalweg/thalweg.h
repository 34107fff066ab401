/* thalweg: fast optimisation and model fitting, with checked answers.
 *
 * The library keeps no global state but its idle threads, prints nothing and never exits. Separate calls may
 * run on separate threads, and may share a table. */
#ifndef THALWEG_THALWEG_H
#define THALWEG_THALWEG_H

#include <thalweg/analyze.h>
#include <thalweg/common.h>
#include <thalweg/communicator.h>
#include <thalweg/draft.h>
#include <thalweg/fit.h>
#include <thalweg/formula.h>
#include <thalweg/global.h>
#include <thalweg/method.h>
#include <thalweg/minimize.h>
#include <thalweg/number.h>
#include <thalweg/plot.h>
#include <thalweg/predict.h>
#include <thalweg/problem.h>
#include <thalweg/read.h>
#include <thalweg/table.h>
#include <thalweg/threads.h>

#endif
