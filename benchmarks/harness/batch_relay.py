"""Exchanges prompts and replies as one file per role, for a benchmark that runs again after each round of replies.

DIRECTORY/pending/ROLE/prompts.txt has the unanswered prompts of one role. A model writes replies.txt beside it, and
the next run moves those replies into DIRECTORY/replies.jsonl.
"""

import json
import re
from collections import Counter, defaultdict

import msgspec

from funicular.infra.simulation.teacher import get_prompt_kind
from funicular.schemas.protocols import Completion, ExecutionResult, ExitStatus
from funicular.schemas.text import compute_hash

CHARS_PER_TOKEN = 4  # reply files have no token counts, so usage is estimated
REPLY_HEADER = re.compile(r"^=== reply (\w+) ===[ \t]*$", re.MULTILINE)
INSTRUCTIONS = """\
Answer each of the {count} prompts below on its own, as if you had seen none of the others. Do not run code.
Write all replies to replies.txt in this directory. Start each with the line `=== reply ID ===`, with its prompt's ID.
"""


class ReplyPendingError(Exception):
    """A prompt has no reply yet."""


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []


def append_json_line(path, value):
    with path.open("a", encoding="utf-8") as file:
        print(json.dumps(value), file=file)


class BatchRelay:
    def __init__(self, directory):
        self._pending_directory = directory / "pending"
        self._pending_directory.mkdir(parents=True, exist_ok=True)
        self._pending_prompts = defaultdict(dict)  # by role and id
        log_path = directory / "replies.jsonl"
        for path in sorted(self._pending_directory.glob("*/replies*.txt")):
            _, *parts = REPLY_HEADER.split(path.read_text("utf-8"))
            for prompt_id, text in zip(parts[::2], parts[1::2], strict=True):
                append_json_line(log_path, {"id": prompt_id, "role": path.parent.name, "text": text.strip()})
            path.unlink()
        self._replies = {row["id"]: row["text"] for row in read_json_lines(log_path)}

    def fetch_replies(self, role, prompt_ids, messages):
        """Return the reply to each of `prompt_ids`, or record those that have none and raise `ReplyPendingError`."""
        if missing_ids := [prompt_id for prompt_id in prompt_ids if prompt_id not in self._replies]:
            self._pending_prompts[role] |= dict.fromkeys(missing_ids, messages)
            raise ReplyPendingError
        return [self._replies[prompt_id] for prompt_id in prompt_ids]

    def write_prompts(self):
        """Replace the prompt files with the pending prompts, and return the prompt count by directory."""
        for path in self._pending_directory.glob("*/prompts.txt"):
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
        counts = {}
        for role, prompts in sorted(self._pending_prompts.items()):
            prompts_by_prefix = defaultdict(list)
            for prompt_id, (*prefix, last_message) in sorted(prompts.items()):
                prompts_by_prefix[tuple(prefix)].append(f"=== prompt {prompt_id} ===\n{last_message.content}\n")
            parts = [INSTRUCTIONS.format(count=len(prompts))]
            for prefix, texts in prompts_by_prefix.items():
                turns = (f"[{message.role}]\n{message.content}\n" for message in prefix)
                parts += [f"######## The next {len(texts)} prompts all begin:", *turns, "######## Prompts\n", *texts]
            directory = self._pending_directory / role
            directory.mkdir(exist_ok=True)
            (directory / "prompts.txt").write_text("\n".join(parts), "utf-8")
            counts[directory] = len(prompts)
        return counts


class RelayModel:
    """A `Model` for one job. Jobs with different `salt` share no reply. `role_format` names a prompt's directory."""

    name = "relay"

    def __init__(self, relay, salt, role_format="{}"):
        self.token_counts = Counter()  # by kind of prompt
        self._relay = relay
        self._salt = salt
        self._role_format = role_format

    async def complete(self, request):
        kind = get_prompt_kind(request.messages[0].content) or "other"
        prompt_ids = [compute_hash(self._salt, request.seed, index)[:10] for index in range(request.n)]
        texts = self._relay.fetch_replies(self._role_format.format(kind), prompt_ids, request.messages)
        char_count = sum(len(message.content) for message in request.messages) + sum(map(len, texts))
        self.token_counts[kind] += char_count // CHARS_PER_TOKEN
        return [Completion(text=text) for text in texts]


class CachedSandbox:
    """Saves each program's result, so that a later round is fast and sees the same timeouts."""

    def __init__(self, sandbox, path):
        self._sandbox = sandbox
        self._path = path
        self._results = {
            key: msgspec.convert(result, ExecutionResult)
            for key, result in read_json_lines(path)
            if result["status"] != ExitStatus.FAULT  # an overloaded machine may have caused it
        }

    async def run_program(self, source, timeout_s=None):
        return await self._run_cached(self._sandbox.run_program, source, timeout_s)

    async def run_with_input(self, source, stdin, timeout_s=None):
        return await self._run_cached(self._sandbox.run_with_input, source, stdin, timeout_s)

    async def _run_cached(self, run, *arguments):
        key = compute_hash(*arguments)
        if key not in self._results:
            self._results[key] = await run(*arguments)
            append_json_line(self._path, [key, msgspec.to_builtins(self._results[key])])
        return self._results[key]
