#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace nvfuser_bench {

constexpr int64_t kKiB = 1024;
constexpr int64_t kMiB = 1024 * kKiB;
constexpr int64_t kGiB = 1024 * kMiB;

constexpr int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t roundUp(int64_t a, int64_t multiple) { return ceilDiv(a, multiple) * multiple; }

template <class Range, class T>
bool contains(const Range& items, const T& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

template <class Range, class Predicate>
bool anyOf(const Range& items, Predicate predicate) {
  return std::any_of(items.begin(), items.end(), predicate);
}

template <class Range, class Predicate>
bool allOf(const Range& items, Predicate predicate) {
  return std::all_of(items.begin(), items.end(), predicate);
}

template <class Range, class Function>
auto mapped(const Range& items, Function function) {
  std::vector<std::decay_t<decltype(function(*items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) {
    results.push_back(function(item));
  }
  return results;
}

template <class T>
int indexOf(const std::vector<T>& items, const T& item) {
  return static_cast<int>(std::find(items.begin(), items.end(), item) - items.begin());
}

template <class T>
void appendUnique(std::vector<T>& items, const T& item) {
  if (!contains(items, item)) {
    items.push_back(item);
  }
}

// The functions below treat vectors as ordered sets. Results keep the order of the first operand.

template <class T>
std::vector<T> unionOf(std::vector<T> a, const std::vector<T>& b) {
  for (const T& item : b) {
    appendUnique(a, item);
  }
  return a;
}

template <class T>
std::vector<T> without(std::vector<T> a, const std::vector<T>& b) {
  std::erase_if(a, [&](const T& item) { return contains(b, item); });
  return a;
}

template <class T>
bool isSubset(const std::vector<T>& part, const std::vector<T>& whole) {
  return allOf(part, [&](const T& item) { return contains(whole, item); });
}

template <class T>
bool sameSet(const std::vector<T>& a, const std::vector<T>& b) {
  return isSubset(a, b) && isSubset(b, a);
}

template <class T>
bool intersects(const std::vector<T>& a, const std::vector<T>& b) {
  return anyOf(a, [&](const T& item) { return contains(b, item); });
}

}  // namespace nvfuser_bench
