/* The phrases that reasons are made of. */
#include "base/sentence.h"
#include "prove/analyst.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_NAMED = 6
};

void tw_conclude(tw_claim *claim, tw_verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(claim->reason, sizeof claim->reason, format, arguments);
    va_end(arguments);
    claim->verdict = verdict;
}

tw_phrase tw_name_of(const tw_analyst *self, int64_t unknown) {
    tw_phrase name;
    self->problem->name(self->problem->user, TW_UNKNOWN, unknown, name.text);
    return name;
}

/* Begins the next item of a list. False once the list is too long. */
static bool next_item(tw_phrase *list, int64_t position) {
    tw_append(list->text, sizeof list->text, "%s%s", position ? ", " : "",
              position < MOST_NAMED ? "" : "...");
    return position < MOST_NAMED;
}

tw_phrase tw_point_text(const tw_analyst *self, const tw_interval *point) {
    tw_phrase list = {""};
    for (int64_t j = 0; j < self->size && next_item(&list, j); j++) {
        tw_append(list.text, sizeof list.text, "%s = %.7g", tw_name_of(self, j).text, tw_shown(point[j]));
    }
    return list;
}

tw_phrase tw_box_text(const tw_analyst *self, const tw_interval *box) {
    tw_phrase list = {""};
    for (int64_t j = 0; j < self->size && next_item(&list, j); j++) {
        tw_append(list.text, sizeof list.text, "%.4g <= %s <= %.4g", box[j].low + 0.0,
                  tw_name_of(self, j).text, box[j].high + 0.0);
    }
    return list;
}

/* "1 - 2*t^3" */
static tw_phrase course_text(double origin, double step, double weight) {
    tw_phrase course = {""};
    const size_t size = sizeof course.text;
    const bool moves = step != 0 && weight != 0;
    if (!moves || origin != 0) {
        tw_append(course.text, size, "%.7g", (moves ? origin : origin + step) + 0.0);
    }
    if (moves && origin != 0) {
        tw_append(course.text, size, " %c ", step < 0 ? '-' : '+');
    } else if (moves && step < 0) {
        tw_append(course.text, size, "-");
    }
    if (moves && (fabs(step) != 1 || weight < 0)) {
        tw_append(course.text, size, "%.7g%c", fabs(step), weight < 0 ? '/' : '*');
    }
    if (moves) {
        tw_append(course.text, size, fabs(weight) == 1 ? "t" : "t^%g", fabs(weight));
    }
    return course;
}

tw_phrase tw_path_text(const tw_analyst *self, tw_region path) {
    tw_phrase list = {""};
    const bool moving_only = self->size > MOST_NAMED;
    int64_t position = 0;
    for (int64_t j = 0; j < self->size; j++) {
        if (moving_only && tw_is_zero(path.box[j])) {
            continue;
        }
        if (!next_item(&list, position++)) {
            break;
        }
        tw_append(list.text, sizeof list.text, "%s = %s", tw_name_of(self, j).text,
                  course_text(path.origin[j], path.box[j].low, path.weights[j]).text);
    }
    return list;
}
