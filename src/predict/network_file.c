#include "predict/network_file.h"

#include "base/base64.h"
#include "base/memory.h"
#include "network/network.h"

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

static json_t *numbers_json(const double *numbers, int64_t count) {
    json_t *list = json_array();
    for (int64_t j = 0; j < count; j++) {
        list = tw_appended(list, json_real(numbers[j]));
    }
    return list;
}

json_t *tw_network_json(const tw_network *network) {
    const int64_t inputs = network->layers[0].inputs;
    return json_pack("{ss sf sf so so}", "activation", tw_activation_name(network->activation),
                     "target_centre", network->target_centre, "target_scale", network->target_scale,
                     "centres", numbers_json(network->centres, inputs), "scales",
                     numbers_json(network->scales, inputs));
}

json_t *tw_layers_json(const tw_network *network) {
    json_t *list = json_array();
    for (const tw_layer *layer = network->layers; layer < network->layers + network->layer_count; layer++) {
        const int64_t length = tw_base64_length(bytes_of(layer));
        char *text = tw_allocate(length, 1);
        if (text) {
            tw_base64_encode(layer->biases, bytes_of(layer), text);
        }
        list = tw_appended(list, json_pack("{sI ss%}", "outputs", (json_int_t)layer->outputs, "float32", text,
                                           (size_t)length));
        free(text);
    }
    return list;
}

static tw_span text_of(const json_t *layer) {
    const json_t *text = json_object_get(layer, "float32");
    const char *begin = json_is_string(text) ? json_string_value(text) : "";
    return (tw_span){begin, begin + json_string_length(text)};
}

/* A layer's text must be as long as its shape says, so a damaged file cannot ask for more memory than it
 * takes itself. `hidden` has room for each layer. */
static bool read_shape(const json_t *layers, tw_network_shape shape, int64_t *hidden) {
    tw_layer layer = {.outputs = shape.inputs};
    for (size_t l = 0; l < json_array_size(layers); l++) {
        const double outputs = json_number_value(json_object_get(json_array_get(layers, l), "outputs"));
        if (!(outputs >= 1 && outputs <= TW_MOST_UNITS && outputs == floor(outputs))) {
            return false;
        }
        layer = (tw_layer){.inputs = layer.outputs, .outputs = (int64_t)outputs};
        hidden[l] = l + 1 < json_array_size(layers) ? layer.outputs : 0;
        if (tw_span_length(text_of(json_array_get(layers, l))) != tw_base64_length(bytes_of(&layer))) {
            return false;
        }
    }
    return layer.inputs > 0 && layer.outputs == shape.outputs;
}

static bool read_numbers(const json_t *list, int64_t count, double *numbers) {
    bool whole = (int64_t)json_array_size(list) == count;
    for (size_t j = 0; whole && j < json_array_size(list); j++) {
        whole = json_is_number(json_array_get(list, j));
        numbers[j] = json_number_value(json_array_get(list, j));
    }
    return whole;
}

static bool read_contents(json_t *own, const json_t *layers, tw_network *network) {
    const int64_t inputs = network->layers[0].inputs;
    const char *activation = NULL;
    json_t *centres = NULL, *scales = NULL;
    bool whole = json_unpack(own, "{ss sF sF so so !}", "activation", &activation, "target_centre",
                             &network->target_centre, "target_scale", &network->target_scale, "centres",
                             &centres, "scales", &scales) == 0 &&
                 read_numbers(centres, inputs, network->centres) &&
                 read_numbers(scales, inputs, network->scales);
    while (whole && strcmp(tw_activation_name(network->activation), activation) != 0) {
        whole = tw_activation_name(++network->activation) != NULL;
    }
    for (int64_t l = 0; whole && l < network->layer_count; l++) {
        const tw_layer *layer = &network->layers[l];
        whole = tw_base64_decode(text_of(json_array_get(layers, (size_t)l)), bytes_of(layer), layer->biases);
    }
    return whole && network->target_scale > 0 && tw_network_is_finite(network);
}

tw_code tw_network_read(const json_t *model, tw_predictor *predictor) {
    const json_t *layers = json_object_get(model, "layers");
    int64_t *hidden = tw_allocate((int64_t)json_array_size(layers), sizeof *hidden);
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
    return read_contents(json_object_get(model, "network"), layers, network) ? TW_OK : TW_ERROR_INPUT;
}
