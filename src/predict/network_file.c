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

/* A layer's text must be as long as its shape says, so a damaged file cannot ask for more memory than it
 * takes itself. `hidden` has room for each layer. Their texts are left in `room`, one after another. */
static bool read_shape(tw_json layers, tw_network_shape shape, int64_t *hidden, char *room) {
    tw_layer layer = {.outputs = shape.inputs};
    tw_span items = tw_json_items(layers);
    for (int64_t l = 0; l < layers.count; l++) {
        tw_json units = {0}, weights = {0};
        const tw_json_member members[] = {{.key = "outputs", &units}, {.key = "float32", &weights}, {0}};
        const double outputs = tw_json_next_object(&items, members) ? tw_json_number(units) : NAN;
        if (!(outputs >= 1 && outputs <= TW_MOST_UNITS && outputs == floor(outputs))) {
            return false;
        }
        layer = (tw_layer){.inputs = layer.outputs, .outputs = (int64_t)outputs};
        hidden[l] = l + 1 < layers.count ? layer.outputs : 0;
        const char *text = tw_json_text(weights, &room);
        if (!text || (int64_t)strlen(text) != tw_base64_length(bytes_of(&layer))) {
            return false;
        }
    }
    return layer.inputs > 0 && layer.outputs == shape.outputs;
}

/* An item that is no number becomes NaN. */
static bool read_numbers(tw_json list, int64_t count, double *numbers) {
    tw_span items = tw_json_items(list);
    for (int64_t j = 0; j < count && list.count == count; j++) {
        numbers[j] = tw_json_number(tw_json_next(&items));
    }
    return list.count == count;
}

static bool read_contents(tw_json own, char *room, tw_network *network) {
    const int64_t inputs = network->layers[0].inputs;
    tw_json activation = {0}, centre = {0}, scale = {0}, centres = {0}, scales = {0};
    const tw_json_member members[] = {{.key = "activation", &activation}, {.key = "target_centre", &centre},
                                      {.key = "target_scale", &scale},    {.key = "centres", &centres},
                                      {.key = "scales", &scales},         {0}};
    bool whole = tw_json_next_object(&own.text, members) && read_numbers(centres, inputs, network->centres) &&
                 read_numbers(scales, inputs, network->scales);
    network->target_centre = tw_json_number(centre);
    network->target_scale = tw_json_number(scale);
    const char *text = room;
    for (const tw_layer *layer = network->layers; whole && layer < network->layers + network->layer_count;
         layer++) {
        whole = tw_base64_decode(tw_span_of(text), bytes_of(layer), layer->biases);
        text += strlen(text) + 1;
    }
    const char *name = whole ? tw_json_text(activation, &room) : NULL;
    while (name && strcmp(tw_activation_name(network->activation), name) != 0) {
        name = tw_activation_name(++network->activation) ? name : NULL;
    }
    return name && network->target_scale > 0 && tw_network_is_finite(network);
}

tw_code tw_network_read(tw_json own, tw_json layers, char *room, tw_predictor *predictor) {
    int64_t *hidden = tw_allocate(layers.count, sizeof *hidden);
    const tw_network_shape shape = {predictor->recipe.term_count - 1, hidden,
                                    tw_network_outputs(predictor->summary.class_count)};
    if (hidden && !(predictor->recipe.intercept && predictor->recipe.offset == TW_NO_VARIABLE &&
                    read_shape(layers, shape, hidden, room))) {
        free(hidden);
        return TW_ERROR_INPUT;
    }
    tw_network *network = hidden ? tw_network_create(shape, TW_ACTIVATION_RELU) : NULL;
    free(hidden);
    predictor->summary.network = predictor->own_network = network;
    if (!network) {
        return TW_ERROR_MEMORY;
    }
    return read_contents(own, room, network) ? TW_OK : TW_ERROR_INPUT;
}
