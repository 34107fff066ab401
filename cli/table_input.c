#include "table_input.h"

#include "progress.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The character that the text is, or names; 0 if it is neither. */
static char named_character(const char *text) {
    static const char *const names[] = {"comma", "point", "semicolon", "space", "tab", "\\t", NULL};
    static const char characters[] = {',', '.', ';', ' ', '\t', '\t'};
    int choice = find_choice(text, names);
    if (choice >= 0) {
        return characters[choice];
    }
    return strlen(text) == 1 ? text[0] : '\0';
}

static const char *parse_separator(const char *text, void *field) {
    char separator = named_character(text);
    *(char *)field = separator;
    unsigned char byte = (unsigned char)separator;
    bool usable = byte != 0 && isascii(byte) && !isalnum(byte) && strchr("\"\r\n", byte) == NULL;
    return usable ? NULL : "comma, semicolon, tab, space or one character such as '|'";
}

static const char *parse_decimal(const char *text, void *field) {
    char mark = named_character(text);
    *(char *)field = mark;
    return mark == '.' || mark == ',' ? NULL : "point or comma";
}

static const char *parse_date_order(const char *text, void *field) {
    int choice = find_choice(text, (const char *[]){"dmy", "mdy", NULL});
    *(tw_date_order *)field = choice == 0 ? TW_DAY_FIRST : TW_MONTH_FIRST;
    return choice >= 0 ? NULL : "dmy or mdy";
}

static const char *parse_header(const char *text, void *field) {
    (void)text;
    *(tw_header *)field = TW_HEADER_PRESENT;
    return NULL;
}

static const char *parse_no_header(const char *text, void *field) {
    (void)text;
    *(tw_header *)field = TW_HEADER_ABSENT;
    return NULL;
}

static const option_spec SPECS[] = {
    {"categorical", "COLUMNS", parse_names, offsetof(table_options, categorical),
     "treat these columns of numbers as categories"},
    {"encoding", "NAME", parse_text, offsetof(table_options, read.encoding),
     "of a text table, such as windows-1252 or utf-16 (default utf-8)"},
    {"separator", "CHAR", parse_separator, offsetof(table_options, read.separator),
     "comma, semicolon, tab, space or one character (default: detected)"},
    {"decimal", "MARK", parse_decimal, offsetof(table_options, read.decimal),
     "point or comma (default: detected)"},
    {"date-order", "ORDER", parse_date_order, offsetof(table_options, read.date_order),
     "dmy or mdy, for dates such as 01/02/2024 (default: detected)"},
    {"header", NULL, parse_header, offsetof(table_options, read.header), "the first row names the columns"},
    {"no-header", NULL, parse_no_header, offsetof(table_options, read.header),
     "it does not, and they are x1, x2, ... (default: detected)"},
    {0},
};

option_group table_option_group(table_options *options) {
    return (option_group){"Reading the table", SPECS, options};
}

tw_code read_table(const char *path, const table_options *options, const run_options *run, tw_table **table,
                   tw_error *error) {
    tw_read_options read = options->read;
    read.categorical = options->categorical.names;
    read.threads = run->threads;
    read.progress = progress_bar(run->quiet);
    return tw_table_read(path, &read, table, error);
}

static bool has_column(const tw_table *table, const char *name) {
    for (int64_t column = 0; column < tw_table_columns(table); column++) {
        if (strcmp(tw_table_column_name(table, column), name) == 0) {
            return true;
        }
    }
    return false;
}

tw_code add_column_if_file(tw_table *table, const char *name, tw_error *error) {
    const char *suffix = name != NULL ? strrchr(name, '.') : NULL;
    if (suffix == NULL || strcasecmp(suffix, ".npy") != 0 || has_column(table, name)) {
        return TW_OK;
    }
    return tw_table_read_column(table, name, name, error);
}
