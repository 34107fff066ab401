/* Student's t, against closed forms and 50-digit values. */
#include "numerics.h"

#include "fit/distributions.h"

static void one_two_and_infinite_degrees_have_closed_forms(void **state) {
    (void)state;
    for (int power = -12; power <= 40; power++) {
        const double t = pow(1.7, power);
        const double root = sqrt(2 + t * t);
        assert_relative(tw_student_tails(t, 1), 2 * atan(1 / t) / M_PI, 1e-13);
        assert_relative(tw_student_tails(-t, 2), 2 / (root * (root + t)), 1e-13);
        assert_relative(tw_student_tails(t, INFINITY), erfc(t * M_SQRT1_2), 1e-13);
    }
    assert_within(tw_student_tails(0, 5), 1, 0);
    assert_within(tw_student_tails(INFINITY, 5), 0, 0);
    assert_true(isnan(tw_student_tails(NAN, 5)));
}

/* From mpmath: betainc(d / 2, 1 / 2, 0, d / (d + t^2), regularized=True), or quad of the density. */
static void tails_keep_their_digits(void **state) {
    (void)state;
    static const struct {
        double t, degrees, tails;
    } cases[] = {
        {0.1, 5, 0.92423014115466037},      {2.5, 9, 0.033861827682985739},
        {1.7, 30, 0.099477875588516885},    {40, 30, 1.3726045194406403e-27},
        {1e5, 7, 2.6410413469577527e-33},   {1.96, 999, 0.050273462733810046},
        {1.96, 1001, 0.050272907732898506}, {1.7, 1e6, 0.089131236490348769},
        {1.8, 1e6, 0.071860939499683369},   {8, 1e6, 1.245506343320252e-15},
        {2, 4e9, 0.045500263963847123},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        /* The continued fraction's argument, 1 / (1 + t^2 / degrees), holds t to fewer digits as they grow.
         */
        assert_relative(tw_student_tails(cases[k].t, cases[k].degrees), cases[k].tails,
                        1e-12 + cases[k].degrees * DBL_EPSILON);
    }
}

static void critical_values_invert_the_tails(void **state) {
    (void)state;
    assert_relative(tw_student_critical(0.05, 1), tan(0.475 * M_PI), 1e-13);
    assert_relative(tw_student_critical(0.05, 2), 0.95 * sqrt(2 / (1 - 0.95 * 0.95)), 1e-13);
    assert_relative(erfc(tw_student_critical(0.05, INFINITY) * M_SQRT1_2), 0.05, 1e-13);
    assert_relative(tw_student_critical(1.3726045194406403e-27, 30), 40, 1e-13);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_two_and_infinite_degrees_have_closed_forms),
        cmocka_unit_test(tails_keep_their_digits),
        cmocka_unit_test(critical_values_invert_the_tails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
