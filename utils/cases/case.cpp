#include "utils/cases/case.h"

#include "base/text.h"
#include "utils/operation/input_layout.h"

namespace nvfuser_bench {

std::string Case::name() const {
  return definition->name() + join(shape, "", [](int64_t size) { return concat('/', size); });
}

compiler::Extents Case::extents() const { return extentsOf(operation->fusion, inputs()); }

}  // namespace nvfuser_bench
