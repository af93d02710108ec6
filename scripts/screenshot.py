"""Take the README's picture of the real widget in Chromium: python -m scripts.screenshot."""

from pathlib import Path

from playwright.sync_api import expect
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sparx_widgets import SparxWidget
from sparx_widgets.datasets import load_compas
from tests.browser.bridge import show
from tests.browser.launch import chromium, watched_page

PICTURE = Path(__file__).parents[1] / "docs" / "widget.png"


def main() -> None:
    """Run the README's example."""
    X, y = load_compas()
    network = MLPClassifier([20], early_stopping=True, random_state=0)
    model = make_pipeline(OneHotEncoder(), network).fit(X, y)
    names = ["does not reoffend", "reoffends"]
    widget = SparxWidget(model, X.iloc[3], data=X, labels=y, clusters=3, class_names=names)
    with chromium() as browser, watched_page(browser, 980, device_scale_factor=2) as page:
        root = show(page, widget)
        expect(root.locator(".sparx-curve circle")).to_have_count(8, timeout=60_000)
        root.screenshot(path=PICTURE, animations="disabled")


if __name__ == "__main__":
    main()
