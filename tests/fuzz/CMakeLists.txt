# A parser's fuzz target. With THALWEG_SANITIZE=fuzz the test fuzzes it; otherwise it replays the seeds. Those are
# the files of inputs/NAME, where findings are kept too, and the files that match the further patterns.
set(THALWEG_FUZZ_SECONDS 600 CACHE STRING "How long each parser is fuzzed")

function(add_fuzz_test name target)
    file(GLOB seeds CONFIGURE_DEPENDS inputs/${name}/* ${ARGN})
    if(NOT THALWEG_SANITIZE STREQUAL "fuzz")
        add_test(NAME replay_${name} COMMAND fuzz_${target} ${seeds})
        return()
    endif()
    file(COPY ${seeds} DESTINATION corpus/${name})
    add_test(NAME fuzz_${name} COMMAND fuzz_${target} -max_total_time=${THALWEG_FUZZ_SECONDS} -max_len=4096
             -timeout=25 -malloc_limit_mb=1000000000 -artifact_prefix=${name}- corpus/${name})
    # Input within the limits may ask for gigabytes. It is refused here, which tests those paths too.
    set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 0 ENVIRONMENT
        "ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32;UBSAN_OPTIONS=print_stacktrace=1")
endfunction()

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${targets})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE thalweg_static)
    target_compile_definitions(${name} PRIVATE TW_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
    if(THALWEG_SANITIZE STREQUAL "fuzz")
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(${name} PRIVATE replay.c)
    endif()
endforeach()

add_fuzz_test(formula formula)
add_fuzz_test(terms terms)
add_fuzz_test(opt opt ../../examples/*.opt ../../bench/problems/*.opt)
add_fuzz_test(text table ../data/worked/files/*.?sv ../data/worked/files/*.txt ../data/worked/files/*.gz)
add_fuzz_test(npy table ../data/worked/files/*.npy)
add_fuzz_test(libsvm table)
add_fuzz_test(model model ../data/predict/version-*/*)
add_fuzz_test(checkpoint checkpoint)
