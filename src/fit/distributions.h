/* Student's t. Infinite degrees of freedom give the normal distribution. */
#ifndef TW_FIT_DISTRIBUTIONS_H
#define TW_FIT_DISTRIBUTIONS_H

/* The probability that |T| exceeds |t|, with its relative accuracy kept far into the tail. */
double tw_student_tails(double t, double degrees);

/* The t > 0 whose two tails hold `probability`. */
double tw_student_critical(double probability, double degrees);

#endif
