"""Reduces the log-probabilities in a long response as its bytes arrive.

They take about 90 bytes a token, which is 20 times the text, and only their mean is used.
"""

import re

import msgspec

_EXACT_BYTES = 256 << 10  # about 3,000 tokens; a response up to this size is not sampled
_BLOCK_BYTES = 64 << 10
_MIN_RUN_BYTES = 8 << 10
_SAMPLING_STRIDE = 16
# Both contain unescaped quotes, so neither can match inside a JSON string.
_ARRAY_START = re.compile(rb'"logprobs": ?\{"content": ?\[')
_ENTRY_END = re.compile(rb'"top_logprobs": ?\[\]\},')


class TokenLogprob(msgspec.Struct, gc=False):
    logprob: float | None = None
    weight: float = 1  # the number of tokens that this entry represents


_decode_entries = msgspec.json.Decoder(list[TokenLogprob]).decode


class LogprobSampler:
    """Replaces each long run of entries in a JSON or event stream with one weighted entry: the mean of a sample."""

    def __init__(self) -> None:
        self._byte_count = 0
        self._array_start = self._entry_end = b""  # as this server spells them

    def reduce_chunk(self, chunk: bytes) -> bytes:
        """Return the next `chunk` of the response, shortened if possible. The results concatenate to valid JSON."""
        self._byte_count += len(chunk)
        if not self._array_start and (match := _ARRAY_START.search(chunk)):
            self._array_start = match[0]
        if not self._array_start or len(chunk) < _MIN_RUN_BYTES or self._byte_count <= _EXACT_BYTES:
            return chunk
        if not self._entry_end:
            if not (match := _ENTRY_END.search(chunk)):
                return chunk
            self._entry_end = match[0]
        return self._array_start.join(map(self._reduce_segment, chunk.split(self._array_start)))

    def _reduce_segment(self, segment: bytes) -> bytes:
        """Shorten `segment`, all of whose entries belong to one array."""
        start, end = self._find_entry_start(segment, 0), segment.rfind(self._entry_end) + len(self._entry_end)
        if not start or end - start < _MIN_RUN_BYTES:
            return segment
        samples = []
        for offset in range(start, end - _MIN_RUN_BYTES // 2, _BLOCK_BYTES):
            block_size = min(_BLOCK_BYTES, end - offset)
            sample_size = block_size // _SAMPLING_STRIDE
            sample_start = self._find_entry_start(segment, offset + (block_size - sample_size) // 2)
            samples.append(segment[sample_start : self._find_entry_start(segment, sample_start + sample_size)])
        sample = b"".join(samples)
        try:
            logprobs = [entry.logprob for entry in _decode_entries(b"[%b]" % sample[:-1]) if entry.logprob is not None]
        except ValueError:
            return segment
        if not logprobs:
            return segment
        summary = TokenLogprob(sum(logprobs) / len(logprobs), len(logprobs) * (end - start) / len(sample))
        return b"%b%b,%b" % (segment[:start], msgspec.json.encode(summary), segment[end:])

    def _find_entry_start(self, segment: bytes, offset: int) -> int:
        """Return the index that follows the first entry to end after `offset`, or 0 if there is none."""
        index = segment.find(self._entry_end, offset)
        return index + len(self._entry_end) if index >= 0 else 0
