#include "cli/commands.hpp"
#include "cli/python.hpp"

namespace etasweep::cli {

Command plot_command() {
  return {
      .name = "plot",
      .summary = "Draw a study: curves, a phase diagram or critical lines",
      .operands = "ARCHIVE",
      .options =
          {
              {"output", 'o', "FILE", "a .png, .pdf or .svg file (default: the study's name with .png)"},
              {"study", 0, "NAME", "the study, if the archive holds several"},
              {"where", 0, "COND", "draw only the rows that meet this condition, as for query", true},
              {"quantity", 0, "A,B", "what to draw, such as eg, or one column, such as eg_theory", true},
              {"x", 0, "NAME", "the parameter along the horizontal axis"},
              {"y", 0, "NAME", "a second parameter, which makes a heat map"},
              {"lines", 0, "A,B", "the parameters that tell lines apart", true},
              {"panels", 0, "A,B", "the parameters that tell panels apart", true},
              {"log", 0, "A,B", "parameters and quantities to put on a logarithmic scale", true},
              {"linear", 0, "A,B", "parameters and quantities to put on a linear scale", true},
              {"extrapolate", 0, "NAME", "draw values against a power of this size, with their limits"},
              {"exponent", 0, "X|free", "that power, as for extrapolate"},
              {"title", 0, "TEXT", "the title (default: the study's name)"},
              {"dpi", 0, "N", "pixels to the inch (default: 150)"},
          },
      .details =
          "Whatever the options leave open is chosen from the study. An unfinished archive can be drawn.\n"
          "ETASWEEP_PYTHON names the Python interpreter, if the one that is found does not suit.\n\n"
          "Examples:\n"
          "  etasweep plot batch_phase.h5 -o phase.pdf\n"
          "  etasweep plot batch_phase.h5 --quantity rate --where N=200\n"
          "  etasweep plot online_converged.h5 --quantity eg --lines eta --where eta=1,2,3 --where N=400\n",
      .run = [](const Arguments& arguments) -> int { hand_over_to_python("plot", arguments); },
  };
}

}  // namespace etasweep::cli
