/* The logarithm of |gamma|, and its first two derivatives. */
#ifndef TW_BASE_GAMMA_H
#define TW_BASE_GAMMA_H

double tw_log_gamma(double x);
double tw_digamma(double x);
double tw_trigamma(double x);

#endif
