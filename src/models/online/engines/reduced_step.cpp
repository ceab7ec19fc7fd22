#include "models/online/engines/reduced_step.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/online/engines/reduced_step.cpp"
#include <hwy/foreach_target.h>

#include "models/online/engines/triangle-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::online::HWY_NAMESPACE {

/// The stages of one step for the runs in the lanes of a pack P. `Units` is K where that is 1 or 2, which
/// unrolls the loops, and otherwise 0.
template <class P, std::size_t Units>
class Step {
 public:
  HWY_INLINE Step(ReducedState& state, std::size_t example, std::size_t lane)
      : s_(state),
        K_(Units == 0 ? state.K : Units),
        M_(state.M),
        t_(example),
        lane_(lane),
        width_(state.w.width()) {}

  /// x_i + bias_i.
  HWY_INLINE void find_fields() const {
    const PackRows<P> input = rows(s_.inputs, t_ * (M_ + K_));
    for (std::size_t i = 0; i < K_; ++i) {
      const PackRows<P> along = rows(s_.along, i * M_);
      const PackRows<P> across = rows(s_.across, i * (K_ + 1));
      P field = rows(s_.bias)[i];
      for (std::size_t m = 0; m < M_; ++m) field = field.plus(along[m], input[m]);
      for (std::size_t k = 0; k <= i; ++k) field = field.plus(across[k], input[M_ + k]);
      rows(s_.fields).set(i, field);
    }
  }

  /// `slowdown` is the factor of eta at this time.
  HWY_INLINE void update(double slowdown) const {
    const P step = rows(s_.step)[0] * slowdown;
    const P keep = P::all(1).minus(step, P::all(s_.runs.setup.weight_decay));
    update_second_layer(step);

    const PackRows<P> input = rows(s_.inputs, t_ * (M_ + K_));
    const PackRows<P> pushes = rows(s_.pushes);
    for (std::size_t i = 0; i < K_; ++i) {
      const PackRows<P> along = rows(s_.along, i * M_);
      const P push = pushes[i];
      for (std::size_t m = 0; m < M_; ++m) along.set(m, (along[m] * keep).plus(push, input[m]));
    }

    const TriangleStep<P> across{rows(s_.across), keep, pushes, input.from(M_), rows(s_.rest)[t_]};
    if constexpr (Units == 1) {
      across.apply_to_one_unit();
    } else if constexpr (Units == 2) {
      across.apply_to_two_units();
    } else {
      across.apply(K_);
    }
  }

 private:
  HWY_INLINE PackRows<P> rows(simd::Rows& all, std::size_t first = 0) const {
    return {all[0] + first * width_ + lane_, width_};
  }

  HWY_INLINE P full_error() const {
    const Setup& setup = s_.runs.setup;
    P error = setup.noise == 0 ? P::all(0) : rows(s_.noise)[t_] * setup.noise;
    for (std::size_t n = 0; n < M_; ++n) {
      error = error.plus(P::all(setup.v[n]), rows(s_.teacher_values)[t_ * M_ + n]);
    }
    for (std::size_t i = 0; i < K_; ++i) error = error.minus(rows(s_.w)[i], rows(s_.values)[i]);
    return error;
  }

  HWY_INLINE P linearised_error() const {
    P error = P::all(0);
    for (std::size_t i = 0; i < K_; ++i) {
      const P gain = rows(s_.teacher_slopes)[t_ * M_ + i] * s_.runs.setup.v[i];
      error =
          error.minus(gain, rows(s_.fields)[i]).minus(rows(s_.w)[i], rows(s_.teacher_values)[t_ * M_ + i]);
    }
    return error;
  }

  /// Steps w and the biases, and leaves the pushes for the first layer.
  HWY_INLINE void update_second_layer(const P& step) const {
    const bool full = s_.dynamics == Dynamics::full;
    const P error = full ? full_error() : linearised_error();
    const PackRows<P> values = full ? rows(s_.values) : rows(s_.teacher_values, t_ * M_);
    const PackRows<P> slopes = full ? rows(s_.slopes) : rows(s_.teacher_slopes, t_ * M_);
    const PackRows<P> w = rows(s_.w);
    const PackRows<P> bias = rows(s_.bias);
    for (std::size_t i = 0; i < K_; ++i) {
      const P delta = (full ? w[i] : P::all(s_.runs.setup.v[i])) * slopes[i] * error;
      rows(s_.pushes).set(i, step * delta);
      if (s_.bias_step != 0) bias.set(i, bias[i].plus(P::all(s_.bias_step), delta));
      if (s_.w_step == 0) continue;
      const P gradient = (values[i] * error).minus(P::all(s_.runs.setup.weight_decay_w), w[i]);
      w.set(i, w[i].plus(P::all(s_.w_step), gradient));
    }
  }

