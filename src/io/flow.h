/* The content of a file, a piece at a time. */
#ifndef TW_IO_FLOW_H
#define TW_IO_FLOW_H

#include "io/bytes.h"

typedef struct tw_flow tw_flow;

/* "-" is standard input. `source` names it in messages, and must outlive the flow. Close the flow whether
 * this fails or not. */
tw_code tw_flow_open(const char *path, const char *source, tw_flow **flow, tw_error *error);

/* The same for a file's bytes, which must outlive the flow too. */
tw_code tw_flow_over(const tw_bytes *bytes, const char *source, tw_flow **flow, tw_error *error);
void tw_flow_close(tw_flow *flow);

/* Adds unpacked content to `bytes` until they hold at least `size`, or it ends. */
tw_code tw_flow_fill(tw_flow *flow, tw_bytes *bytes, int64_t size, tw_error *error);
bool tw_flow_ended(const tw_flow *flow);

/* The share of those bytes that has been taken. */
double tw_flow_fraction(const tw_flow *flow);

/* Whether the content lies as it is in an ordinary file, which could be mapped. */
bool tw_flow_is_plain_file(const tw_flow *flow);

#endif
