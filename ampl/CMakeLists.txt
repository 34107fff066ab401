# thalweg-ampl is built only where the AMPL Solver Library is present.
find_path(ASL_INCLUDE_DIR getstub.h PATH_SUFFIXES ampl-netlib-solvers asl)
find_library(ASL_LIBRARY NAMES libamplsolver.a amplsolver asl)
if(NOT ASL_INCLUDE_DIR OR NOT ASL_LIBRARY)
    message(STATUS "Leaving out thalweg-ampl, which needs the AMPL Solver Library")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(thalweg-ampl ${sources})
target_include_directories(thalweg-ampl SYSTEM PRIVATE ${ASL_INCLUDE_DIR})
target_compile_definitions(thalweg-ampl PRIVATE NO_STDIO1) # or its headers replace printf with their own
target_link_libraries(thalweg-ampl PRIVATE ${ASL_LIBRARY} thalweg_static ${CMAKE_DL_LIBS})
set_target_properties(thalweg-ampl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS thalweg-ampl)
