"""Feature visualisation: find a picture that excites a direction over the channels.

After Olah, Mordvintsev and Schubert (Distill, 2017): the picture is a Fourier spectrum in
decorrelated colours, and is jittered, scaled and rotated at every step.
"""

from collections.abc import Generator

import numpy as np
import torch
from torch.nn import functional

from sparx_widgets.arrays import Array
from sparx_widgets.errors import ModelError, cause
from sparx_widgets.media.photo import Photo
from sparx_widgets.neurons.readers.vision import SplitClassifier

SIZE = 80
_RATE = 0.05
# Brightness, then two opponent colours that vary less in photos.
_COLOURS = torch.tensor([[0.58, 0.22, 0.06], [0.58, 0.0, -0.12], [0.58, -0.22, 0.06]])


@torch.inference_mode(False)
def visualise(
    classifier: SplitClassifier,
    photo: Photo,
    directions: Array,
    steps: int,
) -> Generator[float, None, Array]:
    """Yield the share that is done, and return a SIZE × SIZE × RGB picture for each direction."""
    random = torch.Generator().manual_seed(0)
    like, count = classifier.activations, len(directions)
    frequencies = torch.hypot(torch.fft.fftfreq(SIZE)[:, None], torch.fft.rfftfreq(SIZE))
    scale = SIZE / frequencies.clamp(min=1 / SIZE) / 4
    # All start from the same noise, so that a picture does not depend on those made with it.
    noise = 0.01 * torch.randn(3, *scale.shape, 2, generator=random)
    spectrum = noise.repeat(count, 1, 1, 1, 1).requires_grad_()
    wanted = functional.normalize(torch.tensor(directions), dim=1).to(like)[:, :, None, None]
    black, white = (torch.tensor(end).float()[:, None, None] for end in (photo.black, photo.white))

    def pictures() -> torch.Tensor:
        waves = torch.fft.irfft2(torch.view_as_complex(spectrum) * scale, (SIZE, SIZE))
        colours = torch.einsum("ck,nkhw->nchw", _COLOURS, waves).sigmoid()
        return colours if len(black) == 3 else colours.mean(1, keepdim=True).expand(-1, 3, -1, -1)

    optimiser = torch.optim.Adam([spectrum], lr=_RATE)
    for step in range(steps):
        with torch.enable_grad():
            shown = _jittered(pictures(), random)
            inputs = black + (white - black) * (shown if len(black) == 3 else shown[:, :1])
            try:
                excitement = (
                    (classifier.backbone(photo.as_input(inputs.to(like))) * wanted)
                    .sum(1)
                    .mean((1, 2))
                    .sum()
                )
            except RuntimeError as error:
                raise ModelError(
                    f"Feature visualisation needs a backbone that takes a batch of {SIZE} px "
                    f"pictures, and this one does not ({cause(error)})."
                ) from error
            (spectrum.grad,) = torch.autograd.grad(-excitement, spectrum)
        optimiser.step()
        yield (step + 1) / steps
    return np.asarray(pictures().detach().permute(0, 2, 3, 1), dtype=float)


def _jittered(batch: torch.Tensor, random: torch.Generator) -> torch.Tensor:
    angle, zoom, across, down = (2 * torch.rand(4, generator=random) - 1).tolist()
    cosine, sine = (float(f(0.17 * angle) * (1 + 0.1 * zoom)) for f in (np.cos, np.sin))
    move = torch.tensor([[cosine, -sine, 0.12 * across], [sine, cosine, 0.12 * down]])
    grid = functional.affine_grid(move.expand(len(batch), 2, 3), list(batch.shape), False)
    return functional.grid_sample(batch, grid, padding_mode="reflection", align_corners=False)