  ReducedState& s_;
  std::size_t K_, M_, t_, lane_, width_;
};

template <class P, std::size_t Units>
HWY_NOINLINE void take_steps(ReducedState& state, std::size_t examples) {
  const Setup& setup = state.runs.setup;
  const std::size_t width = state.w.width();
  for (; examples > 0; --examples, ++state.seen) {
    const std::size_t t = state.seen % block_examples;
    const double slowdown =
        setup.eta_decay == 0 ? 1 : 1 / (1 + setup.eta_decay * static_cast<double>(state.seen) / setup.N);
    for (std::size_t lane = 0; lane < width; lane += P::lanes) Step<P, Units>(state, t, lane).find_fields();
    if (state.dynamics == Dynamics::full) {
      state.activation.apply(state.fields.span(), state.values[0], state.slopes[0]);
    }
    for (std::size_t lane = 0; lane < width; lane += P::lanes)
      Step<P, Units>(state, t, lane).update(slowdown);
  }
}

template <class P>
void take_steps_for_any_size(ReducedState& state, std::size_t examples) {
  if (state.K == 1) return take_steps<P, 1>(state, examples);
  if (state.K == 2) return take_steps<P, 2>(state, examples);
  take_steps<P, 0>(state, examples);
}

using Busy = Pack<busy_vectors>;

void learn_in_lanes(ReducedState& state, std::size_t examples) {
  if (state.w.width() >= Busy::lanes) return take_steps_for_any_size<Busy>(state, examples);
  take_steps_for_any_size<Pack<1>>(state, examples);
}

/// y_n + phi_n for every example of the block.
template <class P>
void find_teacher_fields(ReducedState& state) {
  const std::size_t width = state.w.width();
  const std::size_t M = state.M;
  const std::size_t stride = M + state.K;
  for (std::size_t lane = 0; lane < width; lane += P::lanes) {
    const PackRows<P> inputs{state.inputs[0] + lane, width};
    const PackRows<P> fields{state.teacher_values[0] + lane, width};
    for (std::size_t n = 0; n < M; ++n) {
      const P phi = P::all(state.runs.setup.phi[n]);
      const P length = P::all(state.runs.teacher(n, n));
      for (std::size_t t = 0; t < block_examples; ++t)
        fields.set(t * M + n, phi.plus(length, inputs[t * stride + n]));
      for (std::size_t m = 0; m < n; ++m) {
        if (state.runs.teacher(n, m) == 0) continue;
        const P shared = P::all(state.runs.teacher(n, m));
        for (std::size_t t = 0; t < block_examples; ++t) {
          fields.set(t * M + n, fields[t * M + n].plus(shared, inputs[t * stride + m]));
        }
      }
    }
  }
}

void drop_negligible(std::span<double> weights) {
  using One = Pack<1>;
  for (std::size_t at = 0; at < weights.size(); at += vector_lanes) {
    const One weight = One::load(&weights[at]);
    One::if_less(weight.abs(), One::all(negligible_weight), One::all(0), weight).store(&weights[at]);
  }
}

void begin_block_in_lanes(ReducedState& state) {
  if (state.w.width() >= Busy::lanes) {
    find_teacher_fields<Busy>(state);
  } else {
    find_teacher_fields<Pack<1>>(state);
  }
  array_activation(state.runs.setup.teacher_activation)
      .apply(state.teacher_values.span(), state.teacher_values[0],
             state.dynamics == Dynamics::full ? nullptr : state.teacher_slopes[0]);
  for (simd::Rows* weights : {&state.along, &state.across, &state.w, &state.bias})
    drop_negligible(weights->span());
}

}  // namespace etasweep::online::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::online {

HWY_EXPORT(begin_block_in_lanes);
HWY_EXPORT(learn_in_lanes);

void begin_block(ReducedState& state) { HWY_DYNAMIC_DISPATCH(begin_block_in_lanes)(state); }

void learn_in_block(ReducedState& state, std::size_t examples) {
  HWY_DYNAMIC_DISPATCH(learn_in_lanes)(state, examples);
}

}  // namespace etasweep::online
#endif
