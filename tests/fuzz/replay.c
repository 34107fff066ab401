/* Runs a fuzz target on each file that is named: its seeds, and the inputs that once broke it. */
#include "fuzz.h"

int main(int argc, char **argv) {
    static uint8_t bytes[1 << 20];
    require(argc > 1, "there are inputs");
    for (int k = 1; k < argc; k++) {
        FILE *file = fopen(argv[k], "rb");
        require(file != NULL, "the input opens");
        const size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        puts(argv[k]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return 0;
}
