#include "models/online/engines/reduced_step.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/online/engines/reduced_step.cpp"
#include <hwy/foreach_target.h>

#include "models/online/engines/triangle-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::online::HWY_NAMESPACE {

/// The stages of one step, for the runs in the lanes of a pack P. `Units` is 0 for any sizes. Otherwise it
/// says that K = M = Units and that the group is full, which unrolls the loops and fixes every offset.
template <class P, std::size_t Units>
class Step {
 public:
  HWY_INLINE explicit Step(ReducedState& state) : s_(state), setup_(state.runs.setup) {}

  /// x_i + bias_i.
  HWY_INLINE void find_fields(std::size_t t, std::size_t lane) const {
    const PackRows<P> input = rows(s_.inputs, lane).from(t * (M() + K()));
    const PackRows<P> along = rows(s_.along, lane);
    const PackRows<P> across = rows(s_.across, lane);
    const PackRows<P> bias = rows(s_.bias, lane);
    const PackRows<P> fields = rows(s_.fields, lane);
    for (std::size_t i = 0; i < K(); ++i) {
      P field = bias[i];
      for (std::size_t m = 0; m < M(); ++m) field = field.plus(along[i * M() + m], input[m]);
      for (std::size_t k = 0; k <= i; ++k) field = field.plus(across[i * (K() + 1) + k], input[M() + k]);
      fields.set(i, field);
    }
  }

  /// Steps w and the biases, and leaves the pushes for the first layer.
  template <Dynamics Kind>
  HWY_INLINE void update_second_layer(std::size_t t, std::size_t lane) const {
    constexpr bool full = Kind == Dynamics::full;
    const P error = full ? full_error(t, lane) : linearised_error(t, lane);
    const PackRows<P> values = full ? rows(s_.values, lane) : rows(s_.teacher_values, lane).from(t * M());
    const PackRows<P> slopes = full ? rows(s_.slopes, lane) : rows(s_.teacher_slopes, lane).from(t * M());
    const PackRows<P> w = rows(s_.w, lane);
    const PackRows<P> bias = rows(s_.bias, lane);
    const PackRows<P> pushes = rows(s_.pushes, lane);
    const P step = rows(s_.step, lane)[0];
    for (std::size_t i = 0; i < K(); ++i) {
      const P delta = (full ? w[i] : P::all(setup_.v[i])) * slopes[i] * error;
      pushes.set(i, step * delta);
      if (trains_bias_) bias.set(i, bias[i].plus(P::all(s_.bias_step), delta));
      if (!trains_w_) continue;
      const P gradient = (values[i] * error).minus(P::all(setup_.weight_decay_w), w[i]);
      w.set(i, w[i].plus(P::all(s_.w_step), gradient));
    }
  }

  HWY_INLINE void update_first_layer(std::size_t t, std::size_t lane) const {
    const PackRows<P> input = rows(s_.inputs, lane).from(t * (M() + K()));
    const PackRows<P> along = rows(s_.along, lane);
    const TriangleStep<P> across{.L = rows(s_.across, lane),
                                 .keep = P::all(1).minus(rows(s_.step, lane)[0], P::all(setup_.weight_decay)),
                                 .a = rows(s_.pushes, lane),
                                 .z = input.from(M()),
                                 .chi_squared = rows(s_.rest, lane)[t]};
    if (K() == 1) {
      across.apply_to_one_unit();
    } else if (K() == 2) {
      across.apply_to_two_units();
    } else {
      across.apply(K());
    }
    for (std::size_t i = 0; i < K(); ++i) {
      const P push = across.a[i];
      for (std::size_t m = 0; m < M(); ++m) {
        along.set(i * M() + m, (along[i * M() + m] * across.keep).plus(push, input[m]));
      }
    }
  }

  HWY_INLINE std::size_t width() const { return Units == 0 ? width_ : reduced_group; }

 private:
  HWY_INLINE std::size_t K() const { return Units == 0 ? K_ : Units; }
  HWY_INLINE std::size_t M() const { return Units == 0 ? M_ : Units; }
  HWY_INLINE PackRows<P> rows(simd::Rows& all, std::size_t lane) const { return {all[0] + lane, width()}; }

  HWY_INLINE P full_error(std::size_t t, std::size_t lane) const {
    P error = noisy_ ? rows(s_.noise, lane)[t] * setup_.noise : P::all(0);
    for (std::size_t n = 0; n < M(); ++n) {
      error = error.plus(P::all(setup_.v[n]), rows(s_.teacher_values, lane)[t * M() + n]);
    }
    for (std::size_t i = 0; i < K(); ++i) error = error.minus(rows(s_.w, lane)[i], rows(s_.values, lane)[i]);
    return error;
  }

  HWY_INLINE P linearised_error(std::size_t t, std::size_t lane) const {
    P error = P::all(0);
    for (std::size_t i = 0; i < K(); ++i) {
      const P gain = rows(s_.teacher_slopes, lane)[t * M() + i] * setup_.v[i];
      error = error.minus(gain, rows(s_.fields, lane)[i]);
      error = error.minus(rows(s_.w, lane)[i], rows(s_.teacher_values, lane)[t * M() + i]);
    }
    return error;
  }

  ReducedState& s_;
  const Setup& setup_;
  const std::size_t K_ = s_.K;
  const std::size_t M_ = s_.M;
  const std::size_t width_ = s_.w.width();
  const bool noisy_ = setup_.noise != 0;
  const bool trains_w_ = setup_.trains_w();
  const bool trains_bias_ = setup_.trains_bias();
};

/// Each stage goes through all lanes before the next begins, so that it never waits for the one before.
template <class P, std::size_t Units>
HWY_NOINLINE void take_steps(ReducedState& state, std::size_t examples) {
  const Step<P, Units> step(state);
  const std::size_t width = step.width();
  const bool rate_varies = !state.runs.setup.has_constant_rate();
  for (; examples > 0; --examples, ++state.seen) {
    const std::size_t t = state.seen % block_examples;
    if (rate_varies) {
      const Setup& setup = state.runs.setup;
      std::fill_n(state.step[0], width, setup.eta_at(static_cast<double>(state.seen) / setup.N) / setup.N);
    }
    for (std::size_t lane = 0; lane < width; lane += P::lanes) step.find_fields(t, lane);
    if (state.dynamics == Dynamics::full) {
      state.activation.apply(state.fields.span(), state.values[0], state.slopes[0]);
      for (std::size_t lane = 0; lane < width; lane += P::lanes) {
        step.template update_second_layer<Dynamics::full>(t, lane);
      }
    } else {
      for (std::size_t lane = 0; lane < width; lane += P::lanes) {
        step.template update_second_layer<Dynamics::linearised>(t, lane);
      }
    }
    for (std::size_t lane = 0; lane < width; lane += P::lanes) step.update_first_layer(t, lane);
  }
}

using Busy = Pack<busy_vectors>;

void learn_in_lanes(ReducedState& state, std::size_t examples) {
  if constexpr (vector_lanes > 1) {
    if (state.w.width() == reduced_group && state.K == state.M) {
      if (state.K == 1) return take_steps<Busy, 1>(state, examples);
      if (state.K == 2) return take_steps<Pack<2>, 2>(state, examples);
    }
  }
  if (state.w.width() >= Busy::lanes) return take_steps<Busy, 0>(state, examples);
  take_steps<Pack<1>, 0>(state, examples);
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
  state.runs.setup.teacher_activation->function->apply(
      state.teacher_values.span(), state.teacher_values[0],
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
