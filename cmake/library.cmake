# libthalweg, static and shared, from one set of objects.

# What the library's own sources, and the unit tests, compile against.
add_library(thalweg_internals INTERFACE)
target_include_directories(thalweg_internals INTERFACE include src)
target_include_directories(thalweg_internals SYSTEM INTERFACE ${THALWEG_DEPENDENCY_INCLUDES})
target_link_libraries(thalweg_internals INTERFACE OpenMP::OpenMP_C)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c src/*/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS src/kernels/*.c)
list(FILTER kernel_sources EXCLUDE REGEX "/dispatch\\.c$")
list(REMOVE_ITEM sources ${kernel_sources})
list(FILTER sources EXCLUDE REGEX "/src/canvas/[^/]*$")

add_library(thalweg_objects OBJECT ${sources})
target_link_libraries(thalweg_objects PRIVATE thalweg_internals)
set(objects $<TARGET_OBJECTS:thalweg_objects>)

# Builds the kernels for one instruction set. The arguments after its name are the compiler's flags.
macro(add_kernels isa)
    add_library(thalweg_kernels_${isa} OBJECT ${kernel_sources})
    target_link_libraries(thalweg_kernels_${isa} PRIVATE thalweg_internals)
    target_compile_definitions(thalweg_kernels_${isa} PRIVATE TW_ISA=${isa})
    target_compile_options(thalweg_kernels_${isa} PRIVATE -ffp-contract=fast ${THALWEG_KERNEL_FLAGS} ${ARGN})
    list(APPEND objects $<TARGET_OBJECTS:thalweg_kernels_${isa}>)
endmacro()

set_source_files_properties(src/kernels/twofold.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
add_kernels(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    add_kernels(avx2 -mavx2 -mfma)
    add_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mavx2 -mfma -mprefer-vector-width=512)
endif()

add_library(thalweg_static STATIC ${objects})
add_library(thalweg_shared SHARED ${objects})
foreach(library thalweg_static thalweg_shared)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME thalweg LINKER_LANGUAGE C)
    target_link_libraries(${library} PRIVATE ${THALWEG_DEPENDENCY_LIBRARIES})
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

# Before 1.0 each minor version may change the structs, so it is part of the library's name.
set_target_properties(thalweg_shared PROPERTIES EXPORT_NAME thalweg VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_options(thalweg_shared PRIVATE LINKER:--exclude-libs,ALL) # LAPACKE's symbols stay hidden
target_link_options(thalweg_shared PRIVATE LINKER:-z,nodelete) # its idle threads may outlast a dlclose
