import json
from random import Random
from statistics import fmean

import pytest

from funicular.infra.models.backend import BackendRequest
from funicular.infra.models.remote.chat_responses import ResponseParser, parse_completions
from funicular.infra.simulation import encoding


@pytest.mark.parametrize(
    ("texts", "reported_tokens", "timings", "expected_tokens"),
    [
        (["a" * 30, "b" * 60], 30, None, [10, 20]),
        (["a" * 30, "b" * 60], 10, {"predicted_n": 10}, [10, 20]),
        (["a" * 30, "b" * 60], 30, {"predicted_n": 10}, [10, 20]),
        (["a" * 30], 7, {"predicted_n": 7}, [7]),
        (["", "b" * 60], 1, {"predicted_n": 1}, [0, 16]),
    ],
)
def test_all_choices_are_counted_when_llama_cpp_reports_only_the_first(
    texts, reported_tokens, timings, expected_tokens
):
    choices = [{"message": {"content": text}, "finish_reason": "stop"} for text in texts]
    body = json.dumps({"choices": choices, "usage": {"completion_tokens": reported_tokens}, "timings": timings})
    request = BackendRequest(messages=(), seed=0, n=len(texts), temperature=1, max_tokens=100)
    assert [completion.completion_tokens for completion in parse_completions(body.encode(), request)] == expected_tokens


def parse_chunks(body, chunk_bytes, is_stream):
    parser = ResponseParser(BackendRequest(messages=(), seed=0, n=3, temperature=1, max_tokens=100, logprobs=True))
    parser.is_stream, peak_bytes = is_stream, 0
    for start in range(0, len(body), chunk_bytes):
        parser.add_chunk(body[start : start + chunk_bytes])
        peak_bytes = max(peak_bytes, parser.buffered_bytes)
    parser.finish_body()
    return parser.build_completions(), peak_bytes


@pytest.mark.parametrize("chunk_bytes", [1, 7, 10_000])
def test_stream_is_parsed_wherever_its_chunks_end(chunk_bytes):
    messages = [{"reasoning": f"data: π\n\n{index}", "content": f"It is {index} é"} for index in range(3)]
    streams = [
        encoding.encode_choice_events(index, {"message": message, "finish_reason": "stop"}, 1, logprobs=True)
        for index, message in enumerate(messages)
    ]
    body = b"".join(map(b"".join, zip(*streams, strict=True))) + encoding.encode_final_events({"completion_tokens": 21})
    completions, _ = parse_chunks(body.replace(rb"\u03c0", "π".encode()) + b"data:\n\n", chunk_bytes, is_stream=True)
    assert [{"reasoning": completion.reasoning, "content": completion.text} for completion in completions] == messages
    assert [completion.completion_tokens for completion in completions] == [7, 7, 7]
    with pytest.raises(ValueError, match="stream ended"):
        parse_chunks(body[: body.index(b"\n\n", len(body) // 2)], chunk_bytes, is_stream=True)


@pytest.mark.parametrize(("separators", "chunk_bytes"), [((",", ":"), 200_003), ((", ", ": "), 1 << 30)])
def test_sampled_logprobs_of_a_long_response_keep_the_mean_of_each_choice(separators, chunk_bytes):
    rng, tokens = Random(0), [" the", "}]}", '"logprobs":{"content":[', '"top_logprobs":[]},']
    choices, expected_means = [], []
    for token_count, scale in ((12_000, 0.2), (40, 3.0), (12_000, 0.6)):
        # Like reasoning, the sequence is less certain at its start.
        logprobs = [-scale * rng.random() * 2 * (1 - index / token_count) for index in range(token_count)]
        entries = [{"token": rng.choice(tokens), "logprob": logprob, "top_logprobs": []} for logprob in logprobs]
        choices.append({"message": {"content": f"scale {scale}"}, "logprobs": {"content": entries}})
        expected_means.append(fmean(logprobs))
    body = json.dumps({"choices": choices}, separators=separators).encode()
    completions, peak_bytes = parse_chunks(body, chunk_bytes, is_stream=False)
    assert [completion.text for completion in completions] == ["scale 0.2", "scale 3.0", "scale 0.6"]
    assert [completion.logprob for completion in completions] == pytest.approx(expected_means, rel=0.1)
    assert peak_bytes < len(body) / 3
