"""Simulated bad light, weather and lenses, applied to whole frames.

Each is `(frame, random) -> frame`, and the same seed gives the same picture. They share nothing
with the training augmentation, so that a model can be scored on what it was not taught.
"""

from functools import partial

import cv2
import numpy as np

from parkstill_core.media.images import decode_image, encode_jpeg

GAMMA = 2.2


def grain(frame, random, pixels, channels=1):
    """Noise of deviation one, in blobs about `pixels` wide."""
    height, width = frame.shape[:2]
    shape = (max(2, round(height / pixels)), max(2, round(width / pixels)), channels)
    noise = cv2.resize(
        random.standard_normal(shape, np.float32), (width, height), interpolation=cv2.INTER_CUBIC
    )
    return noise.reshape(height, width, channels) / noise[::4, ::4].std()


def smooth(picture, share):
    """A Gaussian blur whose deviation is `share` of the width."""
    height, width = picture.shape[:2]
    step = max(1, int(share * width / 3))
    size = (width // step, height // step)
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), share * width / step), (width, height))


def recorded(picture, random, noise=1.0, pixels=1.0):
    """As a camera delivers it: with the sensor's noise, and compressed."""
    noisy = picture + noise * grain(picture, random, pixels)
    return decode_image(encode_jpeg(noisy.clip(0, 255).astype(np.uint8, order="C"), 82))


def part(frame, random, share):
    """(height, width, 1) weights: one over `share` of the frame, behind a soft and wavy edge.

    A spoiler of a part draws this first, so the same seed tells which part it spoilt.
    """
    height, width = frame.shape[:2]
    angle = random.uniform(0, 2 * np.pi)
    y, x = np.mgrid[0:1:54j, 0:1:96j]
    depth = x * np.cos(angle) + y * np.sin(angle)
    depth += 0.03 * cv2.resize(random.standard_normal((4, 6)), (96, 54), interpolation=2)
    weights = (0.5 + (np.quantile(depth, share) - depth) / 0.04).clip(0, 1)
    return cv2.resize(weights.astype(np.float32), (width, height))[..., None]


def exposed(frame, level):
    """With less light, so that the mean is `level` at most."""
    return frame * np.float32(min(1, level / max(frame[::8, ::8].mean(), 1)))


def dusk(frame, random, level):
    tint = np.array([(0.85, 0.95, 1.2), (1.2, 0.98, 0.75)][random.integers(2)], np.float32)
    grey = frame.mean(axis=2, keepdims=True, dtype=np.float32)
    return recorded(exposed(0.6 * frame + 0.4 * grey, level) * tint, random, 1.5, 1.5)


def monochrome(frame, random, level):
    """A night mode: red counts most, and the lamp's light falls off toward the corners."""
    height, width = frame.shape[:2]
    grey = frame @ np.array([0.6, 0.3, 0.1], np.float32)
    y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    lit = smooth(grey, 0.0005) * (1 - 0.22 * (x * x + y * y)).astype(np.float32)
    return recorded(exposed(lit[..., None].repeat(3, axis=2), level), random, 2.5)


def haze(frame, random, clear):
    """Air that lets `clear` of the light through at mid height, and less from further away."""
    through = clear ** np.linspace(1.3, 0.7, len(frame), dtype=np.float32)[:, None, None]
    return recorded(frame * through + random.uniform(165, 205) * (1 - through), random)


def noisy_dark(frame, random, level, noise):
    """An unlit lot at full gain: what is left of the picture is under the noise."""
    speckle = 0.5 * noise * grain(frame, random, 4, channels=3)
    return recorded(exposed(frame, level) + 10 + speckle, random, noise, random.uniform(2, 3))


def blur(frame, random, radius):
    """Out of focus: each point is a disc of `radius`, as a share of the width."""
    height, width = frame.shape[:2]
    size = (round(5 / radius), round(5 / radius * height / width))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11)).astype(np.float32)
    small = cv2.resize(frame, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    soft = cv2.filter2D(small, -1, disc / disc.sum())
    return recorded(cv2.resize(soft, (width, height), interpolation=cv2.INTER_CUBIC), random)


def mist(frame, random, spread, veil, share=None):
    """Condensation scatters light by `spread` of the width, and adds a pale `veil` of its own."""
    weights = part(frame, random, share) if share else 1
    misted = smooth(frame, spread) * (1 - veil) + veil * random.uniform(150, 210)
    return recorded(frame * (1 - weights) + misted * weights, random, 1.5)


def leaf(frame, random, share):
    """Too near to be in focus, blotched, and with the sky showing through it."""
    weights = part(frame, random, share)
    colour = np.array([(55, 95, 35), (120, 85, 40)][random.integers(2)], np.float32)
    width = frame.shape[1]
    veins = np.exp(-30 * grain(frame, random, width / 7) ** 2)
    shade = 1 + 0.15 * grain(frame, random, width / 25) - 0.25 * smooth(veins, 0.003)[..., None]
    return recorded(frame * (1 - weights) + colour * shade * weights, random, 1.5)


def cover(frame, random, colour, noise, share=None):
    """Tape, a bag or paint, unevenly lit, with grain of 2 to 3 pixels. Any colour if none given."""
    weights = part(frame, random, share) if share else 1
    colour = np.array(colour or random.uniform(30, 220, 3), np.float32)
    covered = colour * (1 + 0.04 * grain(frame, random, frame.shape[1] / 3))
    covered = covered + noise * grain(frame, random, random.uniform(2, 3))
    return recorded(frame * (1 - weights) + covered * weights, random)


def snow(frame, random, share):
    """Wet snow stuck to the lens: lumpy, out of focus, and greyer where it is thick."""
    weights, width = part(frame, random, share), frame.shape[1]
    lumps = 14 * grain(frame, random, width / 14) + 4 * grain(frame, random, width / 50)
    packed = np.array([196, 201, 212], np.float32) + lumps
    return recorded(frame * (1 - weights) + packed * weights, random, 1.5)


POOR = {
    "dusk": partial(dusk, level=55),
    "late dusk": partial(dusk, level=30),
    "monochrome": partial(monochrome, level=110),
    "dim monochrome": partial(monochrome, level=50),
    "haze": partial(haze, clear=0.6),
    "thick haze": partial(haze, clear=0.35),
}
UNREADABLE = {
    "noisy dark": partial(noisy_dark, level=7, noise=6),
    "very noisy dark": partial(noisy_dark, level=3, noise=11),
    "blur": partial(blur, radius=0.014),
    "strong blur": partial(blur, radius=0.035),
    "mist": partial(mist, spread=0.009, veil=0.35),
    "thick mist": partial(mist, spread=0.025, veil=0.6),
    "mist over 44%": partial(mist, spread=0.009, veil=0.35, share=0.44),
    "thick mist over 44%": partial(mist, spread=0.025, veil=0.6, share=0.44),
    "leaf over 30%": partial(leaf, share=0.3),
    "leaf over 65%": partial(leaf, share=0.65),
    "black cover": partial(cover, colour=(13, 13, 13), noise=3),
    "grainy black cover": partial(cover, colour=(13, 13, 13), noise=7),
    "grey cover": partial(cover, colour=(120, 120, 120), noise=3),
    "grainy white cover": partial(cover, colour=(225, 225, 225), noise=7),
    "coloured cover": partial(cover, colour=None, noise=3),
    "coloured cover over 44%": partial(cover, colour=None, noise=6, share=0.44),
    "snow over 40%": partial(snow, share=0.4),
    "snow over 85%": partial(snow, share=0.85),
}
