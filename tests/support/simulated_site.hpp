// Any number of hosts around one file server, in memory and in simulated time.
#pragma once

#include <functional>
#include <map>

#include "lease/site.hpp"

namespace etasweep::testing {

struct FileServer {
  double now = 0;
  std::map<std::string, std::shared_ptr<std::string>> files;
  std::uint64_t tokens = 0;

  /// Each open, creation, rename and removal; a listing counts once for every hundred names.
  std::uint64_t metadata_operations = 0;
  std::uint64_t writes = 0;  ///< To files that are open already.
};

class SimulatedHost final : public lease::Site {
 public:
  /// Its clock is `skew` ahead of the server's.
  SimulatedHost(FileServer& server, std::string name, double skew = 0)
      : server_(server), name_(std::move(name)), skew_(skew) {}

  /// Called before each metadata operation, which is where other hosts can get in between.
  std::function<void()> before_operation = [] {};

  double now() override { return server_.now + skew_; }
  void sleep(double /*seconds*/) override {}
  std::string token() override { return std::to_string(++server_.tokens); }
  lease::Process self() override { return {name_, name_, 1, 1}; }
  lease::Life life_of(const lease::Process& /*process*/) override { return lease::Life::unknown; }
  bool is_pinned(const std::string& /*path*/) override { return false; }
  void make_folder(const std::string& /*path*/) override { operate(); }

  std::unique_ptr<lease::Sheet> create(const std::string& path) override {
    operate();
    const auto [file, added] = server_.files.try_emplace(path, std::make_shared<std::string>());
    return added ? std::make_unique<Handle>(server_, file->second) : nullptr;
  }

  std::unique_ptr<lease::Sheet> open(const std::string& path) override {
    const std::shared_ptr<std::string> file = find(path);
    return file ? std::make_unique<Handle>(server_, file) : nullptr;
  }

  std::optional<std::string> read(const std::string& path) override {
    const std::shared_ptr<std::string> file = find(path);
    return file ? std::optional(*file) : std::nullopt;
  }

  bool rename(const std::string& from, const std::string& to) override {
    const std::shared_ptr<std::string> file = find(from);
    if (file) server_.files[to] = file;
    return server_.files.erase(from) > 0;
  }

  void remove(const std::string& path) override {
    operate();
    server_.files.erase(path);
  }

  std::vector<std::string> list(const std::string& folder) override {
    operate();
    std::vector<std::string> names;
    for (const auto& [path, file] : server_.files) {
      if (path.starts_with(folder + "/")) names.push_back(path.substr(folder.size() + 1));
    }
    server_.metadata_operations += names.size() / 100;
    return names;
  }

 private:
  class Handle final : public lease::Sheet {
   public:
    Handle(FileServer& server, const std::shared_ptr<std::string>& file) : server_(server), file_(file) {}

    bool write(std::string_view bytes) override {
      ++server_.writes;
      const std::shared_ptr<std::string> file = file_.lock();
      if (file) *file = bytes;
      return file != nullptr;
    }

   private:
    FileServer& server_;
    std::weak_ptr<std::string> file_;
  };

  void operate() {
    before_operation();
    ++server_.metadata_operations;
  }

  std::shared_ptr<std::string> find(const std::string& path) {
    operate();
    const auto file = server_.files.find(path);
    return file == server_.files.end() ? nullptr : file->second;
  }

  FileServer& server_;
  std::string name_;
  double skew_;
};

}  // namespace etasweep::testing
