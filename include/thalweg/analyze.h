/* Proofs about a formula. docs/analyze.md says how each claim is proven. */
#ifndef THALWEG_ANALYZE_H
#define THALWEG_ANALYZE_H

#include <thalweg/formula.h>

/* True if the problem is proven convex, so that a point that meets Karush, Kuhn and Tucker's conditions is a
 * global optimum. It is cheap: it reads the formula as written, and stops at the first part that it cannot
 * place. False proves nothing. */
TW_API bool tw_formula_is_convex(const tw_formula *formula);

#endif
