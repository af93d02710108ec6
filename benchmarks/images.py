"""Time an image's explanation against one forward pass: python -m benchmarks.images."""

import resource
from collections.abc import Callable
from functools import partial

import torch
from skimage.data import chelsea
from torch import nn

from benchmarks.problems import hardware
from benchmarks.timing import median_times
from sparx_widgets import explain_image


def vgg16() -> nn.Module:
    """Return VGG16's layers at their real size, with random weights."""
    layers: list[nn.Module] = []
    channels = 3
    for width, count in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(count):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)]
            channels = width
        layers.append(nn.MaxPool2d(2))
    layers += [nn.AdaptiveAvgPool2d(7), nn.Flatten()]
    for inputs in (25088, 4096):
        layers += [nn.Linear(inputs, 4096), nn.ReLU(inplace=True), nn.Dropout()]
    for layer in layers:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(*layers, nn.Linear(4096, 1000)).eval()


def report(name: str, model: nn.Module, image: torch.Tensor) -> None:
    """Print each job's time as a multiple of the forward pass."""
    first = explain_image(model, image)
    jobs: dict[str, Callable[[], object]] = {
        "forward": partial(torch.no_grad()(model), image),
        "filters": partial(explain_image, model, image),
        "nmf": partial(explain_image, model, image, grouping="nmf"),
        "other class": partial(first.with_options, target=1),
    }
    times = median_times(jobs)
    forward = times.pop("forward")
    ratios = ", ".join(f"{job} {seconds / forward:.1f}×" for job, seconds in times.items())
    print(f"{name}: forward {forward * 1000:.0f} ms; {ratios}")
    print(first.compare_groupings().round(3))


def main() -> None:
    """Measure VGG16 first, so that the peak memory is its own."""
    torch.manual_seed(0)
    photo = torch.tensor(chelsea()[38:262, 113:337] / 255).permute(2, 0, 1)[None].float()
    image = (photo - 0.45) / 0.225
    report("VGG16", vgg16(), image)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")

    from transformers import AutoModelForImageClassification

    report(
        "ResNet-50", AutoModelForImageClassification.from_pretrained("microsoft/resnet-50"), image
    )
    print(hardware())


if __name__ == "__main__":
    main()
