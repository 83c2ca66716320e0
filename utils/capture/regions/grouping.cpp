// Attention is grouped first, with the copies that only lay out its operands and its result. Then
// each other call joins the groups that compute its operands, unless one of these holds:
//
//   - One of the two is a product or a window, whose operands and result are in memory anyway.
//   - The operand comes from another module and is broadcast, so it is better computed once.
//   - Only one of the two depends on weights.
//   - Another group lies between them, as a layer does between two adds of a residual stream.
#include "utils/capture/regions/grouping.h"

#include <queue>
#include <set>

#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/capture/file/allowed_operators.h"
#include "utils/capture/lowering/lowering.h"

namespace nvfuser_bench::capture {

namespace {

constexpr size_t kMostCallsInAGroup = 64;
// A search for a path gives up after this many groups, so that grouping takes linear time.
constexpr size_t kMostGroupsSearched = 256;

// Calls join only those of their own kind.
enum class Company { None, Fusable, FusableConstants, OtherConstants };

class Grouper {
 public:
  explicit Grouper(const CapturedModel& model)
      : model_(model), successors_(model.calls.size()), company_(model.calls.size()) {
    for (CallId id = 0; id < std::ssize(model.calls); ++id) {
      const Call& call = model.calls[id];
      roles_.push_back(obstacleTo(model, call).empty() ? std::optional(ruleFor(call)->role)
                                                       : std::nullopt);
      groups_.push_back({id});
      groupOf_.push_back(id);
      for (const CallId earlier : model.predecessors(call)) {
        successors_[earlier].push_back(id);
      }
    }
  }

  std::vector<Group> run() && {
    for (CallId id = 0; id < std::ssize(model_.calls); ++id) {
      if (const Group core = attentionAround(id); !core.empty()) {
        gatherAttention(core);
      }
    }
    for (CallId id = 0; id < std::ssize(model_.calls); ++id) {
      if (!inAttention_.contains(id)) {
        joinProducers(id);
      }
    }
    std::erase(groups_, Group());
    return std::move(groups_);
  }

 private:
  const CapturedTensor& resultOf(CallId id) const {
    return model_.tensors[model_.calls[id].results[0]];
  }

  bool isFree(CallId id, Role last) const {
    return id != kNone && roles_[id] && *roles_[id] <= last && !inAttention_.contains(id);
  }

  CallId soleUserOf(CallId id) const {
    const bool isAlone = model_.calls[id].results.size() == 1 && !resultOf(id).isOutput &&
                         resultOf(id).users.size() == 1;
    return isAlone ? resultOf(id).users[0] : kNone;
  }

  bool isBatchedProduct(CallId id) const {
    return isFree(id, Role::Product) && model_.calls[id].hasName({"matmul", "bmm", "baddbmm"});
  }

  // One operator, or a product whose result goes through a softmax and straight into another.
  Group attentionAround(CallId id) const {
    if (roles_[id] == Role::Attention) {
      return {id};
    }
    Group path{id};
    bool hasSoftmax = false;
    for (CallId next = isBatchedProduct(id) ? soleUserOf(id) : kNone;
         next != kNone && path.size() < kMostCallsInAGroup; next = soleUserOf(next)) {
      path.push_back(next);
      if (isBatchedProduct(next)) {
        return hasSoftmax ? path : Group();
      }
      const bool isSoftmax = model_.calls[next].hasName({"softmax", "_softmax"});
      if (!isFree(next, isSoftmax ? Role::Reduction : Role::Activation)) {
        break;
      }
      hasSoftmax |= isSoftmax;
    }
    return {};
  }

  void gatherAttention(Group group) {
    const auto isUsedOnlyInside = [&](TensorId id) {
      return !model_.tensors[id].isOutput && isSubset(model_.tensors[id].users, group);
    };
    for (size_t i = 0; i < group.size() && group.size() < kMostCallsInAGroup; ++i) {
      for (const TensorId operand : model_.calls[group[i]].operands) {
        const CallId producer = model_.tensors[operand].producer;
        if (isFree(producer, Role::Part) &&
            allOf(model_.calls[producer].results, isUsedOnlyInside)) {
          appendUnique(group, producer);
        }
      }
    }
    for (CallId next = soleUserOf(std::ranges::max(group));
         isFree(next, Role::Cast) && roles_[next] != Role::Part &&
         group.size() < kMostCallsInAGroup;
         next = soleUserOf(next)) {
      group.push_back(next);
    }
    for (const CallId id : group) {
      inAttention_.insert(id);
      merge(groupOf_[group[0]], groupOf_[id]);
    }
  }

  Company companyOf(CallId id) const {
    const Call& call = model_.calls[id];
    if (model_.isView(call) && !call.isPinned) {
      const CallId producer = model_.tensors[call.operands[0]].producer;
      const Company inherited = producer == kNone ? Company::None : company_[producer];
      if (inherited == Company::OtherConstants && isSafeToCall(call)) {
        return inherited;
      }
      if (roles_[id] != Role::Part || !resultOf(id).isFloating()) {
        return roles_[id] ? inherited : Company::None;
      }
    }
    if (isFree(id, Role::Reduction)) {
      return resultOf(id).isConstant ? Company::FusableConstants : Company::Fusable;
    }
    const bool isSetUp =
        !roles_[id] && resultOf(id).isConstant && !call.isPinned && isSafeToCall(call);
    return isSetUp ? Company::OtherConstants : Company::None;
  }

