#include <ATen/Parallel.h>
#include <ATen/record_function.h>
#include <benchmark/benchmark.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/ScopeExit.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <map>

#include "base/algorithms.h"
#include "base/shared_library.h"
#include "fusions/compiler/executor/cpu_backend.h"
#include "utils/devices/block_pool.h"
#include "utils/devices/core_watch.h"
#include "utils/devices/device.h"
#include "utils/devices/host_memory.h"
#include "utils/devices/idle_threads.h"
#include "utils/devices/kernel_sources.h"

namespace nvfuser_bench {

namespace {

// Shares [0, bytes) among the threads, in parts that start at multiples of a page.
template <class Work>
void forByteRanges(int64_t bytes, Work work) {
  constexpr int64_t kPage = 4 * kKiB;
  at::parallel_for(0, ceilDiv(bytes, kPage), 8, [&](int64_t first, int64_t last) {
    work(first * kPage, std::min(last * kPage, bytes) - first * kPage);
  });
}

// Every variant allocates through this, so none is charged for page faults.
class PooledAllocator final : public c10::Allocator {
 public:
  // The allocator is never destroyed, since tensors can outlive main.
  static PooledAllocator& instance() {
    static auto* const allocator = new PooledAllocator();
    return *allocator;
  }

  c10::DataPtr allocate(size_t bytes) override {
    char* address = bytes == 0 ? nullptr : static_cast<char*>(pool.allocate(bytes));
    if (poisons) {
      forByteRanges(static_cast<int64_t>(bytes), [&](int64_t start, int64_t length) {
        std::memset(address + start, kPoisonByte, length);
      });
    }
    return {address, address, raw_deleter(), c10::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override {
    return [](void* address) {
      if (address != nullptr) {
        instance().pool.free(address);
      }
    };
  }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  BlockPool pool;
  std::atomic<bool> poisons = false;
};

// Returns the total size of the caches that the run's threads can reach.
int64_t cacheBytes(const compiler::CpuDescription& cpu) {
  const benchmark::CPUInfo& machine = benchmark::CPUInfo::Get();
  const int sharers = machine.caches.empty() ? 0 : machine.caches.back().num_sharing;
  const int64_t lastLevels = sharers > 0 ? ceilDiv(machine.num_cpus, sharers) : 1;
  return cpu.sharedCacheBytes * std::min<int64_t>(lastLevels, cpu.threads) +
         cpu.coreCacheBytes * cpu.threads;
}

// The name includes the family and model numbers, since a virtual machine may give every generation
// the same name.
std::string processorName() {
  std::map<std::string, std::string> facts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (const size_t colon = line.find(": "); colon != std::string::npos) {
      facts[line.substr(0, line.find('\t'))] = line.substr(colon + 2);
    }
  }
  return facts.contains("cpu family") ? concat(facts["model name"], " (family ",
                                               facts["cpu family"], ", model ", facts["model"], ')')
         : facts.contains("CPU part") ? "Arm part " + facts["CPU part"]
                                      : "CPU";
}

// Names the function of kernels/host_roofline.h that multiplies the type at its peak rate.
const char* multiplyAddsFor(DataType dtype) {
  switch (dtype) {
    case DataType::BFloat16:
      return "multiplyAddsInBFloat16";
    case DataType::Float:
    case DataType::Half:
    case DataType::Bool:
    case DataType::Int32:
    case DataType::Int64:
    case DataType::Float8E4M3:
    case DataType::Float8E5M2:
      break;
  }
  return "multiplyAdds";
}

class CpuDevice final : public Device {
 public:
  CpuDevice()
      : kernels_(backend_.hostCompiler().compile(kHostRoofline->text)),
        streamingCopy_(kernels_.function<StreamingCopy>("streamingCopy")),
        flushBytes_(2 * cacheBytes(std::get<compiler::CpuDescription>(backend_.target()))),
        flushBuffer_(allocator_.allocate(flushBytes_)) {
    c10::SetCPUAllocator(&allocator_, /*priority=*/1);
    // Writing the buffer puts each thread's part on that thread's NUMA node. It also gives each
    // page its own memory, where untouched pages would all share one page of zeros.
    forByteRanges(flushBytes_, [&](int64_t start, int64_t length) {
      std::memset(static_cast<char*>(flushBuffer_.get()) + start, 1, length);
    });
  }

