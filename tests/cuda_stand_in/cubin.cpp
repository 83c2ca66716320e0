// A cubin is an ELF file. Its sections .nv.info and .nv.info.<kernel> list attributes, which
// `cuobjdump --dump-elf` prints under the names below.
#include "tests/cuda_stand_in/cubin.h"

#include <elf.h>

#include <cstring>
#include <span>
#include <string_view>

#include "tests/cuda_stand_in/calls.h"

namespace nvfuser_bench::stand_in {

namespace {

constexpr uint8_t kMaxThreads = 0x05;     // EIATTR_MAX_THREADS: x, y and z
constexpr uint8_t kParameterInfo = 0x17;  // EIATTR_KPARAM_INFO
constexpr uint8_t kRegisterCount = 0x2f;  // EIATTR_REGCOUNT: a symbol's index, and the count
constexpr uint8_t kHasPayload = 4;        // EIFMT_SVAL
constexpr uint8_t kIsEntry = 0x10;        // STO_CUDA_ENTRY

using Words = std::span<const uint32_t>;

class Cubin {
 public:
  explicit Cubin(const void* image) : bytes_(static_cast<const char*>(image)) {}

  int architecture() const {
    constexpr int kFirstAbiWithShiftedFlags = 8;
    const bool isShifted = header().e_ident[EI_ABIVERSION] >= kFirstAbiWithShiftedFlags;
    return static_cast<int>(header().e_flags >> (isShifted ? 8 : 0) & 0xff);
  }

  // Null if there is none.
  const Elf64_Shdr* section(const std::string& name) const {
    const std::span sections(at<Elf64_Shdr>(header().e_shoff), header().e_shnum);
    for (const Elf64_Shdr& each : sections) {
      if (name == at<char>(sections[header().e_shstrndx].sh_offset + each.sh_name)) {
        return &each;
      }
    }
    return nullptr;
  }

  template <class Element>
  std::span<const Element> contents(const std::string& name) const {
    const Elf64_Shdr* found = section(name);
    return found == nullptr
               ? std::span<const Element>()
               : std::span(at<Element>(found->sh_offset), found->sh_size / sizeof(Element));
  }

  // The payloads of one attribute. Each record starts with a word of format, attribute and size.
  std::vector<Words> attributes(const std::string& name, uint8_t attribute) const {
    std::vector<Words> payloads;
    for (Words rest = contents<uint32_t>(name); !rest.empty();) {
      const size_t size = (rest[0] & 0xff) == kHasPayload ? (rest[0] >> 16) / sizeof(uint32_t) : 0;
      if ((rest[0] >> 8 & 0xff) == attribute) {
        payloads.push_back(rest.subspan(1, size));
      }
      rest = rest.subspan(1 + size);
    }
    return payloads;
  }

  const Elf64_Ehdr& header() const { return *at<Elf64_Ehdr>(0); }

 private:
  template <class Element>
  const Element* at(size_t offset) const {
    return reinterpret_cast<const Element*>(bytes_ + offset);
  }

  const char* bytes_;
};

Kernel readKernel(const Cubin& cubin, const std::string& name, uint32_t symbol) {
  Kernel kernel{name};
  for (const Words words : cubin.attributes(".nv.info", kRegisterCount)) {
    kernel.registers = words[0] == symbol ? static_cast<int>(words[1]) : kernel.registers;
  }
  for (const Words words : cubin.attributes(".nv.info." + name, kMaxThreads)) {
    kernel.maxThreads = static_cast<int>(words[0] * words[1] * words[2]);
  }
  const std::vector<Words> parameters = cubin.attributes(".nv.info." + name, kParameterInfo);
  kernel.parameterBytes.resize(parameters.size());
  for (const Words words : parameters) {
    kernel.parameterBytes.at(words[1] & 0xffff) = words[2] >> 18;
  }
  // From sm_90, this section includes the bytes that CUDA reserves in every block.
  if (const Elf64_Shdr* shared = cubin.section(".nv.shared." + name)) {
    kernel.staticSharedBytes =
        std::max(0, static_cast<int>(shared->sh_size) - h100::kReservedSharedBytes);
  }
  return kernel;
}

}  // namespace

std::map<std::string, Kernel> kernelsInCubin(const void* image) {
  const Cubin cubin(image);
  require(std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0 &&
              cubin.header().e_machine == EM_CUDA,
          cudaErrorInvalidKernelImage, "the image is no cubin");
  require(cubin.architecture() == h100::kArchitecture, cudaErrorNoKernelImageForDevice,
          "the image is for sm_", cubin.architecture());
  std::map<std::string, Kernel> kernels;
  const auto symbols = cubin.contents<Elf64_Sym>(".symtab");
  for (uint32_t i = 0; i < symbols.size(); ++i) {
    if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && (symbols[i].st_other & kIsEntry) != 0) {
      const std::string name = &cubin.contents<char>(".strtab")[symbols[i].st_name];
      kernels[name] = readKernel(cubin, name, i);
    }
  }
  return kernels;
}

}  // namespace nvfuser_bench::stand_in
