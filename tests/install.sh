#!/bin/sh
# install.sh BUILD: installs, moves the installed tree, and uses it in each way that the docs give.
# shellcheck disable=SC2046 # pkg-config prints several words
set -eux
examples=$(cd "$(dirname "$0")/../examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cmake --install "$1" --prefix "$scratch/first"
mv first moved
libdir=$(dirname "$(find "$scratch/moved" -name libthalweg.a)")
export PKG_CONFIG_PATH="$libdir/pkgconfig"

# Counts the libraries that a program or library loads whose path matches a pattern.
count_loaded() {
    ldd "$1" | grep -c "$2" || true
}

moved/bin/thalweg fit "$examples/longley.csv" --target employed
moved/bin/thalweg minimize "$examples/can.opt"
if [ "$THALWEG_PICTURES" = ON ]; then
    moved/bin/thalweg minimize "$examples/can.opt" --plot can.png
    [ -s can.png ]
fi

grep -q 'subject.*to' moved/share/man/man1/thalweg-minimize.1
bash -n moved/share/bash-completion/completions/thalweg

# One OpenBLAS, the OpenMP build, and no second BLAS or LAPACK through the system's choice.
for binary in moved/bin/thalweg "$libdir/libthalweg.so"; do
    [ "$(count_loaded "$binary" 'libblas\|liblapack')" -eq 0 ]
    [ "$(count_loaded "$(ldd "$binary" | awk '/libopenblas/ { print $3 }')" 'libg\?omp')" -eq 1 ]
done

# The shared library exports what the headers declare, and nothing else.
nm --dynamic --defined-only "$libdir/libthalweg.so" | awk '{ print $3 }' | sort >exported
sed -n 's/^TW_API [^(]*\(tw_[a-z_0-9]*\)(.*/\1/p' moved/include/thalweg/*.h | sort | diff - exported

echo '#include <thalweg/thalweg.h>
int main() { return tw_version() == nullptr; }' >from_cpp.cpp
"$CXX" -Wall -Wextra -Werror from_cpp.cpp $(pkg-config --cflags --libs thalweg) -o from_cpp
./from_cpp

cmake -S "$examples" -B with-cmake -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved"
cmake --build with-cmake
mkdir with-pkg-config
for source in "$examples"/*.c; do
    name=$(basename "$source" .c)
    for variant in "" -static; do
        "$CC" -std=c11 -Wall -Wextra -Werror "$source" $(pkg-config --cflags --libs "thalweg$variant") \
            -o "with-pkg-config/$name$variant"
    done
    for folder in with-cmake with-pkg-config; do
        "$folder/$name" >shared.txt
        "$folder/$name-static" | diff - shared.txt
        [ "$(count_loaded "$folder/$name" 'moved/.*libthalweg')" -eq 1 ]
        [ "$(count_loaded "$folder/$name-static" libthalweg)" -eq 0 ]
    done
done
