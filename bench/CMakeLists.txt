# The table generator, which the demo and the tests use too, and the measuring programs.
add_executable(generate generate.c families.c)
target_include_directories(generate SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
target_link_libraries(generate PRIVATE OpenMP::OpenMP_C ${OPENBLAS_LIBRARY} m)

add_executable(plain_read plain_read.c)
target_link_libraries(plain_read PRIVATE OpenMP::OpenMP_C m)

add_executable(disk_passes disk_passes.c)
target_link_libraries(disk_passes PRIVATE thalweg_static OpenMP::OpenMP_C)

add_executable(tiny_fit tiny_fit.c)
target_link_libraries(tiny_fit PRIVATE thalweg_static OpenMP::OpenMP_C)

add_executable(sparse_fit sparse_fit.c)
target_link_libraries(sparse_fit PRIVATE thalweg_static OpenMP::OpenMP_C)

# The race of L-BFGS, where its peers are installed.
find_library(LBFGS_LIBRARY lbfgs)
find_library(NLOPT_LIBRARY nlopt)
if(LBFGS_LIBRARY AND NLOPT_LIBRARY)
    add_executable(lbfgs_race lbfgs_race.c)
    target_link_libraries(lbfgs_race PRIVATE thalweg_static OpenMP::OpenMP_C ${LBFGS_LIBRARY} ${NLOPT_LIBRARY})
endif()

# The peer in the race of curves, where it is installed. It is slow to compile, so curves.py asks for it.
find_path(CERES_INCLUDE_DIR ceres/ceres.h)
find_path(EIGEN_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3)
find_library(CERES_LIBRARY ceres)
find_library(GLOG_LIBRARY glog)
if(CERES_INCLUDE_DIR AND EIGEN_INCLUDE_DIR AND CERES_LIBRARY AND GLOG_LIBRARY)
    add_executable(ceres_curve EXCLUDE_FROM_ALL ceres_curve.cpp)
    target_include_directories(ceres_curve SYSTEM PRIVATE ${CERES_INCLUDE_DIR} ${EIGEN_INCLUDE_DIR})
    target_compile_features(ceres_curve PRIVATE cxx_std_17)
    target_link_libraries(ceres_curve PRIVATE ${CERES_LIBRARY} ${GLOG_LIBRARY})
endif()