  bool isBroadcastFromElsewhere(TensorId operand, CallId user) const {
    const CallId origin = model_.tensors[model_.tensors[operand].base].producer;
    return model_.tensors[operand].count() < resultOf(user).count() && roles_[user] != Role::Join &&
           origin != kNone && model_.calls[origin].module != model_.calls[user].module;
  }

  void joinProducers(CallId id) {
    company_[id] = companyOf(id);
    for (const TensorId operand : model_.calls[id].operands) {
      const CallId producer = model_.tensors[operand].producer;
      if (producer == kNone || company_[id] == Company::None ||
          company_[producer] != company_[id] || isBroadcastFromElsewhere(operand, id)) {
        continue;
      }
      const int own = groupOf_[id];
      const int other = groupOf_[producer];
      if (own != other && groups_[own].size() + groups_[other].size() <= kMostCallsInAGroup &&
          !mayLeadTo(other, own, id) && !mayLeadTo(own, other, id)) {
        merge(other, own);
      }
    }
  }

  // True if a path goes from one group to the other through a third. Past `latest`, only
  // attention's groups are more than single calls, and nothing there leads back.
  bool mayLeadTo(int from, int to, CallId latest) const {
    std::vector<int> reached{from};
    for (size_t i = 0; i < reached.size(); ++i) {
      for (const CallId member : groups_[reached[i]]) {
        for (const CallId next : successors_[member]) {
          const int group = groupOf_[next];
          if ((group == to && i > 0) || reached.size() > kMostGroupsSearched) {
            return true;
          }
          if (group != to && groups_[group][0] <= latest) {
            appendUnique(reached, group);
          }
        }
      }
    }
    return false;
  }

  void merge(int into, int from) {
    if (into != from) {
      for (const CallId id : std::exchange(groups_[from], {})) {
        groups_[into].insert(std::ranges::upper_bound(groups_[into], id), id);
        groupOf_[id] = into;
      }
    }
  }

  const CapturedModel& model_;
  std::vector<std::vector<CallId>> successors_;
  std::vector<std::optional<Role>> roles_;  // Empty for a call that cannot be lowered.
  std::vector<Company> company_;
  std::vector<Group> groups_;
  std::vector<int> groupOf_;
  std::set<CallId> inAttention_;
};

bool isBorderView(const CapturedModel& model, const Group& group, const Call& call) {
  if (!model.isView(call)) {
    return false;
  }
  const auto isInside = [&](CallId id) { return contains(group, id); };
  if (!anyOf(call.results, [&](TensorId id) { return anyOf(model.tensors[id].users, isInside); })) {
    return true;
  }
  // A slice stays, since a fusion can write the gradients of all slices into one tensor.
  const bool isShared =
      anyOf(call.results, [&](TensorId id) { return model.tensors[id].isOutput; }) ||
      (call.results.size() == 1 && !allOf(model.tensors[call.results[0]].users, isInside));
  const Rule* rule = ruleFor(call);
  return !isInside(model.tensors[call.operands[0]].producer) &&
         (isShared || rule == nullptr || rule->role != Role::Part);
}

}  // namespace

std::vector<Group> groupCalls(const CapturedModel& model) { return Grouper(model).run(); }

std::vector<Group> withoutBorderViews(const CapturedModel& model, Group group) {
  std::vector<Group> groups;
  const auto isAtBorder = [&](CallId id) { return isBorderView(model, group, model.calls[id]); };
  for (auto view = std::ranges::find_if(group, isAtBorder); view != group.end();
       view = std::ranges::find_if(group, isAtBorder)) {
    groups.push_back({*view});
    group.erase(view);
  }
  if (!group.empty()) {
    groups.push_back(group);
  }
  return groups;
}

std::vector<size_t> orderOfRunning(const CapturedModel& model, const std::vector<Group>& groups) {
  std::vector<size_t> groupOf(model.calls.size());
  for (size_t group = 0; group < groups.size(); ++group) {
    std::ranges::for_each(groups[group], [&](CallId id) { groupOf[id] = group; });
  }
  std::vector<std::vector<size_t>> successors(groups.size());
  std::vector<int> awaited(groups.size());
  for (size_t id = 0; id < model.calls.size(); ++id) {
    for (const CallId earlier : model.predecessors(model.calls[id])) {
      if (groupOf[earlier] != groupOf[id]) {
        successors[groupOf[earlier]].push_back(groupOf[id]);
        ++awaited[groupOf[id]];
      }
    }
  }
  std::priority_queue<CallId, std::vector<CallId>, std::greater<>> ready;  // by their last calls
  for (size_t group = 0; group < groups.size(); ++group) {
    if (awaited[group] == 0) {
      ready.push(groups[group].back());
    }
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(groupOf[ready.top()]);
    ready.pop();
    for (const size_t next : successors[order.back()]) {
      if (--awaited[next] == 0) {
        ready.push(groups[next].back());
      }
    }
  }
  internalCheck(order.size() == groups.size(), "two regions depend on each other");
  return order;
}

}  // namespace nvfuser_bench::capture
