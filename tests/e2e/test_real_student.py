import pytest


@pytest.mark.usefixtures("limit_model_threads")
def test_default_student_diagnoses_starter_seeds(factory):
    factory.run_command("run", "--rows", 8, "--set=student.max_tokens=32", "--set=solve.max_truncated_share=1")
    assert factory.count_generated_rows() >= 8
    assert {row["checkpoint"] for row in factory.read_rows()} == {"HuggingFaceTB/SmolLM2-135M-Instruct"}
    assert all(row["tokens"] and row["logprob"] < 0 for row in factory.read_rows("attempts"))
    factory.assert_invariants()
