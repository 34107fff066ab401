/* A figure as an element of a page. cairo's SVG holds text as outlines, so no name ever reaches the markup.
 * Tracks are drawn again above it, a group for each iterate, which the slider shows or hides. */
#include "plot/painter.h"

#include <inttypes.h>
#include <string.h>

/* The overlay counts in tenths of a point, so that it has only whole numbers, which no locale spells its own
 * way. */
static long tenths(double points) {
    return lround(10 * points);
}

/* It marks the latest iterate of each track, except at the end, where that would hide the answer. It reads
 * out those of the first panel. A notebook may run it outside the page, so it finds its figure by a mark that
 * it then removes. */
static const char SCRIPT[] =
    "<script>(figure => {\n"
    "  delete figure.dataset.new;\n"
    "  const slider = figure.querySelector('input'), tracks = [...figure.querySelectorAll('.track')];\n"
    "  const stepOf = group => Number(group.dataset.step);\n"
    "  const panelOf = track => track.parentNode.getAttribute('viewBox');\n"
    "  const steps = [...new Set(tracks.flatMap(track => [...track.children].map(stepOf)))];\n"
    "  steps.sort((a, b) => a - b);\n"
    "  slider.max = steps.length - 1;\n"
    "  slider.value = slider.max;\n"
    "  slider.oninput = () => {\n"
    "    const step = steps[slider.value], readings = [];\n"
    "    for (const track of tracks) {\n"
    "      const now = [...track.children].filter(group => stepOf(group) <= step).pop();\n"
    "      for (const group of track.children) {\n"
    "        const marked = group === now && slider.value !== slider.max;\n"
    "        group.style.display = stepOf(group) <= step ? '' : 'none';\n"
    "        group.querySelector('circle')?.setAttribute('r', marked ? 45 : 0);\n"
    "      }\n"
    "      if (now && panelOf(track) === panelOf(tracks[0])) {\n"
    "        const reading = document.createElement('span');\n"
    "        reading.style.cssText = 'margin-left:1em;display:inline-block';\n"
    "        reading.style.color = track.getAttribute('stroke');\n"
    "        reading.textContent = now.dataset.at;\n"
    "        readings.push(' ', reading);\n"
    "      }\n"
    "    }\n"
    "    figure.querySelector('output').replaceChildren(`${step}`, ...readings);\n"
    "  };\n"
    "  slider.oninput();\n"
    "})(document.querySelector('figure.thalweg[data-new]'));</script>\n";

void tw_overlay_track(const tw_painter *painter, const tw_plot_layer *layer) {
    FILE *stream = painter->overlay;
    const long box[] = {tenths(painter->corner.x), tenths(painter->corner.y), tenths(painter->size.x),
                        tenths(painter->size.y)};
    fprintf(stream, "<svg x='%ld' y='%ld' width='%ld' height='%ld' viewBox='%ld %ld %ld %ld'>", box[0],
            box[1], box[2], box[3], box[0], box[1], box[2], box[3]);
    fprintf(stream,
            "<g class='track' stroke='#%06X' fill='#%06X' stroke-width='%ld' stroke-linecap='round'>\n",
            layer->style.colour, layer->style.colour, tenths(layer->style.width));
    for (int64_t i = 0; i < layer->count; i++) {
        const tw_xy data = layer->points[i];
        const tw_xy at = tw_place(painter, data);
        tw_xy from = tw_place(painter, layer->points[i > 0 ? i - 1 : 0]);
        tw_xy to = at;
        fprintf(stream, "<g data-step='%.0f' data-at='(%s, %s)'>", layer->steps[i],
                tw_numeral_of(data.x, 6).text, tw_numeral_of(data.y, 6).text);
        if (tw_cut_segment(painter, &from, &to)) {
            fprintf(stream, "<path d='M%ld %ldL%ld %ld'%s/>", tenths(from.x), tenths(from.y), tenths(to.x),
                    tenths(to.y), layer->style.dashed ? " stroke-dasharray='30 40'" : "");
        }
        if (tw_is_in_panel(painter, at, 0.5)) {
            fprintf(stream, "<circle stroke='#fff' cx='%ld' cy='%ld'/>", tenths(at.x), tenths(at.y));
        }
        fputs("</g>\n", stream);
    }
    fputs("</g></svg>\n", stream);
}

/* cairo numbers the glyphs and clips of every picture alike, and in one page they would stand in for each
 * other. So each name, and each reference to one, gets a prefix from a hash (FNV-1a) of the picture. */
static void write_with_own_names(const char *svg, FILE *stream) {
    uint32_t hash = 2166136261U;
    for (const char *byte = svg; *byte; byte++) {
        hash = (hash ^ (uint8_t)*byte) * 16777619U;
    }
    for (const char *rest = svg; *rest;) {
        const size_t length = strcspn(rest, "\"#");
        const char *end = rest + length + (rest[length] != '\0');
        fwrite(rest, 1, (size_t)(end - rest), stream);
        if (rest[length] == '#' || (length >= 4 && strncmp(rest + length - 4, " id=", 4) == 0)) {
            fprintf(stream, "p%08" PRIx32 "-", hash);
        }
        rest = end;
    }
}

void tw_write_element(const tw_figure *figure, const char *svg, const char *overlay, tw_xy size,
                      FILE *stream) {
    fprintf(stream,
            "<figure class='thalweg'%s style='margin:0;max-width:%ldpt'><div style='position:relative'>\n",
            *overlay ? " data-new" : "", lround(size.x));
    fputs("<svg role='img' style='display:block;width:100%;height:auto'", stream);
    write_with_own_names(strstr(svg, "<svg") + strlen("<svg"), stream);
    fprintf(stream, "<svg style='position:absolute;inset:0' viewBox='0 0 %ld %ld'>\n%s</svg></div>\n",
            tenths(size.x), tenths(size.y), overlay);
    if (*overlay) {
        fprintf(stream,
                "<label><input type='range' style='display:block;width:100%%;margin:.5em 0'>%s "
                "<output></output></label>\n%s",
                figure->step_name, SCRIPT);
    }
    fputs("</figure>\n", stream);
}
