#include "table_input.h"

#include "paths.h"
#include "progress.h"
#include "ranks.h"
#include "spared.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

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

static const char *parse_memory(const char *text, void *field) {
    static const char prefixes[] = "KMGT";
    static const double most_steps = 1000;
    table_options *options = field;
    char *unit = NULL;
    double size = strtod(text, &unit);
    unit += strspn(unit, " ");
    if (*unit == '\0' && size <= most_steps) {
        return parse_count(text, &options->lbfgs_steps) == NULL ? NULL : "a size such as 512M or 8G";
    }
    const char *prefix = *unit != '\0' ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix != NULL) {
        unit++;
        size *= pow(strcasecmp(unit, "B") == 0 ? 1000 : 1024, (double)(prefix - prefixes + 1));
        unit += tolower((unsigned char)*unit) == 'i';
    }
    bool valid = (*unit == '\0' || strcasecmp(unit, "B") == 0) && size >= 1 && size < 0x1p62;
    options->read.memory = valid ? (int64_t)size : 0;
    return valid ? NULL : "a size such as 512M or 8G";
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
    {"memory", "SIZE", parse_memory, 0,
     "such as 8G: keep within it, and leave the rest on disk (default: what the machine or the container "
     "allows). "
     "In a fit, a bare count up to 1000 is instead the steps that lbfgs remembers"},
    {0},
};

option_group table_option_group(table_options *options) {
    return (option_group){"Reading the table", SPECS, options};
}

void table_options_free(table_options *options) {
    name_list_free(&options->categorical);
    name_list_free(&options->operands);
    name_list_free(&options->paths);
}

tw_code find_tables(table_options *options, tw_error *error) {
    tw_code code = expand_paths(options->operands.names, &options->paths, error);
    spare_inputs(&options->paths);
    /* An absent shard is worth knowing of before a long read. */
    for (size_t i = 1; code == TW_OK && i < options->paths.count; i++) {
        const char *path = options->paths.names[i];
        if (strcmp(path, "-") != 0 && access(path, F_OK) != 0) {
            code = error->code = TW_ERROR_FILE;
            snprintf(error->message, sizeof error->message,
                     "\"%s\" counts as a shard of the table, but there is no such file; put quotes around "
                     "anything with spaces, and join a list with commas",
                     path);
        }
    }
    return code;
}

tw_code read_table(const table_options *options, const run_options *run, const tw_fit_options *fit,
                   tw_table **table, tw_error *error) {
    tw_read_options read = options->read;
    read.categorical = options->categorical.names;
    read.fit = fit;
    read.threads = run->threads;
    read.communicator = ranks_communicator();
    read.progress = progress_bar(run->quiet);
    return tw_table_read_shards(options->paths.names, &read, table, error);
}

static bool has_column(const tw_table *table, const char *name) {
    for (int64_t column = 0; column < tw_table_columns(table); column++) {
        if (strcmp(tw_table_column_name(table, column), name) == 0) {
            return true;
        }
    }
    return false;
}

static bool names_arrays(const char *name) {
    const char *suffix = name != NULL ? strrchr(name, '.') : NULL;
    return suffix != NULL && strcasecmp(suffix, ".npy") == 0;
}

void spare_column_if_file(const char *name) {
    name_list paths = {0};
    if (names_arrays(name) &&
        expand_paths((const char *const[]){name, NULL}, &paths, &(tw_error){0}) == TW_OK) {
        spare_inputs(&paths);
    }
    name_list_free(&paths);
}

tw_code add_column_if_file(tw_table *table, const char *name, tw_error *error) {
    if (!names_arrays(name) || has_column(table, name)) {
        return TW_OK;
    }
    name_list paths = {0};
    tw_code code = expand_paths((const char *const[]){name, NULL}, &paths, error);
    code = code == TW_OK ? tw_table_read_column_shards(table, name, paths.names, error) : code;
    name_list_free(&paths);
    return code;
}
