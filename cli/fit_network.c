#include "fit_network.h"

#include "facts.h"
#include "json.h"
#include "memory.h"
#include "values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const TASK_NAMES[] = {[TW_TASK_AUTO] = "auto",
                                         [TW_TASK_REGRESSION] = "regression",
                                         [TW_TASK_CLASSIFICATION] = "classification",
                                         NULL};

static const char *parse_hidden(const char *text, void *field) {
    name_list words = {0};
    bool valid = parse_names(text, &words) == NULL;
    int64_t *hidden = allocated(calloc(words.count + 1, sizeof *hidden));
    for (size_t l = 0; valid && l < words.count; l++) {
        valid = parse_size(words.names[l], &hidden[l]) == NULL;
    }
    name_list_free(&words);
    free(*(int64_t **)field);
    *(int64_t **)field = hidden;
    return valid ? NULL : "the units of each hidden layer, such as 256,128";
}

static const char *parse_activation(const char *text, void *field) {
    for (tw_activation activation = TW_ACTIVATION_RELU; tw_activation_name(activation) != NULL;
         activation++) {
        if (strcmp(text, tw_activation_name(activation)) == 0) {
            *(tw_activation *)field = activation;
            return NULL;
        }
    }
    return "relu, tanh, sigmoid or identity";
}

static const char *parse_task(const char *text, void *field) {
    int choice = find_choice(text, TASK_NAMES);
    *(tw_network_task *)field = choice < 0 ? TW_TASK_AUTO : (tw_network_task)choice;
    return choice < 0 ? "regression or classification" : NULL;
}

static const char *parse_validation(const char *text, void *field) {
    tw_network_options *options = field;
    char *end = NULL;
    const double share = strtod(text, &end);
    options->validate = share > 0 ? TW_ON : TW_OFF;
    options->validation_share = share;
    return end > text && *end == '\0' && share >= 0 && share < 1 ? NULL
                                                                 : "a share of the rows such as 0.2, or 0";
}

static const option_spec SPECS[] = {
    {"hidden", "256,128", parse_hidden, offsetof(tw_network_options, hidden),
     "the units of each hidden layer (default 100)"},
    {"activation", "NAME", parse_activation, offsetof(tw_network_options, activation),
     "relu (the default), tanh, sigmoid or identity"},
    {"task", "NAME", parse_task, offsetof(tw_network_options, task),
     "regression or classification (default: classes if the target is text, or a few whole numbers)"},
    {"validation", "SHARE", parse_validation, 0,
     "of the rows, to hold back for early stopping (default: 0.1 or 0.2, but 0 with --epochs or under 50 "
     "rows)"},
    {"patience", "N", parse_size, offsetof(tw_network_options, patience),
     "stop after this many epochs without a gain"},
    {0},
};

option_group network_option_group(tw_network_options *options) {
    return (option_group){"A network (--model mlp)", SPECS, options};
}

static const char *task_name(bool classifies) {
    return TASK_NAMES[classifies ? TW_TASK_CLASSIFICATION : TW_TASK_REGRESSION];
}

static void print_layers(const tw_network *model) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = allocated(open_memstream(&text, &size));
    for (int64_t l = 0; l < model->layer_count; l++) {
        fprintf(stream, " - %s", grouped(model->layers[l].outputs).text);
    }
    fclose(stream);
    print_fact("Layers", "%s%s, with %s: %s weights and biases", grouped(model->layers[0].inputs).text,
               (char *)allocated(text), tw_activation_name(model->activation), grouped(model->size).text);
    free(text);
}

static void print_score(const char *label, tw_network_score score, int64_t rows) {
    if (!isnan(score.accuracy) && isfinite(score.loss)) {
        print_fact(label, "accuracy %.2f%%, cross-entropy %s, on %s row%s", 100 * score.accuracy,
                   significant(score.loss, 4).text, grouped(rows).text, plural(rows));
    } else if (isfinite(score.loss)) {
        print_fact(label, "RMSE %s, on %s row%s", significant(sqrt(score.loss), 4).text, grouped(rows).text,
                   plural(rows));
    }
}

void print_network(const fit_answer *answer) {
    const tw_network_result *network = &answer->result->network;
    if (network->task_note != NULL) {
        print_fact("Task", "%s, since %s; --task %s says otherwise", task_name(network->classifies),
                   network->task_note, task_name(!network->classifies));
    }
    print_layers(network->model);
    print_score("Training", network->training, answer->result->rows_used - network->validation_rows);
    print_score("Validation", network->validation, network->validation_rows);
}

void put_network(const tw_network_result *network) {
    const tw_network *model = network->model;
    if (model == NULL) {
        put_null("network");
        return;
    }
    start_object("network");
    put_text("task", task_name(network->classifies));
    put_text("task_note", network->task_note);
    put_text("activation", tw_activation_name(model->activation));
    start_list("layers");
    put_count(NULL, model->layers[0].inputs);
    for (int64_t l = 0; l < model->layer_count; l++) {
        put_count(NULL, model->layers[l].outputs);
    }
    end_list();
    put_count("parameters", model->size);
    put_number("loss", network->training.loss);
    put_number("accuracy", network->training.accuracy);
    put_count("validation_rows", network->validation_rows);
    put_number("validation_loss", network->validation.loss);
    put_number("validation_accuracy", network->validation.accuracy);
    put_count("best_epoch", network->best_epoch);
    start_list("epochs");
    for (const tw_epoch *epoch = network->epochs;
         epoch != NULL && epoch < network->epochs + network->epoch_count; epoch++) {
        start_object(NULL);
        put_number("loss", epoch->loss);
        put_number("validation_loss", epoch->validation.loss);
        put_number("validation_accuracy", epoch->validation.accuracy);
        end_object();
    }
    end_list();
    end_object();
}
