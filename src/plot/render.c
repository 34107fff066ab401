/* From a figure to bytes, through the library that holds the canvas. */
#include "base/error.h"
#include "base/text.h"
#include "plot/painter.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

static const char CANVAS_LIBRARY[] = "libthalweg-cairo-" TW_VERSION ".so";

tw_code tw_picture_format_of(const char *path, tw_picture_format *format, tw_error *error) {
    static const char *const endings[] = {
        [TW_PICTURE_SVG] = ".svg", [TW_PICTURE_PNG] = ".png", [TW_PICTURE_PDF] = ".pdf"};
    const char *ending = strrchr(path, '.');
    for (*format = TW_PICTURE_SVG; ending && *format <= TW_PICTURE_PDF; ++*format) {
        if (tw_span_among(tw_span_of(ending), (const char *[]){endings[*format], NULL})) {
            return TW_OK;
        }
    }
    return TW_FAIL(error, TW_ERROR_INPUT,
                   "a picture's name must end in .svg, .png or .pdf, and \"%s\" does not",
                   tw_excerpt_of_name(path).text);
}

/* The folder of the program or the shared library that this code is part of. */
static void find_own_folder(char folder[PATH_MAX]) {
    Dl_info symbol;
    struct link_map *own = NULL;
    dladdr1(CANVAS_LIBRARY, &symbol, (void **)&own, RTLD_DL_LINKMAP);
    const bool found = realpath(own && own->l_name[0] ? own->l_name : "/proc/self/exe", folder) != NULL;
    *(found ? strrchr(folder, '/') : folder) = '\0';
}

/* It lies beside this code in a build, a wheel or a prefix's lib. For a program in a prefix's bin it is in
 * that lib, and for any other it is wherever the loader looks. It stays loaded, since pango cannot be
 * unloaded. */
static tw_code load_canvas(const tw_canvas_calls **calls, tw_error *error) {
    static const char *const places[] = {".", TW_LIB_FROM_BIN};
    char folder[PATH_MAX];
    find_own_folder(folder);
    char path[2 * PATH_MAX];
    const char *chosen = CANVAS_LIBRARY;
    for (size_t k = 0; k < sizeof places / sizeof *places && chosen != path; k++) {
        snprintf(path, sizeof path, "%s/%s/%s", folder, places[k], CANVAS_LIBRARY);
        chosen = access(path, F_OK) == 0 ? path : chosen;
    }
    void *library = dlopen(chosen, RTLD_LAZY | RTLD_NODELETE);
    *calls = library ? dlsym(library, "tw_cairo_canvas") : NULL;
    if (!*calls) {
        return TW_FAIL(error, TW_ERROR_FILE, "pictures need %s, cairo and pango: %s", CANVAS_LIBRARY,
                       dlerror());
    }
    dlclose(library);
    return TW_OK;
}

tw_code tw_picture_check(tw_error *error) {
    const tw_canvas_calls *calls = NULL;
    TW_TRY(load_canvas(&calls, error));
    calls->prepare();
    return TW_OK;
}

/* Bytes that gather in memory. */
typedef struct sheet {
    FILE *stream;
    char *bytes;
    size_t size;
} sheet;

static bool open_sheet(sheet *sheet) {
    sheet->stream = open_memstream(&sheet->bytes, &sheet->size);
    return sheet->stream != NULL;
}

static bool is_whole(const sheet *sheet) {
    return fflush(sheet->stream) == 0 && !ferror(sheet->stream);
}

/* Keeps its bytes only if `keep`. */
static void close_sheet(sheet *sheet, bool keep) {
    if (sheet->stream) {
        fclose(sheet->stream);
    }
    if (!keep) {
        free(sheet->bytes);
        *sheet = (struct sheet){0};
    }
}

static tw_code draw(const tw_figure *figure, tw_picture_format format, FILE *stream, FILE *overlay,
                    tw_xy *size, tw_error *error) {
    tw_painter painter = {.overlay = overlay};
    TW_TRY(load_canvas(&painter.calls, error));
    painter.canvas = painter.calls->open();
    if (!painter.canvas) {
        return tw_out_of_memory(error);
    }
    *size = tw_draw_figure(&painter, figure, format, stream);
    const char *fault = painter.calls->close(painter.canvas);
    if (fault) {
        return TW_FAIL(error, TW_ERROR_MEMORY, "cairo could not draw the picture: %s", fault);
    }
    return painter.failed ? tw_out_of_memory(error) : TW_OK;
}

static tw_code draw_element(const tw_figure *figure, FILE *stream, tw_error *error) {
    sheet svg = {0}, overlay = {0};
    tw_xy size = {0};
    tw_code code = open_sheet(&svg) && open_sheet(&overlay)
                       ? draw(figure, TW_PICTURE_SVG, svg.stream, overlay.stream, &size, error)
                       : tw_out_of_memory(error);
    if (code == TW_OK && is_whole(&svg) && is_whole(&overlay)) {
        tw_write_element(figure, svg.bytes, overlay.bytes, size, stream);
    } else if (code == TW_OK) {
        code = tw_out_of_memory(error);
    }
    close_sheet(&svg, false);
    close_sheet(&overlay, false);
    return code;
}

tw_code tw_figure_render(const tw_figure *figure, tw_picture_format format, char **bytes, size_t *size,
                         tw_error *error) {
    sheet picture = {0};
    tw_code code = TW_OK;
    if ((unsigned)format > TW_PICTURE_HTML) {
        code = TW_FAIL(error, TW_ERROR_INPUT, "the format is not one of tw_picture_format's values");
    } else if (!open_sheet(&picture)) {
        code = tw_out_of_memory(error);
    } else if (format == TW_PICTURE_HTML) {
        code = draw_element(figure, picture.stream, error);
    } else {
        code = draw(figure, format, picture.stream, NULL, &(tw_xy){0}, error);
    }
    code = code == TW_OK && !is_whole(&picture) ? tw_out_of_memory(error) : code;
    close_sheet(&picture, code == TW_OK);
    *bytes = picture.bytes;
    *size = picture.size;
    return code;
}
