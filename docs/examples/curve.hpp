// Draws a learning curve.
#pragma once

#include <filesystem>
#include <span>

namespace examples {

/// A PNG of each step's loss, in grey, and of their moving average, in black. There is at least one step.
void write_curve(const std::filesystem::path& path, std::span<const float> losses, int epochs);

}  // namespace examples
