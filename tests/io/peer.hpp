// The C++ side of peer.py, which runs the hidden [peer] cases on a folder of its own files.
#pragma once

#include <string>
#include <vector>

#include <shapecast/io/archive.hpp>

namespace io_test {

/// Those with this extension in the folder that SHAPECAST_PEER_FOLDER names.
std::vector<std::string> peer_files(const char* extension);

/// Each numeric array, at its own type.
std::vector<shapecast::named_array> load_all(const shapecast::archive& file);

}  // namespace io_test
