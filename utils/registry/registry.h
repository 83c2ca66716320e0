#pragma once

#include <list>

#include "utils/registry/family_description.h"

namespace nvfuser_bench {

struct UserVariant {
  std::string prefix;
  Implementation implementation;
  Availability availability{};      // Null if it has rows everywhere.
  Implementation withoutDropout{};  // The form to check, if it hides its dropout mask.
  std::string origin{};             // The file and line that define it, if they are known.
};

// A variant for all the types and directions of a stem, as a Python plug-in adds it.
struct StemVariant {
  std::string stem;
  UserVariant variant;
  bool hasForward = true;
  bool hasBackward = true;
};

// One family in one data type, with the shapes and variants that were registered for it.
struct Definition {
  std::string stem;
  DataType dtype;
  Family family;
  std::vector<Shape> shapes{};  // They are distinct, and all have one length.
  std::vector<UserVariant> variants{};
  std::optional<benchmark::TimeUnit> unit{};

  // For example BatchNorm_fp32, or with a library BatchNorm_cuDNN_fp32.
  std::string name(const std::string& library = "") const;
};

// Collects what the registration macros declare. They run before main, in no fixed order between
// files, so only resolve() matches names and reports mistakes.
class Registry {
 public:
  static Registry& global();

  void define(const std::string& name, const Family& family, DataType dtype);
  ShapeTable* addTable(std::vector<std::string> names);
  void addVariant(const std::string& name, UserVariant variant);
  void addVariant(StemVariant variant);
  // Records that `backwardStem` is the backward pass of `stem`.
  void pair(const std::string& stem, const std::string& backwardStem);
  // Defines `stem`, and with `hasBackward` also its _BWD stem, in fp32, fp16 and bf16. resolve()
  // leaves both out if define() is called for either of them.
  ShapeTable* addBuiltIn(const std::string& stem, const Family& family, bool hasBackward);

  // Rises with each registration.
  size_t size() const;

  std::vector<Definition> resolve() const { return resolveWith({}); }
  // Returns only the regions of captured models, with the variants that were added for them.
  std::vector<Definition> resolveRegions(const std::vector<Definition>& regions) const;
  // The flags that the registered families add to the command line.
  std::vector<FamilyOption> options() const;

 private:
  struct Declared {
    std::string name;
    Family family;
    DataType dtype;
  };

  struct NamedTable {
    std::vector<std::string> names;
    ShapeTable table;
  };

  struct BuiltIn {
    std::vector<std::pair<std::string, Family>> stems;
    ShapeTable table{};
  };

  std::vector<Definition> resolveWith(const std::vector<Definition>& regions) const;
  void appendBuiltIns(std::vector<Definition>& definitions) const;
  void attach(const StemVariant& added, std::vector<Definition>& definitions) const;
  static void addShapes(Definition& definition, const ShapeTable& table);

  std::vector<Declared> declared_;
  std::list<NamedTable> tables_;
  std::list<BuiltIn> builtIns_;
  std::vector<std::pair<std::string, UserVariant>> variants_;
  std::vector<StemVariant> stemVariants_;
  std::map<std::string, std::string> backwardStems_;
};

}  // namespace nvfuser_bench
