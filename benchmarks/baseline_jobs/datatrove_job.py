"""The datatrove baseline: three dependent requests for each row, with checkpoints enabled."""

import sys

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.inference.run_inference import InferenceConfig, InferenceRunner
from datatrove.pipeline.writers import JsonlWriter


async def process_document(document, generate):
    texts = [document.text]
    for task in ("Pose a problem about", "Solve", "Check"):
        texts.append((await generate({"messages": [{"role": "user", "content": f"{task}: {texts[-1]}"}]})).text)
    return {"texts": texts}


if __name__ == "__main__":
    url, row_count, slot_count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    server = {"server_type": "endpoint", "endpoint_url": url.removesuffix("/v1"), "model_name_or_path": "simulated"}
    config = InferenceConfig(**server, max_concurrent_generations=slot_count, max_concurrent_documents=2 * slot_count)
    writer = JsonlWriter("rows", output_filename="${rank}_${chunk_index}.jsonl", compression=None)
    runner = InferenceRunner(
        process_document, config, writer, checkpoints_local_dir="checkpoints", records_per_chunk=500
    )
    documents = [Document(text=f"subject {index}", id=str(index)) for index in range(row_count)]
    LocalPipelineExecutor([documents, runner], logging_dir="logs").run()
