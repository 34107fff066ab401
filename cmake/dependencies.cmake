# Finds what the library needs: THALWEG_DEPENDENCY_INCLUDES and THALWEG_DEPENDENCY_LIBRARIES.

# Takes pairs of a Debian package and a variable that is true if it was found, and names all that were not.
function(require_packages)
    while(ARGN)
        list(POP_FRONT ARGN package found)
        if(NOT ${found})
            list(APPEND missing ${package})
        endif()
    endwhile()
    if(missing)
        list(REMOVE_DUPLICATES missing)
        list(JOIN missing " " missing)
        message(FATAL_ERROR "thalweg needs system packages that are missing; scripts/packages.txt says what they "
                "are. On Debian or Ubuntu, run:\n  apt-get install ${missing}\n")
    endif()
endfunction()

find_package(OpenMP QUIET COMPONENTS C)

# Debian keeps each build of OpenBLAS in a folder of its own, and points the plain name at the pthread
# build if that is installed. We need the OpenMP build, which we can hold to one thread, so we name its folder,
# and record that in the run path of whatever we link.
find_path(OPENBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas-openmp openblas)
find_library(OPENBLAS_LIBRARY NAMES openblaso openblas PATH_SUFFIXES openblas-openmp)
get_filename_component(OPENBLAS_LIBRARY_DIR "${OPENBLAS_LIBRARY}" DIRECTORY)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The shared LAPACKE loads whichever LAPACK the system prefers. The static one calls our OpenBLAS.
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
find_library(LAPACKE_LIBRARY NAMES liblapacke.a lapacke openblaso openblas)

# The static AMD adds three small objects, where the shared one would be two more files to load.
find_path(AMD_INCLUDE_DIR amd.h PATH_SUFFIXES suitesparse)
find_library(AMD_LIBRARY NAMES libamd.a amd)

find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h)
find_path(DRAGONBOX_INCLUDE_DIR dragonbox/dragonbox.h PATH_SUFFIXES dragonbox-1.1.3)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h)
find_path(SLEEF_INCLUDE_DIR sleef.h)
find_library(SLEEF_LIBRARY sleef)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)
find_path(DEFLATE_INCLUDE_DIR libdeflate.h)
find_library(DEFLATE_LIBRARY deflate)
find_path(ZLIB_INCLUDE_DIR zlib.h)
find_library(ZLIB_LIBRARY z)
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY jansson)

if(CMAKE_CROSSCOMPILING)
    option(THALWEG_PICTURES "Build the library that draws --plot and --report" OFF)
else()
    option(THALWEG_PICTURES "Build the library that draws --plot and --report" ON)
endif()
if(THALWEG_PICTURES)
    find_package(PkgConfig QUIET)
    pkg_check_modules(PANGOCAIRO QUIET IMPORTED_TARGET pangocairo>=1.44 cairo>=1.16)
    set(picture_packages pkg-config PKG_CONFIG_FOUND libpango1.0-dev PANGOCAIRO_FOUND)
endif()

require_packages(
    libomp-dev OpenMP_C_FOUND
    libopenblas-openmp-dev OPENBLAS_INCLUDE_DIR libopenblas-openmp-dev OPENBLAS_LIBRARY
    liblapacke-dev LAPACKE_INCLUDE_DIR liblapacke-dev LAPACKE_LIBRARY
    libsuitesparse-dev AMD_INCLUDE_DIR libsuitesparse-dev AMD_LIBRARY
    libfast-float-dev FAST_FLOAT_INCLUDE_DIR
    libdragonbox-dev DRAGONBOX_INCLUDE_DIR
    rapidjson-dev RAPIDJSON_INCLUDE_DIR
    libsleef-dev SLEEF_INCLUDE_DIR libsleef-dev SLEEF_LIBRARY
    libutf8proc-dev UTF8PROC_INCLUDE_DIR libutf8proc-dev UTF8PROC_LIBRARY
    libdeflate-dev DEFLATE_INCLUDE_DIR libdeflate-dev DEFLATE_LIBRARY
    zlib1g-dev ZLIB_INCLUDE_DIR zlib1g-dev ZLIB_LIBRARY
    libzstd-dev ZSTD_INCLUDE_DIR libzstd-dev ZSTD_LIBRARY
    libjansson-dev JANSSON_INCLUDE_DIR libjansson-dev JANSSON_LIBRARY
    ${picture_packages})

set(THALWEG_DEPENDENCY_INCLUDES ${OPENBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${FAST_FLOAT_INCLUDE_DIR}
    ${AMD_INCLUDE_DIR} ${SLEEF_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR} ${DEFLATE_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR}
    ${DRAGONBOX_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR} ${ZLIB_INCLUDE_DIR})
set(THALWEG_DEPENDENCY_LIBRARIES ${OpenMP_C_LIBRARIES} ${LAPACKE_LIBRARY} ${OPENBLAS_LIBRARY}
    ${AMD_LIBRARY} ${SLEEF_LIBRARY} ${UTF8PROC_LIBRARY} ${DEFLATE_LIBRARY} ${ZSTD_LIBRARY} ${ZLIB_LIBRARY} -lm)
