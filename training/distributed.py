"""The rank and world size under torchrun or accelerate. Child processes inherit both from the environment."""

import os


def get_world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main_process() -> bool:
    return get_world_size() == 1 or int(os.environ["RANK"]) == 0
