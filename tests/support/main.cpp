// Only Catch2 v2 needs this file: v3 ships its main() as a library.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
