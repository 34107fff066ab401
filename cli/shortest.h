/* Writing a number in the fewest digits that read back as the same number. */
#ifndef CLI_SHORTEST_H
#define CLI_SHORTEST_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SHORTEST_SIZE = 28
};

/* `value` is finite. It always gets a point or an exponent, so that no reader takes it for an integer. */
void write_shortest(double value, FILE *stream);

/* The same in a room of SHORTEST_SIZE bytes. Returns where the text ends, and puts no zero there. */
char *put_shortest(double value, char *room);

#ifdef __cplusplus
}
#endif

#endif
