/* thalweg-mpi: `thalweg fit` on several ranks. docs/clusters.md is its manual. */
#include "../commands.h"
#include "../exit.h"
#include "../interrupt.h"
#include "../options.h"
#include "../ranks.h"
#include "../start.h"
#include "../values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thalweg/mpi_adapter.h>

static int dispatch(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "fit") == 0) {
        return fit_command(argc - 1, argv + 1);
    }
    if (strcmp(name, "--version") == 0) {
        print_version();
        return EXIT_SUCCESS;
    }
    if (find_choice(name, (const char *[]){"--help", "-h", "help", NULL}) >= 0) {
        puts("Usage: mpirun -n RANKS thalweg-mpi fit TABLE [OPTIONS]\n\n"
             "Each rank reads a part of the table. `thalweg-mpi fit --help` lists the options.");
        return EXIT_SUCCESS;
    }
    complain("thalweg-mpi has one command, as in `mpirun -n 4 thalweg-mpi fit TABLE --target COLUMN`; "
             "use thalweg for the others");
    return EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm world = MPI_COMM_WORLD;
    const tw_communicator communicator = tw_mpi_communicator(&world);
    start_program();
    interrupt_on_termination();
    ranks_start(&communicator);
    const int exit_code = ranks_finish(close_output(dispatch(argc, argv)));
    MPI_Finalize();
    return exit_code;
}
