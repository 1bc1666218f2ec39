"""The backend that starts and supervises `vllm serve`."""
