/* Writing a number in the fewest digits that read back as the same number, whatever the locale. */
#ifndef THALWEG_NUMBER_H
#define THALWEG_NUMBER_H

#include <thalweg/common.h>

#define TW_NUMBER_ROOM 32

/* `value` is finite. It always gets a point or an exponent, so that no reader takes it for an integer. `room`
 * has TW_NUMBER_ROOM bytes. Returns where the text ends, and puts no zero there. */
TW_API char *tw_put_number(double value, char *room);

#endif
