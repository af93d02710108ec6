"""The packages that lessons import beyond this one's own dependencies."""

from importlib.util import find_spec

NEEDS = {
    "jupyterlab": (),
    "torch": (6, 8),
    "lime": (4,),
    "shap": (4,),
    "transformers": (6,),
    "skimage": (6,),
}
"""For each module of the ``course`` extra, the lessons that stop without it."""
_PACKAGES = {"skimage": "scikit-image"}


def advice_on_missing() -> str:
    """Say what is not installed and how to get it. The text is empty if nothing is missing."""
    missing = [_describe(module) for module in NEEDS if find_spec(module) is None]
    if not missing:
        return ""
    return (
        f"Not installed: {', '.join(missing)}.\n"
        'The [course] extra has all that the lessons need. In a clone: pip install ".[course]"'
    )


def _describe(module: str) -> str:
    name, lessons = _PACKAGES.get(module, module), NEEDS[module]
    if not lessons:
        return name
    return f"{name} ({'lessons' if len(lessons) > 1 else 'lesson'} {', '.join(map(str, lessons))})"
