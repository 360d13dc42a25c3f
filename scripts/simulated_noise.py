"""Simulated cameras, microscopes and telescopes, for training and checking the noise measurement.

Each simulator takes a random generator, 8-bit RGB photographs and a side, and returns a `Shot`.
"""

from typing import NamedTuple

import imagecodecs
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


class Shot(NamedTuple):
    """Arrays are (height, width, 1 or 3)."""

    image: np.ndarray
    truth: np.ndarray
    """What the instrument would give with no noise, before any compression."""

    noise: np.ndarray
    """The error that denoising could undo: it includes compression, but not the colour detail that was dropped."""

    white: bool


def between(rng, low, high):
    """Uniform in the logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def normal(rng, shape):
    return rng.standard_normal(shape, np.float32)


def blurred(image, sigma):
    return ndimage.gaussian_filter(image, (*np.broadcast_to(sigma, 2), 0), truncate=3)


def luma(image):
    return image @ LUMA[:, None]


def resampled(image, side, zoom, corner=(0, 0), kind=Image.Resampling.LANCZOS):
    box = (corner[1], corner[0], corner[1] + side / zoom, corner[0] + side / zoom)
    planes = (Image.fromarray(np.ascontiguousarray(plane, np.float32)) for plane in np.moveaxis(image, -1, 0))
    return np.dstack([plane.resize((side, side), kind, box) for plane in planes])


def leaves(rng, side):
    """Overlapping ovals of all sizes: texture with no flat place, as of gravel or foliage."""
    canvas, count = Image.new("RGB", (2 * side, 2 * side)), 1500
    smallest, centres = between(rng, 2, 8), rng.uniform(0, 2 * side, (count, 2))
    radii = smallest * (1 + rng.pareto(2, (count, 1))).clip(max=12) * rng.uniform(0.4, 1.6, (count, 2)) * side / 128
    colours = rng.uniform(60, 190, 3) + between(rng, 8, 60) * (normal(rng, (count, 1)) + 0.3 * normal(rng, (count, 3)))
    draw = ImageDraw.Draw(canvas)
    boxes = np.hstack([centres - radii, centres + radii])
    for box, colour in zip(boxes.tolist(), bytes_of(colours).tolist(), strict=True):
        draw.ellipse(box, tuple(colour))
    return blurred(np.array(canvas.reduce(2), np.float32), rng.uniform(0, 0.9)) / 255


def photograph(rng, photographs, side, zooms=(0.5, 1.0)):
    """A piece of one, from 0 to 1. Enlarging gives the softness of a sensor with many pixels."""
    if rng.random() < 0.06:
        return leaves(rng, side)
    source = photographs[rng.integers(len(photographs))]
    zoom = max(1.0 if rng.random() < 0.3 else between(rng, *zooms), side / (min(source.shape[:2]) - 1))
    span = int(np.ceil(side / zoom))
    top, left = (rng.integers(length - span + 1) for length in source.shape[:2])
    piece = np.rot90(source[top : top + span, left : left + span], rng.integers(4))
    piece = (piece.astype(np.float32) if zoom == 1 else resampled(piece, side, zoom)) / 255
    if rng.random() < 0.25:  # other colours, more vivid, or with deeper shadows
        piece = piece[..., rng.permutation(3)]
        piece = piece + rng.uniform(0, 2) * (piece - luma(piece))
        piece = (piece - rng.uniform(0, 0.6) * piece.mean()) * rng.uniform(1, 1.5)
    return piece.clip(0, 1)


def clouds(rng, side, scale):
    """A smooth random field of unit variance."""
    cells = int(side / scale) + 3
    return resampled(normal(rng, (cells, cells, 1)), side, scale, (1, 1), Image.Resampling.BICUBIC)


def specimen(rng, photographs, side):
    """Cells, filaments, spots or stars through a lens, from 0 to about 1."""
    scene = np.zeros((side, side, 1), np.float32)
    kinds = rng.permutation(4)[: rng.integers(1, 3)]
    if 0 in kinds:
        scene += luma(photograph(rng, photographs, side, (0.5, 2))) ** rng.uniform(1, 4)
    if 1 in kinds:
        cells = (4 * (clouds(rng, side, between(rng, 10, 60)) - rng.uniform(-1, 1.2))).clip(0, 1)
        scene += 0.5 * cells * np.exp(rng.uniform(0.05, 0.5) * clouds(rng, side, between(rng, 2, 8)))
    if 2 in kinds:
        ridges = clouds(rng, side, between(rng, 6, 40)) / between(rng, 0.04, 0.2)
        scene += np.exp(-np.minimum(ridges**2, 30)) * clouds(rng, side, 50).clip(0.02, 1.5)
    if 3 in kinds:
        count = int(side**2 * between(rng, 1e-4, 2e-2)) + 1
        scene[*rng.integers(side, size=(2, count)), 0] += np.minimum(1 + rng.pareto(1.2, count), 300)
    scene = blurred(scene, between(rng, 0.6, 2.5))
    return scene / (np.quantile(scene, 0.995) + 1e-3) + between(rng, 0.002, 0.5)


def graphic(rng, photographs, side):
    """Shapes, lines and text on a plain or graded ground, sometimes with a photograph set in."""

    def colour():
        return tuple(rng.integers(256, size=3).tolist()) if rng.random() < 0.6 else (255 * int(rng.integers(2)),) * 3

    scale = int(rng.integers(1, 3))
    size = side * scale
    ramp = np.linspace(0, rng.random() < 0.3, size)[:, None, None] * np.ones((size, 1))
    canvas = Image.fromarray(((1 - ramp) * colour() + ramp * colour()).round().astype(np.uint8))
    draw = ImageDraw.Draw(canvas)
    for _ in range(int(between(rng, 1, 30))):
        box = np.sort(rng.integers(size, size=(2, 2)), axis=0).ravel().tolist()
        (draw.rectangle, draw.ellipse, draw.line)[rng.integers(3)](box, fill=colour())
    height, ink = int(between(rng, 8, 24) * scale), colour()
    for row in range(int(rng.integers(size)), size, int(1.2 * height)):
        text = "".join(rng.choice(list("etaoin shrdlu MW0123.,"), 2 * size // height))
        draw.text((0, row), text, ink, ImageFont.load_default(height))
    image = np.array(canvas.reduce(scale), np.float32) / 255
    if rng.random() < 0.25:
        image[: side // 2, : side // 2] = photograph(rng, photographs, side // 2)
    return image


def regions(rng, photographs, side):
    """A mask, a map of labels or a posterised picture: a few values and hard edges."""
    field = clouds(rng, side, between(rng, 6, 120)) / 4 + 0.5
    field = field if rng.random() < 0.6 else luma(photograph(rng, photographs, side, (0.5, 3)))
    cuts = np.quantile(field[::4, ::4], np.sort(rng.random(int(between(rng, 1, 8)))))
    return rng.random((len(cuts) + 1, 3), np.float32)[np.digitize(field[..., 0], cuts)]


def compressed(image, quality, sampling):
    options = {"subsampling": sampling} if image.shape[2] == 3 else {}
    file = imagecodecs.jpeg8_encode(bytes_of(image).squeeze(), quality, **options)
    return imagecodecs.jpeg8_decode(file).reshape(image.shape).astype(np.float32)


def bytes_of(image):
    return np.ascontiguousarray(image.round().clip(0, 255), np.uint8)


def stored(rng, image, truth, jpeg_share, white=False):
    """As an 8-bit file, or with finer steps."""
    if rng.random() < jpeg_share:
        sampling = str(rng.choice(["420", "420", "422", "444"]))
        image = compressed(image, int(rng.integers(68, 99)), sampling)
        return Shot(image, truth, image - compressed(truth, 100, sampling), False)
    if rng.random() < 0.6:
        image = image.round()
    return Shot(image, truth, image - truth, white)


def demosaiced(mosaic, sites, sharp):
    """Bilinear, or with the detail of the channel that was measured lent to the other two."""

    def spread(values, where):
        taps = np.array([0.5, 1, 0.5], np.float32)
        wide = ndimage.correlate1d(ndimage.correlate1d(values * where, taps, 0, mode="mirror"), taps, 1, mode="mirror")
        return np.where(where, values, wide / np.array([1, 2, 1], np.float32))

    image = spread(mosaic, sites)
    if not sharp:
        return image
    around = ndimage.correlate1d(mosaic, [1, 0, 0, 0, 1], 0, mode="mirror")
    around += ndimage.correlate1d(mosaic, [1, 0, 0, 0, 1], 1, mode="mirror")
    green = image[..., 1:2] + ~sites[..., 1:2] * (mosaic - around / 4) / 2
    return green + spread(mosaic - green, sites) * np.array([1, 0, 1], np.float32)


def camera(rng, photographs, side):
    """A lens, photon and read noise, a mosaic, colour, a tone curve, noise reduction, sharpening and JPEG."""
    scene = photograph(rng, photographs, side, (0.8, 5)) ** 2.2 * between(rng, 0.25, 1.8)
    scene = blurred(scene, between(rng, 0.5, 2.5))
    if rng.random() < 0.04:
        scene = np.broadcast_to(scene.mean(axis=(0, 1)), scene.shape)
    saturation = rng.uniform(1.1, 1.9)
    matrix = (saturation * np.eye(3) + (1 - saturation) * np.array([0.25, 0.55, 0.2])).astype(np.float32)
    balance = np.array([rng.uniform(1.2, 2.4), 1, rng.uniform(1.2, 2.6)], np.float32)
    sites = np.tile(np.eye(3, dtype=bool)[[[0, 1], [1, 2]]], (side // 2, side // 2, 1))
    full, read = between(rng, 80, 15000), between(rng, 1, 6)
    light = ((scene + 0.001) @ (np.linalg.inv(matrix).T / balance) * sites).sum(axis=2, keepdims=True) * full
    shading = 1 + rng.uniform(-0.3, 0.3) * np.linspace(-1, 1, side, dtype=np.float32)[:, None, None]
    counts = light + shading * np.sqrt(light.clip(0) + read**2) * normal(rng, light.shape)
    sharp, linear, punch, toe = rng.random() < 0.8, rng.random() < 0.12, rng.uniform(0, 0.7), between(rng, 0.002, 0.03)
    processed = not linear and rng.random() < 0.75
    chroma_blur, luma_blur, calm = between(rng, 0.7, 4), between(rng, 0.7, 2), rng.uniform(0, 0.95)
    sharpening, radius = rng.uniform(0, 1.2) * (rng.random() < 0.7), rng.uniform(0.7, 1.5)
    zoom = between(rng, 1, 2) if rng.random() < 0.1 else 1
    weights = None

    def developed(raw):
        nonlocal weights
        gains = (balance * sites).sum(axis=2, keepdims=True) / full
        image = (demosaiced(np.minimum(raw * gains, 1), sites, sharp) @ matrix.T).clip(0, 1)
        if linear:
            return 255 * image
        image = ((image + toe) ** 0.42 - toe**0.42) / ((1 + toe) ** 0.42 - toe**0.42)
        image += punch * image * (1 - image) * (2 * image - 1)
        grey = luma(image)
        chroma = image - grey
        if processed:
            detail = grey - blurred(grey, luma_blur)
            if weights is None:  # the noisy frame decides, so that both are smoothed alike
                energy = blurred(detail**2, 1.5)
                weights = calm / (1 + np.square(energy / (4 * np.quantile(energy[::4, ::4], 0.4) + 1e-9)))
            grey, chroma = grey - weights * detail, blurred(chroma, chroma_blur)
        image = grey + sharpening * (grey - blurred(grey, radius)) + chroma
        return 255 * (image if zoom == 1 else resampled(image, side, zoom)).clip(0, 1)

    image, truth = developed(counts), developed(light)
    if rng.random() < 0.1:
        image, truth = luma(image), luma(truth)
    return stored(rng, image, truth, 0 if linear else 0.85 if processed else 0.4)


def microscope(rng, photographs, side):
    """A photomultiplier, an EMCCD, a CCD or an sCMOS sensor, and what is commonly done to its frames."""
    channels = 3 if rng.random() < 0.1 else 1
    scene = np.dstack([specimen(rng, photographs, side) for _ in range(channels)])
    if rng.random() < 0.05:
        scene[:] = 0.5
    peak = between(rng, 1, 100) if rng.random() < 0.6 else between(rng, 100, 60000)
    truth = scene * peak
    image, read, white = rng.poisson(truth).astype(np.float32), between(rng, 0.05, 4), True
    if rng.random() < 0.5:  # each photon is multiplied by a random gain
        order = between(rng, 1, 8)
        image, read = (rng.gamma(order * image) / order).astype(np.float32), read / 4
    reads = read * np.exp(rng.uniform(0, 0.4) * normal(rng, image.shape))
    image += reads * normal(rng, image.shape) + read * rng.uniform(0, 0.15) * normal(rng, (side, 1, 1))
    pair, choice = np.dstack([image, truth]), rng.random()
    if choice < 0.25:  # the amplifier of a scanning microscope is slower than its pixels
        lag = rng.uniform(0.1, 0.65)
        pair, white = ndimage.convolve1d(pair, (1 - lag) * lag ** np.arange(7), 1, origin=-3), False
    elif choice < 0.4:  # registered, or drizzled onto a finer grid
        kind = rng.choice([Image.Resampling.BILINEAR, Image.Resampling.BICUBIC])
        zoom = 1.01 if rng.random() < 0.5 else between(rng, 1.2, 3)
        pair, white = resampled(pair, side, zoom, rng.random(2) * 0.5, int(kind)), False
    elif choice < 0.5:
        pair, white = blurred(pair, between(rng, 0.4, 1.3)), False
    gain = between(rng, 60, 300) / (peak + 2 * np.sqrt(peak)) if rng.random() < 0.5 else between(rng, 0.5, 30)
    pair = (pair if rng.random() < 0.7 else pair.swapaxes(0, 1)) * gain
    image, truth = np.split(pair * np.tile(rng.uniform(0.3, 1, channels), 2).astype(np.float32), 2, axis=2)
    if rng.random() < 0.5:
        top = np.quantile(image, rng.uniform(0.97, 1))
        image, truth = image.clip(0, top), truth.clip(0, top)
    shot = stored(rng, image, truth, 0, white)
    if rng.random() < 0.15:  # hot pixels are not the noise to be measured
        hot = rng.random(image.shape) < between(rng, 1e-4, 1e-2)
        return shot._replace(image=np.where(hot, 2 * image.max(), shot.image))
    return shot


def any_scene(rng, photographs, side):
    """From 0 to 255, grey or colour."""
    choice = rng.random()
    scene = 255 * (graphic(rng, photographs, side) if choice < 0.07 else photograph(rng, photographs, side, (0.5, 1.3)))
    if choice > 0.94:
        scene[:] = 128
    return luma(scene) if rng.random() < 0.45 else scene


def white_noise(rng, photographs, side):
    """The noise of the papers: Gaussian or photon noise added to a photograph."""
    truth = any_scene(rng, photographs, side)
    sigma, share = between(rng, 2.5, 70), min(rng.uniform(0, 1.3), 1) * (rng.random() < 0.4)
    if rng.random() < 0.25:  # out of focus or shaken, which lets much fainter noise be seen
        truth, sigma = blurred(truth, [between(rng, 0.5, 4), between(rng, 0.7, 4)]), between(rng, 0.4, 20)
    image = truth + sigma * np.sqrt(1 - share + share * truth.clip(0) / 128) * normal(rng, truth.shape)
    return stored(rng, image.clip(0, 255) if rng.random() < 0.4 else image, truth, 0.07, white=True)


def filtered_noise(rng, photographs, side):
    """Gaussian noise that is blurred, or shared between the channels, on a scene that stays sharp."""
    truth = any_scene(rng, photographs, side)
    if rng.random() < 0.08:
        truth[:] = 128
    noise = normal(rng, truth.shape)
    shared = truth.shape[2] == 3 and rng.random() < 0.4
    if shared:
        noise = normal(rng, (side, side, 1)) + rng.uniform(0, 1) * noise
    if not shared or rng.random() < 0.6:
        noise = blurred(noise, between(rng, 0.45, 1.8)) + between(rng, 0.01, 0.2) * (rng.random() < 0.3) * noise[::-1]
    return stored(rng, truth + between(rng, 3, 35) / noise.std() * noise, truth, 0)


def clean(rng, photographs, side):
    """Photographs and graphics with no noise added."""
    truth = 255 * rng.choice([photograph, graphic, regions], p=[0.7, 0.18, 0.12])(rng, photographs, side)
    if rng.random() < 0.08:
        truth = blurred(truth, between(rng, 0.7, 5))
    elif rng.random() < 0.25:  # crisper than any of the photographs, to stand for heavy texture
        truth = (truth + rng.uniform(0.3, 1.5) * (truth - blurred(truth, 1))).clip(0, 255)
    truth = luma(truth) if rng.random() < 0.4 else truth
    return stored(rng, truth, truth, 0.2)


def lookalike(rng, photographs, side):
    """Clean images that are easily taken for noise: test charts, and texture with no flat place."""
    if rng.random() < 0.5:
        pieces = [255 * photograph(rng, photographs, side) for _ in range(6)]
        truth = max(pieces, key=lambda piece: np.quantile(blurred(abs(np.diff(luma(piece), axis=0)), 3), 0.1))
    else:
        period, angle = between(rng, 2, 80), rng.uniform(0, np.pi) * (rng.random() < 0.3)
        places = (np.dstack(np.indices((side, side))) + 0.5) * 2 * np.pi / rng.choice([period, 2 * round(period / 2)])
        waves = np.sin(places @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        wave = waves[..., : rng.choice([1, 2, 2])].prod(axis=2, keepdims=True)
        wave = blurred(np.sign(wave), rng.choice([0, rng.uniform(0.3, 1.2)])) if rng.random() < 0.75 else wave
        truth = (128 + wave * rng.uniform(30, 127, 3)).astype(np.float32)
    truth = luma(truth) if rng.random() < 0.6 else truth
    return stored(rng, truth, truth, 0)


SHARES = {camera: 0.33, microscope: 0.2, white_noise: 0.2, filtered_noise: 0.1, clean: 0.17}


def shot(rng, photographs, side, shares=SHARES):
    """The name of a simulator picked at random, and one of its shots."""
    simulator = list(shares)[rng.choice(len(shares), p=np.divide(list(shares.values()), sum(shares.values())))]
    return simulator.__name__, simulator(rng, photographs, side)
