#include "utils/devices/gpu_choice.h"

#include "base/errors.h"
#include "base/files.h"

namespace nvfuser_bench {

namespace fs = std::filesystem;

bool hasNvidiaGpu(const fs::path& root) {
  std::error_code noBus;
  for (const auto& entry : fs::directory_iterator(root / "sys/bus/pci/devices", noBus)) {
    const fs::path& device = entry.path();
    if (readFile(device / "vendor").starts_with("0x10de") &&
        readFile(device / "class").starts_with("0x03")) {
      return true;
    }
  }
  return fs::exists(root / "dev/nvidiactl");  // A sandbox may hide the PCI bus.
}

std::optional<int> chooseGpu(const DeviceRequest& request, const UsableGpus& usable, bool present) {
  using Kind = DeviceRequest::Kind;
  if (request.kind == Kind::Cpu || (request.kind == Kind::Auto && usable.count == 0 && !present)) {
    return std::nullopt;
  }
  if (usable.count == 0 && present) {
    refuse("this machine has an NVIDIA GPU, but it cannot be used: ", usable.whyNone,
           ". To time the CPU instead, pass --device=cpu");
  }
  if (usable.count == 0) {
    refuse("--device=cuda: this machine has no NVIDIA GPU");
  }
  if (request.index >= usable.count) {
    refuse("--device=cuda:", request.index, ": the last GPU is cuda:", usable.count - 1);
  }
  return request.index;
}

std::optional<int> chooseGpu(const DeviceRequest& request) {
  if (request.kind == DeviceRequest::Kind::Cpu) {
    return std::nullopt;  // A CPU run does not initialise CUDA.
  }
  return chooseGpu(request, findUsableGpus(), hasNvidiaGpu());
}

}  // namespace nvfuser_bench
