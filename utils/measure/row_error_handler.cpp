#include "utils/measure/row_error_handler.h"

#include <c10/util/Exception.h>

#include "base/interrupt.h"
#include "utils/registry/extensions.h"

namespace nvfuser_bench {

void RowErrorHandler::run(const std::vector<std::string>& rows, const std::function<void()>& work) {
  std::string reason;
  bool outOfMemory = false;
  try {
    stopIfInterrupted();
    if (!deviceIsLost_) {
      return work();
    }
  } catch (const c10::OutOfMemoryError&) {
    outOfMemory = true;
  } catch (const std::bad_alloc&) {
    outOfMemory = true;
  } catch (const c10::Error& error) {
    reason = error.what_without_backtrace();
  } catch (const std::exception& error) {
    const auto& describe = Extensions::global().describeException;
    reason = describe ? describe() : "";
    reason = reason.empty() ? error.what() : reason;
    outOfMemory = reason.starts_with("OutOfMemoryError");
  }
  const bool interrupted = caughtSignal() != 0 || deviceIsLost_;
  deviceIsLost_ = deviceIsLost_ || device_.isLost();
  for (const std::string& row : rows) {
    if (interrupted) {
      ledger_.skip(row, kInterrupted);
    } else if (outOfMemory) {
      ledger_.skip(row, "ran out of memory; --shapes or --axis can choose a smaller shape");
    } else {
      ledger_.fail(row, reason);
    }
  }
}

}  // namespace nvfuser_bench
