# Each test_*.py here is run by pytest on the package in the build folder.
if(NOT TARGET thalweg_python OR THALWEG_SANITIZE STREQUAL "thread")
    message(NOTICE "The Python package is not tested: that needs Python 3.11 with its headers, and a native build")
    return()
endif()

set(THALWEG_TEST_VENV ${PROJECT_BINARY_DIR}/test-venv CACHE PATH "Where the Python tests' packages go")
add_test(NAME python_environment
         COMMAND ${PROJECT_SOURCE_DIR}/scripts/make-venv ${THALWEG_TEST_VENV} ${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt)
set_tests_properties(python_environment PROPERTIES FIXTURES_SETUP python_environment)

set(environment THALWEG_BUILD=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1)
if(THALWEG_SANITIZE)
    # Python is not sanitized, so the runtime must be loaded first, and Python frees little at its exit.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE runtime
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND environment LD_PRELOAD=${runtime}:libstdc++.so.6 LSAN_OPTIONS=detect_leaks=0)
endif()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
if(NOT TARGET thalweg-ampl)
    list(FILTER scripts EXCLUDE REGEX test_pyomo)
endif()
# test_install makes two builds of its own, which one of CI's is enough to ask for.
if(THALWEG_SANITIZE OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
    list(FILTER scripts EXCLUDE REGEX test_install)
endif()
foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REGEX REPLACE ^test_ python_ name ${name})
    add_test(NAME ${name} COMMAND ${THALWEG_TEST_VENV}/bin/python -m pytest ${script})
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED python_environment ENVIRONMENT "${environment}")
endforeach()
