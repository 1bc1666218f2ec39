"""A reasoning student with a custom prompt and a teacher, all served by mocks of hosted APIs, in one factory."""

from funicular.infra.simulation.teacher import SimulatedTeacher
from support import providers

REASONING = "hm " * 12_000
SYSTEM_PROMPT = "You are careful."
INSTRUCTION = r" Put the answer in \boxed{}."
PROVIDERS_BY_ROLE = {
    "student": (providers.Ollama, providers.OldVllm, providers.Sglang, providers.OpenRouter, providers.Together),
    "teacher": (providers.OpenAi, providers.Anthropic, providers.Gemini),
    "solver": (providers.Azure, providers.AzureV1, providers.DeepSeek),
}
SEEDS = [
    {"problem": f"Find the {word} prime number.", "answer": answer} for word, answer in (("tenth", 29), ("fourth", 7))
]


def is_solved(statement):
    return len(statement) % 2 == 0


def test_reasoning_student_is_routed_by_correctness_on_every_provider(factory, monkeypatch):
    monkeypatch.setenv("PROVIDER_KEY", providers.API_KEY)
    teacher = SimulatedTeacher()
    respond = factory.start_student(lambda problem: is_solved(problem["statement"]), teacher.generate_reply).respond

    def respond_as_student(messages, seed, index):
        if len(messages) == 1:  # a probe
            return "Hello"
        assert messages[0]["content"] == SYSTEM_PROMPT and messages[1]["content"].endswith(INSTRUCTION)
        question = {"role": "user", "content": messages[1]["content"].removesuffix(INSTRUCTION)}
        return f"{REASONING}</think>{respond([question], seed, index)}"

    flags, servers = (
        ["--set", f"prompt.system={SYSTEM_PROMPT}", "--set", f"prompt.template={{problem}}{INSTRUCTION}"],
        [],
    )
    for role, role_providers in PROVIDERS_BY_ROLE.items():
        respond_as_role = respond_as_student if role == "student" else respond
        role_servers = [factory.enter_context(provider(respond_as_role)) for provider in role_providers]
        spec = ",".join(f"{server.url}#{providers.MODEL}" for server in role_servers)
        flags += [f"--{role}", spec, "--set", f"{role}.api_key_env=PROVIDER_KEY"]
        servers += role_servers
    factory.run_command("run", factory.write_seeds(*SEEDS), *flags, "--rows", 20)

    assert [type(server) for server in servers if server.sample_count < 2] == []
    rows = factory.read_rows()
    assert {(is_solved(row["statement"]), row["route"]) for row in rows} == {(True, "up"), (False, "down")}
    assert all(row["tokens"] > 12_000 and not row["truncated"] for row in factory.read_rows("attempts"))
    (label,) = {row["checkpoint"] for row in rows}
    assert label.startswith(f"{providers.MODEL}@prompt-")
    assert "prompt.system" in (factory.home / "factory.json").read_text()
