#include "shortest.h"

#include <algorithm>
#include <charconv>

/* to_chars is five times as fast as printf, which shows in an answer with a million numbers. */
char *put_shortest(double value, char *room) {
    char *end = std::to_chars(room, room + SHORTEST_SIZE, value).ptr;
    if (std::none_of(room, end, [](char c) { return c == '.' || c == 'e'; })) {
        *end++ = '.';
        *end++ = '0';
    }
    return end;
}

void write_shortest(double value, FILE *stream) {
    char text[SHORTEST_SIZE];
    fwrite_unlocked(text, 1, static_cast<size_t>(put_shortest(value, text) - text), stream);
}
