# The one file that needs cairo and pango, as a library that src/plot/render.c loads when it is first asked to draw.
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/plot/render.c PROPERTIES COMPILE_DEFINITIONS TW_LIB_FROM_BIN="${lib_from_bin}")

if(THALWEG_PICTURES)
    add_library(thalweg_cairo MODULE src/canvas/cairo.c src/canvas/png.c)
    target_include_directories(thalweg_cairo PRIVATE include src)
    target_include_directories(thalweg_cairo SYSTEM PRIVATE ${DEFLATE_INCLUDE_DIR})
    target_link_libraries(thalweg_cairo PRIVATE PkgConfig::PANGOCAIRO ${DEFLATE_LIBRARY} -lm)
    set_target_properties(thalweg_cairo PROPERTIES OUTPUT_NAME thalweg-cairo-${PROJECT_VERSION})
    add_dependencies(thalweg_static thalweg_cairo)
    add_dependencies(thalweg_shared thalweg_cairo)
    install(TARGETS thalweg_cairo LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
