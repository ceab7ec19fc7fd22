// The keys by which a job chooses its own points: `precision`, `search` and `refine`.
#pragma once

#include "job/parameters.hpp"
#include "strategy/adaptation.hpp"

namespace etasweep::job {

/// Goes along with the reading of a study, whose points it turns into the units of an Adaptation.
class AdaptiveReader {
 public:
  explicit AdaptiveReader(Problems& problems) : problems_(problems) {}

  /// Before the header is read: gives what is searched the upper end of its range, as a parameter or a var.
  void add_searched_axis(Node& root, const Models& models);

  /// Before the points are made: reads the keys, and cuts the refined axes down to their upper ends.
  void read(const Node& root, const StudyHeader& header, Grid& grid, std::size_t most_points);

  /// Checks each unit at the corners of its range, and gives the study its adaptation.
  void finish(const Node& root, Study& study);

  /// The job as it was written.
  Node without_searched_axis(Node root) const;

 private:
  std::optional<Node> section(const Node& root, const std::string& key, const Names& keys,
                              std::size_t required);
  const Parameter* parameter_over(const Node& node, const StudyHeader& header);
  double whole_number(const Node& map, const char* key, Bounds bounds, double otherwise);
  void read_search(const Node& search, const StudyHeader& header);
  void read_refinement(const Node& refine, const StudyHeader& header, Grid& grid);
  void check_runs(const Node& root, const Study& study);
  void check_corners(const Place& where, const Study& study);

  Problems& problems_;
  std::shared_ptr<Adaptation> adaptation_;
  std::vector<std::pair<double, double>> ends_;  // Of each parameter of `over`.
  std::string added_section_;
  std::string added_name_;
  std::size_t most_points_ = 0;
};

}  // namespace etasweep::job
