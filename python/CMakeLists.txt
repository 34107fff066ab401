# The Python package. It is built wherever Python has its headers, and pip builds it through pyproject.toml.
if(SKBUILD)
    find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
elseif(NOT CMAKE_CROSSCOMPILING)
    find_package(Python3 3.11 QUIET COMPONENTS Interpreter Development.Module)
endif()
if(NOT TARGET Python3::Module)
    return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/thalweg)

# On the limited API, one build serves every Python from 3.11 on.
file(GLOB sources CONFIGURE_DEPENDS core/*.c)
add_library(thalweg_python MODULE ${sources})
target_compile_definitions(thalweg_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(thalweg_python PRIVATE thalweg_static Python3::Module OpenMP::OpenMP_C)
target_link_options(thalweg_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(thalweg_python PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
    add_custom_target(wheel_contents DEPENDS thalweg_python thalweg)
    install(TARGETS thalweg_python DESTINATION thalweg COMPONENT wheel)
    if(THALWEG_PICTURES)
        install(TARGETS thalweg_cairo DESTINATION thalweg COMPONENT wheel)
    endif()
    install(PROGRAMS $<TARGET_FILE:thalweg> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
else()
    # With these links, this folder of the build can go on PYTHONPATH.
    file(MAKE_DIRECTORY ${package})
    if(THALWEG_PICTURES)
        add_custom_command(TARGET thalweg_python POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
                           $<TARGET_FILE:thalweg_cairo> ${package}/$<TARGET_FILE_NAME:thalweg_cairo>)
    endif()
    file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/thalweg CONFIGURE_DEPENDS thalweg/*.py)
    foreach(module ${modules})
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/thalweg/${module} ${package}/${module} SYMBOLIC)
    endforeach()
endif()
