#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>

#include "store/toy_archive.hpp"
#include "support/catch.hpp"

using namespace etasweep;
using testing::fresh_contents;
using testing::ToyArchive;
using testing::ToyModel;

namespace {

std::string file_bytes(const std::string& path) {
  const File file(path, O_RDONLY);
  return file.read(0, file.size());
}

void replace_file(const std::string& path, const std::string& bytes) {
  File(path, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
}

}  // namespace

TEST_CASE("a reader finds exactly the frames that a tear or a flipped byte has left whole") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 300; ++trial) {
    std::string frames;
    std::map<std::uint64_t, std::uint64_t> expected;  // The end of each frame, by its offset.
    for (std::uint64_t i = 0, count = 1 + random() % 8; i < count; ++i) {
      const std::size_t offset = frames.size();
      append_frame(frames, RecordKind::failure, std::string(random() % 50, static_cast<char>(random())));
      expected[offset] = frames.size();
    }
    const std::size_t flipped = random() % frames.size();
    frames[flipped] = static_cast<char>(frames[flipped] ^ (1 << random() % 8));
    frames.resize(frames.size() - random() % 20);
    std::erase_if(expected, [&](const auto& frame) {
      return frame.second > frames.size() || (frame.first <= flipped && flipped < frame.second);
    });

    std::map<std::uint64_t, std::uint64_t> found;
    JournalReader reader(frames);
    for (auto frame = reader.next(0); frame; frame = reader.next(frame->end))
      found[frame->offset] = frame->end;
    REQUIRE(found == expected);
  }
}

TEST_CASE("any series of stops and kills computes each run once, and ends in the bits of an unbroken run") {
  ToyModel model;
  Study study = model.study({1, 2, 6}, 77);
  if (GENERATE(false, true)) study.header.keep = {"runs"};
  const auto expected = fresh_contents(model, study);
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 4; ++trial) {
    const ToyArchive archive(model);
    model.runs_computed = model.theories_computed = 0;
    do {
      archive.run(study, {.bundles = static_cast<int>(random() % 6), .publishes = random() % 2 == 0});
      REQUIRE(archive.summary().runs_done == static_cast<std::uint64_t>(model.runs_computed));
    } while (!archive.summary().complete());
    archive.run(study);
    CHECK(archive.contents() == expected);
    CHECK(model.runs_computed == 3 * 77);
    CHECK(model.theories_computed == 3);
    CHECK(archive.paths().journals().empty());
  }
}

TEST_CASE("a kill between any two steps of publishing loses nothing and counts nothing twice") {
  ToyModel model;
  const Study study = model.study({1, 2, 3}, 50);
  const auto expected = fresh_contents(model, study);
  const auto step = static_cast<PublishStep>(GENERATE(0, 1, 2, 3, 4, 5));
  const int bundles = GENERATE(3, 1000);
  const ToyArchive archive(model);
  archive.run(study, {.bundles = 1});
  archive.run(study, {.bundles = 1, .publishes = false});

  const pid_t child = ::fork();
  if (child == 0) {
    archive.run(study, {.bundles = bundles, .after_step = [&](PublishStep reached) {
                          if (reached == step) std::raise(SIGKILL);
                        }});
    std::_Exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  REQUIRE(WIFSIGNALED(status));

  const ToyArchive unkilled(model);
  for (const int count : {1, 1, bundles}) unkilled.run(study, {.bundles = count});
  CHECK(archive.numbers("x") == std::vector<double>{1, 2, 3});
  CHECK(archive.summary().runs_done == unkilled.summary().runs_done);
  model.runs_computed = 0;
  archive.run(study);
  CHECK(static_cast<std::uint64_t>(model.runs_computed) == 150 - unkilled.summary().runs_done);
  CHECK(archive.contents() == expected);
  CHECK(archive.paths().drafts().empty());
  CHECK(archive.paths().journals().empty());
}

TEST_CASE("a journal that is torn or damaged anywhere still leads to the right archive") {
  ToyModel model;
  const Study study = model.study({1, 2}, 40);
  const auto expected = fresh_contents(model, study);
  std::mt19937_64 random(5);
  for (int trial = 0; trial < 24; ++trial) {
    const ToyArchive archive(model);
    archive.run(study, {.publishes = false});
    const std::string path = archive.paths().journals().at(0);
    std::string bytes = file_bytes(path);
    const std::size_t place = trial < 8 ? static_cast<std::size_t>(trial) * 70 : random() % bytes.size();
    if (trial % 2 == 0) bytes.resize(place);
    if (trial % 2 == 1) bytes[place] = static_cast<char>(~bytes[place]);
    replace_file(path, bytes);
    archive.run(study);
    REQUIRE(archive.contents() == expected);
  }
}

TEST_CASE("replaying a journal again changes nothing, even one that overwrote the study") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({9}, 8));
  archive.run(model.study({1}, 8), {.options = {.overwrite = true}, .publishes = false});
  const std::string path = archive.paths().journals().at(0);
  const std::string journal = file_bytes(path);
  archive.run(model.study({1, 2}, 8));
  replace_file(path, journal);
  model.runs_computed = 0;
  archive.run(model.study({1, 2}, 8));
  CHECK(model.runs_computed == 0);
  CHECK(archive.contents() == fresh_contents(model, model.study({1, 2}, 8)));
}

