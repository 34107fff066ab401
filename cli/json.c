#include "json.h"

#include "memory.h"
#include "text.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <thalweg/number.h>

static bool follows_member;

static bool needs_no_escape(const char *text) {
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') {
        text++;
    }
    return *text == '\0';
}

static void print_string(const char *text) {
    if (needs_no_escape(text)) {
        putchar_unlocked('"');
        fputs_unlocked(text, stdout);
        putchar_unlocked('"');
        return;
    }
    json_t *string = json_string(text);
    if (string == NULL) {
        char *spelled_out = printable_copy(text);
        string = allocated(json_string(spelled_out));
        free(spelled_out);
    }
    json_dumpf(string, stdout, JSON_ENCODE_ANY);
    json_decref(string);
}

static void start_member(const char *key) {
    if (follows_member) {
        fputs_unlocked(", ", stdout);
    }
    follows_member = true;
    if (key != NULL) {
        print_string(key);
        fputs_unlocked(": ", stdout);
    }
}

static void put_word(const char *key, const char *word) {
    start_member(key);
    fputs_unlocked(word, stdout);
}

void put_null(const char *key) {
    put_word(key, "null");
}

void put_flag(const char *key, bool flag) {
    put_word(key, flag ? "true" : "false");
}

void put_count(const char *key, int64_t count) {
    start_member(key);
    printf("%" PRId64, count);
}

void put_number(const char *key, double value) {
    if (!isfinite(value)) {
        put_null(key);
        return;
    }
    char text[TW_NUMBER_ROOM];
    start_member(key);
    fwrite_unlocked(text, 1, (size_t)(tw_put_number(value, text) - text), stdout);
}

void put_text(const char *key, const char *text) {
    if (text == NULL) {
        put_null(key);
        return;
    }
    start_member(key);
    print_string(text);
}

static void open_bracket(const char *key, const char *bracket) {
    put_word(key, bracket);
    follows_member = false;
}

static void close_bracket(char bracket) {
    putchar_unlocked(bracket);
    follows_member = true;
}

void start_object(const char *key) {
    open_bracket(key, "{");
}

void end_object(void) {
    close_bracket('}');
}

void start_list(const char *key) {
    open_bracket(key, "[");
}

void end_list(void) {
    close_bracket(']');
}

void start_answer(void) {
    static char buffer[1 << 16]; /* all that a pipe holds */
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    start_object(NULL);
}

void end_answer(void) {
    end_object();
    putchar('\n');
}
