/* Writing numbers, against the C library's correctly rounded printing and reading. */
#include "files.h"

#include <thalweg/number.h>

typedef struct written {
    char text[TW_NUMBER_ROOM];
} written;

static written write_number(double value) {
    written own;
    *tw_put_number(value, own.text) = '\0';
    return own;
}

static void the_shorter_layout_is_taken(void **state) {
    (void)state;
    static const char *const texts[] = {"0.0",
                                        "-0.0",
                                        "1.0",
                                        "-12.5",
                                        "0.001",
                                        "1e-04",
                                        "0.00012",
                                        "1.2e-05",
                                        "10000.0",
                                        "1e+05",
                                        "1200000.0",
                                        "1.2e+07",
                                        "0.1",
                                        "1e+23",
                                        "5e-324",
                                        "1.5e+300",
                                        "0.00012345678901234567",
                                        "1.7976931348623157e+308",
                                        "1234567890123456800000.0"};
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
        assert_string_equal(write_number(strtod(texts[k], NULL)).text, texts[k]);
    }
}

static int significant_digits(const char *text) {
    int count = 0, upto_last = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        upto_last = *text > '0' ? count : upto_last;
    }
    return upto_last;
}

static void numbers_read_back_and_no_shorter_one_does(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int k = 0; k < 200000; k++) {
        char text[64];
        const double drawn =
            ldexp(erand48(seed) - 0.5, k % 2 ? (int)(nrand48(seed) % 2040) - 1020 : k % 97 - 20);
        snprintf(text, sizeof text, "%.*e", (int)(nrand48(seed) % 20), drawn);
        const double value = strtod(text, NULL);
        const written own = write_number(value);
        assert_true(strtod(own.text, NULL) == value);
        if (significant_digits(own.text) > 1) {
            snprintf(text, sizeof text, "%.*e", significant_digits(own.text) - 2, value);
            assert_true(strtod(text, NULL) != value);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shorter_layout_is_taken),
        cmocka_unit_test(numbers_read_back_and_no_shorter_one_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
