"""What format 1 did not store: the meanings, labels and symbols of its two models' names."""

from typing import Any

# name: (meaning, label, symbol)
_NOTATION = {
    "N": ("size", "number of inputs", "N"),
    "K": ("", "hidden units", "K"),
    "M": ("", "teacher units", "M"),
    "t": ("", "training steps", "t"),
    "alpha": ("", "examples per input", r"\alpha"),
    "eta": ("rate", "learning rate", r"\eta"),
    "eta_w": ("", "second-layer rate", r"\eta_w"),
    "eta_bias": ("", "bias rate", r"\eta_\vartheta"),
    "scaling": ("time_scale", "", ""),
    "epsilon": ("", "tolerance", r"\epsilon"),
    "threshold": ("threshold", "", ""),
    "phi": ("", "teacher bias", r"\varphi"),
    "eg": ("error", "generalisation error", r"\epsilon_g"),
    "et": ("error", "training error", r"\epsilon_t"),
    "eg_early": ("error", "error at early stopping", ""),
    "R": ("", "overlap with the teacher", "R"),
    "Q": ("", "squared length", "Q"),
    "w": ("", "second-layer weight", "w"),
    "bias": ("", "bias", r"\vartheta"),
    "eta_c": ("boundary", "critical rate", r"\eta_c"),
    "eta_opt": ("", "best rate", r"\eta_\mathrm{opt}"),
    "lambda": ("", "eigenvalue", r"\lambda"),
    "lambda_par": ("", "parallel eigenvalue", r"\lambda_\parallel"),
    "lambda_perp": ("", "perpendicular eigenvalue", r"\lambda_\perp"),
    "rate": ("growth", "growth rate of the error", ""),
    "unstable": ("probability", "unstable fraction", ""),
    "converged": ("probability", "converged fraction", ""),
    "diverged": ("divergence", "diverged fraction", ""),
    "t_early": ("", "steps to early stopping", ""),
    "t_train": ("", "steps to a low training error", ""),
    "escape_time": ("", "escape time", r"\alpha"),
}
_ONLINE = {"alpha": ("", "time", r"\alpha = n/N"), "scaling": ("time_scale", "scaling exponent", "s")}


def add_notation(model: str, name: str, attributes: dict[str, Any]) -> None:
    """Gives the attributes of a dataset of format 1 those that it has in later formats."""
    known = _NOTATION | (_ONLINE if model == "online" else {})
    notation = known.get(attributes.get("quantity", name), ())
    attributes.update(
        {key: text for key, text in zip(("meaning", "label", "symbol"), notation, strict=False) if text}
    )
