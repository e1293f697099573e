"""The text that `fsbench fit` prints."""

from ..report.text import escape_unprintable, format_count, format_list
from .model import FittedModel

_NEAR_COPIES_SHOWN = 5


def format_summary(model: FittedModel) -> str:
    rows = [("Feature", "Selected in", "Near-copies")] + [
        (
            escape_unprintable(name),
            f"{model.frequencies_[name]:.0%}" if model.frequencies_ else "",
            escape_unprintable(format_list(copies, _NEAR_COPIES_SHOWN)) if copies else "",
        )
        for name, copies in model.near_copies_.items()
    ]
    width = max(len(row[0]) for row in rows)
    metric, covariates = model.metric_, model.pipeline.schema.covariates
    low, high = sorted(metric.sign * bound for bound in model.score_interval_)
    baseline = f"{format_list(covariates, 5)} alone" if covariates else "a constant prediction"
    source = f"by nested cross-validation ({model.split_} split)"
    lines = [
        f"{model.method_} selected {format_count(len(model.features_), 'feature')} for the "
        f"{model.evaluator_} model of {model.pipeline.schema.target}.",
        "",
        *(
            f"{name:<{width}}  {frequency:>11}  {copies}".rstrip()
            for name, frequency, copies in rows
        ),
        "",
        f"{metric.name}: {metric.sign * model.score_:#.4g} "
        f"(95% interval {low:#.4g} to {high:#.4g}), "
        f"{'on the test set' if model.split_ == 'holdout' else source}.",
        f"Gain over {baseline}: {model.gain_:+#.3g} "
        f"(95% interval {model.gain_interval_[0]:+#.3g} to {model.gain_interval_[1]:+#.3g}).",
    ]
    if model.gain_interval_[0] <= 0:
        lines.append("The gain is not significant, so these features may predict nothing new.")
    lines.append("Selected in: the fraction of bootstrap resamples of the training rows.")
    return "\n".join([*lines, *map(escape_unprintable, model.notes_)])
