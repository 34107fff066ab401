#include "predict/network_file.h"

#include "base/base64.h"
#include "base/memory.h"
#include "network/network.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a file has the weights' bytes as they lie in memory");

static int64_t bytes_of(const tw_layer *layer) {
    return (1 + layer->inputs) * layer->outputs * (int64_t)sizeof(float);
}

bool tw_network_is_finite(const tw_network *network) {
    bool finite = isfinite(network->target_centre) && isfinite(network->target_scale);
    for (int64_t k = 0; k < network->size; k++) {
        finite &= isfinite(tw_network_parameters(network)[k]) != 0;
    }
    for (int64_t j = 0; j < network->layers[0].inputs; j++) {
        finite &= isfinite(network->centres[j]) && isfinite(network->scales[j]);
    }
    return finite;
}

bool tw_network_write(const tw_network *network, tw_json_writer *to) {
    const int64_t inputs = network->layers[0].inputs;
    tw_json_put_text(to, ",\n  \"network\": {\"activation\": ", tw_activation_name(network->activation));
    tw_json_put_number(to, ", \"target_centre\": ", network->target_centre);
    tw_json_put_number(to, ", \"target_scale\": ", network->target_scale);
    tw_json_put_numbers(to, ", \"centres\": ", network->centres, inputs);
    tw_json_put_numbers(to, ", \"scales\": ", network->scales, inputs);
    tw_json_put(to, "},\n  \"layers\": ");
    for (int64_t l = 0; l < network->layer_count; l++) {
        const tw_layer *layer = &network->layers[l];
        const int64_t length = tw_base64_length(bytes_of(layer));
        char *text = tw_allocate(length, 1);
        if (!text) {
            return false;
        }
        tw_base64_encode(layer->biases, bytes_of(layer), text);
        tw_json_put_line(to, l);
        fprintf(to->stream, "{\"outputs\": %" PRId64 ", \"float32\": \"", layer->outputs);
        fwrite(text, 1, (size_t)length, to->stream);
        tw_json_put(to, "\"}");
        free(text);
    }
    tw_json_end_lines(to, network->layer_count);
    return true;
}

static tw_span text_of(const tw_json *layer) {
    const char *text = tw_json_text(tw_json_get(layer, "float32"));
    return tw_span_of(text ? text : "");
}

/* A layer's text must be as long as its shape says, so a damaged file cannot ask for more memory than it
 * takes itself. `hidden` has room for each layer. */
static bool read_shape(const tw_json *layers, tw_network_shape shape, int64_t *hidden) {
    tw_layer layer = {.outputs = shape.inputs};
    const tw_json *item = tw_json_first(layers);
    for (int64_t l = 0; l < tw_json_items(layers); l++, item = tw_json_next(item)) {
        const double outputs = tw_json_number(tw_json_get(item, "outputs"));
        if (!(outputs >= 1 && outputs <= TW_MOST_UNITS && outputs == floor(outputs))) {
            return false;
        }
        layer = (tw_layer){.inputs = layer.outputs, .outputs = (int64_t)outputs};
        hidden[l] = l + 1 < tw_json_items(layers) ? layer.outputs : 0;
        if (tw_span_length(text_of(item)) != tw_base64_length(bytes_of(&layer))) {
            return false;
        }
    }
    return layer.inputs > 0 && layer.outputs == shape.outputs;
}

/* An item that is no number becomes NaN. */
static bool read_numbers(const tw_json *list, int64_t count, double *numbers) {
    const bool whole = tw_json_items(list) == count;
    const tw_json *item = tw_json_first(list);
    for (int64_t j = 0; whole && j < tw_json_items(list); j++, item = tw_json_next(item)) {
        numbers[j] = tw_json_number(item);
    }
    return whole;
}

static bool read_contents(const tw_json *own, const tw_json *layers, tw_network *network) {
    const int64_t inputs = network->layers[0].inputs;
    const char *activation = tw_json_text(tw_json_get(own, "activation"));
    network->target_centre = tw_json_number(tw_json_get(own, "target_centre"));
    network->target_scale = tw_json_number(tw_json_get(own, "target_scale"));
    bool whole = activation && tw_json_has_members(own, 5) &&
                 read_numbers(tw_json_get(own, "centres"), inputs, network->centres) &&
                 read_numbers(tw_json_get(own, "scales"), inputs, network->scales);
    while (whole && strcmp(tw_activation_name(network->activation), activation) != 0) {
        whole = tw_activation_name(++network->activation) != NULL;
    }
    const tw_json *item = tw_json_first(layers);
    for (int64_t l = 0; whole && l < tw_json_items(layers); l++, item = tw_json_next(item)) {
        whole = tw_base64_decode(text_of(item), bytes_of(&network->layers[l]), network->layers[l].biases);
    }
    return whole && network->target_scale > 0 && tw_network_is_finite(network);
}

tw_code tw_network_read(const tw_json *model, tw_predictor *predictor) {
    const tw_json *layers = tw_json_get(model, "layers");
    int64_t *hidden = tw_allocate(tw_json_items(layers), sizeof *hidden);
    const tw_network_shape shape = {predictor->recipe.term_count - 1, hidden,
                                    tw_network_outputs(predictor->summary.class_count)};
    if (hidden && !(predictor->recipe.intercept && predictor->recipe.offset == TW_NO_VARIABLE &&
                    read_shape(layers, shape, hidden))) {
        free(hidden);
        return TW_ERROR_INPUT;
    }
    tw_network *network = hidden ? tw_network_create(shape, TW_ACTIVATION_RELU) : NULL;
    free(hidden);
    predictor->summary.network = predictor->own_network = network;
    if (!network) {
        return TW_ERROR_MEMORY;
    }
    return read_contents(tw_json_get(model, "network"), layers, network) ? TW_OK : TW_ERROR_INPUT;
}
