/* Totals and remarks below the rows of data. */
#include "io/sample.h"

#include "base/integers.h"

enum {
    MOST_FOOTER_LINES = 50,
    SEARCHED_BYTES = 1 << 16,
    LONGEST_LABEL = 32,
};

/* What one line holds. */
typedef struct line_summary {
    tw_span label; /* its first cell that is not empty */
    int64_t label_field;
    bool label_is_word;
    int64_t cells, filled, numbers, words;
} line_summary;

bool tw_is_total_label(tw_span text) {
    static const char *const labels[] = {
        "total",  "totals", "grand total", "subtotal",       "sum",   "summe",
        "gesamt", "totale", "totaal",      "total général",  "somme", "suma",
        "Итого",  "合計",   "合计",        "gesamtergebnis", NULL};
    tw_span_take_last(&text, ":");
    return tw_span_length(text) <= LONGEST_LABEL && tw_span_among(tw_trim(text), labels);
}

/* These are also ordinary levels, so they count only on the last lines. */
static bool is_summary_label(tw_span text) {
    static const char *const labels[] = {"average", "avg", "mean", "median", "overall", "count", NULL};
    return tw_is_total_label(text) || tw_span_among(text, labels);
}

static line_summary summarise(tw_span line, char separator) {
    line_summary summary = {0};
    for (tw_ending ending = TW_ENDS_CELL; ending == TW_ENDS_CELL; summary.cells++) {
        const tw_token token = tw_token_take(&line, separator);
        ending = token.ending;
        if (token.text.begin == token.text.end) {
            continue;
        }
        const tw_kind kind = tw_value_of(token.text).kind;
        summary.numbers += tw_kind_is_numeric(kind);
        summary.words += kind == TW_KIND_WORD;
        if (summary.filled++ == 0) {
            summary.label = token.text;
            summary.label_field = summary.cells;
            summary.label_is_word = kind == TW_KIND_WORD;
        }
    }
    return summary;
}

static bool label_among_numbers(const tw_sheet *sheet, const line_summary *line) {
    return line->label_field < sheet->width && sheet->fields[line->label_field].numeric &&
           !tw_is_digit(*line->label.begin);
}

/* "Total" or "Average" may be a level like any other, but then the first rows have it too. */
static bool is_total(const tw_sheet *sheet, tw_span line, const line_summary *summary) {
    const tw_span label = summary->label;
    const tw_span start = {label.begin, label.begin + tw_min(tw_span_length(label), 6)};
    if (label_among_numbers(sheet, summary)) {
        return is_summary_label(label) || tw_span_among(start, (const char *const[]){"total ", NULL});
    }
    const size_t searched = (size_t)tw_min(line.begin - sheet->body.begin, SEARCHED_BYTES);
    return is_summary_label(label) && summary->words == 1 &&
           !memmem(sheet->body.begin, searched, label.begin, (size_t)tw_span_length(label));
}

/* A remark does not have the shape of a row. One without a line end may be a row that was cut short, so
 * it needs to be set apart as well. */
static bool is_remark(const tw_sheet *sheet, const line_summary *line, bool ended, bool after_blank) {
    static const char *const openings[] = {"source", "sources", "note", "notes", NULL};
    const char *colon = memchr(line->label.begin, ':', (size_t)tw_span_length(line->label));
    if (colon && line->label_field == 0 && line->numbers <= 1 &&
        tw_span_among((tw_span){line->label.begin, colon}, openings)) {
        return true;
    }
    if (line->cells >= sheet->width && !label_among_numbers(sheet, line)) {
        return false;
    }
    const char first = *line->label.begin;
    const bool marked = after_blank || strchr("#`(*[", first) || (colon && !tw_is_digit(first));
    if (marked) {
        return line->numbers == 0 || (ended && line->numbers == 1 && line->filled < sheet->width);
    }
    return ended && sheet->width > 1 && line->numbers == 0 && (line->filled == 1 || sheet->separator == ' ');
}

/* Takes the last line off `text`, and returns it without its end. */
static tw_span take_last_line(tw_span *text) {
    tw_span_take_last(text, "\n");
    tw_span_take_last(text, "\r");
    const char *end = text->end;
    while (text->end > text->begin && !tw_is_line_end(text->end[-1])) {
        text->end--;
    }
    return (tw_span){text->end, end};
}

/* Such a line is part of a quoted cell that spans lines. */
static bool has_odd_quote(tw_span line) {
    bool odd = false;
    for (const char *at = line.begin; at < line.end; at++) {
        odd ^= *at == '"';
    }
    return odd;
}

static bool is_footer(const tw_sheet *sheet, tw_span above, tw_span line, const line_summary *summary) {
    const tw_demand *demand =
        summary->label_field < sheet->width ? sheet->fields[summary->label_field].demand : NULL;
    const bool is_level = demand && demand->levels && tw_dictionary_find(demand->levels, summary->label) >= 0;
    if (!summary->label_is_word || is_level || above.begin == above.end) {
        return false;
    }
    const bool after_blank = summarise(take_last_line(&above), sheet->separator).filled == 0;
    return is_total(sheet, line, summary) ||
           is_remark(sheet, summary, line.end < sheet->text.end, after_blank);
}

/* An empty row that has its separators, or in a table of one column its quotes. */
static bool is_row_to_predict(const tw_sheet *sheet, tw_span line, const line_summary *summary) {
    return sheet->demands && summary->cells >= sheet->width &&
           (sheet->width > 1 || tw_span_starts(line, "\"\""));
}

tw_code tw_sheet_trim_footer(tw_sheet *sheet, tw_error *error) {
    const char *end = sheet->body.end;
    for (int lines = 0; lines < MOST_FOOTER_LINES && sheet->body.begin < sheet->body.end;) {
        tw_span above = sheet->body;
        const tw_span line = take_last_line(&above);
        const line_summary summary = summarise(line, sheet->separator);
        const bool is_due = lines == 0 && summary.filled == 0 && is_row_to_predict(sheet, line, &summary);
        if (is_due || has_odd_quote(line) ||
            (summary.filled > 0 && !is_footer(sheet, above, line, &summary))) {
            break;
        }
        lines += summary.filled > 0;
        sheet->body = above;
    }
    return tw_sheet_note_skipped(sheet, (tw_span){sheet->body.end, end}, "a total or remark below the table",
                                 error);
}
