// LibTorch's wheels do not include nvml.h, so this file declares the few signatures and constants
// that it needs.
#include "utils/devices/nvml.h"

#include <array>
#include <map>

#include "base/algorithms.h"

namespace nvfuser_bench {

namespace {

constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kSmClock = 1;

// These reasons for a lower clock count as throttling. Idleness and the user's own settings do not.
constexpr unsigned long long kSoftwarePowerCap = 0x4;
constexpr unsigned long long kHardwareSlowdown = 0x8;
constexpr unsigned long long kSoftwareThermal = 0x20;
constexpr unsigned long long kHardwareThermal = 0x40;
constexpr unsigned long long kPowerBrake = 0x80;

// nvmlProcessInfo_t.
struct GpuProcess {
  unsigned pid;
  unsigned long long usedBytes;
  unsigned gpuInstance;  // The same for all processes, unless MIG divides the GPU.
  unsigned computeInstance;
};

}  // namespace

Nvml::Nvml(const std::string& pciBusId, const std::string& library)
    : library_(library), shutDown_(library_.function<int()>("nvmlShutdown")) {
  if (const int status = library_.function<int()>("nvmlInit_v2")(); status != kSuccess) {
    refuse("nvmlInit failed with status ", status);
  }
  // The GPU is found by its PCI address, since NVML and CUDA number GPUs differently.
  const int status = library_.function<int(const char*, void**)>(
      "nvmlDeviceGetHandleByPciBusId_v2")(pciBusId.c_str(), &device_);
  if (status != kSuccess) {
    shutDown_();
    refuse("NVML cannot find the GPU at ", pciBusId, ": status ", status);
  }
}

Nvml::~Nvml() { shutDown_(); }

std::string Nvml::driverVersion() const {
  std::array<char, 96> text{};
  library_.function<int(char*, unsigned)>("nvmlSystemGetDriverVersion")(text.data(), text.size());
  return text.data();
}

double Nvml::clockMHz() const {
  unsigned clock = 0;
  const auto query = library_.function<int(void*, int, unsigned*)>("nvmlDeviceGetClockInfo");
  return query(device_, kSmClock, &clock) == kSuccess ? clock : 0;
}

bool Nvml::isThrottled() const {
  unsigned long long reasons = 0;
  const auto query = library_.function<int(void*, unsigned long long*)>(
      "nvmlDeviceGetCurrentClocksThrottleReasons");
  return query(device_, &reasons) == kSuccess &&
         (reasons & (kSoftwarePowerCap | kHardwareSlowdown | kSoftwareThermal | kHardwareThermal |
                     kPowerBrake)) != 0;
}

// Processes are counted and not identified, because in a container NVML's PIDs need not match ours.
// So it is unknown which MIG instance is ours, and the answer is true only if all are shared.
bool Nvml::isShared() const {
  std::array<GpuProcess, 128> processes{};
  unsigned count = processes.size();
  const int status = library_.function<int(void*, unsigned*, GpuProcess*)>(
      "nvmlDeviceGetComputeRunningProcesses_v3")(device_, &count, processes.data());
  if (status != kSuccess) {
    return status == kInsufficientSize;
  }
  std::map<unsigned, int> inInstance;
  for (unsigned i = 0; i < count; ++i) {
    ++inInstance[processes.at(i).gpuInstance];
  }
  return count > 0 && allOf(inInstance, [](const auto& entry) { return entry.second > 1; });
}

}  // namespace nvfuser_bench
