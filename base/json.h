// JSON through nlohmann/json. That header is slow to compile, so include this from .cpp files only.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace nvfuser_bench {

// Objects keep their keys in the order in which they were read or added.
using Json = nlohmann::ordered_json;

// Parses JSON, and also what Google Benchmark writes beyond the standard: bare NaN and Infinity,
// and strings with control characters or invalid UTF-8. Throws Error with the cause otherwise.
// NaN and the infinities become placeholder strings, which the functions below write back bare.
Json parseJson(std::string_view text);

// Writes `value` on one line, as in {"name": "x", "sizes": [1, 2]}.
std::string jsonLine(const Json& value);

// Writes one member or element on each line. All lines but the first start with `margin` spaces.
std::string jsonLines(const Json& value, int margin);

// Replaces the bytes that are not UTF-8, which JSON cannot hold, with U+FFFD.
std::string validUtf8(std::string_view text);

}  // namespace nvfuser_bench
