#include "interior/filter.h"

#include "interior/scalars.h"

double tw_merit_rise(tw_merit from, tw_merit to, double mu) {
    const double noise = TW_INTERIOR_ROUNDING * (fabs(from.objective) + mu * fabs(from.barrier));
    return (to.objective - from.objective) + mu * (to.barrier - from.barrier) - noise;
}

tw_merit tw_merit_margin(tw_merit merit, double worth) {
    return (tw_merit){(1 - 1e-5) * merit.infeasibility, merit.objective - 1e-8 * worth * merit.infeasibility,
                      merit.barrier};
}

bool tw_merit_beats(tw_merit merit, tw_merit entry, double mu) {
    return merit.infeasibility < entry.infeasibility || tw_merit_rise(entry, merit, mu) <= 0;
}

void tw_filter_open(tw_filter *filter, double infeasibility) {
    filter->ceiling = 10 * tw_larger(1, infeasibility);
    filter->floor = 1e-4 * tw_larger(1, infeasibility);
    filter->count = 0;
}

bool tw_filter_admits(const tw_filter *filter, tw_merit merit, double mu) {
    for (int k = 0; k < filter->count; k++) {
        if (!tw_merit_beats(merit, filter->entries[k], mu)) {
            return false;
        }
    }
    return merit.infeasibility <= filter->ceiling;
}

/* Entries that the new one makes needless go, and so does the oldest if there is no room. */
void tw_filter_add(tw_filter *filter, tw_merit entry, double mu) {
    int kept = 0;
    for (int k = filter->count == TW_FILTER_SIZE; k < filter->count; k++) {
        if (tw_merit_beats(filter->entries[k], entry, mu)) {
            filter->entries[kept++] = filter->entries[k];
        }
    }
    filter->entries[kept] = entry;
    filter->count = kept + 1;
}
