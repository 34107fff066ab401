#include "io/unpack.h"

#include "base/error.h"
#include "base/integers.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

static const char gzip_magic[] = "\x1F\x8B";
static const char zstd_magic[] = "\x28\xB5\x2F\xFD";
static const char zstd_skipped_magic[] = "\x50\x2A\x4D\x18"; /* pzstd starts with such a frame */
static const char ends_early[] = "they end too early";

static tw_code refuse(const char *source, const char *format, const char *cause, tw_error *error) {
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "%s is truncated or damaged (%s data: %s); copy or download it again", source, format,
                   cause);
}

static tw_code inflate_members(z_stream *stream, tw_span packed, const char *source, tw_bytes *content,
                               tw_error *error) {
    for (;;) {
        char *room = NULL;
        size_t room_size = 0;
        TW_TRY(tw_bytes_reserve(content, source, &room, &room_size, error));
        stream->next_in = (const Bytef *)packed.begin;
        stream->avail_in = (uInt)tw_min(tw_span_length(packed), INT32_MAX);
        stream->next_out = (Bytef *)room;
        stream->avail_out = (uInt)room_size;
        const int status = inflate(stream, Z_NO_FLUSH);
        packed.begin = (const char *)stream->next_in;
        tw_bytes_extend(content, room_size - stream->avail_out);
        if (status == Z_STREAM_END) {
            while (packed.begin < packed.end && !*packed.begin) { /* gzip allows padding with zeros */
                packed.begin++;
            }
            if (packed.begin == packed.end) {
                return TW_OK;
            }
            inflateReset(stream);
        } else if (status == Z_MEM_ERROR) {
            return tw_out_of_memory(error);
        } else if (status != Z_OK) {
            return refuse(source, "gzip", stream->msg ? stream->msg : ends_early, error);
        }
    }
}

static tw_code unpack_gzip(tw_span packed, const char *source, tw_bytes *content, tw_error *error) {
    z_stream stream = {0};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) { /* 16 asks for the gzip wrapper */
        return tw_out_of_memory(error);
    }
    const tw_code code = inflate_members(&stream, packed, source, content, error);
    inflateEnd(&stream);
    return code;
}

static tw_code decompress_frames(ZSTD_DCtx *context, tw_span packed, const char *source, tw_bytes *content,
                                 tw_error *error) {
    ZSTD_inBuffer input = {packed.begin, (size_t)tw_span_length(packed), 0};
    for (;;) {
        char *room = NULL;
        size_t room_size = 0;
        TW_TRY(tw_bytes_reserve(content, source, &room, &room_size, error));
        ZSTD_outBuffer output = {room, room_size, 0};
        const size_t pending = ZSTD_decompressStream(context, &output, &input);
        if (ZSTD_isError(pending)) {
            return refuse(source, "zstd", ZSTD_getErrorName(pending), error);
        }
        tw_bytes_extend(content, output.pos);
        if (input.pos == input.size && (pending == 0 || output.pos < output.size)) {
            return pending == 0 ? TW_OK : refuse(source, "zstd", ends_early, error);
        }
    }
}

static tw_code unpack_zstd(tw_span packed, const char *source, tw_bytes *content, tw_error *error) {
    const unsigned long long size = ZSTD_getFrameContentSize(packed.begin, (size_t)tw_span_length(packed));
    if (size < ZSTD_CONTENTSIZE_ERROR) {
        TW_TRY(tw_bytes_check_size((double)size, source, error));
        tw_bytes_expect(content, (int64_t)size);
    }
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context) {
        return tw_out_of_memory(error);
    }
    /* Files from `zstd --long` need more than the default window. */
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    const tw_code code = decompress_frames(context, packed, source, content, error);
    ZSTD_freeDCtx(context);
    return code;
}

tw_code tw_unpack(tw_bytes *bytes, const char *source, tw_error *error) {
    const tw_span packed = tw_bytes_span(bytes);
    tw_bytes content = {0};
    tw_code code = TW_OK;
    if (tw_span_starts(packed, gzip_magic)) {
        code = unpack_gzip(packed, source, &content, error);
    } else if (tw_span_starts(packed, zstd_magic) || tw_span_starts(packed, zstd_skipped_magic)) {
        code = unpack_zstd(packed, source, &content, error);
    } else {
        return TW_OK;
    }
    tw_bytes_replace(bytes, content);
    return code;
}
