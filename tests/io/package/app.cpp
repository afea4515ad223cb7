// Needs what each target brings, and is quick to compile.
#include <zip.h>
#include <nlohmann/json_fwd.hpp>
#include <shapecast/io/error.hpp>

int main() { return zip_libzip_version() == nullptr ? 1 : 0; }
