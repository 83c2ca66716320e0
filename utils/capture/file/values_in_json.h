// Reads the small values of a workload file. Each function refuses any other JSON, with the cause.
#pragma once

#include "base/json.h"
#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

const Json& memberOf(const Json& object, const char* key);
const Json::array_t& listIn(const Json& json);
const std::string& textIn(const Json& json);
bool truthIn(const Json& json);
int64_t integerIn(const Json& json);
// Also takes {"number": "-inf"}, since JSON has no infinity.
double numberIn(const Json& json);
c10::ScalarType typeIn(const Json& json);

// Reads an argument as its operator's schema wants it. `tensorNamed` resolves a name.
Argument argumentIn(const Json& json, const c10::Argument& declared,
                    const std::function<TensorId(const Json&)>& tensorNamed);

}  // namespace nvfuser_bench::capture