TEST_CASE("the journal of another archive is neither used nor deleted") {
  ToyModel model;
  const ToyArchive other(model);
  other.run(model.study({7}, 8), {.publishes = false});
  const ToyArchive archive(model);
  archive.run(model.study({1}, 8));
  replace_file(archive.paths().journal(5, unique_id()), file_bytes(other.paths().journals().at(0)));
  CHECK_THAT(load_catalog(archive.paths(), {&model}).warnings.at(0), ContainsSubstring("another archive"));
  archive.run(model.study({1}, 8));
  CHECK(archive.numbers("x") == std::vector<double>{1});
  CHECK(archive.paths().journals().size() == 1);
}

TEST_CASE("an archive that changed meanwhile is not replaced, and the journal stays") {
  ToyModel model;
  const ToyArchive archive(model);
  const auto intrude = [&](PublishStep step) {
    if (step == PublishStep::written) replace_file(archive.paths().archive(), "someone else's");
  };
  CHECK_THROWS_WITH(archive.run(model.study({1}, 8), {.after_step = intrude}),
                    ContainsSubstring("changed by another process"));
  CHECK(file_bytes(archive.paths().archive()) == "someone else's");
  CHECK(archive.paths().journals().size() == 1);
}

TEST_CASE("a draft that does not read back never replaces the archive") {
  ToyModel model;
  const ToyArchive archive(model);
  archive.run(model.study({1}, 0));
  const std::string before = file_bytes(archive.paths().archive());
  const auto damage = [&](PublishStep step) {
    if (step != PublishStep::written) return;
    std::string bytes = file_bytes(archive.paths().drafts().at(0));
    bytes.at(bytes.find(to_bytes(123.5))) = 1;  // The new point's theory.
    replace_file(archive.paths().drafts().at(0), bytes);
  };
  CHECK_THROWS_AS(archive.run(model.study({1, 123}, 0), {.after_step = damage}), IoError);
  const bool unchanged = file_bytes(archive.paths().archive()) == before;
  CHECK(unchanged);
  CHECK(archive.summary().points_done == 2);
}

TEST_CASE("there is one writer at a time, and asking who writes takes no lock") {
  ToyModel model;
  const ToyArchive archive(model);
  {
    const WriterLock lock(archive.paths());
    CHECK(is_being_written(archive.paths()));
    CHECK_THROWS_WITH(archive.run(model.study({1}, 0)), ContainsSubstring("already writing"));
  }
  replace_file(archive.paths().lock(), "left by a killed process");
  CHECK_FALSE(is_being_written(archive.paths()));
  CHECK_NOTHROW(archive.run(model.study({1}, 0)));
}
