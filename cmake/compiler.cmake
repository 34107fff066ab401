# The flags of everything that the project compiles.
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE)

# A fused multiply-add would break the compensated sums, so only the kernels may contract.
add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno)

# The one C++ file needs no C++ runtime, so C programs can link the library and start sooner.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti>")
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)

if(THALWEG_WERROR)
    add_compile_options(-Werror)
endif()
if(THALWEG_SANITIZE STREQUAL "thread")
    set(sanitizers -fsanitize=thread)
elseif(THALWEG_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
endif()
if(THALWEG_SANITIZE)
    add_compile_options(${sanitizers} -O1 -g -fno-omit-frame-pointer -UNDEBUG)
    add_link_options(${sanitizers})
endif()
if(THALWEG_SANITIZE STREQUAL "fuzz")
    # Of these checks the first needs the C++ runtime, and the second refuses NULL + 0, the end of an empty array.
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=function,pointer-overflow)
    add_compile_options(-Wno-pass-failed) # loops with probes are not vectorised
    set(THALWEG_KERNEL_FLAGS -fno-sanitize=all) # they parse nothing, and Clang takes minutes to instrument each
endif()
