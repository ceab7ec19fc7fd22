"""What the figures contain. Each artist's label says what kind of mark it is."""

import os
import sys
import xml.etree.ElementTree as ElementTree

import h5py
import numpy as np
import pytest
from etasweep import InputError, load, plot
from etasweep.archive import read_study
from etasweep.command_line import main
from etasweep.figures.canvas import Canvas
from etasweep.figures.draw import draw
from etasweep.figures.plan import Options


def drawn(archive, study, **options):
    return draw(read_study(archive, study), Options(**options))


def marks(axes, kind):
    return [artist for artist in axes.get_children() if artist.get_label() == f"_{kind}"]


def cells(axes, kind="cells"):
    (mesh,) = marks(axes, kind)
    return mesh.get_array().reshape(np.array(mesh.get_coordinates().shape[:2]) - 1)


def legend(canvas):
    return [text.get_text() for box in canvas.figure.legends[::-1] for text in box.get_texts()]


def test_a_phase_diagram_has_the_measured_cells_and_the_true_boundary(small_archive):
    canvas, grid = drawn(small_archive, "phase"), load(small_archive, "phase")
    assert [axes.get_title() for axes in canvas.axes] == ["$N$ = 10", "$N$ = 50"]
    for axes, size in zip(canvas.axes, [10, 50], strict=True):
        np.testing.assert_array_equal(cells(axes), grid.unstable_mean.sel(N=size).transpose("eta", "alpha"))
        alpha, eta = marks(axes, "boundary")[0].get_data()
        np.testing.assert_allclose(eta, 2 / (1 + np.sqrt(alpha)) ** 2)
        assert "alpha" in axes.get_xlabel() and "learning rate" in axes.get_ylabel()
        assert axes.get_ylim() == pytest.approx((0, 1))
    assert canvas.figure.axes[-1].get_ylabel() == "unstable fraction (measured)"
    assert legend(canvas) == ["theoretical boundary"]


def test_a_note_on_a_column_of_theory_is_not_shown_on_measured_cells(small_archive):
    for quantity, shown in (("unstable", False), ("unstable_theory", True)):
        canvas = drawn(small_archive, "phase", quantity=[quantity])
        assert any("points: The Tracy-Widom law" in text for text in legend(canvas)) == shown
        assert bool(marks(canvas.axes[0], "note")) == shown


def test_a_plateau_shows_what_runs_measure_and_a_constant_as_one(etasweep):
    params = {"K": 3, "eta": 0.5, "N": [100, 300, 1000]}
    etasweep("run", etasweep.job(model="online", measure="plateau", params=params))
    archive = etasweep.folder / "job.h5"
    labels = [axes.get_ylabel().split(" $")[0] for axes in plot(archive).axes]
    assert labels == ["escape time", "generalisation error", "escape rate"]
    overlaps = load(archive).R_theory.values
    assert np.ptp(overlaps) < 1e-10
    assert np.ptp(plot(archive, quantity="R").axes[0].get_ylim()) > 0.01 * overlaps[0]


@pytest.mark.parametrize(("sizes", "own"), [([16, 32, 64, 128], True), ([10, 11, 100, 1000], False)])
def test_a_few_evenly_spaced_sizes_are_the_ticks(etasweep, sizes, own):
    etasweep("run", etasweep.job(model="batch", measure="critical", params={"alpha": 1, "N": sizes}))
    axes = plot(etasweep.folder / "job.h5", x="N", log="N").axes[0]
    assert (list(axes.get_xticks()) == sizes) == own


def test_a_long_subtitle_breaks_between_settings():
    subtitle = ", ".join(f"{'x' * length} = 1" for length in range(1, 30))
    lines = [text.get_text() for text in Canvas(1).finish("", subtitle).figure.texts]
    assert len(lines) > 3 and " ".join(lines) == subtitle
    assert all(line.endswith(",") for line in lines[:-1])


def test_swapped_axes_turn_the_boundary_too(small_archive):
    (axes,) = drawn(small_archive, "phase", x="eta", y="alpha", where=["N=50"], quantity=["rate_theory"]).axes
    np.testing.assert_array_equal(cells(axes), load(small_archive, "phase").rate_theory.sel(N=50))
    eta, alpha = marks(axes, "boundary")[0].get_data()
    np.testing.assert_allclose(eta, 2 / (1 + np.sqrt(alpha)) ** 2)


def test_each_window_of_a_ragged_grid_has_its_own_cells(small_archive):
    strips = marks(drawn(small_archive, "windows").axes[0], "cells")
    spans = [strip.get_coordinates()[[0, -1], 0, 1] for strip in strips]
    np.testing.assert_allclose(spans, [[0.35, 0.65], [0.2, 0.5], [0.07, 0.37]])


