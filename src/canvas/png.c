#include "canvas/png.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    EFFORT = 2, /* of libdeflate's 12 */
    NO_FILTER = 0,
    RGB = 2
};

static bool write_chunk(const char *type, const void *bytes, size_t count, FILE *stream) {
    const uint32_t length = htobe32((uint32_t)count);
    const uint32_t check = htobe32(libdeflate_crc32(libdeflate_crc32(0, type, 4), bytes, count));
    return fwrite(&length, 4, 1, stream) == 1 && fwrite(type, 4, 1, stream) == 1 &&
           fwrite(bytes, 1, count, stream) == count && fwrite(&check, 4, 1, stream) == 1;
}

/* Each row is its filter, of which flat colours need none, and then its pixels. They take the place of the
 * image's own, which are wider, since fresh memory would cost more than the packing. */
static uint8_t *list_rows(cairo_surface_t *image, size_t width, size_t height) {
    uint8_t *rows = cairo_image_surface_get_data(image), *out = rows;
    const size_t stride = (size_t)cairo_image_surface_get_stride(image);
    for (size_t row = 0; row < height; row++, out += 1 + 3 * width) {
        const uint8_t *pixels = rows + row * stride;
        /* From the second on, a pixel is stored as a word whose last byte the next one overwrites. */
        uint32_t pixel = 0;
        memcpy(&pixel, pixels, sizeof pixel);
        memcpy(out, &(uint32_t){htobe32((pixel & 0xFFFFFF) | NO_FILTER << 24)}, sizeof pixel);
        for (size_t column = 1; column < width; column++) {
            memcpy(&pixel, pixels + column * sizeof pixel, sizeof pixel);
            memcpy(out + 1 + 3 * column, &(uint32_t){htobe32(pixel << 8)}, sizeof pixel);
        }
    }
    return rows;
}

cairo_status_t tw_write_png(cairo_surface_t *image, FILE *stream) {
    cairo_surface_flush(image);
    const uint32_t width = (uint32_t)cairo_image_surface_get_width(image);
    const uint32_t height = (uint32_t)cairo_image_surface_get_height(image);
    const size_t size = height * (1 + 3 * (size_t)width), room = libdeflate_zlib_compress_bound(NULL, size);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(EFFORT);
    uint8_t *bytes = malloc(room);
    cairo_status_t status = CAIRO_STATUS_NO_MEMORY;
    if (compressor && bytes) {
        const size_t packed =
            libdeflate_zlib_compress(compressor, list_rows(image, width, height), size, bytes, room);
        const uint32_t header[4] = {htobe32(width), htobe32(height), htobe32(8 << 24 | RGB << 16)};
        const bool written = fputs("\x89PNG\r\n\x1A\n", stream) >= 0 &&
                             write_chunk("IHDR", header, 13, stream) &&
                             write_chunk("IDAT", bytes, packed, stream) && write_chunk("IEND", "", 0, stream);
        status = written ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
    }
    libdeflate_free_compressor(compressor);
    free(bytes);
    return status;
}
