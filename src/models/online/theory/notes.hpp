// Why a value of the theory is missing, or less than it seems. A note that quotes results by name is
// about those alone, and plots of others leave it out.
#pragma once

namespace etasweep::online::notes {

using Note = const char*;

// Where a curve ends.
inline constexpr Note runaway =
    "The student runs away to infinity, so eg is inf and the other theory columns are NaN from there on.";
inline constexpr Note too_long =
    "The student's units grow too long for double precision to tell them apart, so theory ends there.";
inline constexpr Note singular = "The equations of motion become singular, so theory ends there.";
inline constexpr Note spent =
    "The equations of motion need more work than one theory may take, so theory ends there.";

// Fast variables.
inline constexpr Note dependent_units =
    "The student's units are linearly dependent, so fast w has no single stationary law and theory ends "
    "there.";
inline constexpr Note no_variance =
    "The variance of fast w grows without bound at this eta_w, so theory ends there.";
inline constexpr Note no_fourth_moment =
    "The fourth moment of fast w is infinite at this eta_w, and so is the mean growth of Q. There is no "
    "limit of large N from there on (closure gaussian ignores that).";
inline constexpr Note no_equilibrium =
    "The fast variables reach no stable equilibrium from their start, so there is no theory.";
inline constexpr Note lost_branch =
    "The equilibrium of the fast variables folds, turns unstable or runs off, so theory ends there.";
inline constexpr Note new_branch =
    "The fast variables lose their equilibrium on the way, and fall into another. Runs do so only gradually, "
    "and chance may decide where to.";
inline constexpr Note no_law =
    "The fast variables spread without bound, so they have no stationary law and theory ends there.";
inline constexpr Note broken_symmetry =
    "The fast variables break the symmetry between the units, so there is no symmetric plateau.";
inline constexpr Note gaussian = "Theory takes the fast variables to be Gaussian, which is approximate.";
inline constexpr Note sampled =
    "The higher moments of fast w come from quasi-random points, so theory has three or four digits, or "
    "fewer with long units or a steep polynomial.";
inline constexpr Note idle_biases =
    "Only the sum of w times bias matters to linear units, so 'bias' of a single one is rough.";
inline constexpr Note drifted =
    "A fast bias drifts off and saturates its unit. Theory gives that limit, in which the bias is infinite.";
inline constexpr Note dead =
    "The unit's output vanishes there, so its 'w' stays wherever chance has left it.";
inline constexpr Note wells =
    "The fast variables have several wells that they seldom leave, so runs do not self-average.";
inline constexpr Note confined =
    "A fast bias would drift off for good, but only beyond a barrier. Theory keeps it before that, "
    "but runs cross it once N is large enough.";
inline constexpr Note lingers =
    "A fast bias lingers where its unit is saturated, and theory cuts its law off there. So theory is rough, "
    "and runs may not self-average.";
inline constexpr Note long_memory =
    "The fast variables take more than N/100 examples to forget their past, so runs at this N may be far "
    "from the theory.";
inline constexpr Note other_unit =
    "The units have changed places to match the teacher's, so 'w_var' and 'bias_var' of the first are not "
    "known.";

// Averages.
inline constexpr Note kinked =
    "The series for the noise of the gradient converges slowly at this activation's kinks, so theory has "
    "about four digits.";
inline constexpr Note coarse =
    "Units are too long for the quadrature to resolve their activation, so theory has about three digits, or "
    "fewer if that oscillates.";

// Plateaus.
inline constexpr Note drifting_plateau =
    "Homogeneous units with trained w and no weight_decay lengthen for ever, so their plateau is no fixed "
    "point.";
inline constexpr Note no_plateau =
    "The symmetric flow comes to no fixed point at this eta, so there is no plateau.";
inline constexpr Note no_escape_rate =
    "The flow is not defined all around the plateau, so it has no 'escape_rate'.";
inline constexpr Note escape_needs_size =
    "The escape from a random start depends on N, so 'escape_time' needs N.";
inline constexpr Note diverges_first =
    "The student runs away to infinity before it specialises, so 'escape_time' is inf.";

// Stability.
inline constexpr Note no_gradient = "The first layer has no gradient at this teacher, so no eta moves it.";
inline constexpr Note no_parallel_mode =
    "No mode within the teacher's span changes the output, so there is no 'lambda_par'.";
inline constexpr Note coincident =
    "Units coincide here, and their difference fades only as a power of alpha, so rate is 0.";
inline constexpr Note fast_unstable =
    "The fast variables diverge by themselves at any eta, so there is no best rate and lambda has no finite "
    "spectrum.";
inline constexpr Note short_horizon =
    "The horizon is too short for the slowest mode, so a run's rate may be off and chance may decide its "
    "sign. Raise horizon.";
inline constexpr Note top_mode_only = "'lambda' lists only the top eigenvalue of a network this wide.";
inline constexpr Note one_of_many =
    "The student can equal the teacher in many ways. This is the one that slow learning reaches from a "
    "typical start.";
inline constexpr Note imperfect =
    "The fixed point has an error, and couples all modes: rate is its top eigenvalue, and there is no "
    "lambda_perp, lambda_par or eta_opt.";
inline constexpr Note no_fixed_point =
    "Slow learning reaches no fixed point here, so there is none to perturb.";
inline constexpr Note fixed_point_lost =
    "Learning reaches no fixed point at this eta, so rate is the growth of eg as it runs away, and there are "
    "no eigenvalues.";
inline constexpr Note always_stable =
    "The fixed point moves with eta and stays stable, though its error grows, so eta_c is inf.";

}  // namespace etasweep::online::notes