def test_diverged_cells_are_shown_as_such(small_archive):
    canvas = drawn(small_archive, "exploding")
    diverged = load(small_archive, "exploding").eg_theory.values > 1e12
    assert 0 < diverged.sum() < diverged.size
    np.testing.assert_array_equal(cells(canvas.axes[0]).mask, diverged)
    np.testing.assert_array_equal(cells(canvas.axes[0], "diverged_cells").mask, ~diverged)
    assert "diverged or infinite" in legend(canvas)


def test_missing_cells_are_shown_as_such(own_archive):
    with h5py.File(own_archive, "r+") as file:
        file["phase/unstable_mean"][0] = np.nan
        file["phase/status"][0] = 2
    canvas = drawn(own_archive, "phase")
    assert np.argwhere(~cells(canvas.axes[0], "missing_cells").mask).tolist() == [[0, 0]]
    assert not marks(canvas.axes[1], "missing_cells")
    assert "not computed" in legend(canvas)
    assert canvas.notes == ["1 of 40 points failed"]


def test_a_curve_has_theory_means_a_band_and_its_limit(small_archive):
    canvas = drawn(small_archive, "curves", where=["N=20", "teacher=tanh"])
    axes, expected = canvas.axes[0], load(small_archive, "curves").sel(N=20, teacher="tanh", eta=0.1)
    np.testing.assert_array_equal(marks(axes, "theory")[0].get_ydata(), expected.eg_theory[:-1])
    np.testing.assert_array_equal(marks(axes, "mean")[0].get_ydata(), expected.eg_mean[:-1])
    band = marks(axes, "band")[0].get_paths()[0].vertices
    at_ten = expected.sel(t=10)
    assert set(band[band[:, 0] == 10, 1]) == {
        float(at_ten.eg_mean + sign * at_ten.eg_sem) for sign in (-1, 1)
    }
    assert marks(axes, "limit")[0].get_ydata() == [expected.eg_theory[-1]]
    assert [mark.get_color() for mark in marks(axes, "infinite")] == [marks(axes, "theory")[2].get_color()]
    assert (axes.get_xscale(), axes.get_yscale()) == ("symlog", "log")
    assert axes.get_ylim()[1] < 1e4
    assert legend(canvas)[:4] == [r"$\eta$ = 0.1", r"$\eta$ = 0.2", r"$\eta$ = 0.9", "theory"]
    assert "training error" in canvas.axes[1].get_ylabel()


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_training_error_that_ends_at_zero_leaves_the_figure_in_shape(etasweep):
    params = {"eta": 0.1, "N": 20, "alpha": [0.5, 2], "t": [0, 1, 10, 100, ".inf"]}
    etasweep("run", etasweep.job(model="batch", measure="curve", runs=3, params=params))
    canvas = drawn(etasweep.folder / "job.h5", "job")
    canvas.render("png", 50)
    assert canvas.axes[1].get_ylim()[0] > 1e-5


def test_a_critical_line_has_error_bars_and_the_finite_size_theory(small_archive):
    (axes,), expected = drawn(small_archive, "critical").axes, load(small_archive, "critical")
    bars = np.array(marks(axes, "bars")[0].get_segments())
    np.testing.assert_allclose(bars[:, :, 1].mean(axis=1), expected.eta_c_mean)
    np.testing.assert_allclose(np.ptp(bars[:, :, 1], axis=1), 2 * expected.eta_c_sem)
    np.testing.assert_array_equal(marks(axes, "finite")[0].get_ydata(), expected.eta_c_finite)


def test_censored_runs_give_a_median_or_a_bound_but_never_a_mean(small_archive):
    (axes,) = drawn(small_archive, "censored", quantity=["t_train"]).axes
    expected = load(small_archive, "censored")
    share = expected.censored_train
    for kind, among in {
        "mean": share == 0,
        "median": (share > 0) & (share < 0.5),
        "bound": share >= 0.5,
    }.items():
        x, y = marks(axes, kind)[0].get_data()
        np.testing.assert_array_equal(x, expected.alpha[among])
        np.testing.assert_array_equal(y, expected["t_train_" + kind.replace("bound", "median")][among])


def test_a_spectrum_has_a_line_for_each_mode(small_archive):
    canvas = drawn(small_archive, "units", quantity=["lambda"], x="eta", where=["K=1"], panels=["scaling"])
    assert [axes.get_title() for axes in canvas.axes] == ["scaling = fast", "scaling = slow"]
    assert [len(marks(axes, "theory")) for axes in canvas.axes] == [2, 3]


def test_too_many_lines_are_thinned_and_the_figure_says_so(small_archive):
    canvas = drawn(small_archive, "exploding", lines=["eta"], quantity=["eg"], linear=["eg"], log=["t"])
    assert len(marks(canvas.axes[0], "theory")) == 8
    assert "showing 8 of the 10 values of eta" in [text.get_text() for text in canvas.figure.texts]
    assert (canvas.axes[0].get_xscale(), canvas.axes[0].get_yscale()) == ("log", "linear")


