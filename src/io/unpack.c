#include "io/unpack.h"

#include "base/error.h"
#include "base/integers.h"

#include <libdeflate.h>

enum {
    MOST_EXPANSION = 1032 /* of deflate: a match of 258 bytes in two bits */
};

static const char gzip_magic[] = "\x1F\x8B";
static const char zstd_magic[] = "\x28\xB5\x2F\xFD";
static const char zstd_skipped_magic[] = "\x50\x2A\x4D\x18"; /* pzstd starts with such a frame */

bool tw_is_gzip(tw_span content) {
    return tw_span_starts(content, gzip_magic);
}

bool tw_is_zstd(tw_span content) {
    return tw_span_starts(content, zstd_magic) || tw_span_starts(content, zstd_skipped_magic);
}

ZSTD_DCtx *tw_zstd_create(void) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context) { /* files from `zstd --long` need more than the default window */
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    return context;
}

tw_code tw_refuse_packed(const char *source, const char *format, const char *cause, tw_error *error) {
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s is truncated or damaged (%s data: %s); copy or download it again", source, format,
                   cause);
}

/* gzip ends with the size of its last member's content, modulo 2^32. It is only a guess at the whole. */
static int64_t guess_size(tw_span packed) {
    uint32_t size = 0;
    for (int64_t back = 1; back <= tw_min(4, tw_span_length(packed)); back++) {
        size = size << 8 | (unsigned char)packed.end[-back];
    }
    return tw_clamp(size, tw_span_length(packed), MOST_EXPANSION * tw_span_length(packed));
}

/* libdeflate takes a whole member at once, so one that outgrows its room starts again with twice as much. */
static tw_code inflate_members(struct libdeflate_decompressor *inflater, tw_span packed, const char *source,
                               tw_bytes *content, tw_error *error) {
    const int64_t limit = content->most ? content->most : tw_bytes_limit();
    int64_t total = tw_min(guess_size(packed), limit);
    while (packed.begin < packed.end) {
        const int64_t size = total - content->size;
        char *room = NULL;
        size_t taken = 0;
        size_t filled = 0;
        TW_TRY(tw_bytes_reserve(content, size, source, &room, error));
        const enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            inflater, packed.begin, (size_t)tw_span_length(packed), room, (size_t)size, &taken, &filled);
        if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
            total = total < limit ? tw_min(2 * total, limit) : limit + 1;
            continue;
        }
        if (result != LIBDEFLATE_SUCCESS) {
            return tw_refuse_packed(source, "gzip", "they end too early or fail their checks", error);
        }
        tw_bytes_extend(content, filled);
        packed.begin += taken;
        while (packed.begin < packed.end && !*packed.begin) { /* gzip allows padding with zeros */
            packed.begin++;
        }
    }
    return TW_OK;
}

static tw_code unpack_gzip(tw_span packed, const char *source, tw_bytes *content, tw_error *error) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater) {
        return tw_out_of_memory(error);
    }
    const tw_code code = inflate_members(inflater, packed, source, content, error);
    libdeflate_free_decompressor(inflater);
    return code;
}

/* With room for a whole frame, zstd writes straight to it. */
static tw_code decompress_frames(ZSTD_DCtx *context, tw_span packed, const char *source, tw_bytes *content,
                                 tw_error *error) {
    ZSTD_inBuffer input = {packed.begin, (size_t)tw_span_length(packed), 0};
    const unsigned long long stated = ZSTD_getFrameContentSize(input.src, input.size);
    for (int64_t size = stated < INT64_MAX ? (int64_t)stated + 1 : TW_BYTES_STEP;; size = TW_BYTES_STEP) {
        char *room = NULL;
        TW_TRY(tw_bytes_reserve(content, size, source, &room, error));
        ZSTD_outBuffer output = {room, (size_t)size, 0};
        const size_t pending = ZSTD_decompressStream(context, &output, &input);
        if (ZSTD_isError(pending)) {
            return tw_refuse_packed(source, "zstd", ZSTD_getErrorName(pending), error);
        }
        tw_bytes_extend(content, output.pos);
        if (input.pos == input.size && (pending == 0 || output.pos < output.size)) {
            return pending == 0 ? TW_OK : tw_refuse_packed(source, "zstd", "they end too early", error);
        }
    }
}

static tw_code unpack_zstd(tw_span packed, const char *source, tw_bytes *content, tw_error *error) {
    ZSTD_DCtx *context = tw_zstd_create();
    if (!context) {
        return tw_out_of_memory(error);
    }
    const tw_code code = decompress_frames(context, packed, source, content, error);
    ZSTD_freeDCtx(context);
    return code;
}

tw_code tw_unpack(tw_bytes *bytes, const char *source, tw_error *error) {
    const tw_span packed = tw_bytes_span(bytes);
    tw_bytes content = {.storage.pager = bytes->storage.pager, .most = bytes->most};
    tw_code code = TW_OK;
    if (tw_is_gzip(packed)) {
        code = unpack_gzip(packed, source, &content, error);
    } else if (tw_is_zstd(packed)) {
        code = unpack_zstd(packed, source, &content, error);
    } else {
        return TW_OK;
    }
    if (code == TW_OK) {
        tw_bytes_replace(bytes, content);
    } else {
        tw_storage_release(content.storage);
    }
    return code;
}
