#pragma once

#include "utils/cases/case.h"
#include "utils/check/hard_inputs.h"
#include "utils/check/verdict.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {

struct RunResources;

// Sets LibTorch's global switches for cuDNN.
void allowCudnn(bool allowed);

// Which form of a row is wanted. A row that hides its dropout mask is checked without dropout.
enum class Purpose { Timing, Check, CheckWithoutDropout };

// Checks the live rows of one case, and fails the wrong ones in the ledger.
class CaseCheck {
 public:
  using Bind = std::function<Binding(const Row&, const Tensors& inputs, Purpose)>;

  CaseCheck(const Case& selected, RunResources& resources, Tensors& inputs,
            std::map<std::string, Verdict>& verdicts, Bind bind);

  // With --verify=false this still checks the peers, since a trace can go wrong in silence.
  void beforeTiming();

  // Checks the rows again, on other values in the same buffers. Earlier bindings are no longer
  // valid afterwards. A row that fails here must be reported without its time, and `verdicts` may
  // change too.
  void afterTiming();

 private:
  // The values in the inputs. Draw 0 is the timed one.
  struct Values {
    int draw = 0;
    std::vector<Hardship> hardships{};
  };

  void write(const Values& values);
  void check(const Values& values);
  bool needsCheck(const Row& row, const Values& values, bool withoutDropout);
  void checkRows(const Values& values, bool withoutDropout);
  void record(const Row& row, const Verdict& verdict, bool isSecondPass);

  const Case& case_;
  RunResources& resources_;
  Tensors& inputs_;
  std::map<std::string, Verdict>& verdicts_;
  Bind bind_;
};

}  // namespace nvfuser_bench
