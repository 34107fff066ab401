#include "io/npy.h"

#include "base/error.h"
#include "table/table.h"

#include <inttypes.h>

static const char magic[] = "\x93NUMPY";
static const char foreign_byte_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';

bool tw_is_npy(tw_span content) {
    return tw_span_starts(content, magic);
}

static tw_code refuse_header(const char *source, tw_error *error) {
    return TW_FAIL(
        error, TW_ERROR_INPUT,
        "%s has a truncated or damaged .npy header; copy it again, or save it again with numpy.save", source);
}

static tw_code find_header(tw_span content, const char *source, tw_span *header, tw_error *error) {
    enum {
        VERSION_AT = 6,
        LENGTH_AT = 8
    };
    if (tw_span_length(content) < LENGTH_AT + 4) {
        return refuse_header(source, error);
    }
    const unsigned char *bytes = (const unsigned char *)content.begin;
    const int version = bytes[VERSION_AT];
    if (version < 1 || version > 3) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s has .npy version %d, and only 1 to 3 are known; save it again with numpy.save",
                       source, version);
    }
    const int length_size = version == 1 ? 2 : 4;
    int64_t length = 0;
    for (int i = length_size - 1; i >= 0; i--) {
        length = length << 8 | bytes[LENGTH_AT + i];
    }
    header->begin = content.begin + LENGTH_AT + length_size;
    if (length > content.end - header->begin) {
        return refuse_header(source, error);
    }
    header->end = header->begin + length;
    return TW_OK;
}

static void skip_spaces(tw_span *text) {
    while (tw_span_take(text, " ")) {
    }
}

static bool take_quote(tw_span *text) {
    return tw_span_take(text, "'") || tw_span_take(text, "\"");
}

/* The header is a Python dictionary. Gives all that follows `key` in it, which is nothing if it lacks it. */
static tw_span after_key(tw_span header, const char *key) {
    const char *found = memmem(header.begin, (size_t)tw_span_length(header), key, strlen(key));
    tw_span value = {found ? found + strlen(key) : header.end, header.end};
    take_quote(&value);
    skip_spaces(&value);
    tw_span_take(&value, ":");
    skip_spaces(&value);
    return value;
}

static tw_code refuse_type(tw_span code, const char *source, tw_error *error) {
    static const struct {
        const char *code, *name, *advice;
    } kinds[] = {
        {"f2", "float16 numbers", "array.astype('float32')"},
        {"f", "extended-precision numbers", "array.astype('float64')"},
        {"c", "complex numbers", "array.real"},
        {"O", "Python objects", "array.astype('float64'), or as CSV if it has text"},
        {"U", "text", "numbers, or as CSV"},
        {"S", "text", "numbers, or as CSV"},
        {"M", "dates", "array.astype('int64')"},
        {"m", "durations", "array.astype('int64')"},
        {"", "cells of an unknown type", "array.astype('float64')"},
    };
    size_t i = 0;
    while (!tw_span_starts(code, kinds[i].code)) {
        i++;
    }
    return TW_FAIL(error, TW_ERROR_INPUT, "%s holds %s; save it as %s", source, kinds[i].name,
                   kinds[i].advice);
}

static tw_code parse_type(tw_span text, const char *source, tw_type *type, tw_error *error) {
    static const struct {
        const char *code;
        tw_type type;
    } types[] = {
        {"f8", TW_FLOAT64}, {"f4", TW_FLOAT32}, {"i1", TW_INT8},  {"i2", TW_INT16},
        {"i4", TW_INT32},   {"i8", TW_INT64},   {"u1", TW_UINT8}, {"u2", TW_UINT16},
        {"u4", TW_UINT32},  {"u8", TW_UINT64},  {"b1", TW_UINT8},
    };
    if (tw_span_starts(text, "[")) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s holds a structured array; save it as CSV, with pandas.DataFrame(array).to_csv",
                       source);
    }
    if (!take_quote(&text) || text.begin == text.end) {
        return refuse_header(source, error);
    }
    const char byte_order = *text.begin;
    text.begin += !tw_is_letter(byte_order);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        tw_span rest = text;
        if (tw_span_take(&rest, types[i].code) && take_quote(&rest)) {
            *type = types[i].type;
            return byte_order != foreign_byte_order || tw_type_size(*type) == 1
                       ? TW_OK
                       : TW_FAIL(error, TW_ERROR_INPUT,
                                 "%s holds %s-endian numbers; save it as "
                                 "array.astype(array.dtype.newbyteorder('='))",
                                 source, byte_order == '>' ? "big" : "little");
        }
    }
    return refuse_type(text, source, error);
}

