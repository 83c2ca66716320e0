// Stands in for the driver's library. A GPU's bus address is one of the names below.
#include <cstdio>
#include <map>
#include <string>
#include <vector>

struct Gpu {
  unsigned long long clockReasons;
  std::vector<unsigned> instances;  // The MIG instance of each process.
};

struct Process {
  unsigned pid;
  unsigned long long usedBytes;
  unsigned gpuInstance;
  unsigned computeInstance;
};

constexpr unsigned kWhole = 0xffffffff;

extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus, const Gpu** device) {
  static const std::map<std::string, Gpu> kGpus{
      {"idle", {0x1, {kWhole}}},
      {"hot", {0x40, {}}},
      {"shared", {0, {kWhole, kWhole}}},
      {"ffff:ff:1f.0", {0, {kWhole, kWhole}}},  // The CUDA stand-in.
      {"divided", {0, {1, 2, 2}}},
      {"crowded", {0, std::vector(500, kWhole)}}};
  if (kGpus.count(bus) == 0) {
    return 6;
  }
  *device = &kGpus.at(bus);
  return 0;
}

// The PIDs are those of another namespace, as in a container.
int nvmlDeviceGetComputeRunningProcesses_v3(const Gpu* device, unsigned* count, Process* list) {
  const bool fits = device->instances.size() <= *count;
  *count = device->instances.size();
  for (unsigned i = 0; fits && i < *count; ++i) {
    list[i] = {5'000'000 + i, 1, device->instances[i], 0};
  }
  return fits ? 0 : 7;
}

int nvmlSystemGetDriverVersion(char* text, unsigned length) {
  std::snprintf(text, length, "580.65");
  return 0;
}

int nvmlDeviceGetClockInfo(void* /*device*/, int type, unsigned* clock) {
  *clock = type == 1 ? 1980 : 1;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const Gpu* device, unsigned long long* reasons) {
  *reasons = device->clockReasons;
  return 0;
}
}