def test_a_single_point_and_a_random_start_are_drawn(small_archive):
    (axes,) = drawn(small_archive, "single").axes
    assert list(marks(axes, "theory")[0].get_ydata()) == [0.5]
    assert legend(drawn(small_archive, "starts"))[:2] == ["R0 = random", "R0 = 0.5"]
    (axes,) = drawn(small_archive, "starts", x="R0", where=["alpha=4"]).axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["random", "0.5"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "etta"}, "did you mean 'eta'"),
        ({"quantity": ["eg"]}, "unknown quantity 'eg'.*rate, unstable"),
        ({"y": "rate"}, "use --quantity"),
        ({"x": "eta", "panels": ["eta"]}, "only one of"),
        ({"y": "eta", "lines": ["N"]}, "has no lines"),
        ({"log": ["x"]}, "unknown parameter or quantity 'x'"),
        ({"where": ["N=7"]}, "N is 10, 50"),
    ],
)
def test_bad_options_name_the_cause(small_archive, options, message):
    with pytest.raises(InputError, match=message):
        drawn(small_archive, "phase", **options)


def test_the_python_function_gives_a_figure(small_archive):
    figure = plot(small_archive, "phase", x="eta", lines="N", quantity="rate", where="alpha=1")
    assert len(marks(figure.axes[0], "mean")) == 2


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")])
def test_the_name_chooses_the_format(small_archive, tmp_path, name, start):
    assert main(["plot", str(small_archive), "--study", "single", "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("words", [["-o", "a.txt"], ["-o", "nowhere/a.png"], ["--dpi", "1e9"], ["--x", "K"]])
def test_bad_input_writes_nothing(small_archive, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    assert main(["plot", str(small_archive), "--study", "single", *words]) == 2
    assert not list(tmp_path.iterdir())


def test_text_reaches_the_figure_as_it_was_typed(etasweep, own_archive):
    title = r"-$5 & $\frac <é> `id` $(id)"
    own_archive.rename(etasweep.folder / "-my $sweep.h5")
    (etasweep.folder / "h5py.py").write_text("raise SystemExit('imported from the current folder')")
    etasweep("plot", "--study", "phase", f"--title={title}", "-o", "my figure.svg", "--", "-my $sweep.h5")
    assert title in ElementTree.parse(etasweep.folder / "my figure.svg").getroot().itertext()


def test_the_exit_status_comes_through(etasweep):
    assert "cannot read absent.h5" in etasweep("plot", "absent.h5", status=2).stderr


def test_an_interpreter_without_the_libraries_is_refused_or_passed_over(etasweep, small_archive):
    bare = etasweep.folder / "python3"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    bare.chmod(0o755)
    refusal = etasweep("plot", small_archive, status=1, env=os.environ | {"ETASWEEP_PYTHON": str(bare)})
    assert "ETASWEEP_PYTHON" in refusal.stderr and "matplotlib" in refusal.stderr
    if sys.executable == "/usr/bin/python3":
        passed_over = os.environ | {"ETASWEEP_PYTHON": "", "PATH": str(etasweep.folder)}
        etasweep("plot", small_archive, "--study", "single", env=passed_over)
        assert (etasweep.folder / "single.png").exists()


def test_a_critical_rate_of_zero_stays_on_the_scale(etasweep):
    params = {"K": 3, "scaling": "fast", "eta_w": [0, 1, 1.5, 2, 4], "v": [0.2, 2]}
    etasweep("run", etasweep.job(model="online", measure="critical", params=params))
    (axes,) = drawn(etasweep.folder / "job.h5", "job", quantity=["eta_c"]).axes
    assert axes.get_yscale() == "linear"
    assert axes.get_ylim()[0] < 0


def test_a_mean_that_lacks_diverged_runs_is_marked_as_such(etasweep):
    params = {"alpha": 1.5, "eta": 2.15, "scaling": "relative", "N": 50, "t": [1, 10, 10000]}
    etasweep("run", etasweep.job(model="batch", measure="curve", runs=64, params=params))
    canvas = drawn(etasweep.folder / "job.h5", "job", quantity=["eg"])
    assert list(marks(canvas.axes[0], "mean")[0].get_xdata()) == [1, 10]
    assert list(marks(canvas.axes[0], "survivors")[0].get_xdata()) == [10000]
    assert "mean of the runs that have not diverged" in legend(canvas)


def test_both_halves_of_a_scale_about_zero_have_ticks(etasweep):
    params = {"eta": [1, 2, 10, 20], "eta_w": [0.5, 1, 2, 3]}
    etasweep("run", etasweep.job(model="online", measure="stability", params=params))
    canvas = drawn(etasweep.folder / "job.h5", "job", quantity=["rate"], x="eta", y="eta_w")
    ticks = canvas.figure.axes[-1].get_yticks()
    assert ticks.min() < 0 < ticks.max()
