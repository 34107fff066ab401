file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
add_executable(thalweg ${sources})
target_include_directories(thalweg SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
# to_chars is one object of the static C++ library. Loading the shared one would slow every start.
target_link_libraries(thalweg PRIVATE thalweg_static OpenMP::OpenMP_C ${JANSSON_LIBRARY} -l:libstdc++.a)
set_target_properties(thalweg PROPERTIES LINKER_LANGUAGE C RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
