#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/errors.h"

namespace nvfuser_bench {

namespace {

std::string readToEnd(int descriptor) {
  std::string text;
  std::array<char, 4096> part{};
  for (;;) {
    const ssize_t length = read(descriptor, part.data(), part.size());
    if (length > 0) {
      text.append(part.data(), length);
    } else if (length == 0 || errno != EINTR) {
      return text;
    }
  }
}

}  // namespace

ProcessResult runProcess(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    refuse("cannot run ", command[0], ": ", std::strerror(errno));
  }
  const auto [reading, writing] = ends;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writing, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);

  std::vector<std::string> words = command;
  std::vector<char*> argv(words.size() + 1, nullptr);
  for (size_t i = 0; i < words.size(); ++i) {
    argv[i] = words[i].data();
  }
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, command[0].c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(writing);
  const std::string output = readToEnd(reading);
  close(reading);
  if (failure != 0) {
    refuse("cannot run ", command[0], ": ", std::strerror(failure));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), output};
}

std::string environment(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace nvfuser_bench
