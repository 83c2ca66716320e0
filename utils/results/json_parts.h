// Cuts JSON into parts without decoding them, so that stored rows are carried over to the digit.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace nvfuser_bench {

// These throw Error where the text is of another kind, or is cut short.
std::vector<std::string> jsonElements(std::string_view array);
std::map<std::string, std::string> jsonMembers(std::string_view object);
std::string jsonText(const std::string& string);

// `text` as a JSON string, with its quotes.
std::string jsonString(const std::string& text);

}  // namespace nvfuser_bench
