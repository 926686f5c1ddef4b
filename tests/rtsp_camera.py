"""A network camera on loopback, which sends H.264 over RTSP to one client at a time."""

import base64
import socket
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction
from queue import SimpleQueue

import av
import numpy as np

_DESCRIPTION = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=belt\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:track\r\n"
)
_PACKET_BYTES = 1400


class RtspCamera:
    """Each client gets the next film that `show` was given, and is then cut off."""

    def __init__(self, login="eero:hemlig", rate=100):
        self._listener, self._login, self._rate = socket.create_server(("127.0.0.1", 0)), login, rate
        self._films = SimpleQueue()
        self.host = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.address = f"rtsp://{login}@{self.host}/belt"
        threading.Thread(target=self._serve, daemon=True).start()

    def show(self, pictures):
        self._films.put(list(self._encode(list(pictures))))

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _encode(self, pictures):
        codec = av.CodecContext.create("libx264", "w")
        codec.height, codec.width = pictures[0].shape[:2]
        codec.pix_fmt, codec.time_base, codec.framerate = "yuv420p", Fraction(1, self._rate), self._rate
        codec.options = {"preset": "ultrafast", "tune": "zerolatency", "qp": "14"}
        for number, pixels in enumerate(pictures):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
            picture.pts = number
            data = b"".join(map(bytes, codec.encode(picture)))
            yield [unit.rstrip(b"\0") for unit in data.split(b"\0\0\1")[1:]]

    def _serve(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                with client, suppress(OSError):
                    if self._answer_until_play(client) and not self._films.empty():
                        self._send(client, self._films.get())
                        client.shutdown(socket.SHUT_WR)
                        while client.recv(4096):
                            pass

    def _answer_until_play(self, client):
        lines = client.makefile("r", newline="\r\n")
        while request := lines.readline():
            headers = dict(line.strip().split(": ", 1) for line in iter(lines.readline, "\r\n"))
            status, extra, body = "200 OK", "Session: 1\r\n", ""
            if headers.get("Authorization") != f"Basic {base64.b64encode(self._login.encode()).decode()}":
                status, extra = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n'
            elif request.startswith("DESCRIBE"):
                extra, body = f"Content-Length: {len(_DESCRIPTION)}\r\n", _DESCRIPTION
            elif request.startswith("SETUP"):
                extra += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            client.sendall(f"RTSP/1.0 {status}\r\nCSeq: {headers['CSeq']}\r\n{extra}\r\n{body}".encode())
            if request.startswith("PLAY"):
                return True
        return False

    def _send(self, client, film):
        sequence = 0
        for number, units in enumerate(film):
            payloads = [payload for unit in units for payload in _payloads(unit)]
            for left, payload in zip(reversed(range(len(payloads))), payloads, strict=True):
                sequence += 1
                kind = 96 if left else 96 | 0x80  # the mark ends a picture
                packet = struct.pack(">BBHII", 0x80, kind, sequence % 65536, number * 90_000 // self._rate, 1) + payload
                client.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            time.sleep(1 / self._rate)


def _payloads(unit):
    """Split a unit of H.264 into packets, as RFC 6184 has it."""
    if len(unit) <= _PACKET_BYTES:
        return [unit]
    starts = range(1, len(unit), _PACKET_BYTES)
    return [
        bytes([unit[0] & 0xE0 | 28, (at == 1) << 7 | (at == starts[-1]) << 6 | unit[0] & 0x1F])
        + unit[at : at + _PACKET_BYTES]
        for at in starts
    ]
