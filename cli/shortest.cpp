#include "shortest.h"

#include <algorithm>
#include <charconv>

/* to_chars is five times as fast as printf, which shows in an answer with a million numbers. */
void write_shortest(double value, FILE *stream) {
    char text[32];
    char *end = std::to_chars(text, text + sizeof text, value).ptr;
    if (std::none_of(text, end, [](char c) { return c == '.' || c == 'e'; })) {
        *end++ = '.';
        *end++ = '0';
    }
    fwrite_unlocked(text, 1, static_cast<size_t>(end - text), stream);
}
