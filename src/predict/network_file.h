/* The members of a model's file that only a network has. */
#ifndef TW_PREDICT_NETWORK_FILE_H
#define TW_PREDICT_NETWORK_FILE_H

#include "predict/file.h"

/* Whether every weight, bias, centre and scale is. */
bool tw_network_is_finite(const tw_network *network);

/* The members "network" and "layers". False if memory runs out. */
bool tw_network_write(const tw_network *network, tw_json_writer *to);

/* Gives a predictor that has its recipe and its classes the network. TW_ERROR_INPUT if that is damaged. */
tw_code tw_network_read(const tw_json *model, tw_predictor *predictor);

#endif
