# A project of its own, which builds the examples against an installed thalweg:
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.18)
project(thalweg_examples C)

find_package(thalweg REQUIRED)

file(GLOB examples *.c)
foreach(source ${examples})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} thalweg::thalweg)
    add_executable(${name}-static ${source})
    target_link_libraries(${name}-static thalweg::thalweg_static)
endforeach()
