#include "submit/sbatch.hpp"

#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "submit/command.hpp"

namespace etasweep::submit {
namespace {

// By sbatch's rules for a directive: quotes group, a backslash escapes, and # begins a comment.
void append_words(std::string_view directive, std::vector<std::string>& words) {
  std::string word;
  char quote = 0;
  for (std::size_t i = 0; i < directive.size() && (quote != 0 || directive[i] != '#'); ++i) {
    const char letter = directive[i];
    if (letter == '\\' && i + 1 < directive.size()) {
      word += directive[++i];
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote != 0 || (letter != ' ' && letter != '\t')) {
      word += letter;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
}

// A variable such as SBATCH_TIMELIMIT beats a directive, but not the command line; so they are given twice.
std::vector<std::string> sbatch_command(std::string_view script) {
  std::vector<std::string> words = {"sbatch", "--parsable"};
  for (const std::string& line : split(script, '\n')) {
    if (!line.starts_with('#')) break;
    if (line.starts_with("#SBATCH ")) append_words(line.substr(line.find(' ')), words);
  }
  return words;
}

}  // namespace

Receipt sbatch(std::string_view script) {
  const std::optional<Answer> answer = ask_slurm(sbatch_command(script), script);
  if (!answer) {
    throw IoError(
        "sbatch is not on the PATH; submit from a cluster's login node, print the script with --dry-run, or "
        "compute here with 'etasweep run'");
  }

  // The answer is "ID" or "ID;CLUSTER". A site's wrapper may print lines of its own around it.
  Receipt receipt;
  std::vector<std::string> remarks = split(answer->errors, '\n');
  for (const std::string& line : split(answer->output, '\n')) {
    const std::string id = line.substr(0, line.find(';'));
    if (!id.empty() && id.find_first_not_of("0123456789") == std::string::npos) {
      receipt.job = {id, id == line ? "" : std::string(trim(line.substr(id.size() + 1)))};
    } else {
      remarks.push_back(line);
    }
  }
  receipt.remarks = join(remarks, "\n");
  if (!answer->succeeded) throw IoError("SLURM did not take the job:\n" + receipt.remarks);
  if (receipt.job.number.empty())
    throw IoError("sbatch gave no job id; look for the job with squeue\n" + receipt.remarks);
  return receipt;
}

}  // namespace etasweep::submit
