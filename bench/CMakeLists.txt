# The table generator, which the demo and the tests use too, and the two measuring programs.
add_executable(generate generate.c families.c)
target_include_directories(generate SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
target_link_libraries(generate PRIVATE OpenMP::OpenMP_C ${OPENBLAS_LIBRARY} m)

add_executable(plain_read plain_read.c)
target_link_libraries(plain_read PRIVATE OpenMP::OpenMP_C m)

add_executable(tiny_fit tiny_fit.c)
target_link_libraries(tiny_fit PRIVATE thalweg_static OpenMP::OpenMP_C)

# The race of L-BFGS, where its peers are installed.
find_library(LBFGS_LIBRARY lbfgs)
find_library(NLOPT_LIBRARY nlopt)
if(LBFGS_LIBRARY AND NLOPT_LIBRARY)
    add_executable(lbfgs_race lbfgs_race.c)
    target_link_libraries(lbfgs_race PRIVATE thalweg_static OpenMP::OpenMP_C ${LBFGS_LIBRARY} ${NLOPT_LIBRARY})
endif()
