#include "curve.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "images.hpp"

namespace examples {
namespace {

constexpr int width = 800, height = 480, left = 70, right = width - 24, top = 40, bottom = height - 60;
constexpr std::uint8_t black = 0, grey = 175, faint = 230, white = 255;

/// Three by five dots. Each octal digit is a row.
constexpr std::string_view letters = "0123456789.CEHLOPS";
constexpr int glyphs[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757,
                          075717, 000002, 074447, 074647, 055755, 044447, 075557, 075744, 034216};

struct canvas {
  void box(int x, int y, int across, int down, std::uint8_t shade) {
    for (int row = std::max(y, 0); row < std::min(y + down, height); ++row) {
      for (int column = std::max(x, 0); column < std::min(x + across, width); ++column)
        pixels.data()[row * width + column] = shade;
    }
  }

  /// Centred on the point.
  void text(int x, int y, std::string_view words) {
    constexpr int dot = 3;
    x -= static_cast<int>(words.size()) * 2 * dot;
    for (const char letter : words) {
      const std::size_t found = letters.find(letter);
      for (int bit = 0; bit < 15 && found != letters.npos; ++bit) {
        if (glyphs[found] >> (14 - bit) & 1) box(x + bit % 3 * dot, y + (bit / 3 - 2) * dot - 1, dot, dot, black);
      }
      x += 4 * dot;
    }
  }

  std::vector<std::uint8_t> pixels = std::vector<std::uint8_t>(std::size_t{width} * height, white);
};

}  // namespace

void write_curve(const std::filesystem::path& path, std::span<const float> losses, int epochs) {
  constexpr double tick = 0.25, ceiling = 2.5;  // guessing among ten classes loses log(10)
  const auto y_of = [](double loss) {
    return bottom - static_cast<int>((bottom - top) * std::fmin(loss / ceiling, 1));
  };
  const auto x_of = [](double share) { return left + static_cast<int>((right - left) * share); };

  canvas picture;
  for (int i = 0; i * tick <= ceiling; ++i) {
    char label[16];
    std::snprintf(label, sizeof label, "%.2f", i * tick);
    picture.box(left, y_of(i * tick), right - left, 1, i == 0 ? black : faint);
    picture.text(left / 2, y_of(i * tick), label);
  }
  for (int epoch = 0; epoch <= epochs; ++epoch) {
    const int x = x_of(static_cast<double>(epoch) / epochs);
    picture.box(x, top, 1, bottom - top, epoch == 0 ? black : faint);
    picture.text(x, bottom + 18, std::to_string(epoch));
  }
  picture.text(left / 2, top - 24, "LOSS");
  picture.text((left + right) / 2, bottom + 44, "EPOCH");

  const auto steps = static_cast<double>(losses.size());
  for (std::size_t i = 0; i < losses.size(); ++i)
    picture.box(x_of(static_cast<double>(i) / steps), y_of(losses[i]), 2, 2, grey);
  for (int x = left, last_y = y_of(losses[0]); x < right; ++x) {
    const auto step = static_cast<std::size_t>(steps * (x - left) / (right - left));
    const std::size_t reach = std::min(losses.size() / 100, step / 2);
    const auto near = losses.subspan(step - reach, std::min(2 * reach + 1, losses.size() - (step - reach)));
    const int y = y_of(std::accumulate(near.begin(), near.end(), 0.0) / static_cast<double>(near.size()));
    picture.box(x, std::min(y, last_y), 2, std::abs(y - last_y) + 2, black);
    last_y = y;
  }
  write_png(path, picture.pixels.data(), height, width);
}

}  // namespace examples
