"""Lay faces on a synthetic belt, and cut it into frames or film it. This shares no code with the product."""

from itertools import count

import av
import cv2
import numpy as np

DARK_BELT = 22, 20, 14
_OVERLAP_PX = 316  # of the three images of a face in `incoming`


def whole_faces(incoming):
    """Return each face of `incoming` as one picture, by its name, cut off where its wood ends."""
    faces = {}
    for first in sorted(incoming.glob("*_1.jpg")):
        name = first.stem.removesuffix("_1")
        parts = [cv2.imread(str(incoming / f"{name}_{number}.jpg")) for number in (1, 2, 3)]
        faces[name] = without_ends(np.hstack([parts[0], *(part[:, _OVERLAP_PX:] for part in parts[1:])]))
    return faces


def without_ends(face):
    columns = np.flatnonzero((face[::4, :, 2] > 90).mean(axis=0) > 0.05)
    return face[:, columns[0] : columns[-1] + 1]


def lay(faces, gaps_px, colour=DARK_BELT, sideways_px=0, dirt=0, seed=0):
    """Return a belt with the faces on it, and the first and last column of each. There is one more gap than faces.

    Each face lies up to `sideways_px` off the middle. `dirt` is the number of chips in a thousand columns of belt.
    """
    random = np.random.default_rng(seed)
    height = max(len(face) for face in faces) + 2 * sideways_px
    belt = np.empty((height, sum(gaps_px) + sum(face.shape[1] for face in faces), 3), np.uint8)
    cv2.rectangle(belt, (0, 0), belt.shape[1::-1], colour, cv2.FILLED)
    for _ in range(dirt * belt.shape[1] // 1000):
        centre = int(random.integers(belt.shape[1])), int(random.integers(height))
        axes = (int(random.integers(1, 4)), int(random.integers(2, 9))) if random.random() < 0.97 else (14, 36)
        cv2.ellipse(belt, centre, axes, 0, 0, 360, (110, 160, 190), cv2.FILLED)
    spans, x = [], 0
    for face, gap in zip(faces, gaps_px, strict=False):
        x, y = x + gap, int(random.integers(2 * sideways_px + 1))
        place = belt[y : y + len(face), x : x + face.shape[1]]
        if colour == DARK_BELT:
            place[:] = face
        else:
            cv2.copyTo(face, _wood_mask(face), place)
        spans.append((x, x + face.shape[1]))
        x += face.shape[1]
    return belt, spans


def _wood_mask(face):
    wood = cv2.morphologyEx((face[..., 2] > 70).view(np.uint8), cv2.MORPH_OPEN, np.ones((15, 15), np.uint8))
    outline = max(cv2.findContours(wood, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    return cv2.drawContours(np.zeros_like(wood), [outline], -1, (1,), cv2.FILLED)


def frames_of(belt, frame_px):
    return [belt[:, first : first + frame_px] for first in range(0, belt.shape[1], frame_px)]


def write_frames(folder, frames, suffix=".jpg", first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, pixels in enumerate(frames, first):
        if pixels is not None:
            cv2.imwrite(str(folder / f"frame_{number}{suffix}"), pixels)
    return folder


def positions(length_px, step_px, wander=0.0, stops=()):
    """Yield how far the belt has gone at each picture. It stands for 12 pictures at each position in `stops`."""
    position, stops = 0.0, sorted(stops)
    for number in count():
        if position > length_px:
            return
        yield position
        if stops and position >= stops[0]:
            stops.pop(0)
            yield from [position] * 12
        position += step_px * (1 + wander * np.sin(number / 6.3))


def film(belt, view_px, travels, noise=0.0, blur_share=0.0, vignette=0.0, seed=0):
    """Yield what a camera sees at each travel. The shutter is open for `blur_share` of the time between pictures."""
    size, random, last = (view_px, len(belt)), np.random.default_rng(seed), 0.0
    light = np.broadcast_to((255 * (1 - vignette * np.linspace(-1, 1, view_px) ** 2))[:, None], (len(belt), view_px, 3))
    light, grains = light.astype(np.uint8), random.normal(0, noise, (len(belt) + 64, view_px + 64, 3)).astype(np.int8)
    for travel in travels:
        part = belt[:, int(travel) : int(travel) + view_px + 2]
        shift = np.float32([[1, 0, -(travel % 1)], [0, 1, 0]])
        pixels = cv2.warpAffine(part, shift, size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if (smear_px := round(abs(travel - last) * blur_share)) > 1:
            pixels = cv2.blur(pixels, (smear_px, 1))
        if vignette:
            pixels = cv2.multiply(pixels, light, scale=1 / 255)
        if noise:
            y, x = random.integers(64, size=2)
            pixels = cv2.add(pixels, grains[y : y + len(belt), x : x + view_px], dtype=cv2.CV_8U)
        last = travel
        yield pixels


def write_video(path, pictures, codec="libx264", quality=18, rate=30):
    """Write a video file. A picture that is None is left out, and its time with it."""
    with av.open(str(path), "w") as container:
        options = {"crf": str(quality), "preset": "superfast", "qmin": "2", "qmax": "4"}
        stream = container.add_stream(codec, rate, {name: options[name] for name in _OPTIONS[codec]})
        for number, pixels in enumerate(pictures):
            if pixels is not None:
                if not (context := stream.codec_context).is_open:
                    context.height, context.width = pixels.shape[:2]
                    context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
                picture.pts = number
                container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


_OPTIONS = {"libx264": ("crf", "preset"), "mjpeg": ("qmin", "qmax"), "mpeg4": ("qmin", "qmax")}
