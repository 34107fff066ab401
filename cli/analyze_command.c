#include "analyze_answer.h"
#include "analyze_point.h"
#include "clock.h"
#include "commands.h"
#include "exit.h"
#include "pictures.h"
#include "problem_input.h"
#include "spared.h"

#include <stdlib.h>

/* Everything on the command line. All zeros are the defaults. */
typedef struct analyze_request {
    const char *source;
    name_list at;
    bool list_all;
    problem_options problem;
    picture_options pictures;
    run_options run;
} analyze_request;

static const option_spec ANSWER_SPECS[] = {
    {"at", "x=1,y=2", parse_another, offsetof(analyze_request, at),
     "also give the gradient, the Hessian and the kind of this point"},
    {"list-all", NULL, parse_flag, offsetof(analyze_request, list_all),
     "list every critical point in the report, even if there are over 20"},
    {"json", NULL, parse_flag, offsetof(analyze_request, run.json),
     "print one JSON object in place of the report"},
    {"quiet", NULL, parse_flag, offsetof(analyze_request, run.quiet), "no notes on standard error"},
    {"threads", "N", parse_count, offsetof(analyze_request, run.threads),
     "for reading a large problem; the answer is the same for any number"},
    {0},
};

static parse_outcome parse_request(int argc, char **argv, analyze_request *request) {
    const option_group groups[] = {
        problem_option_group(&request->problem),
        {"The answer", ANSWER_SPECS, request},
        picture_option_group(&request->pictures),
        {0},
    };
    const command_syntax syntax = {
        .name = "analyze",
        .operand = "FORMULA|FILE",
        .operand_may_be_negated = true,
        .description =
            "Says whether a function is convex and coercive, whether it has a minimum, and where its "
            "critical points are. Every claim is proven; anything else is unknown.",
        .examples = "  thalweg analyze \"x^3 - 3*x + y^2\"\n"
                    "  thalweg analyze \"sin(x) + y^2\" --bounds x=3.3:6,y=-1:1\n"
                    "  thalweg analyze \"x*y\" --subject-to \"x^2 + y^2 == 1\"\n"
                    "  thalweg analyze \"x^4 + y^4 - 4*x*y\" --at x=1,y=1\n",
        .groups = groups,
    };
    return parse_command(&syntax, argc, argv, &request->source);
}

typedef struct shown_analysis {
    const analyze_request *request;
    const analyze_answer *answer;
} shown_analysis;

static tw_code plot(const void *shown, tw_figure **figure, tw_error *error) {
    const shown_analysis *own = shown;
    char *title = problem_title(own->request->source, &own->request->problem);
    const tw_code code = tw_plot_analysis(own->answer->problem, own->answer->analysis, title, figure, error);
    free(title);
    return code;
}

static void print_report(const void *shown) {
    const shown_analysis *own = shown;
    print_analyze_report(own->answer, own->request->list_all);
}

static int analyze(const analyze_request *request, const tw_formula *formula, double start_seconds) {
    const tw_problem *problem = tw_formula_problem(formula);
    double *at = request->at.count > 0 ? read_point(request->at.names, problem) : NULL;
    if (request->at.count > 0 && at == NULL) {
        return EXIT_BAD_INPUT;
    }
    tw_analysis analysis;
    tw_error error;
    tw_code code = tw_analyze(formula, &(tw_analyze_options){.at = at}, &analysis, &error);
    const analyze_answer answer = {problem, &analysis, clock_seconds() - start_seconds};
    const shown_analysis shown = {request, &answer};
    const bool saved = code == TW_OK && save_pictures(&request->pictures, &(showing){request->source, &shown,
                                                                                     plot, print_report});
    if (code == TW_OK && request->run.json) {
        print_analyze_json(&answer);
    } else if (code == TW_OK) {
        print_report(&shown);
    }
    tw_analysis_free(&analysis);
    free(at);
    if (code != TW_OK) {
        return refuse_with_place(&error);
    }
    return saved ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}

static int run_request(const analyze_request *request) {
    spare_input(request->source);
    if (!can_save_pictures(&request->pictures)) {
        return EXIT_BAD_INPUT;
    }
    double start_seconds = clock_seconds();
    tw_formula *formula = NULL;
    tw_error error;
    tw_code code = read_problem(request->source, names_a_file(request->source), &request->problem,
                                &request->run, &formula, &error);
    int exit_code = code == TW_OK ? analyze(request, formula, start_seconds) : refuse_with_place(&error);
    tw_formula_free(formula);
    return exit_code;
}

int analyze_command(int argc, char **argv) {
    analyze_request request = {.pictures.words = argv};
    parse_outcome outcome = parse_request(argc, argv, &request);
    int exit_code = outcome == PARSE_REFUSED ? EXIT_BAD_INPUT : EXIT_SUCCESS;
    if (outcome == PARSE_RUN) {
        exit_code = run_request(&request);
    }
    problem_options_free(&request.problem);
    name_list_free(&request.at);
    return exit_code;
}
