#include "io/flow.h"

#include "base/error.h"
#include "base/integers.h"
#include "io/unpack.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    GZIP_WINDOW = 16 + MAX_WBITS /* the 16 asks for gzip's header and checks */
};

struct tw_flow {
    const char *source;
    const tw_bytes *whole; /* NULL if they come from `file` */
    int file;
    bool owns_file, is_plain_file;
    tw_bytes raw;    /* as last read */
    tw_span pending; /* what is left of those */
    bool drained;    /* the file has no more */
    bool ended;      /* nor has the content */
    ZSTD_DCtx *zstd;
    z_stream gzip; /* libdeflate is faster, but takes only a whole file */
    bool is_gzip, inside_frame;
};

static tw_code read_raw(tw_flow *flow, int64_t size, tw_error *error) {
    flow->raw.size = 0;
    const tw_code code = tw_bytes_read(flow->file, flow->source, size, &flow->raw, error);
    flow->pending = tw_bytes_span(&flow->raw);
    flow->drained = flow->raw.size < size;
    return code;
}

static tw_code start_unpacking(tw_flow *flow, tw_error *error) {
    if (tw_is_gzip(flow->pending)) {
        flow->is_gzip = inflateInit2(&flow->gzip, GZIP_WINDOW) == Z_OK;
        return flow->is_gzip ? TW_OK : tw_out_of_memory(error);
    }
    if (tw_is_zstd(flow->pending)) {
        flow->zstd = tw_zstd_create();
        return flow->zstd ? TW_OK : tw_out_of_memory(error);
    }
    return TW_OK;
}

tw_code tw_flow_open(const char *path, const char *source, tw_flow **flow, tw_error *error) {
    tw_flow *own = *flow = calloc(1, sizeof *own);
    if (!own) {
        return tw_out_of_memory(error);
    }
    const bool is_named = strcmp(path, "-") != 0;
    own->source = source;
    own->file = is_named ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (own->file < 0) {
        return tw_fail_from_system("open", source, error);
    }
    own->owns_file = is_named;
    TW_TRY(read_raw(own, TW_FIRST_BYTES, error));
    struct stat status;
    own->is_plain_file =
        is_named && !tw_is_packed(own->pending) && fstat(own->file, &status) == 0 && S_ISREG(status.st_mode);
    return start_unpacking(own, error);
}

tw_code tw_flow_over(const tw_bytes *bytes, const char *source, tw_flow **flow, tw_error *error) {
    *flow = calloc(1, sizeof **flow);
    if (!*flow) {
        return tw_out_of_memory(error);
    }
    **flow = (tw_flow){.source = source, .whole = bytes, .pending = tw_bytes_span(bytes), .drained = true};
    return start_unpacking(*flow, error);
}

void tw_flow_close(tw_flow *flow) {
    if (flow) {
        if (flow->owns_file) {
            close(flow->file);
        }
        if (flow->is_gzip) {
            inflateEnd(&flow->gzip);
        }
        tw_storage_release(flow->raw.storage);
        ZSTD_freeDCtx(flow->zstd);
        free(flow);
    }
}

static tw_code pass_zstd(tw_flow *flow, char *room, size_t *size, tw_error *error) {
    ZSTD_inBuffer input = {flow->pending.begin, (size_t)tw_span_length(flow->pending), 0};
    ZSTD_outBuffer output = {room, *size, 0};
    const size_t hint = ZSTD_decompressStream(flow->zstd, &output, &input);
    if (ZSTD_isError(hint)) {
        return tw_refuse_packed(flow->source, "zstd", ZSTD_getErrorName(hint), error);
    }
    flow->inside_frame = input.pos + output.pos > 0 ? hint != 0 : flow->inside_frame;
    flow->pending.begin += input.pos;
    *size = output.pos;
    return TW_OK;
}

static tw_code pass_gzip(tw_flow *flow, char *room, size_t *size, tw_error *error) {
    tw_span *pending = &flow->pending;
    while (!flow->inside_frame && pending->begin < pending->end && !*pending->begin) {
        pending->begin++; /* gzip allows padding with zeros */
    }
    z_stream *gzip = &flow->gzip;
    gzip->next_in = (Bytef *)pending->begin;
    gzip->avail_in = (uInt)tw_min(tw_span_length(*pending), TW_BYTES_STEP);
    gzip->next_out = (Bytef *)room;
    gzip->avail_out = (uInt)*size;
    const int outcome = inflate(gzip, Z_NO_FLUSH);
    pending->begin = (const char *)gzip->next_in;
    *size -= gzip->avail_out;
    if (outcome == Z_STREAM_END) {
        inflateReset(gzip); /* another member may follow */
    } else if (outcome != Z_OK && outcome != Z_BUF_ERROR) {
        return tw_refuse_packed(flow->source, "gzip", gzip->msg ? gzip->msg : zError(outcome), error);
    }
    flow->inside_frame = outcome == Z_BUF_ERROR ? flow->inside_frame : outcome == Z_OK;
    return TW_OK;
}

/* Moves some of the pending content to the room, and sets `size` to how much. */
static tw_code pass_on(tw_flow *flow, char *room, size_t *size, tw_error *error) {
    if (flow->zstd || flow->is_gzip) {
        return (flow->zstd ? pass_zstd : pass_gzip)(flow, room, size, error);
    }
    *size = (size_t)tw_min((int64_t)*size, tw_span_length(flow->pending));
    memcpy(room, flow->pending.begin, *size);
    flow->pending.begin += *size;
    return TW_OK;
}

tw_code tw_flow_fill(tw_flow *flow, tw_bytes *bytes, int64_t size, tw_error *error) {
    while (bytes->size < size && !flow->ended) {
        const bool needs_more = flow->pending.begin == flow->pending.end && !flow->drained;
        if (needs_more && !flow->zstd && !flow->is_gzip) { /* straight to its place */
            TW_TRY(tw_bytes_read(flow->file, flow->source, size, bytes, error));
            flow->ended = flow->drained = bytes->size < size;
            return TW_OK;
        }
        if (needs_more) {
            TW_TRY(read_raw(flow, TW_BYTES_STEP, error));
        }
        tw_pager_touch(flow->whole ? flow->whole->storage.pager : NULL, flow->pending.begin);
        char *room = NULL;
        size_t filled = (size_t)tw_min(size - bytes->size, TW_BYTES_STEP);
        TW_TRY(tw_bytes_reserve(bytes, (int64_t)filled, flow->source, &room, error));
        TW_TRY(pass_on(flow, room, &filled, error));
        tw_bytes_extend(bytes, filled);
        flow->ended = filled == 0 && flow->drained && flow->pending.begin == flow->pending.end;
    }
    return flow->ended && flow->inside_frame
               ? tw_refuse_packed(flow->source, "compressed", "they end too early", error)
               : TW_OK;
}

bool tw_flow_ended(const tw_flow *flow) {
    return flow->ended;
}

double tw_flow_fraction(const tw_flow *flow) {
    return 1 - (double)tw_span_length(flow->pending) / (double)tw_max(flow->whole->size, 1);
}

bool tw_flow_is_plain_file(const tw_flow *flow) {
    return flow->is_plain_file;
}
