cmake_minimum_required(VERSION 3.18)

file(STRINGS include/thalweg/common.h version_line REGEX "define TW_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(thalweg VERSION ${version} DESCRIPTION "Fast optimisation and model fitting, with checked answers"
        LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)
option(THALWEG_WERROR "Treat warnings as errors" OFF)
set(THALWEG_SANITIZE OFF CACHE STRING "ON for the address and undefined-behaviour sanitizers, or thread")

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/library.cmake)
add_subdirectory(cli)
add_subdirectory(ampl)
add_subdirectory(python)
add_subdirectory(bench)
include(cmake/install.cmake)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