static bool take_size(tw_span *text, int64_t *size) {
    const char *start = text->begin;
    for (*size = 0; text->begin < text->end && tw_is_digit(*text->begin); text->begin++) {
        if (__builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, *text->begin - '0', size)) {
            return false;
        }
    }
    return text->begin > start;
}

static tw_code parse_shape(tw_span text, const char *source, tw_array *array, tw_error *error) {
    if (!tw_span_take(&text, "(")) {
        return refuse_header(source, error);
    }
    int64_t sizes[2] = {1, 1};
    int64_t dimensions = 0;
    for (skip_spaces(&text); !tw_span_take(&text, ")"); skip_spaces(&text)) {
        if (!take_size(&text, &sizes[dimensions++ % 2])) {
            return refuse_header(source, error);
        }
        tw_span_take(&text, "L"); /* from Python 2 */
        skip_spaces(&text);
        tw_span_take(&text, ",");
    }
    if (dimensions < 1 || dimensions > 2) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s has %" PRId64
                       " dimensions, and a table has 1 or 2; save it as array.reshape(ROWS, -1)",
                       source, dimensions);
    }
    array->rows = sizes[0];
    array->columns = sizes[1];
    return TW_OK;
}

static tw_code check_cells(const tw_array *array, int64_t available, const char *source, tw_error *error) {
    const int64_t size = (int64_t)tw_type_size(array->type);
    if (array->rows > available / size / array->columns) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s is truncated: its %" PRId64 " by %" PRId64
                       " cells need %.0f bytes, and it has %" PRId64 "; copy or save it again",
                       source, array->rows, array->columns,
                       (double)array->rows * (double)array->columns * (double)size, available);
    }
    const char *cells = array->cells;
    if (tw_is_npy((tw_span){cells + array->rows * array->columns * size, cells + available})) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s holds several arrays; save each to a file of its own",
                       source);
    }
    if ((uintptr_t)cells % (uintptr_t)size != 0) {
        return TW_FAIL(
            error, TW_ERROR_INPUT,
            "%s has a header that leaves its cells unaligned; load it and save it again with numpy.save",
            source);
    }
    return TW_OK;
}

tw_code tw_npy_describe(tw_span content, const char *source, tw_array *array, tw_error *error) {
    tw_span header;
    TW_TRY(find_header(content, source, &header, error));
    TW_TRY(parse_type(after_key(header, "descr"), source, &array->type, error));
    TW_TRY(parse_shape(after_key(header, "shape"), source, array, error));
    const tw_span fortran = after_key(header, "fortran_order");
    if (!tw_span_starts(fortran, "True") && !tw_span_starts(fortran, "False")) {
        return refuse_header(source, error);
    }
    array->order = tw_span_starts(fortran, "True") ? TW_COLUMN_ORDER : TW_ROW_ORDER;
    array->cells = header.end;
    return TW_OK;
}

tw_code tw_npy_parse_header(tw_span content, const char *source, tw_array *array, tw_error *error) {
    TW_TRY(tw_npy_describe(content, source, array, error));
    if (array->rows == 0 || array->columns == 0) {
        return TW_FAIL(error, TW_ERROR_INPUT, "%s is empty: it has %" PRId64 " rows and %" PRId64 " columns",
                       source, array->rows, array->columns);
    }
    return TW_OK;
}

tw_code tw_npy_parse(tw_span content, const char *source, tw_array *array, tw_error *error) {
    TW_TRY(tw_npy_parse_header(content, source, array, error));
    return check_cells(array, content.end - (const char *)array->cells, source, error);
}

tw_code tw_npy_fill(const tw_array *array, const char *source, tw_table *table, tw_error *error) {
    if (array->columns > TW_MOST_COLUMNS) {
        return TW_FAIL(error, TW_ERROR_INPUT,
                       "%s has %" PRId64
                       " columns, and the limit is %d; if they are meant as rows, save array.T",
                       source, array->columns, TW_MOST_COLUMNS);
    }
    table->rows = array->rows;
    TW_TRY(tw_table_add_matrix(table, array->cells, array->type, array->order, array->columns, NULL, error));
    for (int64_t j = 0; j < table->column_count; j++) {
        table->columns[j].source = source;
    }
    return TW_OK;
}
