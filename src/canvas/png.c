#include "canvas/png.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    EFFORT = 4, /* of libdeflate's 12 */
    NO_FILTER = 0,
    RGB = 2
};

static bool write_chunk(const char *type, const void *bytes, size_t count, FILE *stream) {
    const uint32_t length = htobe32((uint32_t)count);
    const uint32_t check = htobe32(libdeflate_crc32(libdeflate_crc32(0, type, 4), bytes, count));
    return fwrite(&length, 4, 1, stream) == 1 && fwrite(type, 4, 1, stream) == 1 &&
           fwrite(bytes, 1, count, stream) == count && fwrite(&check, 4, 1, stream) == 1;
}

/* Flat colours compress well as they are. */
static void list_rows(cairo_surface_t *image, size_t width, size_t height, uint8_t *out) {
    const uint32_t *pixels = (const uint32_t *)cairo_image_surface_get_data(image);
    const size_t stride = (size_t)cairo_image_surface_get_stride(image) / sizeof *pixels;
    for (size_t row = 0; row < height; row++, pixels += stride) {
        *out++ = NO_FILTER;
        for (size_t column = 0; column < width; column++) {
            const uint32_t pixel = pixels[column];
            *out++ = (uint8_t)(pixel >> 16);
            *out++ = (uint8_t)(pixel >> 8);
            *out++ = (uint8_t)pixel;
        }
    }
}

cairo_status_t tw_write_png(cairo_surface_t *image, FILE *stream) {
    cairo_surface_flush(image);
    const uint32_t width = (uint32_t)cairo_image_surface_get_width(image);
    const uint32_t height = (uint32_t)cairo_image_surface_get_height(image);
    const size_t size = height * (1 + 3 * (size_t)width), room = libdeflate_zlib_compress_bound(NULL, size);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(EFFORT);
    uint8_t *rows = malloc(size + room);
    cairo_status_t status = CAIRO_STATUS_NO_MEMORY;
    if (compressor && rows) {
        list_rows(image, width, height, rows);
        const size_t packed = libdeflate_zlib_compress(compressor, rows, size, rows + size, room);
        const uint32_t header[4] = {htobe32(width), htobe32(height), htobe32(8 << 24 | RGB << 16)};
        const bool written =
            fputs("\x89PNG\r\n\x1A\n", stream) >= 0 && write_chunk("IHDR", header, 13, stream) &&
            write_chunk("IDAT", rows + size, packed, stream) && write_chunk("IEND", "", 0, stream);
        status = written ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
    }
    libdeflate_free_compressor(compressor);
    free(rows);
    return status;
}
