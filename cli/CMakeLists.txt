find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(thalweg ${sources})
target_include_directories(thalweg SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(thalweg PRIVATE thalweg_static ${JANSSON_LIBRARY})
set_target_properties(thalweg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
