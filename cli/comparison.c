#include "comparison.h"

#include "exit.h"
#include "facts.h"
#include "grid.h"
#include "json.h"
#include "memory.h"
#include "text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define BIT(method) (1U << TW_METHOD_##method)

/* The methods that take each setting. */
enum {
    STOCHASTIC = BIT(SGD) | BIT(ADAM),
    SEARCHING = BIT(AUTO) | BIT(GD) | BIT(MOMENTUM) | BIT(CG) | BIT(NEWTON) | BIT(BFGS) | BIT(LBFGS),
    WITH_RATE = SEARCHING | STOCHASTIC,
    WITH_MOMENTUM = BIT(MOMENTUM) | STOCHASTIC,
    WITH_MEMORY = BIT(LBFGS),
};

static const double SAME_OBJECTIVE = 1e-9; /* relative; of runs that end as low, the first is chosen */

/* A setting goes to those of the listed methods that take it. If none does, it stays for the library to
 * refuse. */
static bool goes_elsewhere(unsigned takers, unsigned listed, tw_method method) {
    return (takers & listed) != 0 && (takers >> method & 1) == 0;
}

/* Every method of a network has epochs, and its L-BFGS has no rate. */
static void keep_own_settings(variant *run, unsigned listed, bool of_network) {
    tw_stepping *own = &run->stepping;
    const unsigned with_rate = of_network ? BIT(AUTO) | STOCHASTIC : WITH_RATE;
    if (goes_elsewhere(STOCHASTIC, listed, run->method)) {
        *own = (tw_stepping){.line_search = own->line_search,
                             .learning_rate = own->learning_rate,
                             .momentum = own->momentum,
                             .memory = own->memory,
                             .epochs = of_network ? own->epochs : 0};
    }
    own->line_search =
        goes_elsewhere(SEARCHING, listed, run->method) ? TW_LINE_SEARCH_AUTO : own->line_search;
    own->learning_rate = goes_elsewhere(with_rate, listed, run->method) ? 0 : own->learning_rate;
    own->momentum = goes_elsewhere(WITH_MOMENTUM, listed, run->method) ? 0 : own->momentum;
    own->memory = goes_elsewhere(WITH_MEMORY, listed, run->method) ? 0 : own->memory;
}

static void write_label(variant *run) {
    const tw_stepping *own = &run->stepping;
    const bool searches = own->line_search != TW_LINE_SEARCH_AUTO;
    char parts[3][32] = {""};
    if (run->method != TW_METHOD_AUTO || (!searches && own->learning_rate == 0)) {
        snprintf(parts[0], sizeof *parts, ", %s", tw_method_name(run->method));
    }
    if (searches) {
        snprintf(parts[1], sizeof *parts, ", %s line search",
                 own->line_search == TW_LINE_SEARCH_NONE ? "no" : LINE_SEARCH_NAMES[own->line_search]);
    }
    if (own->learning_rate > 0) {
        snprintf(parts[2], sizeof *parts, ", rate %.12g", own->learning_rate);
    }
    char joined[sizeof run->label];
    snprintf(joined, sizeof joined, "%s%s%s", parts[0], parts[1], parts[2]);
    snprintf(run->label, sizeof run->label, "%s", joined + strlen(", "));
}

static bool is_listed(const comparison *all, const variant *run) {
    for (int k = 0; k < all->count; k++) {
        if (strcmp(all->runs[k].label, run->label) == 0) {
            return true;
        }
    }
    return false;
}

static int length_of(const choice_list *list) {
    return list->count > 0 ? list->count : 1;
}

