/* What a fit's result shows by itself: its coefficients, its prior's scales, and a network's epochs. */
#include "base/integers.h"
#include "plot/observed.h"

enum {
    MOST_TERMS = 20
};

static const double UNLIKE = 30; /* standard errors that differ by more cannot share an axis */

static bool is_intercept(const tw_term *term) {
    const char *colon = strrchr(term->name, ':');
    return strcmp(colon ? colon + 1 : term->name, "intercept") == 0;
}

static double standing(const tw_term *term) {
    return fabs(term->std_error > 0 ? term->estimate / term->std_error : term->estimate);
}

/* Those that stand out most, in their own order, with the intercept only beside a single slope. Returns how
 * many could have been shown. */
static int64_t choose_terms(const tw_fit_result *result, const tw_term **chosen) {
    int64_t count = 0;
    for (const tw_term *term = result->terms; term < result->terms + result->term_count; term++) {
        if (isnan(term->estimate) ||
            (is_intercept(term) && result->term_count > 2 * tw_max(result->class_count - 1, 1))) {
            continue;
        }
        chosen[tw_min(count, MOST_TERMS)] = term;
        if (count++ >= MOST_TERMS) {
            int64_t least = MOST_TERMS;
            for (int64_t k = 0; k < MOST_TERMS; k++) {
                least = standing(chosen[k]) < standing(chosen[least]) ? k : least;
            }
            memmove((void *)(chosen + least), (void *)(chosen + least + 1),
                    (size_t)(MOST_TERMS - least) * sizeof(void *));
        }
    }
    return count;
}

static void add_term(tw_plot_panel *panel, const tw_term *term, double height, double unit) {
    const tw_style bar = {.colour = TW_BLUE, .width = 1.6};
    const tw_xy at = {term->estimate / unit, height};
    const double ends[] = {term->lower / unit, term->upper / unit};
    for (int side = 0; side < 2; side++) {
        const double reach = fmax(fabs(at.x), isfinite(ends[!side]) ? fabs(ends[!side] - at.x) : 0);
        if (isinf(ends[side])) {
            tw_add_arrow(panel, at, (tw_xy){at.x + copysign(reach, ends[side]), height}, bar);
        } else {
            tw_add_segment(panel, at, (tw_xy){ends[side], height}, bar);
        }
    }
    tw_add_mark(panel, at,
                (tw_style){.colour = TW_BLUE, .mark = TW_MARK_CIRCLE, .hollow = term->estimate == 0});
}

void tw_add_coefficients(tw_figure *figure, const tw_fit_result *result) {
    const tw_term *terms[MOST_TERMS + 1];
    const int64_t all = choose_terms(result, terms), count = tw_min(all, MOST_TERMS);
    const char **names = (const char **)tw_take_items(&figure->memory, count + 1, sizeof *names);
    if (count == 0 || !names || result->status == TW_NO_MINIMUM) {
        return;
    }
    tw_range errors = TW_EMPTY_RANGE;
    for (int64_t k = 0; k < count; k++) {
        tw_range_hold(&errors, terms[k]->std_error);
    }
    const bool apart = errors.high > UNLIKE * errors.low;
    const char *what = errors.high >= 0 ? tw_figure_text(figure, "estimate and %.4g%% interval",
                                                         100 * result->inference.level)
                                        : "estimate";
    tw_plot_panel *panel =
        tw_add_panel(figure,
                     all > count ? tw_figure_text(figure, "The %d clearest of %lld coefficients", MOST_TERMS,
                                                  (long long)all)
                                 : "Coefficients",
                     apart ? tw_figure_text(figure, "%s, each scaled to reach 1", what) : what, NULL);
    panel->y = (tw_axis){.kind = TW_AXIS_NAMES, .names = names, .name_count = count};
    tw_add_rule(panel, (tw_xy){0, 0}, (tw_xy){0, 1},
                (tw_style){.colour = TW_GREY, .width = 0.8, .dashed = true});
    tw_range shown = {0, 0};
    for (int64_t k = 0; k < count; k++) {
        tw_range own = {terms[k]->estimate, terms[k]->estimate};
        tw_range_hold(&own, terms[k]->lower);
        tw_range_hold(&own, terms[k]->upper);
        const double reach = fmax(-own.low, own.high), unit = apart && reach > 0 ? reach : 1;
        names[k] = tw_figure_text(figure, "%s = %.4g", terms[k]->name, terms[k]->estimate);
        add_term(panel, terms[k], (double)k, unit);
        tw_range_hold(&shown, own.low / unit);
        tw_range_hold(&shown, own.high / unit);
    }
    panel->x.range = tw_range_padded(shown, 0.08);
}

void tw_add_prior_path(tw_figure *figure, const tw_fit_result *result, tw_scale_choice choice) {
    const tw_path *path = &result->path;
    const int64_t count = path->count;
    double *x = count > 1 ? tw_take(&figure->memory, 4 * count) : NULL;
    if (!x) {
        return;
    }
    double *y = x + count, *lower = y + count, *upper = lower + count;
    for (int64_t k = 0; k < count; k++) {
        x[k] = path->steps[k].scale;
        y[k] = path->steps[k].score;
        lower[k] = y[k] - path->steps[k].std_error;
        upper[k] = y[k] + path->steps[k].std_error;
    }
    const bool by_evidence = choice == TW_SCALE_BY_EVIDENCE;
    tw_plot_panel *panel = tw_add_panel(figure, "Choosing the prior", "the prior's scale",
                                        by_evidence ? "log of the evidence" : "held-out deviance of a row");
    panel->x.kind = TW_AXIS_LOG;
    if (!by_evidence) {
        tw_add_band(panel, x, lower, upper, count,
                    (tw_style){.label = "± one standard error", .colour = TW_BLUE});
    }
    tw_add_line(panel, x, y, count, (tw_style){.colour = TW_BLUE, .width = 1.6});
    tw_add_mark(panel, (tw_xy){x[path->chosen], y[path->chosen]},
                (tw_style){"chosen", TW_VERMILION, .mark = TW_MARK_DIAMOND, .radius = 4});
}

void tw_add_epochs(tw_figure *figure, const tw_network_result *network) {
    const int64_t count = network->epoch_count;
    double *x = count > 0 ? tw_take(&figure->memory, 3 * count) : NULL;
    if (!x) {
        return;
    }
    double *training = x + count, *held_back = training + count;
    for (int64_t k = 0; k < count; k++) {
        x[k] = (double)(k + 1);
        training[k] = network->epochs[k].loss;
        held_back[k] = network->epochs[k].validation.loss;
    }
    tw_plot_panel *panel = tw_add_panel(figure, "Training", "epoch",
                                        network->classifies ? "cross-entropy" : "mean squared error");
    const tw_range range = tw_range_of(training, 2 * count);
    panel->x.kind = TW_AXIS_WHOLE;
    panel->y.kind = range.low > 0 && range.high > 10 * range.low ? TW_AXIS_LOG : TW_AXIS_LINEAR;
    tw_add_track(panel, x, training, x, count, tw_series_style(1, "training rows"));
    if (network->validation_rows > 0) {
        const double kept = (double)network->best_epoch;
        tw_add_track(panel, x, held_back, x, count, tw_series_style(0, "validation rows"));
        tw_add_rule(panel, (tw_xy){kept, 1}, (tw_xy){kept, 2},
                    (tw_style){"the epoch that was kept", TW_GREY, .width = 0.8, .dashed = true});
    }
    figure->step_name = "epoch";
}
