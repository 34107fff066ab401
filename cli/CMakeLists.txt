file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(thalweg_commands OBJECT ${sources})
target_include_directories(thalweg_commands SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(thalweg_commands PUBLIC thalweg_static ${JANSSON_LIBRARY})

# A small minimisation spends much of its time paging in code, so what it runs is linked side by side.
set(minimizing "src/(base|interval|linalg|problem|expr|lang|solve|interior|check|minimize|prove)/")

function(add_program name main)
    add_executable(${name} ${main} "$<FILTER:$<TARGET_OBJECTS:thalweg_objects>,INCLUDE,${minimizing}>")
    target_link_libraries(${name} PRIVATE thalweg_commands ${ARGN})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

add_program(thalweg main.c)

# The search would find the building machine's MPI, which a cross-build cannot link.
if(NOT CMAKE_CROSSCOMPILING)
    find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
    add_program(thalweg-mpi mpi/main.c MPI::MPI_C)
    install(TARGETS thalweg-mpi)
else()
    message(STATUS "Leaving out thalweg-mpi, which needs MPI")
endif()
