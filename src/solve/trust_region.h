/* The trust-region method (Nocedal and Wright, 2006, chapter 4). Each step minimises the quadratic model
 * within a radius, which grows and shrinks by how well the model foretold the last one. Lengths are
 * relative to the unknowns' sizes. */
#ifndef TW_SOLVE_TRUST_REGION_H
#define TW_SOLVE_TRUST_REGION_H

#include "solve/run.h"

tw_proposal tw_trust_region_run(tw_run *run);

#endif