  compiler::Backend& backend() override { return backend_; }

  Context describe() override {
    return {{"device", "cpu"},
            {"device_name", processorName()},
            {"kernel_compiler", backend_.hostCompiler().describe()}};
  }

  int64_t freeBytes() override {
    return std::min(availableHostBytes(), allocator_.pool.roomForLargeBlocks());
  }
  int64_t liveBytes() override { return allocator_.pool.liveBytes(); }
  void releaseCachedMemory() override { allocator_.pool.releaseCached(); }

  void runPoisoned(const Call& call) override {
    allocator_.poisons = true;
    const auto restore = c10::make_scope_exit([&] { allocator_.poisons = false; });
    call();
  }

  MemoryUse memoryUse(const Call& call) override {
    allocator_.pool.takePeak();
    call();
    return {allocator_.pool.takePeak()};
  }

  SamplingRule samplingRule() const override {
    return {.minSamples = 5, .uncertainty = 0.015, .budgetSeconds = 0.06};
  }

  bool canGate(const Call& /*call*/) override { return false; }

  Sample time(const Call& call, const Protocol& protocol) override {
    if (protocol.coldCache) {
      flushCaches();
    }
    if (protocol.awaitsIdleThreads) {
      awaitIdleThreads();
    }
    const double start = clock_.now();
    call();
    const double seconds = clock_.now() - start;
    return {.seconds = seconds, .hostSeconds = seconds};
  }

  Sample watch(const Protocol& /*protocol*/, const std::function<Sample()>& takeSample) override {
    return watchCores(takeSample);
  }

  std::vector<Call> copies(void* to, const void* from, int64_t bytes) override {
    const auto inParts = [=](auto copy) -> Call {
      return [=] {
        forByteRanges(bytes, [&](int64_t start, int64_t length) {
          copy(static_cast<char*>(to) + start, static_cast<const char*>(from) + start, length);
        });
      };
    };
    const auto streaming = [&](int64_t prefetchBytes) {
      return inParts([=, this](char* part, const char* source, int64_t length) {
        const int64_t whole = length / 128 * 128;
        streamingCopy_(part, source, whole / 4, prefetchBytes / 4);
        std::memcpy(part + whole, source + whole, length - whole);
      });
    };
    return {inParts(std::memcpy), streaming(0), streaming(4 * kKiB)};
  }

  std::function<double()> peakArithmetic(DataType dtype) override {
    return [multiplyAdds = kernels_.function<double(int, float)>(multiplyAddsFor(dtype))] {
      std::atomic<double> count = 0;
      at::parallel_for(0, at::get_num_threads(), 1, [&](int64_t begin, int64_t end) {
        count += multiplyAdds(static_cast<int>(end - begin) * 100'000, 1);
      });
      return 2 * count;
    };
  }

 private:
  using StreamingCopy = void(void* to, const void* from, int64_t floats, int64_t prefetchAhead);

  // Flushes by reading a large buffer. Writing it would leave dirty lines for the timed call to
  // evict.
  void flushCaches() const {
    RECORD_USER_SCOPE("harness::flush");
    const auto* buffer = static_cast<const volatile char*>(flushBuffer_.get());
    forByteRanges(flushBytes_, [&](int64_t start, int64_t length) {
      for (int64_t offset = start; offset < start + length; offset += 64) {
        [[maybe_unused]] const char byte = buffer[offset];
      }
    });
  }

  PooledAllocator& allocator_ = PooledAllocator::instance();
  compiler::CpuBackend backend_;
  SharedLibrary kernels_;
  StreamingCopy* streamingCopy_;
  int64_t flushBytes_;
  c10::DataPtr flushBuffer_;
  Clock clock_;
};

}  // namespace

std::unique_ptr<Device> makeCpuDevice() { return std::make_unique<CpuDevice>(); }

}  // namespace nvfuser_bench
