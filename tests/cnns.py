"""Small image classifiers with each kind of head, and a photo for them."""

import numpy as np
import torch
from skimage.data import chelsea
from torch import nn

PHOTO = np.ascontiguousarray(chelsea()[::9, 80::9][:32, :32])


def preprocess(picture):
    return torch.tensor(np.asarray(picture) / 127.5 - 1).permute(2, 0, 1).float()


class Mean(nn.Module):
    def forward(self, x):
        return x.mean((2, 3))


class ChannelsLast(nn.Module):
    def forward(self, x):
        return x.permute(0, 2, 3, 1)


HEADS = {
    "vgg": lambda: [
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(72, 16),
        nn.ReLU(True),
        nn.Dropout(),
        nn.Linear(16, 3),
    ],
    "pooled": lambda: [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3)],
    "mean": lambda: [Mean(), nn.BatchNorm1d(8), nn.Linear(8, 3, bias=False)],
    "max": lambda: [nn.AdaptiveMaxPool2d(1), nn.Conv2d(8, 3, 1), nn.Flatten()],
    "class maps": lambda: [nn.Conv2d(8, 3, 1), nn.ReLU(), Mean()],
    "channels last": lambda: [ChannelsLast(), nn.Flatten(), nn.Linear(392, 3)],
    "flat": lambda: [nn.Flatten(), nn.Linear(392, 6), nn.Tanh(), nn.Linear(6, 3)],
    "softmax": lambda: [Mean(), nn.Linear(8, 3), nn.LogSoftmax(1)],
}


def cnn(head):
    torch.manual_seed(0)
    backbone = [
        nn.Conv2d(3, 6, 3, 2),
        nn.ReLU(),
        nn.Conv2d(6, 8, 3, 2),
        nn.BatchNorm2d(8),
        nn.ReLU(True),
    ]
    return nn.Sequential(nn.Sequential(*backbone), nn.Sequential(*HEADS[head]()))
