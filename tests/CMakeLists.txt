find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE thalweg_static thalweg_internals ${CMOCKA_LIBRARY})
    target_compile_definitions(${name} PRIVATE TW_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
    add_test(NAME ${name} COMMAND ${name})
endforeach()

find_library(MPFR_LIBRARY mpfr REQUIRED)
target_link_libraries(test_interval PRIVATE ${MPFR_LIBRARY})

foreach(allocator malloc calloc realloc reallocarray posix_memalign strdup strndup vasprintf)
    target_link_options(test_out_of_memory PRIVATE LINKER:--wrap=${allocator})
    target_link_options(test_ranks_endings PRIVATE LINKER:--wrap=${allocator})
endforeach()

add_subdirectory(fuzz)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(known_leaks LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt)
file(GLOB command_line_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(script ${command_line_tests})
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE test_ cli_ name ${name})
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${script})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
        "THALWEG_BUILD=${PROJECT_BINARY_DIR};THALWEG_EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR};${known_leaks}")
endforeach()

if(NOT THALWEG_PICTURES)
    set_tests_properties(cli_page cli_pictures cli_tutorial PROPERTIES DISABLED ON)
endif()

add_subdirectory(python)

# A sanitized library links only into a sanitized program.
if(NOT THALWEG_SANITIZE)
    add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(install PROPERTIES ENVIRONMENT
        "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};THALWEG_PICTURES=${THALWEG_PICTURES}")
endif()
