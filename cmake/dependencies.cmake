# Finds what the library needs: THALWEG_DEPENDENCY_INCLUDES and THALWEG_DEPENDENCY_LIBRARIES.
find_package(OpenMP REQUIRED COMPONENTS C)

# Debian keeps each build of OpenBLAS in a folder of its own, and points the plain name at the pthread
# build if that is installed. We need the OpenMP build, which shares our threads, so we name its folder,
# and record that in the run path of whatever we link.
find_path(OPENBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)
find_library(OPENBLAS_LIBRARY NAMES openblaso openblas PATH_SUFFIXES openblas-openmp REQUIRED)
get_filename_component(OPENBLAS_LIBRARY_DIR "${OPENBLAS_LIBRARY}" DIRECTORY)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The shared LAPACKE loads whichever LAPACK the system prefers. The static one calls our OpenBLAS.
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
find_library(LAPACKE_LIBRARY NAMES liblapacke.a lapacke openblaso openblas REQUIRED)

# The static AMD adds three small objects, where the shared one would be two more files to load.
find_path(AMD_INCLUDE_DIR amd.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(AMD_LIBRARY NAMES libamd.a amd REQUIRED)

find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_path(SLEEF_INCLUDE_DIR sleef.h REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_path(ZLIB_INCLUDE_DIR zlib.h REQUIRED)
find_library(ZLIB_LIBRARY z REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)

set(THALWEG_DEPENDENCY_INCLUDES ${OPENBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${FAST_FLOAT_INCLUDE_DIR}
    ${AMD_INCLUDE_DIR} ${SLEEF_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR} ${DEFLATE_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR}
    ${JANSSON_INCLUDE_DIR} ${ZLIB_INCLUDE_DIR})
set(THALWEG_DEPENDENCY_LIBRARIES ${OpenMP_C_LIBRARIES} ${LAPACKE_LIBRARY} ${OPENBLAS_LIBRARY}
    ${AMD_LIBRARY} ${SLEEF_LIBRARY} ${UTF8PROC_LIBRARY} ${DEFLATE_LIBRARY} ${ZSTD_LIBRARY} ${JANSSON_LIBRARY}
    ${ZLIB_LIBRARY} -lm)