static bool list_runs(comparison *all, const method_options *options) {
    const int searches = length_of(&options->line_searches), rates = length_of(&options->learning_rates);
    const int methods = length_of(&options->methods);
    unsigned listed = 0;
    for (int k = 0; k < methods; k++) {
        listed |= 1U << options->methods.items[k].method;
    }
    for (int k = 0; k < methods * searches * rates; k++) {
        variant run = {options->methods.items[k / rates / searches].method, options->stepping, .label = ""};
        run.stepping.line_search = options->line_searches.items[k / rates % searches].line_search;
        run.stepping.learning_rate = options->learning_rates.items[k % rates].number;
        keep_own_settings(&run, listed, all->of_networks);
        write_label(&run);
        if (is_listed(all, &run)) {
            continue;
        }
        if (all->count == TW_MOST_RUNS) {
            complain("the lists of methods, line searches and learning rates make more than %d runs; compare "
                     "fewer",
                     TW_MOST_RUNS);
            return false;
        }
        all->runs[all->count++] = run;
    }
    return true;
}

bool comparison_open(comparison *all, const method_options *options, bool with_histories) {
    if (!list_runs(all, options)) {
        return false;
    }
    if (all->count > 1 && options->trace_path != NULL) {
        complain("--trace follows one run, and these lists make %d; give one value for each option",
                 all->count);
        return false;
    }
    if (all->count == 1 && all->runs[0].method == TW_METHOD_AUTO) {
        all->runs[0].label[0] = '\0';
    }
    for (int k = 0; with_histories && k < all->count; k++) {
        if (tw_history_create(&all->runs[k].history, NULL) != TW_OK) {
            out_of_memory();
        }
    }
    return true;
}

void comparison_close(comparison *all) {
    for (int k = 0; k < all->count; k++) {
        tw_history_free(all->runs[k].history);
    }
}

void record_iterate(const comparison *all, const tw_iterate *iterate) {
    tw_history *history = all->runs[all->done].history;
    if (history != NULL) {
        tw_history_add(history, iterate);
    }
}

/* A checked answer beats a trained one, and that any other. */
static int rank_of(tw_status status) {
    return status == TW_INTERRUPTED ? 3 : (status == TW_CONVERGED) + tw_status_is_success(status);
}

int chosen_run(const comparison *all, bool maximize) {
    const variant *best = all->runs;
    for (const variant *run = all->runs + 1; run < all->runs + all->done; run++) {
        const double gain = (maximize ? -1 : 1) * (best->end.objective - run->end.objective);
        const bool is_lower = gain > SAME_OBJECTIVE * fabs(best->end.objective) || isnan(best->end.objective);
        const int lead = rank_of(run->end.status) - rank_of(best->end.status);
        best = lead > 0 || (lead == 0 && is_lower) ? run : best;
    }
    return (int)(best - all->runs);
}

void print_comparison(const comparison *all, int chosen) {
    if (all->count == 1) {
        return;
    }
    char work[32];
    snprintf(work, sizeof work, "%c%s", toupper(all->evaluation_name[0]), all->evaluation_name + 1);
    grid rows = {.columns = 6};
    grid_add_row(&rows, (const char *[]){"Run", "Status", "Objective", "Iterations", work, "Seconds"});
    for (const variant *run = all->runs; run < all->runs + all->done; run++) {
        grid_add_row(&rows, (const char *[]){
                                run->label, tw_status_name(run->end.status),
                                significant(run->end.objective, 10).text, grouped(run->end.iterations).text,
                                grouped(run->end.evaluations).text, significant(run->end.seconds, 2).text});
    }
    grid_flush(&rows);
    putchar('\n');
    for (const variant *run = all->runs; run < all->runs + all->done; run++) {
        if (!tw_status_is_success(run->end.status) && run != &all->runs[chosen]) {
            print_fact("Not solved", "by %s: %s", run->label, run->end.reason);
        }
    }
    print_fact("Answer below", "from %s", all->runs[chosen].label);
    putchar('\n');
}

void put_comparison(const comparison *all) {
    if (all->count == 1) {
        return;
    }
    start_list("runs");
    for (const variant *run = all->runs; run < all->runs + all->done; run++) {
        start_object(NULL);
        put_text("label", run->label);
        put_text("status", tw_status_name(run->end.status));
        put_text("reason", run->end.reason);
        put_number("objective", run->end.objective);
        put_count("iterations", run->end.iterations);
        put_count(all->evaluation_name, run->end.evaluations);
        put_number("seconds", run->end.seconds);
        end_object();
    }
    end_list();
}
