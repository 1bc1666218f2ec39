"""A fake `vllm serve`. Each completion is a JSON report of its arguments, processes, GPUs and requested model."""

import json
import os
import subprocess
import sys
import time

from funicular.infra.simulation.server import SimulatedServer


def main():
    arguments = sys.argv[1:]
    if "broken" in arguments[1]:
        sys.exit("CUDA out of memory")
    engine = subprocess.Popen(["sleep", "120"])
    report = {"arguments": arguments, "pids": [os.getpid(), engine.pid], "gpus": os.environ["CUDA_VISIBLE_DEVICES"]}
    with SimulatedServer(
        lambda *_: json.dumps(report | {"requested_model": server.request_bodies[-1]["model"]}),
        latency=lambda: 0.05,
        model=arguments[arguments.index("--served-model-name") + 1],
        key=os.environ["VLLM_API_KEY"],
        lora="--enable-lora" in arguments and "VLLM_ALLOW_RUNTIME_LORA_UPDATING" in os.environ,
        port=int(arguments[arguments.index("--port") + 1]),
    ) as server:
        time.sleep(120)


if __name__ == "__main__":
    main()
